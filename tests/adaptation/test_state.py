import resource
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import edge_ssl
from edge_ssl import Classifier
from edge_ssl.adaptation import adapter
from edge_ssl.adaptation.earlier import identity
from edge_ssl.adaptation.examples import loudest
from edge_ssl.adaptation.file import read_state, write_state
from edge_ssl.adaptation.lessons import MOST_WINDOWS, Example, Lesson
from edge_ssl.adaptation.memory import Memory
from edge_ssl.adaptation.state import State
from edge_ssl.model import read_streaming
from edge_ssl.model.archive import write_archive
from edge_ssl.model.file import SHIPPED, model_bytes
from tests.helpers import (
    CLASSES,
    RATE,
    cli,
    cli_json,
    listening,
    refusal,
    scene,
    sound,
    wait_until,
    wav,
)

KILLED_WHILE_SAVING = """
import os, random, signal, sys, time
from pathlib import Path
from edge_ssl.adaptation.file import read_state, write_state
from edge_ssl.adaptation.state import State
from edge_ssl.model import read_streaming
model, path = read_streaming(sys.argv[1]), Path(sys.argv[2])
write_state(path, State.fresh(model))
for _ in range(100):
    state, began = read_state(path, model), time.monotonic()
    write_state(path, state)
    takes = time.monotonic() - began
    if not (child := os.fork()):
        while True:
            write_state(path, state := state.counted("heard"))
    time.sleep(random.uniform(0, 2 * takes))
    os.kill(child, signal.SIGKILL)
    os.wait()
"""


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    return wav(tmp_path_factory.mktemp("audio") / "a.wav", scene(*CLASSES * 4, seconds=6) / 20)


def test_listening_learns_resumes_and_becomes_a_model(run, model, audio, tmp_path):
    heard = []
    for _ in range(2):
        cli("listen", "-m", run, "--input", audio, "--adapt", tmp_path / "state")
        heard.append(
            cli_json("info", "-m", run, "--state", tmp_path / "state")[0]["adaptation"]["heard"]
        )
    assert 0 < heard[0] < heard[1]
    cli("adapt", "-m", run, "--state", tmp_path / "state", "-o", tmp_path / "new.edgessl")
    offsets = read_streaming(tmp_path / "new.edgessl").frontend.band_offsets_db
    assert offsets == tuple(read_state(tmp_path / "state", model).place("").offsets_db)
    assert 15 < np.mean(offsets) < 35  # the audio is 26 dB quieter than training's


def test_a_hundred_kills_leave_a_whole_state(run, model, audio, tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, run, tmp_path / "state"], check=True)
    assert read_state(tmp_path / "state", model).counts["heard"] > 0
    cli("listen", "-m", run, "--input", audio, "--adapt", tmp_path / "state")
    assert {path.name for path in tmp_path.iterdir()} <= {"state", ".state.lock"}


def test_a_full_disk_is_reported_and_listening_goes_on(run, model, audio, tmp_path):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    write_state(tmp_path / "state", State.fresh(model))
    before = (tmp_path / "state").read_bytes()
    done = cli(
        "listen", "-m", run, "--input", audio, "--adapt", tmp_path / "state", preexec_fn=no_room
    )
    assert "Cannot save" in done.stderr and done.stdout.count("\n") == 276
    assert (tmp_path / "state").read_bytes() == before


@pytest.mark.parametrize("fault", ["damaged", "another model"])
def test_a_bad_state_is_named_and_left_untouched(run, audio, tmp_path, fault):
    state, other = tmp_path / "state", read_streaming("everyday")
    write_state(state, State.fresh(other))
    state.write_bytes(before := state.read_bytes()[: 300 if fault == "damaged" else None])
    done = cli("listen", "-m", run, "--input", audio, "--adapt", state)
    assert fault in done.stderr and str(state) in done.stderr and done.stdout.count("\n") == 276
    assert state.read_bytes() == before


def test_a_second_listener_is_refused_the_state(run, audio, tmp_path):
    state = tmp_path / "state"
    second = ["listen", "-m", run, "--input", audio, "--adapt", state]
    with listening(run, "--adapt", state) as first:
        first.feed(sound("bird"))
        wait_until(lambda: first.out)
        assert f"{state} is in use" in refusal(*second)
        assert first.stop(signal.SIGTERM) == 0
    cli(*second)


