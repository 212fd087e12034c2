"""Expressions, filters, kept columns, and several logs with their side tables."""

import json
import random
import re
from collections import Counter
from decimal import Decimal

import pandas as pd
import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import errors, saved, written

SALES = """
    id,who,type,amount,status,country,tier
    1,ann,credit,"1,200.50",done,DE,1
    2,ann, debit ,0.10,done,DE,2
    3,bo,credit,n/a,failed,007,
    4,bo,credit,7,done,007,10
"""
SIGNED = "if(type = 'debit', -1, 1) * number(amount)"
WALLET = """
    id,at,txn,who,coin,change,after,why,country
    1,2026-03-01 10:00:00,t1,ann,gold,100,100,quest,DE
    2,2026-03-01 10:05:00,t2,ann,gold,-30,70,shop,DE
    3,2026-03-01 10:04:00,t3,bo,gold,5,5,quest,US
"""
ITEMS = """
    id,at,txn,who,item,qty,why,listing
    1,2026-03-01 10:02:00,t4,bo,herb,1,quest,
    2,2026-03-01 10:06:00,t2,ann,sword,1,shop,
    3,2026-03-01 10:07:00,t5,ann,sword,-1,list,L1
    4,2026-03-01 10:08:00,t6,bo,sword,1,buy,L1
"""
TABLES = {
    "wallet": WALLET,
    "items": ITEMS,
    "snapshot": "who,coin,balance,updated_at\nann,gold,70,2026-03-02\nbo,gold,5,2026-03-02\n",
    "people": "pid,nick,platform,rank,email\nann,Ann,pc,3,a@example.org\nbo,Bo,ios,12,\n",
    "payouts": "id,at,txn,who,coin,change\n1,2,3,4,5,6\n",
}
COMMON = {"seq": "id", "time": "at", "ref": "txn", "account": "who", "kind": "why"}
STUDIO = {
    "journal": {"one_sided": True},
    "logs": [
        {
            "files": "wallet*",
            "keep": ["country"],
            "columns": {**COMMON, "asset": "coin", "delta": "change", "balance": "after"},
            "balances": {"files": "snapshot*"},
        },
        {
            "files": "items*",
            "columns": {
                **COMMON,
                "asset": "item",
                "delta": "qty",
                "against": {"sql": "if(listing is null, null, 'auction')"},
                "parcel": "listing",
            },
        },
    ],
    "players": {"files": "people*", "account": "pid", "name": "nick", "keep": ["platform", "rank"]},
    "accounts": {"escrow": ["auction"]},
}


def sales_config(delta=SIGNED, **settings):
    columns = {"seq": "id", "account": "who", "delta": {"sql": delta}}
    journal = {"one_sided": True, "where": "status = 'done'", **settings}
    return {"columns": columns, "journal": journal}


def sales(folder, delta=SIGNED, **settings):
    return ledgerlib.load(written(folder, sales=SALES), config=sales_config(delta, **settings))


def held(journal):
    query = "select account, asset, sum(delta) from postings where class <> 'world' group by all"
    return {(a, b): amount for a, b, amount in journal.sql(query).to_numpy() if amount}


def column(journal, query):
    return journal.sql(query).iloc[:, 0].tolist()


def test_a_filtered_row_is_counted_and_never_parsed(tmp_path):
    journal = sales(tmp_path)
    assert held(journal) == {("ann", "units"): Decimal("1200.40"), ("bo", "units"): 7}
    assert (journal.reading.rows, journal.reading.used, journal.reading.filtered) == (4, 3, 1)
    origins = column(journal, "select distinct origin from postings order by 1")
    assert origins == [f"sales.csv, row {row}" for row in (2, 3, 5)]


def test_only_kept_columns_are_there_and_numbers_are_numbers(tmp_path):
    journal = sales(tmp_path, keep=["country", "tier"])
    rows = journal.sql("select * from postings where class = 'holder' order by tier desc")
    assert rows.tier.tolist() == [10, 2, 1]
    assert rows.country.tolist() == ["007", "DE", "DE"]
    for relation in ("postings", "journal"):
        assert "done" not in journal.sql(f"select * from {relation}").to_csv()


