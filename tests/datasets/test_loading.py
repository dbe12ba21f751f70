import numpy as np
import pytest

from edge_ssl import EdgeSSLError, datasets
from edge_ssl.datasets.amounts import amount_of
from edge_ssl.datasets.splits import hold_out
from tests.helpers import sound, wav


def test_a_folder_for_each_class(tmp_path, caplog):
    for name in ("dog/garden/a.wav", "Cat/2-77-A.WAV", "Unlabeled/c.wav", "loose.wav"):
        wav(tmp_path / name, sound("bird", 1), format="WAV")
    (tmp_path / "dog/broken.wav").write_text("no")
    dataset = datasets.load(tmp_path)
    assert [clip.label for clip in dataset.clips] == ["Cat", "", "dog", ""]
    assert (dataset.clips[0].fold, dataset.clips[0].recording) == ("2", "77")
    assert dataset.unreadable == {tmp_path / "dog/broken.wav"} and "broken.wav" in caplog.text


def test_a_long_recording_is_cut_but_stays_one_recording(tmp_path):
    clips = datasets.load(wav(tmp_path / "a.wav", sound("bird", 13.5))).clips
    assert [(clip.start, clip.end) for clip in clips] == [(0, 4.5), (4.5, 9), (9, 13.5)]
    assert len({clip.group for clip in clips}) == 1


def test_esc50_as_it_unpacks(tmp_path):
    (tmp_path / "meta").mkdir()
    (tmp_path / "meta/esc50.csv").write_text(
        "filename,category\n1-9-A-0.wav,dog\n2-8-B-5.wav,cat\n"
    )
    expected = datasets.Clip(tmp_path / "audio/2-8-B-5.wav", "cat", "8", fold="2")
    assert datasets.load_rows(tmp_path, ["2"]) == [expected]
    with pytest.raises(EdgeSSLError, match=r"no fold 7\. Choose among 1,2"):
        datasets.load_rows(tmp_path, ["7"])


def test_urbansound8k_as_it_unpacks(shared):
    clips = datasets.load(shared / "urbansound8k", ["3"]).clips
    assert len(clips) == 387
    assert all(clip.path.name.startswith(f"{clip.recording}-") for clip in clips)


@pytest.mark.parametrize("seed", range(5))
def test_holding_out_never_divides_a_recording_or_empties_a_class(seed):
    labels = np.array([0, 0, 0, -1, 1, 1, 1, 2, 2])
    groups = np.array([0, 1, 2, 2, 3, 3, 3, 4, 5])
    held = hold_out(labels, groups, 0.2, np.random.default_rng(seed))
    assert not set(groups[held]) & set(groups[~held])
    assert sorted(labels[held & (labels >= 0)]) == [0, 2]


def test_amounts():
    assert [amount_of(text, 200) for text in ("15%", "7.5%", "0.01%", "12", "999")] == [
        30,
        15,
        1,
        12,
        200,
    ]
    with pytest.raises(EdgeSSLError, match="count or a share"):
        amount_of("0.15", 200)
