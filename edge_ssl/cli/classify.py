import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import edge_ssl
from edge_ssl.cli import options
from edge_ssl.cli.printing import print_json
from edge_ssl.errors import EdgeSSLError

log = logging.getLogger(__name__)


def classify(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Audio files or folders.")],
    model: options.ModelName = "everyday",
    review: Annotated[
        int, Option(metavar="N", min=0, help="Write the N least certain files as a table.")
    ] = 0,
    table: Annotated[Path, Option("-o", "--output", help="For --review.")] = Path("review.csv"),
    json: options.Json = False,
) -> None:
    """Give each file one label."""
    from edge_ssl.audio.decode import AudioError, find_audio
    from edge_ssl.datasets import Clip, write_table
    from edge_ssl.evaluation.scoring import classify_clips

    if review and table.exists():
        raise EdgeSSLError(f"{table} exists, and may hold labels. Name a new table with -o.")
    files = [file for path in paths for file in (find_audio(path) if path.is_dir() else [path])]
    if not files:
        raise EdgeSSLError(
            f"There is no audio in {paths[0]}. WAV, FLAC, Ogg, MP3 and M4A are read."
        )
    guesses, failures = [], 0
    results = classify_clips(edge_ssl.load(model), [*map(Clip, files)])
    for path, result in zip(files, results, strict=True):
        if isinstance(result, AudioError):
            log.error("%s", result)
            failures += 1
            continue
        if json:
            print_json({"path": str(path), **vars(result)})
        else:
            doubt = "" if result.label == result.best else f" (closest: {result.best})"
            print(f"{result.confidence:4.0%}  {result.label + doubt:32}  {path}")
        if review:
            guess = result.best or ""
            guesses.append(
                Clip(path.resolve(), guess, predicted=True, confidence=result.confidence)
            )
    if guesses:
        write_table(table, sorted(guesses, key=lambda clip: clip.confidence or 0)[:review])
        log.info("Wrote %s. Check its clips with `edge-ssl annotate`.", table)
    if failures:
        log.error("%d of %d files could not be read.", failures, len(files))
        raise Exit(2)
