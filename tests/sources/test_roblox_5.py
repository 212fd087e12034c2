"""Ledger 5.x, on a stand-in for its records, and how a version is told."""

import csv
import gzip
import json
import random
from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest

import ledgerlib
from ledgerlib.fold.builtin import DAY
from ledgerlib.fold.recovery import fate
from ledgerlib.fold.store import load_stores
from ledgerlib.fold.tables import as_stored
from ledgerlib.fold.version import Version, version_of
from tests.sources.test_roblox import HOUR_AGO, entry, found, leg, transfer, write

DATA = Path(__file__).parents[2] / "data" / "roblox-5"
STORES = load_stores(DATA / "reducer.py")
SAILORS, GUILDS = (STORES[name].at_version(Version.V5) for name in ("Sailors", "Guilds"))
DEAD = {"Status": "Committed", "Gen": 1, "Dead": True}


def text(name):
    return gzip.decompress((DATA / f"{name}.gz").read_bytes()).decode()


def entries(name):
    return [json.loads(line) for line in text(f"{name}/entries.jsonl").split("\n") if line]


def expected(name):
    return json.loads(text(f"expected/{name}.json"))


def by_account(name):
    return {
        f"{s}/{key}": state for s, keys in expected(name).items() for key, state in keys.items()
    }


def amounts(state):
    """A state's assets, worked out without the library."""
    fame = state.get("Fame", 0) + state.get("_Tally", {}).get("Fame", 0)
    money = {"coins": state.get("Coins", state.get("Bank")), "pearls": state.get("Pearls")}
    cargo = {f"cargo/{item}": n for item, n in (state.get("Cargo") or {}).items()}
    return {asset: n for asset, n in (money | cargo | {"fame": fame}).items() if n}


@pytest.fixture(scope="module", params=[["clean"], ["clean", "earlier"]], ids="+".join)
def journal(request):
    return ledgerlib.load(*(DATA / name for name in request.param), reducer=STORES)


@pytest.fixture
def load(tmp_path):
    def load(*exports, reducer=STORES):
        files = [write(tmp_path / f"{n}.jsonl", rows) for n, rows in enumerate(exports)]
        return ledgerlib.load(*files, reducer=reducer)

    return load


def test_every_state(journal):
    states = dict(journal.sql("select key, state from states").to_numpy().tolist())
    assert as_stored({key: json.loads(s) for key, s in states.items()}) == by_account("states")


def test_every_verdict(journal):
    real = [
        (f"{row['store']}/{row['key']}", row["op_id"], row["verdict"])
        for row in csv.DictReader(text("expected/verdicts.csv").splitlines())
    ]
    logged = {row[:2] for row in real}
    ours = journal.replay()[["key", "ref", "verdict"]].itertuples(index=False, name=None)
    assert sorted((row for row in ours if row[:2] in logged), key=lambda row: row[0]) == (
        sorted(real, key=lambda row: row[0])
    )


def test_balances_are_the_settled_states_once_each_hold_has_arrived(journal):
    ours = Counter()
    for row in journal.balances().query("not account.str.startswith('world/')").itertuples():
        ours[row.account, row.asset] += row.balance
    states = by_account("states")
    for account, state in states.items():
        for tid, hold in state.get("_Held", {}).items():
            receiver = f"{account.split('/')[0]}/{hold['To']}"
            if f"t:{tid}" not in states[receiver].get("_Received", {}):
                asset = hold.get("Field", "Coins").lower()
                ours[account, asset] -= hold["Amount"]
                ours[receiver, asset] += hold["Amount"]
    settled = by_account("settled")
    real = Counter({(k, a): n for k, state in settled.items() for a, n in amounts(state).items()})
    # A committed transaction is posted only once one of its legs has applied.
    waiting = journal.sql("""select key from transactions where fate = 'committed'
        qualify bool_and(stamped) over (partition by ref)""")["key"].tolist()
    assert {account for account, _ in (ours - real) + (real - ours)} <= set(waiting)
    stamped = (
        "select key, settled from states semi join (from transactions where stamped) using (key)"
    )
    for key, state in journal.sql(stamped).to_numpy().tolist():
        assert amounts(json.loads(state)) == amounts(settled[key])


def test_totals(journal):
    totals = expected("totals")
    holders = journal.balances().query("not account.str.startswith('world/')")
    assert holders.groupby("asset")["balance"].sum().to_dict() == totals["true_total"]
    supply = journal.sql("select time, asset, supply from export_supply").groupby("time")
    *earlier, last = (dict(zip(rows.asset, rows.supply, strict=True)) for _, rows in supply)
    assert last == totals["true_total"] and earlier in ([], [totals["earlier_total"]])


