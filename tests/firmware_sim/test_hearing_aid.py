import numpy as np
import pytest
import soundfile

import edge_ssl
from edge_ssl import EdgeSSLError
from edge_ssl.audio.decode import find_audio, read_audio
from edge_ssl.runtime.decision import Decision
from firmware_sim.hearing_aid.aid import HearingAid
from firmware_sim.hearing_aid.fitting import HERTZ, nal_r_db, parse_audiogram
from firmware_sim.hearing_aid.path import AudioPath
from firmware_sim.hearing_aid.programs import DEFAULTS, Device, Program, read_programs
from firmware_sim.hearing_aid.scenes import SceneTracker
from tests.helpers import CLASSES, RATE, cli_json, scene, wav

FITTING = nal_r_db(parse_audiogram("45, 45, 35, 45, 60, 65"))
PROGRAMS = """
[scenes]
quiet = "soft"
Bird = "loud"
engine = "soft"
[programs.soft]
gain_db = -10
[programs.loud]
noise_reduction_db = 3
"""


def through(samples, rate=RATE, fitting=FITTING, **program):
    return AudioPath(rate, fitting, Device(), Program(**program))(samples)


def tone(hertz, db_spl, rate=RATE, seconds=1):
    return (
        2**0.5
        * 10 ** ((db_spl - 100) / 20)
        * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate)
    )


