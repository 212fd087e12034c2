"""The nightly memory: rows and findings kept in a folder. docs/archive.md gives the format."""
