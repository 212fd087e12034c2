"""Make an Altair chart appear with no network: live in JupyterLab, and as a saved image.

A displayed chart is a Vega-Lite 5 specification, the newest that JupyterLab draws by itself, with
a PNG beside it for viewers that run no scripts.
"""

import json
import os
import re
from typing import Any

import altair as alt
import pandas as pd

from ledgerlib.core.trees import nodes
from ledgerlib.drawing.render import NO_IMAGES, VEGA_LITE, Spec, to_png

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\u2028\u2029\ufffe\uffff]")
# Vega takes these strings for JavaScript's own names. A trailing space is not drawn.
_MISREAD = re.compile(
    r"if|constructor|to(Locale)?String|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable"
    r"|__\w+__"
)
_LOOKALIKES = str.maketrans('\\"', "\N{SET MINUS}\N{RIGHT DOUBLE QUOTATION MARK}")


def enable() -> None:
    """Have Altair display every chart this way."""
    alt.data_transformers.register("ledgerlib", _inline_csv)
    alt.data_transformers.enable("ledgerlib")
    alt.renderers.register("ledgerlib", _mime_bundle)
    alt.renderers.enable("ledgerlib")


def without_images() -> Any:
    """A context for redrawing: JupyterLab draws by itself, and images take most of the time."""
    return alt.renderers.enable("ledgerlib", image=False)


def _mime_bundle(spec: Spec, image: bool = True, **_: Any) -> Spec:
    spec = json.loads(json.dumps(spec))
    spec["$schema"] = "https://vega.github.io/schema/vega-lite/v5.json"
    for node in nodes(spec):
        _clean_text(node)
        # Only a scale keeps Vega-Lite 5.6 out of the reader's zone, even in a tooltip.
        if node.get("type") == "temporal":
            node["scale"] = {"type": "utc"} | (node.get("scale") or {})
    title = spec.get("title", "A chart")
    bundle = {
        VEGA_LITE: spec,
        "text/plain": str(title["text"] if isinstance(title, dict) else title),
    }
    if image and not os.environ.get(NO_IMAGES):
        bundle["image/png"] = to_png(spec)
    return bundle


def _clean_text(node: Spec) -> None:
    """Keep names from an export from breaking the drawing."""
    for key in ("title", "text", "subtitle", "domain", "sort"):
        if isinstance(value := node.get(key), str):
            node[key] = _printable(value)
        elif isinstance(value, list):
            node[key] = [_printable(item) if isinstance(item, str) else item for item in value]
    # Vega-Lite pastes a field's title into expressions without escaping it.
    if isinstance(node.get("title"), str):
        node["title"] = node["title"].translate(_LOOKALIKES)


def _printable(text: str) -> str:
    return f"{text} " if _MISREAD.fullmatch(text) else _NOT_IN_XML.sub(" ", text)


def _inline_csv(data: Any) -> Any:
    """Embed a frame of any length as typed CSV, which is far smaller in a notebook than JSON."""
    if not isinstance(data, pd.DataFrame):
        return alt.to_values(data)
    columns, types = {}, {}
    for name, column in data.items():
        columns[name], types[name] = _encoded(column)
    # A row number keeps a row of missing values from being an empty line.
    text = pd.DataFrame(columns).reset_index(drop=True).to_csv(index_label="_", lineterminator="\n")
    return {"values": text, "format": {"type": "csv", "parse": types}}


def _encoded(column: "pd.Series[Any]") -> tuple["pd.Series[Any]", str]:
    kind = pd.api.types.infer_dtype(column.astype(object).dropna())
    if kind in ("datetime", "datetime64", "date"):
        times = pd.to_datetime(column, utc=True).dt.strftime("%Y-%m-%dT%H:%M:%SZ")
        return times.str.removesuffix("T00:00:00Z"), "date"
    if kind in ("integer", "floating", "decimal", "mixed-integer-float"):
        return column.map(lambda number: f"{float(number):.15g}", na_action="ignore"), "number"
    if kind == "boolean":
        return column.map({True: "true", False: "false"}), "boolean"
    return column.astype(object).map(lambda v: _printable(str(v)), na_action="ignore"), "string"
