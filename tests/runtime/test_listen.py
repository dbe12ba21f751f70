import os
import pty
import signal
import socket
import subprocess
import time
from datetime import datetime

import numpy as np
import pytest
import soundfile

from edge_ssl.audio.sources import Block
from edge_ssl.runtime.events import EventTracker
from edge_ssl.runtime.listening import Listener, Origin, Output
from tests.helpers import (
    COMMAND,
    RATE,
    Running,
    cli,
    cli_json,
    ffmpeg,
    listening,
    pcm,
    refusal,
    scene,
    sound,
    wait_until,
    wav,
)


def test_a_pipe_and_a_file_give_the_same_decisions(run, tmp_path):
    raw = pcm(scene("bird", "silence", "engine"))
    piped = cli_json("listen", "-m", run, "--input", "-", "--rate", RATE, input=raw + b"\0")
    path = wav(tmp_path / "a.wav", memoryview(raw).cast("h"))
    read = cli_json("listen", "-m", run, "--input", path)
    assert abs(datetime.fromisoformat(piped[0]["timestamp"]).timestamp() - time.time()) < 600
    assert (piped[0]["source"], {line.pop("source") for line in read}) == ("stdin", {str(path)})
    assert [{key: line[key] for key in read[0]} for line in piped] == read
    assert list(read[0]) == ["time", "label", "best", "confidence", "scores", "level_db"]
    assert [read[at]["label"] for at in (0, 16, -1)] == ["bird", "silence", "engine"]


@pytest.mark.parametrize(
    "kind, rate",
    [
        ("wav", ()),
        ("wav", ("--rate", RATE)),
        ("flac", ("--rate", RATE)),
        ("ogg", ("--rate", RATE)),
        ("mp3", ()),
    ],
)
def test_a_pipes_header_is_believed(run, tmp_path, kind, rate):
    samples = scene("bird", "silence", "engine")
    path = wav(tmp_path / "a.wav", np.column_stack([samples, -samples]))
    piped = ffmpeg(path, "-", "-ar", 48_000, "-f", kind)
    bird, engine = cli_json("listen", "-m", run, "--input", "-", "--events", *rate, input=piped)
    assert (bird["label"], engine["label"]) == ("bird", "engine")
    assert engine["start"] == pytest.approx(6, abs=1)


@pytest.mark.parametrize("start", [b"\xff\xff\0\0", b"\xff\xfb\x90\0"])
def test_raw_samples_that_begin_as_an_mp3_does_are_raw(run, start):
    raw = start + pcm(sound("bird"))
    done = cli("listen", "-m", run, "--input", "-", "--rate", RATE, "--events", input=raw)
    assert done.stdout.split()[-1] == "bird" and not done.stderr


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_live_wav_is_heard_as_it_comes_and_past_its_stated_length(run, tmp_path, stop):
    header = wav(tmp_path / "a.wav", np.zeros(100)).read_bytes()
    with Running([*COMMAND, "listen", "-m", run, "--input", "-", "--json"]) as listen:
        listen.process.stdin.write(header)
        listen.feed(sound("bird", 4))
        wait_until(lambda: len(listen.out) == 10)
        assert listen.stop(stop) == 0 and not listen.err


def test_a_chain_that_would_be_garbled_is_refused_on_a_pipe(run, tmp_path):
    path = wav(tmp_path / "a.wav", sound("bird"))
    chain = b"".join(ffmpeg(path, "-", "-f", "ogg", "-q:a", quality) for quality in (2, 8))
    assert "chain" in refusal("listen", "-m", run, "--input", "-", input=chain)


