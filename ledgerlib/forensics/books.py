"""How an investigation reads the journal: legs with their entries and parcels, in whole units."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from ledgerlib.checks import parcels
from ledgerlib.core.arrays import as_array
from ledgerlib.core.errors import InputError
from ledgerlib.core.exact import EXACT, decimal_places
from ledgerlib.core.model import CLASS, COMPENSATION, Amount, so_far
from ledgerlib.core.sql import FEW, Queries, Raw, fill
from ledgerlib.core.text import digits, short_ref
from ledgerlib.fold.core import Holding
from ledgerlib.forensics.index import LegIndex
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

    @property
    def holding(self) -> Holding:
        return self.account, self.asset


class Balance(NamedTuple):
    journalled: int = 0
    stated: int | None = None
    held: int = 0


class Books:
    def __init__(self, source: Source) -> None:
        if not source.db.local:
            raise InputError(
                "Tracing runs on one machine. Take a part of the journal first, with "
                "journal.slice(asset=, start=, end=)."
            )
        self.source, self.db, self.name = source, source.db, source.name_of
        self._scale = decimal_places(source.amount_type)
        self._parcels = parcels.match(self.db.workspace(), source)
        self._entries: dict[int, list[Row]] = {}
        self._index: LegIndex | None = None

    def units(self, amount: Amount) -> int:
        return int(Decimal(amount).scaleb(self._scale, EXACT)) if self._scale else int(amount)

    def amount(self, units: int) -> Amount:
        return Decimal(units).scaleb(-self._scale, EXACT) if self._scale else units

    def digits(self, units: int) -> str:
        return digits(self.amount(units), ",")

    @cached_property
    def _owners(self) -> dict[str, str]:
        return dict(self.db.rows("select account, owner from names where owner is not null"))

    @cached_property
    def stated_assets(self) -> set[str]:
        return set(self.db.values("select distinct asset from statements"))

    @cached_property
    def compensations(self) -> list[Row]:
        """The legs of repairs that have been applied."""
        return self.rows(fill("contains(ref, $start)", start=f"{COMPENSATION}:"))

    def short_ref(self, row: Row) -> str:
        return short_ref(row.ref, self.source.player_names)

    def same_owner(self, one: str, other: str) -> bool:
        """Whether these are two characters of one account."""
        return one != other and one in self._owners and self._owners[one] == self._owners.get(other)

    def rows(self, condition: str, most: int = MOST_LEGS, hint: str = "true") -> list[Row]:
        """The legs that meet a condition, in replay order. They all pass `hint`, a cheaper test."""
        with self._found(condition, most, hint) as legs:
            return self._read(legs)

    def statement(
        self,
        account: str,
        asset: str | None,
        during: str = "true",
        most: int = MOST_LEGS,
        parcels: bool = True,
    ) -> list[Row]:
        """An account's legs, with or without its `parcels`, each with the `balance` after it."""
        condition = fill(
            "account = $account and ($asset is null or asset = $asset)",
            account=account,
            asset=asset,
        )
        with self._found(condition, MOST_LEGS) as legs:
            window = so_far(by_ref=True)
            chosen = sql("statement", legs=legs, parcels=parcels, so_far=window, during=Raw(during))
            _refuse_over(most, self.db.value(f"select count(*) from ({chosen})"))
            return self._read(chosen)

    def of_refs(self, refs: Collection[str]) -> list[Row]:
        if not refs:
            return []
        with self._among(refs, "varchar") as wanted:
            return self.rows(f"ref in {wanted}", hint=self.source.ref_hint(refs))

    def entries(self, ids: Collection[int]) -> dict[int, list[Row]]:
        """Every leg of these entries."""
        if unread := set(ids) - self._entries.keys():
            with self._among(unread, "ubigint") as wanted:
                for row in self.rows(f"entry_id in {wanted}"):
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
        moved = defaultdict(list)
        with self.db.scratch() as db:
            table = db.put("wanted", {"account": "varchar", "parcel": "varchar"}, wanted)
            seqs = sql("parcel_rows", legs=self._parcels.paired_legs, wanted=table)
            for row in self.rows(f"seq in ({seqs})"):
                moved[row.account, row.parcel].append(row.entry)
        every = self.entries({entry for entries in moved.values() for entry in entries}) | own
        deals = {}
        for entry, legs in own.items():
            others = [other for r in legs if r.parcel for other in moved[r.account, r.parcel]]
            deals[entry] = [row for each in dict.fromkeys([entry, *others]) for row in every[each]]
        return deals

    def balances(self, holdings: Collection[Holding]) -> dict[Holding, Balance]:
        """What each holding has at the end of the export."""
        with self._among({account for account, _ in holdings}, "varchar") as accounts:
            assets = {asset for _, asset in holdings}
            rows = self.db.rows(sql("balances", accounts=accounts, assets=assets))
        found = dict.fromkeys(holdings, Balance())
        for account, asset, balance, stated, held in rows:
            stated = None if stated is None else self.units(stated)
            found[account, asset] = Balance(self.units(balance), stated, self.units(held))
        return found

    def index(self, assets: frozenset[str]) -> LegIndex:
        """All the legs in these assets. The last index is kept, since a case is often retraced."""
        if not (self._index and assets <= self._index.assets):
            self._index = None  # so that two are never in memory together
            keyed = self._keyed(fill("asset in ($assets)", assets=sorted(assets)))
            table, columns = self.db.arrow(sql("index", keyed=keyed, class_number=Raw(CLASS))), {}
            for name in table.column_names:  # one at a time, so that only one is held twice
                columns[name], table = as_array(table.column(0)), table.remove_column(0)
            self._index = LegIndex(assets, columns, self.source.opening != "unknown")
        return self._index

    def subaccounts(self, seqs: Iterable[int]) -> list[tuple[int, str, str, str]]:
        """The key, account, asset and class of each subaccount that these rows touch."""
        with self._among(seqs, "bigint") as wanted:
            return self.db.rows(sql("subaccounts", keyed=self._keyed(f"seq in {wanted}")))

    @contextmanager
    def _among(self, ids: Iterable[int | str], type_: str) -> Iterator[Raw]:
        """SQL to follow `in`."""
        with self.db.scratch() as db:
            if len(ids := set(ids)) <= FEW:
                yield fill("($ids)", ids=ids)
            else:
                yield fill("(select id from $ids)", ids=db.put("wanted", {"id": type_}, zip(ids)))

    @contextmanager
    def _found(self, condition: str, most: int, hint: str = "true") -> Iterator[Raw]:
        """`_keyed`, for a condition that few legs meet."""
        key, test = Raw(self.source.entry_key), Raw(f"{hint} and ({condition})")
        with self.db.scratch() as db:
            found = db.table("found", sql("found", entry_key=key, condition=test, most=most + 1))
            _refuse_over(most, db.value(sql("count", entry_key=key, rows=found, condition=test)))
            yield self._keyed(condition, found)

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

    def _read(self, legs: Raw) -> list[Row]:
        return [
            row._replace(
                time=row.time and row.time.replace(tzinfo=UTC),
                delta=self.units(row.delta),
                held=self.units(row.held),
                balance=None if row.balance is None else self.units(row.balance),
            )
            for row in map(Row._make, self.db.rows(sql("legs", keyed=legs)))
        ]


def _refuse_over(most: int, postings: int) -> None:
    if postings > most:
        raise InputError(
            f"That takes in more than {most:,} postings. Narrow it to a player, an item or a "
            "shorter time."
        )
