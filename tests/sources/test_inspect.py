"""`inspect` is right or it asks. Right is what a plain replay of the invented game gives."""

import random
import sqlite3
import tomllib
from collections import Counter
from contextlib import closing
from datetime import datetime, timedelta

import pandas as pd
import pytest

import ledgerlib
from ledgerlib import InputError, cli
from ledgerlib.sources.inspect import sample
from tests.journals import DATA, errors, saved, written

KINDS = {"quest": 1, "loot": 1, "shop": -1, "repair": -1}


def play(seed, rows=120, assets=("gold", "gems")):
    """A wallet log with every column that an export might have, and the true balances."""
    rng, have, log = random.Random(seed), Counter(), []
    while len(log) < rows:
        who, asset, kind = f"p{rng.randrange(6)}", rng.choice(assets), rng.choice([*KINDS])
        size, fee = rng.randint(5, 90), rng.choice([0, 0, 1, 3])
        net = KINDS[kind] * size - fee
        if have[who, asset] + net < 0:
            continue
        have[who, asset] += net
        log.append(
            {
                "id": len(log) + 1,
                "created_at": datetime(2026, 3, 1) + timedelta(minutes=len(log) // 2),
                "user_id": who,
                "currency": asset,
                "type": kind,
                "amount": net,
                "balance": have[who, asset],
                "country": ["DE", "JP"][int(who[1]) % 2],
                "gross": net + fee,
                "fee": fee,
            }
        )
    return pd.DataFrame(log), dict(have)


def balances(found):
    frame = found.journal.balances().query("not account.str.startswith('world/')")
    return {(row.account, row.asset): row.balance for row in frame.itertuples()}


def inspected(tmp_path, log, name="wallet.csv"):
    log.to_csv(tmp_path / name, index=False)
    return ledgerlib.inspect(tmp_path / name)


def first_answers(found):
    return found.answer({question: question.answers[0] for question in found.questions})


def asked(found):
    return [question.setting for question in found.questions]


def plain(log):
    return log.drop(columns=["gross", "fee"])


def unsigned(log):
    return plain(log).assign(amount=log.amount.abs())


def with_failures(log):
    log = plain(log).assign(status="ok")
    failed = log.iloc[::7].assign(status="no", amount=500)
    return (
        pd.concat([log, failed]).sort_index(kind="stable").assign(id=range(len(log) + len(failed)))
    )


def in_two_columns(log):
    sides = {"credit": log.amount.where(log.amount > 0), "debit": -log.amount.where(log.amount < 0)}
    return plain(log).drop(columns="amount").assign(**sides)


SHAPES = [
    plain,
    unsigned,
    with_failures,
    in_two_columns,
    lambda log: log,  # both a gross and a net amount
    lambda log: log.drop(columns="amount"),  # the fee comes off
    lambda log: plain(log).assign(before=log.balance - log.amount),
    lambda log: plain(log).assign(amount=-log.amount),
]


@pytest.mark.parametrize("seed", range(len(SHAPES) * 2))
def test_a_running_balance_proves_the_mapping_whatever_the_names_and_order(tmp_path, seed):
    log, have = play(seed)
    log, rng = SHAPES[seed // 2](log), random.Random(seed)
    log = rng.choice([log, log[::-1].drop(columns="id"), log.sample(frac=1, random_state=seed)])
    log = log[rng.sample(list(log), len(log.columns))]
    if seed % 2:
        log.columns = [f"x{at}" for at in range(len(log.columns))]
        log = log.replace({"gold": "a", "gems": "b"})
        have = {(who, "a" if asset == "gold" else "b"): n for (who, asset), n in have.items()}
    found = inspected(tmp_path, log)
    assert asked(found) == []
    assert balances(found) == have
    assert not errors(found.journal.verify())
    assert "chains for 100% of" in found.config


@pytest.mark.parametrize(
    ("shape", "question"),
    [
        (plain, None),
        (in_two_columns, None),
        (
            lambda log: unsigned(log).assign(
                type=(log.amount > 0).map(["debit", "credit"].__getitem__)
            ),
            "delta",
        ),
        (lambda log: log.drop(columns="amount").rename(columns={"gross": "amount"}), "delta"),
        (lambda log: with_failures(log).replace({"no": "failed"}), "where"),
        (lambda log: plain(log).rename(columns={"currency": "what"}), "asset"),
        (lambda log: plain(log).rename(columns={"user_id": "who"}), "account"),
    ],
)
def test_with_no_balance_a_doubt_is_asked_and_the_first_answer_fits(tmp_path, shape, question):
    log, have = play(1)
    found = inspected(tmp_path, shape(log).drop(columns="balance"))
    assert asked(found)[:1] == ([question] if question else [])
    assert balances(first_answers(found)) == have


def test_a_balance_from_before_each_row_does_not_turn_the_signs_round(tmp_path):
    log, have = play(2)
    log = plain(log).assign(balance=log.balance - log.amount)
    for each in (log, log.drop(columns=["id", "created_at"])):
        found = inspected(tmp_path, each)
        assert asked(found) or balances(found) == have


def test_a_wrong_amount_is_not_hidden_by_the_balances_around_it(tmp_path):
    log = plain(play(3, rows=200)[0])
    log["before"] = log.balance - log.amount
    log.loc[150, "amount"] += 7
    assert [f.check for f in errors(inspected(tmp_path, log).journal.verify())] == ["broken-chain"]


def test_a_row_that_was_never_applied_is_not_filtered_away(tmp_path):
    log = plain(play(3)[0])
    log = pd.concat([log, log.tail(1).assign(id=999, type="grant", amount=40)])
    found = inspected(tmp_path, log)
    assert "chains for 99% of rows" in found.config
    assert [f.check for f in errors(found.journal.verify())] == ["broken-chain"]


def test_a_column_for_each_currency(tmp_path):
    log, have = play(4)
    for asset in ("gold", "gems"):
        log[f"{asset}_change"] = log.amount.where(log.currency == asset, 0)
        log[f"{asset}_after"] = log.groupby("user_id")[f"{asset}_change"].cumsum()
    log = plain(log).drop(columns=["amount", "balance", "currency"])
    assert balances(inspected(tmp_path, log)) == have
    assert balances(inspected(tmp_path, log.drop(columns=["gold_after", "gems_after"]))) == have


def test_nested_json(tmp_path):
    log, have = play(5)
    log["changeset"] = [{asset: n} for asset, n in zip(log.currency, log.amount, strict=True)]
    log[["id", "user_id", "changeset"]].to_json(tmp_path / "w.jsonl", orient="records", lines=True)
    assert balances(ledgerlib.inspect(tmp_path / "w.jsonl")) == have


def test_a_sample_keeps_whole_chains_and_sees_late_values(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "ROWS", 100)
    log, have = play(6, rows=900)
    found = inspected(tmp_path, plain(log).sample(frac=1, random_state=0))
    assert "chains for 100% of rows" in found.config
    assert balances(found) == have
    log = plain(log).drop(columns="balance").assign(status=["ok"] * 899 + ["failed"])
    assert asked(inspected(tmp_path, log)) == ["where"]


def test_a_large_log_is_previewed_by_its_first_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "ROWS", 100)
    monkeypatch.setattr("ledgerlib.inspection._MOST_PREVIEWED", 100)
    preview = inspected(tmp_path, plain(play(6, rows=300)[0])).preview()
    assert "first rows only" in preview[0]
    assert preview[1].startswith("Read 100 rows")


def test_only_short_values_that_are_not_personal_are_kept(tmp_path):
    log = plain(play(7)[0])
    personal = {"email": "a", "last_ip": "b", "gender": "c", "contact": "x@y.", "host": "10.0.0."}
    log = log.assign(**{name: text + log.user_id.str[1] for name, text in personal.items()})
    config = inspected(tmp_path, log.assign(story="long " * 9 + log.user_id)).config
    assert tomllib.loads(config)["logs"][0]["keep"] == ["country"]


def test_headers_and_cells_stay_text(tmp_path):
    log, have = play(8)
    odd = "'); drop table x; --\n[input] \"\\ \x1b\x7f‮"
    log = unsigned(log).replace({"shop": f"shop{odd}", "quest": f"quest{odd}"})
    log = log.rename(columns={"type": f"type{odd}", "amount": "select", "user_id": "?"})
    found = inspected(tmp_path, log, name="a [1]'s.csv")
    assert found.config.replace("\n", "").isprintable()
    assert list(tomllib.loads(found.config)) == ["logs"]
    assert balances(found) == have
    assert (
        "<b>"
        not in inspected(tmp_path, log.assign(**{"<b>x": 1}))._repr_html_().split("<details")[0]
    )


def test_transfers_ask_which_accounts_are_the_world(tmp_path):
    written(tmp_path, moves="sender,recipient,amount\nzed,ann,50\nzed,bo,9\nann,bo,20\nbo,zed,4\n")
    found = ledgerlib.inspect(tmp_path)
    assert asked(found) == ["world"]
    flows = first_answers(found).journal.flows("all")
    assert (flows.faucet.sum(), flows.sink.sum()) == (59, 4)


def test_gifts_with_no_ref_are_asked_about(tmp_path):
    rows = [("09:00", "ann", 50, "quest"), ("09:01", "bo", 7, "quest")]
    for minute in ("09:02", "09:03"):
        rows += [(minute, "ann", -9, "gift"), (minute, "bo", 9, "gift")]
    log = pd.DataFrame(rows, columns=["time", "player", "amount", "reason"])
    found = inspected(tmp_path, log.assign(time="2026-03-01 " + log.time))
    assert asked(found) == ["ref"]
    flows = first_answers(found).journal.flows("all")
    assert (flows.faucet.sum(), flows.sink.sum()) == (57, 0)


def test_a_folder_of_a_log_balances_players_and_other_tables(tmp_path):
    log, have = play(9)
    log = plain(log).assign(txn_id="t" + log.id.astype(str))
    log[:60].to_csv(tmp_path / "wallet_01.csv", index=False)
    log[50:].to_csv(tmp_path / "wallet_02.csv", index=False)
    log[["txn_id", "user_id", "amount"]][::9].to_csv(tmp_path / "receipts.csv", index=False)
    held = [{"uid": who, "coin": asset, "balance": n} for (who, asset), n in have.items()]
    held[0]["balance"] += 1
    saved(tmp_path / "wallet_state.csv", held)
    saved(tmp_path / "people.csv", [{"id": f"p{n}", "os": "ab"[n % 2]} for n in range(6)])
    written(tmp_path, about="who,why\nme,so\n")
    found = first_answers(ledgerlib.inspect(tmp_path))
    assert balances(found) == have
    assert [f.check for f in errors(found.journal.verify())] == ["balance-drift"]
    assert tomllib.loads(found.config)["players"]["keep"] == ["os"]
    assert sorted(found.journal.reading.left_out) == ["about.csv"]


def test_a_summary_beside_its_log_is_not_counted_twice(tmp_path):
    log, have = play(11)
    plain(log).to_csv(tmp_path / "wallet.csv", index=False)
    spells = log.groupby([log.id // 30, "user_id", "currency"], as_index=False)
    daily = spells.agg(net=("amount", "sum"), balance=("balance", "last"))
    daily[["user_id", "currency", "net", "balance"]].to_csv(tmp_path / "daily.csv", index=False)
    found = ledgerlib.inspect(tmp_path)
    assert asked(found) == ["where"]
    assert balances(first_answers(found)) == have


def test_a_file_that_lost_its_header_stops_the_preview(tmp_path):
    log = plain(play(12)[0])
    log[:90].to_csv(tmp_path / "wallet_1.csv", index=False)
    log[90:].to_csv(tmp_path / "wallet_2.csv", index=False, header=False)
    with pytest.raises(InputError, match="wallet_2"):
        ledgerlib.inspect(tmp_path).preview()


def test_a_database_with_names_of_its_own(tmp_path):
    log, have = play(10)
    names = {"amount": "coin_change", "balance": "coins_after", "type": "why", "id": "log_id"}
    with closing(sqlite3.connect(tmp_path / "game.db")) as db:
        plain(log).rename(columns=names).to_sql("wallet", db, index=False)
        log[["country"]].to_sql("places", db, index=False)
    assert balances(ledgerlib.inspect(tmp_path / "game.db")) == have


def test_dates_that_read_two_ways_are_asked(tmp_path):
    written(tmp_path, log="date,player,change\n01/02/2026,ann,5\n01/03/2026,ann,-2\n")
    [question] = ledgerlib.inspect(tmp_path).questions
    assert (question.setting, question.answers) == ("time_format", ["%d/%m/%Y", "%m/%d/%Y"])


@pytest.mark.parametrize("export", ["vixen/clean/csv", "pithy/clean/json", "roblox/clean"])
def test_a_known_system_needs_no_config(export):
    found = ledgerlib.inspect(DATA / export)
    assert "needs no config" in found.config
    assert tomllib.loads(found.config) == {}


def test_the_command_asks_and_so_does_its_config(tmp_path, capsys):
    written(tmp_path, log="player,type,amount\nann,credit,50\nann,debit,20\n")
    assert cli.main(["inspect", str(tmp_path / "log.csv")]) == 2
    config, said = capsys.readouterr()
    assert "amount is never negative" in said
    (tmp_path / "game.toml").write_text(config)
    with pytest.raises(InputError, match="amount is never negative"):
        ledgerlib.load(tmp_path / "log.csv", config=tmp_path / "game.toml")
    pasted = next(line for line in said.splitlines() if "delta = " in line)
    (tmp_path / "game.toml").write_text(config.replace('delta = "?"', pasted))
    assert (
        cli.main(["inspect", str(tmp_path / "log.csv"), "--config", str(tmp_path / "game.toml")])
        == 0
    )
    assert "Largest sinks of units: debit 20." in capsys.readouterr().err


def test_saving_loses_no_other_config(tmp_path):
    found = ledgerlib.inspect(plain(play(0)[0]))
    assert found.save(tmp_path / "game.toml").read_text() == found.config
    (tmp_path / "game.toml").write_text("# mine")
    with pytest.raises(InputError, match="exists already"):
        found.save(tmp_path / "game.toml")
    assert (tmp_path / "game.toml").read_text() == "# mine"
    assert len(balances(found)) == 12


def test_a_table_that_is_not_recognised_is_named_with_the_way_to_add_it(tmp_path):
    log, have = play(1)
    log.to_csv(tmp_path / "log.csv", index=False)
    rows = [(*holding, amount) for holding, amount in have.items()]
    snapshot = pd.DataFrame(rows, columns=["user_id", "currency", "xyz"])
    snapshot.to_csv(tmp_path / "snapshot.csv", index=False)
    comments = " ".join(ledgerlib.inspect(tmp_path).config.replace("#", "").split())
    assert "Left out: snapshot.csv was not recognised" in comments
    assert "add [logs.balances]" in comments


def test_a_log_that_shares_refs_with_another_is_asked_about_and_not_dropped(tmp_path):
    wallet, _ = play(3, assets=["gold"])
    wallet = wallet[["id", "created_at", "user_id", "currency", "type", "amount", "balance"]]
    wallet = wallet.assign(txn_id=[f"t{n}x" for n in wallet["id"]])
    bought = wallet[wallet["type"] == "shop"]
    wallet.to_csv(tmp_path / "wallet.csv", index=False)
    items = bought[["txn_id", "created_at", "user_id"]].assign(asset="sword", quantity=1)
    items.to_csv(tmp_path / "items.csv", index=False)
    found = ledgerlib.inspect(tmp_path)
    assert "where" in asked(found)
    held = balances(first_answers(found))
    assert sum(n for (_, asset), n in held.items() if asset == "sword") == len(bought)


def test_an_inventory_is_not_counted_unasked(tmp_path):
    log, have = play(4)
    log.to_csv(tmp_path / "wallet.csv", index=False)
    rows = [{"user_id": who, "item": f"{coin} bag", "qty": n} for (who, coin), n in have.items()]
    saved(tmp_path / "inventory.csv", rows)
    assert balances(first_answers(ledgerlib.inspect(tmp_path))) == have


def test_an_error_code_is_a_status(tmp_path):
    rows = "user_id,amount,error_code\nann,100,\nann,-60,INVENTORY_FULL\nann,-40,\nann,-5,TIMEOUT\n"
    found = ledgerlib.inspect(written(tmp_path, wallet=rows))
    assert "where" in asked(found)
    assert balances(first_answers(found)) == {("ann", "units"): 60}


def test_a_year_of_two_digits_needs_no_question(tmp_path):
    rows = "ts,user_id,amount\n03/13/26 10:00:00,ann,5\n03/15/26 10:00:00,ann,-2\n"
    journal = ledgerlib.inspect(written(tmp_path, wallet=rows)).journal
    assert list(journal.flows()["period"]) == ["2026-03-13", "2026-03-15"]
