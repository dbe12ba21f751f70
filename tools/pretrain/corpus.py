"""Every sound that scenes are composed from: the gathered ones, and the generated ones."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from edge_ssl.arrays import Array
from tools.pretrain import household, shards, street, synthesis
from tools.pretrain.synthesis import RATE, Rng


class Corpus(NamedTuple):
    samples: Array  # int16: every sound, end to end
    lengths: Array
    kinds: Array  # `sound`, `speech` or `music`; or if it is generated, `home` or `street`
    names: Array  # a recording's source and path, or the function that generated it


def _generated(kind: str, make: Callable[[Rng], Array], takes: int, *seeds: int) -> list[Array]:
    def take(rng: Rng) -> Array:
        sound = street.outdoors(rng, make(rng)) if kind == "street" else make(rng)
        return synthesis.as_int16(sound)

    return [take(np.random.default_rng([*seeds, number])) for number in range(takes)]


def load(work: Path, takes: int, seed: int) -> Corpus:
    """With so many `takes` of each generated sound."""
    sounds = [
        (samples, entry["kind"], f"{entry['source']}/{entry['path']}")
        for shard in Parallel(-1, "threading")(map(delayed(shards.read), shards.indexes(work)))
        for entry, samples in shard
    ]
    voices = [x for x, kind, _ in sounds if kind == "speech" and len(x) > 4 * RATE]
    music = [x for x, kind, _ in sounds if kind == "music" and len(x) > 8 * RATE]
    makers = [("home", make.__name__, make) for make in synthesis.KINDS + household.KINDS]
    makers += [("street", *named) for named in street.kinds(voices, music).items()]
    made = Parallel(-1)(
        delayed(_generated)(kind, make, takes, seed, number)
        for number, (kind, _, make) in enumerate(makers)
    )
    for (kind, name, _), own in zip(makers, made, strict=True):
        sounds += [(samples, kind, name) for samples in own]
    parts, kinds, names = zip(*sounds, strict=True)
    lengths = np.array([len(part) for part in parts])
    assert lengths.sum() < 2**31, "scenes index the samples with 32 bits"
    return Corpus(np.concatenate(parts), lengths, np.array(kinds), np.array(names))
