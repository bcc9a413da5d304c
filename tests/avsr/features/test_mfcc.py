import numpy as np
import pytest
from scipy.io import wavfile

from avsr.errors import ClipError
from avsr.features.mfcc import audio_features, cepstra, filter_bank, with_derivatives
from avsr.formats.features import read_features


@pytest.fixture
def sound():
    """A second of swelling noise with a tone in its middle."""
    time = np.arange(16_000) / 16_000
    swell = np.sin(np.pi * time) ** 4
    return np.random.default_rng(0).normal(0, 30 + 1000 * swell) + 3000 * swell * np.sin(2 * np.pi * 440 * time)


@pytest.mark.parametrize(("number", "pre_emphasis", "with_energy"), [(1, 0, False), (4, 0.97, True)])
def test_the_core_equals_htk(data, number, pre_emphasis, with_energy):
    powers, energy = filter_bank(wavfile.read(data / "vectors/htk/test.wav")[1], pre_emphasis=pre_emphasis)
    static = cepstra(powers)
    if with_energy:
        static[:, -1] = np.log(energy)
    expected = read_features(str(data / f"vectors/htk/test.wav.fea_htk.{number}"))[1]
    np.testing.assert_allclose(with_derivatives(static), expected, atol=1e-3)


def test_there_are_forty_values_at_each_window_centre(sound):
    times, features = audio_features(sound.astype(np.int16))
    assert (features.shape, features.dtype) == ((98, 40), np.float32)
    np.testing.assert_allclose(times, 0.0125 + 0.01 * np.arange(98))


def test_gain_does_not_matter(sound):
    np.testing.assert_allclose(audio_features(sound / 50)[1], audio_features(sound)[1], atol=1e-3)


def test_the_channel_hardly_matters(sound):
    clean, muffled = (audio_features(wave)[1][:, :13] for wave in (sound, np.convolve(sound, [1, 0.7])[:-1]))
    assert np.abs(clean - muffled).mean() < 0.05 * np.abs(clean).mean()


def test_digital_silence_looks_like_a_pause_and_moves_nothing_else(sound):
    plain, padded = audio_features(sound)[1], audio_features(np.pad(sound, 8000))[1]
    assert np.abs(padded).max() < 1.3 * np.abs(plain).max()
    assert np.abs(padded[55:143] - plain[5:93]).mean() < 0.15 * np.abs(plain).mean()


def test_silence_alone_gives_zeros():
    assert not audio_features(np.zeros(1000, np.int16))[1].any()


def test_less_than_a_window_is_refused():
    with pytest.raises(ClipError, match="10 ms, less than one"):
        audio_features(np.ones(160, np.int16))
