"""The memory under test: pieces whose pattern moves on at every launch, and pieces that are only held."""

from dataclasses import dataclass

import pyopencl as cl

from ...report.stress import ErrorKind, StressError
from ...units import power_of_two_below
from ..runtime.patterns import Pattern
from ..runtime.session import Session
from ..runtime.tuning import LARGEST_COMMAND, spans
from .errors import errors_of

HELD_SHARE = 1 / 8


@dataclass
class Piece:
    """A buffer, its address in the tested memory, and what it holds once all enqueued commands have run."""

    address: int
    buffer: cl.Buffer
    pattern: Pattern

    def move_on(self) -> Pattern:
        """Choose the next pattern, and return the one before. Every other one flips each bit."""
        before = self.pattern
        self.pattern = Pattern.random() if before.invert else before.inverse()
        return before


def moving_part(size: int, tile: int) -> int:
    return int(size * (1 - HELD_SHARE)) // tile * tile


class Memory:
    """Allocates and fills `size` bytes. Each moving piece is whole tiles, of at most `longest` bytes."""

    def __init__(self, session: Session, size: int, tile: int, longest: int) -> None:
        self._session = session
        tiles = moving_part(size, tile) // tile
        count = -(-tiles // (longest // tile))
        self.piece_size = tiles // count * tile
        moving_size = count * self.piece_size
        self.size, self.held_size = size, size - moving_size
        largest = power_of_two_below(min(session.buffers.ceiling, LARGEST_COMMAND))
        self.moving = [self._filled(*span) for span in spans(moving_size, self.piece_size)]
        self.held = [
            self._filled(moving_size + start, moving_size + stop)
            for start, stop in spans(self.held_size, largest)
        ]

    def _filled(self, start: int, stop: int) -> Piece:
        piece = Piece(start, self._session.buffers.allocate(stop - start), Pattern.random())
        self.refill(piece)
        return piece

    def refill(self, piece: Piece) -> None:
        self._session.verifier.put(piece.buffer, piece.pattern, piece.buffer.size)

    def check(self, piece: Piece, kind: ErrorKind) -> list[StressError]:
        """Return any error in a piece, and mend it so that it is reported once."""
        damage = self._session.verifier.find_damage(piece.buffer, piece.pattern, piece.buffer.size)
        if damage.words:
            self.refill(piece)
        return errors_of(damage, kind, piece.address)
