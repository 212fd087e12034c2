import pytest

import ledgerlib
from tests.checks.test_rules import FAIR, MANUAL, UNFAIR, export

pytestmark = pytest.mark.spark


def test_rules_exemptions_and_the_report_are_the_same_on_spark(spark, tmp_path):
    chargeback = "14,2026-09-02 10:00,c1,bo,gems,-900,chargeback,,\n"
    source = export(tmp_path, FAIR + UNFAIR + chargeback)
    config = MANUAL | {"journal": {"one_sided": True, "opening": "zero"}}
    only = ["overdraft", "one-grant-a-receipt", "soulbound"]
    here, there = (
        ledgerlib.load(source, config=config, engine=e).verify(only) for e in (None, spark)
    )
    assert len(here.findings) == 2
    assert "[exempt] excused 1 overdraft finding." in here.notes
    assert there.to_json() == here.to_json()
    assert there._repr_html_() == here._repr_html_()
