"""Roblox Ledger records as a source."""

import copy
import csv
import gzip
import json
import random
from datetime import UTC, datetime
from pathlib import Path

import pytest

import ledgerlib
from ledgerlib.fold.builtin import DAY
from ledgerlib.fold.store import Store, load_stores
from ledgerlib.fold.tables import as_stored

DATA = Path(__file__).parents[2] / "data" / "roblox"
STORES = load_stores(DATA / "reducer.py")
PLAYERS = {"PlayerData": STORES["PlayerData"]}
NOW = 1_788_631_200
HOUR_AGO = NOW - 3600
SUPPLY = "select sum(delta) as gold from postings where class = 'holder' and asset = 'gold'"


def text(name):
    return gzip.decompress((DATA / f"{name}.gz").read_bytes()).decode()


def entries(name):
    return [json.loads(line) for line in text(f"{name}/entries.jsonl").split("\n") if line]


def write(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def entry(key, *ops, revised=NOW, store="PlayerData", **fields):
    return {
        "path": f"universes/1/data-stores/{store}/entries/{key}",
        "id": key,
        "revisionCreateTime": datetime.fromtimestamp(revised, UTC).isoformat(),
        "value": {"Envelope": 1, "Ops": list(ops), "Seen": [], **fields},
    }


def earn(n, amount=10):
    return {"Id": f"s:{n}", "Kind": "Earn", "Amount": amount, "Source": "mob"}


def leg(n, kind, gold, at=HOUR_AGO):
    sticky = {"TxSticky": "trade:1", "TxAt": at, "TxTerms": "print"}
    return {"Id": f"tx:trade:1:{n}", "Kind": kind, "Gold": gold, **sticky}


def transfer(verb, at=HOUR_AGO):
    fields = {"Tid": "tip:1", "Amount": 30, "At": at, "From": "1", "To": "2"}
    return {"Id": f"{verb[:3].lower()}:tip:1", "Kind": f"__Transfer{verb}", **fields}


@pytest.fixture
def load(tmp_path):
    def load(*exports, reducer=PLAYERS):
        files = [write(tmp_path / f"{n}.jsonl", rows) for n, rows in enumerate(exports)]
        return ledgerlib.load(*files, reducer=reducer)

    return load


def found(journal):
    return sorted(finding.check for finding in journal.verify().findings)


@pytest.fixture(scope="module")
def clean():
    return ledgerlib.load(DATA / "clean", reducer=DATA / "reducer.py")


def test_every_verdict_is_the_librarys(clean):
    real = csv.DictReader(text("expected/verdicts.csv").splitlines())
    assert clean.replay()[["key", "ref", "verdict"]].to_numpy().tolist() == [
        [f"{row['store']}/{row['key']}", row["op_id"], row["verdict"]] for row in real
    ]


def test_what_each_key_can_spend_is_its_folded_balance(clean):
    real = json.loads(text("expected/states.json"))
    gold = clean.balances().query("asset == 'gold' and not account.str.startswith('world/')")
    free = {row.account: row.balance - row.held for row in gold.itertuples()}
    states = dict(clean.sql("select key, state from states").to_numpy().tolist())
    for store, field in ("PlayerData", "Gold"), ("Clans", "Treasury"):
        for key, state in real[store].items():
            assert free.get(f"{store}/{key}", 0) == state[field]
            assert as_stored(json.loads(states[f"{store}/{key}"])) == as_stored(state)


def test_money_in_flight_counts_once(clean):
    assert clean.sql(SUPPLY)["gold"][0] == json.loads(text("expected/totals.json"))["true_total"]
    assert clean.sql(
        "select entry from postings group by entry, asset having sum(delta) <> 0"
    ).empty


def test_a_healthy_export_has_no_error(clean):
    assert clean.verify().ok
    assert any("compacted away" in note for note in clean.notes)


def test_a_delivery_follows_its_reserve_and_a_transactions_legs_are_adjacent(clean):
    late = """select 1 from postings r join postings d on d.ref = 'del:' || r.ref[5:]
        where r.ref like 'res:%' and d.seq < r.seq"""
    apart = """select 1 from postings where entry like 'tx:%'
        group by entry having max(seq) - min(seq) >= count(distinct seq)"""
    assert clean.sql(late).empty and clean.sql(apart).empty


def test_the_markers_give_each_stamped_leg_its_fate(clean):
    fates = dict(clean.sql("select ref, fate from transactions where stamped").to_numpy().tolist())
    assert fates == {
        **dict.fromkeys(["donate:a35b251c", "trade:3f772005c1", "trade:d2c3df8a43"], "committed"),
        **dict.fromkeys(["trade:0c4e9bfc0c", "trade:73138ba097"], "pending"),
        **dict.fromkeys(["trade:0c1fc22887", "trade:97ced707cd", "trade:99e9cd77f0"], "aborted"),
    }
    settled = clean.sql("select settled from states where key = 'PlayerData/8439602043'")
    assert json.loads(settled["settled"][0])["Gold"] == 703


@pytest.mark.parametrize("order", [("earlier", "clean"), ("clean", "earlier", "clean")])
def test_two_exports_count_each_op_once(clean, order):
    both = ledgerlib.load(*(DATA / name for name in order), reducer=STORES)
    assert both.verify().ok
    assert not both.replay().duplicated(["key", "ref"]).any()
    assert len(both.replay()) > len(clean.replay())
    holders = "account.str.startswith('world/') == False and balance != 0"
    assert both.balances().query(holders).to_numpy().tolist() == (
        clean.balances().query(holders).to_numpy().tolist()
    )
    earlier = ledgerlib.load(DATA / "earlier", reducer=STORES).sql(SUPPLY)["gold"][0]
    supply = both.sql("select supply from export_supply where asset = 'gold' order by time")
    assert list(supply["supply"]) == [earlier, 88_334]


CHECKS = {
    "negative_snapshot_balance": "overdraft",
    "op_in_seen_and_ops": "repeated-ref",
    "op_twice_in_ops": "repeated-ref",
    "snapshot_edited": "rewritten-history",
    "transfer_amount_mismatch": "unbalanced",
    "transfer_without_sender": "missing-link",
    "tx_half_applied": "unbalanced",
}


def errors_in_faulty(reducer):
    report = ledgerlib.load(DATA / "faulty", DATA / "earlier", reducer=reducer).verify()
    return report, [f for f in report.findings if f.severity == "error"]


def test_all_14_faults_and_no_other_error():
    faults = json.loads(text("faulty/faults.json"))
    _, errors = errors_in_faulty(STORES)
    assert sorted((f.check, f.account, abs(f.facts.get("excess") or f.found)) for f in errors) == (
        sorted((CHECKS[f["fault"]], f"PlayerData/{f['key']}", abs(f["amount"])) for f in faults)
    )


def test_without_a_reducer_what_needs_none_still_runs():
    faults = [
        (CHECKS[fault["fault"]], f"PlayerData/{fault['key']}")
        for fault in json.loads(text("faulty/faults.json"))
        if fault["fault"] != "negative_snapshot_balance" and not fault.get("compacted_between")
    ]
    report, errors = errors_in_faulty(None)
    assert sorted((f.check, f.account) for f in errors) == sorted(faults)
    (overdraft,) = [check for check in report.checks if check.check == "overdraft"]
    assert overdraft.status == "skipped" and "reducer" in overdraft.reason
    assert ledgerlib.load(DATA / "clean", DATA / "earlier").verify().ok


@pytest.mark.parametrize("seed", range(2))
def test_an_export_read_key_by_key_has_no_error(load, seed):
    rng, stale = random.Random(seed), {row["path"]: row for row in entries("earlier")}
    rows = [stale.get(row["path"], row) if rng.random() < 0.4 else row for row in entries("clean")]
    report = load(rows, reducer=STORES).verify()
    assert report.ok and "missing-partner" in {finding.check for finding in report.findings}


def test_a_folder_of_json_files(tmp_path):
    rows = [entry("1", transfer("Reserve"), transfer("Settle")), entry("2", transfer("Deliver"))]
    for row in rows:
        (tmp_path / f"{row['id']}.json").write_text(json.dumps(row, indent=2))
    journal = ledgerlib.load(tmp_path, reducer=PLAYERS)
    assert list(journal.balances()["balance"]) == [70, 130, -200]
    assert list(journal.sql("select supply from export_supply")["supply"]) == [200]


def test_undated_ops_stay_undated_and_carry_their_label(load):
    journal = load([entry("1", earn(1), earn(2) | {"At": NOW})])
    assert journal.flows().to_numpy().tolist() == [["undated", "gold", "Earn", 20, 0]]
    assert set(journal.sql("select label from postings where kind = 'Earn'")["label"]) == {"mob"}


@pytest.mark.parametrize(
    ("rows", "checks", "supply"),
    [
        ([entry("1", transfer("Reserve")), entry("2")], [], 200),
        ([entry("1", transfer("Reserve")), entry("2", transfer("Deliver"))], [], 200),
        ([entry("1", transfer("Reserve", NOW - 2 * DAY)), entry("2")], ["stuck"], 200),
        ([entry("1"), entry("2", transfer("Deliver"))], ["missing-link"], 230),
        ([entry("1", revised=0), entry("2", transfer("Deliver"))], ["missing-partner"], 230),
        ([entry("1", Seen=["res:tip:1"]), entry("2", transfer("Deliver"))], [], 230),
        ([entry("1", transfer("Reserve"), transfer("Settle")), entry("2")], ["unbalanced"], 170),
        ([entry("1", transfer("Reserve", 1), transfer("Settle")), entry("2")], [], 170),
        (
            [entry("1", transfer("Reserve"), transfer("Expire")), entry("2", transfer("Deliver"))],
            ["unbalanced"],
            230,
        ),
        ([entry("1", leg(1, "Give", 5)), entry("2", leg(2, "Take", 5))], [], 200),
        ([entry("1", leg(1, "Give", 5)), entry("2", leg(2, "Take", 6))], ["unbalanced"], 201),
        ([entry("1"), entry("2", leg(2, "Take", 5))], ["unbalanced"], 205),
        ([entry("1", Seen=["tx:trade:1:1"]), entry("2", leg(2, "Take", 5))], [], 205),
        ([entry("1"), entry("2", leg(2, "Take", 5, at=NOW - 5))], ["missing-partner"], 205),
        ([entry("2", leg(2, "Take", 5))], ["missing-partner"], 105),
    ],
)
def test_what_spans_two_keys(load, rows, checks, supply):
    journal = load(rows)
    assert (found(journal), journal.sql(SUPPLY)["gold"][0]) == (checks, supply)


@pytest.mark.parametrize(
    ("later", "checks"),
    [
        (entry("1", earn(2), Seen=["s:1"], Snapshot={"Gold": 110}), []),
        (entry("1", earn(2), Seen=["s:1"], Snapshot={"Gold": 111}), ["rewritten-history"]),
        (
            entry("1", earn(2), Seen=["s:1"], Snapshot={"Gold": 110, "Level": 9}),
            ["rewritten-history"],
        ),
        (entry("1", Seen=["s:1", "s:2", "s:3"], Snapshot={"Gold": 999}), []),
        (entry("1", earn(1), earn(2, 99)), ["rewritten-history"]),
        (entry("1", earn(2)), ["rewritten-history"]),
        (entry("1", Erased=NOW), []),
    ],
)
def test_what_lies_between_two_exports(load, later, checks):
    journal = load([later], [entry("1", earn(1), earn(2), revised=HOUR_AGO)])
    assert found(journal) == checks
    assert journal.sql(SUPPLY)["gold"][0] == STORES["PlayerData"].fold(later["value"])["Gold"]


def test_record_health(load):
    def reduce(state, op):
        return {"Owners": {op["UserId"]: True}} if op["Kind"] == "Own" else op["Amount"] and state

    rows = [
        entry("gaps", {"Id": "s:1", "Kind": "Own", "UserId": 7302511739}),
        entry("stuck", {"Id": "s:0", "Kind": "Earn"}, *map(earn, range(1, 130))),
        entry("large", Snapshot={"Notes": "x" * 3_500_000}),
        entry("1", store="Pets"),
    ]
    journal = load(rows, reducer={"PlayerData": Store({}, reduce)})
    messages = " ".join(finding.message for finding in journal.verify().findings)
    assert found(journal) == ["record-health"] * 5
    for words in "array with gaps", "130 ops", "83% of", "refusing 1 Earn op: KeyError", "for Pets":
        assert words in messages


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"Envelope": 2, "Ops": []}, "PlayerData/1 .* Ledger 6.x"),
        ({"s": {"Gold": 1}, "b": "packed"}, "Ledger 7.x"),
        ({"z": "text"}, "Ledger 7.x"),
        ({"Ops": [], "Floor": 2}, "PlayerData/1 .* needs 2 migrations"),
        ({"Ops": [], "Snapshot": {"_Held": {"t": 5}}}, "not shaped as Ledger writes"),
        ({"Ops": [earn(1, 1e300)]}, "PlayerData/1 .* more than 38 digits"),
        ({"Coins": 5}, "None of these data store entries is a Ledger record"),
    ],
)
def test_what_cannot_be_folded_is_refused_by_name(load, value, message):
    with pytest.raises(ledgerlib.InputError, match=message):
        load([entry("1") | {"value": value}])


