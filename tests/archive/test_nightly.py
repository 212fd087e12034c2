import json
import random
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import pairwise

import pandas as pd
import pytest

import ledgerlib
from tests.archive.rows import gold, paid, seen
from tests.journals import DATA, FIVE, answers, errors, essence, generate, saved


@pytest.mark.parametrize("seed", range(12))
def test_any_cutting_into_nights_ends_as_one_full_run(seed, night, tmp_path, screens_on):
    rows, stated = generate(seed, faults=5, unit=(1, Decimal("0.5"), 10**20)[seed % 3])
    saved(tmp_path / "whole/journal.csv", rows)
    saved(tmp_path / "whole/balances.csv", stated)
    whole = ledgerlib.load(tmp_path / "whole").verify(only=FIVE)
    if seed % 4:
        screens_on()
    rng = random.Random(seed)
    cuts = [0, *sorted(rng.sample(range(30, len(rows)), 3)), len(rows)]
    nights = [rows[max(0, start - rng.randint(0, 9)) : end] for start, end in pairwise(cuts)]
    for early, later in pairwise(nights):
        later.append(early.pop(rng.randrange(len(early))))  # a late row
    for tonight in nights:
        night(tonight, only=rng.choice([FIVE, FIVE, "unbalanced", "missing-link"]))
    last = night(rng.choice([rows, nights[-1]]), stated, only=FIVE)
    last = night(nights[-1], stated, only=FIVE)
    assert essence(errors(last)) == essence(errors(whole))
    assert [c.examined for c in last.checks] == [c.examined for c in whole.checks]
    reopened = ledgerlib.load(tmp_path / "archive")
    assert essence(reopened.verify(only=FIVE).findings) == essence(whole.findings)
    assert reopened.balances().equals(whole.journal.balances())


@pytest.mark.parametrize(
    ("export", "log"),
    [("vixen/faulty", "live_ledger"), ("pithy/faulty", "pithy_ledger_transactions")],
)
def test_a_real_export_in_nights_ends_as_one_full_run(export, log, tmp_path):
    rows = answers(f"{export}/csv/{log}.csv")
    for number, start in enumerate(range(0, len(rows) - 999, 999)):
        part = saved(tmp_path / f"{number}/{log}.csv", rows[start : start + 1010])
        ledgerlib.nightly(part, archive=tmp_path / "archive", only=FIVE)
    last = shutil.copytree(DATA / export / "csv", tmp_path / "last")
    (last / f"{log}.csv.gz").unlink()
    saved(last / f"{log}.csv", rows[-1100:])
    report = ledgerlib.nightly(last, archive=tmp_path / "archive")
    assert essence(report.findings) == essence(ledgerlib.load(DATA / export).verify().findings)


def test_roblox_exports_on_two_nights_equal_the_two_given_together(tmp_path):
    exports, reducer = [DATA / "roblox/earlier", DATA / "roblox/faulty"], DATA / "roblox/reducer.py"
    for export in [*exports, exports[-1]]:
        report = ledgerlib.nightly(export, archive=tmp_path, reducer=reducer)
    together = ledgerlib.load(*exports, reducer=reducer).verify()
    assert essence(errors(report)) == essence(errors(together))


def test_rows_without_a_seq_count_once_by_content_and_occurrence(night):
    row = {"account": "ann", "delta": 5}
    config = {"journal": {"one_sided": True, "overlap": True}}
    for copies in (1, 2, 2, 3, 1):
        report = night([row] * copies, config=config)
    assert report.journal.balances()["balance"].tolist() == [15, -15]


def test_a_ref_repeated_a_year_later_is_caught(night, screens_on):
    screens_on()
    night(paid(1, "quest:1", 9))
    report = night(paid(3, "quest:1", 9, "2027-03-01"))
    assert seen(report) == [("repeated-ref", "error", "new")]


