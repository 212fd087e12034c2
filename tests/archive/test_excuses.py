"""Each excuse has a bound, and the export that goes past it calls it in."""

import pandas as pd
import pytest

import ledgerlib
from tests.archive.rows import gold, paid, seen
from tests.journals import errors, saved

SKEWED = {"checks": {"skew_minutes": 10}}
STATED = {"journal": {"opening": "stated"}}


def test_a_table_may_lack_the_last_entry_once_and_for_a_day_at_most(night, tmp_path):
    rows = paid(1, "a", 9) + paid(3, "b", 5)
    assert seen(night(rows, gold(ann=9))) == [("export-skew", "warning", "new")]
    assert night(rows, gold(ann=9)).ok
    assert not night(paid(5, "c", 1), gold(ann=9)).ok
    saved(tmp_path / "old/journal.csv", paid(1, "a", 9) + paid(3, "b", 5, "2026-03-04"))
    saved(tmp_path / "old/balances.csv", gold(ann=9))
    assert not ledgerlib.load(tmp_path / "old").verify().ok


@pytest.mark.parametrize(("next_amount", "ok"), [(5, True), (4, False)])
def test_a_newer_table_must_be_explained_by_the_next_first_rows(night, next_amount, ok):
    report = night(paid(1, "a", 9), gold(ann=14), config=SKEWED)
    assert (report.verdict, report.has_news) == ("warn", False)
    rows = paid(3, "b", next_amount) + paid(5, "c", 1, "2026-03-02")
    for _ in range(2):
        assert night(rows, gold(ann=10 + next_amount), config=SKEWED).ok == ok


@pytest.mark.parametrize(("next_amount", "ok"), [(5, True), (4, False)])
def test_a_loan_is_repaid_within_the_tolerance(night, next_amount, ok):
    config = SKEWED | {"checks": SKEWED["checks"] | {"tolerance": 0.01}}
    assert night(paid(1, "a", 9), gold(ann=14.001), config=config).verdict == "warn"
    rows = paid(3, "b", next_amount) + paid(5, "c", 1, "2026-03-02")
    assert night(rows, gold(ann=10.002 + next_amount), config=config).ok == ok


def test_a_tables_own_times_excuse_only_the_rows_written_since(tmp_path):
    def verdict(ann, bo):
        saved(tmp_path / "journal.csv", paid(1, "a", 9) + paid(3, "b", 5, to="bo"))
        times = (f"2026-03-01 {each}" for each in (ann, bo))
        table = [row | {"time": next(times)} for row in gold(ann=20, bo=5)]
        saved(tmp_path / "balances.csv", table)
        return ledgerlib.load(tmp_path).verify(only="balance-drift").verdict

    assert verdict("09:04", "09:03") == "warn"
    assert {verdict("09:01", "09:03"), verdict("09:04", "09:04"), verdict("15:00", "09:03")} == {
        "fail"
    }


def test_a_whole_last_entry_that_is_wrong_is_not_taken_for_a_cut_one(night):
    last = paid(3, "q:b", 5)
    last[1]["delta"] = 500
    assert not night(paid(1, "q:a", 9) + last).ok


def test_an_acknowledgement_ends_at_one_more_row_or_the_other_sign(night, tmp_path):
    def acknowledge(report):
        for finding in errors(report):
            ledgerlib.acknowledge(finding.id, "seen", archive=tmp_path / "archive")

    acknowledge(night(paid(1, "a", 9) + paid(3, "a", 9), gold(ann=11)))
    assert night(paid(5, "b", 1), gold(ann=12)).ok
    report = night(paid(7, "a", 1, to="bo"), gold(ann=26, bo=1))
    assert {(f.check, f.acknowledged) for f in report.findings} == {
        ("repeated-ref", None),
        ("balance-drift", None),
    }


def test_an_old_export_sent_again_resolves_nothing(night):
    night(paid(1, "a", 9), gold(ann=9))
    assert not night(paid(3, "b", 1), gold(ann=99)).ok
    report = night(paid(1, "a", 9), gold(ann=9), require="balance-drift")
    assert (report.ok, list(report.journal.reading.left_out)) == (False, ["balances.csv"])


@pytest.mark.parametrize("first_table", [1000, 1009, 1014])
def test_the_first_table_gives_the_openings_whatever_its_skew(night, first_table):
    night(paid(11, "a", 9), gold(ann=first_table, zed=50), config=STATED)
    rows = paid(13, "b", 5) + paid(15, "c", 1, "2026-03-02")
    report = night(rows, gold(ann=1015, zed=9000, new=7), config=STATED)
    assert {(f.account, f.expected, f.found) for f in errors(report)} == {
        ("zed", 50, 9000),
        ("new", 0, 7),
    }
    balances = report.journal.balances().set_index("account").balance
    assert (balances["ann"], balances["zed"]) == (1015, 50)


