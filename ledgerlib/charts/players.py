"""Charts of segments, progression and experiments, from the frames of `journal.economy`."""

import altair as alt
import pandas as pd

from ledgerlib.charts import shapes, style
from ledgerlib.charts.shapes import Drawing, asset_of, caveats, each_segment
from ledgerlib.core.markup import note
from ledgerlib.core.text import cell, short

_SIDES = {"faucet": style.FAUCET, "sink": style.SINK}
_VERDICTS = {"differs": style.SERIES[6], "could be chance": "#8c959f"}
_AGE = "days since the first posting"
_FEWEST_PLAYERS = 5


def segments(totals: pd.DataFrame, most: int = 20) -> Drawing:
    """`Economy.supply(by="all", split=...)`: what a player of each segment earned and spent."""
    asset, split = asset_of(totals), totals.attrs["split"]
    rows = totals[totals["active_holders"] > 0].nlargest(most, "active_holders").sort_index()
    if rows.empty:
        return note(f"No player's {asset} moved in this period.")
    each = rows[list(_SIDES)].astype(float).div(rows["active_holders"], axis="index")
    each = each.assign(sink=-each["sink"], name=rows[split].astype(str))
    nets = zip(each["name"], each["faucet"] + each["sink"], strict=True)
    labels = {name: f"net {short(net, '+')}" for name, net in nets}
    notes = [f"The {most} largest of {len(totals):,}."] if len(totals) > most else []
    heading = f"Faucets and sinks for each player, by {split}"
    values = each.melt("name", var_name="series")
    return shapes.bars(values, labels, heading, asset, *notes, *caveats(totals), colours=_SIDES)


def activity(flows: pd.DataFrame, name: str) -> Drawing:
    """`Economy.flows(split=...)`: one activity over time, with a line for each segment."""
    asset, split, by = asset_of(flows), flows.attrs["split"], flows.attrs["by"]
    if (rows := shapes.dated(flows[flows["activity"] == name])).empty:
        return note(f"No entry of {name} has a time, so there is no chart over time.")
    sums, _ = style.top_and_other(rows, split, ["net"], ["day"])
    is_sink = sums["net"].astype(float).sum() < 0
    values = sums.assign(series=sums[split], value=-sums["net"] if is_sink else sums["net"])
    heading = f"{'Taken' if is_sink else 'Paid'} by {name}, by {split}"
    colours = style.colours_of(list(dict.fromkeys(values["series"])))
    return shapes.lines(values, heading, f"{asset} a {by}", *caveats(flows), colours=colours)


@each_segment
def progress(stages: pd.DataFrame) -> Drawing:
    """`Economy.progress`: the wallet with its middle half, and earning against spending."""
    asset, over = asset_of(stages), stages.attrs["over"]
    rows = stages.assign(step=pd.to_numeric(stages[over], errors="coerce")).dropna(subset="step")
    if len(rows := rows[rows["players"] >= _FEWEST_PLAYERS]) < 2:
        return note(f"A chart needs two values of {over} that are numbers, with five players each.")
    axis = _AGE if over == "age" else over
    notes = ["The band holds the middle half of the players.", *caveats(stages)]
    if hidden := len(stages) - len(rows):
        notes.append(f"Not drawn: {hidden:,} with no number, or under {_FEWEST_PLAYERS} players.")
    medians = rows.assign(series="median", value=rows["median"])
    wallet = shapes.lines(medians, f"The median wallet, by {over}", asset, *notes, over=axis)
    sides = rows.melt("step", list(_SIDES), "series")
    heading, colours = f"Faucets and sinks for each player, by {over}", list(_SIDES.values())
    # Players pile up at a level cap, and their flows with them.
    log = bool(rows["faucet"].max() > 20 * rows["faucet"].median() > 0)
    panels = [
        shapes.banded(wallet, rows[["step", "p25", "p75"]], "p25", "p75", style.SERIES[0]),
        shapes.lines(sides, heading, asset, colours=colours, over=axis, log=log),
    ]
    return alt.VConcatChart(vconcat=panels, resolve=shapes.OWN_COLOURS)


