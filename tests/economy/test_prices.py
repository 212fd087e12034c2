from math import sqrt

import pandas as pd
import pytest

import ledgerlib
from tests.journals import written

GOLD = {"economy": {"currency": "gold"}}


def sale(day, item, quantity, value):
    legs = f"ann {item} {quantity}, bob {item} -{quantity}, ann gold -{value}, bob gold {value}"
    return f"{day} trade:{item}{day}-{value} {legs}"


def test_only_plain_swaps_give_prices(ledger_of):
    text = """
        1 trade:1 ann ore 2, bob ore -2, ann gold -21, bob gold 20, world/fee gold 1
        1 trade:2 ann ore 1, bob ore -1, ann gold -9, bob gold 9
        1 buy:1 ann ore 4, world/v ore -4, ann gold -60, world/v gold 60
        1 sell:1 ann ore -2, world/v ore 2, ann gold 6, world/v gold -6
        1 bundle:1 ann ore 1, bob ore -1, ann gem 1, bob gem -1, ann gold -99, bob gold 99
        1 craft:1 ann ore -3, world/c ore 3, ann gem 1, world/c gem -1, ann gold -5, world/c gold 5
        1 mail:1 ann ore -1, world/mail ore 1, ann gold -3, world/post gold 3
        1 quest:1 ann ore 1, world/q ore -1, ann gold 50, world/q gold -50
        1 gift:1 ann ore 1, bob ore -1, ann gold 7, bob gold -7
    """
    assert ledger_of(text, GOLD).economy.prices().values[:, 1:].tolist() == [
        ["ore", "players", 2, 3, 30, 10],
        ["ore", "vendor buys", 1, 2, 6, 3],
        ["ore", "vendor sells", 1, 4, 60, 15],
    ]


def test_the_index_chains_over_the_items_in_both_periods(ledger_of):
    sales = [(1, "ore", 10, 100), (1, "gem", 1, 50), (2, "ore", 5, 100), (2, "gem", 2, 100)]
    sales += [(3, "egg", 1, 999), (4, "ore", 1, 30), (4, "egg", 1, 1)]
    index = ledger_of("\n".join(sale(*each) for each in sales), GOLD).economy.price_index()
    second = 100 * sqrt(250 / 150 * 200 / 150)
    assert index["period"].tolist() == ["2026-03-01", "2026-03-02", "2026-03-04"]
    assert index["index"].tolist() == pytest.approx([100, second, second * 1.5])


def test_no_swaps_no_prices(ledger_of):
    economy = ledger_of("1 loot:1 world/loot gold -1, ann gold 1").economy
    assert economy.prices().empty
    assert economy.price_index().empty


def log_of(text, **config):
    """A one-sided log from lines of `KIND account asset delta, ...`, each a transaction."""
    rows = [
        (f"2026-03-01 10:{n:02}", f"t{n}", line.split()[0], *leg.split())
        for n, line in enumerate(text.strip().splitlines())
        for leg in line.split(maxsplit=1)[1].split(",")
    ]
    log = pd.DataFrame(rows, columns=["time", "ref", "kind", "account", "asset", "delta"])
    return ledgerlib.load(log, config={"journal": {"one_sided": True}, **config}).economy


def test_an_auction_in_a_one_sided_log_is_not_averaged_with_the_vendor():
    text = """
        buy ann gold -5, ann herb 1
        buy ann gold -10, ann herb 1, guild gold 1
        list bob herb -1, bob gold -2
        auction ann gold -100, ann herb 1, bob gold 95
        order bob herb -2, bob gold 190, ann gold -200
    """
    assert log_of(text).prices("gold").values[:, 2:].tolist() == [
        ["players", 2, 3, 300, 100],
        ["vendor sells", 2, 2, 15, 7.5],
    ]


@pytest.mark.parametrize(
    ("legs", "price"),
    [
        ("house ore -2, ann ore 2, ann gold -40, bob gold 38, world/fee gold 2", 20),
        ("house ore -2, ann ore 2, ann gold -40, house gold 40", 20),
        ("house ore -2, ann ore 2, house gold -50, ann gold 10, bob gold 38, world/f gold 2", 20),
        ("house ore -2, ann ore 2, ann gold -40, house gold -5, bob gold 45", 20),
        ("bob ore -2, house ore 2, house gold -40, bob gold 40", 20),
        ("bob ore -2, house ore 2, bob gold -5, house gold 5", None),
        ("house ore -2, bob ore 2, house gold -5, bob gold 5", None),
        ("house ore -2, bob ore 2, bob gold -3, world/fee gold 3", None),
    ],
    ids=["buyout", "paid later", "bid", "deposit back", "order", "listing", "expiry", "cancelled"],
)
def test_sales_through_escrow(ledger_of, legs, price):
    config = GOLD | {"accounts": {"escrow": ["house"]}}
    found = ledger_of(f"1 auction:1 {legs}", config).economy.prices()[["market", "price"]]
    assert found.values.tolist() == ([["players", price]] if price else [])


def test_an_exchange_of_currencies_is_no_sale():
    text = """
        gem_exchange ann gems -1, ann gold 100
        shop ann tokens -1, ann gold 7
        shop ann ore -1, ann gold 3
        exchange-buy ann gold -9, ann silk 1, bob gold 9
    """
    assert log_of(text).prices("gold")["item"].tolist() == ["ore", "silk", "tokens"]
    told = log_of(text, economy={"currencies": ["tokens", "absent"]})
    assert told.prices("gold")["item"].tolist() == ["ore", "silk"]


def test_a_refund_is_no_sale_to_the_vendor(tmp_path):
    rows = """
        ref,account,asset,delta,kind,related_ref
        q,ann,gold,500,quest,
        a,ann,gold,-120,shop,
        a,ann,net,1,shop,
        b,ann,gold,120,refund,a
        b,ann,net,-1,refund,a
    """
    journal = ledgerlib.load(written(tmp_path, log=rows), config={"journal": {"one_sided": True}})
    assert list(journal.economy.prices("gold", by="all")["market"]) == ["vendor sells"]