def test_older_history_sent_later_moves_the_openings_back(night):
    night(paid(11, "a", 9), gold(ann=1009), config=STATED)
    night(paid(13, "b", 5, "2026-03-02"), gold(ann=1014), config=STATED)
    night(paid(1, "old", 300, "2026-02-28"), config=STATED)
    assert night(paid(15, "c", 1, "2026-03-03"), gold(ann=1015), config=STATED).findings == []


def test_a_purge_closes_the_holding_and_frees_its_refs(night):
    ann = paid(1, "a", 9)
    night(ann + paid(3, "signup:bo", 5, to="bo"), gold(ann=9, bo=5))
    report = night(ann, gold(ann=9), complete=True)
    assert report.ok
    assert report.journal.history("bo")[["kind", "delta"]].to_numpy().tolist() == [
        ["signup", 5],
        ["purge", -5],
    ]
    assert night(paid(5, "signup:bo", 2, "2026-03-02", to="bo"), gold(ann=9, bo=2)).ok
    assert not night(paid(7, "c", 1, "2026-03-03"), gold(ann=10, bo=7)).ok


def test_a_complete_export_that_lacks_over_a_fifth_of_the_holders_is_no_purge(night):
    entries = [paid(2 * n + 1, f"a:{n}", 9, to=f"p{n}") for n in range(10)]
    night([row for entry in entries for row in entry])
    assert not night([row for entry in entries[3:] for row in entry], complete=True).ok
    assert night([row for entry in entries[2:] for row in entry], complete=True).ok


@pytest.mark.parametrize("numbered", [True, False])
def test_a_night_that_is_never_sent_warns_until_it_is(night, numbered):
    def day(number):
        rows = [row for n in range(9) for row in paid(2 * n + 1, f"q:{number}:{n}", 1)]
        rows = [row | {"seq": 18 * number + row["seq"]} for row in rows]
        rows = [row | {"time": row["time"].replace("-01 ", f"-0{number + 1} ")} for row in rows]
        return [{k: v for k, v in row.items() if numbered or k != "seq"} for row in rows]

    found = [seen(night(day(number), only="missing-rows")) for number in (0, 1, 3, 2)]
    assert found == [[], [], [("missing-rows", "warning", "new")], []]


def test_a_rewritten_row_can_be_adopted_and_rewritten_again(night, tmp_path):
    archive = tmp_path / "archive"
    night(paid(1, "a", 9))
    for holder in ("bo", "cy"):
        (finding,) = night(paid(1, "a", 9, to=holder)).findings
        ledgerlib.acknowledge(finding.id, "a correction", archive=archive, adopt=True)
        assert night(paid(1, "a", 9, to=holder)).findings == []
        assert set(ledgerlib.load(archive).balances().account) == {holder, "world/loot"}
    (drift,) = night([], gold(cy=1)).findings
    with pytest.raises(ledgerlib.InputError, match="nothing to adopt"):
        ledgerlib.acknowledge(drift.id, "why not", archive=archive, adopt=True)


def test_a_statistical_warning_stands_as_it_was_first_worded(tmp_path):
    def night(*rows):
        frame = pd.DataFrame(rows, columns=["seq", "time", "ref", "account", "delta"])
        config = {"journal": {"one_sided": True}}
        return ledgerlib.nightly(frame, archive=tmp_path, config=config, only="outlier,retry-twin")

    def loot(n):
        return n, 1_772_000_000 + 2000 * n, f"loot:{n}", f"p{n % 20}", 1 + n * 7 % 60

    first = night(*map(loot, range(400)), (400, loot(399)[1] + 2, "loot:again", *loot(399)[3:]))
    second = night(*map(loot, range(401, 900)))
    assert [f.check for f in first.findings] == ["retry-twin"]
    assert [(f.id, f.message, f.status) for f in second.findings] == [
        (f.id, f.message, "standing") for f in first.findings
    ]


@pytest.mark.parametrize("second_table", [9, 10])
def test_what_a_table_lacked_last_night_is_not_excused_as_a_newer_one(night, second_table):
    assert night(paid(1, "a", 9) + paid(3, "b", 5), gold(ann=9), config=SKEWED).ok
    assert not night(paid(5, "c", 1), gold(ann=second_table), config=SKEWED).ok


