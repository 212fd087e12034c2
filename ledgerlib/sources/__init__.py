"""Exports to postings: `delivery` recognises the files, and `loading` builds on them."""
