import shutil

import numpy as np
import pytest

from edge_ssl import datasets
from edge_ssl.datasets import Clip
from edge_ssl.metrics import review_curve, summarize
from tests.helpers import CLASSES, cli, cli_json, refusal, scene, sound, wav


def test_metrics_by_hand():
    figures = summarize(np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 0, 0, 1, 0]), "abc")
    assert figures.pop("per_class").keys() == {"a", "b"}
    assert figures == pytest.approx(
        {
            "clips": 6,
            "accuracy": 5 / 6,
            "balanced_accuracy": 0.75,
            "class_variance": 0.0625,
            "best_class_accuracy": 1,
            "worst_class_accuracy": 0.5,
            "min_f1": 2 / 3,
        }
    )


def test_review_puts_the_least_certain_right_first():
    curve = review_curve(np.arange(10) % 9 > 0, np.arange(10))  # the first and the last are wrong
    assert {point["reviewed"]: point["accuracy"] for point in curve}.items() >= {
        0: 0.8,
        0.1: 0.9,
        0.5: 0.9,
    }.items()


def test_evaluate_counts_what_it_leaves_out(run, tmp_path):
    for name in (*CLASSES, "knock"):
        wav(tmp_path / name.upper() / "a.wav", sound(name))
    (tmp_path / "BIRD/b.wav").write_text("no")
    (figures,) = cli_json("evaluate", tmp_path, "-m", run)
    assert [figures[key] for key in ("clips", "accuracy", "left_out", "skipped")] == [3, 1, 1, 1]
    assert "Reviewed" in cli("evaluate", tmp_path, "-m", run).stdout
    assert "No clip is labelled with a class" in refusal("evaluate", tmp_path)


def test_classify_goes_past_a_bad_file_on_all_cores(run, classifier, tmp_path):
    first = wav(tmp_path / "000.wav", sound("siren", 1))
    for number in range(1, 200):
        shutil.copy(first, tmp_path / f"{number:03}.wav")
    (tmp_path / "100.wav").write_text("no")
    done = cli("classify", tmp_path, "-m", run, "--json", status=2)
    assert done.stderr.count("\n") == 2  # the file, and the count
    assert "100.wav" in done.stderr and done.stdout.count("\n") == 199
    assert cli_json("classify", first, "-m", run) == [
        {"path": str(first), **vars(classifier.classify_file(first))}
    ]
    assert done.stdout.count(str(classifier.classify_file(first).confidence)) == 2 * 199


def test_review_writes_the_least_certain_as_a_table(run, collection, tmp_path):
    arguments = ["classify", collection, "-m", run, "--review", 3, "-o", tmp_path / "r.csv"]
    least = sorted(cli_json(*arguments), key=lambda line: line["confidence"])[:3]
    rows = datasets.read_table(tmp_path / "r.csv")
    assert [(str(r.path), r.label, r.predicted) for r in rows] == [
        (one["path"], one["best"], True) for one in least
    ]
    assert "exists" in refusal(*arguments)


def test_a_stream_with_timed_labels(run, tmp_path):
    path = wav(tmp_path / "a.wav", scene("silence", "bird", "silence", "engine", "silence"))
    datasets.write_table(
        tmp_path / "t.csv", [Clip(path, "bird", "", 3, 6), Clip(path, "siren", "", 13, 14)]
    )
    (figures,) = cli_json("evaluate", tmp_path / "t.csv", "-m", run, "--stream")
    assert [figures[key] for key in ("events", "missed_events", "false_events")] == [2, 1, 1]
    assert figures["false_events_per_hour"] == pytest.approx(3600 / 15)
    assert 0 < figures["delay_seconds"] < 2


def test_clips_replayed_as_one_stream(run, collection):
    assert (
        "0 of 9 events missed, 0.0 false"
        in cli("evaluate", collection, "-m", run, "--stream").stdout
    )