@pytest.mark.parametrize("late", [paid(11, "x", 7, "2026-02-27"), paid(23, "x", 7)])
@pytest.mark.parametrize("with_a_table", [False, True])
def test_a_row_that_the_first_table_counted_may_come_nights_later(night, late, with_a_table):
    night(paid(21, "a", 1) + paid(25, "b", 1), gold(ann=1000), config=STATED)
    assert night(paid(27, "c", 1, "2026-03-02"), gold(ann=1001), config=STATED).ok
    tonight = paid(29, "d", 0, "2026-03-03") if with_a_table else []
    assert night(late + tonight, tonight and gold(ann=1001), config=STATED).ok
    report = night(paid(31, "e", 1, "2026-03-04"), gold(ann=1002), config=STATED)
    assert report.ok
    assert report.journal.balances().set_index("account")["balance"]["ann"] == 1002
    assert not night(paid(33, "f", 1, "2026-03-05"), gold(ann=1010), config=STATED).ok


def test_an_earlier_day_sent_with_no_table_counts_once(night):
    names, config = "abcdef", {"journal": {"one_sided": True}}

    def day(first, number, amount):
        time = f"2026-03-0{number}"
        rows = enumerate(names, first)
        return [{"seq": n, "time": time, "account": who, "delta": amount} for n, who in rows]

    table = [{"account": name, "balance": 1000} for name in names]
    night(day(506, 2, 5), table, config=config)
    night(day(500, 1, 100), config=config)
    report = night(day(512, 3, 0), table, config=config, require="balance-drift")
    assert report.ok
    assert set(report.journal.balances().query("account == 'a'")["balance"]) == {1000}


@pytest.mark.parametrize("time", [{"time": "2026-03-01"}, {}])
def test_editing_a_holders_only_row_is_no_purge(night, time):
    def rows(last):
        amounts = {"a": 100, "b": 100, "c": 100, "d": 100, "e": last}
        return [time | {"account": who, "delta": n} for who, n in amounts.items()]

    options = {"config": {"journal": {"one_sided": True, "overlap": True}}, "complete": True}
    night(rows(100), **options)
    assert seen(night(rows(900_000), **options)) == [("rewritten-history", "error", "new")]


def test_an_old_export_brings_no_outside_table_up_to_date(tmp_path):
    query = "select distinct ref from postings where ref not in (select ref from receipts)"
    config = {"tables": {"receipts": "receipts*"}, "rules": [{"name": "paid-for", "sql": query}]}
    saved(tmp_path / "first/journal.csv", paid(1, "a", 5))
    saved(tmp_path / "first/receipts.csv", [{"ref": "a"}])
    saved(tmp_path / "second/journal.csv", paid(3, "b", 5, "2026-03-02"))
    for export in ("first", "second", "first", "first"):
        assert ledgerlib.nightly(tmp_path / export, archive=tmp_path / "archive", config=config).ok


def mid_game(day, **more):
    """Six players, who had 1,000 before day 1, each get 1 twice a day. Gives rows and a table."""
    rows = [
        {"time": f"2026-03-0{day} {n + 10}:00", "account": f"p{n % 6}", "delta": 1}
        | {name: first + 12 * day + n for name, first in more.items()}
        for n in range(12)
    ]
    return rows, [{"account": f"p{n}", "balance": 1000 + 2 * day} for n in range(6)]


@pytest.mark.parametrize("numbers", [{}, {"seq": 500}])
@pytest.mark.parametrize("days", [[3, 4, 1, 2, 5], [3, 4, 2, 1, 5], [1, 3, 2, 4, 5]])
def test_days_in_any_order_give_one_opening(night, numbers, days):
    config = {"journal": {"one_sided": True, "opening": "stated"}}
    assert night(*mid_game(days[0], **numbers), config=config, require="balance-drift").ok
    for day in days[1:]:
        report = night(*mid_game(day, **numbers), config=config)
    assert report.ok
    assert report.journal.balances().set_index("account")["balance"]["p0"] == 1010


@pytest.mark.parametrize("order", [1, -1])
def test_a_log_with_no_time_never_moves_an_opening(tmp_path, order):
    logs = [{"files": "wallet*", "balances": {"files": "snapshot*"}}, {"files": "items*"}]
    config = {"journal": {"one_sided": True, "opening": "stated"}, "logs": logs[::order]}
    for day, stated in enumerate([1010, 1020, 1030, 1035], 1):
        folder = tmp_path / str(day)
        items = [row | {"asset": "herb"} for row in mid_game(day, seq=0)[0]]
        saved(folder / "items.csv", items)
        saved(folder / "wallet.csv", [{"seq": day, "account": "ann", "delta": 10}])
        saved(folder / "snapshot.csv", [{"account": "ann", "balance": stated}])
        report = ledgerlib.nightly(folder, archive=tmp_path / "archive", config=config)
        assert report.ok == (day < 4)
