"""The table of benchmarks. A row's workload says what to enqueue and how to verify it."""

# ruff: noqa: E501

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

import clinfo_py

from ..errors import UsageError, suggestion
from ..units import GIB, MIB
from .needs import COMPILER, DOT_PRODUCT, FILL, FP16, FP64, IMAGES, LARGE_LOCAL_MEMORY, Need

if TYPE_CHECKING:
    import clinfo_py.worker.benchmarks

    from ..worker.benchmarks.workload import Workload


# The kinds of arithmetic unit whose peak is known for some cards.
Multiplier = Literal["float", "double", "integer", "dot"]


class Benchmark(NamedTuple):
    name: str
    group: str
    # Returns the class that a worker runs.
    workload: "Callable[[], type[Workload]]"
    counted: str
    unit: str = "B/s"
    # From the general to the particular. If its kernel does not build, the device has lost the last of them.
    needs: tuple[Need, ...] = ()
    # What the figure cannot exceed. "duplex" is the link in both directions.
    limit: Literal["memory", "link", "duplex"] | Multiplier | None = None
    # The device buffers of --size bytes that it allocates. With none, --size does not apply.
    buffers: int = 1
    # The buffers of that size that its timed commands touch, on a device that shares the host's memory.
    touched: int = 1
    largest_default: int = 4 * GIB
    # Whether the host's processor sets its pace.
    is_paced_by_host: bool = False
    is_default: bool = False
    # Whether every healthy card reaches half of the memory's limit in it.
    reaches_limit: bool = False
    # Whether the one line of `check` shows it.
    is_headline: bool = False
    # What an abbreviated name stands for.
    spelled_out: str = ""

    @property
    def crosses_link(self) -> bool:
        return self.limit in {"link", "duplex"}

    @property
    def shares_host(self) -> bool:
        """Whether the same test on another card would change its figure."""
        return self.crosses_link or self.is_paced_by_host


KERNELS = (COMPILER,)
MULTIPLY_ADD = "two for each multiply-add"

