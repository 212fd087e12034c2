"""`make bench`, or `make bench BENCH="peers archive"` for some suites. Prints Markdown tables."""

import json
import shutil
import subprocess
import sys
from functools import cache
from itertools import chain

from tests.benchmarks.generate import PLANTED, SHAPES
from tests.benchmarks.peers import COLUMNS
from tests.benchmarks.timing import (
    STORE,
    in_turn,
    journal,
    ledgerlib,
    once,
    peer,
    python,
    spilling,
    table,
)
from tests.journals import DATA, FIVE

SIZES = (10_000, 1_000_000, 10_000_000)
LARGE = SIZES[-1]


def five(*arguments):
    return ledgerlib("verify", *arguments, "--only", FIVE, "--format", "json")


def require_planted(timing):
    found = {check["check"]: check["findings"] for check in json.loads(timing.output)["checks"]}
    assert found == dict.fromkeys(FIVE.split(","), PLANTED) | {"overdraft": 0}, found


def against(ours, theirs):
    return f"{min(each.seconds for each in theirs) / ours.seconds:.1f}x"


def peers():
    def rows():
        for shape, size in (("vixen", LARGE), ("csv", 3_000_000)):
            folder = journal(shape, size)
            lines = five(folder), ledgerlib("verify", folder)
            ours, every, *theirs = in_turn(*lines, peer("duckdb", folder), peer("polars", folder))
            require_planted(ours)
            yield f"five checks; {SHAPES[shape]}, {size:,}", ours, *theirs, against(ours, theirs)
            yield "every check, against the peers' five", every, "", "", against(every, theirs)

    table("Against the peers", ["Work", "ledgerlib", "DuckDB", "Polars", "Speed-up"], rows())


def wallet():
    folder = journal("wallet", LARGE)
    lines = (
        python("-m", "tests.benchmarks.wallet_log", by, folder) for by in ("ledgerlib", "duckdb")
    )
    ours, theirs = in_turn(*lines)
    assert json.loads(ours.output) == json.loads(theirs.output), (ours.output, theirs.output)
    row = f"the holders' rows of {LARGE:,}", ours, theirs, against(ours, [theirs])
    table("A wallet log: three checks and flows", ["Log", "ledgerlib", "DuckDB", "Speed-up"], [row])


def floors():
    """The least that any program must do: read the columns that the five checks need, once."""

    def row(shape, size, suffix):
        files = f"{journal(shape, size)}/live_ledger/*.{suffix}"
        query = f"select max(hash({', '.join(COLUMNS)})) from '{files}'"
        [timing] = in_turn(python("-c", f"import duckdb; duckdb.sql({query!r}).fetchall()"))
        return f"{SHAPES[shape]}, {size:,}", timing

    rows = [row("vixen", LARGE, "parquet"), row("csv", 3_000_000, "csv")]
    table("One read", ["Export", "Time"], rows)


def startup():
    exports = ("vixen/clean/csv", "vixen/clean/parquet", "pithy/clean/csv")
    lines = [ledgerlib("verify", DATA / export) for export in exports]
    bare, *ours = in_turn(python("-c", "import duckdb"), *lines, runs=15)
    rows = [(e, t, f"{t.seconds / bare.seconds:.1f}x") for e, t in zip(exports, ours, strict=True)]
    table("A small verify", ["Export", "Time", f"Against importing duckdb ({bare})"], rows)


def shapes():
    def rows():
        for shape in ("shuffled", "interleaved", "hot", "assets", "decimal", "faulty"):
            folder = journal(shape, LARGE)
            lines = (ledgerlib("verify", folder, *only) for only in (["--only", FIVE], []))
            ours, every, theirs = in_turn(*lines, peer("duckdb", folder))
            yield SHAPES[shape], ours, theirs, against(ours, [theirs]), every

    header = ["Shape", "Five checks", "DuckDB peer", "Speed-up", "Every check"]
    table(f"Other shapes, {LARGE:,} postings", header, rows())


def sources():
    def verify(shape, size):
        folder = journal(shape, size)
        options = ["--config", folder / "ledgerlib.toml"] * (shape == "one-sided")
        options += ["--reducer", DATA / "roblox/reducer.py"] * (shape == "roblox")
        return in_turn(ledgerlib("verify", folder, *options), runs=1)[0]

    kinds = ("table", "one-sided", "jsonl", "pithy", "sqlite", "d1", "pg_dump", "roblox")
    rows = ((SHAPES[shape], *(verify(shape, size) for size in SIZES)) for shape in kinds)
    table("Every check, by source", ["Source", *(f"{size:,}" for size in SIZES)], rows)


@cache
def middle(size):
    """The player and the ref of a faucet in the middle of the journal."""
    query = f"""select account, concat_ws('/', account, op_kind, op_id)
        from '{journal("vixen", size)}/live_ledger/day=045.parquet'
        where op_kind = 'quest' and delta > 0 limit 1"""
    code = f"import duckdb; print(*duckdb.sql({query!r}).fetchall()[0])"
    return once(python("-c", code)).output.split()


