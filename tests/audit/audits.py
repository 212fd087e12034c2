"""One function for each public result, which holds the library's journal to the model's books."""

import math
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from fnmatch import fnmatch

import pandas as pd

from tests.audit import model_economy as expected
from tests.audit.delivery import ACTIVITIES, DORMANT_DAYS
from tests.audit.model import grouped, holding_of, period_of, totals, within

START, END = date(2026, 1, 28), date(2026, 2, 19)
LISTED_REFUSALS = 1000


def records(frame):
    """A frame's rows as plain values, with None for whatever is missing."""
    columns = {}
    for name, column in frame.items():
        values = column.dt.to_pydatetime() if column.dtype.kind == "M" else column
        pairs = zip(values.tolist(), column.isna().tolist(), strict=True)
        columns[name] = [None if missing else value for value, missing in pairs]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def agrees(found, wanted):
    """Ratios are floats, and agree nearly. An amount is exact, and never a float."""
    if isinstance(wanted, float):
        return found is not None and math.isclose(found, wanted, rel_tol=1e-9, abs_tol=1e-12)
    return found == wanted and not isinstance(found, float)


def assert_table(frame, key, wanted, zeros_optional=False):
    """The frame has the model's rows, once each, and the model's value in each of its columns."""
    names = key.split()
    found = {}
    for row in records(frame):
        values = tuple(row.pop(name) for name in names)
        identity = values[0] if len(names) == 1 else values
        assert identity not in found, f"{identity} comes twice"
        found[identity] = row
    wrong = []
    for identity in {**wanted, **found}:
        ours, theirs = wanted.get(identity), found.get(identity)
        if ours is None or theirs is None:
            amounts = [x for x in (ours or theirs).values() if not isinstance(x, str)]
            if any(amounts) or not zeros_optional:
                wrong.append(f"{identity}: the library has {theirs}, and the model {ours}")
            continue
        wrong += [
            f"{identity}: {column} is {theirs[column]!r}, and the model's is {value!r}"
            for column, value in ours.items()
            if not agrees(theirs[column], value)
        ]
    assert not wrong, f"{len(wrong)} differences by {key}:\n" + "\n".join(wrong[:6])


def assert_rows(found, wanted):
    for number, (theirs, ours) in enumerate(zip(found, wanted, strict=False)):
        assert theirs == ours, f"row {number} is {theirs}, and the model's is {ours}"
    assert len(found) == len(wanted)


