"""The designer's work against the DuckDB peer: `python -m tests.benchmarks.economy [ROWS]`."""

import sys
import time

from tests.benchmarks.timing import STORE, in_turn, journal, ledgerlib, once, peer, python, table

# Call: how many times the peer's time it may take, in a process of its own that also loads.
CALLS = {
    "flows()": 1,
    "supply()": 1,
    "breakdown('quest')": 1,
    "wealth(at='2026-07-15T12:00')": 1,
    "wealth_history()": 1,
    "top_holders()": 1,
    "price_index()": 1,
    "since('2026-07-15')": 1,
    "what_if({'quest': 0.5})": 4,
    "what_if({'signup': 0})": 4,  # the worst case: a third of all purchases are refused
}


def redraws(folder):
    """Print the seconds from each change of control to its first chart, and to its last."""
    import altair as alt

    from ledgerlib.pages import controls
    from tests.pages.cells import Run

    charts = []

    def draw(_, block):
        if isinstance(block, alt.TopLevelMixin):
            block._repr_mimebundle_()
            charts.append(time.perf_counter())

    controls.live_request = lambda: {"metadata": {}}
    controls.DisplayHandle.display = controls.DisplayHandle.update = draw
    page = Run("economy", source=folder)
    economy = page.variables["economy"]
    first, last = economy.days()
    changes = {
        "player": economy.top_holders()["owner"][5],
        "patch": first + (last - first) / 2,
        "start": first + (last - first) / 3,
        "asset": economy.assets()["asset"][1],
    }
    widgets = {block.description: block for block in page.shown if hasattr(block, "observe")}
    for choice, value in changes.items():
        charts.clear()
        start = time.perf_counter()
        widgets[choice].value = value
        print(f"{choice},{charts[0] - start:.2f} s,{time.perf_counter() - start:.2f} s")


def main(rows=10_000_000):
    folder = journal("vixen", rows)

    def row(call, allowed):
        code = f"import sys, ledgerlib; ledgerlib.load(sys.argv[1]).economy.{call}"
        ours, theirs = in_turn(python("-c", code, folder), peer("duckdb", folder))
        return f"`{call}`", ours, theirs, f"{ours.seconds / theirs.seconds:.2f}x", f"{allowed}x"

    header = ["Call, with loading", "Time", "DuckDB peer", "Ratio", "Target"]
    table(f"Economy, {rows:,} postings", header, (row(*each) for each in CALLS.items()))
    code = "import sys; from tests.benchmarks.economy import redraws; redraws(sys.argv[1])"
    lines = once(python("-c", code, folder)).output.splitlines()
    table("Controls", ["Control", "First chart", "All redrawn"], (x.split(",") for x in lines))
    page = once(ledgerlib("report", "economy", folder, "--out", STORE / "pages"))
    size = (STORE / "pages/economy.html").stat().st_size
    table("The economy page", ["Time", "Size"], [(page, f"{size / 1e3:,.0f} KB")])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
