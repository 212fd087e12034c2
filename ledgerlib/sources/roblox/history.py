"""One key, across every export that has it: each op once, and what lies between the exports."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ledgerlib.core.model import OPENING, UNSEEN, Amount
from ledgerlib.fold.builtin import BUILT_IN
from ledgerlib.fold.recovery import settle, unstamped
from ledgerlib.fold.store import SEEN_LIMIT, Step, Store
from ledgerlib.fold.tables import BOOKED, HELD, RECEIVED, Op, State, is_number, ops_of
from ledgerlib.fold.verdict import APPLIED, refused
from ledgerlib.sources.roblox import health
from ledgerlib.sources.roblox.evidence import Amounts, Change, Evidence, Leg, Revision, Side, Site

DELIVERIES = "__TransferDeliver", "__Given"
# These end a hold without saying whether the money arrived; only the receiver's key can tell.
UNCONFIRMED_ENDS = "__TransferSettle", "__Sent", "__Reset"
NAME_TAGS = {"tx": "x", "del": "t", "res": "s", "set": "s", "gv": "g", "bk": "b", "sn": "b"}


class History:
    """Folds the revisions of one key into legs, verdicts and evidence."""

    def __init__(self, revisions: Sequence[Revision], store: Store, evidence: Evidence) -> None:
        self.revisions, self.store, self.evidence = revisions, store, evidence
        self.account = revisions[0].account
        self.state: State = {}
        self.sites: list[Site] = []
        self.holds: dict[tuple[str, str, float, float], Side] = {}
        self.position = 0

    def read(self) -> State:
        """Go through the key's whole visible history, and return its latest state."""
        first, last = self.revisions[0], self.revisions[-1]
        self.evidence.logs[self.account] = self.sites
        self.evidence.written[self.account] = last.revised, last.value.get("Erased")
        if last.value.get("Erased") or len(last.value.get("Seen") or ()) >= SEEN_LIMIT:
            self.evidence.examined["lost_old_ids"] += 1
        self._jump(first, OPENING)
        self.evidence.examined["compacted"] += len(first.value.get("Seen") or ())
        for earlier, later in pairwise(self.revisions):
            interval = health.Interval(earlier, later)
            steps = self._replay(interval.departed, earlier)
            self.evidence.examined["compacted"] += len(
                interval.absorbed - {s.op["Id"] for s in steps}
            )
            interval.check(steps, self.state, self.store, self.evidence)
            self._jump(later, "erased" if interval.erased else "compacted")
        health.check_record(last, self._replay(ops_of(last.value), last), self.state, self.evidence)
        return self.state

    def _jump(self, revision: Revision, kind: str) -> None:
        """Move to a snapshot. Whatever changes was changed by ops that no export shows."""
        site, start = self._site(revision, None), self.store.start(revision.value)
        moved, held = self._advance(start, site, None)
        ref = f"{OPENING}:{self.account}" if kind == OPENING else revision.gap_ref
        self.evidence.post(site, self._legs(moved, held), ref, kind, against=UNSEEN)

        remembered = self.evidence.remembered
        for op_id in revision.value.get("Seen") or ():
            prefix, _, name = op_id.partition(":")
            if tag := NAME_TAGS.get(prefix):
                name = name.rpartition(":")[0] if tag == "x" else name
                remembered[f"{tag}:{name}"].setdefault(self.account, "")
        for name, value in start.get(RECEIVED, {}).items():
            if not name.startswith("o:"):
                remembered[name][self.account] = str(value).partition("#")[2]

    def _replay(self, ops: Iterable[Op], revision: Revision) -> list[Step]:
        evidence, steps = self.evidence, []
        applied: dict[str, Op | None] = dict.fromkeys(revision.value.get("Seen") or ())
        for op in ops:
            step = self.store.step(self.state, op)
            steps.append(step)
            op_id, kind, verdict = op["Id"], op["Kind"], step.verdict
            time = time_of(op)
            if not isinstance(self.store, health.UnknownStore):
                if "Tx" in op and revision is not self.revisions[-1]:
                    verdict = refused("aborted")
                row = self.account, op_id, verdict.verdict, verdict.reason, kind, time, step.error
                evidence.write["verdicts"](row)
            if step.error:
                evidence.errors[revision.store, kind, step.error] += 1

            if verdict is APPLIED:
                repeat = op_id in applied
                moved = self._apply(step, revision, time, repeat)
                if repeat:
                    health.report_repeat(op, applied[op_id], moved, revision, evidence)
                applied[op_id] = op
            elif "TxSticky" in op and op_id not in applied:
                if "Tx" not in op:
                    evidence.legs.append(Leg(op, self._site(revision, time), {}))
                elif revision is self.revisions[-1]:
                    evidence.legs.append(Leg(op, self._site(revision, time), self._due(op)))
        evidence.examined["ops"] += len(steps)
        return steps

    def _apply(self, step: Step, revision: Revision, time: float | None, repeat: bool) -> Amounts:
        op, kind = step.op, step.op["Kind"]
        is_leg, is_built_in = "TxSticky" in op, kind in self.store.rules.kinds
        if is_leg or is_built_in or kind == "__Reset":
            site, position = self._site(revision, time), 0
        else:
            self.position += 1
            site, position = self.sites[-1], self.position
        moved, held = self._advance(step.state, site, op)
        if is_leg and not repeat:
            self.evidence.legs.append(Leg(op, site, moved))
        elif is_built_in and kind in DELIVERIES:
            tag, name = ("g", op["Rid"]) if kind == "__Given" else ("t", op["Tid"])
            self.evidence.deliveries.append(self._side(tag, name, op, site))
        elif moved or held:
            label = self.store.label(op)
            entry = f"{self.account}:{op['Id']}" + (f"#{self.position}" if repeat else "")
            against = UNSEEN if is_leg else f"world/{kind}"
            legs = self._legs(moved, held)
            self.evidence.post(site, legs, op["Id"], kind, time, against, entry, position, label)
        return moved

    def _advance(self, state: State, site: Site, op: Op | None) -> tuple[Amounts, Amounts]:
        """Take the next state, and return the changes in what is free and in what is held."""
        before, self.state = self.state, state
        moved = self.store.holdings(state, since=before)
        if state.get(HELD) is before.get(HELD) and state.get(BOOKED) is before.get(BOOKED):
            return moved, {}
        held: defaultdict[str, Amount] = defaultdict(int)
        present = {
            (tag, name, terms["Amount"], terms["At"]): terms
            for tag, table in (("t", HELD), ("g", BOOKED))
            for name, terms in state.get(table, {}).items()
        }
        for key in [key for key in self.holds if key not in present]:
            hold = self.holds.pop(key)
            hold.closed, hold.closer = site, op
            if op and op["Kind"] not in UNCONFIRMED_ENDS:
                for asset, amount in hold.amounts.items():
                    held[asset] -= amount
        for key, terms in present.items():
            if key not in self.holds:
                self.holds[key] = hold = self._side(key[0], key[1], terms, site)
                self.evidence.holds.append(hold)
                for asset, amount in hold.amounts.items():
                    held[asset] += amount
            self.holds[key].terms = terms
        return moved, held

    def _side(self, tag: str, name: str, terms: Op, site: Site) -> Side:
        field = terms.get("Field", self.store.balance or "")
        return Side(tag, name, terms, site, field, self.store.holdings({field: terms["Amount"]}))

    def _legs(self, moved: Amounts, held: Amounts) -> list[Change]:
        return [
            (self.account, asset, moved.get(asset, 0) + held.get(asset, 0), held.get(asset, 0))
            for asset in moved | held
        ]

    def _due(self, leg: Op) -> Amounts:
        """What a stamped leg changes once its transaction is settled as the markers say."""
        record = settle(self.revisions[-1].value, self.evidence.markers)
        before = self.store.start(record)
        for step in self.store.steps(record):
            if step.op == unstamped(leg):
                return self.store.holdings(step.state, since=before)
            before = step.state
        return {}

    def _site(self, revision: Revision, time: float | None) -> Site:
        self.evidence.examined["sites"] += 1
        number, rank = self.evidence.examined["sites"], int((time or 0) * 1e6)
        self.sites.append(Site(number, revision.store, self.account, revision.origin, rank))
        return self.sites[-1]


def time_of(op: Op) -> float | None:
    """When an op was made, if Ledger stamped it. A game's own `At` field could mean anything."""
    time = op.get("TxAt") or op.get("OnceAt") or (op.get("At") if op["Kind"] in BUILT_IN else None)
    return time if is_number(time) else None
