"""Samples to int8 log-Mel frames, the same in training and on the device."""

from edge_ssl.frontend.frames import FrontEnd, log_mel
from edge_ssl.frontend.settings import PRESETS, STEP_FRAMES, UNITS_PER_DB, Settings

__all__ = ["PRESETS", "STEP_FRAMES", "UNITS_PER_DB", "FrontEnd", "Settings", "log_mel"]
