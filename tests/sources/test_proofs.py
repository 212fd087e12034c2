"""What a plain table's own rows decide: their order, their entries and their openings."""

import random
from collections import Counter
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import errors, saved, written

ONE_SIDED = {"journal": {"one_sided": True}}


def wallet_log(seed, days=20):
    rng, have, rows = random.Random(seed), Counter(), []
    for day in range(1, days + 1):
        for _ in range(6):
            player = rng.choice(["ann", "bo", "cy"])
            delta = rng.randint(-have[player], 90)
            have[player] += delta
            row = {"time": f"2026-03-{day:02}", "account": player, "delta": delta}
            rows.append(row | {"balance": have[player]})
    return rows


def without(rows, column):
    return [{name: value for name, value in row.items() if name != column} for row in rows]


def by_time(rows, **options):
    return sorted(rows, key=lambda row: row["time"], **options)


ARRANGEMENTS = {
    "as played": lambda rows: [rows],
    "newest first": lambda rows: [rows[::-1]],
    "newest day first": lambda rows: [by_time(rows, reverse=True)],
    "newest first, then sorted": lambda rows: [by_time(rows[::-1])],
    "sorted by player": lambda rows: [sorted(rows, key=lambda row: row["account"])],
    "pages, newest first": lambda rows: [rows[:59:-1], rows[59::-1]],
    "no times, newest first": lambda rows: [without(rows[::-1], "time")],
    "some times missing": lambda rows: [
        [r | {"time": ""} if r["delta"] % 5 == 0 else r for r in rows]
    ],
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("arrange", ARRANGEMENTS.values(), ids=ARRANGEMENTS)
def test_the_order_is_the_one_in_which_balances_chain(seed, arrange, tmp_path):
    def verified(rows):
        for at, file in enumerate(arrange(rows)):
            saved(tmp_path / f"page-{at}.csv", file)
        return ledgerlib.load(tmp_path, config=ONE_SIDED).verify()

    rows = wallet_log(seed)
    report = verified(rows)
    assert errors(report) == []
    assert report.journal.history("ann").delta.tolist() == [
        row["delta"] for row in rows if row["account"] == "ann"
    ]
    rows[50]["delta"] += 1000
    assert [f.check for f in errors(verified(rows))] == ["broken-chain"]


def test_with_no_balances_a_file_that_runs_newest_first_hides_no_overdraft(tmp_path):
    log = "time,account,delta\n2026-03-02,ann,100\n2026-03-01,ann,-70\n2026-03-01,ann,50\n"
    journal = ledgerlib.load(written(tmp_path, log=log), config=ONE_SIDED)
    assert [(f.check, f.found) for f in errors(journal.verify())] == [("overdraft", -20)]
    assert "not the order that they came in" in " ".join(journal.notes)


def test_a_late_row_changes_the_id_of_no_other_finding(tmp_path):
    rows = wallet_log(3)
    rows[90]["balance"] += 7

    def ids():
        return {f.id for f in errors(ledgerlib.load(tmp_path, config=ONE_SIDED).verify())}

    saved(tmp_path / "1.csv", rows)
    before = ids()
    saved(tmp_path / "2.csv", [{"time": "2026-03-02", "account": "di", "delta": 1, "balance": 1}])
    assert ids() == before != set()


def entry(*rows, one_sided=True):
    """Rows of one ref, each `second account asset delta`, perhaps with a kind."""
    columns = ["time", "account", "asset", "delta", "kind"]
    frame = pd.DataFrame([[*row.split(), "op"][:5] for row in rows], columns=columns)
    frame = frame.assign(ref="r", time="2026-03-01 10:00:" + frame.time)
    config = {"journal": {"one_sided": one_sided, "opening": "unknown"}}
    return ledgerlib.load(frame, config=config)


@pytest.mark.parametrize(
    ("rows", "one_sided", "entries"),
    [
        (["00.999 ann gold -5", "01.001 bo gold 5"], False, 1),
        (["01 bo gold 95", "02 tax gold 5", "03 ann gold -100"], False, 1),
        (["01 ann gold -5", "01 bo gold 5", "02 ann ore 1", "02 bo ore -1"], False, 1),
        (["01 ann gold -5", "01 bo gold 5", "01 ann gold -5", "01 bo gold 5"], False, 2),
        (["01 ann gold -5", "02 bo gold 5", "03 ann gold -7", "04 bo gold 7"], False, 2),
        (["01 ann gold -9", "01 bo gold 3", "01 bo gold 3", "01 bo gold 3"], False, 1),
        (["01 ann gold -5", "30 bo gold 5"], False, 2),
        (["01 ann gold -100", "02 bo gold 95"], True, 1),
        (["01 ann gold -100", "02 ann sword 1"], True, 1),
        (["01 ann gold 100", "02 ann gold 70"], True, 2),
        (["01 ann gold 100", "01 ann gold 100"], True, 2),
        (["01 ann gold -5", "02 bo gold 5", "03 ann gold -5", "04 bo gold 5"], True, 2),
    ],
)
def test_rows_of_one_ref_join_only_if_they_complete_each_other(rows, one_sided, entries):
    journal = entry(*rows, one_sided=one_sided)
    assert journal.history().entry.nunique() == entries
    assert len(journal.verify(only="repeated-ref").findings) == entries - 1


@pytest.mark.parametrize(
    ("rows", "flows"),
    [
        (["ann gold -9 send", "bo gold 9 receive"], {}),
        (["ann gold -100 buy", "bo gold 95 sell"], {"buy": (0, 5)}),
        (["ann gold -100 buy", "bo gold 100 sell", "bo gold -5 fee"], {"fee": (0, 5)}),
        (["ann gold 9 quest", "ann gold 2 bonus"], {"bonus": (2, 0), "quest": (9, 0)}),
        (["ann gold 9 quest", "bo gold 20 boss", "ann gold -4 tax"], {"boss": (25, 0)}),
        (["ann gold -9 bet", "bo gold -1 bet", "cy gold 10 win"], {}),
        (["ann gold -9 buy", "ann ore 9 get"], {"buy": (0, 9), "get": (9, 0)}),
    ],
)
def test_a_one_sided_entry_is_netted_first(rows, flows):
    journal = entry(*(f"01 {row}" for row in rows))
    assert {f.kind: (f.faucet, f.sink) for f in journal.flows("all").itertuples()} == flows
    assert not journal.history().groupby("asset").delta.sum().any()


def test_on_from_to_rows_the_balance_is_the_senders(tmp_path):
    log = "from,to,amount,balance\nworld/a,ann,100,\nann,bo,30,70\nann,ann,5,70\nbo,ann,9,21\n"
    assert errors(ledgerlib.load(written(tmp_path, log=log)).verify()) == []
    found = errors(ledgerlib.load(written(tmp_path, log=log + "ann,bo,50,79\n")).verify())
    assert [(f.check, f.account, f.expected) for f in found] == [("broken-chain", "ann", 29)]


def test_a_log_that_starts_mid_game_opens_as_stated_or_names_the_setting(tmp_path):
    rows = wallet_log(1)[60:]
    journal = ledgerlib.load(saved(tmp_path / "log.csv", rows), config=ONE_SIDED)
    closing = {row["account"]: row["balance"] for row in rows}
    assert journal.reading.opening == "stated"
    assert journal.economy.supply(by="all").closing[0] == sum(closing.values())
    spending = [{"account": f"p{n}", "delta": 5 if n % 2 else -5} for n in range(20)]
    journal = ledgerlib.load(saved(tmp_path / "log.csv", spending), config=ONE_SIDED)
    assert "10 of the first 20 holdings go below" in journal.notes[0]
    assert len(errors(journal.verify())) == 10
    saved(tmp_path / "balances.csv", [{"account": f"p{n}", "balance": 50} for n in range(20)])
    with pytest.raises(InputError, match='opening = "stated"'):
        ledgerlib.load(tmp_path, config=ONE_SIDED)


def test_an_archive_keeps_to_what_it_decided_of_the_openings(tmp_path):
    def night(name, *balances):
        rows = [{"account": f"{name}{n}", "delta": 5, "balance": b} for n, b in enumerate(balances)]
        path = saved(tmp_path / f"{name}.csv", rows)
        return ledgerlib.nightly(path, archive=tmp_path / "a", config=ONE_SIDED)

    assert night("honest", 5, 5).ok
    assert len(errors(night("forged", *[900] * 9))) == 9


def test_null_markers_are_no_refs(tmp_path):
    log = "ref,account,delta,time\n{0},ann,5,2026-03-01\n{0},ann,7,2026-03-02\na,bo,1,{0}\n"
    assert ledgerlib.load(written(tmp_path, log=log.format("\\N")), config=ONE_SIDED).verify().ok
    with pytest.raises(InputError, match=r'row 2, column ref: NULL .*nulls = \["NULL"\]'):
        ledgerlib.load(written(tmp_path, log=log.format("NULL")), config=ONE_SIDED)
    config = ONE_SIDED | {"input": {"nulls": []}}
    assert not ledgerlib.load(tmp_path, config=config).verify().ok
    config = ONE_SIDED | {"input": {"nulls": ["NA"]}}
    assert ledgerlib.load(written(tmp_path, log=log.format("NA")), config=config).verify().ok
    with pytest.raises(InputError, match=r"row 2, column account: .N stands for no value"):
        ledgerlib.load(written(tmp_path, log="account,delta\n\\N,5\n"))


@pytest.mark.parametrize("as_file", [False, True])
def test_a_wide_decimal_keeps_every_digit(as_file, tmp_path):
    deltas = [Decimal("123456789012.000000001"), Decimal("-123456789012"), Decimal(0)]
    table = pa.table({"ref": ["r"] * 3, "account": [*"abc"]})
    table = table.append_column("delta", pa.array(deltas, pa.decimal256(76, 38)))
    pq.write_table(table, tmp_path / "log.parquet")
    (finding,) = ledgerlib.load(tmp_path if as_file else table).verify("unbalanced").findings
    assert finding.found == Decimal("1e-9")


def test_a_table_with_no_refs_cannot_pass_for_having_no_repeats():
    journal = ledgerlib.load(pd.DataFrame({"account": "ann", "delta": [1, 1]}), config=ONE_SIDED)
    with pytest.raises(InputError, match="the rows have no ref"):
        journal.verify(require="repeated-ref")


def test_a_late_numbering_and_other_closing_balances_prove_a_start_in_mid_history(tmp_path):
    saved(tmp_path / "log.csv", [{"seq": 900 + n, "account": n, "delta": -5} for n in range(9)])
    saved(tmp_path / "balances.csv", [{"account": n, "balance": 50} for n in range(9)])
    journal = ledgerlib.load(tmp_path, config=ONE_SIDED)
    assert (journal.reading.opening, errors(journal.verify())) == ("stated", [])
