import gzip

import pytest

import ledgerlib
from tests.journals import DATA, errors


def test_the_sample_is_what_the_simulator_makes(tmp_path):
    game = ledgerlib.simulate()
    game.save(tmp_path / "journal", gem_folder=tmp_path / "gems")
    paths = list(tmp_path.glob("*/*"))
    assert len(paths) == 4
    for path in paths:
        bundled = DATA / "sample" / path.relative_to(tmp_path)
        assert gzip.decompress(path.read_bytes()) == gzip.decompress(bundled.read_bytes())
    with pytest.raises(ledgerlib.InputError, match="exists"):
        game.save(tmp_path / "journal")


@pytest.mark.parametrize("seed", [2, 3])
def test_only_the_incident_breaks_the_ledger(seed):
    healthy, duped = (ledgerlib.simulate(seed, 20, 30, incident) for incident in (False, True))
    assert not healthy.duped
    assert not errors(healthy.journal().verify())
    found = errors(duped.journal().verify())
    assert {(finding.check, finding.account) for finding in found} == {("overdraft", "world/mail")}
    assert len(duped.duped) == 3
