"""Labels with a meaning of their own, and how labels are compared."""

import re
import unicodedata
from collections.abc import Iterable

from edge_ssl.errors import EdgeSSLError

UNKNOWN = "unknown"
SILENCE = "silence"
BACKGROUND = "background"
LONGEST_NAME = 100


def label_key(label: str) -> str:
    """What two spellings of one label share: `Dog bark` is `dog_bark`."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFC", label).casefold()).strip()


def is_event(label: str) -> bool:
    """Whether a sound with this label is worth reporting."""
    return label_key(label) not in (UNKNOWN, SILENCE, BACKGROUND, "other")


def class_name(typed: object, existing: Iterable[str]) -> str:
    """A name that a person typed, tidied; an existing class's own spelling if it is one."""
    name = " ".join(unicodedata.normalize("NFC", typed).split()) if isinstance(typed, str) else ""
    if not (label_key(name) and name.isprintable() and len(name) <= LONGEST_NAME):
        raise EdgeSSLError(f"A class's name needs 1 to {LONGEST_NAME} printable characters.")
    return next((known for known in existing if label_key(known) == label_key(name)), name)
