import ledgerlib
from tests.forensics.games import amounts, found, game, pay
from tests.journals import DATA

CAPS = {"caps": {"unique/*": 1, "unique/pair": 2}}


def drop(ref, player, item="unique/crown"):
    return pay(ref, "world/loot", player, 1, item)


def test_a_second_crown_in_the_real_balance_table():
    config = {"caps": {"items/unique/*": 1}}
    assert found(ledgerlib.load(DATA / "vixen/clean/csv", config=config), "oversupply") == []
    report = ledgerlib.load(DATA / "vixen/faulty/csv", config=config).verify()
    [finding] = [each for each in report.findings if each.check == "oversupply"]
    assert (finding.asset, finding.expected, finding.found) == ("items/unique/crown-of-ash", 1, 2)
    assert "Zoëmund" in finding.message
    assert finding.cause


def test_a_second_drop_is_found_even_once_it_is_gone():
    melt = pay("melt:1", "bob", "world/forge", 1, "unique/crown")
    journal = game(drop("loot:1", "ann"), drop("loot:2", "bob"), melt, config=CAPS)
    [finding] = found(journal, "oversupply")
    assert (finding.ref, finding.found) == ("loot:2", 2)
    assert amounts(journal.forensics.trace(finding=finding.id)) == {"world/forge": 1}


def test_trading_replacing_and_an_exception_stay_within_the_cap():
    journal = game(
        drop("loot:1", "ann"),
        pay("gift:1", "ann", "bob", 1, "unique/crown"),
        pay("melt:1", "bob", "world/forge", 1, "unique/crown"),
        drop("loot:2", "cat"),
        drop("loot:3", "ann", "unique/pair"),
        drop("loot:4", "bob", "unique/pair"),
        config=CAPS,
    )
    [check] = journal.verify(only="oversupply").checks
    assert (check.status, check.examined) == ("passed", 2)


def test_an_item_claimed_twice_is_one_cause():
    journal = game(
        drop("loot:1", "ann"),
        pay("send:m1", "ann", "world/mail", 1, "unique/crown"),
        pay("claim:m1", "world/mail", "bob", 1, "unique/crown"),
        pay("return:m1", "world/mail", "ann", 1, "unique/crown"),
        config=CAPS,
    )
    [(root, consequences)] = journal.verify().causes()
    assert root.facts["parcel"] == "m1"
    assert sorted(each.check for each in consequences) == ["overdraft", "oversupply"]
