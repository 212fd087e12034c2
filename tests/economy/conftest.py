import pytest

import ledgerlib
from tests.journals import DATA, written


@pytest.fixture(scope="session")
def sample():
    return ledgerlib.load(DATA / "sample/journal")


@pytest.fixture
def ledger_of(tmp_path):
    """A journal from lines of `DAY REF account asset delta, account asset delta...` in March."""

    def load(text, config=None, **tables):
        rows = ["time,ref,account,asset,delta"]
        for line in text.strip().splitlines():
            day, ref, legs = line.split(maxsplit=2)
            time = "" if day == "-" else f"2026-03-{int(day):02}T12:00:00Z"
            rows += [",".join([time, ref, *leg.split()]) for leg in legs.split(",")]
        folder = written(tmp_path, journal="\n".join(rows), **tables)
        return ledgerlib.load(folder, config=config)

    return load