@pytest.mark.parametrize(
    ("delta", "settings", "message"),
    [
        (SIGNED, {"where": None}, "sales.csv, row 4, [columns] delta: 'n/a' is not a number."),
        (SIGNED, {"where": "number(amount) > 0"}, "row 4, [journal] where: 'n/a' is not a"),
        ("cast(amount as integer)", {}, "row 2, [columns] delta: Could not convert"),
        ("if(who = 'ann', 1, null)", {}, "row 5, column [columns] delta: it is empty"),
        ("number(amont)", {}, "no column `amont`. Did you mean 'amount'?"),
        ("amount * 2", {}, "[columns] delta cannot be worked out"),
        ("number(amount) / 3", {}, "[columns] delta passes through a floating-point number"),
        ("cast(number(amount) as decimal(9,0))", {}, "cut from 1 decimal places to 0"),
        ("number(amount", {}, "[columns] delta is not valid SQL"),
        ("sum(number(amount))", {}, "[columns] delta uses sum()"),
        ("unnest([1, 2])", {}, "[columns] delta uses unnest()"),
        (SIGNED, {"where": "status"}, "row 2, [journal] where"),
        (SIGNED, {"where": "status = 'Done'"}, "filters out every row"),
        (SIGNED, {"where": "exists (from 'other.csv')"}, "[journal] where uses a subquery"),
        (SIGNED, {"keep": ["kind"]}, "keep has 'kind'"),
    ],
)
def test_a_bad_expression_or_value_is_refused(tmp_path, delta, settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        sales(tmp_path, delta, **settings)


def test_a_kept_column_may_have_a_name_that_our_queries_use(tmp_path):
    names = ["found", "level", "total", "first_seq", "parcel", "amount"]
    rows = [
        {"time": f"2026-03-0{day}", "ref": "r", "account": "ann", "delta": -1}
        | dict.fromkeys(names, "x")
        for day in (1, 2)
    ]
    config = {"journal": {"one_sided": True, "keep": names}}
    journal = ledgerlib.load(saved(tmp_path / "a.csv", rows), config=config)
    assert {f.check for f in errors(journal.verify())} == {"repeated-ref", "overdraft"}
    assert set(journal.slice(start="2026-03-02").history(ref="r").level) == {"x"}


def test_an_if_steps_round_a_text_that_is_no_number(tmp_path):
    journal = sales(tmp_path, "if(status = 'done', number(amount), 0)", where=None)
    assert held(journal)["bo", "units"] == 7


@pytest.mark.parametrize("seed", range(3))
def test_arithmetic_is_exact(tmp_path, seed):
    rng = random.Random(seed)
    rows = [
        {
            "who": f"p{rng.randrange(4)}",
            "price": Decimal(rng.randrange(10**12)).scaleb(-rng.randrange(5)),
            "qty": rng.randrange(-(10**6), 10**6),
            "cents": rng.choice(["", rng.randrange(10**17)]),
        }
        for _ in range(40)
    ]
    expected = Counter()
    for row in rows:
        expected[row["who"], "units"] += (
            row["price"] * row["qty"] - Decimal(row["cents"] or 0) / 100
        )
    config = sales_config(
        "number(price) * number(qty) - coalesce(number(cents), 0) / 100", where=None
    )
    del config["columns"]["seq"]
    assert held(ledgerlib.load(saved(tmp_path / "a.csv", rows), config=config)) == expected


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_nested_json(tmp_path, form):
    long = "0.1234567890123456789"
    events = [{"who": "ann", "data": {"pay": {"gold": gold}}} for gold in (long, "2")]
    path = tmp_path / f"events.{form}"
    if form == "jsonl":
        path.write_text("\n".join(map(json.dumps, events)).replace(f'"{long}"', long))
    elif form == "csv":
        saved(
            path, [e | {"data": json.dumps(e["data"]).replace(f'"{long}"', long)} for e in events]
        )
    else:
        pd.DataFrame(events).to_parquet(path)
    columns = {"account": "who", "delta": {"sql": "number(data ->> '$.pay.gold')"}}
    journal = ledgerlib.load(path, config={"columns": columns, "journal": {"one_sided": True}})
    assert held(journal) == {("ann", "units"): 2 + Decimal(long)}


def test_a_column_for_each_currency(tmp_path):
    folder = written(tmp_path, log="txn,who,gold,gems\na,ann,10.5,\nb,ann,-4,2\nc,bo,,1\n")
    logs = [
        {
            "asset": coin,
            "where": f"{coin} is not null",
            "columns": {"ref": "txn", "account": "who", "delta": coin},
        }
        for coin in ("gold", "gems")
    ]
    journal = ledgerlib.load(folder, config={"logs": logs, "journal": {"one_sided": True}})
    assert held(journal) == {("ann", "gold"): 6.5, ("ann", "gems"): 2, ("bo", "gems"): 1}
    assert column(journal, "select count(distinct entry) from postings") == [3]
    assert errors(journal.verify()) == []


def test_logs_merge_by_time_and_each_keeps_its_order(tmp_path):
    journal = ledgerlib.load(written(tmp_path, **TABLES), config=STUDIO)
    refs = column(journal, "select ref from postings where leg = 0 order by seq")
    assert refs == ["t1", "t4", "t2", "t3", "t2", "t5", "t6"]
    assert column(journal, "select count(distinct entry) from postings where ref = 't2'") == [1]
    assert errors(journal.verify(require=["balance-drift", "broken-chain"])) == []
    assert list(journal.reading.left_out) == ["payouts.csv"]
    assert column(journal, "select count(time) from stated_balances") == [2]
    assert column(journal, "select name from names order by 1") == ["Ann", "Bo"]


@pytest.mark.parametrize("wrong", [[0], [3], [3, 4, 5]])
@pytest.mark.parametrize("year", [1971, 2099])
def test_a_wrong_clock_moves_no_other_row_among_the_logs(tmp_path, wrong, year):
    for name, second in (("a", 0), ("b", 30)):
        rows = [
            {"seq": n, "time": f"2026-03-01 10:{n:02}:{second:02}", "ref": f"{name}{n}"}
            for n in range(12)
        ]
        for n in wrong if name == "a" else ():
            rows[n]["time"] = f"{year}-01-01 00:00:{n:02}"
        saved(tmp_path / f"{name}.csv", [row | {"account": name, "delta": 1} for row in rows])
    logs = [{"files": name, "one_sided": True} for name in "ab"]
    journal = ledgerlib.load(tmp_path, config={"logs": logs})
    refs = column(journal, "select ref from postings where leg = 0 order by seq")
    odd = {f"a{n}" for n in wrong}
    in_turn = [f"{name}{n}" for n in range(12) for name in "ab"]
    assert [ref for ref in refs if ref not in odd] == [ref for ref in in_turn if ref not in odd]
    assert [ref for ref in refs if ref[0] == "a"] == in_turn[::2]


@pytest.mark.parametrize("seed", range(3))
def test_plain_and_untidy_values_meet_an_expression_alike(tmp_path, seed):
    rng = random.Random(seed)
    rows = [f"{n},p{n % 3},{rng.randint(1, 99)},{rng.choice('ny')}" for n in range(20)]
    rows.append("20,p0,4.99,n")  # whose cents must not reach the rows that pass
    columns = {"seq": "id", "account": "who", "delta": "n", "kind": {"sql": "upper(ok)"}}
    config = {"columns": columns, "journal": {"one_sided": True, "where": "ok = 'y'"}}

    def read(*lines):
        (tmp_path / "log.csv").write_text("\n".join(["id,who,n,ok", *lines, ""]))
        return ledgerlib.load(tmp_path, config=config).history()

    plain = read(*rows[:-1])
    for more in ([rows[-1]], [",,,"], ["id,who,n,ok"]):
        pd.testing.assert_frame_equal(read(*rows[:-1], *more), plain)


@pytest.mark.parametrize(
    ("change", "check"),
    [
        ({"snapshot": "who,coin,balance\nann,gold,71\nann,herb,9\n"}, "balance-drift"),
        ({"items": ITEMS + "    5,2026-03-01 10:30:00,t2,ann,sword,1,shop,\n"}, "repeated-ref"),
        ({"items": ITEMS + "    5,2026-03-01 10:30:00,t7,ann,sword,1,cancel,L1\n"}, "overdraft"),
    ],
)
def test_a_fault_among_several_logs_is_found(tmp_path, change, check):
    found = errors(ledgerlib.load(written(tmp_path, **TABLES | change), config=STUDIO).verify())
    assert check in {finding.check for finding in found}
    assert "herb" not in {finding.asset for finding in found}


def test_a_gift_in_two_logs_is_no_faucet(tmp_path):
    folder = written(tmp_path, out="txn,who,n\ng,ann,-5\n", got="txn,who,n\ng,bo,4.75\n")
    columns = {"ref": "txn", "account": "who", "delta": "n"}
    logs = [{"files": name, "one_sided": True, "columns": columns} for name in ("out", "got")]
    flows = ledgerlib.load(folder, config={"logs": logs}).flows("all")
    assert (flows.faucet.sum(), flows.sink.sum()) == (0, Decimal("0.25"))


@pytest.mark.parametrize("clock", ["the same", "late", "absent"])
@pytest.mark.parametrize("has_entry", [False, True])
def test_a_ref_in_two_logs_is_one_entry_until_it_comes_again(tmp_path, clock, has_entry):
    rng, sent, got = random.Random(clock), [], []
    refs = [f"g{n}" for n in range(30)]
    repeated = rng.sample(refs, 3)
    for n, ref in enumerate(refs + repeated):
        row = {"seq": n, "time": f"2026-03-01 10:{n:02}", "ref": ref}
        sent.append(row | {"account": "ann", "delta": -10} | ({"entry": n} if has_entry else {}))
        time = {"the same": row["time"], "late": f"2026-03-01 11:{n:02}", "absent": ""}[clock]
        got.append(row | {"time": time, "account": "bo", "delta": 9})
    saved(tmp_path / "sent.csv", sent)
    saved(tmp_path / "got.csv", got)
    logs = [{"files": name, "one_sided": True} for name in ("sent", "got")]
    journal = ledgerlib.load(tmp_path, config={"logs": logs})
    flows = journal.flows("all")
    assert (flows.faucet.sum(), flows.sink.sum()) == (0, 33)
    assert column(journal, "select count(distinct entry) from postings") == [33]
    found = journal.verify("repeated-ref").findings
    assert {each.ref: each.found for each in found} == dict.fromkeys(repeated, 2)


@pytest.mark.parametrize("gold", [70, 71])
def test_a_screen_compares_only_the_assets_that_a_table_answers_for(tmp_path, screens_on, gold):
    folder = written(tmp_path, **TABLES | {"snapshot": f"who,coin,balance\nann,gold,{gold}\n"})
    plain = ledgerlib.load(folder, config=STUDIO).verify("balance-drift")
    screens_on()
    screened = ledgerlib.load(folder, config=STUDIO).verify("balance-drift")
    assert screened.to_json() == plain.to_json()
    assert (screened.checks[0].examined, len(screened.findings)) == (2, 1 + gold - 70)


def two_logs(folder, rewards, shop, header="time,ref,account,delta", **columns):
    written(folder, rewards=f"{header}\n{rewards}", shop=f"{header}\n{shop}")
    logs = [{"files": name, "one_sided": True, "columns": columns} for name in ("rewards", "shop")]
    return ledgerlib.load(folder, config={"logs": logs})


def test_logs_that_number_their_own_refs_are_not_netted(tmp_path):
    rows = "2026-03-01 10:00,1,ann,100\n2026-03-02 10:00,2,bo,100\n", "2026-03-20 10:00,1,bo,-90\n"
    with pytest.raises(InputError, match=r"1 of 1.*numbers its own"):
        two_logs(tmp_path, *rows)
    same = {name: name for name in ("time", "account", "delta")}
    flows = two_logs(tmp_path, *rows, ref={"sql": "filename || ref"}, **same).flows("all")
    assert (flows.faucet.sum(), flows.sink.sum()) == (200, 90)


@pytest.mark.parametrize(
    "shop",
    [
        "1,2026-03-04 10:00,ann,-90\n",
        "1,2026-03-01 11:00,ann,-5\n2,2026-03-05 11:00,ann,-90\n3,2026-03-01 12:00,ann,-1\n",
    ],
    ids=["at the same time", "before a late row"],
)
def test_a_purchase_is_not_merged_in_before_the_reward_that_paid_for_it(tmp_path, shop):
    rewards = "1,2026-03-01 10:00,ann,10\n2,2026-03-04 10:00,ann,100\n"
    assert errors(two_logs(tmp_path, rewards, shop, "seq,time,account,delta").verify()) == []


def test_a_log_with_no_time_goes_where_the_config_lists_it(tmp_path):
    written(
        tmp_path, rewards="time,account,delta\n2026-03-01,ann,9\n", shop="account,delta\nann,-3\n"
    )
    for names, deltas in (("rewards", "shop"), [9, -3]), (("shop", "rewards"), [-3, 9]):
        logs = [{"files": name, "one_sided": True} for name in names]
        journal = ledgerlib.load(tmp_path, config={"logs": logs})
        assert list(journal.history("ann")["delta"]) == deltas
        assert "shop has no times" in " ".join(journal.notes)


@pytest.mark.parametrize("names", [["wallet"], ["wallet", "items"]])
@pytest.mark.parametrize(("first", "opening"), [(725, "stated"), (None, "stated"), (1, "zero")])
def test_a_third_of_wallets_opening_above_zero(tmp_path, names, first, opening):
    rows = [
        {"time": f"2026-03-01 10:{n:02}", "account": f"p{n}", "delta": 5}
        | {"balance": 5 if n % 3 else 505}
        | ({"seq": first + n} if first else {})
        for n in range(30)
    ]
    saved(tmp_path / "wallet.csv", rows)
    written(tmp_path, items="time,account,asset,delta\n2026-03-01 09:00,p1,herb,1\n")
    logs = [{"files": name, "one_sided": True} for name in names]
    journal = ledgerlib.load(tmp_path, config={"logs": logs})
    assert (journal.reading.opening, journal.verify().ok) == (opening, opening == "stated")


def test_a_refund_undoes_each_asset_under_its_own_kind(tmp_path):
    rows = """
        ref,account,asset,delta,kind,related_ref
        a,ann,gold,100,quest,
        b,ann,gold,-60,shop,
        b,ann,sword,1,grant,
        c,ann,gold,60,refund,b
        c,ann,sword,-1,revoke,b
        c,ann,gems,5,apology,b
    """
    journal = ledgerlib.load(written(tmp_path, log=rows), config={"journal": {"one_sided": True}})
    assert journal.flows("all").to_numpy()[:, 1:].tolist() == [
        ["gems", "apology", 5, 0],
        ["gold", "quest", 100, 0],
        ["gold", "shop", 0, 0],
        ["sword", "grant", 0, 0],
    ]


@pytest.mark.parametrize(("tuesday", "ok"), [("ann,7\nbo,5\n", True), ("ann,7\n", False)])
def test_a_logs_later_table_of_balances_counts(tmp_path, tuesday, ok):
    header, stated = "seq,account,delta\n", "account,balance\n"
    written(tmp_path / "mon", log=f"{header}1,ann,9\n2,bo,5\n", snap=f"{stated}ann,9\nbo,5\n")
    written(tmp_path / "tue", log=f"{header}3,ann,-2\n", snap=stated + tuesday)
    config = {"logs": [{"files": "log*", "one_sided": True, "balances": {"files": "snap*"}}]}
    assert ledgerlib.load(tmp_path, config=config).verify(require="balance-drift").ok == ok


def test_one_logs_absent_balances_do_not_meet_require(tmp_path):
    log = "account,asset,delta\nann,{},9\n"
    written(tmp_path, a=log.format("gold"), b=log.format("herb"))
    written(tmp_path, held_a="account,asset,balance\nann,gold,9\n")
    logs = [{"files": n, "one_sided": True, "balances": {"files": f"held_{n}"}} for n in "ab"]
    journal = ledgerlib.load(tmp_path, config={"logs": logs})
    assert journal.verify().ok
    with pytest.raises(InputError, match="table of balances is absent"):
        journal.verify(require="balance-drift")


def test_logs_of_different_shapes(tmp_path):
    folder = written(
        tmp_path,
        pays="from,to,amount\nworld/mint,ann,0.125\n",
        legs="ref,account,delta\nx,ann,-2\nx,bo,2\n",
        loot="account,delta\nann,5\n",
    )
    logs = [{"files": "pays*"}, {"files": "legs*"}, {"files": "loot*", "one_sided": True}]
    journal = ledgerlib.load(folder, config={"logs": logs})
    assert held(journal) == {("ann", "units"): Decimal("3.125"), ("bo", "units"): 2}
    assert column(journal, "select sum(delta) from postings") == [0]


def test_a_named_file_that_lacks_a_column_stops_the_run(tmp_path):
    folder = written(tmp_path, **TABLES, wallet_2="id,at\n9,2026-03-03\n")
    with pytest.raises(InputError, match=r"wallet_2\.csv has no column"):
        ledgerlib.load(folder, config=STUDIO)


@pytest.mark.parametrize("ending", ["parquet", "xlsx", "db", "json", "csv.gz", "zip"])
def test_a_broken_file_stops_the_run_only_if_it_is_named(tmp_path, ending):
    broken = written(tmp_path, **TABLES) / f"other.{ending}"
    broken.write_bytes(b"half")
    assert broken.name in ledgerlib.load(tmp_path, config=STUDIO).reading.left_out
    broken.rename(tmp_path / f"wallet_2.{ending}")
    with pytest.raises(InputError, match="wallet_2"):
        ledgerlib.load(tmp_path, config=STUDIO)


def test_a_log_with_no_file_stops_the_run(tmp_path):
    with pytest.raises(InputError, match=r"No file fits .*'items\*'"):
        ledgerlib.load(written(tmp_path, wallet=WALLET), config=STUDIO)


def test_files_may_name_a_folder_of_shards(tmp_path):
    written(tmp_path / "wallet" / "day=1", part=WALLET)
    journal = ledgerlib.load(written(tmp_path, items=ITEMS), config=STUDIO)
    assert held(journal)["ann", "gold"] == 70
    assert any("'snapshot*'" in note for note in journal.reading.notes)


@pytest.mark.parametrize(
    ("settings", "holders"),
    [
        ({}, [["Ann, Bo", 75]]),
        ({"owner": ""}, [["Ann", 70], ["Bo", 5]]),
        ({"name": "owner"}, [["u1", 70], ["u1", 5]]),
    ],
)
def test_players_have_a_name_and_an_owner_that_the_config_does_not_mention(
    tmp_path, settings, holders
):
    people = "pid,Name,owner\nann,Ann,u1\nbo,Bo,u1\n"
    config = STUDIO | {"players": {"files": "people*", "account": "pid", **settings}}
    folder = written(tmp_path / "export", **TABLES | {"people": people})
    ledgerlib.verify_sources(folder, config=config, archive=tmp_path / "archive")
    for source in folder, tmp_path / "archive":
        top = ledgerlib.load(source, config=config).economy.top_holders("gold")
        assert top[["holder", "balance"]].to_numpy().tolist() == holders
