"""A healthy night never fails, and a fault fails by the second night that shows it.

NIGHT_SEEDS=100 plays that many games of each system, and `-s` prints the counts.
"""

import os
import random
from collections import Counter

import pytest

import ledgerlib
from tests.archive.nights import FAULTS, SYSTEMS, Game
from tests.journals import FIVE, errors

CHECKS = f"{FIVE},rewritten-history,missing-partner,missing-link,missing-rows"
first, _, last = os.environ.get("NIGHT_SEEDS", "1").rpartition(":")


@pytest.mark.parametrize("seed", range(int(first or 0), int(last)))
@pytest.mark.parametrize("system", SYSTEMS)
def test_many_nights(system, seed, tmp_path, screens_on):
    rng = random.Random(f"{system} {seed}")
    game, archive, exports, counts = Game(system, rng), tmp_path / "archive", [], Counter()
    if seed % 3 == 2:
        screens_on()

    def run(export, complete=False):
        counts["runs"] += 1
        options = {"config": game.config, "only": CHECKS, "complete": complete}
        return ledgerlib.nightly(export.folder, archive=archive, **options)

    def night(fault=None, may_purge=True):
        folder = tmp_path / f"night-{len(exports)}"
        exports.append(game.night(folder, may_purge and bool(exports), fault))
        report = run(exports[-1], exports[-1].complete)
        if rng.random() < 0.25:
            again = (
                run(rng.choice(exports)) if rng.random() < 0.7 else ledgerlib.load(archive).verify()
            )
            assert open_errors(again) == open_errors(report), "a re-send changed the verdict"
        return report

    for _ in range(2):
        for _ in range(rng.randint(2, 3)):
            assert open_errors(night()) == [], f"night {len(exports) - 1} is healthy"
            counts["healthy nights"] += 1
        fault = rng.choice(FAULTS[: None if game.has_world_rows else 2])
        report = night(fault, may_purge=False)
        if not game.has_fault:
            continue
        if report.ok or fault != "frozen table":
            report = night(may_purge=False)
        assert not report.ok, f"{fault} passed on night {len(exports) - 1}"
        counts[fault] += 1
        if fault in ("frozen table", "lost leg"):  # each goes on to make findings of other sizes
            break
        gaps = {each.facts["gap"] for each in errors(report) if each.check == "balance-drift"}
        if gaps - {*game.forged.values()}:  # skew is in the amount, so an acknowledgement will end
            break
        for finding in errors(report):
            ledgerlib.acknowledge(finding.id, "seen", archive=archive)
    print(system, dict(counts))


def open_errors(report):
    return sorted((f.id, f.account) for f in errors(report) if not f.acknowledged)
