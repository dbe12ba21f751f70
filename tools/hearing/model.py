"""Rebuilds the shipped model `hearing-scenes` from the compact encoder, and tests it."""

from pathlib import Path

import numpy as np
import soundfile

import edge_ssl
from edge_ssl.datasets import Clip, Dataset
from edge_ssl.frontend import STEP_FRAMES
from edge_ssl.model import Head, Model, write_model
from edge_ssl.model.pretrained import read_bank
from edge_ssl.training import augment
from edge_ssl.training.architectures import ARCHITECTURES, WINDOW_STEPS
from edge_ssl.training.corpus import Corpus
from edge_ssl.training.networks import Stack
from edge_ssl.training.quantize import quantize
from edge_ssl.training.references import make_references
from edge_ssl.training.thresholds import HIGHEST_UNKNOWN
from tools.common import parser, ship, show
from tools.hearing.mixer import SCENES, Mixer, TrainingMixer
from tools.hearing.recordings import for_tests, for_training_and_tuning
from tools.hearing.training import CLASSES, FRONT, NET, fine_tune, mix
from tools.mixing import RATE

SAMPLE_CLIPS, TEST_CLIPS, BANK_CROPS = 200, 600, 80
LIMITS = (
    "Its scenes are mixed by a script, from read speech, recorded noise and music, babble, and "
    "generated music, machines, hum and playgrounds, in simulated rooms. Speech in noise means 0 "
    "to 12 dB SNR. It has never been worn, and is no medical device."
)
CREDITS = (
    "Fine-tuned from the compact encoder, which learned from Google's YAMNet (Apache-2.0). "
    "ESC-10 (K. J. Piczak 2015, CC BY 3.0; its own attribution file credits each Freesound clip). "
    "LibriSpeech (V. Panayotov, G. Chen, D. Povey and S. Khudanpur 2015, CC BY 4.0). The other "
    "speech, noise and music is public domain, CC0 or CC BY, and its authors are named in "
    "models/encoders/CREDITS.csv."
)


def mixed(mixer: Mixer, folder: Path, count: int, seconds: float) -> Dataset:
    """Clips of each scene in turn, written once."""
    folder.mkdir(parents=True, exist_ok=True)
    clips = [Clip(folder.resolve() / f"{n}.wav", SCENES[n % len(SCENES)]) for n in range(count)]
    if not clips[-1].path.exists():
        for clip in clips:
            soundfile.write(clip.path, mixer.scene(clip.label, seconds), RATE)
    return Dataset(clips)


def build(weights: dict[str, np.ndarray], sample: Dataset) -> Model:
    """The `sample` of training scenes gives the int8 ranges, and the references for adapting."""
    rng, corpus = np.random.default_rng(0), Corpus.of(sample, FRONT)
    weights = {name: array.astype(np.float32) for name, array in weights.items()}
    frames = WINDOW_STEPS * STEP_FRAMES
    own = augment.crop(corpus.store, np.arange(len(corpus.labels)), frames, rng)
    others = rng.choice(read_bank().features, BANK_CROPS, replace=False)[:, :frames]
    encoder = quantize(Stack(ARCHITECTURES[NET], weights), np.concatenate([own, others]))
    thresholds = np.full(len(CLASSES), HIGHEST_UNKNOWN, np.float32)
    head = Head.softmax(weights["scenes/kernel"], weights["scenes/bias"], thresholds)
    references = make_references(corpus, encoder, WINDOW_STEPS, rng)
    return Model(CLASSES, FRONT, WINDOW_STEPS, encoder, head, references, {"net": NET})


def accuracies(clips: Dataset, model: Path) -> dict[str, float]:
    figures = edge_ssl.evaluate(clips, model)
    each = {name: own["accuracy"] for name, own in figures.per_class.items()}
    return {"balanced": figures.balanced_accuracy} | each


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("work", type=Path, help="as `tools.pretrain gather` filled it")
    options = arguments.parse_args()
    folder = options.work / "hearing"
    training, tuning = for_training_and_tuning(options.data, options.work)
    if not (weights := folder / "weights.npz").exists():
        np.savez(weights, **fine_tune(mix(training)))
    mixer = TrainingMixer(training, np.random.default_rng(0))
    sample = mixed(mixer, folder / "sample", SAMPLE_CLIPS, 3)
    write_model(build(dict(np.load(weights)), sample), run := folder / "model.edgessl")
    tunes = mixed(Mixer(tuning, np.random.default_rng(0)), folder / "tuning", TEST_CLIPS, 4)
    show("tuning", accuracies(tunes, run))

    told = []
    for name, recordings in for_tests(options.data).items():
        tests = mixed(Mixer(recordings, np.random.default_rng(0)), folder / name, TEST_CLIPS, 4)
        show(name, figures := accuracies(tests, run))
        told.append(f"With {name}: {', '.join(f'{k} {v:.1%}' for k, v in figures.items())}.")
    card = {
        "about": "Listening scenes for a hearing aid; `quiet` comes from the level. "
        "`tools.hearing.model` rebuilds it.",
        "accuracy": f"In int8, on two sets of {TEST_CLIPS} mixtures of 4 s, from speakers, noise "
        f"recordings and music that it was not fine-tuned on. {' '.join(told)}",
        "limits": LIMITS,
        "credits": CREDITS,
    }
    ship(run, "hearing-scenes", card)


if __name__ == "__main__":
    main()
