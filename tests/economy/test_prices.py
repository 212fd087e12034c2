from math import sqrt

import pytest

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
