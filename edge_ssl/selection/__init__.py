"""Rules that choose which pseudo-labels to trust, for training and for the device."""

from edge_ssl.selection.adaptive import EAD, PAD, AdaptiveRule
from edge_ssl.selection.rule import Rule
from edge_ssl.selection.thresholds import ESL, Adsh, Cosine, Fixed, Supervised

METHODS = ("supervised", "fixed", "cosine", "adsh", "esl", "pad", "ead")


def make_rule(method: str, classes: int, *, threshold: float = 0.8, window: int = 10) -> Rule:
    """`threshold` is for `fixed`, and `window`, in epochs, for `pad` and `ead`."""
    rules: dict[str, Rule] = {
        "supervised": Supervised(),
        "fixed": Fixed(threshold),
        "cosine": Cosine(),
        "adsh": Adsh(),
        "esl": ESL(),
        "pad": PAD(classes, window),
        "ead": EAD(classes, window),
    }
    return rules[method]


__all__ = ["EAD", "METHODS", "PAD", "AdaptiveRule", "Rule", "make_rule"]
