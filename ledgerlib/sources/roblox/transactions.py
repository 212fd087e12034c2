"""Transactions: join the legs on different keys into one entry, and find those that lost a leg."""

from collections import defaultdict

from ledgerlib.core.model import UNSEEN, Amount
from ledgerlib.core.text import duration
from ledgerlib.fold.recovery import fate, keys_of
from ledgerlib.sources.roblox.evidence import Evidence, Leg, changes
from ledgerlib.sources.roblox.history import time_of

# Any server may abort a transaction after 30 seconds a leg, and there are at most four.
STUCK_AFTER = 120


def link_transactions(evidence: Evidence) -> None:
    """Post each committed transaction, and report lost legs and stamped ones left too long."""
    # An id can commit again on unrelated keys, so the print of its terms is part of its identity.
    groups: defaultdict[tuple[str, str], list[Leg]] = defaultdict(list)
    for leg in evidence.legs:
        groups[str(leg.op["TxSticky"]), str(leg.op.get("TxTerms", ""))].append(leg)
    named: defaultdict[str, list[list[str]]] = defaultdict(list)
    for (_, txid), marker in evidence.markers.items():
        if marker.get("Status") == "Committed" and not marker.get("Dead"):
            named[txid].append(["/".join(key) for key in keys_of(marker)])

    for (txid, terms), legs in groups.items():
        legs.sort(key=_number)
        committed = [leg for leg in legs if _record_fate(leg, txid, evidence) == "committed"]
        # Keys that applied a leg and have since compacted it away.
        visible = {leg.site.account for leg in legs}
        prints = evidence.remembered.get(f"x:{txid}", {})
        hidden = {account for account in prints if prints[account] in (terms, "")} - visible
        if committed and (hidden or any("Tx" not in leg.op for leg in committed)):
            keys = next((keys for keys in named[txid] if visible <= set(keys)), [])
            _post(txid, legs, committed, hidden, keys, evidence)


def _number(leg: Leg) -> int:
    number = leg.op["Id"].rpartition(":")[2]
    return int(number) if number.isdecimal() else 0


def _record_fate(leg: Leg, ref: str, evidence: Evidence) -> str:
    op, stamped, time = leg.op, "Tx" in leg.op, time_of(leg.op)
    outcome = fate(op, evidence.markers) if stamped else "committed"
    evidence.write["transactions"]((ref, leg.site.account, op["Kind"], time, stamped, outcome))
    evidence.examined["stamped"] += stamped
    if stamped and time and evidence.started - time > STUCK_AFTER:
        message = (
            f"A leg of {ref} has been stamped on {leg.site.account} for "
            f"{duration(evidence.started - time)}, which blocks compaction; it will "
            f"{'apply' if outcome == 'committed' else 'be aborted'} when the key is next read."
        )
        evidence.find("stuck", message, [leg.site], ref, time)
    return outcome


def _post(
    ref: str,
    legs: list[Leg],
    committed: list[Leg],
    hidden: set[str],
    keys: list[str],
    evidence: Evidence,
) -> None:
    time = time_of(committed[0].op)
    present = {leg.site.account for leg in committed} | hidden
    totals: dict[str, Amount] = {}
    for leg in committed:
        for asset, amount in leg.amounts.items():
            totals[asset] = totals.get(asset, 0) + amount
    totals = {asset: total for asset, total in totals.items() if total}
    odd = next(iter(totals), None)
    rest = totals.get(odd or "", 0)

    missing = [key for key in keys if key not in present]
    lost = bool(missing) or len(present) < max(2, len(legs), _number(legs[-1]))
    # Without a marker, a sum that is not zero may only mean that the last leg is out of sight.
    doubtful = lost or (rest and not hidden and not keys)
    why = evidence.excuse(missing[0] if missing else None, time or 0) if doubtful else None
    if lost and not (why or missing or evidence.markers) and len(committed) < len(legs):
        why = "the export has no markers"
    if lost or why:
        where = [leg.site for leg in committed]
        message = f"Transaction {ref} applied on {', '.join(sorted(present))}, but "
        message += f"not on {', '.join(missing)}" if missing else "a leg is missing"
        message += f", leaving {rest:+,} {odd}." if rest else "."
        expected, found = (0, rest) if rest else (None, None)
        evidence.find("unbalanced", message, where, ref, time, odd, expected, found, excuse=why)
    evidence.examined["transactions"] += 1

    kind = "/".join(dict.fromkeys(leg.op["Kind"] for leg in committed))
    entry = f"tx:{ref}#{legs[0].op.get('TxTerms')}"
    paired = not (lost or why or hidden)
    evidence.examined["unpaired"] += not paired and not hidden
    evidence.together.append([leg.site for leg in committed])
    for leg in committed:
        leg.site.entry = entry
        # A committed leg that is still stamped is its owner's money, but not yet theirs to spend.
        moves = [
            (leg.site.account, asset, amount, max(amount, 0) if "Tx" in leg.op else 0)
            for asset, amount in leg.amounts.items()
        ]
        evidence.post(leg.site, moves, ref, kind, time, entry=entry, paired=paired)
    if why or hidden:
        unseen = changes(UNSEEN, totals, -1)
        evidence.post(committed[0].site, unseen, ref, kind, time, entry=entry)
