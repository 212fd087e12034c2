"""Make a chart appear with no network: live in JupyterLab, as a saved image, and as SVG in a page.

A displayed chart is a Vega-Lite 5 specification, the newest that JupyterLab draws by itself, with
a PNG beside it for viewers that run no scripts.
"""

import base64
import json
import re
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import altair as alt
import pandas as pd
import vl_convert

VEGA_LITE = "application/vnd.vegalite.v5+json"
_VERSION = "5.8"  # the nearest to JupyterLab's own 5.6, so that all three drawings agree
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\u2028\u2029\ufffe\uffff]")
# Vega takes these strings for JavaScript's own names. A trailing space is not drawn.
_MISREAD = re.compile(
    r"if|constructor|to(Locale)?String|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable"
    r"|__\w+__"
)
_LOOKALIKES = str.maketrans('\\"', "\N{SET MINUS}\N{RIGHT DOUBLE QUOTATION MARK}")
_TOOLTIP_KEY = re.compile(r'(?:^\{|, )("(?:[^"\\]|\\.)*"): ')
_DESCRIBED_MARK = re.compile(r'<path aria-label="([^"]*)" role="graphics-symbol"([^>]*)/>')

Spec = dict[str, Any]


def enable() -> None:
    """Have Altair display every chart this way."""
    alt.data_transformers.register("ledgerlib", _inline_csv)
    alt.data_transformers.enable("ledgerlib")
    alt.renderers.register("ledgerlib", _mime_bundle)
    alt.renderers.enable("ledgerlib")


def to_svg(spec: Spec) -> str:
    """Draw a displayed chart as inline SVG whose tooltips need no script."""
    vega = vl_convert.vegalite_to_vega(spec, vl_version=_VERSION)
    for mark in _dicts(vega["marks"]):
        update = mark.get("encode", {}).get("update", {})
        update.pop("description", None)
        tooltip = update.get("tooltip", {})
        # A line or an area is one shape, and would be described by its first point alone.
        if "signal" in tooltip and mark.get("type") not in ("line", "area"):
            update["description"] = {"signal": _as_lines(tooltip["signal"])}
    svg = vl_convert.vega_to_svg(vega, allowed_base_urls=[])
    svg = _DESCRIBED_MARK.sub(r"<path\2><title>\1</title></path>", svg)
    # Every drawing numbers its clips and gradients from one, and a page holds many drawings.
    prefix = f"c{zlib.crc32(svg.encode()):x}-"
    return re.sub(r'(<\w+ id="|="url\(#)', rf"\1{prefix}", svg)


def _as_lines(tooltip: str) -> str:
    """Rewrite the Vega expression `{"A": a, "B": b}` as one that gives the lines `A: a`, `B: b`."""
    _, *parts = _TOOLTIP_KEY.split(tooltip.removesuffix("}"))
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return ' + "\\n" + '.join(f'{key} + ": " + ({value})' for key, value in pairs) or tooltip


def _mime_bundle(spec: Spec, image: bool = True, **_: Any) -> Spec:
    spec = json.loads(json.dumps(spec))
    spec["$schema"] = "https://vega.github.io/schema/vega-lite/v5.json"
    for node in _dicts(spec):
        _clean_text(node)
        # Only a scale keeps Vega-Lite 5.6 out of the reader's zone, even in a tooltip.
        if node.get("type") == "temporal":
            node["scale"] = {"type": "utc"} | (node.get("scale") or {})
    title = spec.get("title", "A chart")
    bundle = {
        VEGA_LITE: spec,
        "text/plain": str(title["text"] if isinstance(title, dict) else title),
    }
    if image:
        png = vl_convert.vegalite_to_png(spec, vl_version=_VERSION, allowed_base_urls=[])
        bundle["image/png"] = base64.b64encode(_recompressed(png)).decode()
    return bundle


def _recompressed(png: bytes) -> bytes:
    """The same image in a tenth of the bytes: vl-convert compresses for speed alone."""
    chunks: dict[bytes, bytes] = {}
    position = 8
    while position < len(png):
        size, name = struct.unpack_from(">I4s", png, position)
        chunks[name] = chunks.get(name, b"") + png[position + 8 : position + 8 + size]
        position += size + 12
    chunks[b"IDAT"] = zlib.compress(zlib.decompress(chunks[b"IDAT"]), 9)
    return png[:8] + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )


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
    return _NOT_IN_XML.sub(" ", text) + " " * bool(_MISREAD.fullmatch(text))


def _dicts(tree: Any) -> Iterator[Spec]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for branch in tree:
            yield from _dicts(branch)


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
