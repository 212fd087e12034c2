"""`ledgerlib report`, `demo` and `init`: run notebooks into pages, or copy them out to edit."""

import re
import sys
from difflib import get_close_matches
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbclient.exceptions import DeadKernelError
from papermill.exceptions import PapermillExecutionError

from ledgerlib.checks import markdown
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.text import redact
from ledgerlib.pages import bundled, export, kernel
from ledgerlib.pages.declared import FROM_ENVIRONMENT, NEWS_VARIABLE, PAGE_VARIABLE, declared_in
from ledgerlib.pages.files import replace
from ledgerlib.reading.archives import is_archive

VERIFY_OPTIONS = {"config", "reducer", "only", "require", "strict", "archive", "complete", "engine"}
_UNFINISHED = "This run has not finished. It is still going, or it was killed."
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


def report(
    notebook: str,
    sources: list[str],
    out: Path,
    parameters: dict[str, str],
    news: Path | None = None,
) -> int:
    """Run a notebook, by name or path, into `out` as NAME.ipynb and NAME.html.

    Returns 0, or 1 where the ledger failed. Where it cannot run it raises InputError, and leaves
    a page that says why in place of any earlier one. `reconcile` writes to `news` its summary
    if something is new, and nothing otherwise.
    """
    if not (path := _find(notebook)) or not path.is_file():
        error = unknown("notebook", redact(notebook), bundled.notebooks())
        withdraw([notebook], out, str(error))
        raise error
    page = out / f"{path.stem}.html"
    _leave_notice(page, _UNFINISHED)
    try:
        content = _read(path)
        cells = [cell for cell in content.cells if "parameters" in cell.metadata.get("tags", [])]
        declared = declared_in(content)
        if notebook in bundled.notebooks():
            # In a checkout it can be opened and saved, and a value left there must not count.
            cells[0].source = "\n".join(f'{name} = ""' for name in sorted(declared))
        if "findings_file" in declared:
            (out / "findings.json").unlink(missing_ok=True)
            parameters = {"findings_file": str(out / "findings.json")} | parameters
        if "summary_file" in parameters:  # so no result would replace the notice
            (out / "summary.md").unlink(missing_ok=True)
        elif "summary_file" in declared:
            parameters = {"summary_file": str(out / "summary.md")} | parameters
        _remove_earlier_run(page.with_suffix(".ipynb"), path)
        values, secrets = _values(declared, sources, parameters)
        failure = _run(content, page, values, secrets | {NEWS_VARIABLE: str(news or "")})
    except (InputError, OSError) as error:
        _leave_notice(page, f"This run could not be done. {error}")
        raise
    if failure:
        print(failure, file=sys.stderr)
    return 1 if failure else 0


def withdraw(words: list[str], out: Path, reason: str) -> None:
    """Take down the earlier report that a mistyped command was meant to replace.

    That is the report of the notebook named among its `words`, or else of the nearest name, or
    else every report in `out`. A file that no run wrote is left alone.
    """
    made = [page.stem for page in out.glob("*.html") if _holds(page, export.SIGNATURE)]
    named = [path.stem for path in map(_find, words) if path and path.is_file()]
    nearest = get_close_matches(Path(words[0]).stem, [*made, *bundled.notebooks()]) if words else []
    for name in set(made).intersection(named[:1] or nearest[:1] or made):
        _leave_notice(out / f"{name}.html", f"This run could not be done. {reason}")
        if _holds(executed := out / f"{name}.ipynb", '"papermill": {'):
            if _holds(executed, "findings_file") and _holds(out / "findings.json", '{"verdict": '):
                (out / "findings.json").unlink()
            executed.unlink()


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and text.encode() in path.read_bytes()


def demo(out: Path) -> list[Path]:
    """Run every bundled notebook on the sample. Returns the pages."""
    for name in bundled.notebooks():
        report(name, [], out, {})
    return [out / f"{name}.html" for name in bundled.notebooks()]


