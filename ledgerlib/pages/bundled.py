"""Where the notebooks and the sample are: inside an installed package, or atop a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

NOTEBOOKS = _ROOT / "notebooks"
SAMPLE = _ROOT / "data" / "sample"


def notebooks() -> dict[str, Path]:
    """The bundled notebooks by name, `start` first."""
    paths = sorted(NOTEBOOKS.glob("*.ipynb"), key=lambda path: (path.stem != "start", path))
    return {path.stem: path for path in paths}


def sample(name: str) -> tuple[list[str], str | None]:
    """The sources and config of a folder of the sample or, for "game", of the whole."""
    if name == "game":
        return [str(SAMPLE / "journal"), str(SAMPLE / "gems")], str(SAMPLE / "ledgerlib.toml")
    return [str(SAMPLE / name)], None
