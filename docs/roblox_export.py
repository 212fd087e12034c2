"""Export Roblox Ledger stores through Open Cloud v2. After a stop, run the same command again.

ROBLOX_API_KEY=... python roblox_export.py 1234567890 PlayerData Clans --out monday.jsonl
"""

import argparse
import json
import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

BASE = "https://apis.roblox.com/cloud/v2"
ATTEMPTS = 10


def get(path: str, pause: float) -> Any:
    """The JSON at a path, or None if there is nothing there. Passing failures are retried."""
    request = Request(f"{BASE}/{path}")
    request.add_unredirected_header("x-api-key", os.environ["ROBLOX_API_KEY"].strip())
    wait = pause
    for attempt in range(ATTEMPTS):
        time.sleep(wait)
        wait = max(pause, min(2**attempt, 60))
        try:
            with urlopen(request, timeout=60) as response:
                return json.load(response)
        except HTTPError as error:
            with error:
                problem, asked = str(error), error.headers.get("Retry-After", "")
            if error.code == 404:
                return None
            if error.code != 429 and error.code < 500:
                sys.exit(f"{problem} for {path}. Check the universe id and the key's permissions.")
            if asked.replace(".", "", 1).isdecimal():
                wait = max(wait, float(asked))
        except (OSError, HTTPException, json.JSONDecodeError) as error:  # a broken connection
            problem = str(error)
        print(f"{problem} for {path}", file=sys.stderr)
    sys.exit(f"Gave up after {ATTEMPTS} attempts. Run the same command again to resume.")


def entry_paths(universe: int, store: str, pause: float) -> Iterator[str]:
    """The path of every entry of a store."""
    entries = f"universes/{universe}/data-stores/{quote(store, safe='')}/entries"
    query: dict[str, Any] = {"maxPageSize": 256}
    while True:
        page = get(f"{entries}?{urlencode(query)}", pause)
        if page is None:
            if "pageToken" in query:
                sys.exit(f"The list of {store} broke off. Run the same command again to resume.")
            return
        for listed in page.get("dataStoreEntries") or ():
            yield f"{entries}/{quote(listed['id'], safe='')}"
        if not page.get("nextPageToken"):
            return
        query["pageToken"] = page["nextPageToken"]


def download(db: sqlite3.Connection, universe: int, store: str, pause: float) -> int:
    """Save each entry of a store that is not saved yet, and return how many the store has."""
    for path in entry_paths(universe, store, pause):
        if not db.execute("select 1 from entries where path = ?", [path]).fetchone():
            entry = get(path, pause)
            if entry is None or entry.get("state") == "DELETED":
                print(f"Deleted since it was listed: {path}", file=sys.stderr)
            else:
                db.execute("insert into entries values (?, ?, ?)", [path, store, json.dumps(entry)])
    return int(db.execute("select count(*) from entries where store = ?", [store]).fetchone()[0])


def export(universe: int, stores: list[str], out: Path, pause: float) -> None:
    """Gather the entries in a database, where a stop tears nothing, and then write `out`."""
    progress, whole = Path(f"{out}.partial"), Path(f"{out}.tmp")
    # Markers go first: one that is read after its legs may be gone, with a leg still stamped.
    markers = [f"{store}_Tx" for store in stores if not store.endswith("_Tx")]
    stores = list(dict.fromkeys(markers + stores))
    with closing(sqlite3.connect(progress, isolation_level=None)) as db:
        db.execute("create table if not exists entries (path primary key, store, entry)")
        db.execute("create table if not exists runs (started, universe)")
        if db.execute("select 1 from entries, runs where universe <> ?", [universe]).fetchone():
            sys.exit(f"{progress} is of another universe. Delete it, or give --out another name.")
        db.execute("delete from runs where universe <> ?", [universe])
        db.execute("insert into runs values (?, ?)", [int(time.time()), universe])
        (started,) = db.execute("select min(started) from runs").fetchone()
        for store in stores:
            count = download(db, universe, store, pause)
            print(f"{store}: {count:,} entries", file=sys.stderr)
            if not count and not store.endswith("_Tx"):
                sys.exit(f"Universe {universe} has no entries in {store!r}. Check the name.")
        with whole.open("w", encoding="utf-8") as file:
            # The first entry tells ledgerlib how far apart two keys may have been read.
            stamp = {"exportStarted": started}
            for store, entry in db.execute("select store, entry from entries order by rowid"):
                if store in stores:
                    print(json.dumps(json.loads(entry) | stamp), file=file)
                    stamp = {}
            file.flush()
            os.fsync(file.fileno())
    whole.replace(out)
    progress.unlink()


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("universe", type=int)
    parser.add_argument("stores", nargs="+", help="each one's _Tx store is exported too")
    parser.add_argument("--out", type=Path, default=Path("entries.jsonl"))
    parser.add_argument("--per-minute", type=int, default=60, help="requests (default: 60)")
    args = parser.parse_args(argv)
    if not os.environ.get("ROBLOX_API_KEY"):
        parser.error("set ROBLOX_API_KEY to a key that can list and read data store entries")
    if args.per_minute < 1:
        parser.error("--per-minute must be at least 1")
    if args.out.exists():
        parser.error(f"{args.out} exists already; give --out another name")
    args.out.parent.mkdir(parents=True, exist_ok=True)
    try:
        export(args.universe, args.stores, args.out, 60 / args.per_minute)
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command again to resume.")


if __name__ == "__main__":
    main()
