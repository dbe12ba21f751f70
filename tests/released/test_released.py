"""Files that a release saved. They are never made again."""

import shutil
from pathlib import Path

import pytest

import edge_ssl
from tests.helpers import RATE, cli, cli_json, sound, wav


@pytest.mark.parametrize("name", ["everyday", "hearing-scenes"])
def test_a_state_opens_whole_with_its_shipped_models_name(name, tmp_path):
    state = shutil.copy(Path(__file__).with_name(f"{name}-1.state"), tmp_path / "state")
    (info,) = cli_json("info", "-m", name, "--state", state)
    assert (info["adaptation"]["new_classes"], info["adaptation"]["corrections"]) == (["buzzer"], 1)
    audio = wav(tmp_path / "a.wav", sound("buzzer", 4))
    heard = cli_json("listen", "-m", name, "--input", audio, "--adapt", state)
    assert heard[-1]["label"] == "buzzer"
    cli("adapt", "-m", name, "--state", state, "-o", tmp_path / "new.edgessl")
    assert edge_ssl.load(tmp_path / "new.edgessl").classify(sound("buzzer"), RATE).best == "buzzer"
