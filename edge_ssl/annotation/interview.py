"""The questions, the answers, and the predictions that follow from them."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from edge_ssl.annotation.estimate import Check, Estimate, calibrate
from edge_ssl.annotation.sheet import Sheet
from edge_ssl.annotation.strategy import Strategy
from edge_ssl.errors import EdgeSSLError
from edge_ssl.files import write_atomically
from edge_ssl.labels import BACKGROUND, class_name


@dataclass
class Notes:
    """What a restart needs besides the table. Losing it loses no label."""

    classes: list[str] = field(default_factory=list)  # in the order of their keys
    skipped: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)


class Interview:
    """Answers are quick and saved at once. `think` is slow, and may run on another thread."""

    def __init__(self, sheet: Sheet, strategy: Strategy, budget: int, asked: int) -> None:
        self.sheet, self._strategy, self.budget, self.asked = sheet, strategy, budget, asked
        self.lock = threading.RLock()
        self.estimate: Estimate | None = None
        self._notes_path = Path(sheet.table.with_name(f".{sheet.table.name}.notes.json"))
        self._notes = Notes()
        if sheet.table.exists():
            with suppress(OSError, ValueError, TypeError):
                self._notes = Notes(**json.loads(self._notes_path.read_bytes()))
        self.classes = self._notes.classes
        self.classes += sorted({clip.label for clip in sheet.clips} - {"", *self.classes})
        if class_name(BACKGROUND, self.classes) not in self.classes:
            self.classes.insert(0, BACKGROUND)
        skipped = set(self._notes.skipped)
        self._passed = np.array([repr(clip.place) in skipped for clip in sheet.clips])
        self._queue: list[int] = []
        self._guesses: dict[int, tuple[str, float]] = {}
        self.history: list[tuple[int, int]] = []  # each clip dealt with, and the checks before it

    @property
    def question(self) -> int | None:
        """The clip to ask about now. It stays the same until it is answered or skipped."""
        with self.lock:
            return self._queue[0] if self._queue and self.asked < self.budget else None

    @property
    def done(self) -> bool:
        left = (
            not clip.given and not no
            for clip, no in zip(self.sheet.clips, self._passed, strict=True)
        )
        return self.asked >= self.budget or not any(left)

    def add_class(self, typed: str) -> str:
        with self.lock:
            name = class_name(typed, self.classes)
            if name not in self.classes:
                self.classes.append(name)
            return name

    def answer(self, clip: int, typed: str | None) -> None:
        """Label the current question, or skip it with None."""
        with self.lock:
            if clip != self.question:
                raise EdgeSSLError("That clip has been dealt with, perhaps in another tab.")
            label = None if typed is None else self.add_class(typed)
            self.history.append((self._queue.pop(0), len(self._notes.checks)))
            if label is None:
                self._passed[clip] = True
                return
            if guess := self._guesses.get(clip):
                sought = clip not in self._strategy.at_random
                self._notes.checks.append((guess[1], sought, guess[0] == label))
            self.sheet.set(clip, label)
            self.asked += 1

    def undo(self) -> None:
        with self.lock:
            if not self.history:
                return
            clip, checks = self.history.pop()
            del self._notes.checks[checks:]
            self._guesses.pop(clip, None)
            if self.sheet.clips[clip].given:
                self.asked -= 1
                self.sheet.set(clip, "")
            self._passed[clip] = False
            self._queue.insert(0, clip)

    def rename(self, old: str, typed: str) -> None:
        with self.lock:
            others = [name for name in self.classes if name != old]
            if (new := class_name(typed, others)) in others:
                raise EdgeSSLError(f"There is a class {new!r} already.")
            self.classes[self.classes.index(old)] = new
            self._guesses.clear()
            self.add_class(BACKGROUND)
            for index, clip in enumerate(self.sheet.clips):
                if clip.label == old:
                    self.sheet.set(index, new, clip.confidence if clip.predicted else None)

    def save(self) -> None:
        with self.lock:
            self.sheet.save()
            self._notes.skipped = [
                repr(self.sheet.clips[c].place) for c in self._passed.nonzero()[0]
            ]
            write_atomically(self._notes_path, json.dumps(vars(self._notes)).encode())

    def think(self, count: int) -> None:
        """Choose the next `count` questions, and guess their answers."""
        with self.lock:
            classes, passed = list(self.classes), self._passed.copy()
            labels = self.sheet.labels(classes)
            current = self._queue[:1]
        passed[current] = True
        chosen = self._strategy.ask(labels, passed, count)
        guesses = {}
        if len(np.unique(labels[labels >= 0])) > 1:
            scores = self._strategy.guess(labels, len(classes))
            guesses = {c: (classes[scores[c].argmax()], float(scores[c].max())) for c in chosen}
            self.estimate = calibrate(list(self._notes.checks), scores[labels < 0].max(axis=1))[1]
        with self.lock:
            waiting = (c for c in chosen if not (self.sheet.clips[c].given or self._passed[c]))
            self._queue = list(dict.fromkeys([*self._queue[:1], *waiting]))
            self._guesses |= guesses

    def finish(self) -> None:
        """Predict every label that was not given, and save."""
        with self.lock:
            labels = self.sheet.labels(self.classes)
            rest = np.flatnonzero(labels < 0)
            if 0 < len(rest) < len(labels):
                scores = self._strategy.finish(labels, len(self.classes))[rest]
                # The checks were of guesses, so it is their support that can be calibrated.
                guessed = self._strategy.guess(labels, len(self.classes))
                support = guessed[rest, scores.argmax(axis=1)]
                chances, estimate = calibrate(self._notes.checks, support)
                self.estimate = self.estimate and estimate
                for clip, best, chance in zip(rest, scores.argmax(axis=1), chances, strict=True):
                    self.sheet.set(int(clip), self.classes[best], float(chance))
            self.save()
