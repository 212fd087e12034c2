"""The checks. `catalogue` lists them, and `run` runs them."""
