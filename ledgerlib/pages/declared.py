"""What `ledgerlib report` and the notebook that it runs both know, with no slow import."""

import ast
from typing import Any

FROM_ENVIRONMENT = "env:"
PAGE_VARIABLE = "LEDGERLIB_PAGE"  # tells a notebook where `ledgerlib report` will put its page
NEWS_VARIABLE = "LEDGERLIB_NEWS"  # and where to leave a message for it to send to the team


def assigned(cell: str) -> list[str]:
    """The names that a cell assigns. `papermill.inspect_notebook` misses a value with an `=`."""
    try:
        names = [node for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Name)]
    except SyntaxError:
        return []
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def declared_in(notebook: Any) -> set[str]:
    """The names of a notebook's parameters."""
    cells = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    return {name for cell in cells for name in assigned(cell.source)}
