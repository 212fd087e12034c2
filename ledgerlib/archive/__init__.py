"""The nightly memory: rows and findings kept in a folder. docs/nightly.md gives the format."""
