"""The UrbanSound8K scores: int8 models with default settings, on untouched folds."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from edge_ssl import datasets
from edge_ssl.datasets import Dataset
from edge_ssl.evaluation.scoring import evaluate
from edge_ssl.evaluation.studies.scenarios import imbalanced
from edge_ssl.features.cache import compute_all
from edge_ssl.features.teacher import Teacher
from edge_ssl.frontend import PRESETS
from edge_ssl.metrics import summarize
from edge_ssl.model import write_model
from edge_ssl.training.corpus import Corpus
from edge_ssl.training.recipe import Recipe, default_steps
from tools.common import parser, remembered

DRAWS = ("100-draw0", "100-draw1", "100-draw2")
SUITES = {
    "default": DRAWS,
    "all-labels": ("all",),
    "supervised": DRAWS,
    "teacher": DRAWS,
    "imbalanced": DRAWS[:1],  # the unlabelled part has an imbalance ratio of 200
    "strangers": DRAWS[:1],  # 90% of the unlabelled part belongs to no class
    "yamnet": DRAWS,
    "yamnet-all-labels": ("all",),
}
FIGURES = ("balanced_accuracy", "worst_class_accuracy", "class_variance", "int8_loss")


def change_unlabelled(suite: str, dataset: Dataset, data: Path, truth: list[str]) -> Dataset:
    rng, clips = np.random.default_rng(0), dataset.clips
    pool = rng.permutation([number for number, clip in enumerate(clips) if not clip.label])
    strangers = []
    if suite == "imbalanced":
        pool = imbalanced(pool, np.array(truth), 200)
    if suite == "strangers":
        others = [clip for name in ("esc10", "speech") for clip in datasets.load(data / name).clips]
        others = [replace(clip, label="") for clip in others if clip.label != "dog_bark"]
        strangers = [others[at] for at in rng.permutation(len(others))[: len(pool) * 9 // 10]]
        pool = pool[: len(strangers) // 9]
    kept = set(pool)
    return Dataset([c for n, c in enumerate(clips) if c.label or n in kept] + strangers)


def yamnet_probe(train: Dataset, test: Dataset, yamnet: Teacher) -> dict:
    """What users do today: the mean embedding, standardized, into a logistic regression."""
    train.clips = [clip for clip in train.clips if clip.label]
    classes = datasets.class_names(train.clips)
    embed = partial(compute_all, function=yamnet.embed, sample_rate=16_000, key=yamnet.digest)
    rows = [np.stack(list(embed(part))) for part in (train, test)]
    labels = [np.array([classes.index(c.label) for c in part.clips]) for part in (train, test)]
    probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.03, max_iter=1000))
    return summarize(labels[1], probe.fit(rows[0], labels[0]).predict(rows[1]), classes)


def measure(suite: str, fold: str, table: str, run: Path, options) -> dict:
    splits = options.data / "urbansound8k/splits"
    train = datasets.load(splits / f"fold{fold}-train-{table}.csv")
    test = datasets.load(splits / f"fold{fold}-test.csv")
    if suite.startswith("yamnet"):
        return yamnet_probe(train, test, Teacher(options.yamnet))

    # The steps of `edge-ssl train`, taken one by one so that the float network can be scored too.
    from edge_ssl.training.finishing import build_model, compare_int8
    from edge_ssl.training.fit import fit

    recipe = Recipe(steps=default_steps(len(train.clips)))
    recipe = replace(recipe, method="supervised") if suite == "supervised" else recipe
    truth = [row.label for row in datasets.load_rows(splits / f"fold{fold}-train-all.csv")]
    train = change_unlabelled(suite, train, options.data, truth)
    teacher = Teacher(options.yamnet) if suite == "teacher" else None
    training = fit(Corpus.of(train, PRESETS["compact"], teacher), recipe, run)
    write_model(model := build_model(training), run / "model.edgessl")
    held = Corpus.of(test, PRESETS["compact"])
    crops = held.store.cores(np.arange(len(held.labels)), training.scored_frames)
    both = compare_int8(training, model, crops, held.labels)
    return evaluate(test, str(run)) | {"int8_loss": both["float_accuracy"] - both["int8_accuracy"]}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    arguments.add_argument("--folds", nargs="+", default=["1", "2"])
    options = arguments.parse_args()
    for suite in options.suites:
        if suite.startswith(("yamnet", "teacher")) and not options.yamnet:
            continue
        results = [
            remembered(run / "figures.json", partial(measure, suite, fold, table, run, options))
            for table in SUITES[suite]
            for fold in options.folds
            for run in [options.runs / f"{suite}-fold{fold}-{table}"]
        ]
        means = (
            f"{key} {np.mean([r[key] for r in results]):.4f}"
            for key in FIGURES
            if key in results[0]
        )
        print(f"{suite}:", *means, [round(r["balanced_accuracy"], 3) for r in results], flush=True)


if __name__ == "__main__":
    main()
