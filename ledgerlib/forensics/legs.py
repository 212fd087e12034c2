"""How an investigation reads the journal: legs with their entries and parcels, in whole units."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from ledgerlib.checks import parcels
from ledgerlib.core.errors import InputError
from ledgerlib.core.exact import EXACT, decimal_places
from ledgerlib.core.model import CLASS, Amount
from ledgerlib.core.sql import FEW, Queries, Raw, fill
from ledgerlib.core.text import short_ref
from ledgerlib.fold.core import Holding
from ledgerlib.forensics.tape import Tape, whole_units
from ledgerlib.sources.source import Source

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
    def __init__(self, source: Source) -> None:
        if not source.db.local:
            raise InputError(
                "Tracing runs on one machine. Take a part of the journal first, with "
                "journal.slice(asset=, start=, end=)."
            )
        self.source, self.db = source, source.db
        self._scale = decimal_places(self.db.columns("postings")["delta"])
        self._parcels = parcels.match(self.db.workspace(), source)
        self._entries: dict[int, list[Row]] = {}
        self._tapes: dict[frozenset[str], Tape] = {}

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

    def short_ref(self, row: Row) -> str:
        return short_ref(row.ref, self.names)

    def same_owner(self, one: str, other: str) -> bool:
        """Whether these are two characters of one account."""
        owners = {self._people.get(account, (None, None))[1] for account in (one, other)}
        return one != other and len(owners) == 1 and None not in owners

    def among(self, ids: Iterable[int | str], type_: str = "ubigint") -> str:
        """SQL to follow `in`, good until the next call."""
        if len(ids := set(ids)) <= FEW:
            return fill("($ids)", ids=ids)
        self.db.put("wanted", {"id": type_}, zip(ids))
        return "(select id from wanted)"

    def rows(self, condition: str, most: int = MOST_LEGS, hint: str = "true") -> list[Row]:
        """The legs that meet a condition, in replay order. They all pass `hint`, a cheaper test."""
        key, test = Raw(self.source.entry_key), Raw(f"{hint} and ({condition})")
        self.db.table("found_legs", sql("found", entry_key=key, condition=test, most=most + 1))
        found = self.db.rows(sql("legs", keyed=self._keyed(condition, "found_legs"), most=most + 1))
        self.db.drop("found_legs")
        if len(found) > most:
            raise InputError(
                f"That takes in more than {most:,} postings. Narrow it to a player, an item or a "
                "shorter time."
            )
        return [self._row(Row._make(row)) for row in found]

    def of_refs(self, refs: Collection[str]) -> list[Row]:
        hint = self.source.ref_hint(refs)
        return self.rows(f"ref in {self.among(refs, 'varchar')}", hint=hint) if refs else []

    def entries(self, ids: Collection[int]) -> dict[int, list[Row]]:
        """Every leg of these entries."""
        if unread := set(ids) - self._entries.keys():
            for row in self.rows(f"entry_id in {self.among(unread)}"):
                self._entries.setdefault(row.entry, []).append(row)
        in_order = sorted(ids, key=lambda entry: self._entries[entry][0].seq)
        return {entry: self._entries[entry] for entry in in_order}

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
        for row in self.rows(f"seq in ({sql('parcel_rows', legs=self._parcels.paired_legs)})"):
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

    def tape(self, assets: frozenset[str]) -> Tape:
        """All the legs in these assets. The last tape is kept, since a case is often retraced."""
        if not any(assets <= kept for kept in self._tapes):
            self._tapes.clear()
            keyed = self._keyed(fill("asset in ($assets)", assets=sorted(assets)))
            table, columns = self.db.arrow(sql("tape", keyed=keyed, class_number=Raw(CLASS))), {}
            for name in table.column_names:  # one at a time, so that only one is held twice
                columns[name], table = whole_units(table.column(0)), table.remove_column(0)
            self._tapes[assets] = Tape(columns, known_openings=self.source.opening != "unknown")
        [tape] = self._tapes.values()
        return tape

    def purses(self, seqs: Iterable[int]) -> list[tuple[int, str, str, str]]:
        """The key, account, asset and class of each purse that these rows touch."""
        keyed = self._keyed(f"seq in {self.among(seqs, 'bigint')}")
        return self.db.rows(sql("purses", keyed=keyed))

    def _keyed(self, condition: str, rows: str = "movements") -> Raw:
        """The query for the legs that meet a condition on `postings`' columns or `entry_id`."""
        values = {"columns": _COLUMNS, "condition": Raw(condition), "rows": Raw(rows)}
        return sql(
            "keyed",
            entry_key=Raw(self.source.entry_key),
            openings=sql("openings", **values) if self.source.opening == "stated" else Raw(""),
            with_parcels=sql(
                "with_parcels" if self._parcels.paired else "without_parcels",
                legs=self._parcels.paired_legs,
            ),
            **values,
        )

    def _row(self, row: Row) -> Row:
        return row._replace(
            time=row.time and row.time.replace(tzinfo=UTC),
            delta=self.units(row.delta),
            held=self.units(row.held),
            balance=None if row.balance is None else self.units(row.balance),
        )
