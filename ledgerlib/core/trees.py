"""Walking parsed JSON, such as a query's syntax tree or a chart's specification."""

from collections.abc import Iterator
from typing import Any


def nodes(tree: Any) -> Iterator[dict[str, Any]]:
    """Every mapping in the tree, each before those inside it."""
    if isinstance(tree, dict):
        yield tree
    for branch in branches(tree):
        yield from nodes(branch)


def branches(tree: Any) -> list[Any]:
    return [*tree.values()] if isinstance(tree, dict) else tree if isinstance(tree, list) else []
