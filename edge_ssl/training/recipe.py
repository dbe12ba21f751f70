"""Everything that decides how a network is trained."""

from dataclasses import dataclass

from edge_ssl.errors import EdgeSSLError
from edge_ssl.selection import METHODS


@dataclass(frozen=True)
class Recipe:
    net: str = "compact"
    method: str = "pad"
    threshold: float = 0.8  # for the method `fixed`
    seed: int = 0
    steps: int = 2000
    batch: int = 32
    epochs: int = 24  # pseudo-labels are chosen anew, and percentiles steered, once an epoch
    warm_up: float = 0.125  # the share of the epochs that use labels alone
    hold_out: float = 0.625  # the share of the epochs before the validation clips join in
    alpha: float = 0.65  # the weight of the loss on pseudo-labels
    augment: bool = True
    mix: bool = True  # whether augmentation also plays clips over one another
    balance: bool = True  # draw every class equally often
    spread: bool = True  # soft pseudo-labels from a neighbour graph, in place of one-hot ones
    optimizer: str = "muon"  # or the paper's `adam`, at a constant rate

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise EdgeSSLError(f"There is no method {self.method!r}. Use {', '.join(METHODS)}.")
        if self.net not in ("compact", "paper", "face"):
            raise EdgeSSLError(f"There is no network {self.net!r}. Use compact, paper or face.")
        if self.steps < 1 or not 0 <= self.seed < 2**32 or not 0 < self.threshold < 1:
            raise EdgeSSLError(
                "Give at least one step, a seed from 0 up, and a threshold between 0 and 1."
            )

    @property
    def warm_up_epochs(self) -> int:
        return round(self.warm_up * self.epochs)

    @property
    def steered_epochs(self) -> int:
        return round(self.hold_out * self.epochs)

    @property
    def window(self) -> int:
        """The paper's accuracy window, 10 of its 200 epochs, at this run's scale."""
        return max(round(self.epochs / 20), 2)

    def steps_in(self, epoch: int) -> int:
        return self.steps * (epoch + 1) // self.epochs - self.steps * epoch // self.epochs

    def progress(self, epoch: int, last: int) -> float:
        """From 0 when the warm-up ends to 1 at the epoch before `last`."""
        return min((epoch - self.warm_up_epochs) / max(last - 1 - self.warm_up_epochs, 1), 1)


def default_steps(clips: int) -> int:
    """More audio is worth more steps, with diminishing returns."""
    return min(max(round(0.56 * clips**0.5), 6), 80) * 100
