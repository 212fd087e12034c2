"""What the notebooks call, a module each, and running them into pages."""