def by_size(title, works):
    def row(name, line):
        times = [in_turn(line(journal("vixen", size), *middle(size)), runs=1)[0] for size in SIZES]
        return name, *times, f"{times[2].seconds / times[1].seconds:.1f}x"

    header = ["Work", *(f"{size:,}" for size in SIZES), "Ten times the rows"]
    table(title, header, (row(name, line) for name, line in works.items()))


def commands():
    def as_csv(name, options=lambda player, ref: []):
        return lambda at, *known: ledgerlib(name, at, *options(*known), "--format", "csv")

    works = {name: as_csv(name) for name in ("verify", "balances", "flows")}
    works["balances --at"] = as_csv("balances", lambda *_: ["--at", "2026-07-15"])
    works["history --account"] = as_csv("history", lambda player, _: ["--account", player])
    works["trace --ref"] = as_csv("trace", lambda _, ref: ["--ref", ref])
    by_size("Commands", works)


def api():
    def calling(call):
        code = (
            "import sys, ledgerlib; journal = ledgerlib.load(sys.argv[1]); player = sys.argv[2]; "
        )
        return lambda *arguments: python("-c", code + call, *arguments)

    calls = [
        "journal",
        "journal.verify()",
        "journal.balances()",
        "journal.flows()",
        "journal.history(player)",
        "journal.sql('select kind, count(*) from postings group by kind')",
    ]
    by_size("The API, with loading", {f"`{call}`": calling(call) for call in calls})


def notebooks():
    def report(name):
        return lambda at, *_: ledgerlib("report", name, at, "--out", STORE / "pages")

    by_size("Notebooks", {n: report(n) for n in ("reconcile", "economy", "what_if", "forensics")})


def replay():
    def row(name, *words, options):
        reducer = "--reducer", DATA / "roblox/reducer.py"
        lines = (ledgerlib(*words, journal("roblox", size), *reducer, *options) for size in SIZES)
        times = [once(line) for line in lines]
        return name, *times, f"{times[2].seconds / times[1].seconds:.1f}x"

    rows = [
        row("replay", "replay", options=["--format", "csv"]),
        row("report replay", "report", "replay", options=["--out", STORE / "pages"]),
    ]
    table("Roblox records", ["Work", *(f"{size:,}" for size in SIZES), "Ten times the rows"], rows)


def last_night(shape, size, *others):
    """The last day, sent to an archive of all those before: by `verify`, then by its notebook."""
    folder, kept, copy = journal(shape, size), STORE / f"archive-{shape}", STORE / "archive-copy"
    *history, eve, day = sorted(folder.glob("log/*" if shape == "wallet" else "live_ledger/*"))
    config = ["--config", folder / "ledgerlib.toml"] if shape == "wallet" else []
    tonight = [day, *folder.glob("live_balance.*"), *config, "--archive", copy]
    shutil.rmtree(kept, ignore_errors=True)
    once(ledgerlib("verify", *history, *config, "--archive", kept))

    def restore():
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(kept, copy)
        once(ledgerlib("verify", eve, *config, "--archive", copy))  # takes the copies' checksums

    for words in (["verify"], ["report", "reconcile", "--out", STORE / "pages"]):
        ours, *theirs = in_turn(ledgerlib(*words, *tonight), *others, before=restore)
        assert "repeated-ref" in ours.output, ours.output
        speed_up = against(ours, theirs) if theirs else ""
        yield f"`{' '.join(words[:2])}`; {SHAPES[shape]}, {size:,}", ours, speed_up


def archive():
    vixen, wallet = journal("vixen", LARGE), journal("wallet", LARGE)
    rows = chain(
        last_night("vixen", LARGE, peer("duckdb", vixen), peer("polars", vixen)),
        last_night("wallet", LARGE, python("-m", "tests.benchmarks.wallet_log", "duckdb", wallet)),
    )
    table("One night, every check", ["Work", "Time", "Against the fastest peer's full run"], rows)


def hundred_million():
    (STORE / "4gb.toml").write_text('[engine]\nmemory = "4GB"\n')
    options = journal("long", 10 * LARGE), "--config", STORE / "4gb.toml"
    ours, every = spilling(five(*options)), spilling(ledgerlib("verify", *options))
    require_planted(ours[0])
    assert max(timing.megabytes for timing, _ in (ours, every)) * 2**20 < 4e9
    rows = [("five checks", *ours), ("every check", *every), *last_night("long", 10 * LARGE)]
    table("100,000,000 postings", ["Work", "Time", "Temporary folder, at its largest"], rows)


def features():
    for name in ("fold", "economy", "forensics"):
        print(f"\n## {name}\n", flush=True)
        subprocess.run(python("-m", f"tests.benchmarks.{name}"), check=False)


SUITES = [
    peers,
    wallet,
    floors,
    startup,
    shapes,
    sources,
    commands,
    api,
    notebooks,
    replay,
    archive,
    features,
]

if __name__ == "__main__":
    by_name = {suite.__name__: suite for suite in [*SUITES, hundred_million]}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"No suite {', '.join(unknown)}. The suites are: {', '.join(by_name)}.")
    for suite in [by_name[name] for name in sys.argv[1:]] or SUITES:
        suite()
