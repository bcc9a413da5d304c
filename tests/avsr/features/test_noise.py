import numpy as np
import pytest
from scipy.signal import lfilter

from avsr.errors import AvsrError, ClipError
from avsr.features.noise import WHITE, active_level, add_noise, babble, recorded


def tone(hertz, amplitude=3000, seconds=2):
    return (amplitude * np.sin(2 * np.pi * hertz * np.arange(seconds * 16_000) / 16_000)).astype(np.int16)


def decibels(samples):
    return 10 * np.log10(np.mean((samples / 32768.0) ** 2))


@pytest.fixture
def speech():
    return np.pad(tone(200), 16_000)


def test_the_level_matches_the_itu_tools_with_or_without_pauses(data):
    voice = np.fromfile(data / "vectors/p56/voice.nrm", "<i2")
    assert active_level(voice) == pytest.approx(-30, abs=0.1)
    padded = np.pad(voice, len(voice))
    assert active_level(padded) == pytest.approx(active_level(voice), abs=0.3)
    assert decibels(padded) < decibels(voice) - 4.7


def test_the_level_is_that_of_the_standard_written_out_plainly():
    random = np.random.default_rng(0)
    samples = random.normal(size=48_000) * np.repeat(random.choice([0, 0, 30, 300, 3000], 24), 2000)
    decay = np.exp(-1 / (0.03 * 16_000))
    envelope = lfilter([1 - decay], [1, -decay], lfilter([1 - decay], [1, -decay], np.abs(samples)))
    thresholds, index = 2.0 ** np.arange(11), np.arange(len(samples))
    since = index - np.maximum.accumulate(np.where(envelope >= thresholds[:, None], index, -np.inf), axis=1)
    levels = decibels(samples) - 10 * np.log10(np.mean(since <= 0.2 * 16_000, axis=1))
    margins = levels - 20 * np.log10(thresholds / 32768)
    assert active_level(samples) == pytest.approx(np.interp(15.9, margins[::-1], levels[::-1]), abs=1e-4)


def test_a_steady_tone_is_always_active():
    assert active_level(tone(200, seconds=10)) == pytest.approx(decibels(tone(200)), abs=0.05)


@pytest.mark.parametrize("snr", [-5, 0, 30])
@pytest.mark.parametrize("kind", ["white", "babble", "recorded"])
def test_the_snr_is_the_one_asked_for(speech, kind, snr):
    noise = {"white": WHITE, "babble": babble([tone(300), tone(500)]), "recorded": recorded([tone(50)[:999]])}[kind]
    added = add_noise(speech, noise, snr, seed=1) - speech
    assert active_level(speech) - decibels(added) == pytest.approx(snr, abs=0.01)


def test_the_seed_decides_the_noise(speech):
    first, again, other = (add_noise(speech, WHITE, 0, seed=seed) for seed in ([1, 2], [1, 2], [1, 3]))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_snr_can_change_within_the_utterance(speech):
    added = add_noise(speech, WHITE, [0, 0, 20, 20], seed=0) - speech
    third, middle = len(speech) // 3, len(speech) // 2
    parts = (added[:third], added[middle - 1000 : middle + 1000], added[-third:])
    assert [active_level(speech) - decibels(part) for part in parts] == pytest.approx([0, 10, 20], abs=0.4)


def test_babble_is_equally_loud_others_and_never_the_utterance_itself():
    own = tone(200)
    added = add_noise(own, babble([own, tone(300, 100), tone(500, 20_000)], voices=2), 0, seed=0) - own
    itself, soft, loud = np.abs(np.fft.rfft(added))[[400, 600, 1000]]
    assert soft == pytest.approx(loud, rel=0.02)
    assert itself < soft / 1000


@pytest.mark.parametrize(
    ("samples", "message"), [(None, "no sound"), (np.zeros(9000), "silent"), (np.zeros(0), "silent")]
)
def test_silent_or_missing_audio_gets_a_clear_message(samples, message):
    with pytest.raises(ClipError, match=message):
        add_noise(samples, WHITE, 0, seed=0)


@pytest.mark.parametrize("snr", [float("nan"), float("inf"), []])
def test_an_snr_must_be_a_number(speech, snr):
    with pytest.raises(AvsrError, match="number of decibels"):
        add_noise(speech, WHITE, snr, seed=0)


def test_noise_needs_sound_of_its_own(speech):
    with pytest.raises(AvsrError, match="silent or missing"):
        recorded([np.zeros(100)])
    with pytest.raises(AvsrError, match="needs other utterances"):
        babble([])
    with pytest.raises(ClipError, match="the utterance itself"):
        add_noise(speech, babble([speech]), 0, seed=0)
