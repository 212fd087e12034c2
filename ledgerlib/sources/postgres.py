"""Vixen's tables straight from PostgreSQL, in one read-only snapshot."""

import re
from pathlib import Path
from urllib.parse import unquote

from ledgerlib.core import progress
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import identifier, literal
from ledgerlib.core.text import redact
from ledgerlib.reading.schema import Table
from ledgerlib.sources import vixen


def is_address(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("postgresql://", "postgres://"))


def download(address: str, folder: Path) -> Path:
    """Copy the tables into Parquet files in a new folder, a batch at a time."""
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise InputError(
            "Reading from PostgreSQL needs the postgres extra. In a clone of ledgerlib, run: "
            'pip install ".[postgres]"'
        ) from None
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder.mkdir()
    try:
        with dbapi.connect(address, autocommit=True) as server, server.cursor() as cursor:
            cursor.executescript("begin isolation level repeatable read read only")
            for table in vixen.SYSTEM.tables:
                cursor.execute(f"select to_regclass({literal(table.name)}) is not null")
                if cursor.fetchall() != [(True,)]:
                    if table is vixen.LEDGER:
                        raise InputError(f"{redact(address)} has no table {table.name}.")
                    continue
                progress.step(f"Reading {table.name} from PostgreSQL")
                cursor.execute(_query(table))
                batches = cursor.fetch_record_batch()
                with pq.ParquetWriter(folder / f"{table.name}.parquet", batches.schema) as file:
                    for batch in batches:
                        file.write_batch(batch)
    except (dbapi.Error, pa.ArrowException, OSError) as error:
        reason = _without_password(" ".join(str(error).split()), address)
    else:
        return folder
    # Raised out here, so that the driver's own error is not even its context.
    raise InputError(f"Cannot read {redact(address)}: {reason}")


def _query(table: Table) -> str:
    def column(name: str) -> str:
        quoted = identifier(name)
        return {
            "text": f"{quoted}::text",
            "time": f"case when isfinite({quoted}) then {quoted} end",
        }.get(table.columns[name].type, quoted) + f" as {quoted}"

    return f"select {', '.join(map(column, table.columns))} from {table.name}"


def _without_password(message: str, address: str) -> str:
    """libpq quotes pieces of an address that it cannot parse, such as half a password."""
    found = re.findall(r"://[^:/]*:(.*)@|password=([^&]*)", address, flags=re.DOTALL)
    passwords = [password for pair in found for password in pair if password]
    pieces = {
        p for whole in passwords for p in (whole, unquote(whole), *re.split("[@/:?&=]", whole))
    }
    for piece in sorted(filter(None, pieces), key=len, reverse=True):
        message = message.replace(piece, "***")
    return message
