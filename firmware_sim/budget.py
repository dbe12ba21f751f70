"""What a model needs from a chip, stage by stage."""

import math
from dataclasses import dataclass
from typing import Any

from edge_ssl.frontend import STEP_FRAMES
from edge_ssl.model import Model
from firmware_sim.engine import IntegerEngine
from firmware_sim.micro import arena_bytes
from firmware_sim.settings import number


@dataclass(frozen=True)
class Profile:
    name: str = "a small Cortex-M4"
    flash_bytes: int = number(180_000, 1, 1e12)
    ram_bytes: int = number(64_000, 1, 1e12)
    clock_hz: float = number(64e6, 1, 1e12)
    # These three are assumptions. Replace them with measurements from the chip.
    code_bytes: int = number(40_000, 0, 1e12)
    cycles_per_mac: float = number(2.0, 1e-3, 1e3)
    picojoules_per_cycle: float = number(100.0, 1e-3, 1e6)


@dataclass(frozen=True)
class Stage:
    flash_bytes: int
    ram_bytes: int
    macs_per_second: int


def stages(model: Model) -> dict[str, Stage]:
    """Tables are counted as the C export holds them, and the front end works frame by frame."""
    engine, front, encoder = IntegerEngine(model), model.frontend, model.encoder
    tables, size, classes = engine.tables, front.window_samples, len(model.classes)
    frames, steps = front.sample_rate / front.hop_samples, 1 / front.step_seconds
    arrays = tables.arrays()

    def flash(*prefixes: str) -> int:
        return sum(array.nbytes for name, array in arrays.items() if name.startswith(prefixes))

    labels = sum(len(name.encode()) + 5 for name in model.classes)  # with a zero and a pointer
    return {
        "window": Stage(flash("window"), 2 * (size + front.hop_samples), round(size * frames)),
        # CMSIS-DSP keeps 3/4 of a circle of twiddles and a bit-reversal table. A radix-4
        # butterfly takes 12 multiplications.
        "fft": Stage(8 * size, 8 * size, round(1.5 * size * math.log2(size) * frames)),
        "mel and log": Stage(
            flash("mel", "log2", "offsets"),
            STEP_FRAMES * front.bands,
            round(3 * len(tables.mel_weights) * frames),
        ),
        "encoder": Stage(
            flash("encoder", "inputs", "outputs"),
            arena_bytes(encoder) + sum(state.nbytes for state in engine.network.states),
            round(encoder.macs_per_step * steps),
        ),
        "head": Stage(
            flash("head", "exp2", "thresholds") + labels,
            model.window_steps * encoder.width + 4 * classes,
            round(tables.head_weights.size * steps),
        ),
    }


def budget(model: Model, profile: Profile) -> dict[str, Any]:
    parts = stages(model) | {"code (assumed)": Stage(round(profile.code_bytes), 0, 0)}
    flash, ram, macs = map(sum, zip(*(vars(part).values() for part in parts.values()), strict=True))
    cycles = macs * profile.cycles_per_mac
    return {
        "flash_bytes": flash,
        "ram_bytes": ram,
        "macs_per_second": macs,
        "fits": flash <= profile.flash_bytes
        and ram <= profile.ram_bytes
        and cycles <= profile.clock_hz,
        "estimated_cycles_per_second": round(cycles),
        "estimated_milliwatts": cycles * profile.picojoules_per_cycle * 1e-9,
        "stages": {name: vars(part) for name, part in parts.items()},
        "profile": vars(profile),
    }
