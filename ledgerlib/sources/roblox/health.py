"""What can be wrong with one key: within its record, or between two exports of it."""

from collections.abc import Sequence

from ledgerlib.fold.builtin import with_tallies
from ledgerlib.fold.recovery import unstamped
from ledgerlib.fold.store import SEEN_LIMIT, Step, Store
from ledgerlib.fold.tables import Op, Record, State, as_stored, fill, ops_of, unstorable
from ledgerlib.sources.roblox.evidence import Amounts, Evidence, Revision

SIZE_LIMIT = 4 * 2**20
COMPACTS_AT = 128


class UnknownStore(Store):
    """Stands in for a store with no reducer: it tracks names and holds, and no assets."""

    def start(self, record: Record) -> State:
        return super().start(record | {"Floor": 0})

    def step(self, state: State, op: Op) -> Step:
        if op["Kind"].startswith("__"):  # assume that the key could afford it
            state = state | {str(op.get("Field", "Balance")): op.get("Amount", 0)}
        return super().step(state, op)

    def holdings(self, state: State, since: State | None = None) -> Amounts:
        return {}


UNKNOWN_STORE = UnknownStore({"Balance": 0}, lambda state, op: state, "Balance")


class Interval:
    """Two successive revisions of a key."""

    def __init__(self, earlier: Revision, later: Revision) -> None:
        self.earlier, self.later = earlier, later
        before, after = earlier.value, later.value
        self.erased = (
            before.get("Erased") != after.get("Erased") or earlier.created != later.created
        )
        seen = set(after.get("Seen") or ())
        self.absorbed = seen - set(before.get("Seen") or ())
        self.traceable = not self.erased and len(self.absorbed) < SEEN_LIMIT
        self.remaining = {} if self.erased else {op["Id"]: op for op in ops_of(after)}
        # A stamped leg that reached Seen was committed; one that just vanished was aborted.
        self.departed = [
            unstamped(op) if op["Id"] in self.absorbed else op
            for op in ops_of(before)
            if op["Id"] in self.absorbed or op["Id"] not in self.remaining
        ]

    def check(self, steps: Sequence[Step], state: State, store: Store, evidence: Evidence) -> None:
        """Report what changed with no op to explain it. `steps` and `state` follow `departed`."""
        account, where = self.later.account, [self.later, self.earlier]
        evidence.examined["revisions"] += 1
        for op in ops_of(self.earlier.value):
            if "Tx" not in op and as_stored(self.remaining.get(op["Id"], op)) != as_stored(op):
                message = f"Op {op['Id']} on {account} reads differently in the later export."
                evidence.find("rewritten-history", message, where, op["Id"])
        if not self.traceable:
            return
        if lost := [s.op["Id"] for s in steps if s.verdict and s.op["Id"] not in self.absorbed]:
            message = (
                f"{account} lost {len(lost)} applied op(s) between two exports, starting with "
                f"{lost[0]}: they are in neither the later log nor its Seen list."
            )
            evidence.find("rewritten-history", message, where, lost[0])
        elif isinstance(store, UnknownStore):
            if not self.absorbed:
                self._compare(store.start(self.earlier.value), store, evidence)
        elif odd := [s.op for s in steps if s.blocks_compaction and s.op["Id"] in self.absorbed]:
            message = (
                f"The reducer refuses {odd[0]['Kind']} op {odd[0]['Id']} on {account}, which the "
                f"game applied and compacted, so that snapshot could not be checked."
            )
            evidence.find("record-health", message, where, odd[0]["Id"])
        elif self.absorbed <= {step.op["Id"] for step in steps}:
            self._compare(fill(state, store.default), store, evidence)

    def _compare(self, expected: State, store: Store, evidence: Evidence) -> None:
        evidence.examined["snapshots"] += 1
        # An upgrade between the exports changes where a tally is kept, but not its total.
        expected, found = with_tallies(expected), with_tallies(store.start(self.later.value))
        fields = [
            n for n in expected | found if as_stored(expected.get(n)) != as_stored(found.get(n))
        ]
        if not fields:
            return
        message = f"The snapshot of {self.later.account} changed with no op to explain it: "
        where, ref = [self.later, self.earlier], self.later.gap_ref
        for asset, gap in (gaps := store.holdings(found, since=expected)).items():
            due = store.holdings(expected).get(asset, 0)
            text = f"{message}it has {due + gap:,} {asset}, where its ops give {due:,}."
            evidence.find("rewritten-history", text, where, ref, None, asset, due, due + gap)
        if not gaps:
            evidence.find(
                "rewritten-history", f"{message}see {', '.join(map(str, fields))}.", where
            )


def report_repeat(
    op: Op, first: Op | None, moved: Amounts, revision: Revision, evidence: Evidence
) -> None:
    """An id was applied again. `first` is the op that had it before, or None if that is in Seen."""
    message = f"Op {op['Id']} was applied twice on {revision.account}: "
    if first is None:
        message += "it is in the log although Seen shows it folded into the snapshot"
    else:
        message += f"the log has it twice, with {'the same' if first == op else 'other'} content"
    if not moved:
        evidence.find("repeated-ref", f"{message}.", [revision], op["Id"])
        return
    asset, extra = max(moved.items(), key=lambda pair: pair[1])
    message += f", which {'paid' if extra > 0 else 'took'} {abs(extra):,} {asset} too much."
    evidence.find("repeated-ref", message, [revision], op["Id"], None, asset, 1, 2, extra)


def check_record(
    revision: Revision, steps: Sequence[Step], state: State, evidence: Evidence
) -> None:
    """Warn of a record that cannot compact, cannot be stored or nears the size limit."""
    account = revision.account
    evidence.examined["records"] += 1
    if problem := unstorable(state):
        message = f"{account} folds to a state that a datastore cannot hold: {problem}."
        evidence.find("record-health", message, [revision])
    blockers = (step.op for step in steps if step.blocks_compaction and "Tx" not in step.op)
    if len(steps) >= COMPACTS_AT and (blocker := next(blockers, None)):
        message = (
            f"The log of {account} has {len(steps):,} ops and cannot compact past the refused "
            f"{blocker['Kind']} op {blocker['Id']}."
        )
        evidence.find("record-health", message, [revision], blocker["Id"])
    if revision.size > 0.75 * SIZE_LIMIT:
        message = f"{account} takes {revision.size / SIZE_LIMIT:.0%} of a datastore's 4 MB limit."
        evidence.find("record-health", message, [revision], found=revision.size)
