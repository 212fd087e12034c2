import pytest

import ledgerlib
from ledgerlib.checks.scope import Scope
from tests.journals import DATA, answers, errors

VIXEN_FORMS = ["csv", "parquet", "dump.sql.gz", ""]
PITHY_FORMS = ["csv", "json", "export.sql.gz", "ledger.sqlite.gz", ""]


def balances(journal):
    rows = journal.balances().itertuples(index=False)
    return {(account, asset): (balance, held) for account, asset, balance, held in rows}


@pytest.mark.parametrize("form", VIXEN_FORMS)
def test_clean_vixen_has_no_error_and_the_stores_balances(form):
    journal = ledgerlib.load(DATA / "vixen/clean" / form)
    assert errors(journal.verify()) == []
    assert balances(journal) == {
        (row["account"], row["asset"]): (int(row["quantity"]), 0)
        for row in answers("vixen/expected/balances.csv")
    }


@pytest.mark.parametrize("form", PITHY_FORMS)
def test_clean_pithy_has_no_error_and_the_ledgers_balances(form):
    journal = ledgerlib.load(DATA / "pithy/clean" / form)
    report = journal.verify()
    assert errors(report) == []
    orphans = {half["ref"] for half in answers("pithy/expected/purge.json")["orphaned_halves"]}
    assert {f.ref for f in report.findings if f.check == "missing-partner"} == orphans
    assert sum(f.check == "stuck" for f in report.findings) == 7
    assert {k: v for k, v in balances(journal).items() if not k[0].startswith("world/")} == {
        (row["user"], row["currency"]): (int(row["balance"]), int(row["held"]))
        for row in answers("pithy/expected/balances.csv")
    }


def test_a_balance_table_exported_early_is_skew_and_lags_by_just_the_right_rows():
    journal = ledgerlib.load(DATA / "vixen/skewed")
    report = journal.verify(only="balance-drift")
    assert [(f.check, f.severity) for f in report.findings] == [("export-skew", "warning")]
    db = journal.db.workspace()
    rows = db.rows(f"select seq from {Scope(db, journal.source, None).excused.lagging}")
    lagging = sorted(seq for (seq,) in rows)
    assert lagging == answers("vixen/skewed/skew.json")["sequences_not_in_live_balance"]


def test_the_bridged_form_has_real_kinds_times_and_assets_and_overdraws_its_mail():
    journal = ledgerlib.load(DATA / "vixen/bridged")
    assert {(f.check, f.account) for f in errors(journal.verify())} == {("overdraft", "world/mail")}
    postings = journal.history()
    assert set(postings["kind"]) == {"loot", "repair", "mail", "auction", "trade"}
    assert postings["time"].dt.year.eq(2026).all()
    assert "currency/gold" in set(postings["asset"])


def test_each_vixen_fault_is_one_cause():
    check_of = {
        "applied_twice": "repeated-ref",
        "delta_edited": "unbalanced",
        "leg_lost": "unbalanced",
        "key_without_rows": "missing-link",
        "overdrawn": "overdraft",
    }
    expected = [
        (
            check_of.get(fault["fault"], "balance-drift"),
            fault.get("account") or f"{fault['op_account']}/{fault['op_character']}",
        )
        for fault in answers("vixen/faulty/faults.json")
        if fault["fault"] != "retried_under_fresh_op_id"
    ]
    report = ledgerlib.load(DATA / "vixen/faulty").verify()
    assert sorted((f.check, f.account) for f in errors(report) if not f.cause) == sorted(expected)


def test_each_pithy_fault_is_one_cause():
    checks_of = {
        "balance_edited": {"balance-drift"},
        "held_edited": {"balance-drift"},
        "capture_exceeds_hold": {"bad-hold"},
        "hold_captured_and_released": {"bad-hold", "repeated-ref"},
        "hold_status_disagrees": {"bad-hold"},
        "duplicate_ref": {"repeated-ref"},
        "overdraft": {"overdraft"},
        "related_ref_dangling": {"missing-link"},
        "transfer_amounts_differ": {"unbalanced"},
        "transfer_half_lost": {"unbalanced"},
    }
    faults = [f for f in answers("pithy/faulty/faults.json") if f["fault"] in checks_of]
    causes = [f for f in errors(ledgerlib.load(DATA / "pithy/faulty").verify()) if not f.cause]
    assert len(causes) == len(faults) == 20
    check_by_user = {finding.account: finding.check for finding in causes}
    for fault in faults:
        assert check_by_user[fault["user"]] in checks_of[fault["fault"]], fault


@pytest.mark.parametrize(
    "export", ["vixen/faulty", "vixen/skewed", "vixen/bridged", "pithy/faulty"]
)
def test_screens_change_nothing_on_real_exports(export, screens_on):
    journal = ledgerlib.load(DATA / export)
    plain = journal.verify().to_json()
    screens_on(block_rows=700)
    assert journal.verify().to_json() == plain


@pytest.mark.parametrize("export", ["vixen/clean/csv", "pithy/clean/csv"])
def test_flows_close_on_the_supply(export):
    journal = ledgerlib.load(DATA / export)
    flows = journal.flows(by="week")
    net = (flows["faucet"] - flows["sink"]).groupby(flows["asset"]).sum()
    totals = journal.sql("select asset, sum(delta) from postings where class <> 'world' group by 1")
    assert net.to_dict() == dict(totals.itertuples(index=False))