def moments(books):
    """Pairs of an `at` and the moment that it means: the end, a bare date and an entry's time."""
    yield None, None
    if books.days:
        yield "2026-02-10", datetime(2026, 2, 10, tzinfo=UTC)
        time = next(leg.time for leg in books.legs[len(books.legs) // 3 :] if leg.time)
        yield time.isoformat(), time


def spans(books):
    yield {}
    if books.days:
        yield {"start": START, "end": END}


def activity_of(kind):
    for activity, patterns in ACTIVITIES.items():
        if any(fnmatch(kind, pattern) for pattern in patterns):
            return activity
    return kind


def balances(journal, books):
    for at, moment in moments(books):
        wanted = {key: {"balance": x, "held": 0} for key, x in books.balances(moment).items()}
        assert_table(journal.balances(at=at), "account asset", wanted)


def flows(journal, books):
    for by in ("day", "week", "month", "all"):
        table = books.flows(lambda leg, by=by: (period_of(leg.day, by), leg.asset, leg.kind))
        wanted = {key: {"faucet": x["faucet"], "sink": x["sink"]} for key, x in table.items()}
        assert_table(journal.flows(by=by), "period asset kind", wanted, zeros_optional=True)


def history(journal, books):
    columns = ["kind", "memo", "time", "account", "asset", "delta", "reversal"]
    if books.legs[0].ref:
        columns += ["ref", "related_ref"]

    def compare(rows, legs):
        found = [[row[name] for name in (*columns, "class")] for row in rows if not row["implied"]]
        wanted = [[getattr(leg, name) for name in (*columns, "account_class")] for leg in legs]
        assert_rows(found, wanted)

    rows = records(journal.history()[[*columns, "class", "entry", "implied"]])
    compare(rows, books.exported)
    exported = [row for row in rows if not row["implied"]]
    pairs = list(zip(exported, books.exported, strict=True))
    entries = {row["entry"]: leg.entry for row, leg in pairs}
    assert len(entries) == len(books.entries)
    assert all(entries[row["entry"]] == leg.entry for row, leg in pairs)

    # Implied legs may be arranged in any way that gives each entry the right sums.
    sums = totals((x for x in books.legs if x.implied), lambda x: (x.entry, x.account, x.asset))
    for row in rows:
        if row["implied"]:
            sums[entries[row["entry"]], row["account"], row["asset"]] -= row["delta"]
    wrong = [(key, gap) for key, gap in sums.items() if gap]
    assert not wrong, f"implied legs fall short of the model's: {wrong[:4]}"

    chosen = books.owned[len(books.owned) // 2]
    own = [leg for leg in books.exported if holding_of(leg) == holding_of(chosen)]
    compare(records(journal.history(account=chosen.account, asset=chosen.asset)), own)
    if chosen.ref:
        of_ref = [leg for leg in books.exported if leg.ref == chosen.ref]
        compare(records(journal.history(ref=chosen.ref)), of_ref)


def economy_flows(journal, books):
    economy = journal.economy
    supplies = totals(books.owned, lambda leg: leg.asset)
    wanted = {
        asset: {"faucet": row["faucet"], "sink": row["sink"], "supply": supplies[asset]}
        for asset, row in books.flows(lambda leg: leg.asset).items()
    }
    assert_table(economy.assets(), "asset", wanted)
    for span in spans(books):

        def keep(leg, span=span):
            return leg.asset == "gold" and within(leg.day, span.get("start"), span.get("end"))

        for by in ("week", "year"):
            wanted = books.flows(
                lambda leg, by=by: (period_of(leg.day, by), activity_of(leg.kind), leg.kind), keep
            )
            found = economy.flows("gold", by=by, **span)
            assert_table(found, "period activity kind", wanted, zeros_optional=True)
        wanted = books.flows(lambda leg: activity_of(leg.kind), keep)
        assert_table(economy.ranking("gold", **span), "activity", wanted, zeros_optional=True)


def breakdown(journal, books):
    kinds = {leg.kind for leg, _, _ in books.world_flows if leg.asset == "gold"}
    asked = kinds & {"dice", "shop", "trade", "credit", "world/dice"}
    assert asked
    for span in spans(books):
        start, end = span.get("start"), span.get("end")

        def of_kind(leg, start=start, end=end):
            return (leg.kind, leg.asset) if within(leg.day, start, end) else None

        table = books.flows(lambda leg: (of_kind(leg), leg.memo or "(none)"))
        for kind in sorted(asked):
            wanted = {memo: row for (of, memo), row in table.items() if of == (kind, "gold")}
            found = journal.economy.breakdown(kind, "gold", **span)
            assert_table(found, "memo", wanted, zeros_optional=True)
    if "dice" in kinds:
        wanted = books.flows(lambda leg: leg.kind, lambda leg: activity_of(leg.kind) == "tables")
        found = journal.economy.breakdown("tables", "gold", by="kind")
        assert_table(found, "kind", wanted, zeros_optional=True)


def supply(journal, books):
    questions = [("gold", "day", {}), ("ore", "month", {})]
    questions += [("gold", "week", span) for span in spans(books)]
    for asset, by, span in questions:
        wanted = expected.supply(books, asset, by, DORMANT_DAYS, **span)
        assert_table(journal.economy.supply(asset, by=by, **span), "period", wanted)


def wealth(journal, books):
    economy = journal.economy
    for at, moment in moments(books):
        fortunes = expected.fortunes(books, books.happened(moment), "gold")
        found = economy.wealth("gold", at=at).assign(group="all")
        assert_table(found, "group", {"all": expected.spread(fortunes.values())})

        top = records(economy.top_holders("gold", at=at, most=5))
        assert [row["balance"] for row in top] == sorted(fortunes.values(), reverse=True)[:5]
        for row in top:
            assert row["balance"] == fortunes[row["owner" if books.owners else "holder"]]

    accounts = sorted({leg.account for leg in books.owned if leg.account_class == "holder"})
    holders = sorted({books.holder(account) for account in accounts})
    styles = {holder: "abc"[number % 3] for number, holder in enumerate(holders[2:])}
    key = "owner" if books.owners else "account"
    players = pd.DataFrame({"style": list(styles.values()), key: list(styles)})
    wanted = expected.wealth_by(books, "gold", lambda holder: styles.get(holder, "(none)"))
    assert_table(economy.wealth("gold", by="style", attributes=players), "group", wanted)


def wealth_history(journal, books):
    for asset, by in [("gold", "week"), ("herb", "month")]:
        wanted = expected.wealth_history(books, books.owned, asset, by)
        assert_table(journal.economy.wealth_history(asset, by=by), "day", wanted)


def prices(journal, books):
    for by in ("day", "month"):
        wanted = expected.prices(books, "gold", by)
        assert_table(journal.economy.prices("gold", by=by), "period item market", wanted)
        found = journal.economy.price_index("gold", by=by)
        assert_table(found, "period market", expected.price_index(wanted))


def has_whole_entries(books):
    """The manual does not say what rules do to a world leg that is an entry by itself."""
    return any(len(legs) > 1 for legs in books.entries.values())


def rules_for(books):
    """A cut in pay and dearer goods, then a tax for a while, in the kinds that this journal has."""
    kinds = {leg.kind for leg in books.legs}
    scale = {"bounty": "0.35", "daily": "0", "shop": "1.5", "credit": "0.7", "world/bounty": "0.35"}
    tax = {"trade": "0.15", "gift": "0.5", "bounty": "0.25", "credit": "0.15", "transfer": "0.5"}
    if has_whole_entries(books):
        yield {kind: rate for kind, rate in scale.items() if kind in kinds}, {}, {}
    yield {}, {kind: rate for kind, rate in tax.items() if kind in kinds}, list(spans(books))[-1]


def side_by_side(actual, imagined):
    return {
        key: {"actual": actual[key], "what_if": imagined[key]}
        | {"difference": imagined[key] - actual[key]}
        for key in {*actual, *imagined}
    }


def net_by_kind(legs):
    world = (x for x in legs if x.account_class == "world" and x.asset == "gold")
    return Counter({kind: -x for kind, x in totals(world, lambda leg: leg.kind).items()})


def what_if(journal, books):
    places = max(-Decimal(leg.delta).as_tuple().exponent for leg in books.exported)
    unit = Decimal(1).scaleb(-places) if places else 1
    for scale, tax, span in rules_for(books):
        applied, refusals = expected.what_if(books, "gold", unit, scale, tax, **span)
        result = journal.economy.what_if(
            scale={kind: float(rate) for kind, rate in scale.items()},
            tax={kind: f"{Decimal(rate):%}" for kind, rate in tax.items()},
            asset="gold",
            **span,
        )
        assert_refusals(result, refusals, books)
        owned = [leg for leg in applied if leg.account_class != "world"]
        both = (totals(legs, lambda leg: leg.asset) for legs in (books.owned, owned))
        assert_table(result.assets, "asset", side_by_side(*both))

        wanted = side_by_side(net_by_kind(books.legs), net_by_kind(applied))
        if has_whole_entries(books):
            assert_table(result.kinds, "kind", wanted, zeros_optional=True)

        wanted = side_by_side(*(expected.fortunes(books, x, "gold") for x in (books.owned, owned)))
        found = result.holders
        found = found.assign(holder=[books.holder(x.split(", ")[0]) for x in found["holder"]])
        assert_table(found, "holder", wanted)

        assert_closings(result.supply, "actual", books.owned)
        assert_closings(result.supply, "what_if", owned)


def assert_closings(frame, column, legs):
    """Each period closes with all that was posted before the next, however long the periods are."""
    by_day = totals((leg for leg in legs if leg.asset == "gold"), lambda leg: str(leg.day or ""))
    following = [*frame["period"][1:], "9999"]
    wanted = [sum(x for day, x in by_day.items() if day < limit) for limit in following]
    assert_rows(frame[column].tolist(), wanted)


def assert_refusals(result, refusals, books):
    found = records(result.refusals)
    listed = refusals[:LISTED_REFUSALS]
    assert_rows(
        [(row["time"], books.legs[0].ref and row["ref"]) for row in found],
        [(each["leg"].time, each["leg"].ref) for each in listed],
    )
    for row, refusal in zip(found, listed, strict=True):
        assert row["kind"] in refusal["kinds"]
        reasons = [
            (books.holder(account), *rest)
            for account, *rest in refusal["short"]
            if books.class_of(account) == "holder"
        ]
        if refusal["falls"] or not reasons:
            assert (row["short_of"], row["needed"], row["had"]) == (None, None, None)
        else:
            # Of several holdings that ran short, any may be named.
            holder = books.holder(row["holder"].split(", ")[0])
            assert (holder, row["short_of"], row["needed"], row["had"]) in reasons
    summary = records(result.unaffordable)
    assert sum(row["entries"] for row in summary) == len(refusals)
    if len(found) == len(refusals):
        wanted = {
            key: {"entries": len(rows), "needed": sum(row["needed"] or 0 for row in rows) or None}
            for key, rows in grouped(found, lambda row: (row["kind"], row["short_of"])).items()
        }
        assert_table(result.unaffordable, "kind short_of", wanted)


AUDITS = [
    *(balances, flows, history, economy_flows, breakdown),
    *(supply, wealth, wealth_history, prices, what_if),
]
