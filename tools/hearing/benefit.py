"""Is the wearer better off? HASPI and HASQI, unaided, with a fixed program, and scene-driven.

It needs Clarity's implementations of them: pip install --no-deps pyclarity
"""

import hashlib
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import soundfile
from clarity.evaluator.haspi import haspi_v2
from clarity.evaluator.hasqi import hasqi_v2
from clarity.utils import audiogram as clarity

import edge_ssl
from tools.common import parser, remembered, show
from tools.mixing import RATE, Sources, at_level, babble, excerpt, loudest, samples

AUDIOGRAMS = {
    "mild": clarity.AUDIOGRAM_MILD,
    "moderate": clarity.AUDIOGRAM_MODERATE,
    "moderately severe": clarity.AUDIOGRAM_MODERATE_SEVERE,
}
NOISES = ("speech-shaped", "babble", "helicopter chainsaw", "rain sea_waves")
SNRS_DB = (np.inf, 10, 5, 0)
FULL_SCALE_DB_SPL, SPEECH_DB_SPL = 100, 65
SETTLING_SECONDS, SCORED_SECONDS = 8, 2  # the aid hears the first stretch too


@dataclass(frozen=True)
class Trial:
    audiogram: str
    noise_kind: str
    speech: np.ndarray
    noise: np.ndarray  # as loud as the speech

    def mixture(self, snr_db: float) -> np.ndarray:
        return (self.speech + self.noise * 10 ** (-snr_db / 20)).astype(np.float32)


def noise_of(kind: str, sources: Sources, seconds: float, rng: np.random.Generator) -> np.ndarray:
    if kind not in ("speech-shaped", "babble"):
        return excerpt(sources.esc(*kind.split()), seconds, rng)
    voices = babble(sources.speech(), 12, seconds, rng)
    if kind == "babble":
        return voices
    spectrum = np.fft.rfft(voices)
    return np.fft.irfft(spectrum * np.exp(2j * np.pi * rng.random(len(spectrum))), len(voices))


def trials(sources: Sources, rounds: int) -> Iterator[Trial]:
    """Each audiogram meets each kind of noise, every time with another speaker and recording."""
    rng, level_db = np.random.default_rng(0), SPEECH_DB_SPL - FULL_SCALE_DB_SPL
    voices = map(samples, rng.permutation(sources.speech()))
    long_voices = (voice for voice in voices if len(voice) >= SETTLING_SECONDS * RATE)
    for _, audiogram, kind in product(range(rounds), AUDIOGRAMS, NOISES):
        voice = next(long_voices)
        settling = voice[-SETTLING_SECONDS * RATE :]
        scored = loudest(voice, SCORED_SECONDS)
        speech = np.append(at_level(settling, level_db), at_level(scored, level_db))
        noise = noise_of(kind, sources, SETTLING_SECONDS + SCORED_SECONDS, rng)
        noise = noise * at_level(scored, level_db).std() / noise[-len(scored) :].std()
        yield Trial(audiogram, kind, speech, noise)


def aided(sound: np.ndarray, audiogram: clarity.Audiogram, **options) -> np.ndarray:
    losses = zip(audiogram.frequencies, audiogram.levels, strict=True)
    written = ",".join(f"{hertz}:{loss}" for hertz, loss in losses if hertz <= 8000)
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.wav"), Path(folder, "out.wav")
        soundfile.write(source, sound, RATE, "FLOAT")
        edge_ssl.hearing_aid(source, output, audiogram=written, **options)
        return soundfile.read(output)[0]


def indices(trial: Trial, heard: np.ndarray, cache: Path) -> dict:
    """Against the clean speech. They are slow, so each is kept under a digest of its input."""
    clean, heard = (
        sound[-SCORED_SECONDS * RATE :].astype(float) for sound in (trial.speech, heard)
    )
    arguments = (clean, RATE, heard, RATE, AUDIOGRAMS[trial.audiogram])

    def measure() -> dict:
        np.random.seed(0)  # noqa: NPY002, because the ear model draws its noise from there
        return {
            "haspi": float(haspi_v2(*arguments, level1=FULL_SCALE_DB_SPL)[0]),
            "hasqi": float(hasqi_v2(*arguments, level1=FULL_SCALE_DB_SPL)[0]),
        }

    digest = hashlib.sha256(clean.tobytes() + heard.tobytes() + trial.audiogram.encode())
    return remembered(cache / f"{digest.hexdigest()[:16]}.json", measure)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--tuning", action="store_true", help="other speakers and noises")
    arguments.add_argument("--programs", type=Path, help="in place of the default ones")
    arguments.add_argument("--rounds", type=int, default=1, help="of twelve sentences")
    options = arguments.parse_args()
    scores = defaultdict(list)
    for trial in trials(Sources(options.data, test=not options.tuning), options.rounds):
        audiogram = AUDIOGRAMS[trial.audiogram]
        for snr_db in SNRS_DB:
            sound = trial.mixture(snr_db)
            systems = {
                "unaided": sound,
                "fixed": aided(sound, audiogram, programs=options.programs, program="speech"),
                "scene-driven": aided(sound, audiogram, programs=options.programs),
            }
            for system, heard in systems.items():
                figures = indices(trial, heard, options.runs / "hearing-benefit")
                for group in ("all", trial.audiogram, trial.noise_kind):
                    scores[group, snr_db, system].append(figures)
    for (group, snr_db, system), rows in sorted(scores.items()):
        means = {index: np.mean([row[index] for row in rows]) for index in rows[0]}
        show(f"{group}, {snr_db} dB SNR, {system}", means)


if __name__ == "__main__":
    main()
