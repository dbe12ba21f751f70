import numpy as np
import pytest

import edge_ssl
from edge_ssl.runtime.decision import Decision
from firmware_sim.hearing_aid.programs import DEFAULTS, read_programs
from firmware_sim.hearing_aid.scenes import SceneTracker
from tests.helpers import RATE


def followed(*spells):
    """The switches, for spells of so many decisions with this score for music, at this level."""
    tracker = SceneTracker(read_programs(DEFAULTS, ["speech", "speech_in_noise", "noise", "music"]))
    heard = [(music, level_db) for count, music, level_db in spells for _ in range(count)]
    decisions = (
        Decision(n / 4, "", "", 0, {"music": music, "noise": 1 - music}, level_db)
        for n, (music, level_db) in enumerate(heard)
    )
    return [(decision.time, tracker.scene) for decision in decisions if tracker.push(decision)]


@pytest.mark.parametrize(("sure", "seconds"), [(1, 2.5), (0.85, 4)])
def test_a_clear_change_is_followed_soon(sure, seconds):
    _, (time, scene) = followed((400, sure, -30), (40, 1 - sure, -30))
    assert scene == "noise" and 100 < time <= 100 + seconds


def test_a_lapse_and_a_borderline_sound_switch_nothing():
    assert len(followed((40, 1, -25), (6, 0, -40), (40, 1, -25))) == 1
    assert len(followed((40, 1, -30), *[(20, 0.7, -30), (20, 0.3, -30)] * 30)) == 1


def test_a_mistaken_switch_is_not_repeated_but_a_real_change_is_followed():
    *mistake, (time, scene) = followed(*[(60, 1, -30), (14, 0, -30)] * 10, (40, 0, -30))
    assert [name for _, name in mistake] == ["music", "noise", "music"]
    assert scene == "noise" and time < 188


def test_a_wrong_first_scene_is_not_gone_back_to():
    switches = followed((24, 0, -30), (200, 1, -30), (14, 0, -30), (40, 1, -30))
    assert [name for _, name in switches] == ["noise", "music"]


def test_music_outlasts_a_soft_passage_but_not_a_long_hush_or_a_stop():
    def ends(*spell):
        return [time - 10 for time, _ in followed((40, 1, -30), spell, (40, 1, -30))[1:2]]

    assert not ends(44, 0, -68) and not ends(44, 0, -96)
    assert 12 < ends(100, 0, -68)[0] < 17 and ends(44, 0, -120)[0] < 4


def test_the_shipped_model_calls_steady_hiss_noise():
    hiss = np.random.default_rng(0).normal(0, 0.02, 4 * RATE)
    assert edge_ssl.load("hearing-scenes").classify(hiss, RATE).label == "noise"
