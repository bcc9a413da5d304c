from dataclasses import replace

import numpy as np
import pytest

from avsr.errors import AvsrError
from avsr.formats.mmf import format_mmf, read_mmf
from avsr.hmm.model import Hmm
from tests.support.models import plain_scores, random_hmm, random_mixtures

MACROS = '~o <VecSize> 2 <MFCC_0_D_A>\n~v "floor" <Variance> 2 1.0 1.0\n~t "T" <TransP> 3 0 .7 .3 0 .6 .4 0 0 0\n'
DEFINITIONS = """~s "quiet" <Mean> 2 0 0 ~v "floor" <GConst> 3.6758
~h "caf\\303\\251" <BeginHMM> <NumStates> 4
<State> 2 <NumMixes> 3
<Mixture> 1 0.25 <Mean> 2 1 2 <Variance> 2 3 4
<Mixture> 3 0.75 <Mean> 2 5 6 <Variance> 2 7 8
<State> 3 ~s "quiet"
<TransP> 4 0 1 0 0  0 .5 .5 0  0 0 .9 .1  0 0 0 0 <EndHMM>
~h sp <BeginHMM> <NumStates> 3 <State> 2 ~s "quiet" ~t "T" <EndHMM>
"""


@pytest.mark.parametrize("streams", [1, 2])
def test_a_model_reads_back_with_its_numbers_and_ties(tmp_path, streams):
    rng = np.random.default_rng(0)
    hmm = random_hmm(rng, {"yes": 3, 'o"clock': 2, "7": 1})
    if streams == 2:
        first = hmm.topology.densities
        topology = replace(hmm.topology, densities=np.hstack([first, first // 2]))
        hmm = Hmm(topology, (*hmm.streams, random_mixtures(rng, 5, dims=2, components=3)))
    (tmp_path / "hmmdefs").write_text(format_mmf(hmm, [0.7, 0.3][:streams]))
    found = read_mmf(tmp_path / "hmmdefs")
    assert found.topology.names == hmm.topology.names
    for field in ("first_state", "densities", "sources", "targets", "probabilities"):
        np.testing.assert_allclose(getattr(found.topology, field), getattr(hmm.topology, field), rtol=1e-7)
    for ours, theirs in zip(hmm.streams, found.streams, strict=True):
        for field in ("weights", "means", "variances"):
            np.testing.assert_array_equal(getattr(theirs, field), getattr(ours, field))


def test_a_model_in_the_style_of_the_htk_book(tmp_path):
    (tmp_path / "macros").write_text(MACROS)
    (tmp_path / "hmmdefs").write_text(DEFINITIONS)
    hmm = read_mmf(tmp_path / "macros", tmp_path / "hmmdefs")
    units = hmm.topology.units()
    assert {name: unit.densities.ravel().tolist() for name, unit in units.items()} == {"café": [0, 1], "sp": [1]}
    assert units["sp"].transitions.tolist() == [[0.6, 0.4]]
    assert hmm.streams[0].weights[0].tolist() == [0.25, 0.75]
    assert plain_scores(hmm.streams[0], np.zeros((1, 2)))[0, 1] == pytest.approx(-3.6758 / 2, abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (MACROS, "", "give the file of macros first"),
        ("<MFCC_0_D_A>", "<FULLC>", "must be diagonal"),
        ("<Mean> 2 1 2", "<Mean> 3 1 2 3", "needs 2 means"),
        ("2 7 8", "2 7 x", "line 8: expected a number"),
        ('~t "T" <EndHMM>', "~t", "ends in the middle"),
        ("4 0 1 0 0", "4 0 .5 .5 0", "entered past its first state"),
        (DEFINITIONS, "", "no model"),
    ],
    ids=range(7),
)
def test_a_fault_is_named(tmp_path, old, new, message):
    (tmp_path / "mmf").write_text((MACROS + DEFINITIONS).replace(old, new))
    with pytest.raises(AvsrError, match=message):
        read_mmf(tmp_path / "mmf")
