"""The benchmarks: one row each. The worker's `workload` class says what to enqueue and how to verify it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from .errors import UsageError, suggestion


class Benchmark(NamedTuple):
    name: str
    group: str
    workload: str
    counted: str
    unit: str = "B/s"
    needs: tuple[str, ...] = ()
    # What the figure cannot exceed. "duplex" is the link in both directions.
    limit: Literal["memory", "link", "duplex"] | None = None
    # The device buffers of --size bytes that it uses. With none, --size does not apply.
    buffers: int = 1


KERNELS = ("compiler",)
MULTIPLY_ADD = "two for each multiply-add"

# fmt: off
BENCHMARKS = {row.name: row for row in (
    Benchmark("fill", "memory", "memory.Fill", "bytes written", needs=("fill",), limit="memory"),
    Benchmark("copy", "memory", "memory.Copy", "bytes read + written", limit="memory", buffers=2),
    Benchmark("read", "memory", "memory.Read", "bytes read", needs=KERNELS, limit="memory"),
    Benchmark("write", "memory", "memory.Write", "bytes written", needs=KERNELS, limit="memory"),
    Benchmark("local", "memory", "compute.Local", "bytes read", needs=(*KERNELS, "local"), buffers=0),
    Benchmark("image", "memory", "image.Image", "bytes read", needs=(*KERNELS, "images"), limit="memory",
              buffers=2),
    Benchmark("h2d", "transfer", "transfer.Upload", "bytes sent", limit="link"),
    Benchmark("d2h", "transfer", "transfer.Download", "bytes received", limit="link"),
    Benchmark("h2d-pageable", "transfer", "transfer.PageableUpload", "bytes sent", limit="link"),
    Benchmark("d2h-pageable", "transfer", "transfer.PageableDownload", "bytes received", limit="link"),
    Benchmark("bidirectional", "transfer", "transfer.Duplex", "bytes sent + received", limit="duplex",
              buffers=2),
    Benchmark("map", "transfer", "mapping.Map", "bytes mapped", limit="link"),
    Benchmark("unmap", "transfer", "mapping.Unmap", "bytes unmapped", limit="link"),
    Benchmark("fp32", "compute", "compute.Single", MULTIPLY_ADD, "FLOP/s", KERNELS, buffers=0),
    Benchmark("fp64", "compute", "compute.Double", MULTIPLY_ADD, "FLOP/s", (*KERNELS, "fp64"), buffers=0),
    Benchmark("fp16", "compute", "compute.Half", MULTIPLY_ADD, "FLOP/s", (*KERNELS, "fp16"), buffers=0),
    Benchmark("int32", "compute", "compute.Integer", MULTIPLY_ADD, "OP/s", KERNELS, buffers=0),
    Benchmark("latency", "latency", "latency.Launch", "one launch and wait", "s", KERNELS, buffers=0),
)}
# fmt: on

DEFAULT_TESTS = ("fill", "copy", "read", "write", "h2d", "d2h")
GROUPS = {
    **{
        row.group: tuple(name for name in BENCHMARKS if BENCHMARKS[name].group == row.group)
        for row in BENCHMARKS.values()
    },
    "default": DEFAULT_TESTS,
    "all": tuple(BENCHMARKS),
}
TEST_NAMES = tuple({**BENCHMARKS, **GROUPS})


def parse_tests(words: Iterable[str]) -> tuple[str, ...]:
    """The tests that names and groups stand for, in the table's order."""
    wanted: set[str] = set()
    for word in words:
        name = word.lower().replace("_", "-")
        if name not in TEST_NAMES:
            hint = suggestion(name, TEST_NAMES)
            raise UsageError(f"--test {word!r} is not one of {', '.join(TEST_NAMES)}.{hint}")
        wanted.update(GROUPS.get(name, [name]))
    return tuple(name for name in BENCHMARKS if name in wanted) or DEFAULT_TESTS
