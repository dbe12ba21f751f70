"""Blocks of sound, on their way from one device's clock to another's."""

from collections import deque

from edge_ssl.arrays import Array


class Relay:
    """A jitter buffer. It grows when a block comes late, and sheds what it then has no use for.

    So neither a stall nor a faster clock leaves the sound late for longer than two `span`s of
    blocks. One thread may put while another takes.
    """

    def __init__(self, span: int) -> None:
        self._span, self._blocks = span, deque[Array](maxlen=span)
        self._spare = span  # the fewest blocks that were left over, in this span
        self._flowing = False
        self.taken = self.gaps = 0

    def put(self, block: Array) -> None:
        self._blocks.append(block)

    def take(self) -> Array | None:
        self.gaps += self._flowing and not self._blocks
        self._flowing = bool(self._blocks)
        if not self._flowing:
            self._spare = 0
            return None
        block = self._blocks.popleft()
        self._spare, self.taken = min(self._spare, len(self._blocks)), self.taken + 1
        if self.taken % self._span == 0:
            for _ in range(self._spare - 1):
                self._blocks.popleft()
            self._spare = self._span
        return block
