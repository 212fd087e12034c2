"""Every public figure, against the model, on games of each shape, route and size.

AUDIT_SEEDS=50 plays each small game with that many seeds, and AUDIT_SEEDS=50:100 with those.
AUDIT_HUGE=1 adds a game that takes minutes.
"""

import os

import pytest

from tests.audit import audits, delivery
from tests.audit.games import ESCROW, Export, generate
from tests.audit.model import Books

FULL = "ref related seq time kind"
SMALL = [
    Export("legs", "csv", f"{FULL} balance owners"),
    Export("legs", "parquet", "ref related time", places=2),
    Export("legs", "frame", "seq time kind", order="shuffled"),
    Export("legs", "archive", f"{FULL} balance", places=2, clock="skewed"),
    Export("legs", "daily", "ref related kind"),
    Export("legs", "csv", FULL, clock="gappy"),
    Export("legs", "csv", "ref related time kind", order="newest-first"),
    Export("legs", "parquet", "ref related uuid time kind", order="shuffled"),
    Export("transfers", "csv", "time", places=2),
    Export("transfers", "parquet", f"{FULL} owners", order="newest-first"),
    Export("transfers", "frame", "ref related seq kind", places=3),
    Export("transfers", "archive", "ref related time kind"),
    Export("transfers", "daily", "kind"),
    Export("transfers", "csv", "ref related time kind", clock="skewed"),
    Export("one-sided", "csv", f"{FULL} balance"),
    Export("one-sided", "csv", "time kind balance", places=2, clock="skewed"),
    Export("one-sided", "csv", "kind balance", order="newest-first"),
    Export("one-sided", "parquet", "seq time", places=2),
    Export("one-sided", "parquet", "ref related time kind", order="shuffled"),
    Export("one-sided", "frame", "ref related time kind owners", places=2, order="newest-first"),
    Export("one-sided", "frame", "time kind"),
    Export("one-sided", "archive", f"{FULL} owners", places=2),
    Export("one-sided", "archive", "time kind"),
    Export("one-sided", "archive", "kind"),
    Export("one-sided", "daily", "ref seq"),
    Export("one-sided-transfers", "csv", "seq time kind", places=2),
]
# The library changes its ways with size. These are real sizes, so that no constant is patched,
# and the small games lie below every threshold.
#     1,000 refusals   the most that a what-if lists
#     2,000 rows       the sample that decides spellings and openings
#    20,000 legs       views in place of tables, and more than one thread
#    60,000 legs       the screens, which an archive's night runs
#   100,000 rows       a bitmap to find copies; blocks of running balances; the sample of ids
#   122,880 rows       DuckDB's second row group
#   500,000 rows       the screens' second block, which only the huge game reaches
LARGE = [
    Export("one-sided", "csv", "ref time kind", rows=21_000),
    Export("transfers", "csv", "ref time kind", rows=10_500, places=2),
    Export("one-sided", "frame", "time kind", rows=10_500),
    Export("transfers", "csv", "ref related time", rows=10_500),
    Export("transfers", "parquet", f"{FULL} owners", rows=31_000),
    Export("legs", "archive", f"{FULL} balance", rows=130_000),
    Export("one-sided", "daily", "seq time kind", rows=101_000),
]
if os.environ.get("AUDIT_HUGE"):
    LARGE.append(Export("legs", "archive", f"{FULL} balance", rows=1_100_000))

first, _, last = os.environ.get("AUDIT_SEEDS", "1").rpartition(":")
SEEDS = range(int(first or 0), int(last))


def cases(exports, seeds):
    return [
        pytest.param((export, seed), id=f"{export}-seed{seed}")
        for export in exports
        for seed in seeds
    ]


@pytest.fixture(scope="module", params=cases(SMALL, SEEDS) + cases(LARGE, SEEDS[:1]))
def game(request, tmp_path_factory):
    export, seed = request.param
    files, owners = generate(export, seed)
    journal = delivery.load(export, files, owners, tmp_path_factory.mktemp("game"))
    return journal, Books(files, export.one_sided, ESCROW, owners)


@pytest.mark.parametrize("audit", audits.AUDITS, ids=lambda audit: audit.__name__)
def test_the_library_agrees_with_the_model(game, audit):
    audit(*game)
