"""An executed notebook as one HTML file: prose and outputs, with no code, script or network."""

from collections.abc import Iterator
from datetime import UTC, datetime
from html import escape
from pathlib import Path
from typing import Any

from nbconvert.filters.markdown_mistune import markdown2html_mistune

from ledgerlib.charts import render

SIGNATURE = "<header>ledgerlib · "  # tells a page that a run made from any other file
_STYLE = (Path(__file__).parent / "page.css").read_text(encoding="utf-8")


def notebook_page(title: str, notebook: Any) -> str:
    """The page of a notebook. Cells tagged `notebook-only` are left out.

    So is prose tagged `with-output`, if the next cell shows nothing.
    """
    # Papermill adds its own banners, tagged, when a cell raises.
    cells = [
        c for c in notebook.cells if not _tags(c) & {"notebook-only", "papermill-error-cell-tag"}
    ]
    parts = ["\n".join(_blocks(cell)) for cell in cells]
    kept = zip(cells, parts, [*parts[1:], ""], strict=False)
    shown = [
        part for cell, part, following in kept if following or "with-output" not in _tags(cell)
    ]
    return page(title, "\n".join(shown))


def _tags(cell: Any) -> set[str]:
    return set(cell.metadata.get("tags", []))


def page(title: str, body: str) -> str:
    """A whole page around markup that is already escaped."""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<style>{_STYLE}</style>
</head>
<body>
{SIGNATURE}{escape(title)} · made {datetime.now(UTC):%Y-%m-%d %H:%M} UTC</header>
<main>
{body}
</main>
</body>
</html>
"""


def _blocks(cell: Any) -> Iterator[str]:
    if cell.cell_type == "markdown":
        yield markdown2html_mistune(cell.source)
    for output in cell.get("outputs", []):
        if output.get("name") == "stdout":
            yield f"<pre>{escape(output.text)}</pre>"
        elif "data" in output:
            yield _output(output.data)


def _output(data: dict[str, Any]) -> str:
    if render.VEGA_LITE in data:
        return f"<figure>{render.to_svg(data[render.VEGA_LITE])}</figure>"
    if "application/vnd.jupyter.widget-view+json" in data:
        return ""
    if "image/svg+xml" in data:
        return f"<figure>{data['image/svg+xml']}</figure>"
    for image in ("image/png", "image/jpeg"):
        if image in data:
            return f'<figure><img alt="" src="data:{image};base64,{data[image]}"></figure>'
    if "text/html" in data:
        return str(data["text/html"])
    if "text/markdown" in data:
        return markdown2html_mistune(data["text/markdown"])
    return f"<pre>{escape(data.get('text/plain', ''))}</pre>"
