"""Rebuilds the shipped model `hearing-scenes` from the compact encoder, and tests it."""

from pathlib import Path

import numpy as np
import soundfile

import edge_ssl
from edge_ssl.datasets import Clip, Dataset
from tools.common import parser, ship, show, trained
from tools.hearing.mixer import SCENES, Mixer, TrainingMixer
from tools.hearing.recordings import for_tests, for_training_and_tuning
from tools.mixing import RATE

TRAINING_CLIPS, TEST_CLIPS, STEPS = 14_000, 600, 9000
LIMITS = (
    "Its scenes are mixed by a script, from read speech, recorded noise and music, babble, and "
    "generated music, machines, hum and playgrounds, in simulated rooms. Speech in noise means 0 "
    "to 12 dB SNR. Mixtures share sources, so trust the accuracy above and not the validation "
    "figure. It has never been worn, and is no medical device."
)
CREDITS = (
    "Fine-tuned from the compact encoder, which learned from Google's YAMNet (Apache-2.0). "
    "ESC-10 (K. J. Piczak 2015, CC BY 3.0; its own attribution file credits each Freesound clip). "
    "LibriSpeech (V. Panayotov, G. Chen, D. Povey and S. Khudanpur 2015, CC BY 4.0). The other "
    "speech, noise and music is public domain, CC0 or CC BY, and its authors are named in "
    "models/encoders/CREDITS.csv."
)


def mixed(mixer: Mixer, folder: Path, count: int, seconds: float) -> list[Clip]:
    """Clips of each scene in turn, written once."""
    folder.mkdir(parents=True, exist_ok=True)
    clips = [Clip(folder.resolve() / f"{n}.wav", SCENES[n % len(SCENES)]) for n in range(count)]
    if not clips[-1].path.exists():
        for clip in clips:
            soundfile.write(clip.path, mixer.scene(clip.label, seconds), RATE)
    return clips


def accuracies(clips: list[Clip], model: Path | str) -> dict[str, float]:
    figures = edge_ssl.evaluate(Dataset(clips), model)
    each = {name: own["accuracy"] for name, own in figures.per_class.items()}
    return {"balanced": figures.balanced_accuracy} | each


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("clones", type=Path, help="as `python -m tools.pretrain clone` makes")
    options = arguments.parse_args()
    folder = options.runs / "hearing-scenes"
    training, _ = for_training_and_tuning(options.data, options.clones, folder / "recordings")
    mixer = TrainingMixer(training, np.random.default_rng(0))
    clips = mixed(mixer, folder / "training", TRAINING_CLIPS, 3)
    # The mixer is the augmentation. Training's own would blur the SNR, and call hiss no class.
    run = trained(clips, folder / "run", net="compact", exclusive=True, augment=False, steps=STEPS)

    told = []
    for name, recordings in for_tests(options.data).items():
        tests = mixed(Mixer(recordings, np.random.default_rng(0)), folder / name, TEST_CLIPS, 4)
        show(name, figures := accuracies(tests, run))
        told.append(f"With {name}: {', '.join(f'{k} {v:.1%}' for k, v in figures.items())}.")
    card = {
        "about": "Listening scenes for a hearing aid; `quiet` comes from the level. "
        "`tools/hearing_scenes.py` rebuilds it.",
        "accuracy": f"In int8, on two sets of {TEST_CLIPS} mixtures of 4 s, from speakers, noise "
        f"recordings and music that it was not fine-tuned on. {' '.join(told)}",
        "limits": LIMITS,
        "credits": CREDITS,
    }
    ship(run, "hearing-scenes", card)


if __name__ == "__main__":
    main()
