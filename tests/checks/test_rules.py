"""`[[rules]]`, `[tables]` and `[exempt]`."""

import json
import random
import re
import tomllib
from pathlib import Path

import pytest

import ledgerlib
from ledgerlib import InputError
from ledgerlib.checks import run
from tests.journals import written

ROOT = Path(__file__).parents[2]
STUDIO = ROOT.parent / "shared/studio"
BLOCKS = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/rules.md").read_text("utf-8"), re.DOTALL)
MANUAL = tomllib.loads("\n".join([*BLOCKS, "[journal]\none_sided = true"]))
HEADER = "seq,time,ref,account,asset,delta,kind,memo,actor\n"
FAIR = """\
1,2026-09-01 10:00,d1,ann,gold,10,daily_reward,,
2,2026-09-01 11:00,p1,bo,gems,100,iap_purchase,007,
3,2026-09-01 12:00,q1,cy,gold,1000,quest,,
4,2026-09-01 13:00,l1,di,soulbound/ring,1,loot,,
5,2026-09-01 14:00,g1,ed,gold,50,gm_grant,,max
6,2026-09-01 15:00,g2,ed,gold,60,gm_grant,,max
7,2026-09-01 16:00,q2,qa-1,gold,5000000,quest,,
"""
UNFAIR = """\
8,2026-09-01 17:00,d2,ann,gold,10,daily_reward,,
9,2026-09-01 18:00,p2,bo,gems,100,iap_purchase,007,
10,2026-09-01 19:00,q3,cy,gold,1500,quest,,
11,2026-09-01 20:00,t1,di,soulbound/ring,-1,trade,,
12,2026-09-01 20:00,t1,flo,soulbound/ring,1,trade,,
13,2026-09-01 21:00,g3,ed,gold,70,gm_grant,,max
"""
# It has a journal's columns too, and one that reading adds to any table.
RECEIPTS = "Order ID,account,delta,file\n007,bo,100,a.pdf\n"


def export(folder, rows, receipts=RECEIPTS):
    return written(folder, journal=HEADER + rows, **{"iap_receipts": receipts} if receipts else {})


def with_rule(**rule):
    return MANUAL | {"rules": [{"name": "mine", **rule}]}


def test_the_manuals_rules_pass_fair_play_and_each_finds_its_breach(tmp_path):
    fair = ledgerlib.load(export(tmp_path / "fair", FAIR), config=MANUAL)
    assert fair.verify(require=[rule["name"] for rule in MANUAL["rules"]]).findings == []
    assert fair.sql("from receipts").to_numpy().tolist() == [["007", "bo", "100", "a.pdf"]]
    journal = ledgerlib.load(export(tmp_path / "unfair", FAIR + UNFAIR), config=MANUAL)
    report = journal.verify()
    assert {finding.check: finding.message for finding in report.findings} == {
        "daily-once": "ann claimed 2 daily rewards on 2026-09-01.",
        "one-grant-a-receipt": "bo got 2 packs for the receipt 007, which the store lists 1 times.",
        "quest-cap": "q3 paid cy 1,500 gold, over the cap of 1,000.",
        "soulbound": "flo got soulbound/ring by trade, in t1.",
        "favourite-player": "max made 3 grants to ed, of 180 gold in all.",
    }
    assert report.headline.startswith("FAIL: 4 errors from 4 causes, 1 warning.")
    assert ">d2<" in report._repr_html_()
    assert journal.verify(only="favourite-player").verdict == "warn"
    assert journal.forensics.trace(finding="quest-cap").to_numpy().tolist() == [["cy", "gold", 500]]
    assert journal.slice(asset="gold").verify(only="daily-once").checks[0].status == "skipped"


def test_a_rule_is_new_then_standing_and_its_acknowledgement_ends_when_its_row_changes(tmp_path):
    archive = tmp_path / "archive"

    def night(name, rows, config=MANUAL):
        report = ledgerlib.nightly(export(tmp_path / name, rows), archive=archive, config=config)
        return report, [f for f in report.findings if f.check == "daily-once"]

    _, [first] = night("1", FAIR + UNFAIR)
    ledgerlib.acknowledge(first.id, "refunded", archive=archive)
    report, [second] = night("2", "14,2026-09-01 22:00,l2,zed,gold,1,loot,,\n")
    assert (first.status, second.id, second.acknowledged) == ("new", first.id, "refunded")
    assert not report.has_news
    _, [third] = night("3", "15,2026-09-01 23:00,d3,ann,gold,10,daily_reward,,\n")
    assert (third.id, third.status, third.acknowledged) == (first.id, "new", None)
    report, _ = night("4", "16,2026-09-02 01:00,l3,zed,gold,2,loot,,\n", MANUAL | {"rules": []})
    assert (report.findings, len(report.memory.resolved)) == ([], 5)