def gain_db(samples, rate=RATE, **program):
    return 20 * np.log10(through(samples, rate, **program)[rate // 2 :].std() / samples.std())


def test_nal_r():
    np.testing.assert_allclose(FITTING, [3.2, 12.2, 18.1, 19.2, 22.85, 24.4])
    assert nal_r_db(np.full(6, 80.0))[2] == pytest.approx(9 + 0.116 * 60 + 0.31 * 80 + 1)
    assert nal_r_db(np.zeros(6)).tolist() == [0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize("rate", [RATE, 44_100])
def test_measured_gains_follow_nal_r_at_65_db(rate):
    gains = [gain_db(tone(hertz, 65, rate), rate) for hertz in HERTZ[1:]]
    np.testing.assert_allclose(gains, FITTING[1:], atol=2)


def test_loud_sounds_are_compressed_and_steady_noise_is_reduced():
    assert gain_db(tone(1000, 65), ratio=4) - gain_db(tone(1000, 81), ratio=4) == pytest.approx(
        12, abs=1.5
    )
    noise = np.random.default_rng(0).normal(0, 0.01, 3 * RATE)
    assert 7 < gain_db(noise) - gain_db(noise, noise_reduction_db=10) <= 10


@pytest.mark.parametrize("rate", [8000, RATE, 22_050, 44_100, 96_000])
def test_an_impulse_comes_out_within_10_ms_and_never_early(rate):
    impulse = np.where(np.arange(rate) == rate // 2, 0.01, 0)
    heard = np.abs(through(impulse, rate))
    assert 0 < heard.argmax() - rate // 2 <= rate / 100 and not heard[: rate // 2].any()


@pytest.mark.parametrize("scale", [1, 1e30])
def test_the_output_never_passes_the_limit(scale):
    rng = np.random.default_rng(0)
    violent = np.concatenate(
        [np.sign(tone(440, 90)), rng.uniform(-1, 1, RATE) * (rng.random(RATE) < 0.01)]
    )
    peak = np.abs(through(scale * violent, fitting=np.full(6, 70), ratio=1)).max()
    assert 0.8 < peak <= 10 ** (-1 / 20)


def test_a_change_of_program_makes_no_click():
    path, steady = AudioPath(RATE, FITTING, Device(), Program()), tone(1000, 60, seconds=3)
    before = path(steady[:RATE])
    path.gains.switch(Program(gain_db=-20))
    peaks_db = 20 * np.log10(
        np.abs(np.append(before, path(steady[RATE:]))).reshape(-1, 16).max(axis=1)[500:]
    )
    assert np.abs(np.diff(peaks_db)).max() < 0.1 and peaks_db[0] - peaks_db[-1] == pytest.approx(
        20, abs=0.1
    )


def followed(*spells):
    """The switches, for spells of so many decisions with this score for music, at this level."""
    tracker = SceneTracker(read_programs(DEFAULTS, ["speech", "speech_in_noise", "noise", "music"]))
    heard = [(music, level_db) for count, music, level_db in spells for _ in range(count)]
    decisions = (
        Decision(n / 4, "", "", 0, {"music": music, "noise": 1 - music}, level_db)
        for n, (music, level_db) in enumerate(heard)
    )
    return [(decision.time, tracker.scene) for decision in decisions if tracker.push(decision)]


@pytest.mark.parametrize("sure", [1, 0.85])
def test_a_clear_change_is_followed_within_three_seconds(sure):
    _, (time, scene) = followed((400, sure, -30), (40, 1 - sure, -30))
    assert scene == "noise" and 100 < time <= 103


def test_a_pause_and_a_borderline_sound_switch_nothing():
    pause = [(5, 1, -44), (9, 0, -44)]  # the model's window holds the music a while longer
    assert len(followed((40, 1, -25), *pause, (40, 1, -25))) == 1
    assert len(followed((40, 1, -30), *[(20, 0.7, -30), (20, 0.3, -30)] * 30)) == 1


def test_a_mistaken_switch_is_not_repeated_but_a_real_change_is_followed():
    *mistake, (time, scene) = followed(*[(60, 1, -30), (14, 0, -30)] * 10, (40, 0, -30))
    assert [name for _, name in mistake] == ["music", "noise", "music"]
    assert scene == "noise" and time < 188


def test_music_outlasts_a_soft_passage_but_not_a_long_hush_or_a_stop():
    def ends(*spell):
        return [time - 10 for time, _ in followed((40, 1, -30), spell, (40, 1, -30))[1:2]]

    assert not ends(44, 0, -68)
    assert 12 < ends(100, 0, -68)[0] < 17 and ends(44, 0, -120)[0] < 4


def test_the_shipped_model_calls_steady_hiss_noise():
    hiss = np.random.default_rng(0).normal(0, 0.02, 4 * RATE)
    assert edge_ssl.load("hearing-scenes").classify(hiss, RATE).label == "noise"


def test_the_users_own_model_drives_it_in_blocks_of_any_size(classifier, tmp_path):
    (tmp_path / "p.toml").write_text(PROGRAMS)
    programs = read_programs(tmp_path / "p.toml", CLASSES)
    samples = scene("bird", "engine", "silence", seconds=6)
    whole, pieces = (HearingAid(classifier.stream(RATE), FITTING, programs) for _ in range(2))
    cut = np.concatenate([pieces(block) for block in np.array_split(samples, 997)])
    np.testing.assert_allclose(cut, whole(samples), atol=1e-7)
    assert [switch.scene for switch in whole.switches] == ["quiet", "bird", "engine", "quiet"]
    assert 6 < whole.switches[2].time < 10


def test_the_shipped_model_follows_real_scenes(shared, tmp_path, page):
    parts = [
        read_audio(find_audio(shared / "speech")[0], 22_050, 0, 10),
        read_audio(shared / "music/test/farmer.ogg", 22_050, 10, 20),
    ]
    source = wav(tmp_path / "<b>.wav", np.concatenate(parts), 22_050)
    options = ["--report", tmp_path / "r.html", "--adapt", tmp_path / "state"]
    lines = cli_json("hearing-aid", source, "-o", tmp_path / "out.wav", *options)
    assert [line["scene"] for line in lines] == ["quiet", "speech", "music"] and lines[0][
        "time"
    ] == 0
    info = soundfile.info(tmp_path / "out.wav")
    assert (info.samplerate, info.duration) == (22_050, 20) and (tmp_path / "state").exists()
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_function(
        "[...document.querySelectorAll('audio')].filter((a) => a.duration == 20).length == 2"
    )
    assert "<b>.wav" in page.inner_text("main")


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("gain_db = -10", "ratio = 0.5", r"programs.soft.*`ratio`"),
        ("gain_db = -10", "gain_db = nan", "`gain_db`"),
        ("gain_db", "gian_db", "`gian_db`"),
        ("Bird", "cat", "`cat`"),
        ('"loud"', '"louder"', "`Bird` is 'louder'"),
        ("[scenes]", "[device]\nlimit_dbfs = 3\n[scenes]", "`limit_dbfs`"),
        ("[scenes]", "[scenes", "not valid TOML"),
    ],
)
def test_an_impossible_program_file_names_the_field(tmp_path, old, new, message):
    (tmp_path / "p.toml").write_text(PROGRAMS.replace(old, new))
    with pytest.raises(EdgeSSLError, match=message):
        read_programs(tmp_path / "p.toml", CLASSES)


@pytest.mark.parametrize(
    "text, message",
    [("10,20", "2 values"), ("0,0,200,0,0,0", "1000 Hz"), ("nan,0,0,0,0,0", "250 Hz")],
)
def test_an_impossible_audiogram(text, message):
    with pytest.raises(EdgeSSLError, match=message):
        parse_audiogram(text)
