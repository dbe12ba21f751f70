"""Every constant that the integer path needs. The simulator and the C export share them."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.frontend.settings import FULL_SCALE_FEATURE, Q8, Q15, UNITS_PER_DOUBLING
from edge_ssl.model import Model

POWER_SHIFT = 6  # leaves room in 64 bits for the Mel weights
LOGIT_SHIFT = 20
# A full-scale sine leaves the FFT as 2**28, so it sums to this many doublings in its band.
_FULL_SCALE_BITS = 2 * 28 - POWER_SHIFT + 8


@dataclass(frozen=True, eq=False)
class Tables:
    window: Array  # Q15
    mel_first: Array  # each band's first bin
    mel_count: Array  # and how many it has
    mel_weights: Array  # Q8, band after band
    log2: Array  # Q8 logarithms of 1 to 2
    offsets: Array  # Q8 feature units: the scale's origin plus the model's band offsets
    encoder: Array
    inputs: Array
    outputs: Array
    head_weights: Array  # (2 * width, classes), on one scale
    head_bias: Array
    exp2: Array  # Q15 powers of two, from 0 down to -1
    thresholds: Array  # Q15
    logit_multiplier: int  # from a logit to Q8 doublings, before LOGIT_SHIFT

    @classmethod
    def of(cls, model: Model) -> Self:
        front, encoder, head = model.frontend, model.encoder, model.head
        bands = [(np.flatnonzero(band), band) for band in front.mel_q8().T]
        origin = (FULL_SCALE_FEATURE - UNITS_PER_DOUBLING * _FULL_SCALE_BITS) * Q8
        step = max(float(np.abs(head.weights).max()), 1e-6) / 127
        logit = step * encoder.scale
        return cls(
            window=front.window_q15(),
            mel_first=np.array([bins[0] for bins, _ in bands], np.int16),
            mel_count=np.array([len(bins) for bins, _ in bands], np.int16),
            mel_weights=np.concatenate([band[bins] for bins, band in bands]),
            log2=np.rint(np.log2(1 + (np.arange(Q8) + 0.5) / Q8) * Q8).astype(np.int16),
            offsets=(origin + front.offsets_q8()).astype(np.int32),
            encoder=np.frombuffer(encoder.tflite, np.uint8),
            inputs=np.array(encoder.inputs, np.uint8),
            outputs=np.array(encoder.outputs, np.uint8),
            head_weights=np.rint(head.weights / step).astype(np.int8),
            head_bias=np.rint(head.bias / logit).astype(np.int32),
            exp2=np.rint(np.exp2(-np.arange(Q8) / Q8) * Q15).astype(np.uint16),
            thresholds=np.rint(head.thresholds * Q15).astype(np.uint16),
            logit_multiplier=round(logit / np.log(2) * Q8 * 2**LOGIT_SHIFT),
        )

    def arrays(self) -> dict[str, Array]:
        return {part.name: getattr(self, part.name) for part in fields(self)[:-1]}
