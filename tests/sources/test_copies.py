"""Equal rows in two files are copies only where the files prove it, or the config says so."""

import random
from datetime import datetime, timedelta

import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import saved, written

ONE_SIDED = {"one_sided": True}


def load(source, **journal):
    return ledgerlib.load(source, config={"journal": ONE_SIDED | journal})


def supply(journal):
    return journal.sql("select sum(delta) as n from postings where class = 'holder'").n[0]


def play(seed, rows=300, clock="%Y-%m-%d %H:%M:%S", players=9, **same):
    """Few players and amounts, so that equal rows are common."""
    rng, start = random.Random(seed), datetime(2026, 3, 1)
    times = sorted(start + timedelta(minutes=rng.randrange(9000)) for _ in range(rows))
    return [
        {"time": f"{time:{clock}}", "account": f"p{rng.randrange(players)}"}
        | {"delta": rng.choice([5, 10, 100, rng.randint(1, 500)]), **same}
        for time in times
    ]


def total(*files):
    return sum(row["delta"] for rows in files for row in rows)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("archived", [False, True])
def test_exports_that_agree_over_their_shared_time_overlap(seed, archived, tmp_path):
    rows, rng = play(seed), random.Random(seed)
    files = [rows[:130], rows[100:230], rows[rng.choice([0, 200]) :]]
    files[1].append(files[0].pop(20))  # a late row
    paths = [saved(tmp_path / f"in/{at}.csv", rng.sample(f, len(f))) for at, f in enumerate(files)]
    if archived:
        for path in paths:
            ledgerlib.nightly(path, archive=tmp_path / "a", config={"journal": ONE_SIDED})
    journal = load(tmp_path / "a" if archived else tmp_path / "in")
    assert supply(journal) == total(rows)
    if not archived:
        reading = journal.reading
        assert (reading.rows, reading.used) == (sum(map(len, files)), len(rows))
        assert f"{reading.copies} copies" in " ".join(journal.notes)


@pytest.mark.parametrize("seed", range(8))
def test_equal_rows_among_rows_that_differ_all_count(seed, tmp_path):
    servers = [play(seed + 10 * at, clock="%Y-%m-%d", players=40, server=at) for at in range(3)]
    for at, rows in enumerate(servers):
        saved(tmp_path / f"server-{at}.csv", rows)
    assert supply(load(tmp_path)) == total(*servers)


def test_many_small_ledgers_with_no_times_lose_no_row(tmp_path):
    rng, games = random.Random(1), []
    for game in range(60):
        players = rng.sample(range(14), 9)
        nets = sorted(
            (rng.choice([-2000, rng.randint(-50, 90) * 100]) for _ in players), reverse=True
        )
        games.append(
            [{"account": p, "delta": n, "game": game} for p, n in zip(players, nets, strict=True)]
        )
        saved(tmp_path / f"game-{game}.csv", games[-1])
    assert supply(load(tmp_path)) == total(*games)


@pytest.mark.parametrize(
    "name",
    [
        "part-0000{}-5f387e24-aaaa-c000.csv",
        "events-00000000000{}.csv",
        "data_0_{}_0.csv",
        "000{}_part_00.csv",
    ],
)
def test_the_shards_of_one_write_hold_no_copies_but_two_writes_may(name, tmp_path):
    rows = [row for row in play(1, 60) for _ in range(2)]
    for at in range(2):
        saved(tmp_path / "monday" / name.format(at), rows[at:80:2])
    assert supply(load(tmp_path)) == total(rows[:80])
    for at in range(3):
        saved(tmp_path / "tuesday" / name.format(at), rows[40 + at :: 3])
    assert supply(load(tmp_path)) == total(rows)


ROWS = play(2, 10)
DOUBTFUL = {
    "one equal row at the seam": (ROWS[:5], ROWS[4:]),
    "other columns differ": (
        [r | {"server": "a"} for r in ROWS],
        [r | {"server": "b"} for r in ROWS],
    ),
    "no time and no ref": [[{"account": "ann", "delta": n} for n in range(1, 6)]] * 2,
}


@pytest.mark.parametrize(("one", "other"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_what_the_files_do_not_prove_is_asked(one, other, tmp_path):
    saved(tmp_path / "east.csv", one)
    saved(tmp_path / "west.csv", other)
    with pytest.raises(InputError, match=r"st\.csv and .*st\.csv .*\[journal\] overlap"):
        load(tmp_path)
    assert supply(load(tmp_path, overlap=False)) == total(one, other)
    fewer = [row for row in other if row["delta"] not in {each["delta"] for each in one}]
    assert total(one, fewer) <= supply(load(tmp_path, overlap=True)) < total(one, other)


def test_two_numberings_are_asked_about_and_a_few_changed_rows_are_rewritten(tmp_path):
    east, west = ([r | {"seq": n} for n, r in enumerate(play(seed, 9))] for seed in (1, 2))
    saved(tmp_path / "east.csv", east)
    saved(tmp_path / "west.csv", west)
    with pytest.raises(InputError, match=r"west\.csv shares 9 .*overlap = false"):
        load(tmp_path)
    journal = load(tmp_path, overlap=False)
    assert supply(journal) == total(east, west)
    assert journal.history().time.is_monotonic_increasing
    saved(tmp_path / "west.csv", east[:7] + west[7:])
    assert [f.check for f in load(tmp_path).verify().findings] == ["rewritten-history"] * 2


def test_the_latest_balances_are_told_by_times_and_never_by_a_text_id(tmp_path):
    log = "seq,time,account,delta\n{},2026-03-0{} 10:00:00,ann,5\n"
    written(tmp_path / "b", log=log.format("ff", 1), balances="account,balance\nann,5\n")
    written(tmp_path / "a", log=log.format("0a", 2), balances="account,balance\nann,900\n")
    journal = load(tmp_path)
    assert [f.found for f in journal.verify().findings] == [900]
    assert list(journal.reading.left_out) == ["b/balances.csv"]
    (tmp_path / "a/log.csv").unlink()
    with pytest.raises(InputError, match="nothing says which is the later"):
        load(tmp_path)
    written(tmp_path / "a", balances="time,account,balance\n2026-03-02,ann,900\n")
    written(tmp_path / "b", balances="time,account,balance\n2026-03-01,ann,5\n")
    assert [f.found for f in load(tmp_path).verify().findings] == [900]
