"""What headers and cells suggest. A name breaks a tie or raises a question, and proves nothing."""

import re

_MONEY = "gold|gems?|coins?|silver|credits|cash|chips|diamonds?|crystals?|points|tokens|tickets|xp"
_HOLDER = "account|player|user|char(acter)?|wallet|owner|member|customer|holder|avatar"
_ID = "(_?(id|identifier|uuid|key|address|no))?"
# For each role, patterns from the surest to the weakest.
_ROLES = {
    "seq": "seq(uence)?(_no|_number)? id|line (.*_)?(event|log|ledger|row|entry|record)_id",
    "ref": "ref|idempotency_key (txn?|trans(action)?|op(eration)?)_?(id|hash|uuid|ref) "
    "ref(erence)?(_id)? id|uuid|event_id",
    "id": "(.*_)?(id|index|no|number|key|hash)|unnamed_0",
    "time": "time|timestamp|ts (event|created?|occurred|block|unix|txn?|transaction)_?"
    "(at|ts|time|timestamp|date) (.*_)?(time|timestamp|datetime|date|ts|at|day)(_utc|_ms)?",
    "account": f"({_HOLDER}){_ID}|uid ({_HOLDER})_?(nick)?name .*_({_HOLDER})_id",
    "from": f"(from|sender|payer|source|src)(_({_HOLDER}))?{_ID}",
    "to": f"(to|receiver|recipient|payee|target|dest(ination)?|dst)(_({_HOLDER}))?{_ID}",
    "asset": "(asset|currency|coin|token|resource|commodity)(_(code|type|name|symbol|id|address))? "
    ".*_currency|symbol",
    "item": "item(_?(id|name|code|type|string))?|sku|reward",
    "delta": "delta|change|net(_amount)? (.*_)?(delta|change|net)|(delta|change|net)_.*",
    "amount": f"amount|value|amt quantity|qty|count .*_amount|amount_.* (.*_)?({_MONEY})",
    "quantity": "(.*_)?(quantity|qty|count)(_.*)?",
    "charge": "(.*_)?(fees?|tax|commission|rake|price|cost|bonus)(_.*)?",
    "price": "(.*_)?price(_.*)?",
    "before": "(.*_)?(before|old|prev).*",
    "gain": "(.*_)?(credit|faucet|earned|income|inflow|received)(_.*)?",
    "loss": "(.*_)?(debit|sink|spent|expense|outflow|paid)(_.*)?",
    "balance": "(.*_)?(after|new_?balance.*)(_.*)? (?!.*(before|old|prev))(.*_)?balance(_.*)?",
    "kind": "kind (.*_)?reason(_code)? (.*_)?(category|source|action|activity|method) "
    "(.*_)?type|(event|entry|action)(_name)?|description",
    "status": "(.*_)?(status|state|success(ful)?|result|outcome|error|failure)(_(code|message))? "
    "(is_)?(failed|cancell?ed|reverted|reversed|refunded|void(ed)?|deleted|test)(_at)?",
    "memo": "memo (.*_)?(details?|notes?|description|comment)",
    "actor": "actor (issued|created|granted)_by",
    "name": "name (display|nick|screen|player|character|user)_?name",
    "test": "(is_)?(test|qa|internal|staff|admin)(_(account|user))?",
    "attribute": "(.*_)?(country|region|platform|os|level|group|variant|version|server|cohort)",
    "personal": ".*(name|mail|phone|address|birth|gender|passw|secret|city|postal|device_id).* "
    "(.*_)?(ip|dob|age|sex|zip|lat|lon|lng|latitude|longitude|idfa|ssn|card|by|race|religion)"
    "(_.*)?",
    "money": f"(.*_)?({_MONEY})",
    # These are for cells.
    "currency": f"{_MONEY}|usd|eur|wood|stone|mana|energy|(soft|hard|premium)(_currency)?",
    "outgoing": "(.*_)?(debit|dr|spend|spent|sink|withdraw(al)?|out|expense|deduct|remove)(_.*)?",
    "spending": ".*(buy|purchase|bet|fee|tax|repair|upgrade|craft|pay(ment)?$|sent|loss|redeem).*",
    "undone": "(.*_)?(fail(ed|ure)?|pending|cancell?ed|reverted|rejected|declined|error|void)",
    "world": r"(system|npc)_.* (system|bank|house|server|world|mint|treasury|shop|admin)_?\d*",
}


def rank(text: str, role: str) -> int:
    """How strongly a header or a cell suggests the role, from 0 for not at all."""
    words = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text[:80])).strip("_")
    patterns = _ROLES[role].split()
    fitting = (at for at, each in enumerate(patterns) if re.fullmatch(each, words.lower()))
    return len(patterns) - next(fitting, len(patterns))


def suggests(text: str, *roles: str) -> bool:
    return any(rank(text, role) for role in roles)


class Likely(frozenset[str]):
    """These headers, and any that a log might have. Readers pass over a table with none."""

    def __contains__(self, header: object) -> bool:
        roles = ("account", "time", "balance", "delta", "seq", "ref", "asset", "from", "to")
        return super().__contains__(header) or suggests(str(header), *roles)


def series(name: str) -> str:
    """What the names of a series of files share: all but their numbers."""
    return re.sub(r"[0-9a-f-]*\d[0-9a-f-]*", "#", name)


def subject(header: str) -> str:
    """What an amount is of, such as the gold of `gold_change` or `changeset.gold`."""
    return re.sub(r"(?i)^.*\.|[ _]?(delta|change|amount|net)(?![a-z])[ _]?", "", header) or header
