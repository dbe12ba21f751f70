"""The microphones that PortAudio knows. Importing sounddevice starts it, so that comes late."""

import re
from dataclasses import dataclass
from typing import Any

from edge_ssl.errors import EdgeSSLError


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    channels: int
    sample_rate: int
    default: bool

    @property
    def lasting_name(self) -> str:
        """The name without ALSA's card number, which changes when it is plugged in again."""
        return re.sub(r" \(hw:\d+,\d+\)$", "", self.name)


def portaudio() -> Any:
    try:
        import sounddevice
    except Exception as error:  # OSError without the library; its own error when it cannot start
        raise EdgeSSLError(
            f"PortAudio is not available ({error}). On Debian or Raspberry Pi OS, run: "
            "sudo apt install libportaudio2"
        ) from error
    return sounddevice


def list_devices() -> list[Device]:
    sounddevice = portaudio()
    default = sounddevice.default.device[0]
    devices = [
        Device(index, found["name"], channels, int(found["default_samplerate"]), index == default)
        for index, found in enumerate(sounddevice.query_devices())
        if (channels := found["max_input_channels"])
    ]
    if not devices:
        raise EdgeSSLError(
            "There is no microphone. Plug one in, or give `listen` a file with --input."
        )
    return devices


def find_device(wanted: str | None, devices: list[Device]) -> Device:
    """The device with this number, name or part of a name; with None, the default one."""
    if wanted is None:
        return max(devices, key=lambda device: device.default)
    exact = [one for one in devices if wanted in (str(one.index), one.name, one.lasting_name)]
    matches = exact or [one for one in devices if wanted.casefold() in one.name.casefold()]
    if len(matches) != 1:
        choices = ", ".join(f"{one.index}: {one.name!r}" for one in matches or devices)
        fault = "Several microphones match" if matches else "No microphone matches"
        raise EdgeSSLError(f"{fault} {wanted!r}. Give --device one of {choices}.")
    return matches[0]
