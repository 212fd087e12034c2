"""Run a bundled notebook's own cells in this process, which is far quicker than a kernel."""

import ast
from unittest.mock import patch

import altair as alt
import nbformat
from bs4 import BeautifulSoup

from ledgerlib.pages import blocks, bundled, reconcile


class Run:
    """What a notebook showed, and its variables afterwards."""

    def __init__(self, name, **parameters):
        self.shown, self.variables, self.failure = [], {}, None
        cells = nbformat.read(bundled.notebooks()[name], 4).cells
        first, *others = (cell.source for cell in cells if cell.cell_type == "code")
        exec(first, self.variables)
        assert parameters.keys() <= self.variables.keys()
        for key, value in parameters.items():
            self.variables[key] = "\n".join(map(str, value if type(value) is list else [value]))
        with patch.object(blocks, "display", self.shown.append):
            try:
                for source in others:
                    self._execute(source)
            except reconcile.LedgerFailed as failure:
                self.failure = str(failure)

    def _execute(self, source):
        tree = ast.parse(source)
        last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, "cell", "exec"), self.variables)
        if last:
            blocks.show(eval(ast.unparse(last), self.variables))

    @property
    def charts(self):
        return [block for block in self.shown if isinstance(block, alt.TopLevelMixin)]

    @property
    def markup(self):
        """Every note and table, with a mark where each chart is."""
        return "".join(getattr(block, "markup", "<p>[chart]</p>") for block in self.shown)

    @property
    def text(self):
        return BeautifulSoup(self.markup, "html.parser").get_text(" ")

    @property
    def words(self):
        return words(self.shown)


def words(outputs):
    """The markup of every note and table, and the specification of every chart."""
    return " ".join(
        block.to_json(validate=False, ensure_ascii=False)
        if isinstance(block, alt.TopLevelMixin)
        else getattr(block, "markup", "")
        for block in outputs
    )
