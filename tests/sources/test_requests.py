"""Request logs, alone and against a journal."""

import csv
import gzip
import json
from pathlib import Path

import pytest

import ledgerlib

DATA = Path(__file__).parents[2] / "data"
ANN = "18befb3e-4343-4cd9-9f79-204241a2a0a2/831a3860-c983-48b2-8f28-173fd11db2f8"
START = 1_788_740_000_000


def table(path):
    with gzip.open(DATA / f"{path}.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def lines(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def call(second, op, amount, ref, user="alice"):
    at = START + second * 1000
    return {"op": op, "user": user, "currency": "chips", "amount": amount, "ref": ref, "at": at}


def pithy_journal(folder, calls):
    rows = [
        {"id": n, "ref": c["ref"], "user_id": c["user"], "currency": "chips", "kind": c["op"]}
        | {"amount": c["amount"], "related_ref": None, "created_at": c["at"]}
        for n, c in enumerate(calls, 1)
    ]
    return lines(folder / "pithy_ledger_transactions.jsonl", rows)


def intent(op_id, amount, epoch=1):
    account, character = ANN.split("/")
    legs = [("vault", -amount), (ANN, amount)]
    return {
        **{"op_account": account, "op_character": character, "op_kind": "loot", "op_id": op_id},
        **{"epoch": epoch, "at": f"2026-09-07T00:00:0{op_id}Z"},
        "movements": [{"account": a, "asset": "gold", "delta": delta} for a, delta in legs],
    }


def vixen_journal(folder, intents):
    rows, balances = [], {}
    for asked in intents:
        for leg in asked["movements"]:
            balances[leg["account"]] = balances.get(leg["account"], 0) + leg["delta"]
            rows.append({name: value for name, value in asked.items() if name != "movements"} | leg)
            rows[-1] |= {"sequence": len(rows), "recorded": asked["at"]}
            rows[-1] |= {"balance": balances[leg["account"]]}
    return lines(folder / "live_ledger.jsonl", rows)


def errors(*sources):
    findings = ledgerlib.load(*sources).verify().findings
    return [(f.check, f.ref) for f in findings if f.severity == "error"]


@pytest.fixture(scope="module", params=["pithy", "vixen"])
def sample(request):
    return request.param, ledgerlib.load(DATA / request.param / "requests/requests.jsonl.gz")


def test_every_verdict_is_the_real_systems(sample):
    system, journal = sample
    replay = journal.replay()
    words = replay["reason"].where(replay["verdict"] == "refused", replay["verdict"])
    real = table(f"{system}/requests/verdicts")
    assert list(words) == [row["verdict"].lower().removeprefix("ledger/") for row in real]
    assert set(replay["key"]) == {""}


def test_every_final_balance_is_the_real_systems(sample):
    system, journal = sample
    found = {(b.account, b.asset): (b.balance, b.held) for b in journal.balances().itertuples()}
    if system == "pithy":
        rows = table("pithy/requests/pithy_ledger_accounts")
        real = {(r["user_id"], r["currency"]): (int(r["balance"]), int(r["held"])) for r in rows}
        found = {holding: found[holding] for holding in found if "world/" not in holding[0]}
    else:
        rows = table("vixen/requests/live_balance")
        real = {(r["account"], r["asset"]): (int(r["quantity"]), 0) for r in rows}
    assert found == real
    assert journal.verify().ok


def test_a_log_gives_the_postings_of_its_journal():
    query = """select ref, kind, account, asset, delta, held, time from postings
        where not implied and class = 'holder' and kind <> 'opening'"""
    sources = ["requests/requests.jsonl.gz", "clean/csv"]
    log, journal = (
        set(ledgerlib.load(DATA / "pithy" / source).sql(query).itertuples(index=False))
        for source in sources
    )
    purged = {row.account for row in log} - {row.account for row in journal}
    assert len(purged) == 1
    assert {row[:-1] for row in log if row.account not in purged} == {row[:-1] for row in journal}


def test_a_purge_is_the_only_difference_between_the_sample_log_and_its_journal():
    journal = ledgerlib.load(DATA / "pithy/requests/requests.jsonl.gz", DATA / "pithy/clean/csv")
    assert list(journal.sql("select difference from differences")["difference"]) == ["purged"] * 35
    assert journal.verify().ok


def test_a_bare_ref_loses_the_payout(tmp_path):
    calls = [call(0, "credit", 500, "signup:alice"), call(1, "debit", 50, "hand-3")]
    calls += [call(2, "debit", 50, "hand-3"), call(3, "credit", 120, "hand-3")]
    journal = ledgerlib.load(lines(tmp_path / "log.jsonl", calls))
    assert list(journal.replay()["reason"]) == ["", "", "", "spent"]
    assert journal.sql("select n, account, lost from spent").to_numpy().tolist() == [
        [4, "alice", 120]
    ]
    (finding,) = journal.verify().findings
    assert (finding.severity, finding.ref) == ("warning", "hand-3")
    assert "alice never got 120 chips" in finding.message


def test_where_a_pithy_journal_departs_from_its_log(tmp_path):
    calls = [call(0, "credit", 100, "signup:1"), call(1, "credit", 5, "lost:1")]
    calls += [call(2, "debit", 0, "refused:1"), call(3, "credit", 7, "altered:1")]
    calls += [call(5, "credit", 1, "last:1"), call(9, "credit", 1, "later:1")]
    written = [calls[0], calls[2] | {"amount": 1}, calls[3] | {"amount": 70}]
    written += [call(4, "credit", 3, "unasked:1"), calls[4]]
    journal = ledgerlib.load(lines(tmp_path / "log.jsonl", calls), pithy_journal(tmp_path, written))
    assert {(f.check, f.ref, f.expected, f.found) for f in journal.verify().findings} == {
        ("missing-link", "lost:1", 5, 0),
        ("missing-link", "refused:1", 0, -1),
        ("rewritten-history", "altered:1", 7, 70),
        ("missing-link", "unasked:1", 0, 3),
        ("export-skew", "later:1", 1, 0),
    }


def test_a_late_write_in_a_vixen_journal(tmp_path):
    asked = [intent("1", 5, epoch=2), intent("2", 7, epoch=1), intent("3", 9, epoch=2)]
    log = lines(tmp_path / "log.jsonl", asked)
    assert errors(log, vixen_journal(tmp_path, asked[::2])) == []
    assert errors(log, vixen_journal(tmp_path, asked)) == [("stale-epoch", f"{ANN}/loot/2")]
    assert errors(log, vixen_journal(tmp_path, asked[2:])) == [("missing-link", f"{ANN}/loot/1")]


def test_a_vixen_log_that_starts_late_builds_on_the_journal(tmp_path):
    asked = [intent("1", 5), intent("2", -5)]
    log = lines(tmp_path / "log.jsonl", [asked[1], asked[0]])
    journal = ledgerlib.load(log, vixen_journal(tmp_path, asked))
    assert list(journal.replay()["verdict"]) == ["applied", "replayed"]
    assert journal.verify().findings == []


def test_a_pithy_log_that_starts_late_builds_on_the_journal(tmp_path):
    log = gzip.decompress((DATA / "pithy/requests/requests.jsonl.gz").read_bytes()).splitlines()
    (tmp_path / "late.jsonl").write_bytes(b"\n".join(log[2500:]))
    assert errors(tmp_path / "late.jsonl", DATA / "pithy/clean/csv") == []


def test_rotated_logs_replay_in_order_and_count_each_request_once(tmp_path):
    calls = [call(0, "credit", 9, "a"), call(1, "debit", 4, "b"), call(2, "debit", 5, "c")]
    numbered = [each | {"n": n} for n, each in enumerate(calls)]
    logs = lines(tmp_path / "1.jsonl", numbered[1:]), lines(tmp_path / "2.jsonl", numbered[:2])
    assert list(ledgerlib.load(*logs).replay()["verdict"]) == ["applied"] * 3


def test_a_log_of_refusals_still_replays(tmp_path):
    calls = [call(0, "debit", 1, "a"), call(1, "credit", "many", "b"), call(2, "credit", 0.5, "c")]
    reasons = ledgerlib.load(lines(tmp_path / "log.jsonl", calls)).replay()["reason"]
    assert list(reasons) == ["insufficient_funds", "invalid_amount", "invalid_amount"]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (call(0, "credti", 1, "a"), "row 1: There is no op 'credti'. Did you mean 'credit'"),
        (call(0, "debit", 1e300, "a"), "row 1: the amount has more than 38 digits"),
        (call(0, "transfer", 1, "a"), "row 1: this transfer does not say whose money"),
        (intent("1", 1) | {"movements": [{"account": "a"}]}, "row 1: movements must be a list"),
    ],
)
def test_a_malformed_request_is_named_by_its_row(tmp_path, request_, message):
    with pytest.raises(ledgerlib.InputError, match=message):
        ledgerlib.load(lines(tmp_path / "log.jsonl", [request_]))
