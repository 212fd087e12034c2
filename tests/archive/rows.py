"""A few lines of ledger for a night."""

HEADER = ["seq", "ref", "time", "account", "asset", "delta"]


def paid(seq, ref, amount, day="2026-03-01", to="ann"):
    legs = [("world/loot", -amount), (to, amount)]
    at = f"{day} 09:{seq:02}:00"
    return [
        dict(zip(HEADER, (seq + n, ref, at, account, "gold", delta), strict=True))
        for n, (account, delta) in enumerate(legs)
    ]


def gold(**balances):
    return [{"account": name, "asset": "gold", "balance": has} for name, has in balances.items()]


def seen(report):
    return sorted((f.check, f.severity, f.status) for f in report.findings)