def test_findings_are_new_then_standing_then_resolved(night):
    assert seen(night(paid(1, "a", 9), gold(ann=10))) == [("balance-drift", "error", "new")]
    assert seen(night([], gold(ann=10))) == [("balance-drift", "error", "standing")]
    for report in (night([], gold(ann=9), only="unbalanced"), night(paid(3, "b", 0))):
        assert (report.ok, report.memory.resolved) == (False, [])
    report = night([], gold(ann=9))
    assert (report.ok, [f.check for f in report.memory.resolved]) == (True, ["balance-drift"])
    assert [each.errors for each in report.memory.nights] == [1, 1, 1, 1, 0]


def test_an_acknowledged_finding_shows_but_passes_until_it_grows(night, tmp_path):
    rows = paid(1, "a", 9) + paid(3, "b", 5, to="bo")
    first, second = night(rows, gold(ann=10, bo=7)).findings
    ledgerlib.acknowledge(first.id, "a gift", archive=tmp_path / "archive")
    assert not night([], gold(ann=10, bo=7)).ok
    ledgerlib.acknowledge(second.id, "a typo", archive=tmp_path / "archive")
    report = night(paid(5, "c", 1), gold(ann=11, bo=7))
    assert (report.ok, {f.acknowledged for f in report.findings}) == (True, {"a gift", "a typo"})
    assert not night([], gold(ann=500, bo=7)).ok
    with pytest.raises(ledgerlib.InputError, match="no standing finding"):
        ledgerlib.acknowledge("0000", "why not", archive=tmp_path / "archive")


def test_an_entry_cut_off_at_the_tail_warns_for_one_night(night):
    rows = paid(1, "a", 9) + paid(3, "b", 5) + paid(5, "c", 2)
    assert seen(night(rows[:3])) == [("unbalanced", "warning", "new")]
    assert seen(night(rows[3:5])) == [("unbalanced", "warning", "new")]
    assert seen(night(paid(7, "d", 1))) == [("unbalanced", "error", "new")]


def test_a_late_row_counts_once_and_restates_its_day(night):
    """Pitfalls 16 and 21."""
    second_day = paid(5, "b", 5, "2026-03-02")
    night(paid(1, "a", 9) + second_day)
    report = night(second_day + paid(7, "c", 2, "2026-03-03") + paid(3, "late", 100))
    assert report.findings == []
    assert report.journal.balances()["balance"].tolist() == [116, -116]
    assert [(each.day, each.supply_change) for each in report.memory.restated] == [
        (date(2026, 3, 1), 100)
    ]


def test_a_changed_row_stands_as_rewritten_history(night):
    night(paid(1, "a", 9))
    assert seen(night(paid(1, "a", 9, to="bo"))) == [("rewritten-history", "error", "new")]
    assert seen(night(paid(3, "b", 1))) == [("rewritten-history", "error", "standing")]


def test_a_complete_export_may_lack_a_whole_holder_but_not_a_row(night):
    ann, bo = paid(1, "a", 9) + paid(3, "b", 1), paid(5, "c", 5, to="bo")
    night(ann + bo, gold(ann=10, bo=5))
    assert seen(night(ann, gold(ann=10), complete=True)) == [("missing-partner", "warning", "new")]
    assert seen(night(ann[2:] + bo, complete=True)) == [("rewritten-history", "error", "new")]
    assert not night(paid(7, "d", 1)).ok


def test_a_pithy_user_purged_after_being_archived_is_a_warning(tmp_path):
    rows = answers("pithy/clean/csv/pithy_ledger_transactions.csv")
    gone = {"id": 90_000, "ref": "signup-bonus:gone", "user_id": "gone"}
    ledgerlib.nightly(saved(tmp_path / "1.csv", [rows[0] | gone, *rows]), archive=tmp_path / "a")
    report = ledgerlib.nightly(DATA / "pithy/clean/csv", archive=tmp_path / "a")
    for each in (report, ledgerlib.load(tmp_path / "a").verify()):
        assert errors(each) == []
        assert ("missing-partner", "gone") in {(f.check, f.account) for f in each.findings}


