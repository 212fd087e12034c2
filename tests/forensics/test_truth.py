"""What must hold of every case and plan, on real faults and on generated ones."""

from collections import Counter
from random import Random

import pandas as pd
import pytest

import ledgerlib
from tests.forensics.games import game, pay
from tests.journals import DATA

LOOT, MAIL, SHOP = "world/loot", "world/mail", "world/shop"
PLAYERS = ["ann", "bob", "cat", "dan"]
REAL = {
    "sample": ["sample/journal"],
    "vixen": ["vixen/faulty/csv"],
    "pithy": ["pithy/faulty/csv"],
    "roblox": ["roblox/earlier", "roblox/faulty"],
}


@pytest.fixture(scope="module", params=REAL)
def real(request):
    reducer = DATA / "roblox/reducer.py" if request.param == "roblox" else None
    return ledgerlib.load(*(DATA / path for path in REAL[request.param]), reducer=reducer).forensics


class Play:
    """Gifts and spending among a few players, with faults whose gains and losses are known."""

    def __init__(self, seed):
        self.random, self.rows, self.has = Random(seed), [], Counter()
        self.gained, self.lost = 0, Counter()
        for player in PLAYERS:
            self.post(f"loot:{player}", LOOT, player, 100)
        for step in range(30):
            self.step(step, faulty=self.random.random() < 0.3)
        for player in PLAYERS:  # so that nobody is let off for lack of funds
            self.post(f"wage:{player}", LOOT, player, 100_000)

    def post(self, ref, giver, taker, amount, related_ref=None):
        self.rows.append(pay(ref, giver, taker, amount, "gold", len(self.rows) * 999, related_ref))
        self.has[giver] -= amount
        self.has[taker] += amount

    def step(self, step, faulty):
        one, other = self.random.sample(PLAYERS, 2)
        amount = self.random.randint(0, self.has[one] // 2)
        kind = self.random.choice(["loot", "gift", "gift", "shop", "mail"]) if amount else "loot"
        ref, amount = f"{kind}:{step}", amount or 90
        parties = {"loot": (LOOT, one), "gift": (one, other), "shop": (one, SHOP)}
        if kind == "mail":
            self.post(ref, one, MAIL, amount)
        for time in range(1 + faulty):
            if kind == "mail":
                self.post(f"claim:{step}-{time}", MAIL, other, amount, ref)
            else:
                self.post(ref, *parties[kind], amount)
        self.gained += amount * (faulty and kind != "shop")
        self.lost[one] += amount * (faulty and kind in ("gift", "shop"))

    def forensics(self):
        return game(*self.rows).forensics

    def apply(self, plan):
        """As a ledger that honours refs would."""
        used = {row[0] for row in self.rows}
        for ref, legs in plan.entries.groupby("ref"):
            if ref not in used:
                moved = legs[["account", "asset", "delta"]].to_numpy().tolist()
                parcel = next(iter(legs["related_ref"].dropna()), None)
                self.rows.append((ref, len(self.rows) * 999, parcel, moved))

    def charged(self):
        charges = Counter()
        for ref, _, _, legs in self.rows:
            for account, _, delta in legs if ref.startswith("compensation:") else ():
                charges[account] -= min(delta, 0)
        return +charges


def charges(*plans):
    """What each holding pays if all these are applied, at the dearest version of each ref."""
    entries = pd.concat([plan.entries for plan in plans])
    taken = entries[entries["delta"] < 0].groupby(["ref", "account", "asset"])["delta"].min()
    return (-taken.groupby(["account", "asset"]).sum()).to_dict()


@pytest.mark.parametrize("seed", range(4))
def test_plans_for_any_findings_in_any_order_charge_what_one_plan_for_all_would(seed):
    play = Play(seed)
    forensics = play.forensics()
    leads = [lead for lead in forensics.leads() if lead.severity == "error"]
    whole = forensics.case(finding=leads).plan()
    due = {account: amount for (account, _), amount in charges(whole).items()}
    assert 0 < sum(due.get(player, 0) for player in PLAYERS) <= play.gained
    waiting = []
    for _ in range(3):
        for _ in range(2):
            some = play.random.sample(leads, play.random.randint(min(1, len(leads)), len(leads)))
            waiting.append(forensics.case(finding=some).plan())
        play.apply(waiting.pop(play.random.randrange(len(waiting))))
        forensics = play.forensics()
        leads = [lead for lead in forensics.leads() if lead.severity == "error"]
    for plan in (forensics.case(finding=leads).plan(), *waiting):
        play.apply(plan)
    assert play.charged() == due
    assert play.forensics().case(finding=["repeated-ref"]).plan().entries.empty


@pytest.mark.parametrize("seed", range(4))
def test_a_generated_loss_is_told_as_a_loss(seed):
    play = Play(seed)
    forensics = play.forensics()
    gained, lost = 0, Counter()
    for lead in (lead for lead in forensics.leads() if lead.severity == "error"):
        case = forensics.case(finding=lead)
        gained += case.summary()["excess"].sum()
        lost.update(dict(case.losses()[["account", "short"]].to_numpy()))
        if lead.ref.startswith(("gift", "shop")):
            assert "really got it" not in " ".join(case.explain())
    assert (gained, lost) == (play.gained, +play.lost)


def test_no_mix_of_plans_for_real_faults_charges_more_than_was_received(real):
    leads, random = real.leads(), Random(1)
    whole = real.case(finding=leads)
    subsets = [*([lead] for lead in leads), *(random.sample(leads, 2) for _ in range(3)), leads]
    paid = charges(*(real.case(finding=some).plan(unproved=True) for some in subsets))
    received = whole.holders().set_index(["account", "asset"])["received"].to_dict()
    players = {holding: amount for holding, amount in paid.items() if "world/" not in holding[0]}
    assert players
    assert all(amount <= received[holding] for holding, amount in players.items())


def test_a_real_loss_is_told_as_a_loss(real):
    """Each finding's own words say whether its player gained or lost."""
    for finding, _ in real.report.causes():
        case = real.case(finding=finding)
        losing = ("less than the journal", "has no such row", "too much from")
        if any(words in finding.message for words in losing):
            assert case.summary().empty
            assert case.plan().recovery.empty
            [(account, short)] = case.losses()[["account", "short"]].to_numpy()
            assert (account, short) == (finding.account, finding.size)
        if "paying" in finding.message and finding.severity == "error":
            assert case.summary()["excess"].tolist() == [finding.size]
            assert case.losses().empty


def test_a_refund_or_a_clawback_under_another_ref_is_not_asked_for_again():
    twice = [pay("loot:1", LOOT, "ann", 50, at=at) for at in (0, 9000)]
    by_hand = pay("compensation:ticket-7", "ann", LOOT, 50, at=20_000)
    plan = game(*twice, by_hand).forensics.case(finding="repeated-ref").plan()
    assert plan.entries.empty
    assert plan.recovery["recovered"].tolist() == [50]


def test_only_open_errors_are_planned_unasked(tmp_path):
    source = DATA / "vixen/faulty/csv"
    report = ledgerlib.nightly(source, archive=tmp_path)
    known, open_ = (each for each in report.findings if each.check == "repeated-ref")
    ledgerlib.acknowledge(known.id, "a gift from us", archive=tmp_path)
    forensics = ledgerlib.load(tmp_path).forensics
    unproved = {"finding": known.id}, {"finding": "retry-twin"}, {"kind": "starter"}
    for case in (forensics.case(**asked) for asked in unproved):
        assert case.plan().entries.empty
        assert "only for open errors" in repr(case.plan())
        assert len(case.plan(unproved=True).entries)
    mixed = forensics.case(finding=["repeated-ref", "retry-twin"]).plan().entries
    assert mixed.equals(forensics.case(finding=open_.id).plan().entries)


def test_on_the_sample_a_plan_applied_and_a_case_reopened_charge_no_more_than_one_plan():
    columns = "seq, time, ref, kind, account, asset, delta, related_ref"
    rows = ledgerlib.load(DATA / "sample/journal").sql(f"select {columns} from postings")
    forensics = ledgerlib.load(rows).forensics
    dupes = forensics.case(finding="overdraft")
    first = dupes.plan().entries
    first = first[first["memo"] == first["memo"].iloc[-1]].drop(columns="memo")
    later = first.assign(seq=range(10**6, 10**6 + len(first)), time=rows["time"].max())
    again = ledgerlib.load(pd.concat([rows, later])).forensics.case(finding="overdraft").plan()
    assert set(again.entries["ref"]).isdisjoint(first["ref"])
    paid = pd.concat([first, again.entries]).groupby("account")["delta"].sum()
    assert paid.equals(dupes.plan().entries.groupby("account")["delta"].sum())
    assert again.recovery.equals(dupes.plan().recovery)
