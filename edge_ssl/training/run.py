"""`train`: from DATA to a run folder."""

import logging
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from edge_ssl import datasets
from edge_ssl.datasets import Dataset
from edge_ssl.errors import EdgeSSLError
from edge_ssl.features.teacher import Teacher
from edge_ssl.frontend import PRESETS
from edge_ssl.model import ClipModel, Model, write_model
from edge_ssl.model.file import RUN_MODEL
from edge_ssl.training import checkpoint
from edge_ssl.training.corpus import Corpus, checked_classes
from edge_ssl.training.recipe import Recipe, default_steps

log = logging.getLogger(__name__)


def _counts(dataset: Dataset) -> dict[str, Any]:
    clips = dataset.clips
    predicted = sum(bool(clip.label) and clip.predicted for clip in clips)
    unlabelled = sum(not clip.label for clip in clips)
    return {
        "clips": len(clips),
        "labelled": sum(clip.given for clip in clips),
        "predicted": predicted,
        "unlabelled": unlabelled,
        "skipped": len(dataset.unreadable),
    }


def _train_streaming(dataset: Dataset, run: Path, recipe: Recipe, teacher: Teacher | None) -> Model:
    corpus = Corpus.of(dataset, PRESETS[recipe.net], teacher)
    counts = _counts(dataset)
    log.info(
        "%d classes; %d labelled clips of %d.",
        len(corpus.classes),
        counts["labelled"],
        counts["clips"],
    )
    from edge_ssl.evaluation.run_report import write_report
    from edge_ssl.training.finishing import build_model, figures
    from edge_ssl.training.fit import fit

    training = fit(corpus, recipe, run)
    log.info("Quantizing.")
    model = build_model(training)
    card = {
        "net": recipe.net,
        "method": recipe.method,
        "seed": recipe.seed,
        "steps": recipe.steps,
        "teacher": teacher and teacher.digest,
    }
    model = replace(model, card=card | counts | figures(training, model))
    write_report(run / "report.html", model, training)
    return model


def train_run(
    data: Path,
    run: Path,
    recipe: Recipe,
    *,
    steps: int | None = None,
    teacher: tuple[Path, int] | None = None,
    folds: Collection[str] = (),
    overwrite: bool = False,
) -> Path:
    """Return the model file. All input is checked before TensorFlow is loaded."""
    path = run / RUN_MODEL
    if path.exists() and not overwrite:
        raise EdgeSSLError(f"{run} holds a finished run. Choose another folder, or --overwrite it.")
    if run.is_file():
        raise EdgeSSLError(f"{run} is a file. Give a folder for the run.")
    if teacher and recipe.net == "face":
        raise EdgeSSLError("FACE's network takes no teacher. Leave out --teacher or --net.")
    dataset = datasets.load(data, folds)
    checked_classes(dataset.clips)
    recipe = replace(recipe, steps=default_steps(len(dataset.clips)) if steps is None else steps)
    guide = Teacher(*teacher) if teacher else None
    run.mkdir(parents=True, exist_ok=True)

    model: Model | ClipModel
    if recipe.net == "face":
        from edge_ssl.training.face_fit import train_face

        counts = _counts(dataset)
        model = train_face(dataset, run, recipe.seed, steps)
        model.card.update(counts, skipped=len(dataset.unreadable))
    else:
        model = _train_streaming(dataset, run, recipe, guide)
    write_model(model, path)
    (run / checkpoint.NAME).unlink(missing_ok=True)
    return path