# fmt: off
BENCHMARKS = {row.name: row for row in (
    Benchmark("fill", "memory", lambda: clinfo_py.worker.benchmarks.memory.Fill, "bytes written", needs=(FILL,), limit="memory", is_default=True),
    Benchmark("copy", "memory", lambda: clinfo_py.worker.benchmarks.memory.Copy, "bytes read + written", limit="memory", buffers=2, touched=2, is_default=True, reaches_limit=True, is_headline=True),
    Benchmark("read", "memory", lambda: clinfo_py.worker.benchmarks.memory.Read, "bytes read", needs=KERNELS, limit="memory", is_default=True, reaches_limit=True),
    Benchmark("write", "memory", lambda: clinfo_py.worker.benchmarks.memory.Write, "bytes written", needs=KERNELS, limit="memory", is_default=True, reaches_limit=True),
    Benchmark("local", "memory", lambda: clinfo_py.worker.benchmarks.compute.Local, "bytes read", needs=(COMPILER, LARGE_LOCAL_MEMORY), buffers=0),
    Benchmark("image", "memory", lambda: clinfo_py.worker.benchmarks.image.Image, "bytes read", needs=(COMPILER, IMAGES), limit="memory", buffers=2),
    Benchmark("h2d", "transfer", lambda: clinfo_py.worker.benchmarks.transfer.Upload, "bytes sent", limit="link", touched=2, is_default=True, is_headline=True, spelled_out="host to device"),
    Benchmark("d2h", "transfer", lambda: clinfo_py.worker.benchmarks.transfer.Download, "bytes received", limit="link", touched=2, is_default=True, spelled_out="device to host"),
    Benchmark("h2d-pageable", "transfer", lambda: clinfo_py.worker.benchmarks.transfer.PageableUpload, "bytes sent", limit="link", touched=2),
    Benchmark("d2h-pageable", "transfer", lambda: clinfo_py.worker.benchmarks.transfer.PageableDownload, "bytes received", limit="link", touched=2),
    Benchmark("bidirectional", "transfer", lambda: clinfo_py.worker.benchmarks.transfer.Duplex, "bytes sent + received", limit="duplex", buffers=2, touched=2),
    Benchmark("map", "transfer", lambda: clinfo_py.worker.benchmarks.mapping.Map, "bytes mapped", limit="link", touched=2),
    Benchmark("unmap", "transfer", lambda: clinfo_py.worker.benchmarks.mapping.Unmap, "bytes unmapped", limit="link", touched=2),
    Benchmark("fp32", "compute", lambda: clinfo_py.worker.benchmarks.arithmetic.Single, MULTIPLY_ADD, "FLOP/s", KERNELS, "float", buffers=0),
    Benchmark("fp64", "compute", lambda: clinfo_py.worker.benchmarks.arithmetic.Double, MULTIPLY_ADD, "FLOP/s", (COMPILER, FP64), "double", buffers=0),
    Benchmark("fp16", "compute", lambda: clinfo_py.worker.benchmarks.arithmetic.Half, MULTIPLY_ADD, "FLOP/s", (COMPILER, FP16), buffers=0),
    Benchmark("mixed", "compute", lambda: clinfo_py.worker.benchmarks.arithmetic.Mixed, MULTIPLY_ADD, "FLOP/s", (COMPILER, FP16), "float", buffers=0),
    Benchmark("int32", "compute", lambda: clinfo_py.worker.benchmarks.arithmetic.Int32, MULTIPLY_ADD, "OP/s", KERNELS, "integer", buffers=0),
    Benchmark("int24", "compute", lambda: clinfo_py.worker.benchmarks.arithmetic.Int24, MULTIPLY_ADD, "OP/s", KERNELS, "integer", buffers=0),
    Benchmark("int16", "compute", lambda: clinfo_py.worker.benchmarks.arithmetic.Int16, MULTIPLY_ADD, "OP/s", KERNELS, "integer", buffers=0),
    Benchmark("int8", "compute", lambda: clinfo_py.worker.benchmarks.arithmetic.Int8, MULTIPLY_ADD, "OP/s", KERNELS, "integer", buffers=0),
    Benchmark("dot8", "compute", lambda: clinfo_py.worker.benchmarks.arithmetic.Dot8, "eight for each dot product", "OP/s", (COMPILER, DOT_PRODUCT), "dot", buffers=0),
    Benchmark("latency", "latencies", lambda: clinfo_py.worker.benchmarks.latency.Launch, "one launch and wait", "s", KERNELS, buffers=0, is_paced_by_host=True),
    Benchmark("dispatch", "latencies", lambda: clinfo_py.worker.benchmarks.latency.Dispatch, "one launch of many", "s", KERNELS, buffers=0, is_paced_by_host=True),
    Benchmark("memory-latency", "latencies", lambda: clinfo_py.worker.benchmarks.chase.Chase, "one dependent load", "s", KERNELS, largest_default=512 * MIB),
)}
# fmt: on

DEFAULT_TESTS = tuple(row.name for row in BENCHMARKS.values() if row.is_default)
GROUPS = {
    **{
        row.group: tuple(name for name in BENCHMARKS if BENCHMARKS[name].group == row.group)
        for row in BENCHMARKS.values()
    },
    "default": DEFAULT_TESTS,
    "all": tuple(BENCHMARKS),
}
TEST_NAMES = tuple({**BENCHMARKS, **GROUPS})


def title_of(test: str) -> str:
    """Return a test's name, with what it stands for if it is an abbreviation."""
    words = BENCHMARKS[test].spelled_out if test in BENCHMARKS else ""
    return f"{test} ({words})" if words else test


def parse_tests(words: Iterable[str]) -> tuple[str, ...]:
    """Return the tests that names and groups stand for, in the table's order."""
    wanted: set[str] = set()
    for word in words:
        name = word.lower().replace("_", "-")
        if name not in TEST_NAMES:
            hint = suggestion(name, TEST_NAMES)
            raise UsageError(f"--test {word!r} is not one of {', '.join(TEST_NAMES)}.{hint}")
        wanted.update(GROUPS.get(name, [name]))
    return tuple(name for name in BENCHMARKS if name in wanted) or DEFAULT_TESTS
