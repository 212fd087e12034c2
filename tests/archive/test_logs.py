"""Several logs, expressions and filters from night to night."""

import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import errors, essence, written
from tests.sources.test_logs import ITEMS, SALES, SIGNED, STUDIO, TABLES, held, sales_config


def test_nights_of_several_logs_add_up_to_one_run(tmp_path):
    archive, header = tmp_path / "archive", ITEMS.splitlines()[1] + "\n"
    first = ledgerlib.nightly(written(tmp_path / "1", **TABLES), archive=archive, config=STUDIO)
    assert errors(first) == []
    cancel = "    5,2026-03-02 10:30:00,t7,ann,sword,1,cancel,L1\n"
    tonight = written(tmp_path / "2", items=header + cancel)
    second = ledgerlib.nightly(tonight, archive=archive, config=STUDIO)
    assert "Added 1 row to the archive." in second.notes
    whole = written(tmp_path / "whole", **TABLES | {"items": ITEMS + cancel})
    whole = ledgerlib.load(whole, config=STUDIO)
    assert essence(errors(second)) == essence(errors(whole.verify())) != []
    reopened = ledgerlib.load(archive)
    query = "select * exclude (origin) from postings order by seq, leg"
    assert reopened.sql(query).equals(whole.sql(query))
    assert reopened.sql("select name from names order by 1").name.tolist() == ["Ann", "Bo"]


@pytest.mark.parametrize(
    "changed",
    [
        sales_config(SIGNED.replace("debit", "Debit")),
        sales_config(where="status = 'Done'"),
        sales_config("number(id)", where=None),
        sales_config(keep=["tier"]),
    ],
)
def test_a_change_to_what_stored_rows_mean_is_refused(tmp_path, changed):
    export, archive = written(tmp_path / "export", sales=SALES), tmp_path / "archive"
    ledgerlib.nightly(export, archive=archive, config=sales_config())
    with pytest.raises(InputError, match="start a new archive"):
        ledgerlib.nightly(export, archive=archive, config=changed)


def test_players_under_other_columns_must_be_sent_again(tmp_path):
    archive, export = tmp_path / "archive", written(tmp_path / "all", **TABLES)
    ledgerlib.nightly(export, archive=archive, config=STUDIO)
    config = STUDIO | {"players": STUDIO["players"] | {"keep": ["rank"]}}
    with pytest.raises(InputError, match="players was read with other columns"):
        ledgerlib.nightly(export / "wallet.csv", archive=archive, config=config)
    ledgerlib.nightly(export, archive=archive, config=config)
    flows = ledgerlib.load(archive).economy.flows("gold", split="rank")
    assert flows.groupby("rank").faucet.sum().tolist() == [100, 5]


def test_the_same_expression_spelt_otherwise_carries_on(tmp_path):
    export, archive = written(tmp_path / "export", sales=SALES), tmp_path / "archive"
    short = sales_config()
    before = held(ledgerlib.nightly(export, archive=archive, config=short).journal)
    columns = sales_config(f"({SIGNED.replace(' ', '')}) -- signed")["columns"]
    long = {"logs": [{"files": "sales*", "columns": columns, **short["journal"]}]}
    report = ledgerlib.nightly(export, archive=archive, config=long)
    assert "Added 0 rows to the archive." in report.notes
    assert held(report.journal) == before