def test_a_misspelt_store_is_refused(load):
    with pytest.raises(ledgerlib.InputError, match="Did you mean 'PlayerData'"):
        load([entry("1")], reducer={"Playerdata": STORES["PlayerData"]})


def test_fractions_and_braces_survive(load):
    def reduce(state, op):
        return {"Gold": state["Gold"] + op["Amount"]}

    store = Store({"Gold": 0}, reduce, "Gold")
    twice = earn("{0}'", 0.25)
    journal = load([entry("a\n{b}", twice, copy.copy(twice))], reducer={"PlayerData": store})
    (finding,) = journal.verify().findings
    assert "s:{0}' was applied twice on PlayerData/a\n{b}" in finding.message
    assert float(journal.balances()["balance"][0]) == 0.5


def protocol(rng, n, sender, receiver):
    """The writes of one healthy action, in order. Its first write may be refused."""
    name, amount, at = f"n{n}", rng.randint(1, 60), HOUR_AGO + n + rng.randint(-3, 3)
    fields = {"Tid": name, "Rid": name, "Amount": amount, "At": at, "From": sender, "To": receiver}
    trade = {"TxSticky": name, "TxAt": at, "TxTerms": "print", "Gold": amount}
    steps = rng.choice(
        [
            "res:__TransferReserve del:__TransferDeliver set:__TransferSettle",
            "res:__TransferReserve exp:__TransferExpire",
            "bk:__Book hd:__Hand gv:__Given sn:__Sent",
            "bk:__Book fr:__Free",
            "",
        ]
    )
    if steps.startswith("bk:"):
        fields["Field"] = "Gold"
    if not steps:
        give, take = (trade | {"Id": f"tx:{name}:{leg}"} for leg in (1, 2))
        return [[(sender, give | {"Kind": "Give"}), (receiver, take | {"Kind": "Take"})]]
    return [
        [
            (
                receiver if tag in ("del", "gv") else sender,
                fields | {"Id": f"{tag}:{name}", "Kind": kind},
            )
        ]
        for tag, kind in (step.split(":") for step in steps.split())
    ]