def init(folder: Path) -> list[Path]:
    """Copy the notebooks, the sample and a commented config. Returns the files that were new."""
    originals = {folder / path.name: path for path in bundled.notebooks().values()}
    originals[folder / "ledgerlib.toml"] = Path(__file__).with_name("ledgerlib.toml")
    for path in sorted(bundled.SAMPLE.rglob("*")):
        if path.is_file():
            originals[folder / "sample" / path.relative_to(bundled.SAMPLE)] = path
    new = [copy for copy in originals if not copy.exists() and not copy.is_symlink()]
    for copy in new:
        replace(copy, originals[copy].read_bytes())
    return new


def _find(notebook: str) -> Path | None:
    return Path(notebook) if notebook.endswith(".ipynb") else bundled.notebooks().get(notebook)


def _read(path: Path) -> Any:
    try:
        return nbformat.read(path, 4)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} cannot be read as a notebook: {error}") from None


def _remove_earlier_run(output: Path, notebook: Path) -> None:
    if output.exists() and (output.samefile(notebook) or "papermill" not in _read(output).metadata):
        raise InputError(f"The run would overwrite the notebook {output}. Give another --out.")
    output.unlink(missing_ok=True)


def _leave_notice(page: Path, message: str) -> None:
    notice = f'<h1 class="failed">No report</h1><p>{escape(message)}</p>'
    replace(page, export.page(page.stem, notice).encode(errors="replace"))
    if page.stem == "reconcile":  # a CI job shows its summary whatever the exit status
        summary = markdown.could_not_run(message)
        replace(page.with_name("summary.md"), summary.encode(errors="replace"))


def _values(
    declared: set[str], sources: list[str], given: dict[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The notebook's parameters, and the environment that keeps database passwords out of them."""
    values, sources = dict(given), [*sources, *given.get("source", "").splitlines()]
    for name in sorted(VERIFY_OPTIONS & given.keys() - declared):
        value = values.pop(name)
        if name != "archive":
            print(f"This notebook has no `{name}`, so that option was not used.", file=sys.stderr)
        elif is_archive(value):
            sources.insert(0, value)  # a notebook that keeps no archive still reads one
        else:
            raise InputError(f"There is no archive at {value!r}. `verify --archive` starts one.")
    hidden = {each: f"LEDGERLIB_SOURCE_{n}" for n, each in enumerate(sources) if "://" in each}
    if sources:
        lines = [FROM_ENVIRONMENT + hidden[each] if each in hidden else each for each in sources]
        values["source"] = "\n".join(lines)
    for name in sorted(values.keys() - declared):
        raise unknown("parameter", name, declared)
    return values, {variable: address for address, variable in hidden.items()}


def _run(notebook: Any, page: Path, values: dict[str, str], secrets: dict[str, str]) -> str | None:
    """Write the executed notebook and its page. Returns the message of a ledger that failed."""
    with TemporaryDirectory() as folder:
        # Papermill saves as it goes, and a kill must not leave half a notebook in `out`.
        executed = Path(folder, f"{page.stem}.ipynb")
        try:
            failure = _execute(notebook, executed, values, secrets | {PAGE_VARIABLE: str(page)})
        finally:
            if executed.exists():
                replace(page.with_suffix(".ipynb"), executed.read_bytes())
        replace(page, export.notebook_page(page.stem, _read(executed)).encode(errors="replace"))
    return failure


def _execute(
    notebook: Any, to: Path, values: dict[str, str], secrets: dict[str, str]
) -> str | None:
    try:
        kernel.execute(notebook, to, values, secrets)
    except PapermillExecutionError as error:
        if error.ename == "LedgerFailed":
            return str(error.evalue)
        if error.ename == InputError.__name__:
            raise InputError(error.evalue) from None
        cause = _COLOUR_CODE.sub("", f"{error.ename}: {error.evalue}")
        raise InputError(f"{to.name} stopped in cell {error.exec_count}. {redact(cause)}") from None
    except (DeadKernelError, RuntimeError) as error:
        raise InputError(f"The kernel of {to.name} died, perhaps for lack of memory.") from error
    return None
