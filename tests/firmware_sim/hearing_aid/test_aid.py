from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.signal import resample

import edge_ssl
from edge_ssl import Classifier, EdgeSSLError
from edge_ssl.audio.decode import find_audio, read_audio
from firmware_sim.hearing_aid.aid import HearingAid
from firmware_sim.hearing_aid.fitting import parse_audiogram
from firmware_sim.hearing_aid.meter import Meter, gains_db
from firmware_sim.hearing_aid.programs import read_programs
from tests.helpers import CLASSES, RATE, cli, cli_json, refusal, scene, wav

SEVERE = "60,65,70,75,80,85"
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


def aid_of(classifier, folder, losses="45,45,35,45,60,65"):
    (folder / "p.toml").write_text(PROGRAMS)
    programs = read_programs(folder / "p.toml", CLASSES)
    return HearingAid(classifier.stream(RATE), [parse_audiogram(losses)] * 2, programs)


def hiss(seconds, rms, channels=1):
    return np.random.default_rng(0).normal(0, rms, (round(seconds * RATE), channels))


def simulated(folder, samples, name="out.wav", **options):
    source = wav(folder / "in.wav", samples, subtype="FLOAT")
    edge_ssl.hearing_aid(source, folder / name, overwrite=True, **options)
    return soundfile.read(folder / name, always_2d=True)[0]


def test_the_users_own_model_drives_it_in_blocks_of_any_size(classifier, tmp_path):
    samples = scene("bird", "engine", "silence", seconds=6)[:, None] * [0.1, 1]
    whole, pieces = (aid_of(classifier, tmp_path) for _ in range(2))
    cut = np.concatenate([pieces(block) for block in np.array_split(samples, 997)])
    np.testing.assert_allclose(cut, whole(samples), atol=1e-5)
    assert [switch.scene for switch in whole.switches] == ["quiet", "bird", "engine", "quiet"]
    assert 6 < whole.switches[2].time < 10


def test_a_detector_that_hears_none_of_its_classes_changes_nothing(model, tmp_path):
    deaf = replace(
        model.head, exclusive=False, weights=0 * model.head.weights, bias=np.float32([-3, -9, -9])
    )
    for head, scenes in (
        (deaf, ["quiet"]),
        (replace(deaf, bias=np.float32([3, -9, 3])), ["quiet", "bird"]),
    ):
        aid = aid_of(Classifier(replace(model, head=head)), tmp_path)
        aid(hiss(12, 0.03))
        assert [switch.scene for switch in aid.switches] == scenes


def test_each_ear_has_its_own_channel_and_audiogram(tmp_path):
    one = hiss(1, 0.001)
    late = np.hstack((one, np.roll(one, 10)))
    alone = [
        simulated(tmp_path, late[:, side], audiogram=losses, program="speech")
        for side, losses in enumerate(({250: 20, 3000: 45, 8000: 70}, SEVERE))
    ]
    both = simulated(
        tmp_path, late, left="250:20,3k:45,8000:70", audiogram=SEVERE, program="speech"
    )
    np.testing.assert_allclose(both, np.hstack(alone), atol=1e-6)


def test_one_microphone_serves_two_ears_and_an_ear_left_out_is_not_amplified(tmp_path):
    left, right = simulated(tmp_path, hiss(1, 0.001), right=SEVERE, program="speech").std(axis=0)
    assert left == pytest.approx(0.001, rel=0.15) and right > 0.03


def test_more_than_two_channels_need_a_choice(tmp_path):
    four = hiss(1, 0.001, 4) * [0, 0, 0.1, 1]
    with pytest.raises(EdgeSSLError, match="has 4 channels"):
        simulated(tmp_path, four)
    for wrong, message in (("1,5", "no channel 5"), ("1,2,3", "left and the right"), ("L", "3,4")):
        with pytest.raises(EdgeSSLError, match=message):
            simulated(tmp_path, four, channels=wrong)
    cli("hearing-aid", tmp_path / "in.wav", "-o", tmp_path / "out.wav", "--channels", "4,3")
    left, right = soundfile.read(tmp_path / "out.wav")[0].std(axis=0)
    assert left / right == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize("suffix", ["wav", "ogg", "mp3"])
def test_a_file_plays_back_within_the_limit_to_its_very_end(tmp_path, suffix):
    heard = simulated(tmp_path, hiss(1, 0.5, 2), f"out.{suffix}", audiogram=SEVERE)
    played = resample(np.pad(heard, ((0, 800), (0, 0))), 8 * (len(heard) + 800))
    assert -4.2 < 20 * np.log10(np.abs(played).max()) < -0.8


def test_the_meter_shows_what_the_limiter_takes_to_the_end_of_any_recording(classifier, tmp_path):
    aid = aid_of(classifier, tmp_path, SEVERE)
    tone = 0.5 * np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE)[:, None]
    heard, meter = np.tile(aid(tone)[-RATE // 2 :], (2, 1)), Meter(aid, 400)
    for second in range(400):
        meter.push(tone, heard * (1 if second < 390 else 0.1))
    assert len(meter.powers) * meter.column_seconds == pytest.approx(400, abs=1)
    traces = gains_db(meter.powers)[:, 0]
    limited_db = 20 * np.log10(10 ** (-1 / 20) / 0.5)
    assert traces[[10, -1], 9] == pytest.approx([limited_db, limited_db - 20], abs=0.2)
    assert np.isnan(traces[10, 3]) and [len(one) for one in meter.excerpts()] == [60 * RATE] * 2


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
    for said in ("<b>.wav", "hearing-scenes", "the whole recording", "Compression 1.5:1"):
        assert said in page.inner_text("main")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".narrow img:visible").count() == page.locator("img:visible").count() == 2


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
    "arguments, message",
    [
        ("a.wav -o b.wav --right 250:20,3000:130", "The right ear's audiogram at 3000 Hz is '130'"),
        ("a.wav --live", "--live reads and writes no file"),
        ("a.wav -o b.wav --volume-db 0", "--volume-db needs --live"),
        ("--live --volume-db 6", "--volume-db is 6"),
        ("a.wav", "-o OUT"),
    ],
)
def test_refusals(arguments, message, tmp_path):
    assert message in refusal("hearing-aid", *arguments.split(), cwd=tmp_path)
