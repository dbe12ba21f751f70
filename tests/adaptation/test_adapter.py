from dataclasses import replace

import numpy as np
import pytest

from edge_ssl import Classifier, datasets
from edge_ssl.adaptation import bands
from edge_ssl.adaptation.adapter import EVIDENCE_ROUNDS, Adapter
from edge_ssl.adaptation.examples import loudest
from edge_ssl.adaptation.memory import Memory
from edge_ssl.adaptation.online import ROUND_WINDOWS, OnlineLearning, replay
from edge_ssl.datasets.digests import trained_on
from edge_ssl.model import read_streaming
from edge_ssl.runtime.engine import Engine
from edge_ssl.runtime.stream import Stream
from tests.helpers import CLASSES, RATE, cli_json, refusal, sound, wav

TILT = np.linspace(-12, 12, 64)


def heard_through(model, colouring, labels):
    labels = np.array(labels, np.int16)
    spectra = model.references.band_means_db[labels] + colouring
    known = model.references
    embeddings = known.embeddings[[np.argmax(known.labels == label) for label in labels]]
    return Memory.new(labels, embeddings, spectra.astype(np.float16))


def propose(model, colouring, labels, in_use=0 * TILT):
    references = replace(model.references, band_spreads_db=np.full((3, 64), 3, np.float32))
    return bands.propose(heard_through(model, colouring, labels), references, in_use)


def test_a_microphone_is_found_whatever_the_mix_of_classes(model):
    offsets, passed = propose(model, TILT - 20, [0] * 40 + [1, 2] * 9)
    assert passed
    np.testing.assert_allclose(offsets, 20 - TILT, atol=3)
    assert np.abs(propose(model, 0, [0] * 40 + [1, 2] * 9)[0]).max() < 0.1


def test_the_correction_is_bounded_and_needs_several_classes_to_agree(model):
    assert propose(model, -90, [0, 1, 2] * 9)[0].max() == bands.LIMIT_DB
    assert propose(model, TILT, [0, 1] * 40) is None
    labels = np.array([0, 1, 2] * 9)
    assert not propose(model, 3 * TILT * (labels[:, None] == 0), labels)[1]


def test_strange_sounds_that_share_a_colour_are_not_taken_for_a_microphone(model):
    heard = heard_through(model, TILT / 1.5, [0, 1, 2] * 9)
    strange = replace(heard, embeddings=np.roll(heard.embeddings, 7, axis=1))
    references = replace(model.references, band_spreads_db=np.full((3, 64), 3, np.float32))
    assert np.ptp(bands.propose(heard, references, 0 * TILT)[0]) > 12
    assert np.ptp(bands.propose(strange, references, 0 * TILT)[0]) == 0
    assert heard.familiarity(references).min() == 1 and not strange.familiarity(references).any()


def test_one_class_can_keep_or_fail_the_correction_in_use(model):
    assert propose(model, TILT, [0] * 9, in_use=-TILT)[1]
    assert not propose(model, 0, [0] * 9, in_use=-TILT)[1]


@pytest.mark.parametrize("lasting", [False, True])
def test_a_correction_lasts_as_long_as_its_cause(model, lasting):
    def hear(colouring, labels, rounds):
        for _ in range(rounds):
            adapter.observe("", heard_through(model, colouring, np.resize(labels, ROUND_WINDOWS)))

    adapter, cause = Adapter(model), 2 * TILT - 20
    hear(cause, [0, 1, 2], rounds=12)
    np.testing.assert_allclose(adapter.state.place("").offsets_db, -cause, atol=3)
    assert adapter.model_for("another source").frontend == model.frontend
    hear(cause * lasting, [0], rounds=EVIDENCE_ROUNDS + 6)
    np.testing.assert_allclose(adapter.state.place("").offsets_db, -cause * lasting, atol=3)


def test_memories_keep_the_newest_of_each_class(model):
    memory = heard_through(model, np.arange(6)[:, None], [1, 0, 0, 0, 0, 0]).newest(2)
    assert memory.labels.tolist() == [1, 0, 0]
    assert (memory.spectra_db[2] - memory.spectra_db[1]).mean() == pytest.approx(1, abs=0.05)


