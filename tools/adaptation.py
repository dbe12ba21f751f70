"""Adaptation's figures. Run `tools.accuracy --systems default --tasks all` first."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import signal

from edge_ssl import Classifier, datasets
from edge_ssl.adaptation.adapter import Adapter
from edge_ssl.adaptation.online import replay
from edge_ssl.audio.decode import find_audio
from edge_ssl.metrics import recalls
from edge_ssl.model import Model, read_streaming
from tools.common import parser, show, trained
from tools.mixing import RATE, Sources, at_level, samples

Change = Callable[[np.ndarray], np.ndarray]
_MACHINES = (
    *("air_conditioner", "engine_idling", "drilling", "jackhammer"),
    *("washing_machine", "vacuum_cleaner", "engine", "wind", "train"),
)
_TELEPHONE = signal.butter(4, [300, 3400], "bandpass", fs=RATE, output="sos")


def microphone(path: Path, sound: np.ndarray) -> np.ndarray:
    response = samples(path)[:2048]
    return signal.oaconvolve(sound, response / np.linalg.norm(response))[: len(sound)] * 0.5


def telephone(sound: np.ndarray) -> np.ndarray:
    return 0.1 * signal.sosfilt(_TELEPHONE, sound).astype(np.float32)


def noisy(sound: np.ndarray) -> np.ndarray:
    white = np.random.default_rng(len(sound)).standard_normal(len(sound), np.float32)
    return sound + at_level(signal.lfilter([1], [1, -0.9], white), -10) * sound.std()


def adapted(model: Model, sounds: list[np.ndarray]) -> Model:
    replay(adapter := Adapter(model), ((sound, ()) for sound in sounds))
    return adapter.model


def answers(model: Model, sounds: list[np.ndarray]) -> list[int]:
    classifier = Classifier(model)
    return [model.classes.index(classifier.classify(sound, RATE).best) for sound in sounds]


class Fold:
    """A test fold in two halves of whole recordings, each in an order shuffled by recording."""

    def __init__(self, data: Path, runs: Path, fold: str) -> None:
        self.model = read_streaming(runs / f"default-all-{int(fold) - 1}")
        rows = datasets.read_table(data / f"urbansound8k/splits/fold{fold}-test.csv")
        names = list(np.random.default_rng(0).permutation(sorted({row.recording for row in rows})))
        rows.sort(key=lambda row: names.index(row.recording))
        self.sounds = [samples(row.path) for row in rows]
        self.labels = np.array([self.model.classes.index(row.label) for row in rows])
        self.sources = np.array([f"{row.recording} {row.label}" for row in rows])
        self.first = np.array([names.index(row.recording) < len(names) / 2 for row in rows])

    def score(self, best: np.ndarray) -> float:
        return float(np.nanmean(recalls(self.labels, best, len(self.model.classes))))

    def measure(self, change: Change, skew: bool = False) -> dict:
        sounds, best = list(map(change, self.sounds)), np.zeros(len(self.sounds), int)
        for half in (self.first, ~self.first):
            stream = self._skewed(np.flatnonzero(half)) if skew else np.flatnonzero(half)
            model = adapted(self.model, [sounds[at] for at in stream])
            best[~half] = answers(model, [sounds[at] for at in np.flatnonzero(~half)])
        return {"frozen": self.score(answers(self.model, sounds)), "adapted": self.score(best)}

    def _skewed(self, clips: np.ndarray) -> np.ndarray:
        """As long a stream, of which the commonest class fills 70%."""
        common = self.labels[clips] == np.bincount(self.labels[clips]).argmax()
        many = round(0.7 * len(clips))
        rest = np.random.default_rng(0).choice(clips[~common], len(clips) - many, replace=False)
        return np.sort(np.append(np.resize(clips[common], many), rest))

    def after_an_hour(self, sounds: list[np.ndarray]) -> dict:
        lengths = np.cumsum(np.resize([max(len(sound) / RATE, 1.5) for sound in sounds], 3000))
        hour = [sounds[at % len(sounds)] for at in range(np.searchsorted(lengths, 3600))]
        return {"adapted": self.score(answers(adapted(self.model, hour), self.sounds))}

    def corrections(self) -> list[dict]:
        """For each source of three clips or more that is mostly misnamed: correct one clip."""
        before, results = np.equal(answers(self.model, self.sounds), self.labels), []
        for source in np.unique(self.sources):
            own = self.sources == source
            if own.sum() < 3 or before[own].mean() > 0.5:
                continue
            shown = np.flatnonzero(own & ~before)[0]
            label = self.model.classes[self.labels[shown]]
            replay(adapter := Adapter(self.model), [(self.sounds[shown], [label])])
            classifier, rest = Classifier(adapter.model), own & (np.arange(len(own)) != shown)
            after = [classifier.classify(sound, RATE) for sound in self.sounds]
            right = np.equal([self.model.classes.index(one.best) for one in after], self.labels)
            results.append(
                {
                    "same_source_before": before[rest].mean(),
                    "same_source_best": right[rest].mean(),
                    "same_source_label": np.mean([one.label == label for one in after], where=rest),
                    "others_lose": before[~own].mean() - right[~own].mean(),
                }
            )
        return results


def new_class(data: Path, runs: Path, label: str) -> dict:
    """Train without a class, teach it from 10 clips, and test on other recordings."""
    rows = datasets.load_rows(data / "esc10")
    seen = [row for row in rows if row.fold != "5" and row.label != label]
    model = read_streaming(trained(seen, runs / f"without-{label}", quick=True))
    lessons = [row for row in rows if row.label == label][:10]
    heard = {row.recording for row in lessons}
    replay(adapter := Adapter(model), ((samples(row.path), [label]) for row in lessons))
    own = [samples(row.path) for row in rows if row.label == label and row.recording not in heard]
    others = [row for row in rows if row.fold == "5" and row.label != label]
    truth = np.array([model.classes.index(row.label) for row in others])
    before, after = (
        np.mean(answers(m, [samples(r.path) for r in others]) == truth)
        for m in (model, adapter.model)
    )
    return {
        "recall": np.mean(np.equal(answers(adapter.model, own), len(model.classes))),
        "others_lose": before - after,
    }


def constant_sounds(data: Path) -> dict:
    """Each machine that sets `everyday` off runs for 45 minutes, and is then replayed."""
    model, results = read_streaming("everyday"), []
    rows = datasets.read_table(data / "urbansound8k/splits/fold1-test.csv")
    rows += datasets.load_rows(data / "esc40", "34")
    machines = {row.recording: row for row in rows if row.label in _MACHINES}
    barks = [samples(path) for path in Sources(data, test=True).esc("dog_bark")]

    def heard(model: Model, hum: np.ndarray) -> tuple[float, float]:
        """The share of a minute that is in an event, and of the barks that are found over it."""
        detect, minute = Classifier(model).detect, np.resize(hum, 60 * RATE)
        busy = sum(event.end - event.start for event in detect(minute, RATE)) / 60
        mixed = (minute[: len(bark)] + at_level(bark, -30) for bark in barks)
        return min(busy, 1), np.mean([bool(detect(x, RATE, only="dog_bark")) for x in mixed])

    for row in machines.values():
        hum = at_level(np.trim_zeros(samples(row.path)), -35)
        if (before := heard(model, hum))[0]:
            after = heard(adapted(model, [np.resize(hum, 45 * 60 * RATE)]), hum)
            names = ("busy_before", "barks_before", "busy_after", "barks_after")
            results.append(dict(zip(names, (*before, *after), strict=True)))
    silenced = sum(not one["busy_after"] for one in results)
    counts = {"machines": len(machines), "set_it_off": len(results), "silenced": silenced}
    return counts | mean(results)


def mean(results: list[dict]) -> dict:
    return {key: np.mean([result[key] for result in results]) for key in results[0]}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+")
    options = arguments.parse_args()
    folds = [Fold(options.data, options.runs, fold) for fold in "12"]
    microphones = [
        partial(microphone, path) for path in find_audio(options.data / "microphones")[::7]
    ]
    sources = Sources(options.data, test=False)
    strangers = sources.speech()[:100] + sources.esc(
        "rain", "rooster", "baby_cry", "clock_tick", "sea_waves"
    )
    classes = datasets.class_names(datasets.load_rows(options.data / "esc10"))

    def one_class(fold: Fold) -> list[np.ndarray]:
        rows = datasets.load_rows(options.data / "urbansound8k", "3")
        return [samples(row.path) for row in rows if row.label == "drilling"]

    parts = {
        "clean": lambda f: [f.measure(lambda sound: sound)],
        "telephone": lambda f: [f.measure(telephone)],
        "noise": lambda f: [f.measure(noisy)],
        "microphones": lambda f: [f.measure(change) for change in microphones],
        "skewed": lambda f: [f.measure(change, skew=True) for change in microphones],
        "corrections": Fold.corrections,
        "one-class": lambda f: [f.after_an_hour(one_class(f))],
        "strangers": lambda f: [f.after_an_hour([samples(path) for path in strangers])],
        "silence": lambda f: [f.after_an_hour([np.zeros(60 * RATE, np.float32)])],
    }
    for name in options.parts or [*parts, "new-class", "constant"]:
        if name == "constant":
            show(name, constant_sounds(options.data))
        elif name == "new-class":
            show(name, mean([new_class(options.data, options.runs, label) for label in classes]))
        else:
            show(name, mean([result for fold in folds for result in parts[name](fold)]))


if __name__ == "__main__":
    main()
