"""A night with the cache finds just what a night without it does, with every check."""

import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

import ledgerlib
from ledgerlib.checks.scope import Scope
from ledgerlib.checks.screen.screen import Screen
from tests.archive.nights import SYSTEMS, Game
from tests.journals import saved

START = datetime(2026, 3, 1)
ONE_SIDED = {"journal": {"one_sided": True}}


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    """Run a night on two archives, of which only one is ever screened, and so has a cache."""
    add, screened = Screen.add, []

    def watched(self, source, fingerprint, recent, rows, folder):
        screened.append(rows)
        return add(self, source, fingerprint, recent, rows, folder)

    monkeypatch.setattr(Screen, "add", watched)

    def run(export, **options):
        seen = []
        for name, fewest in (("plain", 10**9), ("cached", 1)):
            monkeypatch.setattr("ledgerlib.checks.run.FEWEST_SCREENED_ROWS", fewest)
            report = ledgerlib.nightly(export, archive=tmp_path / name, **options)
            findings = sorted((f.id, f.message, f.status, f.cause) for f in report.findings)
            checks = [(c.check, c.status, c.examined) for c in report.checks]
            flows = report.journal.flows().to_csv()
            seen.append((findings, checks, report.summary.impact, flows))
        assert seen[1] == seen[0]
        return report, screened[-1] != "recorded_legs"

    return run


def wallet_days(rng, days, unit=1):
    """Quests, purchases and gifts. Day 6 has a retry and day 7 a payout that is far too large."""
    rows = []
    for day in range(days):
        for n in range(40):
            one, other = rng.sample(range(12), 2)
            amount = rng.randint(20, 90) * unit
            kind, legs = rng.choice([
                ("quest", [(one, amount * (200 if (day, n % 8) == (7, 0) else 1))]),
                ("quest", [(one, amount)]),
                ("shop", [(one, -unit)]),
                ("gift", [(one, -unit), (other, unit)]),
            ])  # fmt: skip
            time, refs = START + timedelta(days=day, minutes=30 * n), [f"op{day}-{n}"]
            if n == 20 and day in (6, 7):
                kind, legs = "quest", [(one, 97 * unit if day == 6 else 20_000 * unit)]
                refs += ["retry"] if day == 6 else []
            for at, ref in enumerate(refs):
                for player, delta in legs:
                    row = {"seq": len(rows) + 1, "time": time + timedelta(milliseconds=70 * at)}
                    rows.append(
                        row | {"ref": ref, "kind": kind, "account": f"p{player}", "delta": delta}
                    )
    return [[row for row in rows if (row["time"] - START).days == day] for day in range(days)]


@pytest.mark.parametrize("system", SYSTEMS)
def test_nights_with_purges_late_rows_and_faults(system, both_ways, tmp_path):
    game, reuses = Game(system, random.Random(f"cache {system}")), 0
    for night, fault in enumerate([None, None, "repeat", None]):
        export = game.night(tmp_path / f"night-{night}", bool(night), fault)
        reuses += both_ways(export.folder, config=game.config, complete=export.complete)[1]
    assert reuses


@pytest.mark.parametrize("numbered", [True, False])
def test_statistics_and_a_lost_night(numbered, both_ways, tmp_path):
    # Sums past 2^53 would not survive a float.
    days = wallet_days(random.Random(1), 12, unit=10**14 + 1)
    late = days[2].pop(5)
    nights = [[row for day in days[:6] for row in day], [*days[6], late], days[7], days[11]]
    reuses = []
    for night, rows in enumerate(nights):
        rows = [{k: v for k, v in row.items() if numbered or k != "seq"} for row in rows]
        report, reused = both_ways(saved(tmp_path / f"{night}.csv", rows), config=ONE_SIDED)
        reuses.append(reused)
    assert {"retry-twin", "outlier", "missing-rows"} <= {f.check for f in report.findings}
    # With no numbers of its own, a late row renumbers those after it.
    assert reuses == [False, numbered, True, True]


@pytest.mark.parametrize("tie", ["entry", "ref", "related_ref"])
def test_a_row_that_changes_the_legs_of_another_day(tie, both_ways, tmp_path):
    def row(seq, time, ref, account, delta, named=""):
        own = {"seq": seq, "time": f"2026-03-{time}", "ref": ref, "kind": f"kind{seq}"}
        own |= {tie: named if tie == "related_ref" else ref}
        return own | {"account": account, "delta": delta}

    first = [row(1, "01 09:00:00", "a", "ann", 50), row(3, "02 23:59:59", "b", "ann", -5, "c")]
    second = [row(4, "03 00:00:01", "b", "bo", 5)]
    if tie == "related_ref":
        second = [row(2, "01 10:00:00", "c", "ann", 5)]
    for night, rows in enumerate([first, second]):
        report, _ = both_ways(saved(tmp_path / f"{night}.csv", rows), config=ONE_SIDED)
    assert report.journal.flows()["sink"].sum() == 0


def test_twins_are_looked_for_among_recent_days(both_ways, tmp_path, monkeypatch):
    monkeypatch.setattr("ledgerlib.checks.scope.RECENT_LEGS", 100)
    days = wallet_days(random.Random(2), 7)
    both_ways(saved(tmp_path / "0.csv", [row for day in days[:6] for row in day]), config=ONE_SIDED)
    report, _ = both_ways(saved(tmp_path / "1.csv", days[6]), config=ONE_SIDED)
    assert Counter(f.ref for f in report.findings if f.check == "retry-twin") == {"retry": 1}
    source = report.journal.source
    recent = Scope(source.db, source, None, None, {"retry-twin": days[6][0]["seq"]}).recent
    assert recent == (f"seq > {days[3][-1]['seq']}", timedelta(days=3))
