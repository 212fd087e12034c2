"""A Vega-Lite specification to SVG and PNG, with no network and no browser."""

import base64
import json
import re
import struct
import zlib
from functools import lru_cache
from typing import Any

import vl_convert

from ledgerlib.core.trees import nodes

VEGA_LITE = "application/vnd.vegalite.v5+json"
_VERSION = "5.8"  # the nearest to JupyterLab's own 5.6, so that all three drawings agree
# Set for a kernel whose images are drawn by the process that runs it.
NO_IMAGES = "LEDGERLIB_NO_IMAGES"
_KEPT = 128  # drawings, which is more than a page has
_TOOLTIP_KEY = re.compile(r'(?:^\{|, )("(?:[^"\\]|\\.)*"): ')
_DESCRIBED_MARK = re.compile(r'<path aria-label="([^"]*)" role="graphics-symbol"([^>]*)/>')

Spec = dict[str, Any]


def to_svg(spec: Spec) -> str:
    """Draw a displayed chart as inline SVG whose tooltips need no script."""
    return _svg(json.dumps(spec, sort_keys=True))


def to_png(spec: Spec) -> str:
    """The same drawing as an image, in base64."""
    return _png(to_svg(spec))


@lru_cache(_KEPT)
def _png(svg: str) -> str:
    return base64.b64encode(_recompressed(vl_convert.svg_to_png(svg))).decode()


@lru_cache(_KEPT)
def _svg(spec: str) -> str:
    vega = vl_convert.vegalite_to_vega(spec, vl_version=_VERSION)
    for mark in nodes(vega["marks"]):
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
