"""What `simulate` returns: a played game, as a ledger, as tables or as files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from math import isqrt
from os import PathLike
from pathlib import Path

import pandas as pd

from ledgerlib.api import load
from ledgerlib.core.config import ConfigLike
from ledgerlib.core.errors import InputError
from ledgerlib.journal import Journal
from ledgerlib.ledger import Ledger
from ledgerlib.simulator import gems

_COLUMNS = ["seq", "time", "ref", "kind", "account", "asset", "delta", "balance", "related_ref"]


@dataclass(frozen=True)
class Simulation:
    """Entries applied to `ledger` afterwards appear in every table."""

    ledger: Ledger = field(repr=False)
    roster: Sequence[tuple[str, ...]] = field(repr=False)
    patch: datetime
    duped: Sequence[str]  # the refs that released a parcel for the second time
    gem_rows: Sequence[tuple[object, ...]] = field(repr=False)

    @property
    def postings(self) -> pd.DataFrame:
        """A row a leg, under the column names that need no config. A `level` grows with play."""
        balances: Counter[tuple[str, str]] = Counter()
        played: Counter[str] = Counter()
        rows: list[tuple[object, ...]] = []
        for ref, legs, kind, time, _, actor, _, related_ref, memo in self.ledger.entries or ():
            for account, asset, delta in legs:
                balances[account, asset] += delta  # type: ignore[assignment]
                stated = None if self.ledger.is_world(account) else balances[account, asset]
                level = None if account.startswith("world/") else 1 + isqrt(played[account] // 3)
                leg = account, asset, delta, stated
                rows.append((len(rows) + 1, time, ref, kind, *leg, related_ref, actor, memo, level))
            played[str(actor)] += 1
        frame = pd.DataFrame(rows, columns=[*_COLUMNS, "actor", "memo", "level"], dtype=object)
        return frame.convert_dtypes()

    @property
    def balances(self) -> pd.DataFrame:
        """`account, asset, balance`: the game's own table of balances."""
        rows = sorted((*holding, balance) for holding, balance in self.ledger.balances.items())
        return pd.DataFrame(rows, columns=["account", "asset", "balance"])

    @property
    def players(self) -> pd.DataFrame:
        """`account, name, owner, style, platform, variant`."""
        columns = ["account", "name", "owner", "style", "platform", "variant"]
        return pd.DataFrame(self.roster, columns=columns)

    @property
    def gem_log(self) -> pd.DataFrame:
        """A second, one-sided log, under a studio's own column names. It needs a config."""
        return pd.DataFrame(self.gem_rows, columns=gems.COLUMNS)

    def journal(self, config: ConfigLike = None) -> Journal:
        """The three tables, loaded as an export."""
        return load(self.postings, self.balances, self.players, config=config)

    def save(
        self,
        folder: str | PathLike[str],
        overwrite: bool = False,
        gem_folder: str | PathLike[str] | None = None,
    ) -> None:
        """Write the three tables as gzipped CSV, and the gem log if it is given a folder."""
        tables = {"journal": self.postings, "balances": self.balances, "players": self.players}
        paths = {name: Path(folder, f"{name}.csv.gz") for name in tables}
        if gem_folder:
            tables["gem_log"], paths["gem_log"] = self.gem_log, Path(gem_folder, "gem_log.csv.gz")
        if not overwrite and (taken := [path for path in paths.values() if path.exists()]):
            raise InputError(f"{taken[0]} exists. Give another folder, or overwrite=True.")
        for name, table in tables.items():
            paths[name].parent.mkdir(parents=True, exist_ok=True)
            table.to_csv(
                paths[name],
                index=False,
                lineterminator="\n",
                date_format="%Y-%m-%dT%H:%M:%SZ",
                compression={"method": "gzip", "mtime": 0},
            )
