"""What the default training is for: a sound among others, and silence otherwise."""

import numpy as np
import pytest

import edge_ssl
from edge_ssl import datasets
from edge_ssl.audio.decode import read_audio
from edge_ssl.audio.samples import resample
from edge_ssl.training.thresholds import threshold_at
from tests.heads import together
from tests.helpers import AWKWARD, RATE, sound, wav


def quick(data, run, **options):
    return edge_ssl.train(data, run, quick=True, steps=12, **options)


def labels(classifier, samples, rate=RATE):
    return {event.label for event in classifier.detect(samples, rate)}


def test_sounds_overlap_and_nothing_fires_from_an_empty_state(classifier):
    scores = classifier.classify(together("bird", "engine", seconds=12), RATE).scores
    assert min(scores["bird"], scores["engine"]) > max(0.1, 3 * scores["siren"])
    hum = 0.02 * np.sin(2 * np.pi * 50 * np.arange(5 * RATE) / RATE)
    for samples in (together(), hum, np.append(sound("silence"), hum)):
        assert labels(classifier, samples) == set()


def test_five_barks_are_heard_under_speech_and_through_a_camera(shared, tmp_path):
    for path in sorted(shared.glob("esc10/dog_bark/1-*-A.ogg"))[:5]:
        wav(tmp_path / f"data/bark/{path.stem}.wav", read_audio(path, RATE))
    detector = quick(tmp_path / "data", tmp_path / "run")
    voices = [read_audio(path, RATE) for path in sorted(shared.glob("speech/*.ogg"))[:16]]
    talk = np.concatenate([0.02 * voice / voice.std() for voice in voices])
    assert len(detector.detect(talk, RATE)) <= 1
    barks = [read_audio(path, RATE) for path in sorted(shared.glob("esc10/dog_bark/5-*"))]
    mixed = [0.4 * x / np.abs(x).max() + talk[n * len(x) :][: len(x)] for n, x in enumerate(barks)]
    assert sum(bool(labels(detector, x)) for x in mixed) >= len(barks) / 2
    narrow = (resample(x, RATE, 8000) for x in mixed)
    assert sum(bool(labels(detector, x, 8000)) for x in narrow) >= len(barks) / 2


def test_gaps_are_negatives_and_unlabelled_examples_are_not(tmp_path):
    """An engine runs between the timed birds, and more birds are among the unlabelled clips."""
    names = ["engine", "bird"] * 5
    long = wav(
        tmp_path / "a.wav", np.concatenate([together(x, seed=n) for n, x in enumerate(names)])
    )
    clips = [datasets.Clip(long, "bird", "", 3 * n, 3 * n + 3) for n in range(1, 10, 2)]
    for n, name in enumerate(["bird", "siren", "knock"] * 6):
        clips.append(datasets.Clip(wav(tmp_path / f"{n}.wav", together(name, seed=20 + n))))
    datasets.write_table(tmp_path / "t.csv", clips)
    detector = quick(tmp_path / "t.csv", tmp_path / "run")
    heard = {
        name: labels(detector, together(name, seed=99)) for name in ("bird", "engine", "siren")
    }
    assert heard == {"bird": {"bird"}, "engine": set(), "siren": set()}


def test_a_folder_with_two_labels_teaches_both(tmp_path):
    for n in range(4):
        for names in (["bird"], ["engine", "siren"]):
            wav(tmp_path / f"data/{','.join(names)}/{n}.wav", together(*names, seed=n))
    detector = quick(tmp_path / "data", tmp_path / "run", net="compact")
    scores = detector.classify(together("engine", "siren", seed=9), RATE).scores
    assert min(scores["engine"], scores["siren"]) > 0.3 > scores["bird"]


def test_an_exclusive_model_shares_one_unit_of_probability(collection, tmp_path):
    trained = quick(collection, tmp_path, exclusive=True)
    assert sum(trained.classify(sound("knock"), RATE).scores.values()) == pytest.approx(1)
    assert trained.model.card["quantization"]["agreement"] >= 0.95


@pytest.mark.parametrize("chance", [0.002, 0.0005])
def test_a_threshold_is_reached_as_rarely_as_asked(chance):
    rng = np.random.default_rng(0)
    known, new = (rng.logistic(-8, 1, size) for size in (5000, 1_000_000))
    reached = np.mean(1 / (1 + np.exp(-new)) >= threshold_at(known, chance))
    assert chance / 2 < reached < chance * 2


def test_few_negatives_cannot_justify_a_low_threshold():
    logits = np.random.default_rng(0).logistic(-10, 1, 200_000)
    chance = 3e-4
    assert threshold_at(logits, chance) < 0.2
    assert threshold_at(logits[:2000], chance) > 0.5


def test_the_report_of_forty_classes_fits_a_phone_and_finds_the_wrong_label(shared, tmp_path, page):
    rows = [row for row in datasets.load_rows(shared / "esc40") if row.fold == "1"]
    clips = [datasets.Clip(row.path, row.label, row.recording) for row in rows[::2]]
    clips.append(datasets.Clip(wav(tmp_path / "lone.wav", sound("bird")), AWKWARD + "w" * 30))
    for n in range(8):
        path = wav(tmp_path / f"buzz-{n}.wav", sound("buzzer", 5 + n / 4))
        clips.append(datasets.Clip(path, "buzzer" if n else "cat"))
    datasets.write_table(tmp_path / "t.csv", clips)
    quick(tmp_path / "t.csv", tmp_path / "run", exclusive=True)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "run/report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    lone = page.locator("table.cards").first.locator("tr", has_text="onerror").last.inner_text()
    assert AWKWARD in lone and "not tested" in lone and "in one recording" in lone
    assert "buzz-0.wav" in page.inner_text("#suspects")
    page.wait_for_function("document.querySelector('#suspects audio').duration > 4")
