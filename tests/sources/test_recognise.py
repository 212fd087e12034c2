import gzip
import io
import shutil
import subprocess
import sys
import zipfile

import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import DATA, written

LOG = "ref,time,account,asset,delta,balance\nr,2026-01-01,ann,gold,0,0\n"
LINE = b'{"ref": "r", "account": "ann", "delta": 0}\n'
STRANGERS = {
    "notes.csv": "Who,What\nZoë,asked\nragged\n".encode("cp1252"),
    "findings.csv": b"id,check,severity,ref,account,asset,expected,found,message,rows,cause\n",
    "findings.json": b'{"verdict": "pass", "findings": [{"ref": "r", "account": "a"}]}',
    "settings.json": b'{"theme": "dark", // a comment\n}',
    "oops.json": b"{not json",
    "query.sql": b"select * from live_ledger;",
    "schema.sql": b"CREATE TABLE t (id serial, tags text[] DEFAULT '{}'::text[]);",
    "Thumbs.db": b"\xd0\xcf\x11\xe0",
    "README.md": b"# Export",
}


def postings(source):
    return len(ledgerlib.load(source).history())


@pytest.mark.parametrize(("name", "data"), [("log.csv", LOG.encode()), ("log.jsonl", LINE)])
def test_strangers_are_left_out_with_a_note(tmp_path, name, data):
    for file, content in (STRANGERS | {name: data}).items():
        (tmp_path / file).write_bytes(content)
    assert postings(tmp_path) == 1
    assert "Left out 9 files" in ledgerlib.load(tmp_path).notes[0]


@pytest.mark.parametrize("system", ["vixen", "pithy"])
def test_the_lists_of_faults_are_no_tables(system):
    folder = DATA / system / "faulty"
    assert postings(folder) == postings(folder / "csv")


@pytest.mark.parametrize(
    ("good", "name", "data"),
    [
        ("jan.csv", "feb.csv", LOG.replace("delta", "change").encode()),
        ("jan.csv", "feb.csv", LOG.split("\n", 1)[1].encode()),
        ("jan.csv", "feb.csv", LOG.encode("utf-16")),
        ("jan.csv", "feb.csv", b""),
        ("jan.csv", "feb.csv", LOG[:7].encode()),
        ("jan.csv", "feb.csv.gz", gzip.compress(LOG.encode())[:30]),
        ("jan.csv", "feb.csv.zst", b"(\xb5/\xfd"),
        ("jan.csv", "feb.parquet", b"PAR1"),
        ("day-1.csv", "day-2.csv", b"<html>502 Bad Gateway</html>"),
        ("day=1/part.csv", "day=2/part.csv", b"access denied"),
        ("jan.jsonl", "feb.jsonl", LINE + LINE[:20]),
        ("jan.jsonl", "feb.jsonl", LINE[:4]),
        ("jan.jsonl", "feb.jsonl", b""),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_part_stops_the_run(tmp_path, good, name, data):
    for file, content in ((good, LINE if "json" in good else LOG.encode()), (name, data)):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_bytes(content)
    with pytest.raises(InputError, match=f"^{name}"):
        ledgerlib.load(tmp_path)


@pytest.mark.parametrize("name", ["live_balance.csv", "live_ledger/2026/09/more.csv"])
def test_a_file_named_for_a_table_must_be_that_table(tmp_path, name):
    shutil.copy(DATA / "vixen/bridged/csv/live_ledger.csv.gz", tmp_path)
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("account,delta\nann,1\n")
    with pytest.raises(InputError, match=f"{name} has no column"):
        ledgerlib.load(tmp_path)


def test_our_own_balances_do_not_replace_the_games(tmp_path):
    shutil.copytree(DATA / "vixen/bridged/csv", tmp_path, dirs_exist_ok=True)
    written(tmp_path, balances="account,asset,balance,held\nann,gold,1,0\n")
    assert "ann" not in set(ledgerlib.load(tmp_path).sql("from stated_balances").account)


def test_a_folder_that_links_to_itself_is_read_once(tmp_path):
    (written(tmp_path, log=LOG) / "latest").symlink_to(tmp_path)
    assert len(ledgerlib.load(tmp_path).reading.files) == 1


def test_a_small_verify_is_light_and_may_write_into_its_folder(tmp_path):
    script = """import sys; from ledgerlib.cli import main
status = main(["verify", sys.argv[1], "--format", "csv"])
sys.exit(status or " ".join({"pandas", "numpy", "pyarrow", "pydantic"} & set(sys.modules)) or 0)"""
    with (written(tmp_path, log=LOG) / "findings.csv").open("w") as out:
        command = [sys.executable, "-c", script, tmp_path]
        done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def zipped(name, text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as file:
        file.writestr(name, text)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("february.zip", zipped("february.csv", LOG)),
        ("more.7z", b"7z"),
        ("february", LOG.encode()),
        ("february.gz", gzip.compress(LOG.encode())),
        ("february.txt", LOG.encode()),
        ("february.log", LINE.replace(b"{", b'{"time": 1, "asset": "a", ')),
        ("day2", b"s,2026-01-02,ann,gold,0,0"),
        ("000000_0", b"PAR1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_is_not_read_but_may_be_a_part_stops_the_run(tmp_path, name, data):
    (written(tmp_path, day1=LOG) / name).write_bytes(data)
    with pytest.raises(InputError, match=f"^{name}"):
        ledgerlib.load(tmp_path)


def test_every_other_file_that_is_not_read_is_named(tmp_path):
    others = {
        "LICENSE": b"MIT",
        "day1.png": b"\x89PNG",
        "export.zip": zipped("day1.csv", LOG),
        "screenshots.zip": zipped("one.png", ""),
    }
    for name, data in (others | {"_SUCCESS": b""}).items():
        (written(tmp_path, day1=LOG) / name).write_bytes(data)
    assert set(ledgerlib.load(tmp_path).reading.left_out) == set(others)


@pytest.mark.parametrize("given", [".", "data"])
@pytest.mark.parametrize(
    ("sign", "kind"),
    [("metadata/v2.metadata.json", "Iceberg"), (".hoodie/a", "Hudi"), ("_delta_log/0", "Delta")],
)
def test_a_lakehouse_table_is_refused(tmp_path, given, sign, kind):
    written(tmp_path / "data", log=LOG)
    (tmp_path / sign).parent.mkdir()
    (tmp_path / sign).write_text("{}")
    with pytest.raises(InputError, match=f"{kind} table"):
        ledgerlib.load(tmp_path / given)
