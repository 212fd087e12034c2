"""Folding and compacting Roblox Ledger records."""

import copy
import gzip
import json
import random
from collections import Counter
from pathlib import Path

import pytest

from ledgerlib.core.errors import InputError
from ledgerlib.fold.builtin import DAY
from ledgerlib.fold.recovery import keys_of, settle
from ledgerlib.fold.store import Store, load_stores
from ledgerlib.fold.tables import as_stored, unstorable
from ledgerlib.fold.version import Version

DATA = Path(__file__).parents[2] / "data" / "roblox"
STORES = load_stores(DATA / "reducer.py")
PLAYERS = STORES["PlayerData"]


def expected(name):
    stores = json.loads(gzip.decompress((DATA / f"expected/{name}.json.gz").read_bytes()))
    return {(s, key): as_stored(state) for s in stores for key, state in stores[s].items()}


@pytest.fixture(scope="module")
def values():
    entries = map(
        json.loads, gzip.decompress((DATA / "clean/entries.jsonl.gz").read_bytes()).splitlines()
    )
    return {(entry["path"].split("/")[3], entry["id"]): entry["value"] for entry in entries}


def op(kind, **fields):
    return {"Kind": kind, **fields}


def record(*ops, **fields):
    return {"Ops": [{"Id": f"s:{n}"} | op for n, op in enumerate(ops)], "Seen": [], **fields}


def reasons(store, record):
    return [step.verdict.reason or step.verdict.verdict for step in store.steps(record)]


def test_every_state_is_the_one_the_library_folded(values):
    states = {key: STORES[key[0]].fold(value) for key, value in values.items() if key[0] in STORES}
    assert {key: as_stored(state) for key, state in states.items()} == expected("states")


def test_stamped_legs_settle_as_the_library_settled_them(values):
    stamped = [
        key for key, value in values.items() if any("Tx" in op for op in value.get("Ops", ()))
    ]
    assert stamped
    for key in stamped:
        store = STORES[key[0]]
        state = store.fold(settle(values[key], values))
        assert store.holdings(state) == store.holdings(expected("settled")[key])


def test_a_marker_counts_its_keys_in_bytes(values):
    marker = values["PlayerData_Tx", "donate:a35b251c"]
    assert keys_of(marker) == [("PlayerData", "7012405438"), ("Clans", "Les Écorchés")]


def test_the_last_100_gold_is_spent_once():
    log = record(op("Spend", Amount=100), op("Spend", Amount=100))
    assert reasons(PLAYERS, log) == ["applied", "reducer"]
    assert PLAYERS.fold(log)["Gold"] == 0


@pytest.mark.parametrize(
    ("ending", "reason"),
    [(lambda: None, "reducer"), (lambda: 1 / 0, "error"), (lambda: 7, "error")],
)
def test_a_reducer_that_mutates_and_then_fails_changes_nothing(ending, reason):
    def vandal(state, op):
        state["Bag"]["Gems"].append(op.pop("Kind"))
        return ending()

    store, log = Store({"Bag": {"Gems": [1]}}, vandal), record(op("Any"))
    assert reasons(store, log) == [reason]
    assert store.fold(log) == store.default == {"Bag": {"Gems": [1]}}
    assert log == record(op("Any"))


def test_any_kind_of_container_is_protected_from_a_refused_op():
    def collect(state, op):
        state.setdefault("Bag", Counter())[op["Kind"]] += 1
        return state if op["Kind"] == "Keep" else None

    assert Store({}, collect).fold(record(op("Keep"), op("Drop"))) == {"Bag": {"Keep": 1}}


def test_an_error_names_its_line():
    (step,) = Store({}, lambda state, op: op["Amount"]).steps(record(op("Earn")))
    assert step.error.startswith("KeyError: 'Amount' (test_store.py, line ")


def test_the_reducer_sees_the_bookkeeping_but_cannot_alter_it():
    def meddle(state, op):
        state["_Received"]["o:forged"] = 1
        return {"Saw": state["_Received"]["o:a"], "_Held": {"t": {}}}

    log = record(op("Any"), Snapshot={"_Received": {"o:a": 5}})
    assert Store({}, meddle).fold(log) == {"Saw": 5, "_Received": {"o:a": 5}}


def test_a_once_name_lasts_30_days():
    def earn(name, day):
        return op("Earn", Amount=1, Once=name, OnceAt=day * DAY)

    log = record(earn("a", 0), earn("b", 30), earn("a", 30), earn("c", 31), earn("a", 31))
    assert reasons(PLAYERS, log) == ["applied", "applied", "once", "applied", "applied"]


def test_migrations_run_after_version_and_before_defaults():
    store = Store(
        {"Gold": 1, "Settings": {"Music": True}},
        lambda state, op: state,
        migrations=[lambda s: {"Coins": s["Cash"]}, lambda s: {"Gold": s["Coins"] * 10}],
    )
    migrated = {"Gold": 70, "Settings": {"Music": True}}
    assert store.fold(record(Snapshot={"Cash": 7})) == migrated
    assert store.fold(record(Snapshot={"Coins": 7}, Version=1)) == migrated
    assert store.fold(record(Snapshot={"Gold": 70, "Settings": []}, Version=2)) == migrated
    assert store.fold(record())["Gold"] == 1
    with pytest.raises(InputError, match="needs 3 migrations"):
        store.fold(record(Floor=3))
    with pytest.raises(InputError, match="Migration 1 failed: KeyError"):
        store.fold(record(Snapshot={"Gold": 1}))


