"""Transfers and granted bookings: pair each delivery with the money that was set aside for it.

The money stays with the sender, as held, until the delivery. So it counts once while in flight.
"""

from collections import defaultdict

from ledgerlib.core.model import UNSEEN
from ledgerlib.core.text import duration
from ledgerlib.fold.builtin import NAMES_LAST, overdue
from ledgerlib.sources.roblox.evidence import Evidence, Side, changes
from ledgerlib.sources.roblox.history import UNCONFIRMED_ENDS, time_of


def link_transfers(evidence: Evidence, stuck_after: float) -> None:
    """Post every delivery and every hold that has left its key, and report what does not match."""
    by_name: defaultdict[tuple[str, str], list[Side]] = defaultdict(list)
    for hold in evidence.holds:
        by_name[hold.tag, hold.name].append(hold)
    unsent = []
    for delivery in evidence.deliveries:
        if holds := [h for h in by_name[delivery.tag, delivery.name] if _is_for(h, delivery)]:
            _post_pair(min(holds, key=_returned), delivery, evidence)
        else:
            unsent.append(delivery)
    for hold in evidence.holds:
        if not hold.delivered:
            _post_lone_hold(hold, evidence)
        if not hold.closed:
            _check_age(hold, evidence, stuck_after)
    # Those that name their sender go first, as they can show how long the export took.
    for delivery in sorted(unsent, key=lambda delivery: "From" not in delivery.terms):
        _post_lone_delivery(delivery, evidence)
    evidence.examined["deliveries"] += len(evidence.deliveries)
    evidence.examined["parcels"] += len(evidence.holds)


def _is_for(hold: Side, delivery: Side) -> bool:
    return (
        not hold.delivered
        and hold.party("To") in (delivery.site.account, None)
        and delivery.party("From") in (hold.site.account, None)
    )


def _returned(hold: Side) -> bool:
    """Whether the sender's own log already accounts for the end of this hold."""
    return hold.closer is not None and hold.closer["Kind"] not in UNCONFIRMED_ENDS


def _arrival(delivery: Side) -> str:
    amount = f"{delivery.amount:,} {delivery.asset or 'units'}"
    return f"{delivery.title} delivered {amount} to {delivery.site.account}, but"


def _post_pair(hold: Side, delivery: Side, evidence: Evidence) -> None:
    op, site, sender = delivery.terms, delivery.site, hold.site.account
    hold.delivered = True
    evidence.precedes.append((hold.site, site))
    sent = 0 if _returned(hold) else hold.amount
    legs = changes(sender, hold.amounts if sent else {}, -1, -1)
    legs += changes(site.account, delivery.amounts)
    evidence.post(site, legs, op["Id"], op["Kind"], time_of(op))
    evidence.examined["pairs"] += 1
    fault = f"set aside {sent:,}" if sent else "never handed it over"
    if sent and hold.tag == "t" and hold.field != delivery.field:
        fault, sent = f"{fault} {hold.asset or hold.field}", 0
    if excess := delivery.amount - sent:
        text, where = f"{_arrival(delivery)} {sender} {fault}.", [site, hold.site]
        evidence.find("unbalanced", text, where, op["Id"], time_of(op), delivery.asset, 0, excess)


def _post_lone_hold(hold: Side, evidence: Evidence) -> None:
    """Deal with a hold for which no log shows a delivery."""
    sender, receiver, closer = hold.site.account, hold.party("To"), hold.closer
    arrived = receiver in evidence.remembered.get(f"{hold.tag}:{hold.name}", ())
    site = hold.closed or evidence.logs[sender][-1]
    prefix, kind = ("set", "__TransferSettle") if hold.tag == "t" else ("sn", "__Sent")
    op = closer or {"Id": f"{prefix}:{hold.name}", "Kind": kind}
    ref, kind, time = op["Id"], op["Kind"], time_of(op)
    if _returned(hold) and arrived:
        text = f"{hold.title} reached {receiver}, but {sender} never handed it over."
        evidence.find("unbalanced", text, [site], ref, time, hold.asset, 0, hold.amount)
    if _returned(hold) or not (arrived or hold.closed):
        return

    against = UNSEEN
    if closer and not arrived:
        if kind == "__Reset" or (time or 0) - hold.terms["At"] > NAMES_LAST:
            against = f"world/{kind}"  # lost in a reset, or written off: really destroyed
        else:
            why, lost = evidence.excuse(receiver, time or 0), hold.amount
            text = f"{hold.title} of {lost:,} left {sender}, but never reached {receiver}."
            evidence.find("unbalanced", text, [site], ref, time, hold.asset, 0, -lost, excuse=why)
    legs = changes(sender, hold.amounts, -1, -1)
    evidence.post(site, legs, ref, kind, time, against, f"{sender}:{ref}:{hold.name}", 1)


def _post_lone_delivery(delivery: Side, evidence: Evidence) -> None:
    """Deal with a delivery for which no log or snapshot shows a hold."""
    op, site, sender = delivery.terms, delivery.site, delivery.party("From")
    ref, time, asset, amount = op["Id"], time_of(op), delivery.asset, delivery.amount
    evidence.post(site, changes(site.account, delivery.amounts), ref, op["Kind"], time, UNSEEN)
    prints = evidence.remembered.get(f"{'s' if delivery.tag == 't' else 'b'}:{delivery.name}", {})
    if sender in prints:
        if prints[sender] and prints[sender] != op.get("Print", prints[sender]):
            text = f"{_arrival(delivery)} {sender} remembers sending it on other terms."
            evidence.find("unbalanced", text, [site], ref, time, asset, None, amount)
    elif sender or not prints:
        why = evidence.excuse(sender, time or 0)
        if not (why or sender) and evidence.examined["lost_old_ids"]:
            why = "a booking leaves no name, and some keys have forgotten old ids"
        text = f"{_arrival(delivery)} {sender or 'every other key'} shows no sign of sending it."
        evidence.find("missing-link", text, [site], ref, time, asset, 0, amount, excuse=why)


def _check_age(hold: Side, evidence: Evidence, stuck_after: float) -> None:
    site, time = hold.site, hold.terms["At"]
    age = evidence.started - time
    if age > stuck_after if hold.tag == "t" else overdue(hold.terms, evidence.started):
        amount = f"{hold.amount:,} {hold.asset or 'units'}"
        text = f"{hold.title} has held {amount} on {site.account} for {duration(age)}."
        evidence.find("stuck", text, [site], hold.name, time, hold.asset, None, hold.amount)
