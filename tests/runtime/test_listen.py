import os
import pty
import signal
import socket
import subprocess
import time
from datetime import datetime

import pytest
import soundfile

from edge_ssl.audio.sources import Block
from edge_ssl.runtime.events import EventTracker
from edge_ssl.runtime.listening import Listener, Output
from tests.helpers import (
    COMMAND,
    RATE,
    cli,
    cli_json,
    listening,
    pcm,
    refusal,
    scene,
    sound,
    wav,
)


def test_a_pipe_and_a_file_give_the_same_decisions(run, tmp_path):
    raw = pcm(scene("bird", "silence", "engine"))
    piped = cli_json("listen", "-m", run, "--input", "-", "--rate", RATE, input=raw + b"\0")
    path = wav(tmp_path / "a.wav", memoryview(raw).cast("h"))
    read = cli_json("listen", "-m", run, "--input", path)
    assert abs(datetime.fromisoformat(piped[0]["timestamp"]).timestamp() - time.time()) < 600
    assert [{key: line[key] for key in read[0]} for line in piped] == read
    assert list(read[0]) == ["time", "label", "best", "confidence", "scores", "level_db"]
    assert [read[at]["label"] for at in (0, 16, -1)] == ["bird", "silence", "engine"]


def test_events_from_a_file(run, tmp_path):
    path = wav(tmp_path / "a.wav", scene("silence", "bird", "silence", "engine"))
    bird, engine = cli_json("listen", "-m", run, "--input", path, "--events")
    assert (bird["label"], engine["label"]) == ("bird", "engine")
    assert (bird["start"], bird["end"]) == pytest.approx((3, 6), abs=1)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_finishes_the_open_event(run, stop):
    with listening(run, "--events") as listen:
        listen.feed(sound("engine", 20))  # far more than a pipe holds
        assert listen.stop(stop) == 0
    assert [event["label"] for event in listen.lines()] == ["engine"]


def test_a_closed_output_pipe_is_a_clean_exit(run, tmp_path):
    command = [
        *COMMAND,
        "listen",
        "-m",
        run,
        "--input",
        wav(tmp_path / "a.wav", sound("bird", 200)),
    ]
    with subprocess.Popen(
        [*command, "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as listen:
        listen.stdout.readline()
        listen.stdout.close()
        assert (listen.stderr.read(), listen.wait()) == (b"", 0)


def test_a_terminal_shows_guesses_and_the_level(run):
    screen, terminal = pty.openpty()
    command = [*COMMAND, "listen", "-m", run, "--input", "-", "--rate", str(RATE)]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(
        command, input=pcm(sound("bird", 2)), stdout=terminal, env=environment, check=True
    )
    shown = os.read(screen, 1 << 16).decode(errors="ignore")
    assert "Hearing: bird" in shown and "dBFS" in shown and "engine" in shown


def test_wall_clock_times_follow_a_clock_that_jumps(classifier, model, monkeypatch):
    class Clocks(Output):
        def decision(self, decision, clock):
            seen.append((decision.time, clock))

    def source():
        for now in (1000.0, 5e8):
            monkeypatch.setattr(time, "time", lambda now=now: now)
            yield Block(sound("bird", 2), RATE, time.monotonic())

    seen = []
    Listener(classifier.stream(RATE), EventTracker(model), [Clocks()]).run(source())
    assert seen[0] == pytest.approx((1.536, 998), abs=0.9)
    assert seen[-1] == pytest.approx((3.84, 5e8 - 4), abs=0.9)


def test_systemd_hears_that_it_is_alive(run):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0edge-ssl-test-{os.getpid()}")
        systemd.settimeout(60)
        with listening(
            run, env=os.environ | {"NOTIFY_SOCKET": f"@edge-ssl-test-{os.getpid()}"}
        ) as listen:
            listen.feed(sound("bird", 1))
            assert systemd.recv(99) == b"READY=1\nWATCHDOG=1"


def test_doubtful_audio_is_kept_only_when_asked_and_under_its_cap(tmp_path):
    strange = wav(tmp_path / "in/a.wav", scene(*["alarm"] * 4, seconds=20))
    cli("listen", "--input", strange, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    done = cli(
        "listen", "--input", strange, "--save-uncertain", tmp_path / "kept", "--save-mb", 0.2
    )
    kept = sorted((tmp_path / "kept").iterdir())
    assert len(kept) == 2 and sum(path.stat().st_size for path in kept) <= 200_000
    assert max(soundfile.info(path).duration for path in kept) == 3
    assert done.stderr.count("size cap") == 1


@pytest.mark.parametrize(
    "options, message",
    [
        (["--input", "-"], "--rate"),
        (["--input", "nowhere.wav"], "nowhere.wav"),
        (["--input", "-", "--rate", 5], "sample rate"),
        (["--threshold", "bird=2"], "CLASS=SCORE"),
    ],
)
def test_bad_options(run, options, message):
    assert message in refusal("listen", "-m", run, *options)
