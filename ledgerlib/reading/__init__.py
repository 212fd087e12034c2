"""Files and frames to typed tables. Nothing here knows what a ledger is."""