def test_a_bump_is_a_faucet_and_a_transfer_is_no_flow(journal):
    flows = journal.flows()
    assert not flows["kind"].str.startswith("__Transfer").any()
    if journal.sql("select distinct time from export_supply").shape[0] == 1:
        assert flows.query("kind == '__Bump'").iloc[0].tolist()[1:] == ["fame", "__Bump", 48, 0]


def test_a_healthy_export_has_no_error(journal):
    assert {finding.check for finding in journal.verify().findings} <= {"stuck", "outlier"}
    assert journal.verify().ok


@pytest.mark.parametrize("seed", range(3))
def test_nor_has_one_that_took_five_hours_and_says_so(load, seed):
    rng, stale = random.Random(seed), {row["path"]: row for row in entries("earlier")}
    rows = [stale.get(row["path"], row) if rng.random() < 0.4 else row for row in entries("clean")]
    started = datetime.fromisoformat(expected("totals")["earlier_export_time"])
    rows[0] |= {"exportStarted": started.timestamp()}
    assert load(rows).verify().ok


def test_nor_has_it_without_a_reducer():
    assert ledgerlib.load(DATA / "earlier", DATA / "clean").verify().ok


def test_the_transfers_in_flight_are_held_in_their_own_asset(journal):
    held = journal.balances().query("held != 0").set_index("account")["asset"]
    senders = {case.get("id"): f"Sailors/{case['keys'][0]}" for case in expected("cases")}
    assert (held[senders["tip:cut1"]], held[senders["gift:cut1"]]) == ("coins", "pearls")
    assert senders["gift:cut2"] not in held and senders["gift:lost"] not in held


@pytest.mark.parametrize("reducer", [STORES, None], ids=["reducer", "none"])
@pytest.mark.parametrize(
    ("fault", "check"),
    [
        (lambda ops, op: op.update(Amount=op["Amount"] + 5), "unbalanced"),
        (lambda ops, op: op.update(Field="Coins"), "unbalanced"),
        (lambda ops, op: op.update(Field="Rank"), "unbalanced"),
        (lambda ops, op: op.pop("Field"), "unbalanced"),
        (lambda ops, op: ops.append(op | {"Id": "del:new", "Tid": "new"}), "missing-link"),
    ],
)
def test_a_fault_in_a_transfer_of_a_named_field(load, fault, check, reducer):
    rows = entries("clean")
    ((receiver, ops, op),) = [
        (row["id"], row["value"]["Ops"], op)
        for row in rows
        for op in row["value"].get("Ops", ())
        if op["Id"] == "del:gift:cut2"
    ]
    op["At"] -= 1  # before the sender's last write, so that read order explains nothing
    fault(ops, op)
    errors = [f for f in load(rows, reducer=reducer).verify().findings if f.severity == "error"]
    assert [(f.check, f.account) for f in errors] == [(check, f"Sailors/{receiver}")]


@pytest.mark.parametrize(
    ("sent", "received"), [(["Reserve", "Settle"], []), (["Reserve", "Expire"], ["Deliver"])]
)
def test_a_transfer_lost_or_doubled_in_a_store_with_no_balance(load, sent, received):
    def guild(key, verbs):
        ops = (transfer(verb) | {"Field": "Bank"} for verb in verbs)
        return entry(key, *ops, store="Guilds", Snapshot={"Bank": 50})

    (finding,) = load([guild("1", sent), guild("2", received)]).verify().findings
    assert (finding.check, finding.asset, abs(finding.found)) == ("unbalanced", "coins", 30)


BUMP = {"Id": "s:1", "Kind": "__Bump", "Field": "Fame", "Amount": 4}
BOOK = {"Id": "bk:r", "Kind": "__Book", "Rid": "r", "Field": "Coins", "Amount": 5, "At": HOUR_AGO}
NAMED = transfer("Reserve") | {"Field": "Pearls", "Amount": 2}


@pytest.mark.parametrize(
    ("values", "version"),
    [
        ([{"Ops": [BUMP, transfer("Reserve"), {"Id": "s", "Kind": "Plant", "Field": 1}]}], "V4_0"),
        ([{"Ops": [BOOK]}, {"Dead": True, "Ops": 7}], "V4_0"),
        ([{"Ops": [BOOK]}, DEAD], "V4_2"),
        ([{"Snapshot": {"_Tally": {"Fame": 1}, "_Received": {"g:r": 1}}}], "V4_2"),
        ([{"Snapshot": {"_Tally": {"Fame": 1}}}], "V5"),
        ([{"Snapshot": {"_Held": {"t": {"Field": "Pearls"}}}}], "V5"),
        ([{"Ops": [BOOK]}, {"Ops": [NAMED]}], "V5"),
    ],
)
def test_the_signs_of_a_version(values, version):
    assert version_of(values) is Version[version]


