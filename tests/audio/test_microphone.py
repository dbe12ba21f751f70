"""Through PortAudio, ALSA and a PulseAudio null sink, which stands in for the hardware."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from ctypes.util import find_library
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from edge_ssl import EdgeSSLError
from edge_ssl.audio.devices import Device, Identity, find_device
from edge_ssl.audio.microphone import DcBlocker
from tests.helpers import (
    COMMAND,
    Running,
    cli_json,
    program,
    refusal,
    require,
    sound,
    wait_until,
    wav,
)

# Two names for the sound server, which captures at its own rate and in stereo.
ALSA = """
pcm.usb { type pulse  hint { show on  description "USB" } }
pcm.!default { type pulse }
ctl.!default { type pulse }
"""


@pytest.fixture
def machine():
    program("pulseaudio")
    require(find_library("portaudio"), "PortAudio")
    require(
        find_library("asound") and any(Path("/usr/lib").glob("*/alsa-lib/*pcm_pulse.so")),
        "ALSA's PulseAudio plugin",
    )
    with tempfile.TemporaryDirectory() as folder:  # short, for the socket's path
        Path(folder, "alsa.conf").write_text(ALSA)
        names = ("XDG_RUNTIME_DIR", "HOME", "XDG_CONFIG_HOME")
        yield (
            os.environ
            | dict.fromkeys(names, folder)
            | {
                "PULSE_SERVER": f"unix:{folder}/pulse/native",
                "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
            }
        )


@contextmanager
def plugged_in(machine):
    sink = "module-null-sink sink_name=mic rate=48000 channels=2 norewinds=1"
    command = [program("pulseaudio"), "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
    with Running(
        [*command, "-L", "module-native-protocol-unix", "-L", sink], env=machine
    ) as server:
        choose = ["pactl", "set-default-source", "mic.monitor"]
        wait_until(lambda: not subprocess.run(choose, env=machine, capture_output=True).returncode)
        yield server


def hears(listen, machine, path, label):
    before = len(listen.out)
    with Running(["paplay", "-d", "mic", path], env=machine):
        wait_until(lambda: [line["label"] for line in listen.lines()[before:]].count(label) >= 4)


def test_listen_hears_a_virtual_microphone_and_survives_its_loss(machine, run, tmp_path):
    bird = wav(tmp_path / "bird.wav", sound("bird", 20))
    # As from an I2S microphone: quiet, on one channel of two, and with a DC offset.
    quiet = sound("siren", 20) / sound("siren", 20).std() * 10 ** (-55 / 20)
    siren = wav(tmp_path / "siren.wav", np.column_stack([0 * quiet, quiet + 0.05]))
    with plugged_in(machine) as server:
        assert "usb" in [device["name"] for device in cli_json("devices", env=machine)]
        command = [*COMMAND, "listen", "-m", run, "--device", "US", "--json"]
        with Running(command, env=machine) as listen:
            listen.said("Listening")
            hears(listen, machine, bird, "bird")
            server.stop(signal.SIGTERM)
            listen.said("unplugged or stalled")
            with plugged_in(machine):
                listen.said("is back")
                hears(listen, machine, siren, "siren")
                assert listen.stop(signal.SIGTERM) == 0
    lines = listen.lines()
    origins = [datetime.fromisoformat(one["timestamp"]).timestamp() - one["time"] for one in lines]
    assert max(np.diff([line["time"] for line in lines])) > 3
    assert abs(np.median(origins[:5]) - np.median(origins[-5:])) < 1.5


def test_a_lost_microphone_is_sought_without_disturbing_another(machine, run, tmp_path):
    (folder := Path(machine["HOME"], "porch")).mkdir()
    porch = machine | {
        "XDG_RUNTIME_DIR": str(folder),
        "PULSE_SERVER": f"unix:{folder}/pulse/native",
    }
    with open(machine["ALSA_CONFIG_PATH"], "a") as alsa:
        alsa.write(f'pcm.porch {{ type pulse  server "{porch["PULSE_SERVER"]}"  hint.show on }}')
    command = [*COMMAND, "listen", "-m", run, "--device", "usb", "--device", "porch", "--json"]
    with plugged_in(machine), plugged_in(porch) as server, Running(command, env=machine) as listen:
        wait_until(lambda: {line["source"] for line in listen.lines()} == {"usb", "porch"})
        server.stop(signal.SIGTERM)
        listen.said("porch: The microphone is unplugged")
        with plugged_in(porch):
            listen.said("porch is back")
            hears(listen, porch, wav(tmp_path / "bird.wav", sound("bird", 20)), "bird")
            assert listen.stop(signal.SIGTERM) == 0
    other = [line for line in listen.lines() if line["source"] == "usb"]
    assert max(np.diff([line["time"] for line in other])) < 0.3 and other[-1]["time"] > 5
    assert {line["label"] for line in other} == {"silence"}


SLOW_LISTENER = """
import time
from edge_ssl.audio import capture, microphone
from edge_ssl.audio.sources import Gap
capture.QUEUE_SECONDS = 0.5
with microphone.Microphone() as source:
    items = source.read()
    first, heard = next(items), 0
    time.sleep(3)
    for _ in range(40):
        item = next(items)
        heard += item.seconds if isinstance(item, Gap) else len(item.samples) / item.sample_rate
    print(source.dropped_seconds, heard - (item.captured - first.captured))