def test_an_archive_keeps_outside_rows_and_a_night_without_them_settles_nothing(tmp_path):
    archive, rule = tmp_path / "archive", "one-grant-a-receipt"

    def night(seq, receipt, receipts, **options):
        row = f"{seq},2026-09-0{seq} 10:00,p{seq},bo,gems,100,iap_purchase,{receipt},\n"
        folder = export(tmp_path / str(seq), row, receipts and f"order_id\n{receipts}\n")
        report = ledgerlib.nightly(folder, archive=archive, config=MANUAL, **options)
        reopened = ledgerlib.load(archive).verify()
        assert [f.id for f in reopened.findings] == [f.id for f in report.findings]
        assert [c.status for c in reopened.checks if c.check == rule] == [
            c.status for c in report.checks if c.check == rule
        ]
        return [(re.findall(r"receipt (\w+)", f.message)[0], f.status) for f in report.findings]

    with pytest.raises(InputError, match=f"{rule} reads receipts, and no file fits"):
        night(1, "a", None)
    assert night(1, "a", "a") == []
    first_manifest = (archive / "manifest.json").read_bytes()
    assert night(2, "b", "a") == [("b", "new")]
    with pytest.raises(InputError, match=f"{rule} is required, but was skipped"):
        night(3, "c", None, require=rule)
    assert night(3, "c", None) == [("b", "standing")]
    assert night(4, "d", "b\nc\nd") == []
    assert night(5, "e", "e") == []
    (archive / "manifest.json").write_bytes(first_manifest)  # as from an old backup
    assert night(6, "f", "f") == []


def test_outside_files_may_overlap_be_empty_and_have_a_checksum_beside_them(tmp_path):
    folder = export(tmp_path, FAIR, "order_id,sku\n007,a\n8,b\n8,b\n")
    (folder / "iap_receipts-2.jsonl").write_text('{"order_id": "007", "sku": "a"}\n')
    (folder / "iap_receipts-3.json").write_text("[]")
    (folder / "iap_receipts.csv.md5").write_text("0123abcd  iap_receipts.csv\n")
    rows = ledgerlib.load(folder, config=MANUAL).sql("from receipts order by all")
    assert rows.to_numpy().tolist() == [["007", "a"], ["8", "b"], ["8", "b"]]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"sql": "select nothing from postings"}, "nothing"),
        ({"sql": "selec 1"}, "not valid SQL"),
        ({"sql": "from 'journal.csv'"}, "no loaded table"),
        ({"sql": "drop view postings"}, "changes nothing"),
        ({"sql": "select cast(account as integer) from postings"}, "convert"),
        ({"sql": "select sum(delta) from receipts"}, r"number\(\)"),
        ({"sql": "select 1 as a", "key": ["b"]}, "no column 'b'"),
        ({"sql": "select 1 as a", "message": "{a.__class__}"}, "no column 'a.__class__'"),
        ({"sql": "select 1 as a", "message": "{a:>999999999}"}, "no column"),
        ({"sql": "select 'many' as found"}, "`found` has a meaning"),
        ({"sql": "select 'fatal' as severity"}, "no severity 'fatal'"),
        ({"sql": "select 1", "severity": "fatal"}, "'error' or 'warning'"),
        ({}, "sql"),
    ],
)
def test_a_rule_that_cannot_run_is_refused_by_name(tmp_path, rule, cause):
    with pytest.raises(InputError, match=f"mine.*{cause}"):
        ledgerlib.load(export(tmp_path, FAIR), config=with_rule(**rule)).verify(only="mine")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"rules": [{"name": "overdraft", "sql": "select 1"}]}, "built-in check"),
        ({"rules": [{"name": "a", "sql": "select 1"}] * 2}, "two rules"),
        ({"rules": [{"name": "a,b", "sql": "select 1"}]}, "letters"),
        ({"tables": {"Postings": "iap*"}}, "ledgerlib's own"),
        ({"tables": {"../a": "iap*"}}, "letters"),
        ({"exempt": {"overdraf": ["a"]}}, "Did you mean 'overdraft'"),
        ({"exempt": {"balance-drift": ["a"]}}, "cannot excuse"),
    ],
)
def test_settings_that_could_only_mislead_are_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        ledgerlib.load(export(tmp_path, FAIR), config=MANUAL | settings).verify()