def test_a_named_pipe_is_a_pipe(run, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with Running([*COMMAND, "listen", "-m", run, "--input", fifo, "--events", "--json"]) as listen:
        fifo.write_bytes(wav(tmp_path / "a.wav", sound("bird")).read_bytes())
        assert listen.stop() == 0
    assert [event["label"] for event in listen.lines()] == ["bird"]


@pytest.mark.parametrize("events", [(), ("--events",)])
def test_timestamps_advance_on_a_fast_pipe(run, events):
    raw = pcm(np.concatenate([scene("bird", "siren"), sound("engine", 60), scene("bird", "siren")]))
    lines = cli_json("listen", "-m", run, "--input", "-", "--rate", RATE, *events, input=raw)
    stamps = [datetime.fromisoformat(line["timestamp"]).timestamp() for line in lines]
    assert len(stamps) >= 5 and min(np.diff(stamps)) > 0


def test_timestamps_recover_from_a_stall(monkeypatch):
    origin = Origin()
    for second in range(200):  # the audio of seconds 10 to 19 all arrives at 20
        now = 20 if 10 <= second < 20 else second
        monkeypatch.setattr(time, "monotonic", lambda now=now: now)
        origin.estimate = now - second
        latest = origin.at(second)
    assert latest == 0


@pytest.mark.parametrize("seconds", [0.5, 1.2, 1.6, 1.9])
def test_a_short_file_is_judged_whole(run, tmp_path, seconds):
    listen = ("listen", "-m", run, "--input", wav(tmp_path / "a.wav", sound("engine", seconds)))
    assert {decision["label"] for decision in cli_json(*listen)} == {"engine"}
    (event,) = cli_json(*listen, "--events", "--threshold", "engine=0.3")
    assert event["label"] == "engine" and 0 <= event["start"] < event["end"] <= seconds


def test_a_channel_of_a_file_or_a_pipe(run, tmp_path):
    path = wav(tmp_path / "a.wav", np.column_stack([sound("siren"), sound("bird") / 10]))
    for source in (path, "-"):
        listen = ("listen", "-m", run, "--events", "--input", source)
        for channel, label in (((), "siren"), (("--channel", 2), "bird")):
            (event,) = cli_json(*listen, *channel, input=path.read_bytes())
            assert event["label"] == label
        assert "no channel 3" in refusal(*listen, "--channel", 3, input=path.read_bytes())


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
    list(Listener(classifier.stream(RATE), EventTracker(model), [Clocks()]).events(source()))
    assert seen[0] == pytest.approx((1.536, 998), abs=0.9)
    assert seen[-1] == pytest.approx((3.84, 5e8 - 2), abs=0.9)


def test_systemd_hears_that_it_is_alive(run):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0edge-ssl-test-{os.getpid()}")
        systemd.settimeout(60)
        with listening(
            run, env=os.environ | {"NOTIFY_SOCKET": f"@edge-ssl-test-{os.getpid()}"}
        ) as listen:
            listen.feed(sound("bird", 1))
            assert systemd.recv(99) == b"READY=1\nWATCHDOG=1"


def test_doubtful_audio_is_kept_only_when_asked_and_under_its_cap(run, tmp_path):
    strange = wav(tmp_path / "in/a.wav", scene(*["buzzer"] * 4, seconds=20))
    listen = ("listen", "-m", run, "--input", strange)
    cli(*listen, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    done = cli(*listen, "--save-uncertain", tmp_path / "kept", "--save-mb", 0.2)
    kept = sorted((tmp_path / "kept").iterdir())
    assert len(kept) == 2 and sum(path.stat().st_size for path in kept) <= 200_000
    assert max(soundfile.info(path).duration for path in kept) == 3
    assert done.stderr.count("size cap") == 1


@pytest.mark.parametrize(
    "options, message",
    [
        (["--input", "-"], "--rate"),
        (["--input", "nowhere.wav"], "nowhere.wav"),
        (["--input", "a.wav", "--rate", RATE], "--rate is for raw samples"),
        (["--input", "-", "--rate", 5], "sample rate"),
        (["--threshold", "bird=2"], "CLASS=SCORE"),
    ],
)
def test_bad_options(run, options, message):
    assert message in refusal("listen", "-m", run, *options, input=pcm(sound("bird")))


def test_an_empty_pipe_is_an_error(run):
    assert "empty" in refusal("listen", "-m", run, "--input", "-", "--rate", RATE, input=b"")
