from ledgerlib.cli import run

run()
