"""Device memory: the driver's fill and copy, and kernels that read and write."""

import pyopencl as cl

from ...units import GIB, KIB, format_size, power_of_two_below
from ..runtime.commands import enqueue_copy, enqueue_fill
from ..runtime.patterns import CONSTANT, Pattern, fresh_seed
from ..runtime.session import Session
from .workload import Summing, Workload

# Below this, one launch reads the buffer several times over.
READ_PER_LAUNCH = GIB
# NVIDIA's driver has hung in a fill of 33 GiB.
LARGEST_GPU_FILL = 4 * GIB


class Moving(Workload):
    """A workload whose repeats each move the next `extent` bytes of their buffers."""

    @property
    def total(self) -> int:
        return self.extent * self.repeats

    def most_repeats(self, room: int) -> int:
        return room // self.extent

    def place(self, start: int, stop: int, repeat: int) -> tuple[int, int]:
        """Return where a piece of a repeat starts and stops in the buffers."""
        return start + repeat * self.extent, stop + repeat * self.extent


class Overwriting(Moving):
    """A workload that leaves `pattern` in `target`."""

    slot = 0

    def prepare(self) -> None:
        is_new = not self.session.buffers.has_shared(self.slot, self.total)
        self.target = self.session.buffers.shared(self.slot, self.total)
        if is_new:
            # Pages are faulted in at first use, and a kernel does that on every core at once.
            self.poison()

    def poison(self) -> None:
        self.session.verifier.put(self.target, self.pattern.inverse(), self.total)

    def prove_poison(self) -> None:
        self.session.verifier.verify(self.target, self.pattern.inverse(), self.total)

    def verify(self) -> None:
        self.session.verifier.verify(self.target, self.pattern, self.total)


class Fill(Overwriting):
    function = "clEnqueueFillBuffer"
    # Some drivers fill thirty times slower than a kernel writes.
    is_elastic = True

    def __init__(self, session: Session, size: int) -> None:
        is_cpu = session.device.is_cpu
        super().__init__(session, size if is_cpu else min(size, LARGEST_GPU_FILL))
        if not is_cpu and session.buffers.has_shared(0, LARGEST_GPU_FILL + 1):
            session.buffers.free_shared()
        # Processors fill fastest byte by byte. On a large buffer NVIDIA's driver fails at it, or skips it.
        bytewise = [1] if is_cpu and size <= GIB and not session.buffers.has_shared(0, GIB + 1) else []
        self.variants = [*bytewise, *(length for length in (16, 8, 4, 64, 128) if self.extent % length == 0)]
        # Neither zeros nor ones, for which hardware has short cuts.
        self.byte = fresh_seed() % 254 + 1
        self.pattern = Pattern(CONSTANT, self.byte * 0x01010101)

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        pattern = bytes([self.byte]) * self.variant
        return [enqueue_fill(self.session.queue, self.target, pattern, *self.place(start, stop, repeat))]

    def describe(self) -> str:
        return f"{self.variant}-byte pattern"


class Copy(Overwriting):
    function = "clEnqueueCopyBuffer"
    weight = 2
    slot = 1

    def prepare(self) -> None:
        super().prepare()
        self.source = self.session.buffers.shared(0, self.total)
        self.session.verifier.put(self.source, self.pattern, self.total)

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        return [enqueue_copy(self.session.queue, self.source, self.target, *self.place(start, stop, repeat))]


class Tiled(Workload):
    """A kernel whose variants are the bytes that one work-group covers."""

    kernel_name: str

    def offer_tiles(self, on_cpu: tuple[int, ...], on_gpu: tuple[int, ...]) -> None:
        """Set the variants from sizes in KiB, cut down where compute units would otherwise stand idle."""
        tuning = self.session.tuning
        _, longest = next(self.session.verifier.commands(self.extent * self.weight))
        largest = power_of_two_below(min(self.extent, max(longest / tuning.compute_units / 4, 4 * KIB)))
        preferred = on_cpu if tuning.is_serial else on_gpu
        self.variants = list(dict.fromkeys(min(tile * KIB, largest) for tile in preferred))
        self.variant = self.variants[0]
        self.granule = max(self.granule, *self.variants)

    def describe(self) -> str:
        group = self.session.programs.kernel(self.kernel_name, "memory").group
        return f"{group} x uint{self.session.tuning.width}, {format_size(self.variant)} per group"


class Write(Overwriting, Tiled):
    kernel_name = "write_pattern"

    def __init__(self, session: Session, size: int) -> None:
        super().__init__(session, size)
        self.offer_tiles(on_cpu=(256, 64), on_gpu=(4, 32))

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        arguments = (self.place(start, stop, repeat), self.variant, self.target, *self.pattern)
        return [self.session.kernel_verifier.launch_tiles(self.kernel_name, *arguments)]


class Read(Summing, Tiled):
    kernel_name = "read_sum"

    def __init__(self, session: Session, size: int) -> None:
        super().__init__(session, size)
        self.source = session.buffers.shared(0, size)
        session.verifier.put(self.source, self.pattern, size)
        self.weight = max(min(READ_PER_LAUNCH, int(session.verifier.write_rate / 100)) // size, 1)
        self.offer_tiles(on_cpu=(4096, 256), on_gpu=(32, 8, 128))
        self._count_sums(min(self.variants))

    def _count_sums(self, tile: int) -> None:
        self.tiles = -(-self.extent // tile)
        self.sums_per_repeat = self.tiles * self.weight

    def choose(self, variant: int) -> None:
        super().choose(variant)
        self._count_sums(variant)

    def expected_total(self) -> int:
        return self.pattern.total(self.extent) * self.weight

    def enqueue(self, start: int, stop: int, repeat: int) -> list[cl.Event]:
        arguments = (self.variant, self.source, self.sums, repeat * self.sums_per_repeat, self.tiles)
        launch = self.session.kernel_verifier.launch_tiles
        return [launch(self.kernel_name, (start, stop), *arguments, repeats=self.weight)]
