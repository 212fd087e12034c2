"""The `start` notebook's own cells, with nobody there to answer."""

import pytest

from ledgerlib import InputError
from tests.journals import written
from tests.pages.cells import Run


def test_a_proved_log_gets_its_chart_and_config(tmp_path):
    written(tmp_path, log="who,n,left\nann,9,9\nann,-2,7\nbo,4,4\nann,-3,4\nbo,1,5\n")
    page = Run("start", source=tmp_path)
    assert len(page.charts) == 1
    assert "left chains for 100% of rows by who" in page.text
    assert 'delta = "n"' in page.text


def test_an_open_question_stops_the_run(tmp_path):
    written(tmp_path, log="player,type,amount\nann,credit,50\nann,debit,20\n")
    with pytest.raises(InputError, match="amount is never negative"):
        Run("start", source=tmp_path)
