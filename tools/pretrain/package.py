"""From distilled weights to what ships: the encoders, the bank, and their card and credits."""

import csv
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np

from edge_ssl.arrays import Array, normalized
from edge_ssl.features.embedding import clip_embeddings
from edge_ssl.frontend import PRESETS, log_mel
from edge_ssl.frontend.units import to_power
from edge_ssl.model import pretrained as shipped
from edge_ssl.training import augment
from edge_ssl.training.architectures import ARCHITECTURES, WINDOW_STEPS, receptive_frames
from edge_ssl.training.networks import Stack
from edge_ssl.training.quantize import quantize
from tools.pretrain import shards

FRONT = PRESETS["compact"]
FRAMES = 128  # of each stretch of the bank
BANK = {"speech": 160, "music": 140, "sound": 700}
BANK_UNITS = 3  # its features are rounded to 1.5 dB, which halves its size
CALIBRATION_CROPS = 400
CARD = {
    "about": "Distilled from YAMNet on {hours:.1f} hours of public audio in {sounds:,} files, and "
    "on generated sirens, alarms, bells, machines and streets.",
    "licences": "The audio is public domain, CC0, CC BY or MIT. It was cut, resampled, mixed and "
    "filtered. The bank holds the features of two seconds each of 1,000 of the files.",
    "attribution": "Pretrained by edge-ssl from Google's YAMNet (Apache-2.0), on public audio "
    "whose authors are named in its models/encoders/CREDITS.csv.",
    "notice": "YAMNet is Copyright 2019 The TensorFlow Authors, and licensed under the Apache "
    "License, Version 2.0 (https://www.apache.org/licenses/LICENSE-2.0). Google trained it on "
    "AudioSet. These are other networks, trained to give its answers, and not Google's work.",
    "limits": "The audio has little traffic, singing or conversation, and few babies, coughs and "
    "snores. The encoders hear nothing above 7.8 kHz, and cannot hear level.",
}


def _loudest_stretch(samples: Array) -> Array:
    frames = log_mel(samples / np.float32(32768), FRONT)[1:]
    frames = np.resize(frames, (max(len(frames), FRAMES), FRONT.bands))
    start = np.convolve(np.sqrt(to_power(frames).sum(axis=1)), np.ones(FRAMES), "valid").argmax()
    return frames[start : start + FRAMES].copy()


def _encoder(name: str, work: Path, stretches: Array, card: dict[str, str]) -> shipped.Pretrained:
    layers, rng = ARCHITECTURES[name], np.random.default_rng(0)
    weights = {key: x.astype(np.float32) for key, x in np.load(work / f"{name}.npz").items()}
    for part in ("kernel", "bias"):
        del weights[f"foreground/{part}"]
        weights[f"embedding/{part}"] /= np.sqrt(len(weights["embedding/bias"]))
    crops = augment.recolour(rng.choice(stretches, CALIBRATION_CROPS, replace=False), rng)
    encoder = quantize(Stack(layers, weights), crops.clip(-128, 127).round().astype(np.int8))
    return shipped.Pretrained(FRONT, WINDOW_STEPS, encoder, receptive_frames(layers), weights, card)


def _most_varied(points: Array, count: int) -> list[int]:
    """Each next row is the one least like any that is chosen already."""
    chosen, likeness = [], np.full(len(points), -1.0)
    while len(chosen) < count:
        chosen.append(int(likeness.argmin()))
        likeness = np.maximum(likeness, points @ points[chosen[-1]])
    return chosen


def _bank(entries: list[dict], stretches: Array, encoder: shipped.Pretrained) -> shipped.Bank:
    """ESC-10 stays out, since benchmarks use its classes as a user's own."""
    points, chosen = normalized(clip_embeddings(encoder, stretches)), []
    for kind, count in BANK.items():
        shortest = FRONT.sample_rate // 3 if kind == "sound" else FRAMES * FRONT.hop_samples
        own = np.flatnonzero(
            [
                e["kind"] == kind
                and e["samples"] >= shortest
                and not e["path"].startswith("esc10/")
                for e in entries
            ]
        )
        chosen += own[_most_varied(points[own], count)].tolist()
    features = (np.rint(stretches[chosen] / BANK_UNITS) * BANK_UNITS).clip(-128, 127)
    return shipped.Bank(features.astype(np.int8), tuple(entries[at]["kind"] for at in chosen))


def _write_credits(entries: list[dict], card: dict[str, str]) -> None:
    def origin(entry: dict) -> str:
        if entry["freesound_id"]:
            return f"freesound.org/s/{entry['freesound_id']}"
        in_benchmarks = entry["source"] == "benchmarks"
        return Path(entry["path"]).stem if in_benchmarks else f"github.com/{entry['source']}"

    files = Counter((origin(e), " ".join(e["author"].split()), e["licence"]) for e in entries)
    with (shipped.FOLDER / "CREDITS.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["source", "author", "licence", "files"])
        table.writerows((*credit, count) for credit, count in sorted(files.items()))
    parts = [f"## {title.title()}\n\n{textwrap.fill(text, 100)}" for title, text in card.items()]
    (shipped.FOLDER / "README.md").write_text("\n\n".join(["# The encoders", *parts]) + "\n")


def package(work: Path) -> None:
    entries, parts = [], []
    for index in shards.indexes(work):
        for entry, samples in shards.read(index):
            entries.append(entry)
            parts.append(_loudest_stretch(samples))
    stretches, hours = (
        np.array(parts),
        sum(e["samples"] for e in entries) / FRONT.sample_rate / 3600,
    )
    card = {title: text.format(hours=hours, sounds=len(entries)) for title, text in CARD.items()}
    for name in ARCHITECTURES:
        shipped.write_pretrained(_encoder(name, work, stretches, card), shipped.path_of(name))
    shipped.write_bank(_bank(entries, stretches, shipped.read_pretrained()), shipped.BANK)
    _write_credits(entries, card)