def test_one_keys_sign_holds_for_the_whole_game(load):
    rows = [entry("1", NAMED, store="Sailors"), entry("2", BOOK, store="Sailors")]
    journal = load([*rows, entry("season#0", BUMP, store="Guilds")])
    assert journal.replay()["reason"].tolist() == ["", "reducer", ""]
    state = journal.sql("select state from states where key like 'Guilds%'")["state"][0]
    assert json.loads(state) == {"Bank": 0, "Fame": 0, "Paid": {}, "_Tally": {"Fame": 4}}


@pytest.mark.parametrize(
    ("snapshot", "checks"),
    [
        ({"Fame": 4}, []),
        ({"_Tally": {"Fame": 4}}, []),
        ({"_Tally": {"Fame": 9}}, ["rewritten-history"]),
    ],
)
def test_a_tally_compacted_before_or_after_an_upgrade(load, snapshot, checks):
    earlier = [entry("season#0", BUMP, store="Guilds", revised=HOUR_AGO)]
    later = entry("season#0", store="Guilds", Seen=["s:1"], Snapshot=snapshot)
    assert found(load(earlier, [later, entry("1", NAMED, store="Sailors")])) == checks


def without(op, name):
    return {key: value for key, value in op.items() if key != name}


CATCH = {"Id": "s:1", "Kind": "Catch", "Weight": 4}
HOLD = {"_Held": {"tip:1": {"To": "2", "Amount": 30, "At": 1}}}


@pytest.mark.parametrize(
    ("store", "snapshot", "op", "outcome"),
    [
        (GUILDS, {}, transfer("Reserve"), "no_balance"),
        (GUILDS, {}, transfer("Deliver"), "no_balance"),
        (GUILDS, HOLD, transfer("Expire") | {"Field": "Bank"}, "no_balance"),
        (GUILDS, HOLD, transfer("Settle"), {"_Held": None, "_Received": {"s:tip:1": HOUR_AGO}}),
        (GUILDS, HOLD, transfer("Settle", "soon"), "invalid"),
        (GUILDS, {}, transfer("Deliver") | {"Field": "New"}, {"New": 30}),
        (GUILDS, {}, transfer("Reserve") | {"Field": "New"}, "insufficient"),
        (SAILORS, {}, without(NAMED, "To"), "invalid"),
        (SAILORS, {}, transfer("Deliver", "soon"), "invalid"),
        (SAILORS, HOLD, transfer("Expire") | {"Field": "Pearls"}, {"Coins": 180, "Pearls": 6}),
        (SAILORS, {}, BUMP, "invalid"),
        (GUILDS, {"_Tally": {"Fame": 1}}, BUMP, {"Fame": 0, "_Tally": {"Fame": 5}}),
        (SAILORS, {}, CATCH | {"Once": "a"}, "invalid"),
        (SAILORS, {}, CATCH | {"TxSticky": "a", "TxAt": "soon"}, "invalid"),
        (
            SAILORS,
            {"_Received": {"a": DAY, "o:b": True}},
            CATCH | {"Once": "a", "OnceAt": DAY},
            {"_Received": {"a": DAY, "o:a": DAY}},
        ),
        (GUILDS, {"_Received": {"o:b": True}}, transfer("Prune"), {"_Received": None}),
        (
            GUILDS,
            HOLD | {"_Tally": {"Fame": 1}},
            {"Id": "s:1", "Kind": "__Reset", "State": {"_Tally": {"Fame": 7}}},
            HOLD | {"_Tally": None},
        ),
    ],
)
def test_each_rule(store, snapshot, op, outcome):
    (step,) = store.steps({"Ops": [op], "Snapshot": snapshot})
    assert (step.verdict.reason or {name: step.state.get(name) for name in outcome}) == outcome


def test_a_reducer_cannot_change_a_tally():
    store = ledgerlib.Store({}, lambda state, op: {"_Tally": {"Fame": 99}})
    assert store.fold({"Ops": [CATCH], "Snapshot": {"_Tally": {"Fame": 1}}})["_Tally"]["Fame"] == 1


def test_a_dead_marker_is_absent():
    stamped = leg(1, "Swap", 5) | {"Tx": "t", "TxHome": "Sailors_Tx", "TxGen": 1}
    assert fate(stamped, {("Sailors_Tx", "t"): without(DEAD, "Dead")}) == "committed"
    assert fate(stamped, {("Sailors_Tx", "t"): DEAD}) == "aborted"
