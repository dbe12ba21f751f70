from dataclasses import replace

import librosa
import numpy as np
import pytest

from edge_ssl.frontend import PRESETS, log_mel
from tests.helpers import scene, sound

COMPACT = PRESETS["compact"]


@pytest.mark.parametrize("settings", PRESETS.values(), ids=PRESETS)
def test_it_matches_librosa(settings):
    samples = np.rint(scene("bird", "engine", "knock") * 32768) / 32768
    power = librosa.feature.melspectrogram(
        y=np.pad(samples, (settings.overlap_samples, 0)),
        sr=settings.sample_rate,
        n_fft=settings.window_samples,
        hop_length=settings.hop_samples,
        center=False,
        n_mels=settings.bands,
        fmin=settings.mel_min_hz,
        fmax=settings.mel_max_hz,
        htk=True,
        norm=None,
    )
    expected = 6 * np.log2(power.T / (settings.window_samples / 4) ** 2) + 112
    gaps = np.abs(log_mel(samples, settings)[: len(expected)] - expected.clip(-128, 127))
    assert np.quantile(gaps, 0.999) < 0.6 and gaps.max() < 2


def test_the_scale_runs_from_silence_to_a_full_scale_sine():
    sine = np.sin(2 * np.pi * COMPACT.band_edges_hz()[61] * np.arange(4096) / 16_000)
    frame = log_mel(sine.astype(np.float32), COMPACT)[5]
    assert frame.argmax() == 60 and 112 <= frame.max() <= 116
    assert (log_mel(sound("silence"), COMPACT) == -128).all()


def test_offsets_move_bands_before_rounding():
    moved = replace(COMPACT, band_offsets_db=(6.0206,) * 32 + (0.25,) * 32)
    gaps = log_mel(sound("engine"), moved).astype(int) - log_mel(sound("engine"), COMPACT)
    assert gaps[:, :32].mean() == pytest.approx(12, abs=0.01)
    assert gaps[:, 32:].mean() == pytest.approx(0.5, abs=0.05)
