import subprocess
import sys

import pytest

from edge_ssl import EdgeSSLError
from edge_ssl.cli import COMMANDS
from edge_ssl.errors import needs_extra
from tests.helpers import cli, sound, wav

HEAVY = {"tensorflow", "keras", "scipy", "sklearn", "librosa", "matplotlib", "sounddevice"}


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.split("|")[-1].strip() for line in lines}


def test_importing_and_help_load_nothing_heavy():
    assert not imported("-c", "import edge_ssl") & {*HEAVY, "numpy"}
    assert not imported("-m", "edge_ssl", "--help") & {*HEAVY, "numpy"}
    assert set(COMMANDS) <= set(cli("--help").stdout.split())


def test_listening_loads_nothing_heavy(tmp_path):
    modules = imported(
        "-m", "edge_ssl", "listen", "--input", wav(tmp_path / "a.wav", sound("bird"))
    )
    assert "soxr" in modules and not modules & HEAVY


def test_a_missing_extra_is_named():
    with pytest.raises(EdgeSSLError, match=r'pip install "\.\[mqtt\]"'), needs_extra("mqtt"):
        import not_installed  # noqa: F401


def test_an_unwritable_path_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert str(tmp_path / "file") in cli("deploy", "-o", tmp_path / "file/pi", status=2).stderr