def time_to_afford(shares: pd.DataFrame) -> Drawing:
    """`Economy.time_to_afford`, with a line for each segment of a split."""
    if len(shares) < 2:
        return note("No player began in this period and was seen for more than a day.")
    split, price = shares.attrs.get("split"), price_of(shares)
    names = shares[split].astype(str) if split else "everyone"
    values = shares.assign(step=shares["age"], series=names, value=100 * shares["share"])
    drawn, notes = values["series"].unique()[: len(style.SERIES)], caveats(shares)
    if len(drawn) < values["series"].nunique():
        notes.append(f"The first {len(drawn)} of {values['series'].nunique():,} segments.")
    values, heading = values[values["series"].isin(drawn)], f"Who had once held {price}"
    return shapes.lines(values, heading, "% of players", *notes, steps=True, over=_AGE)


def price_of(shares: pd.DataFrame) -> str:
    return f"{cell(shares.attrs['price'])} {asset_of(shares)}"


@each_segment
def experiment(results: pd.DataFrame, most: int = 24) -> Drawing:
    """`Economy.experiment`: each difference and its interval, as a share of the first group's."""
    if (rows := ranked_differences(results).head(most)).empty:
        return note("There are too few players in these groups to compare them.")
    first = results["group"].iloc[0]
    size = (rows["per_player"] - rows["difference"]).abs()
    ends = {f"{end}_share": (rows[end] / size).clip(-1, 1) for end in ("difference", "low", "high")}
    names = rows["activity"] + ": " + rows["group"].astype(str)
    verdicts = (rows["certainty"] > 1).map(dict(zip((True, False), _VERDICTS, strict=True)))
    figures = [short(difference, "+") for difference in rows["difference"]]
    rows = rows[["difference", "low", "high"]].assign(**ends, name=names, verdict=verdicts)
    rows = style.plottable(rows.assign(figure=figures).fillna(0), "difference", "low", "high")
    axis = alt.Axis(title=f"change in net, as a share of {first}'s", format="+%", tickCount=5)
    palette = alt.Scale(domain=list(_VERDICTS), range=list(_VERDICTS.values()))
    base = alt.Chart().encode(
        alt.Y("name:N", scale=alt.Scale(domain=list(names)), axis=shapes.row_axis()),
        alt.Color("verdict:N", scale=palette, legend=alt.Legend(title=None, orient="top")),
    )
    tips = [alt.Tooltip("name:N", title="Name")]
    tips += map(style.amount_tip, ("difference", "low", "high"))
    layers = [
        alt.Chart().mark_rule(color=style.GREY).encode(x=alt.datum(0)),
        base.mark_bar(size=3).encode(
            alt.X("low_share:Q", axis=axis), x2="high_share", tooltip=tips
        ),
        base.mark_circle(size=70, opacity=1).encode(x="difference_share:Q"),
        base.mark_text(align="left", x="width", dx=10).encode(text="figure:N"),
    ]
    heading = shapes.title(
        f"Net {asset_of(results)} for each player, against {results.attrs['column']} {first}",
        "Left of zero, players end with less. A line is a 95% interval, cut at 100%.",
        *caveats(results),
    )
    return alt.LayerChart(
        data=rows, layer=layers, title=heading, width=shapes.BAR_WIDTH, height=22 * len(rows)
    )


def ranked_differences(results: pd.DataFrame) -> pd.DataFrame:
    """An experiment's comparisons, clearest first. A `certainty` above 1 misses zero."""
    rows = results.dropna(subset="low")
    certainty = rows["difference"].abs() / (rows["high"] - rows["difference"])
    rows = rows.assign(certainty=certainty.fillna(0))
    return rows.sort_values("certainty", ascending=False, kind="stable")
