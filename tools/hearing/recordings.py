"""The speech, music and noise that hearing scenes are mixed from. No recording is in two sets."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CalledProcessError

import numpy as np
import soundfile

from edge_ssl import datasets
from tools.mixing import NOISES, RATE, Sources
from tools.pretrain.gather import held_out_recordings, trimmed
from tools.pretrain.licences import permissive
from tools.pretrain.sources import SOURCES

_MACHINES = "air_conditioner engine_idling drilling jackhammer"
_APPLIANCES = "airplane engine train vacuum_cleaner washing_machine wind"
# Of the encoders' audio: a repository, what it gives, and an expression that finds those files.
_CHOSEN = {
    "pryyyynz/audio-for-Twi-TTS": ("speech", r"[0-4]\.mp3"),
    "puri-gagan/speechdataset": ("speech", "common_voice"),
    "C-C-Minetest-Server/phonograph_albumm_holiznacc0": ("music", ""),
    "cjthomas-opensource/mcmusic-kevin-macleod": ("music", ""),
    "digabi/map-tiles": ("music", "^(?!.*heartbeat)"),
    "librosa/data": ("music", "waltz|ragtime|Drum-bass"),
    "sparklinlabs/superpowers-asset-packs": ("music", r"/musics?/theme-[1-4]\."),
    "Tonejs/audio": (
        "noise",
        "air(blower|compressor)|ambiance|ambient_(machine|rain)|background_noise|birds|children"
        "|copier|crowd|dremel|drill|driving|dryer|egg_beater|electric_|elevator|engine|/fan"
        "|garbage_truck|grocery|helicopter|machine|motor|outdoors|powertool|radiator|/rain[+_0-9]"
        "|river|running_water|shaver|shower|shredder|street_noise|train|underground|vacuum"
        "|waterfall|waterpump",
    ),
    "Fris0uman/CDDA-Soundpacks": ("noise", "humming"),
    "MaterialFoundry/SoundFxLibrary": ("noise", "/(chatter|market|forest|ocean|river|wind|rain)-"),
    "Muges/ambientsounds": ("noise", ""),
    "abetusk/noixer": ("noise", "train|salonika|dryer|crowd|campfire|street|waves|forest|subway"),
    "hai-dchu/COMP.SGN.120-project": ("noise", r"[13579]\.\w+$"),
    "rafaelmardojai/blanket": ("noise", ""),
    "rosuH/YSL": ("noise", "Geyser|Chorus"),
}
_SECONDS = {"speech": (3, 12), "music": (10, 60), "noise": (4, 30)}
_CLEAN_SPEECH_DB = 35  # from a recording's level down to its pauses
_TUNING_EVERY = 7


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


def for_training_and_tuning(data: Path, clones: Path, folder: Path) -> list[Recordings]:
    """`folder` keeps what is taken from the clones."""
    if not (done := folder / "done").exists():
        _extract(clones, folder, held_out_recordings(data))
        done.touch()
    own, training, tuning = Sources(data, test=False), {}, {}
    for kind, paths in vars(Recordings(own.speech(), own.music(), own.esc(*NOISES))).items():
        paths = paths + sorted((folder / kind).glob("*.wav"))
        held = sorted(set(map(_recording, paths)))[::_TUNING_EVERY]
        training[kind] = [path for path in paths if _recording(path) not in held]
        tuning[kind] = [path for path in paths if _recording(path) in held]
    return [Recordings(**training), Recordings(**tuning)]


def _recording(path: Path) -> str:
    """ESC-10's takes end in a letter, and a library's in a number."""
    return re.sub(r"-[A-Z]$|(?<=[a-z])[-_]?\d\d?[a-z]?$", "", path.stem)


def _extract(clones: Path, folder: Path, held_out: set[int]) -> None:
    for source in (source for source in SOURCES if source.repository in _CHOSEN):
        (kind, wanted), clone = _CHOSEN[source.repository], source.clone(clones)
        (folder / kind).mkdir(parents=True, exist_ok=True)
        shortest, longest = _SECONDS[kind]
        for sound in source.sounds(clone):
            allowed = permissive(sound.licence) and sound.freesound_id not in held_out
            if not (allowed and re.search(wanted, sound.path, re.IGNORECASE)):
                continue
            try:
                samples = trimmed(clone.read(sound.path), longest)
            except (CalledProcessError, soundfile.SoundFileError, ValueError):
                continue
            if len(samples) >= shortest * RATE and (kind != "speech" or _is_clean(samples)):
                name = re.sub(r"[^\w-]", "-", f"{source.repository}/{sound.path.rsplit('.', 1)[0]}")
                soundfile.write(folder / kind / f"{name}.wav", samples, RATE)


def _is_clean(speech: np.ndarray) -> bool:
    """Its pauses are silent, and not most of it."""
    levels = speech.reshape(-1, RATE // 50).std(axis=1) / speech.std()
    pause, median = np.percentile(levels, [5, 50])
    return pause < 10 ** (-_CLEAN_SPEECH_DB / 20) and median > 0.1
