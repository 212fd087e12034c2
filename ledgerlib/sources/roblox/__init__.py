"""Roblox Ledger records, exported as Open Cloud entries and folded through the game's reducer."""

import sys
from contextlib import redirect_stdout

from ledgerlib.reading.schema import Column, Table, optional
from ledgerlib.sources.system import Built, Export, System

_COLUMNS = {
    "path": Column(),
    "id": Column(),
    "value": Column(blank=True),
    "state": optional(),
    "created": Column("time", required=False, blank=True, header="createTime"),
    "revised": Column("time", required=False, blank=True, header="revisionCreateTime"),
    "entry": Column("json"),
}
# With every column in the key, no row is dropped as a copy: each export keeps all its keys.
ENTRIES = Table("roblox_entries", _COLUMNS, key=(*_COLUMNS,))


def build(export: Export) -> Built:
    from ledgerlib.sources.roblox import relations

    # What a reducer prints must not end up among the results.
    with redirect_stdout(sys.stderr):
        return relations.build(export)


SYSTEM = System("Roblox", [ENTRIES], build, folds=True)
