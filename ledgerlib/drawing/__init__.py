"""Vega-Lite specifications to images. It needs no Altair, so a page is made without its import."""
