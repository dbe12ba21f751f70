"""Between two PulseAudio null sinks, which stand in for a microphone and headphones."""

import signal
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest
from scipy.signal import correlate

from firmware_sim.hearing_aid.relay import Relay
from tests.audio.test_microphone import machine, plugged_in  # noqa: F401
from tests.helpers import COMMAND, Running, refusal, wait_until, wav

RATE = 48_000
RECORD = ["parec", "-d", "ears.monitor", "--format=float32le", "--rate=48000", "--latency-msec=50"]


@contextmanager
def wearing(machine, microphone):  # noqa: F811
    with plugged_in(machine) as server:
        for command in (
            "load-module module-null-sink sink_name=ears rate=48000 channels=2 norewinds=1",
            "set-default-sink ears",
            f"set-default-source {microphone}.monitor",
        ):
            subprocess.run(["pactl", *command.split()], env=machine, check=True)
        yield server


def test_it_fades_in_and_plays_each_ear_quietly(machine, tmp_path):  # noqa: F811
    tone = 0.01 * np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE)
    room = wav(tmp_path / "room.wav", np.tile(np.column_stack((tone, tone / 2)), (90, 1)), RATE)
    played, ears = tmp_path / "played", ["--left", "1000:50", "--right", "1000:0"]
    with wearing(machine, "mic"):
        assert "--headphones one of" in refusal(
            "hearing-aid", "--live", "--headphones", "x", env=machine
        )
        live = [*COMMAND, "hearing-aid", "--live", *ears, "--program", "speech", "--json"]
        with (
            Running(["paplay", "-d", "mic", room], env=machine),
            Running([*RECORD, "--raw", played], env=machine),
            Running([*live, "--headphones", "usb"], env=machine) as aid,
        ):
            wait_until(lambda: len(aid.out) > 1)  # the classifier has left `quiet`
            start = played.stat().st_size
            wait_until(lambda: played.stat().st_size > start + 8 * 2 * RATE)
            assert aid.stop(signal.SIGINT) == 0

    samples = np.fromfile(played, np.float32)
    samples = samples[: len(samples) // 2 * 2].reshape(-1, 2)
    samples = np.abs(samples[np.flatnonzero(samples[:, 0])[0] :])
    steady = np.percentile(samples[-2 * RATE :], 99, axis=0) / [0.01, 0.005]
    assert 20 * np.log10(steady) == pytest.approx([24 - 20, 1 - 20], abs=0.5)
    assert samples[: RATE // 4].max() < samples.max() / 30


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_it_ends_when_its_devices_die_or_hang(machine, fate):  # noqa: F811
    live = [*COMMAND, "hearing-aid", "--live"]
    with wearing(machine, "mic") as server, Running(live, env=machine) as aid:
        aid.said("Playing")
        server.process.send_signal(fate)
        assert aid.stop() == 2 and "stopped" in aid.said("Error")


def test_it_outlasts_stalls_and_catches_up_after_them(machine, tmp_path):  # noqa: F811
    """The microphone hears the headphones, so a hiss that is played there has an echo."""
    rng, played = np.random.default_rng(0), tmp_path / "played"
    hiss = rng.normal(0, 0.01, RATE)
    play = ["paplay", "-d", "ears", wav(tmp_path / "hiss.wav", hiss, RATE)]

    def echoes_at_once():
        with Running([*RECORD, "--raw", "--channels=1", played], env=machine):
            subprocess.run(play, env=machine, check=True)
        likeness = np.abs(correlate(np.fromfile(played, np.float32), hiss))
        return likeness[likeness.argmax() :][RATE // 200 : RATE // 5].max() > likeness.max() / 10

    live = [*COMMAND, "hearing-aid", "--live", "--audiogram", "1000:0", "--program", "speech"]
    with wearing(machine, "ears") as server, Running([*live, "--volume-db=-6"], env=machine) as aid:
        aid.said("Playing")
        for stalled in 10 * (aid.process, server.process):
            stalled.send_signal(signal.SIGSTOP)
            time.sleep(rng.uniform(0, 0.2))
            stalled.send_signal(signal.SIGCONT)
            time.sleep(rng.uniform(0, 0.05))
        wait_until(echoes_at_once)
        assert aid.stop(signal.SIGINT) == 0


def relayed(arrivals):
    """How many turns each block waited, when so many arrive before each take. None is a gap."""
    relay, waits = Relay(span=50), []
    for turn, count in enumerate(arrivals):
        for _ in range(count):
            relay.put(turn)
        waits.append(None if (put := relay.take()) is None else turn - put)
    return waits, relay.gaps


def test_blocks_that_come_in_bursts_are_all_played():
    assert relayed([0, 0] + [4, 0, 0, 0] * 100) == ([None, None] + [0, 1, 2, 3] * 100, 0)


def test_the_backlog_of_a_stall_is_shed():
    waits, gaps = relayed([1] * 10 + [0] * 30 + [31] + [1] * 200)
    assert gaps == 1 and waits[70] == 30 and set(waits[140:]) == {1}


@pytest.mark.parametrize("odd", [0, 2])
def test_clocks_that_differ_add_no_delay(odd):
    waits, _ = relayed(([1] * 99 + [odd]) * 100)
    assert set(waits) <= {None, 0, 1, 2}
