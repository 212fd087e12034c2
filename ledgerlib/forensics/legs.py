"""How an investigation reads the journal: legs with their entries and parcels, in whole units."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from ledgerlib.checks import parcels
from ledgerlib.errors import InputError
from ledgerlib.exact import EXACT, decimal_places
from ledgerlib.fold.core import Holding
from ledgerlib.journal import Journal
from ledgerlib.model import Amount
from ledgerlib.sql import Queries, Raw, fill

sql = Queries(__file__)

MOST_LEGS = 2_000_000
_COLUMNS = Raw(
    "seq, leg, ref, kind, time, account, class, asset, delta, held, balance, actor, memo, origin"
)


class Row(NamedTuple):
    """A leg. Its amounts count the journal's smallest unit, so all arithmetic is on integers."""

    entry: int
    id: int
    seq: int
    ref: str
    kind: str
    time: datetime | None
    account: str
    class_: str
    asset: str
    delta: int
    held: int
    balance: int | None
    parcel: str | None
    actor: str | None
    memo: str | None
    origin: str


class Balance(NamedTuple):
    journalled: int = 0
    stated: int | None = None
    held: int = 0


class Reader:
    def __init__(self, journal: Journal) -> None:
        if not journal.source.db.local:
            raise InputError(
                "Tracing runs on one machine. Take a part of the journal first, with "
                "journal.slice(asset=, start=, end=)."
            )
        self.source, self.db = journal.source, journal.db
        self._scale = decimal_places(self.db.columns("postings")["delta"])
        self._has_parcels = any(paired for _, paired, *_ in parcels.match(self.source))

    def units(self, amount: Amount) -> int:
        return int(Decimal(amount).scaleb(self._scale, EXACT)) if self._scale else int(amount)

    def amount(self, units: int) -> Amount:
        return Decimal(units).scaleb(-self._scale, EXACT) if self._scale else units

    @cached_property
    def _people(self) -> dict[str, tuple[str | None, str | None]]:
        rows = self.db.rows("select account, name, owner from names")
        return {account: (name, owner) for account, name, owner in rows}

    @cached_property
    def names(self) -> dict[str, str]:
        return {account: name for account, (name, _) in self._people.items() if name}

    def name(self, account: str) -> str:
        return self.names.get(account, account)

    def same_owner(self, one: str, other: str) -> bool:
        """Whether these are two characters of one account."""
        owners = {self._people.get(account, (None, None))[1] for account in (one, other)}
        return one != other and len(owners) == 1 and None not in owners

    def keyed(self, condition: str) -> Raw:
        """The query for the legs that meet a condition on `postings`' columns or `entry_id`."""
        values = {"columns": _COLUMNS, "condition": Raw(condition)}
        return sql(
            "keyed",
            entry_key=Raw(self.source.entry_key),
            openings=sql("openings", **values) if self.db.has("openings") else Raw(""),
            with_parcels=sql("with_parcels" if self._has_parcels else "without_parcels"),
            **values,
        )

    def among(self, ids: Iterable[int | str], type_: str = "ubigint") -> str:
        """SQL to follow `in`, good until the next call."""
        self.db.put("wanted", {"id": type_}, zip(set(ids)))
        return "(select id from wanted)"

    def rows(self, condition: str, most: int = MOST_LEGS) -> list[Row]:
        """The legs that meet a condition, in replay order."""
        found = self.db.rows(sql("legs", keyed=self.keyed(condition), most=most + 1))
        if len(found) > most:
            raise InputError(
                f"That takes in more than {most:,} postings. Narrow it to a player, an item or a "
                "shorter time."
            )
        return [self._row(Row._make(row)) for row in found]

    def entries(self, ids: Collection[int]) -> dict[int, list[Row]]:
        """Every leg of these entries."""
        entries = defaultdict(list)
        for row in self.rows(f"entry_id in {self.among(ids)}") if ids else ():
            entries[row.entry].append(row)
        return dict(entries)

    def deals(self, ids: Collection[int]) -> dict[int, list[Row]]:
        """Each entry's legs, then those of the other entries that moved the same parcels.

        A sale by auction is one deal, though its listing, bids and settlement are many entries.
        """
        own = self.entries(ids)
        wanted = {(r.account, r.parcel) for legs in own.values() for r in legs if r.parcel}
        if not wanted:
            return own
        self.db.put("wanted_parcels", {"account": "varchar", "parcel": "varchar"}, wanted)
        moved = defaultdict(list)
        for row in self.rows(f"seq in ({sql('parcel_rows')})"):
            moved[row.account, row.parcel].append(row.entry)
        every = self.entries({entry for entries in moved.values() for entry in entries}) | own
        deals = {}
        for entry, legs in own.items():
            others = [other for r in legs if r.parcel for other in moved[r.account, r.parcel]]
            deals[entry] = [row for each in dict.fromkeys([entry, *others]) for row in every[each]]
        return deals

    def balances(self, holdings: Collection[Holding]) -> dict[Holding, Balance]:
        """What each holding has at the end of the export."""
        self.db.put("wanted_accounts", {"account": "varchar"}, {(each,) for each, _ in holdings})
        condition = fill(
            "asset in ($assets) and account in (select account from wanted_accounts)",
            assets={asset for _, asset in holdings},
        )
        found = dict.fromkeys(holdings, Balance())
        for account, asset, balance, stated, held in self.db.rows(
            sql("balances", condition=condition)
        ):
            stated = None if stated is None else self.units(stated)
            found[account, asset] = Balance(self.units(balance), stated, self.units(held))
        return found

    def _row(self, row: Row) -> Row:
        return row._replace(
            time=row.time and row.time.replace(tzinfo=UTC),
            delta=self.units(row.delta),
            held=self.units(row.held),
            balance=None if row.balance is None else self.units(row.balance),
        )
