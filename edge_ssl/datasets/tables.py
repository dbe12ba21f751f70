"""Label tables, as spreadsheets save them and as people type them."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from charset_normalizer import from_bytes

from edge_ssl.datasets.clips import Clip, unify_labels
from edge_ssl.errors import EdgeSSLError
from edge_ssl.files import write_atomically
from edge_ssl.labels import label_key

_COLUMNS = ("", "path", "label", "source", "confidence", "recording", "start", "end", "fold")
# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@]"


def as_text(cell: str) -> str:
    return f"'{cell}" if re.match(_FORMULA, cell) else cell


def _from_text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


def read_text(path: Path) -> str:
    """A text file in any encoding that Excel or Notepad saves."""
    found = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    return str(found.best() or "")


def read_rows(table: Path, key: str = "path") -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line number. The header is the first line that has a `key` column."""
    lines = io.StringIO(read_text(table), newline="").readlines()
    for skipped, line in enumerate(lines):
        for delimiter in ",;\t|":
            header = [label_key(cell.strip(' "')) for cell in line.rstrip().split(delimiter)]
            if label_key(key) in header:
                yield from _rows(table, lines, skipped, delimiter)
                return
    raise EdgeSSLError(
        f"{table} has no `{key}` column. Give a folder of audio, or a CSV table with the header "
        "path,label[,recording,start,end]."
    )


def _rows(
    table: Path, lines: list[str], skipped: int, delimiter: str
) -> Iterator[tuple[int, dict[str, str]]]:
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True)
    header = [label_key(cell) for cell in next(reader)]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise EdgeSSLError(f"{table} has two `{twice[0]}` columns. Rename one.")
    line = skipped + 2
    try:
        for row in reader:
            cells = [_from_text(cell) for cell in row]
            if any(cells[len(header) :]):
                raise csv.Error(f"it has more cells than the header; quote any {delimiter!r}")
            if any("\n" in cell and delimiter in cell for cell in cells):
                raise csv.Error("a quotation mark is not closed")
            if any(cells) and list(map(label_key, cells)) != header:
                yield line, dict(zip(header, cells + [""] * len(header), strict=False))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise EdgeSSLError(f"{table}, line {line}: {error}.") from error


def _number(row: dict[str, str], column: str) -> float | None:
    """Seconds or a share, with a decimal point or comma, or a time such as 1:02:03.5."""
    cell = row.get(column, "")
    if not cell:
        return None
    # Marks between thousands are safe to drop when they are spaces, or a decimal mark follows.
    if grouped := re.fullmatch(
        r"\d{1,3}(?:(\s)\d{3})+(?:[.,]\d*)?|\d{1,3}(?:([.,])\d{3})+(?!\2)[.,]\d*", cell
    ):
        cell = cell.replace(grouped[1] or grouped[2], "")
    plain = r"(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
    if not (parts := re.fullmatch(rf"\+?(?:(?:(\d+):)?(\d+):)?({plain}) ?(s|%)?", cell)):
        raise ValueError(f"{column} is {cell!r}. Write a number from 0 up, such as 1234.5")
    hours, minutes, seconds = (
        float((part or "0").replace(",", ".")) for part in parts.groups()[:3]
    )
    return (3600 * hours + 60 * minutes + seconds) / (100 if cell.endswith("%") else 1)


def _check_commas(table: Path, rows: list[tuple[int, dict[str, str]]]) -> None:
    """1,234 may be a thousand or one and a bit, unless the other times show which."""
    times = [(line, row.get(column, "")) for line, row in rows for column in ("start", "end")]
    commas = [(line, cell) for line, cell in times if "," in cell]
    if commas and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell) for _, cell in commas):
        line, cell = commas[0]
        raise EdgeSSLError(
            f"{table}, line {line}: the comma in {cell!r} could mark thousands or decimals. "
            f"Write {cell.replace(',', '')} or {cell.replace(',', '.')}."
        )


def _locate(folder: Path, cell: str) -> Path:
    """macOS and Windows spell accents and separators their own ways."""
    name = cell.replace("\\", "/")
    spellings = (name, cell, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD")))
    paths = [os.path.normpath(os.path.join(folder, spelling)) for spelling in spellings]
    return Path(next(filter(os.path.exists, paths), paths[0]))


def _clip(folder: Path, row: dict[str, str]) -> Clip:
    start, end = _number(row, "start"), _number(row, "end")
    source, confidence = row.get("source", "").lower(), _number(row, "confidence")
    if not row["path"]:
        raise ValueError("the path is empty. Fill it in, or delete the row")
    if end is not None and end <= (start or 0):
        raise ValueError(f"the end, {end:g}, is not after the start. Give both in seconds")
    label = " ".join(unicodedata.normalize("NFC", row.get("label", "")).split())
    return Clip(
        _locate(folder, row["path"]),
        label,
        row.get("recording", ""),
        start,
        end,
        row.get("fold", ""),
        predicted=source == "predicted",
        confidence=confidence,
        notes=tuple((name, cell) for name, cell in row.items() if name not in _COLUMNS),
    )


def read_table(table: Path) -> list[Clip]:
    rows = list(read_rows(table))
    if rows and "label" not in rows[0][1] and rows[0][1].keys() & {"labels", "class", "category"}:
        raise EdgeSSLError(f"{table} has no `label` column. Give that name to the one with labels.")
    _check_commas(table, rows)
    folder, clips = table.parent.resolve(), []
    for line, row in rows:
        try:
            clips.append(_clip(folder, row))
        except ValueError as error:
            raise EdgeSSLError(f"{table}, line {line}: {error}.") from error
    return unify_labels(clips)


def csv_line(cells: Iterable[object]) -> str:
    """One row, with text that stays text in a spreadsheet."""
    safe = [as_text(cell) if isinstance(cell, str) else cell for cell in cells]
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(safe)
    return line.getvalue()


def write_lines(table: Path, lines: Iterable[str]) -> None:
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII is better without.
    text = "".join(lines)
    write_atomically(table, text.encode("ascii" if text.isascii() else "utf-8-sig"))


class TableFormat:
    """The columns that these clips need, with paths relative to the table."""

    def __init__(self, table: Path, clips: Sequence[Clip]) -> None:
        self._relative = cache(partial(os.path.relpath, start=table.parent.resolve()))
        self._kept = ["recording"] if any(clip.recording for clip in clips) else []
        self._kept += ["start", "end"] if any(clip.start or clip.end for clip in clips) else []
        self._kept += ["fold"] if any(clip.fold for clip in clips) else []
        self._notes = list({name: None for clip in clips for name, _ in clip.notes})
        self.header = csv_line(["path", "label", "source", "confidence", *self._kept, *self._notes])

    def line(self, clip: Clip) -> str:
        path = self._relative(clip.path).replace(os.sep, "/")
        source = "" if not clip.label else "predicted" if clip.predicted else "given"
        confidence = {"given": 1.0, "predicted": clip.confidence}.get(source)
        return csv_line(
            [
                f"./{path}" if re.match(rf"{_FORMULA}|\s", path) else path,
                clip.label,
                source,
                confidence and round(confidence, 4),
                *(getattr(clip, column) for column in self._kept),
                *map(dict(clip.notes).get, self._notes),
            ]
        )


def write_table(table: Path, clips: Sequence[Clip]) -> None:
    layout = TableFormat(table, clips)
    write_lines(table, [layout.header, *map(layout.line, clips)])