@pytest.mark.parametrize("off_by", [0, 7])
def test_a_purged_pithy_user_who_returns_starts_from_nothing(off_by, tmp_path):
    rows = answers("pithy/clean/csv/pithy_ledger_transactions.csv")
    accounts = answers("pithy/clean/csv/pithy_ledger_accounts.csv")
    before = rows[0] | {"id": 90_000, "ref": "signup-bonus:gone", "user_id": "gone"}
    again = {"user_id": "gone", "currency": before["currency"]}
    again["created_at"] = rows[len(rows) // 2]["created_at"]
    ledgerlib.nightly(saved(tmp_path / "1.csv", [before, *rows]), archive=tmp_path / "a")
    after = before | again | {"id": 90_001, "ref": "gift:back", "amount": 30}
    saved(tmp_path / "2/rows.csv", [*rows, after])
    stated = accounts[0] | again | {"balance": 30 + off_by, "held": 0}
    saved(tmp_path / "2/accounts.csv", [*accounts, stated])
    report = ledgerlib.nightly(tmp_path / "2", archive=tmp_path / "a")
    for each in (report, ledgerlib.load(tmp_path / "a").verify()):
        found = [(f.check, f.account, f.expected, f.found) for f in errors(each)]
        assert found == [("balance-drift", "gone", 30, 37)] * bool(off_by)


def test_a_returned_pithy_users_row_after_the_accounts_table_is_only_skew(tmp_path):
    def night(name, credits, accounts):
        def at(minute):
            return 1_788_220_800_000 + minute * 60_000

        plain = {"currency": "chips", "kind": "credit", "related_ref": "", "memo": ""}
        rows = [
            plain
            | {
                "id": n,
                "ref": f"q:{n}",
                "user_id": user,
                "amount": amount,
                "created_at": at(minute),
            }
            for n, user, amount, minute in credits
        ]
        saved(tmp_path / name / "rows.csv", rows)
        stated = [
            {
                "user_id": user,
                "currency": "chips",
                "balance": has,
                "held": 0,
                "created_at": at(minute),
            }
            for user, has, minute in accounts
        ]
        saved(tmp_path / name / "accounts.csv", stated)
        return ledgerlib.nightly(tmp_path / name, archive=tmp_path / "archive")

    night("1", [(1, "al", 10, 0), (2, "bo", 20, 1)], [("al", 10, 0), ("bo", 20, 1)])
    credits = [(1, "al", 10, 0), (3, "bo", 5, 900), (4, "bo", 7, 960), (5, "al", 3, 970)]
    report = night("2", credits, [("al", 10, 0), ("bo", 5, 900)])
    assert {f.check for f in report.findings} == {"export-skew", "missing-partner"}


def test_a_late_row_that_copies_an_archived_one_is_a_repeat(night, screens_on):
    def pay(seq, ref):
        return {"seq": seq, "ref": ref, "from": "world/loot", "to": "ann", "amount": 5}

    screens_on()
    assert night([pay(1, "a"), pay(3, "b")]).ok
    assert seen(night([pay(2, "b")])) == [("repeated-ref", "error", "new")]


def test_an_old_export_fails_the_run(night):
    config = {"archive": {"max_age_hours": 48}}
    assert seen(night(paid(1, "a", 9), config=config)) == [("stale-export", "error", "new")]
    assert night(paid(3, "b", 9, datetime.now(UTC).date()), config=config).ok


def test_a_changed_config_is_applied_to_all_history_or_refused(night, screens_on):
    screens_on()
    assert night(paid(1, "a", 9)).ok
    report = night(paid(3, "b", 1), config={"accounts": {"world": ["bank/*"]}})
    assert [(f.check, f.seq) for f in report.findings] == [("overdraft", 1)]
    with pytest.raises(ledgerlib.InputError, match="other columns"):
        night(paid(5, "c", 1), config={"columns": {"account": "account", "delta": "seq"}})


def test_a_run_that_cannot_finish_changes_nothing(night, tmp_path):
    night(paid(1, "a", 9))
    before = {path: path.read_bytes() for path in (tmp_path / "archive").rglob("*.*")}
    with pytest.raises(ledgerlib.InputError, match="balance-drift is required"):
        night(paid(3, "b", 1), require="balance-drift")
    with pytest.raises(ledgerlib.InputError, match="empty"):
        night([])
    assert {path: path.read_bytes() for path in (tmp_path / "archive").rglob("*.*")} == before


def test_an_archive_inside_the_export_folder_is_not_read_as_part_of_it(tmp_path):
    saved(tmp_path / "journal.csv", paid(1, "a", 9))
    for _ in range(2):
        report = ledgerlib.nightly(tmp_path, archive=tmp_path / "archive")
    assert (report.journal.reading.left_out, report.notes[-1]) == (
        {},
        "Added 0 rows to the archive.",
    )


def test_an_acknowledgement_does_not_cover_a_second_overdraft_or_rewrite(night, tmp_path):
    def acknowledged(report):
        (finding,) = (each for each in report.findings if not each.acknowledged)
        ledgerlib.acknowledge(finding.id, "seen", archive=tmp_path / "archive")
        return finding

    acknowledged(night(paid(1, "a", -50) + paid(3, "b", 60)))
    assert night(paid(5, "c", -1)).ok
    assert acknowledged(night(paid(7, "d", -20))).check == "overdraft"
    acknowledged(night(paid(5, "c", -1, to="bo")))
    assert "is now cy" in acknowledged(night(paid(5, "c", -1, to="cy"))).message


def test_an_archive_as_a_source_remembers_its_findings(night, tmp_path):
    (drift,) = night(paid(1, "a", 9), gold(ann=10)).findings
    night(paid(3, "b", 0))
    journal = ledgerlib.load(tmp_path / "archive")
    assert [finding.id for finding in errors(journal.verify())] == [drift.id]
    assert journal.forensics.trace(finding=drift.id)["amount"].tolist() == [1]
    ledgerlib.acknowledge(drift.id, "a gift", archive=tmp_path / "archive")
    assert ledgerlib.load(tmp_path / "archive").verify().ok


def test_a_pithy_accounts_table_that_lost_most_rows_is_no_purge(tmp_path):
    ledgerlib.nightly(DATA / "pithy/clean/csv", archive=tmp_path / "a", only=FIVE)
    last = answers("pithy/clean/csv/pithy_ledger_transactions.csv")[-1]
    accounts = answers("pithy/clean/csv/pithy_ledger_accounts.csv")
    saved(tmp_path / "2/rows.csv", [last])
    saved(
        tmp_path / "2/accounts.csv", [row for row in accounts if row["user_id"] == last["user_id"]]
    )
    assert not ledgerlib.nightly(tmp_path / "2", archive=tmp_path / "a", only=FIVE).ok


def test_one_wrong_clock_closes_no_days(night):
    night(paid(1, "a", 1, "2062-01-01") + paid(3, "b", 1))
    assert night(paid(5, "c", 1, "2026-03-02")).memory.restated == []


def test_many_small_files_make_few_cached_blocks_which_the_next_night_keeps(tmp_path, screens_on):
    screens_on(1000)
    for day in range(60):
        pd.DataFrame(paid(1, f"op:{day}", 5)).assign(
            seq=[2 * day + 1, 2 * day + 2], time=pd.Timestamp("2026-03-01 09:00")
        ).to_parquet(tmp_path / f"day-{day}.parquet")
    archive = tmp_path / "archive"

    def blocks(exports):
        assert ledgerlib.nightly(exports, archive=archive, only=FIVE).ok
        cache = json.loads((archive / "manifest.json").read_text())["archive"]["cache"]
        return [block["file"]["path"] for block in cache["blocks"]["holding"]]

    first = blocks(tmp_path / "day-*.parquet")
    assert len(first) == 1
    late = saved(tmp_path / "late.csv", [r | {"seq": r["seq"] + 500} for r in paid(1, "late", 5)])
    assert blocks(late)[:1] == first
