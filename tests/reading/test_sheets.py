import gzip
from datetime import UTC, datetime
from decimal import Decimal

import openpyxl
import pytest

import ledgerlib
from ledgerlib import InputError

HEADER, FIRST, SECOND = "ref,account,delta,memo", "r,world/loot,-5,x", 'r,Zoë,5,"a, b"'
CLEAN = f"{HEADER}\n{FIRST}\n{SECOND}\n"
ROWS = [["r", "world/loot", -5, "x"], ["r", "Zoë", 5, "a, b"]]


def rows(path, **input_):
    journal = ledgerlib.load(path, config={"input": input_})
    query = "select ref, account, delta, memo from postings order by seq"
    return journal.sql(query).to_numpy().tolist()


def saved(folder, text, encoding="utf-8", name="log.csv"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r"),
        f"{HEADER}\r\n{FIRST}\n{SECOND}\r\n",
        f"{HEADER}\n\n{FIRST}\n   \n,,,\n{SECOND}\n,\n",
        f"Gold, September\n\nExported,2026\n{CLEAN}",
        f"{HEADER}\n{FIRST}\n{HEADER}\n{SECOND}",
        f"{HEADER},,\n{FIRST}\n{SECOND},,,\n",
        'sep=;\nREF;Account ;Delta;memo\nr;world/loot;-5;x\nr;Zoë;5;"a, b"',
        "ref\taccount\tdelta\tmemo\nr\tworld/loot\t-5\tx\nr\tZoë\t5\ta, b",
        '"ref", "account", "delta", "memo"\nr, world/loot, -5, x\nr, Zoë, 5, "a, b"',
        CLEAN.replace("Zoë", " Zoe\u0308\u00a0"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_rows(tmp_path, text):
    assert rows(saved(tmp_path, text)) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_and_never_guessed(tmp_path, encoding):
    path = saved(tmp_path, CLEAN, encoding)
    with pytest.raises(InputError, match=r"log.csv is not UTF-8 text.*\[input\] encoding"):
        rows(path)
    assert rows(path, encoding=encoding) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "r,bob,1", "row 4: the header has 4 cells and this row has 3"),
        (CLEAN + "r,bob,1,000,x\n", "row 4: the header has 4 cells and this row has 5"),
        (CLEAN + 'r,bob,1,"cut', "line 4: the file ends inside quotes"),
        (f"Title\n{HEADER}\n\n,,,\nr,bob,x,\n", "row 5, column delta: 'x' is not a number"),
        (CLEAN + ",,,a stray note\n", "row 4, column account: it is empty"),
        (f"{FIRST}\n{CLEAN}", "row 1: there is data above the header"),
        ("account,delta,Delta\nann,1,2\n", "more than one column 'delta'"),
        ("account,delta\nann,1\nTotal,1\n", "row 3: this is a total"),
        (" \n", "log.csv is empty"),
        (CLEAN + "r,bob,1," + "x" * 16_000_000, "line of over 16,000,000"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_damaged_file_is_refused_by_its_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        rows(saved(tmp_path, text))


def test_a_download_that_stopped_in_a_file_of_zeros_is_refused(tmp_path):
    with saved(tmp_path, CLEAN).open("r+b") as file:
        file.truncate(70_000_000)
    with pytest.raises(InputError, match="line of over"):
        rows(tmp_path)


def test_a_long_cell_is_kept(tmp_path):
    assert len(rows(saved(tmp_path, CLEAN + "r,bob,0," + "x" * 3_000_000))[2][3]) == 3_000_000


def test_gzip_is_read_whole_or_not_at_all(tmp_path):
    path, packed = tmp_path / "LOG.CSV.GZ", gzip.compress((CLEAN + f"{FIRST}\n" * 9000).encode(), 0)
    path.write_bytes(packed)
    assert rows(path)[:2] == ROWS
    for damaged in (packed[:-40], packed[:-1], b"-6".join(packed.rsplit(b"-5", 1))):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"LOG\.CSV\.GZ cannot be read"):
            rows(path)


@pytest.mark.parametrize("name", ["it's [1] *", 'a "b" $files {c}', "back\\slash?", "窜 %d"])
def test_odd_paths(tmp_path, name):
    for folder in (tmp_path / name, tmp_path / "it's 1 x"):
        folder.mkdir()
        saved(
            folder,
            CLEAN if folder.name == name else "ref,account,delta,memo\nno,no,1,",
            name=f"{folder.name}.csv",
        )
    assert rows(tmp_path / name) == rows(tmp_path / name / f"{name}.csv") == ROWS


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    book.save(path)
    return path


def test_a_workbook(tmp_path):
    when = datetime(2026, 9, 1, 10, 30)
    lines = [
        ["Gold"],
        [],
        [None, "Time", "From", "To", "Amount"],
        [None, when, "007", 7, 0.1 + 0.2],
    ]
    lines += [[], [None, when.date().replace(day=2), "007", 7, 1.234]]
    path = workbook(tmp_path / "book.xlsx", Notes=[["Ask me"]], Journal=lines)
    for input_ in ({}, {"decimal_mark": ","}, {"sheet": "Journal"}):
        got = ledgerlib.load(path, config={"input": input_}).history(account="7")
        assert list(got.delta) == [Decimal("0.3"), Decimal("1.234")]
        assert got.time[0] == when.replace(tzinfo=UTC)
        assert got.origin[1] == "book.xlsx (Journal), row 6"
    with pytest.raises(InputError, match="Did you mean 'Journal'"):
        rows(path, sheet="journl")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (["ann", "#DIV/0!"], "column delta: '#DIV/0!' is not a number"),
        ([76561198012345678, 1], "column account: .* has lost digits"),
        ([1234567890123456, 1], "column account: .* has lost digits"),
    ],
)
def test_a_bad_cell_of_a_workbook(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        rows(workbook(tmp_path / "book.xlsx", Log=[["account", "delta"], line]))


def test_rows_keep_their_numbers_when_many_files_are_read_side_by_side(tmp_path, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    for day in range(9):
        lines = (f"p{day},{row}\n" for row in range(2, 30_002))
        (tmp_path / f"day{day}.csv").write_text("account,delta\n" + "".join(lines))
    journal = ledgerlib.load(tmp_path, config={"journal": {"one_sided": True}})
    found = journal.sql(
        "select account, delta, origin from postings where not implied order by seq"
    )
    assert found["delta"].tolist() == [*range(2, 30_002)] * 9
    expected = "day" + found["account"].str[1:] + ".csv, row " + found["delta"].astype(str)
    assert (found["origin"] == expected).all()
