"""A place's constant sounds stop raising events, and nothing else does."""

from dataclasses import replace

import numpy as np
import pytest

from edge_ssl import Classifier
from edge_ssl.adaptation import constant
from edge_ssl.adaptation.adapter import Adapter
from edge_ssl.adaptation.online import replay
from tests.heads import compact, together
from tests.helpers import RATE


@pytest.fixture(autouse=True)
def sooner(monkeypatch):
    monkeypatch.setattr(constant, "CONSTANT_MINUTES", 3)


def after(model, samples):
    replay(adapter := Adapter(model), [(np.resize(samples, 12 * 60 * RATE), ())])
    return adapter.model


def heard(model, samples):
    return {event.label for event in Classifier(model).detect(samples, RATE)}


def test_an_engine_that_never_stops_goes_unreported_and_a_bird_over_it_does_not():
    engine = together("engine", seconds=20)
    assert heard(compact(), engine) == {"engine"}
    adapted = after(compact(), engine)
    assert heard(adapted, engine) == set()
    assert "bird" in heard(adapted, together("engine", "bird", seconds=6))


def test_a_sound_that_keeps_coming_back_is_still_reported():
    often = np.append(together("engine"), together())
    assert heard(after(compact(), often), often) == {"engine"}


def test_a_steady_alarm_is_never_learned_away():
    model = replace(compact(), classes=("bird", "Fire_Alarm", "siren"))
    ringing = together("engine", seconds=20)
    assert heard(after(model, ringing), ringing) == {"Fire_Alarm"}