@pytest.mark.parametrize("seed", range(4))
def test_healthy_play_has_no_finding_and_a_constant_supply_whenever_it_is_exported(load, seed):
    rng, store = random.Random(seed), STORES["PlayerData"]
    records = {key: entry(key)["value"] for key in "1234"}
    under_way, exports = [], []
    for n in range(300):
        if not under_way or rng.random() < 0.35:
            under_way.append(protocol(rng, n, *rng.sample(sorted(records), 2)))
        action = rng.choice(under_way)
        writes = action.pop(0)
        if all(store.step(store.fold(records[key]), op).verdict for key, op in writes):
            for key, op in writes:
                records[key] = records[key] | {"Ops": [*records[key]["Ops"], op]}
        else:
            action.clear()
        under_way = [action for action in under_way if action]
        if rng.random() < 0.06:
            key = rng.choice(sorted(records))
            records[key] = store.compact(records[key])
        if n % 60 == 59:
            revised = HOUR_AGO + n + 5
            exports.append([entry(k, revised=revised) | {"value": v} for k, v in records.items()])
    journal = load(*exports)
    assert journal.verify(only="unbalanced,overdraft,missing-link,missing-partner").findings == []
    assert journal.verify(only="repeated-ref,rewritten-history").findings == []
    assert list(journal.sql("select supply from export_supply")["supply"]) == [400] * 5
    free = journal.balances().query("account.str.startswith('PlayerData')").eval("balance - held")
    assert list(free) == [store.fold(record)["Gold"] for record in records.values()]
