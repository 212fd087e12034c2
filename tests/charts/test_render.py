import base64
import json
import zlib
from decimal import Decimal
from xml.etree import ElementTree

import altair as alt
import pandas as pd
import vl_convert

from ledgerlib.charts import style
from ledgerlib.drawing import render


def bars(frame, unit="gold"):
    chart = alt.Chart(style.plottable(frame, "faucet"), title="Faucets").mark_bar()
    tips = [style.day_tip("day"), alt.Tooltip("kind:N"), style.amount_tip("faucet", unit)]
    y = alt.Y("faucet:Q", axis=style.amount_axis(unit))
    return chart.encode(style.time_x("day"), y, color="kind:N", tooltip=tips)._repr_mimebundle_()


def texts(bundle, tag):
    svg = ElementTree.fromstring(render.to_svg(bundle[render.VEGA_LITE]))
    return [node.text for node in svg.iter(f"{{http://www.w3.org/2000/svg}}{tag}")]


def one_day(kinds, amount=1):
    return pd.DataFrame({"day": pd.Timestamp("2026-09-01"), "kind": kinds, "faucet": amount})


def test_many_rows_and_unused_decimals_are_drawn_in_a_small_output():
    days = pd.date_range("2010-01-01", periods=5001)
    frame = pd.DataFrame({"day": days, "kind": "a", "faucet": 1, "unused": Decimal("1.5")})
    bundle = bars(frame)
    assert len(texts(bundle, "title")) == 5001
    assert len(json.dumps(bundle, indent=1)) < 250_000


def test_the_saved_image_has_the_pixels_that_were_drawn():
    def pixels(png):
        return zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])

    bundle = bars(one_day(["quest"]))
    drawn = vl_convert.vegalite_to_png(bundle[render.VEGA_LITE], vl_version="5.8")
    saved = base64.b64decode(bundle["image/png"])
    assert pixels(saved) == pixels(drawn)
    assert len(saved) < len(drawn) / 2


def test_tooltips_are_exact_and_axes_are_short():
    bundle = bars(one_day(["quest"], Decimal("2400000000.01")))
    assert texts(bundle, "title") == ["Day: 1 Sep 2026\nkind: quest\ngold: 2,400,000,000.01"]
    assert "1.5B" in texts(bundle, "text")


def test_names_stay_text():
    kinds = ["<script>x</script>", 'a,"b"', "007", "7", "true", "constructor", "back\\"]
    bundle = bars(one_day([*kinds, "bell\x07"]), unit='go\\"ld", "x": 1')
    assert {*kinds, "bell"} <= set(texts(bundle, "text"))
    assert len(texts(bundle, "title")) == 8
