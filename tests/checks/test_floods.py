"""A flood of findings costs no more than its size, and only what is read is worded."""

import pickle
from dataclasses import replace
from unittest.mock import Mock

import pandas as pd

import ledgerlib
from ledgerlib.checks import causes, wording


def flood(entries, ref=str):
    """Entry `n` pays its player `n + 1` too much, which the stated balance leaves out."""
    rows = [
        {"entry": f"e{n}", "ref": ref(n), "asset": "gold"} | leg
        for n in range(entries)
        for leg in (
            {"account": "world/loot", "delta": -5, "balance": -5 * (n + 1)},
            {"account": f"p{n}", "delta": 6 + n, "balance": 5},
        )
    ]
    healthy = [
        {"entry": f"h{n}", "ref": f"h{n}", "asset": "gem", "account": account, "delta": delta}
        for n in range(2 * entries)
        for account, delta in (("world/shop", -1), ("ann", 1))
    ]
    frame = pd.DataFrame(rows + healthy, dtype=object).reset_index(names="seq")
    return ledgerlib.load(frame, config={"journal": {"opening": "zero"}}).verify(
        only="unbalanced,broken-chain"
    )


def test_one_ref_on_every_faulty_row_is_linked_in_a_few_steps_each(monkeypatch):
    monkeypatch.setattr(causes, "_gap", gap := Mock(wraps=causes._gap))
    report = flood(200, ref=lambda _: "same")
    links = {(root.account, *(f.account for f in rest)) for root, rest in report.causes()}
    assert links == {(f"p{n}", f"p{n}") for n in range(200)}
    assert gap.call_count < 5 * len(report.findings)


def test_a_verdict_words_nothing_and_a_summary_only_what_it_shows(monkeypatch):
    monkeypatch.setattr(wording, "said", say := Mock(wraps=wording.said))
    report = flood(2000)
    assert report.headline.startswith("FAIL: 4,000 errors from 2,000 causes")
    assert not say.called
    assert "The legs of 1999 sum to +2,000 gold" in report.to_text()
    assert say.call_count < 500


def test_a_finding_that_is_not_yet_worded_can_be_copied_and_reworded():
    first, second, third, *_ = flood(3).findings
    first.message = "Mine."
    assert pickle.loads(pickle.dumps(second)).to_dict() == second.to_dict()
    assert replace(third, cause="x").message.startswith("The legs of 2 sum to +3 gold")
    assert first.message == "Mine."
