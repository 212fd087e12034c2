"""What to say of a table that is not recognised, or that lacks a column."""

import json
import re
from difflib import get_close_matches

from ledgerlib.core.errors import InputError
from ledgerlib.reading.parts import Part, column_key
from ledgerlib.reading.schema import Table
from ledgerlib.sources.table.mapping import SHAPES

_SYNONYMS = {
    "seq": "sequence id line",
    "ref": "reference txn tx transaction transactionhash op order",
    "time": "timestamp createdat createtime created datetime date ts at .*timestamp",
    "from": "sender payer",
    "to": "receiver recipient payee",
    "account": "user player wallet character owner",
    "delta": "change amount value quantity qty",
    "asset": "currency coin token resource item",
    "kind": "reason category type",
    "balance": "balanceafter newbalance after",
    "memo": "note notes description detail",
}


def guesses(part: Part) -> dict[str, str]:
    """Our names for those of a part's columns that look familiar. Only ever a proposal."""
    guessed: dict[str, str] = {}
    for name, words in _SYNONYMS.items():
        for word in (name, *words.split()):
            free = [header for header in part.headers if header not in guessed.values()]
            for header in free:
                if re.fullmatch(f"{word}(id|name|address)?", column_key(header).replace("_", "")):
                    guessed.setdefault(name, header)
    if "from" in guessed and "to" in guessed:
        guessed.pop("account", None)
        return {"amount" if name == "delta" else name: h for name, h in guessed.items()}
    return {name: header for name, header in guessed.items() if name not in ("from", "to")}


def unrecognised(part: Part) -> InputError:
    """The refusal of a part that is no known table, with a config that might make it one."""
    if part.problem or not part.headers:
        return InputError(part.problem or f"{part.label} is empty.")
    guessed = guesses(part)
    shape = SHAPES["from" in guessed]
    absent = next((name for name in shape[::-1] if name not in part.columns), shape[-1])
    proposed = dict.fromkeys(shape, "...") | guessed
    lines = [f"{name} = {json.dumps(h, ensure_ascii=False)}" for name, h in proposed.items()]
    if "account" in shape:
        lines += ["", "[journal]", "# one_sided = true  # if no row gives the other side"]
    return InputError(
        f"{part.label} has no column for `{absent}`. {_has(part)}\n"
        "Name them in a config, and give it with --config. Check these guesses:\n\n[columns]\n"
        + "\n".join(lines)
    )


def lacking(part: Part, table: Table, why: str = "") -> InputError:
    """The refusal of a part that should be this table."""
    if part.problem or not part.headers:
        return InputError((part.problem or f"{part.label} is empty.") + why)
    header = table.header((table.missing(part.columns) or table.required)[0])
    nearest = get_close_matches(header, part.headers, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"{part.label} has no column `{header}`.{hint} {_has(part)}{why}")


def _has(part: Part) -> str:
    return f"Its columns are {', '.join(filter(None, part.headers))[:600]}."
