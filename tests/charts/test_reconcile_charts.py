from xml.etree import ElementTree

import pandas as pd

from ledgerlib.charts import reconcile
from ledgerlib.drawing import render


def tooltips(chart):
    svg = ElementTree.fromstring(render.to_svg(chart._repr_mimebundle_()[render.VEGA_LITE]))
    return sorted(node.text for node in svg.iter("{http://www.w3.org/2000/svg}title"))


def test_a_count_has_no_ticks_between_whole_numbers():
    chart = reconcile.nightly_volume(pd.DataFrame({"time": ["2026-09-01"], "postings": [2]}))
    svg = render.to_svg(chart._repr_mimebundle_()[render.VEGA_LITE])
    assert ">2</text>" in svg
    assert ">0.5</text>" not in svg


def test_two_runs_of_one_night_keep_their_own_bars():
    times = pd.to_datetime(["2026-09-01 00:30", "2026-09-01 04:00"])
    chart = reconcile.nightly_volume(pd.DataFrame({"time": times, "postings": [4000, 3]}))
    assert chart.data["run"].nunique() == 2
    assert tooltips(chart) == [
        "Run: 2026-09-01 00:30 UTC\nRows: 4,000",
        "Run: 2026-09-01 04:00 UTC\nRows: 3",
    ]
