import re
import tomllib
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import errors, written

DOC = (Path(__file__).parents[2] / "docs/formats.md").read_text("utf-8")
ONE_SIDED = {"journal": {"one_sided": True}}
WALLETS = """
    Id,Created At,userId,Change,Coin,balance
    2,2026-01-02,ann,-30,gold,70
    1,2026-01-01,ann,100,gold,100
"""


def balances(journal):
    frame = journal.balances()
    return {(row.account, row.asset): row.balance for row in frame.itertuples()}


def recipe(title):
    """The queries and the config under a heading of the docs."""
    section = DOC.split(f"### {title}\n")[1].split("\n#")[0]
    config = tomllib.loads(re.search(r"```toml\n(.*?)```", section, re.DOTALL)[1])
    return re.findall(r"```sql\n(.*?)```", section, re.DOTALL), config


def test_the_three_shapes_agree(tmp_path):
    written(
        tmp_path,
        legs="ref,account,delta\nloot:1,world/loot,-5\nloot:1,ann,5\n",
        transfers="from,to,amount\nworld/loot,ann,5\n",
        one_sided="ref,account,delta\nloot:1,ann,5\n",
        open_sided="from,to,amount,kind\n,ann,5,loot\n",
        open_sided_by_ref="from,to,amount,ref\n,ann,5,loot:1\n",
    )
    for path in tmp_path.iterdir():
        journal = ledgerlib.load(path, config=ONE_SIDED if "sided" in path.name else None)
        assert balances(journal) == {("ann", "units"): 5, ("world/loot", "units"): -5}


@pytest.mark.parametrize("in_folder", [False, True])
def test_an_unknown_table_points_to_inspect(tmp_path, in_folder):
    written(tmp_path, about="who,why\nme,so\n", wallets=WALLETS)
    source = tmp_path if in_folder else tmp_path / "wallets.csv"
    with pytest.raises(
        InputError, match=r"(?s)wallets.csv is no known.*`ledgerlib inspect"
    ) as refusal:
        ledgerlib.load(source)
    assert "`start` notebook" in refusal.value._render_traceback_()[0]
    found = ledgerlib.inspect(source)
    journal = found.answer({question: question.answers[0] for question in found.questions}).journal
    assert balances(journal)["ann", "gold"] == 70
    assert journal.verify().ok


def test_a_journal_does_not_pass_for_a_table_of_balances(tmp_path):
    with pytest.raises(InputError, match="ledgerlib inspect"):
        ledgerlib.load(written(tmp_path, log="account,change,balance\nann,1,1\n"))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"delta": "Chnage"}, "no column `Chnage`. Did you mean 'Change'"),
        ({"delta": "Change", "kind": "reason"}, "no column `reason`"),
        ({"delta": ["Change", "Id"]}, "takes one column"),
        ({}, "names no column for `delta`"),
    ],
)
def test_a_wrong_mapping_is_refused(tmp_path, columns, message):
    config = {"columns": {"account": "userId"} | columns}
    with pytest.raises(InputError, match=message):
        ledgerlib.load(written(tmp_path, wallets=WALLETS), config=config)


def test_a_column_may_come_in_later_files_unless_it_changes_the_sums(tmp_path):
    written(tmp_path, a="account,delta\nann,1\n", b="account,delta,kind\nann,2,loot\n")
    assert list(ledgerlib.load(tmp_path, config=ONE_SIDED).history("ann").kind) == [
        "credit",
        "loot",
    ]
    written(tmp_path, b="account,delta,asset\nann,2,gold\n")
    with pytest.raises(InputError, match=r"a\.csv has no column `asset`"):
        ledgerlib.load(tmp_path, config=ONE_SIDED)


@pytest.mark.parametrize("format_", ["csv", "parquet", "json"])
def test_columns_that_only_folders_name(tmp_path, format_):
    duckdb.sql(f"""copy (
        from (values (1, 'a', 5, 'items/gem', '2026-01-01'), (2, 'a', 7, 'gold', '2026-01-02'))
            as t(seq, account, delta, asset, time)
    ) to '{tmp_path}/log' (format {format_}, partition_by (asset, time))""")
    rows = ledgerlib.load(tmp_path, config=ONE_SIDED).history("a")
    assert list(zip(rows.asset, rows.time.dt.day, strict=True)) == [("items/gem", 1), ("gold", 2)]


