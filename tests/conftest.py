import pytest


@pytest.fixture
def screens_on(monkeypatch):
    """Call it to screen even the smallest journal, a few rows to a block."""

    def turn_on(block_rows=50):
        monkeypatch.setattr("ledgerlib.checks.run.FEWEST_SCREENED_ROWS", 1)
        monkeypatch.setattr("ledgerlib.checks.screen.screen.BLOCK_ROWS", block_rows)

    return turn_on
