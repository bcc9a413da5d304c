import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

from avsr.corpus.synthetic.articulation import CONTROLS, articulate, choose_habits
from avsr.corpus.synthetic.speech import DIGITS, SOUNDS, Timeline, plan_speech
from avsr.corpus.synthetic.voice import Voice, speak
from avsr.media import SAMPLE_RATE


def timeline_of(names, seconds):
    return Timeline(tuple(SOUNDS[name] for name in names), seconds * np.arange(len(names) + 1))


@given(st.sampled_from(list(DIGITS)), st.floats(0.5, 3), st.integers(0, 1000))
def test_a_word_is_long_enough_for_nine_states(word, pace, seed):
    edges = plan_speech([word], pace, np.random.default_rng(seed)).edges
    assert edges[-2] - edges[1] > 10 / 30


def test_a_consonant_takes_the_rounding_of_the_next_vowel():
    def rounding_in_s(vowel):
        random = np.random.default_rng(0)
        controls = articulate(timeline_of(["S", vowel], 0.12), np.array([0.06]), choose_habits(random), random)
        return controls[0, CONTROLS.index("rounding")]

    assert rounding_in_s("UW") > rounding_in_s("IY") + 0.3


@pytest.mark.parametrize(("name", "above", "peak"), [("IY", 1000, 2250), ("AA", 300, 730), ("S", 300, 5400)])
def test_a_sound_has_its_resonance_at_its_time(name, above, peak):
    samples = speak(timeline_of(["pause", name, "pause"], 0.3), Voice(100, 1), np.random.default_rng(0))
    before, during, _ = np.split(samples.astype(float), 3)
    assert during.std() > 30 * before[:4000].std()
    hertz, power = welch(during, SAMPLE_RATE, nperseg=128)
    assert hertz[np.argmax(power * (hertz > above))] == pytest.approx(peak, rel=0.15)
