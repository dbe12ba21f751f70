"""The microphones that PortAudio knows. Importing sounddevice starts it, so that comes late."""

import logging
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edge_ssl.errors import EdgeSSLError

SOUND_CARDS = Path("/sys/class/sound")
_ALSA_CARD = re.compile(r" \(hw:(\d+),\d+\)$")
_CLOSING_SECONDS = 0.5
_closing = threading.Lock()  # PortAudio's list of open streams has no lock of its own
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Device:
    """A microphone. Its `index`, or a part of its `name`, chooses it."""

    index: int
    name: str
    channels: int
    sample_rate: int
    default: bool
    host_api: str = ""

    @property
    def lasting_name(self) -> str:
        """The name without ALSA's card number, which changes when it is plugged in again."""
        return _ALSA_CARD.sub("", self.name)


def portaudio() -> Any:
    try:
        import sounddevice
    except Exception as error:  # OSError without the library; its own error when it cannot start
        raise EdgeSSLError(
            f"PortAudio is not available ({error}). On Debian or Raspberry Pi OS, run: "
            "sudo apt install libportaudio2"
        ) from error
    return sounddevice


def close_stream(stream: Any) -> None:
    """Close one of PortAudio's streams, or give it up if its driver hangs."""
    with _closing:
        closer = threading.Thread(target=stream.close, kwargs={"ignore_errors": True}, daemon=True)
        closer.start()
        closer.join(_CLOSING_SECONDS)


def list_devices(*, output: bool = False) -> list[Device]:
    """The microphones; with `output`, the headphones and loudspeakers."""
    sounddevice = portaudio()
    default, apis = sounddevice.default.device[int(output)], sounddevice.query_hostapis()
    devices = [
        Device(
            index,
            found["name"],
            channels,
            int(found["default_samplerate"]),
            index == default,
            apis[found["hostapi"]]["name"],
        )
        for index, found in enumerate(sounddevice.query_devices())
        if (channels := found["max_output_channels" if output else "max_input_channels"])
    ]
    if output and not devices:
        raise EdgeSSLError("There are no headphones. Plug some in.")
    if not devices:
        raise EdgeSSLError("There is no microphone. Plug one in, or use a recording.")
    return devices


def find_device(wanted: str | None, devices: list[Device], *, output: bool = False) -> Device:
    """The device with this number, name or part of a name; with None, the default one.

    Windows lists each microphone under every host API, so a name is matched within one of them:
    the default device's, or else the first that has the name.
    """
    default = max(devices, key=lambda device: device.default)
    if wanted is None:
        return default
    matches = (
        [one for one in devices if wanted == str(one.index)]
        or [one for one in devices if wanted in (one.name, one.lasting_name)]
        or [one for one in devices if wanted.casefold() in one.name.casefold()]
    )
    if matches:
        api = max(matches, key=lambda one: one.host_api == default.host_api).host_api
        matches = [one for one in matches if one.host_api == api]
    if len(matches) != 1:
        choices = ", ".join(f"{one.index}: {one.name!r}" for one in matches or devices)
        kind, keyword = ("output", "headphones") if output else ("microphone", "device")
        fault = f"Several {kind}s match" if matches else f"No {kind} matches"
        raise EdgeSSLError(f"{fault} {wanted!r}. Give `{keyword}=` one of {choices}.")
    return matches[0]


class Identity:
    """Finds a lost microphone again, and never takes another of the same make for it.

    Linux tells which port each one is plugged into. Elsewhere, all of them must be back.
    """

    def __init__(self, device: Device, devices: list[Device]) -> None:
        self._device = device
        self._alike = self._alike_among(devices)
        self._port = _port(device)
        self._twins_ports = set(map(_port, self._alike)) - {self._port}
        self.notice_twins()

    def notice_twins(self) -> None:
        """PortAudio lists no card that is in use, nor one plugged in since it began."""
        if self._port:
            with suppress(OSError):  # one was unplugged meanwhile
                make = (self._port / "modalias").read_bytes()
                for other in SOUND_CARDS.glob("card*/device/modalias"):
                    if other.read_bytes() == make and other.parent.resolve() != self._port:
                        self._twins_ports.add(other.parent.resolve())

    def find(self, devices: list[Device]) -> Device | None:
        alike = self._alike_among(devices)
        if self._port:
            at_home = [one for one in alike if _port(one) == self._port]
            moved = alike if len(alike) == 1 and not self._twins_ports else []
            found = next(iter(at_home or moved), None)
            self._port = _port(found) if found else self._port
            return found
        if len(alike) != len(self._alike):
            return None
        if len(alike) > 1:
            log.warning(
                "Microphones named %r cannot be told apart: check which is heard.",
                self._device.name,
            )
        return alike[self._alike.index(self._device)]

    def _alike_among(self, devices: list[Device]) -> list[Device]:
        own = (self._device.lasting_name, self._device.host_api)
        return [one for one in devices if (one.lasting_name, one.host_api) == own]


def _port(device: Device) -> Path | None:
    """Where an ALSA card is plugged in, as a folder in sysfs."""
    card = _ALSA_CARD.search(device.name)
    return (SOUND_CARDS / f"card{card[1]}/device").resolve() if card else None
