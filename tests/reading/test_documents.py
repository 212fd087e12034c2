import gzip
import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ledgerlib
from ledgerlib import InputError
from ledgerlib.core.config import InputSettings
from ledgerlib.core.database import Database
from ledgerlib.reading import typed
from ledgerlib.reading.files import find_parts
from ledgerlib.reading.schema import Column, Table

A, B = '{"account": "ann", "delta": 1.5}', '{"delta": "-2", "account": 7}'


def rows(path, **input_):
    journal = ledgerlib.load(path, config={"input": input_})
    return journal.sql("select account, delta from postings order by seq").to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{A}\r\n\r\n{B}",
        f"[\n{A},\n{B}\n]\n",
        f"[{A}]\n[{B}]\n",
        f'[{{"results": [{A}, {B}], "success": true}}]',
    ],
)
def test_each_layout(tmp_path, text):
    (tmp_path / "log.json.gz").write_bytes(gzip.compress(text.encode()))
    assert rows(tmp_path) == [["ann", Decimal("1.5")], ["7", -2]]


def test_utf_16_as_powershell_writes_it(tmp_path):
    (tmp_path / "log.json").write_text(f"[{A}]", encoding="utf-16")
    with pytest.raises(InputError, match=r"\[input\] encoding"):
        rows(tmp_path)
    assert rows(tmp_path, encoding="utf-16") == [["ann", Decimal("1.5")]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"[{A},{B},", "cut short"),
        (f"{A}\n{B[:-4]}", "cannot be read: row 2 is not JSON"),
        (f"{A}\n{A}\n{B}x\n{A}\n", "cannot be read: row 3 is not JSON"),
        (f"{A}\n{{}}", "row 2, column account: it is empty"),
        (f"{A}\n5", "row 2, column account: it is empty"),
        ('{"account": "a", "delta": 1, "delta": 2}', "more than one column 'delta'"),
        ('{"account": "a", "delta": 1.2e+17}', "lost digits"),
        ('{"account": "a", "delta": true}', "not a number"),
    ],
)
def test_damage_is_refused(tmp_path, text, message):
    (tmp_path / "log.json").write_text(text)
    with pytest.raises(InputError, match=f"log.json.*{message}"):
        rows(tmp_path)


def test_deep_nesting_in_an_unread_key_does_no_harm(tmp_path):
    (tmp_path / "log.json").write_text(f'{A[:-1]}, "x": {"[" * 100_000}{"]" * 100_000}}}')
    assert rows(tmp_path) == [["ann", Decimal("1.5")]]


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(
    st.decimals(-(10**20), 10**20, places=9),
    st.lists(st.sampled_from(['"', "\\", ": ", "12345678901234567.89", "é", "\0"]), min_size=1),
)
def test_a_long_fraction_is_kept_and_text_is_left_alone(tmp_path_factory, number, pieces):
    path, memo = tmp_path_factory.mktemp("j") / "log.json", "".join(pieces)
    path.write_text(
        f'{{"memo": {json.dumps(memo)}, "delta":{number:f}, "account": {json.dumps(memo)}}}'
    )
    assert rows(path) == [[memo, number]]


def test_documents_arrive_as_written_each_with_its_file(tmp_path):
    value, extras = '[1.10, 12345678901234567.89, "\\u0000"]', ["", ', "x": 1']
    texts = [f'{{"id": "{n}",\n "v": {value}{extras[n % 2]}}}' for n in range(12)]
    for n, text in enumerate(texts):
        (tmp_path / f"key-{n}.json").write_text(text)
    db, table = Database(), Table("t", {"id": Column(), "whole": Column("json")})
    parts, _ = find_parts(db, [tmp_path], InputSettings(), ())
    numbered = [typed.Numbered(n, 0, part) for n, part in enumerate(parts)]
    query = typed.read(db, table, numbered, InputSettings()).query
    got = db.rows(f'select whole, file, "row" from ({query}) order by part')
    assert got == [(text, f"key-{n}.json", 1) for n, text in enumerate(texts)]