@pytest.mark.parametrize(
    ("seqs", "order"),
    [
        (["10", "9", "1.5"], [3, 2, 1]),
        (["2026-01-10", "2026-1-9", "2026-01-11"], [2, 1, 3]),
        (["z", "b", "7"], [1, 2, 3]),
    ],
)
def test_seq_orders_by_number_or_time_but_not_by_text(seqs, order):
    frame = pd.DataFrame({"seq": seqs, "account": "ann", "delta": [1, 2, 3]})
    assert list(ledgerlib.load(frame, config=ONE_SIDED).history("ann").delta) == order


def test_a_time_as_seq_is_not_taken_for_the_prefix_of_a_ref():
    frame = pd.DataFrame({"seq": ["2026-01-01 10:30:00"], "account": "ann", "delta": 1})
    assert list(ledgerlib.load(frame, config=ONE_SIDED).flows("all").kind) == ["credit"]


def test_one_bad_seq_does_not_turn_the_rest_into_text():
    frame = pd.DataFrame({"seq": [*"4321", "n/a"], "account": "ann", "delta": 1})
    with pytest.raises(InputError, match="row 5, column seq"):
        ledgerlib.load(frame)


def test_joined_columns_stay_apart():
    frame = pd.DataFrame({"a": ["x/y", "x"], "b": ["z", "y/z"], "d": 1})
    config = ONE_SIDED | {"columns": {"account": ["a", "b"], "delta": "d"}}
    assert sorted(ledgerlib.load(frame, config=config).balances().balance) == [-2, 1, 1]


def test_ids_that_differ_in_case_stay_apart_with_a_note(tmp_path):
    journal = ledgerlib.load(written(tmp_path, log="account,delta\nAnn,1\nann,2\n"))
    assert balances(journal) == {("Ann", "units"): 1, ("ann", "units"): 2}
    assert "'Ann' and 'ann'" in journal.notes[0]


def test_the_nakama_recipe(tmp_path):
    (ledger, wallets), config = recipe("Nakama")
    nakama = duckdb.connect()
    nakama.execute("""
        create table wallet_ledger (id uuid, user_id text, changeset json, metadata json,
            create_time timestamptz);
        insert into wallet_ledger values
            (uuid(), 'u1', 'null', '{}', '2026-01-03 10:00:00+00'),
            (uuid(), 'u1', '{"coins": -30}', '{"reason": "shop"}', '2026-01-02 10:00:00+00'),
            (uuid(), 'u1', '{"coins": 100, "gems": 2}', '{}', '2026-01-01 10:00:00+00');
        create table users as select 'u1' as id, json('{"coins": 70, "gems": 9}') as wallet""")
    nakama.sql(ledger).to_csv(str(tmp_path / "ledger.csv"))
    nakama.sql(wallets).to_csv(str(tmp_path / "wallets.csv"))
    journal = ledgerlib.load(tmp_path, config=config)
    assert (balances(journal)["u1", "coins"], balances(journal)["world/shop", "coins"]) == (70, 30)
    assert [(f.check, f.asset) for f in errors(journal.verify())] == [("balance-drift", "gems")]


def test_the_gameanalytics_recipe(tmp_path):
    (query,), config = recipe("GameAnalytics")
    warehouse = duckdb.connect()
    warehouse.execute("""create table resource_event as from (values
        ('2022-01-01 00:01:01 UTC', 'p', 'Sink', 'Gems', -20.0::double, 'Armour', 'IronArmour'),
        ('2022-01-02 00:01:01 UTC', 'p', 'Source', 'Gems', 400.5, 'IAP', 'Coins400')
    ) as t(event_client_ts, player_id, flow_type, currency, amount, item_type, item_id)""")
    warehouse.sql(query).to_parquet(str(tmp_path / "events.parquet"))
    journal = ledgerlib.load(tmp_path, config=config)
    flows = journal.flows("all").set_index("kind")
    assert (flows.sink["Armour"], flows.faucet["IAP"]) == (20, 400.5)
    assert not errors(journal.verify())


@pytest.mark.parametrize(
    "rows",
    [
        "ref,account,delta\nmail:1,ann,100\nescrow:1,ann,-3\n",
        "ref,from,to,amount\nmail:1,,ann,100\nescrow:1,ann,,3\n",
    ],
)
def test_a_one_sided_kind_named_like_an_escrow_is_still_a_faucet_or_a_sink(rows, tmp_path):
    def flows(**accounts):
        journal = ledgerlib.load(
            written(tmp_path, log=rows), config=ONE_SIDED | {"accounts": accounts}
        )
        return journal.flows("all")[["kind", "faucet", "sink"]].values.tolist()

    assert flows() == [["escrow", 0, 3], ["mail", 100, 0]]
    assert flows(escrow=["world/esc*"]) == [["mail", 100, 0]]
