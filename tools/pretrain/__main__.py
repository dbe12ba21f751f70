"""Pretrain the shipped encoders. See docs/pretraining.md."""

import argparse
import subprocess
from pathlib import Path

import numpy as np


def clone(options: argparse.Namespace) -> None:
    from tools.pretrain.sources import SOURCES

    for source in SOURCES:
        if not (folder := source.clone(options.clones).folder).exists():
            address = f"https://github.com/{source.repository}"
            subprocess.run(["git", "clone", "--bare", address, folder], check=True)


def gather(options: argparse.Namespace) -> None:
    from tools.pretrain.gather import gather
    from tools.pretrain.yamnet_file import read_yamnet

    yamnet = read_yamnet(options.yamnet)
    gather(options.work, options.clones, options.data)
    np.savez_compressed(options.work / "yamnet.npz", **yamnet)


def distil(options: argparse.Namespace) -> None:
    import torch

    from tools.pretrain.distil import distil
    from tools.pretrain.lessons import Course

    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    course = Course(options.work, options.seed)
    distil(course, options.steps, options.rows, options.seed, options.work)


def package(options: argparse.Namespace) -> None:
    from tools.pretrain.package import package

    package(options.work)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.pretrain", description=__doc__)
    commands, stages = parser.add_subparsers(required=True), {}
    for stage, job in (
        (clone, "clone the repositories of audio"),
        (gather, "decode the permissive audio, and read the teacher's weights"),
        (distil, "train the encoders, on a GPU if there is one"),
        (package, "write the encoders, the bank and the credits into the package"),
    ):
        stages[stage] = commands.add_parser(stage.__name__, help=job)
        stages[stage].set_defaults(stage=stage)
        if stage is not clone:
            stages[stage].add_argument("work", type=Path, help="a folder outside the repository")
    for stage in (clone, gather):
        stages[stage].add_argument("clones", type=Path, help="holds a clone at each OWNER+NAME")
    stages[gather].add_argument(
        "data", type=Path, help="the folder with urbansound8k/, esc10/, ..."
    )
    stages[gather].add_argument("yamnet", type=Path, help="Google's .tflite file")
    stages[distil].add_argument("--seed", type=int, default=0)
    stages[distil].add_argument("--steps", type=int, default=17_500)
    stages[distil].add_argument("--rows", type=int, default=1024, help="scenes in a batch")
    options = parser.parse_args()
    options.stage(options)


if __name__ == "__main__":
    main()