def test_bookings():
    def book(rid, amount, at):
        return op("__Book", Rid=rid, Field="Gold", Amount=amount, At=at)

    steps = [
        (book("a", 80, 0), "applied"),
        (book("a", 1, 0), "already_booked"),
        (book("b", 90, 1500), "insufficient"),
        (book("b", 101, 1501), "insufficient"),
        (book("b", 90, 1501), "applied"),
        (op("__Take", Rid="a"), "not_booked"),
        (op("__Hand", Rid="b"), "applied"),
        (op("__Free", Rid="b"), "handing"),
        (book("c", 11, 9999), "insufficient"),
        (op("__Unhand", Rid="b"), "applied"),
        (op("__Bump", Field="Title", Amount=1), "invalid"),
        (op("__Given", Rid="z"), "invalid"),
    ]
    log = record(*(op for op, _ in steps))
    assert reasons(PLAYERS, log) == [reason for _, reason in steps]
    assert PLAYERS.fold(log) == PLAYERS.default


def test_a_reset_keeps_names_and_holds_but_loses_bookings():
    reserve = op("__TransferReserve", Tid="t", To="2", Amount=10, At=1)
    log = record(
        reserve,
        op("__Book", Rid="r", Field="Gold", Amount=5, At=1),
        op("Earn", Amount=1, Once="a", OnceAt=1),
        op("__Reset", State={"Gold": 7, "_Held": {"forged": {}}}),
        op("__Reset", State={}, Floor=1),
    )
    assert PLAYERS.fold(log) == PLAYERS.default | {
        "Gold": 7,
        "_Received": {"o:a": 1},
        "_Held": {"t": {"To": "2", "Amount": 10, "At": 1}},
    }
    assert reasons(STORES["Clans"], record(reserve)) == ["no_balance"]


def test_compaction_stops_at_a_refused_game_op_and_at_a_stamp():
    earn, passed_over = op("Earn", Amount=1), op("__TransferExpire", Tid="none")
    compacted = PLAYERS.compact(record(earn, passed_over, earn, op("Spend", Amount=999), earn))
    assert (compacted["Seen"], compacted["Snapshot"]["Gold"]) == (["s:0", "s:1", "s:2"], 102)
    stamped = record(earn, earn | {"Tx": "t"})
    assert PLAYERS.compact(stamped) == stamped
    assert PLAYERS.compact(record(*[earn] * 2050))["Seen"] == [f"s:{n}" for n in range(2, 2050)]


def test_compaction_does_not_bring_back_a_removed_default():
    store = Store({"Bag": {"Map": 1}}, lambda state, op: {"Bag": {}})
    assert store.fold(store.compact(record(op("Drop")))) == {"Bag": {}}


@pytest.mark.parametrize("version", Version)
@pytest.mark.parametrize("seed", range(10))
def test_compaction_changes_no_fold_and_forgets_no_name(seed, version):
    store = PLAYERS.at_version(version)
    rng, whole, compacted = random.Random(seed), record(), record()
    kinds = ["Earn"] * 6 + ["Spend", "__Book", "__Free", "__Take", "__Given", "__Bump"]
    kinds += [f"__Transfer{verb}" for verb in ("Reserve", "Deliver", "Settle", "Expire", "Prune")]
    for n in range(60):
        name = rng.choice("abcd")
        new = op(rng.choice(kinds), Id=str(n), Amount=rng.randint(1, 90), At=n, Field="Gold")
        new |= {"Tid": name, "Rid": name, "To": "2"} | rng.choice([{}, {"Once": name, "OnceAt": n}])
        whole["Ops"].append(new)
        compacted["Ops"].append(new)
        if rng.random() < 0.3:
            untouched = copy.deepcopy(whole)
            compacted = as_stored(store.compact(compacted))
            assert store.fold(compacted) == store.fold(whole)
            assert whole == untouched
    assert compacted["Seen"] + [op["Id"] for op in compacted["Ops"]] == list(map(str, range(60)))


@pytest.mark.parametrize(
    ("state", "problem"),
    [
        ({"Owners": {7302511739: True}}, "State.Owners has number keys"),
        ({"Bag": {1: "a", "b": 2}}, "State.Bag mixes"),
        ({"Gold": float("nan")}, "State.Gold is nan"),
        ({"Tags": {"a"}}, "State.Tags is a set"),
    ],
)
def test_state_that_cannot_be_stored_is_not_compacted(state, problem):
    assert unstorable(state).startswith(problem)
    assert "Snapshot" not in Store({}, lambda *_: state).compact(record(op("Any")))


def test_assets_are_named_from_their_paths():
    store = Store({}, lambda state, op: state, assets={"Gold": "gold", "Pets.*.Xp": "xp/*"})
    before = {"Gold": 0.1, "Pets": {"cat": {"Xp": 4}, "dog": {"Xp": 1}}}
    after = {"Gold": 0.3, "Pets": {"dog": {"Xp": 1}, "owl": {"Xp": 2}}}
    change = {asset: str(delta) for asset, delta in store.holdings(after, since=before).items()}
    assert change == {"gold": "0.2", "xp/cat": "-4", "xp/owl": "2"}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1", "must define STORES"),
        ("def f(:", "could not be run"),
        ("\nSTORES = missing", r"NameError.*game.py, line 2"),
        ("from ledgerlib import Store\nStore({'_Held': 1}, print)", "declares '_Held'"),
        ("from ledgerlib import Store\nStore({}, print, 'Gold')", "not a number in the Default"),
    ],
)
def test_a_broken_reducer_file_is_bad_input(tmp_path, code, message):
    (tmp_path / "game.py").write_text(code)
    with pytest.raises(InputError, match=message):
        load_stores(tmp_path / "game.py")