def test_a_new_class_leaves_the_old_ones_ranking_alone(either):
    replay(adapter := Adapter(either), [(sound("knock", 3, n), ["knock"]) for n in range(5)])
    np.testing.assert_allclose(adapter.model.head.weights[:, :3], either.head.weights, atol=1e-3)
    assert adapter.model.head.exclusive == either.head.exclusive


def test_a_lesson_takes_effect_within_four_seconds(either):
    adapter, stream = Adapter(either), Stream(engine := Engine(either), RATE)
    adapter.teach(["buzzer"], loudest(stream.steps(sound("buzzer")), either))
    learning = OnlineLearning(adapter, engine)
    for step in stream.steps(sound("buzzer", 4)):
        learning.step(step)
    assert step.decision.label == "buzzer"


def test_a_window_is_remembered_without_the_band_correction(model):
    corrected = replace(model, frontend=replace(model.frontend, band_offsets_db=(6.0,) * 64))
    plain, louder = (
        loudest(Stream(Engine(own), RATE).steps(sound("engine", 1.6)), model).spectra_db
        for own in (model, corrected)
    )
    np.testing.assert_allclose(louder, plain, atol=0.5)


def test_silence_and_unknown_sounds_teach_nothing(either):
    never = np.full(3, 1.1, np.float32)
    doubting = replace(either, head=replace(either.head, thresholds=never, event_thresholds=never))
    for own, name in ((either, "silence"), (doubting, "bird")):
        replay(adapter := Adapter(own), [(sound(name, 70), ())])
        assert not any(adapter.state.counts.values()) and adapter.model.head is own.head


def test_a_correction_holds_through_later_self_training(either):
    source = sound("siren", 60)
    replay(adapter := Adapter(either), [(source, ()), (source[: 3 * RATE], ["Bird"])])
    later = [sound(name, 20, n + 1) for n in range(3) for name in CLASSES]
    replay(adapter, [(samples, ()) for samples in (*later, source)])
    assert Classifier(adapter.model).classify(source[: 4 * RATE], RATE).label == "bird"
    assert Classifier(adapter.model).classify(sound("engine"), RATE).label == "engine"


def test_adapt_takes_a_new_label_between_unlabelled_clips(run, tmp_path):
    for name in ("bird", "knock", "siren"):
        wav(tmp_path / f"{name}.wav", sound(name, 6))
    (tmp_path / "t.csv").write_text("path,label\nbird.wav,\nknock.wav,knock\nsiren.wav,\n")
    (info,) = cli_json("adapt", tmp_path / "t.csv", "-m", run, "-o", tmp_path / "new.edgessl")
    assert info["adaptation"]["new_classes"] == ["knock"] and info["adaptation"]["heard"] > 5
    clips = datasets.read_table(tmp_path / "t.csv")
    assert len(trained_on(read_streaming(tmp_path / "new.edgessl").card, clips)) == 3


def test_adapt_teaches_a_new_class_that_exports(run, tmp_path):
    clips = [
        datasets.Clip(wav(tmp_path / f"{n}.wav", sound("knock", 3, n)), "knock")
        for n in range(1, 7)
    ]
    datasets.write_table(tmp_path / "t.csv", clips)
    before, new = (run / "model.edgessl").read_bytes(), tmp_path / "new.edgessl"
    (info,) = cli_json("adapt", tmp_path / "t.csv", "-m", run, "-o", new)
    assert (info["adaptation"]["new_classes"], info["adaptation"]["corrections"]) == (["knock"], 6)
    adapted, names = Classifier(read_streaming(new)), [*CLASSES, "knock"]
    assert [adapted.classify(sound(name), RATE).best for name in names] == names
    assert cli_json("export", "-m", new, "--format", "tflite", "-o", tmp_path / "new.tflite")
    assert "never changed" in refusal(
        "adapt", tmp_path, "-m", run, "-o", run / "model.edgessl", "--overwrite"
    )
    assert (run / "model.edgessl").read_bytes() == before
