import re
from dataclasses import fields
from decimal import Decimal
from pathlib import Path

import pytest

from ledgerlib import InputError
from ledgerlib.core.config import COLUMN_NAMES, Config
from ledgerlib.core.config_file import read_config


def test_a_file_as_notepad_saves_it(tmp_path):
    text = '[columns]\r\nref = ["a", "b"]\r\n[caps]\r\ngold = 12345678901234567.89\r\n'
    (tmp_path / "c.toml").write_bytes(text.encode("utf-8-sig"))
    config = read_config(tmp_path / "c.toml")
    assert config.columns == {"ref": ("a", "b")}
    assert config.caps == {"gold": Decimal("12345678901234567.89")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[colums]", "Did you mean 'columns'"),
        ("[columns]\nacount = 'a'", "Did you mean 'account'"),
        ("[journal]\nonesided = true", "Did you mean 'one_sided'"),
        ("one_sided = true", "belongs under [journal]"),
        ("[journal]\nopening = 'none'", "'zero', 'stated' or 'unknown'"),
        ("[accounts]\nworld = 'bank'", "square brackets"),
        ("[checks]\nhold_hours = -1.5", "[checks] hold_hours is -1.5"),
        ("[checks]\nparcel_pattern = '('", "not a pattern"),
        ("[input]\nencoding = 'cp1525'", "Did you mean 'cp1252'"),
        ("[input]\nencoding = 'hex'", "no encoding 'hex'"),
        ("[input]\ntimezone = 'Europe/Pariss'", "Did you mean 'Europe/Paris'"),
        ("[input]\nseparator = 'tab'", "one character"),
        ("[input]\ntime_format = 'dd/mm/yyyy'", "%d/%m/%Y"),
        ("[engine]\nmemory = 'lots'", '"4GB"'),
        ("[logs]\nfiles = 'a'", "in double brackets"),
        ("[[logs]]\nfile = 'a'", "Did you mean 'files'"),
        ("[[logs]]\n[logs.columns]\ndelta = { sq = 'a' }", "Did you mean 'sql'"),
        ("[[logs]]\n[logs.columns]\ndelta = 5", "[logs] columns delta is 5. Give a header"),
        ("[[logs]]\n[logs.balances]", "[logs] balances needs `files`"),
        ("[[logs]]\n[columns]\nref = 'a'", "[logs.columns]"),
        ("[[logs]]\nopening = 'zero'\n[[logs]]\nopening = 'stated'", "differ in `opening`"),
        ("[journal]\n# Is it\n# one-sided?\none_sided = '?'", "# Is it\n# one-sided?\none_sided"),
        ("[[logs]]\ncolumns = { delta = '?' }", '"?" for [logs] columns delta'),
        ("[columns]\nref = “id”", "not valid TOML"),
    ],
)
def test_a_mistake_is_refused_with_its_fix(tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=re.escape(message)):
        read_config(tmp_path / "c.toml")


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="Cannot read the config"):
        read_config(tmp_path / "c.toml")


def test_the_docs_have_every_setting_for_input():
    doc, config = (Path(__file__).parents[2] / "docs/input.md").read_text("utf-8"), Config()
    settings = [f.name for s in (config.journal, config.input, config.accounts) for f in fields(s)]
    assert [name for name in (*settings, *COLUMN_NAMES) if f"{name}`" not in doc] == []
