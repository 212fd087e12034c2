import gzip
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import DATA, errors

TABLE = "CREATE TABLE log (account text, delta integer, memo text);\n"
ROW = "INSERT INTO log VALUES('ann',5,'a;\nb');\n"
POSTGRESQL = """--
-- PostgreSQL database dump
--
CREATE FUNCTION public.pay() RETURNS void
    LANGUAGE sql
    AS $$
INSERT INTO public.log VALUES ('nobody', 1, 'not a row');
$$;
CREATE TABLE public.log (
    account text NOT NULL,
    "Delta" numeric(38,2),
    memo text,
    CONSTRAINT small CHECK (("Delta" <> 0))
);
{}
-- PostgreSQL database dump complete
"""
MEMO = "é', (\\\n);\n"
FIRST, SECOND = "('ann', 12345678901234567.89, 'é'', (\\\n);\n')", "('007', -1, NULL)"


def rows(folder, text, **config):
    (folder / "dump.sql").write_bytes(text.encode())
    journal = ledgerlib.load(folder / "dump.sql", config=config)
    found = journal.sql("select * from postings order by seq")
    return found[["account", "delta", "memo"]].fillna("").to_numpy().tolist()


@pytest.mark.parametrize(
    "data",
    [
        'COPY public.log (account, "Delta", memo) FROM stdin;\n'
        "ann\t12345678901234567.89\t\\303\\xa9', (\\\\\\n);\\012\n007\t-1\t\\N\n\\.",
        f"INSERT INTO public.log VALUES {FIRST};\nINSERT INTO public.log VALUES {SECOND};",
        f'INSERT INTO public.log (account, "Delta", memo) VALUES\n\t{FIRST},\n\t{SECOND}'
        " ON CONFLICT DO NOTHING;",
    ],
)
def test_pg_dump(tmp_path, data):
    expected = [["ann", Decimal("12345678901234567.89"), MEMO], ["007", -1, ""]]
    assert rows(tmp_path, POSTGRESQL.format(data)) == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_copied_lines_with_and_without_escapes_keep_their_order(tmp_path, line_end):
    memos = {150: (r"a\\N", r"a\N"), 420: (r"\\M", r"\M"), 421: (r"\t", "\t"), 600: ('"a', '"a')}
    cells = [memos.get(n, (r"\N", "")) for n in range(700)]
    block = "".join(f"ann\t{n + 1}\t{written}\n" for n, (written, _) in enumerate(cells))
    dump = POSTGRESQL.format(f"COPY public.log FROM stdin;\n{block}\\.").replace("\n", line_end)
    assert rows(tmp_path, dump) == [["ann", n + 1, memo] for n, (_, memo) in enumerate(cells)]


def test_two_pg_dumps_in_one_file_count_each_row_once(tmp_path):
    dump = POSTGRESQL.format("INSERT INTO public.log VALUES ('ann', 1, NULL);")
    assert rows(tmp_path, dump * 2, journal={"overlap": True}) == [["ann", 1, ""]]


def test_a_pg_dump_row_of_the_wrong_width(tmp_path):
    with pytest.raises(InputError, match="line 15: this row has 2 values"):
        rows(tmp_path, POSTGRESQL.format("INSERT INTO public.log VALUES ('ann', 1);"))
    with pytest.raises(InputError, match="line 16: this row has 4 values"):
        rows(tmp_path, POSTGRESQL.format("COPY public.log FROM stdin;\na\t1\tx\ty\nb\t2\n\\."))


VIXEN, PITHY = "vixen/clean/dump.sql.gz", "pithy/clean/export.sql.gz"


@pytest.mark.parametrize(
    ("name", "share"), [(VIXEN, 0.02), (VIXEN, 0.5), (VIXEN, 0.97), (PITHY, 0.1), (PITHY, 0.8)]
)
def test_a_real_dump_cut_anywhere_is_refused(tmp_path, name, share):
    text = gzip.decompress((DATA / name).read_bytes()).decode()
    cut = int(len(text) * share)
    for end in (cut, text.index("\n", cut) + 1):
        with pytest.raises(InputError, match=r"dump.sql( is cut short| cannot be read|, line)"):
            rows(tmp_path, text[:end])


def test_a_d1_dump_cut_outside_its_journal_does_not_pass(tmp_path):
    """Cut between two statements, it is just what `--table` writes."""
    lines = gzip.decompress((DATA / PITHY).read_bytes()).decode().splitlines(keepends=True)
    with pytest.raises(InputError, match="There is no journal"):
        rows(tmp_path, "".join(lines[:50]))
    (tmp_path / "dump.sql").write_text("".join(lines[:-50]), "utf-8")
    assert {finding.check for finding in errors(ledgerlib.load(tmp_path).verify())} == {"bad-hold"}


def test_the_shells_dump_needs_its_commit(tmp_path):
    start = f"PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n{TABLE}"
    assert rows(tmp_path, f"{start}{ROW * 30_000}COMMIT;\n") == [["ann", 5, "a;\nb"]] * 30_000
    with pytest.raises(InputError, match="cut short"):
        rows(tmp_path, start + ROW)


@pytest.mark.parametrize(
    "statement",
    [
        "ATTACH '{folder}/made.db' AS other; CREATE TABLE other.t (x);",
        "VACUUM INTO '{folder}/made.db';",
        "SELECT load_extension('{folder}/made');",
        "CREATE VIRTUAL TABLE v USING fts5(x);",
        "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT count(*) FROM n;",
        "INSERT INTO log VALUES('a', 1, zeroblob(900000000));",
    ],
)
def test_a_dump_can_only_fill_its_tables(tmp_path, statement):
    with pytest.raises(InputError, match=r"dump\.sql cannot be read"):
        rows(tmp_path, TABLE + ROW + statement.format(folder=tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["dump.sql"]


def test_a_dumps_triggers_do_not_fire(tmp_path):
    trigger = "CREATE TRIGGER t AFTER INSERT ON log BEGIN DELETE FROM log; END;\n"
    assert len(rows(tmp_path, TABLE + trigger + ROW)) == 1


def test_a_dump_that_runs_on_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("ledgerlib.reading.dumps.SECONDS_A_BATCH", 0.1)
    with pytest.raises(InputError, match="ran for over"):
        rows(tmp_path, TABLE + ROW * 100 + "SELECT count(*) FROM log, log, log, log, log, log;")


def test_a_live_sqlite_file_is_read_with_its_log_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "game.db")) as game:
        game.executescript(f"pragma journal_mode = wal; {TABLE}{ROW}")
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        assert list(ledgerlib.load(tmp_path).balances().balance) == [5]
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_sqlite_file_is_read_without_the_games_collations_unless_it_is_damaged(tmp_path):
    path = tmp_path / "game.db"
    with closing(sqlite3.connect(path)) as game:
        game.executescript(TABLE + ROW)
        damaged = bytearray(path.read_bytes())
        game.create_collation("own", lambda one, other: 0)
        game.executescript("CREATE INDEX by_name ON log (account COLLATE own);")
    assert list(ledgerlib.load(path).balances().balance) == [5]
    damaged[4096 + 4] = 0  # how many rows the table's page has
    path.write_bytes(damaged)
    with pytest.raises(InputError, match=r"game\.db is a damaged database"):
        ledgerlib.load(path)
