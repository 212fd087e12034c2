"""Frames to charts. Where a frame has nothing to draw, its chart is a sentence that says why."""

# ruff: noqa: F401
from ledgerlib.charts import forensics, players, reconcile, replay, what_if
from ledgerlib.charts.economy import changes, flows, pace, ranking, shifts, supply, supply_by_export
from ledgerlib.charts.economy_wealth import (
    groups,
    inequality,
    percentiles,
    player,
    price_index,
    prices,
    top_holders,
)
from ledgerlib.charts.funnels import ring
from ledgerlib.charts.shapes import marked
