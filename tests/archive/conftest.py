from itertools import count

import pytest

import ledgerlib
from tests.archive.rows import HEADER
from tests.journals import FIVE, saved


@pytest.fixture
def night(tmp_path):
    """Run a night on some rows, and perhaps a table of balances."""
    numbers = count()

    def run(rows, stated=None, **options):
        folder = tmp_path / f"night-{next(numbers)}"
        saved(folder / "journal.csv", rows, None if rows else HEADER)
        if stated:
            saved(folder / "balances.csv", stated)
        options = {"only": FIVE + ",rewritten-history,missing-partner"} | options
        return ledgerlib.nightly(folder, archive=tmp_path / "archive", **options)

    return run
