"""The speech, music and noise that hearing scenes are mixed from. No recording is in two sets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile

from edge_ssl import datasets
from edge_ssl.arrays import sigmoid
from edge_ssl.features.embedding import clip_windows
from edge_ssl.frontend import log_mel
from edge_ssl.model.pretrained import read_pretrained
from tools.mixing import NOISES, RATE, Sources
from tools.pretrain import shards
from tools.pretrain.gather import FRAME

_MACHINES = "air_conditioner engine_idling drilling jackhammer"
_APPLIANCES = "airplane engine train vacuum_cleaner washing_machine wind"
_SPEECH, _MUSIC = 0, 132  # among YAMNet's classes
# Noises by their names, whatever voices or notes the encoder hears in them.
_AMBIENCES = (
    "ambient_machine|background_noise|chatter|children|coffee-shop|crowd|fan_reso|grocery"
    "|helicopter|humming|market|radiator|shaver|subway|train[-_]|underground|vacuum"
)
_SHORTEST_SECONDS, _PIECE_SECONDS, _MOST_PIECES = 3, 8, 5
_TUNING_EVERY = 12


@dataclass(frozen=True)
class Recordings:
    speech: list[Path]
    music: list[Path]
    noise: list[Path]


def for_tests(data: Path) -> dict[str, Recordings]:
    """The same speakers and music, under ESC-10's noises and under those of other data sets."""
    own = Sources(data, test=True)
    usual = Recordings(own.speech(), own.music(), own.esc(*NOISES))
    appliances = [p for name in _APPLIANCES.split() for p in sorted(data.glob(f"esc40/{name}/*"))]
    return {
        "ESC-10 noises": usual,
        "other noises": replace(usual, noise=street(data, *_MACHINES.split()) + appliances),
    }


def street(data: Path, *labels: str) -> list[Path]:
    """Whole clips of UrbanSound8K's folds 1 and 2, for tests alone."""
    rows = datasets.load_rows(data / "urbansound8k")
    paths = (row.path for row in rows if row.label in labels and row.fold in ("1", "2"))
    return [path for path in paths if soundfile.info(path).duration > 3.9]


def for_training_and_tuning(data: Path, work: Path) -> list[Recordings]:
    """`work` has the encoders' audio, and keeps the pieces that are cut from it."""
    if not (done := work / "hearing/done").exists():
        for path, piece in _pieces(work):
            (done.parent / path).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(done.parent / path, piece, RATE)
        done.touch()
    own, training, tuning = Sources(data, test=False), {}, {}
    for kind, paths in vars(Recordings(own.speech(), own.music(), own.esc(*NOISES))).items():
        paths = paths + sorted((done.parent / kind).glob("*.wav"))
        held = sorted(set(map(_recording, paths)))[::_TUNING_EVERY]
        training[kind] = [path for path in paths if _recording(path) not in held]
        tuning[kind] = [path for path in paths if _recording(path) in held]
    return [Recordings(**training), Recordings(**tuning)]


def _recording(path: Path) -> str:
    """A piece's number follows a dot. ESC-10's takes end in a letter, a library's in a number."""
    return re.sub(r"-[A-Z]$|(?<=[a-z])[-_]?\d\d?[a-z]?$", "", path.name.split(".")[0])


def _pieces(work: Path) -> Iterator[tuple[str, np.ndarray]]:
    """A long recording gives several, and so is drawn more often than a short one."""
    for index in shards.indexes(work):
        for entry, samples in shards.read(index):
            if entry["source"] == "benchmarks" or len(samples) < _SHORTEST_SECONDS * RATE:
                continue
            samples = samples[: _MOST_PIECES * _PIECE_SECONDS * RATE]
            if kind := _kind(entry, samples / np.float32(32768)):
                name = re.sub(
                    r"[^\w-]", "-", f"{entry['source']}/{entry['path'].rsplit('.', 1)[0]}"
                )
                pieces = np.array_split(samples, max(len(samples) // (_PIECE_SECONDS * RATE), 1))
                yield from ((f"{kind}/{name}.{n}.wav", piece) for n, piece in enumerate(pieces))


def _kind(entry: dict, sound: np.ndarray) -> str | None:
    """Speech with silent pauses, music of more than one note, or unbroken noise."""
    levels_db = 20 * np.log10(sound.reshape(-1, FRAME).std(axis=1) / sound.std() + 1e-9)
    pause_db, soft_db, median_db = np.percentile(levels_db, [5, 25, 50])
    if entry["kind"] == "speech":
        is_a_word = entry["source"].startswith("MycroftAI")  # and often under a rumble
        return "speech" if pause_db < -33 and median_db > -20 and not is_a_word else None
    speech, music = _scores(sound)[[_SPEECH, _MUSIC]]
    if entry["kind"] == "music":
        is_a_note = len(sound) < 6 * RATE or "berklee" in entry["path"]
        return "music" if music > 0.4 and not is_a_note else None
    is_noise = max(speech, music) < 0.15 or re.search(_AMBIENCES, entry["path"], re.IGNORECASE)
    return "noise" if is_noise and soft_db > -14 else None


def _scores(sound: np.ndarray) -> np.ndarray:
    wide = read_pretrained()
    (pooled,) = clip_windows(wide.encoder, wide.window_steps, [log_mel(sound, wide.frontend)])
    logits = pooled * wide.encoder.scale @ wide.weights["scores/kernel"]
    return sigmoid(logits + wide.weights["scores/bias"])
