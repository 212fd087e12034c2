"""Transfers and granted bookings: pair each delivery with the money that was set aside for it.

The money stays with the sender, as held, until the delivery. So it counts once while in flight.
"""

from collections import defaultdict

from ledgerlib.fold.builtin import NAMES_LAST, overdue
from ledgerlib.fold.tables import as_amount
from ledgerlib.model import UNSEEN
from ledgerlib.sources.roblox.evidence import Evidence, Parcel, Seen, changes
from ledgerlib.sources.roblox.history import HANDOVERS, time_of
from ledgerlib.text import duration

WORDS = {"t": "Transfer", "g": "Booking"}


def link_transfers(evidence: Evidence, stuck_after: float) -> None:
    """Post every delivery and every hold that has left its key, and report what does not match."""
    by_name: defaultdict[tuple[str, str], list[Parcel]] = defaultdict(list)
    for parcel in evidence.parcels:
        by_name[parcel.tag, parcel.name].append(parcel)
    unsent = []
    for delivery in evidence.deliveries:
        candidates = [p for p in by_name[_name(delivery)] if _is_for(p, delivery)]
        if candidates:
            _deliver(min(candidates, key=_returned), delivery, evidence)
        else:
            unsent.append(delivery)
    for parcel in evidence.parcels:
        if not parcel.delivered:
            _leave(parcel, evidence)
        if not parcel.closed:
            _check_age(parcel, evidence, stuck_after)
    # Those that name their sender go first, as they can show how long the export took.
    for delivery in sorted(unsent, key=lambda delivery: "From" not in delivery.op):
        _receive(delivery, evidence)
    evidence.examined["deliveries"] += len(evidence.deliveries)
    evidence.examined["parcels"] += len(evidence.parcels)


def _name(delivery: Seen) -> tuple[str, str]:
    op = delivery.op
    return ("g", op["Rid"]) if op["Kind"] == "__Given" else ("t", op["Tid"])


def _is_for(parcel: Parcel, delivery: Seen) -> bool:
    return (
        not parcel.delivered
        and parcel.receiver in (delivery.site.account, None)
        and delivery.sender in (parcel.opened.account, None)
    )


def _returned(parcel: Parcel) -> bool:
    """Whether the sender's own log already accounts for the end of this hold."""
    return parcel.closer is not None and parcel.closer["Kind"] not in HANDOVERS


def _deliver(parcel: Parcel, delivery: Seen, evidence: Evidence) -> None:
    op, site, sender = delivery.op, delivery.site, parcel.opened.account
    parcel.delivered = True
    evidence.precedes.append((parcel.opened, site))
    sent = 0 if _returned(parcel) else as_amount(parcel.terms["Amount"])
    legs = changes(sender, parcel.amounts if sent else {}, -1, -1)
    legs += changes(site.account, delivery.amounts)
    evidence.post(site, legs, op["Id"], op["Kind"], time_of(op))
    evidence.examined["pairs"] += 1
    arrived, asset = as_amount(op["Amount"]), next(iter(delivery.amounts), None)
    taken_from, paid_into = (side.get("Field", parcel.balance) for side in (parcel.terms, op))
    if parcel.tag == "t" and taken_from != paid_into and sent:
        fault, sent = f"set aside {sent:,} {next(iter(parcel.amounts), taken_from)}", 0
    else:
        fault = f"set aside {sent:,}" if sent else "never handed it over"
    if arrived != sent:
        message = (
            f"{WORDS[parcel.tag]} {parcel.name} delivered {arrived:,} {asset or 'units'} to "
            f"{site.account}, but {sender} {fault}."
        )
        where = [site, parcel.opened]
        evidence.find("unbalanced", message, where, op["Id"], time_of(op), asset, 0, arrived - sent)


def _leave(parcel: Parcel, evidence: Evidence) -> None:
    """Deal with a hold for which no log shows a delivery."""
    sender, receiver, closer = parcel.opened.account, parcel.receiver, parcel.closer or {}
    arrived = receiver in evidence.traces.get(f"{parcel.tag}:{parcel.name}", ())
    site = parcel.closed or evidence.logs[sender][-1]
    time = time_of(closer) if closer else None
    ref = closer.get("Id", f"{'set' if parcel.tag == 't' else 'sn'}:{parcel.name}")
    title, amount = f"{WORDS[parcel.tag]} {parcel.name}", as_amount(parcel.terms["Amount"])
    asset = next(iter(parcel.amounts), None)
    if _returned(parcel):
        if arrived:
            message = f"{title} reached {receiver}, but {sender} never handed it over."
            evidence.find("unbalanced", message, [site], ref, time, asset, 0, amount)
        return
    if not (arrived or parcel.closed):
        return

    kind, against = (
        closer.get("Kind", "__TransferSettle" if parcel.tag == "t" else "__Sent"),
        UNSEEN,
    )
    if closer and not arrived:
        if kind == "__Reset" or (time or 0) - parcel.terms["At"] > NAMES_LAST:
            against = f"world/{kind}"  # lost in a reset, or written off: really destroyed
        else:
            why = evidence.excuse(receiver, time or 0)
            message = f"{title} of {amount:,} left {sender}, but never reached {receiver}"
            check = "missing-partner" if why else "unbalanced"
            message += f"; {why}." if why else "."
            evidence.find(check, message, [site], ref, time, asset, 0, -amount)
    legs = changes(sender, parcel.amounts, -1, -1)
    evidence.post(site, legs, ref, kind, time, against, f"{sender}:{ref}:{parcel.name}", 1)


def _receive(delivery: Seen, evidence: Evidence) -> None:
    """Deal with a delivery for which no log or snapshot shows a hold."""
    op, site, sender, time = delivery.op, delivery.site, delivery.sender, time_of(delivery.op)
    tag, name = _name(delivery)
    evidence.post(site, changes(site.account, delivery.amounts), op["Id"], op["Kind"], time, UNSEEN)
    asset, amount = next(iter(delivery.amounts), None), as_amount(op["Amount"])
    message = f"{WORDS[tag]} {name} delivered {amount:,} {asset or 'units'} to {site.account}, but "
    prints = evidence.traces.get(f"{'s' if tag == 't' else 'b'}:{name}", {})
    if sender in prints:
        if prints[sender] and prints[sender] != op.get("Print", prints[sender]):
            message += f"{sender} remembers sending it on other terms."
            evidence.find("unbalanced", message, [site], op["Id"], time, asset, None, amount)
    elif sender or not prints:
        why = evidence.excuse(sender, time or 0)
        if not (why or sender) and evidence.examined["forgetful"]:
            why = "a booking leaves no name, and some keys have forgotten old ids"
        message += f"{sender or 'every other key'} shows no sign of sending it"
        message += f"; {why}." if why else "."
        check = "missing-partner" if why else "missing-link"
        evidence.find(check, message, [site], op["Id"], time, asset, 0, amount)


def _check_age(parcel: Parcel, evidence: Evidence, stuck_after: float) -> None:
    age = evidence.started - parcel.terms["At"]
    if age > stuck_after if parcel.tag == "t" else overdue(parcel.terms, evidence.started):
        asset, amount = next(iter(parcel.amounts), None), as_amount(parcel.terms["Amount"])
        message = (
            f"{WORDS[parcel.tag]} {parcel.name} has held {amount:,} {asset or 'units'} on "
            f"{parcel.opened.account} for {duration(age)}."
        )
        time = parcel.terms["At"]
        evidence.find("stuck", message, [parcel.opened], parcel.name, time, asset, None, amount)
