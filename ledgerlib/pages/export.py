"""An executed notebook as one HTML file: prose and outputs, with no code, script or network."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from html import escape
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag
from nbconvert.filters.markdown_mistune import markdown2html_mistune

from ledgerlib.drawing import phone, render

SIGNATURE = "<header>ledgerlib · "  # tells a page that a run made from any other file
_STYLE = (Path(__file__).parent / "page.css").read_text(encoding="utf-8")
_LIST_THEM = "<details><summary>Tap the chart for a value, or here for all</summary></details>"
_PHONE_LETTERS = 44
_TABLE = re.compile("<table.*?</table>", re.DOTALL)
_SECTION = re.compile(r'<h2(?: id="([^"]*)")?>(.*?)(?:<a class="anchor-link".*?</a>)?</h2>')
_INVISIBLE_MARK = re.compile(r'<path[^>]* opacity="0"><title>[^<]*</title></path>')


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
    return page(title, _with_contents("\n".join(shown)))


def _with_contents(body: str) -> str:
    """The page with links to its sections, just before the first: what it concludes stays first."""
    links: list[str] = []

    def linked(section: re.Match[str]) -> str:
        words = re.sub("<[^>]*>", "", section[2])
        name = section[1] or f"section-{len(links) + 1}"
        links.append(f'<a href="#{name}">{words}</a>')
        return f'<h2 id="{name}">{section[2]}</h2>'

    body = _SECTION.sub(linked, body)
    contents = f'<nav aria-label="Sections">{" ".join(links)}</nav>' if len(links) > 1 else ""
    return body.replace("<h2 ", f"{contents}<h2 ", 1)


def _tags(cell: Any) -> set[str]:
    return set(cell.metadata.get("tags", []))


def page(title: str, body: str) -> str:
    """A whole page around markup that is already escaped."""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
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
        return _figure(data[render.VEGA_LITE])
    if "application/vnd.jupyter.widget-view+json" in data:
        return ""
    if "image/svg+xml" in data:
        return f"<figure>{data['image/svg+xml']}</figure>"
    for image in ("image/png", "image/jpeg"):
        if image in data:
            return f'<figure><img alt="" src="data:{image};base64,{data[image]}"></figure>'
    if "text/html" in data:
        return _TABLE.sub(_fitted, data["text/html"])
    if "text/markdown" in data:
        return markdown2html_mistune(data["text/markdown"])
    return f"<pre>{escape(data.get('text/plain', ''))}</pre>"


def _figure(spec: render.Spec) -> str:
    """A chart drawn twice. The style sheet shows one: for a pointer, or for a small screen."""
    narrow, values = render.to_svg(phone.narrowed(spec)), []
    width = float(re.findall(r' width="([\d.]+)"', narrow)[0])
    for box, heading, lines in phone.targets(narrow):
        # Margins and padding are shares of the width even downwards, so they scale as the chart.
        sizes = box.top, box.left, box.right - box.left, box.bottom - box.top
        place = "margin:{:.2%} 0 0 {:.2%};width:{:.2%};padding-top:{:.2%}"
        text = "<br>".join([f"<b>{escape(heading)}</b>", *map(escape, lines)])
        style = place.format(*(size / width for size in sizes))
        values.append(f'<div tabindex="0" style="{style}"><p>{text}</p></div>')
    if values:
        values.insert(0, _LIST_THEM)
    narrow = re.sub("<title>[^<]*</title>", "", _INVISIBLE_MARK.sub("", narrow))
    return (
        f'<figure><div class="wide">{render.to_svg(spec)}</div>'
        f'<div class="narrow">{narrow}{"".join(values)}</div></figure>'
    )


def _fitted(found: re.Match[str]) -> str:
    """A table that is too broad for a phone, marked for the style sheet to show as cards."""
    [table] = BeautifulSoup(found[0], "html.parser").find_all("table", recursive=False)
    rows = [row.find_all(["th", "td"]) for row in table.find_all("tr")]
    columns = list(zip(*rows, strict=False))
    if sum(max(map(_letters, column)) + 2 for column in columns) <= _PHONE_LETTERS:
        return found[0]
    table["class"] = "broad"
    for name, *cells in columns:
        for cell in cells:
            cell["data-name"] = name.text
    return str(table)


def _letters(cell: Tag) -> int:
    """The width that a cell needs, if a sentence is to take three lines."""
    unbreakable = [cell.text] if cell.select("[style*=nowrap]") else cell.text.split()
    return max([len(cell.text) // 3, *map(len, unbreakable)])
