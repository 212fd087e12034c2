"""What the `players` page starts with and says, from the frames of `journal.economy`."""

import pandas as pd

from ledgerlib.charts.players import price_of, ranked_differences
from ledgerlib.core.text import count, short
from ledgerlib.economy.analyses import Economy

_EXPERIMENT = r"variant|experiment|treatment|(?:^|_)(?:ab|arm|test)(?:_|$)"
_FEW = 12


def suggested(columns: pd.DataFrame) -> dict[str, str]:
    """From `Economy.columns`, where the controls `split`, `over` and `variant` start."""
    own = columns[~columns["column"].isin(["age", "joined"])]
    few, names = own["values"].between(2, _FEW), own["column"]
    is_experiment = names.str.contains(_EXPERIMENT, case=False)
    return {
        "split": next(iter(names[few & ~is_experiment & ~own["numeric"]]), "joined"),
        "over": next(iter(names[own["numeric"] & (own["values"] > 2) & ~is_experiment]), "age"),
        "variant": next(iter(names[few & is_experiment]), ""),
    }


def a_high_price(wealth: pd.DataFrame) -> str:
    """From `Economy.wealth`, a round sum that about a quarter of the holders have."""
    held = max(float(wealth["p75"][0] or 0), 1)
    return str(int(float(f"{held:.1g}")))


def currencies(economy: Economy, asset: str) -> list[str]:
    """The asset and, if it is the main currency, the config's second: either may be on trial."""
    named = economy.tables.config.economy.currencies if asset == economy.asset() else ()
    known = set(economy.assets()["asset"])
    return [asset, *(name for name in named if name in known - {asset})][:2]


def extremes(totals: pd.DataFrame) -> str | None:
    """The segments of `Economy.supply(by="all", split=...)` that gain most and least."""
    if len(rows := totals.dropna(subset="net_per_holder")) < 2:
        return None
    split, (least, *_, most) = totals.attrs["split"], rows["net_per_holder"].sort_values().index
    high, low = (
        f"{rows[split][at]} ({short(rows['net_per_holder'][at], '+')}, over "
        f"{count(rows['active_holders'][at], 'player')})"
        for at in (most, least)
    )
    asset = totals.attrs["asset"]
    return f"By {split}, a player's net {asset} is highest in {high} and lowest in {low}."


def waiting(shares: pd.DataFrame) -> str | None:
    """`Economy.time_to_afford` in a sentence."""
    if shares.empty:
        return None
    price, last = price_of(shares), shares.iloc[-1]
    if len(half := shares["age"][shares["share"] >= 0.5]):
        return f"Half the players have held {price} within {count(int(half.iloc[0]), 'day')}."
    days = count(int(last["age"]), "day")
    return f"After {days}, {last['share']:.0%} of players have held {price}."


def differences(results: pd.DataFrame, most: int = 4) -> str:
    """The comparisons of `Economy.experiment` whose intervals miss zero."""
    rows, said = ranked_differences(results), []
    for row in rows[rows["certainty"] > 1].head(most).to_dict("records"):
        first = row["per_player"] - row["difference"]
        is_sink = first + row["per_player"] < 0
        more = "more" if (row["difference"] < 0) == is_sink else "less"
        share = f" ({abs(row['difference'] / first):.0%})" if first else ""
        low, high = sorted(map(abs, (row["low"], row["high"])))
        said.append(
            f"In {results.attrs['column']} {row['group']}, {row['activity']} "
            f"{'takes' if is_sink else 'pays'} {short(abs(row['difference']))}{share} {more} "
            f"{results.attrs['asset']} a player than in {results['group'].iloc[0]}, and the truth "
            f"is probably {short(low)} to {short(high)}."
        )
    if not said:
        return f"No difference in {results.attrs['asset']} is more than chance could make."
    return " ".join([*said, f"That is out of {count(len(rows), 'comparison')}."])