def write_format_1(path, state):
    """As the first release saved it, but for the members that are no longer read."""
    place, members = state.place(""), state.head.members()
    for name, memory in (
        ("heard", place.pseudo_labelled),
        ("taught", state.human_labelled(state.classes)),
    ):
        members |= {f"{name}/{part}": x for part, x in vars(memory).items() if part != "ages"}
    about = {"format_version": 1, "kind": "state", "model": identity(state.base)}
    about |= {"classes": state.classes, "counts": state.counts}
    write_archive(path, about, members | {"offsets_db": place.offsets_db})


@pytest.mark.parametrize("write", [write_format_1, write_state])
@pytest.mark.parametrize("label", ["bird", "buzzer"])
def test_a_lesson_saved_before_its_fit_is_fitted_after_a_restart(
    run, model, tmp_path, label, write
):
    state, audio = tmp_path / "state", wav(tmp_path / "a.wav", sound("siren", 6))
    learner, steps = adapter.Adapter(model), Classifier(model).stream(RATE).steps(sound("siren", 6))
    if write is write_format_1 and label == "buzzer":  # its head had each new class at once
        learner.teach([label], loudest(Classifier(model).stream(RATE).steps(sound(label)), model))
        learner.finish()
    learner.teach([label], loudest(steps, model), instead_of=["siren"])
    write(state, learner.state)
    assert not read_state(state, model).fitted
    cli("listen", "-m", run, "--input", audio, "--adapt", state)
    assert read_state(state, model).fitted
    adapted = edge_ssl.adapt(model=run, state=state, output=tmp_path / "new.edgessl")
    assert adapted.classify_file(audio).scores[label] > 0.3


@pytest.mark.parametrize("name", ["everyday", "hearing-scenes"])
def test_a_released_state_needs_no_refit(name):
    path = Path(__file__).parents[1] / f"released/{name}-1.state"
    model = read_streaming(name)
    assert not adapter.Adapter(read_state(path, model)).work()


def retrained(name, other):
    """What a later release might ship under that name."""
    return replace(other, shipped_as=name)


@pytest.mark.parametrize("name", ["everyday", "hearing-scenes"])
def test_a_released_state_outlives_the_retraining_of_its_model(model, name, tmp_path):
    released = read_state(
        Path(__file__).parents[1] / f"released/{name}-1.state", retrained(name, model)
    )
    write_state(tmp_path / "state", released)
    for state in (released, read_state(tmp_path / "state", retrained(name, model))):
        assert Classifier(state.as_model()).classify(sound("buzzer"), RATE).best == "buzzer"


@pytest.mark.parametrize("edition", ["everyday-1", "hearing-scenes-1", "hearing-scenes-2"])
def test_format_1_opens_on_every_edition_that_it_was_used_with(model, edition, tmp_path):
    base = read_streaming(SHIPPED / f"earlier/{edition}.edgessl")
    write_format_1(tmp_path / "state", State.fresh(base))
    state = read_state(tmp_path / "state", retrained(edition[:-2], model))
    assert state.base.encoder.tflite == base.encoder.tflite


def test_a_state_carries_its_shipped_model_but_serves_no_other(model, tmp_path):
    write_state(tmp_path / "state", State.fresh(retrained("everyday", model)))
    assert edge_ssl.info("everyday", state=tmp_path / "state").classes == CLASSES
    with pytest.raises(edge_ssl.EdgeSSLError, match="another model"):
        edge_ssl.info("hearing-scenes", state=tmp_path / "state")


def test_the_largest_state_adds_under_5_mb_to_its_model(model, tmp_path):
    rng, classes = np.random.default_rng(0), adapter.MAX_CLASSES

    def windows(count):
        spectra = rng.normal(size=(count, 64)).astype(np.float16)
        return rng.integers(256, size=(count, 1024), dtype=np.uint8), spectra

    taught = {
        Lesson(number, (), (), 0.0, ""): Example(*windows(8), windows(2)[0])
        for number in range(MOST_WINDOWS // 8 + classes // 2)
    }
    state = replace(
        State.fresh(model),
        head=replace(model.head, weights=rng.random((1024, classes), np.float32)),
        taught=taught,
    ).with_place(
        "",
        pseudo_labelled=Memory.new(np.zeros(1000), *windows(adapter.PSEUDO_WINDOWS)),
        floors_db=windows(24 * 60)[1],
    )
    write_state(tmp_path / "state", state)
    assert (tmp_path / "state").stat().st_size < 5e6 + len(model_bytes(model))
