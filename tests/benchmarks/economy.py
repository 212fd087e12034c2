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
SECTIONS = "headline flows breakdown patch supply pace wealth holders player prices"


def redraws(folder):
    """Print the seconds from each change of control to its first chart, and to its last."""
    import altair as alt
    import ipywidgets

    from ledgerlib.pages import blocks, board, economy

    boxes, charts = [], []

    def draw(_, block):
        if isinstance(block, alt.TopLevelMixin):
            block._repr_mimebundle_()
            charts.append(time.perf_counter())

    blocks.display, board.is_live = boxes.append, lambda: True
    board.DisplayHandle.display = board.DisplayHandle.update = draw
    page = economy.Page({"source": folder})
    for section in SECTIONS.split():
        getattr(page, section)()
    changes = {
        "player": page.journal.economy.top_holders()["owner"][5],
        "patch": page.tables.first_day + (page.tables.last_day - page.tables.first_day) / 2,
        "start": page.tables.first_day + (page.tables.last_day - page.tables.first_day) / 3,
        "asset": page.journal.economy.assets()["asset"][1],
    }
    for choice, value in changes.items():
        every = [c for box in boxes if isinstance(box, ipywidgets.Box) for c in box.children]
        charts.clear()
        start = time.perf_counter()
        next(control for control in every if control.choice == choice).value = value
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