"""


def test_a_slow_listener_loses_audio_but_not_time(machine):
    with plugged_in(machine), Running([sys.executable, "-c", SLOW_LISTENER], env=machine) as slow:
        assert slow.stop() == 0
    dropped, drift = map(float, slow.out[0].split())
    assert dropped > 1.5 and abs(drift) < 1
    assert "dropped" in "".join(slow.err)


def test_no_microphone_and_no_portaudio(machine, run, tmp_path):
    if not Path("/dev/snd").exists():
        for command in (("listen", "-m", run), ("devices",), ("hearing-aid", "--live")):
            said = refusal(*command, env=machine)
            assert "no microphone" in said and "=`" not in said
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    assert "libportaudio2" in refusal("devices", env=machine | {"PYTHONPATH": str(tmp_path)})


def test_devices_are_found_by_a_name_that_lasts():
    names = ["USB Mic: Audio (hw:2,0)", "USB Camera: Audio (hw:3,0)"]
    devices = [Device(index, name, 1, 48_000, index == 1) for index, name in enumerate(names)]
    replugged = Device(7, "USB Mic: Audio (hw:1,0)", 1, 48_000, False)
    assert find_device(replugged.lasting_name, devices) == find_device("mic", devices) == devices[0]
    assert find_device(None, devices) == find_device("1", devices) == devices[1]
    with pytest.raises(EdgeSSLError, match=r"Several.*Mic.*Camera"):
        find_device("usb", devices)


def windows(*names):
    """Each microphone under each host API. MME cuts names to 31 characters."""
    listed = [(name[:31], "MME") for name in names]
    listed += [(name, api) for api in ("Windows DirectSound", "Windows WASAPI") for name in names]
    return [Device(at, name, 2, 44_100, at == 0, api) for at, (name, api) in enumerate(listed)]


def test_a_name_is_matched_within_one_host_api():
    devices = windows("Microphone Array (Realtek Audio)", "Microphone (USB PnP Sound Device)")
    assert [find_device(name, devices).index for name in ("usb", "Sound Device", "5")] == [1, 3, 5]
    assert Identity(devices[5], devices).find(devices) == devices[5]
    with pytest.raises(EdgeSSLError, match="Several"):
        find_device("microphone", devices)


@pytest.fixture
def plug(tmp_path, monkeypatch):
    """Lays out sysfs for microphones of one make in these USB ports, and lists them."""
    monkeypatch.setattr("edge_ssl.audio.devices.SOUND_CARDS", cards := tmp_path / "sound")

    def plug(*ports):
        shutil.rmtree(cards, ignore_errors=True)
        for number, port in enumerate(ports):
            (tmp_path / port).mkdir(exist_ok=True)
            (tmp_path / port / "modalias").write_text("usb:v0D8Cp0014")
            (cards / f"card{number}").mkdir(parents=True)
            (cards / f"card{number}/device").symlink_to(tmp_path / port)
        return [Device(n, f"USB: Audio (hw:{n},0)", 1, 48_000, False) for n in range(len(ports))]

    return plug


@pytest.mark.parametrize("twin", ["listed", "in use", "plugged in later"])
def test_a_lost_microphone_is_not_replaced_by_its_twin(plug, twin):
    devices = plug("hall") if twin == "plugged in later" else plug("hall", "garden")
    identity = Identity(devices[0], devices if twin == "listed" else devices[:1])
    if twin == "plugged in later":
        plug("hall", "garden")
        identity.notice_twins()
    assert identity.find(plug("garden")) is None
    assert identity.find(plug("garden", "hall")).index == 1


def test_an_only_microphone_is_followed_to_another_port(plug):
    identity = Identity(*(devices := plug("front")), devices)
    assert identity.find(plug("back")).index == 0
    identity.notice_twins()
    assert identity.find(plug("front")).index == 0


def test_twins_without_ports_must_both_be_back(caplog):
    twins = [Device(index, "USB Audio", 1, 48_000, False, "Core Audio") for index in range(2)]
    identity = Identity(twins[1], twins)
    assert identity.find(twins[:1]) is None
    assert identity.find(twins) == twins[1] and "cannot be told apart" in caplog.text


def test_a_microphones_channel_can_be_chosen(machine, run, tmp_path):
    both = np.column_stack([sound("siren", 20), sound("bird", 20) / 10])
    command = [*COMMAND, "listen", "-m", run, "--json", "--channel", 2]
    with plugged_in(machine), Running(command, env=machine) as listen:
        listen.said("Listening")
        hears(listen, machine, wav(tmp_path / "a.wav", both), "bird")
        assert "no channel 999" in refusal("listen", "--channel", 999, env=machine)


def test_each_channel_loses_its_offset():
    block = np.array([[0.3, 0.5], [0.3, 0.7]], np.float32)
    np.testing.assert_allclose(DcBlocker()(block), [[0, -0.1], [0, 0.1]], atol=1e-6)
