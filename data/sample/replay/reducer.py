"""The rules of the sample game, ported from the Luau reducer that wrote these records."""

from ledgerlib import Store

SHOP = {
    "Potion": ("Gold", 25),
    "Arrow": ("Gold", 2),
    "IronSword": ("Gold", 180),
    "Épée d'été": ("Gold", 420),
    "竜の卵": ("Gems", 40),
    "Cape": ("Gems", 15),
}


def whole(number):
    return type(number) in (int, float) and number >= 1 and number % 1 == 0


def add_item(state, item, count):
    have = state["Inventory"].pop(item, 0) + count
    if have > 0:
        state["Inventory"][item] = have
    return state if have >= 0 else None


def trade(state, op, sign):
    if "Gold" not in op and "Item" not in op:
        return None
    if "Gold" in op:
        if not whole(op["Gold"]) or (sign < 0 and op["Gold"] > state["Gold"]):
            return None
        state["Gold"] += sign * op["Gold"]
    if "Item" in op:
        return add_item(state, op["Item"], sign * op["Count"]) if whole(op.get("Count")) else None
    return state


def player(state, op):
    kind, amount, item, count = op["Kind"], op.get("Amount"), op.get("Item"), op.get("Count")
    if kind == "Earn" and whole(amount):
        state["Gold"] += amount
    elif kind in ("Spend", "Donate") and whole(amount) and amount <= state["Gold"]:
        state["Gold"] -= amount
    elif kind == "GrantItem" and isinstance(item, str) and whole(count):
        return add_item(state, item, count)
    elif kind == "BuyItem" and item in SHOP and whole(count):
        currency, price = SHOP[item]
        state[currency] -= price * count
        return add_item(state, item, count) if min(state["Gold"], state["Gems"]) >= 0 else None
    elif kind in ("Give", "Take"):
        return trade(state, op, 1 if kind == "Take" else -1)
    elif kind == "DailyReward" and whole(op.get("Day")) and op["Day"] > state["LastDaily"]:
        state["LastDaily"] = op["Day"]
        state["Gold"] += 20 + 15 * state["Level"]
    elif kind == "LevelUp" and state["Gold"] >= 100 * state["Level"]:
        state["Gold"] -= 100 * state["Level"]
        state["Level"] += 1
    elif kind == "BuyGems" and whole(op.get("Gems")):
        state["Gems"] += op["Gems"]
    elif kind == "SetProfile" and isinstance(op.get("Title"), str):
        state.update({name: op[name] for name in ("Title", "Avatar") if name in op})
    else:
        return None
    return state


def clan(state, op):
    kind, amount = op["Kind"], op.get("Amount")
    if kind == "Deposit" and whole(amount) and isinstance(op.get("Member"), str):
        state["Treasury"] += amount
        state["Donors"][op["Member"]] = state["Donors"].get(op["Member"], 0) + amount
    elif kind == "Payout" and whole(amount) and amount <= state["Treasury"]:
        state["Treasury"] -= amount
    elif kind == "Upgrade" and state["Treasury"] >= 250 * state["Tier"]:
        state["Treasury"] -= 250 * state["Tier"]
        state["Tier"] += 1
    elif kind == "SetMotto" and isinstance(op.get("Motto"), str):
        state["Motto"] = op["Motto"]
    else:
        return None
    return state


STORES = {
    "PlayerData": Store(
        default={"Gold": 100, "Gems": 0, "Level": 1, "LastDaily": 0, "Inventory": {}, "Title": ""},
        reduce=player,
        balance="Gold",
        assets={"Gold": "gold", "Gems": "gems", "Inventory.*": "items/*"},
        labels=("Source", "Sink"),
    ),
    "Clans": Store(
        default={"Treasury": 0, "Tier": 1, "Renown": 0, "Motto": "", "Donors": {}},
        reduce=clan,
        assets={"Treasury": "gold"},
    ),
}