def test_any_value_can_be_worded_and_players_text_is_no_template(tmp_path):
    query = """select '{0} {a.b} { ' || account as message, 7 as account, number(delta) / 8 as size,
        cast('2026-09-01 12:00+02' as timestamptz) as time, 'soon' as gap, 'x' as wait_seconds,
        [2, null, 1] as accounts, {'a': 1} as facts, null as "{odd}" from receipts"""
    source = export(tmp_path, FAIR)
    report = ledgerlib.load(source, config=with_rule(sql=query)).verify(only="mine")
    [finding] = report.findings
    assert (finding.message, finding.account, finding.size) == ("{0} {a.b} { bo", "7", 12.5)
    assert finding.time.hour == 10
    assert all("{a.b}" in said for said in (report.to_json(), report._repr_html_(), repr(report)))
    config = with_rule(sql=query, message="{{{Accounts}}} {wait_seconds} {size} {")
    [finding] = ledgerlib.load(source, config=config).verify(only="mine").findings
    assert finding.message == "{1, 2} x 12.5 {"


@pytest.mark.parametrize("screened", [False, True])
def test_an_exempt_kind_excuses_its_own_dip_and_no_other(tmp_path, monkeypatch, screened):
    if screened:
        monkeypatch.setattr(run, "FEWEST_SCREENED_ROWS", 0)
    generator, rows, balances = random.Random(3), [], {}
    spent, charged = set(), set()
    for seq in range(1, 400):
        account = f"p{generator.randrange(80)}"
        kind, delta = generator.choice([*[("iap", 30)] * 3, ("gacha", -20), ("chargeback", -70)])
        balances[account] = balances.get(account, 0) + delta
        if delta < 0 > balances[account]:
            (spent if kind == "gacha" else charged).add(account)
        rows.append(f"{seq},,r{seq},{account},gems,{delta},{kind},,\n")
    config = {"journal": {"one_sided": True, "opening": "zero"}, "exempt": MANUAL["exempt"]}
    report = ledgerlib.load(export(tmp_path, "".join(rows), None), config=config).verify(
        "overdraft"
    )
    assert charged - spent and charged & spent
    assert {finding.account for finding in report.findings} == spent
    assert f"[exempt] excused {len(charged)} overdraft findings." in report.notes


def test_other_checks_are_excused_by_the_kinds_of_their_refs(tmp_path):
    rows = [f"{n},2026-09-0{n},{ref},ann,gold,5,{ref},,\n" for n, ref in enumerate("aabb", 1)]
    config = {"journal": {"one_sided": True}, "exempt": {"repeated-ref": ["a*"]}}
    report = ledgerlib.load(export(tmp_path, "".join(rows), None), config=config).verify()
    assert [(finding.check, finding.ref) for finding in report.findings] == [("repeated-ref", "b")]


@pytest.mark.skipif(not STUDIO.is_dir(), reason="the studio's warehouse is not beside this clone")
@pytest.mark.parametrize("name", ["healthy", "incidents"])
def test_the_studios_rules_name_exactly_its_cheats(name):
    files = [STUDIO / "ledgerlib.toml", STUDIO / "rules.toml"]
    config = tomllib.loads("\n".join(file.read_text("utf-8") for file in files))
    answers = json.loads((STUDIO / "answers.json").read_text("utf-8"))[name]["accounts"]
    cheats = {"daily-once": "daily", "one-grant-a-receipt": "receipt"}
    findings = ledgerlib.load(STUDIO / name, config=config).verify(cheats, cheats).findings
    for rule, group in cheats.items():
        assert {int(f.account) for f in findings if f.check == rule} == set(answers.get(group, ()))
