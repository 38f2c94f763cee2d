"""How kernels read and write each format of image, and what samplers make of coordinates."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from ...case import Array, HostCase
from ...scalars import CHAR, FLOAT, HALF, INT, SHORT, UCHAR, UINT, USHORT, Scalar
from ...target import Target
from ..common import kernel_source, random_array
from ..transfers import Comparisons, Kernels, holding, launch, new_image, poisoned, read, read_image

WIDTH, HEIGHT = 8, 4
# The specification does not bound the error of filtering. This is far below that of a wrong pixel or weight.
FILTER_TOLERANCE = 0.02


class Channel(NamedTuple):
    """A channel's type as it is stored, and as a kernel sees it."""

    name: str
    stored: Scalar
    seen: Scalar


CHANNELS = (
    Channel("UNORM_INT8", UCHAR, FLOAT),
    Channel("UNORM_INT16", USHORT, FLOAT),
    Channel("SNORM_INT8", CHAR, FLOAT),
    Channel("SNORM_INT16", SHORT, FLOAT),
    Channel("SIGNED_INT8", CHAR, INT),
    Channel("SIGNED_INT16", SHORT, INT),
    Channel("SIGNED_INT32", INT, INT),
    Channel("UNSIGNED_INT8", UCHAR, UINT),
    Channel("UNSIGNED_INT16", USHORT, UINT),
    Channel("UNSIGNED_INT32", UINT, UINT),
    Channel("HALF_FLOAT", HALF, FLOAT),
    Channel("FLOAT", FLOAT, FLOAT),
)
ORDERS = ("R", "RG", "RGBA", "BGRA")
SUFFIXES = {FLOAT: "f", INT: "i", UINT: "ui"}
# Whether coordinates are normalised, the addressing mode, and the filter.
SAMPLERS = [
    (is_normalised, addressing, filtering)
    for filtering in ("NEAREST", "LINEAR")
    for addressing in ("CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT")
    for is_normalised in (False, True)
    if is_normalised or addressing.startswith("CLAMP")
]


def cases(target: Target) -> Iterator[HostCase]:
    for order in ORDERS:
        yield from (
            _format(target, order, each) for each in CHANNELS if order != "BGRA" or each.stored.bits == 8
        )
    yield from _samplers(target)


def _format(target: Target, order: str, channel: Channel) -> HostCase:
    name, suffix = f"images of {order} {channel.name}", SUFFIXES[channel.seen]
    stored = random_array(target.random(name), channel.stored, HEIGHT, WIDTH, len(order))
    if not channel.stored.is_float:
        stored[0, 0], stored[0, 1] = channel.stored.lowest, channel.stored.highest
    return HostCase(
        name=name,
        source=kernel_source("image_formats", SUFFIX=suffix, T=channel.seen.name),
        needs=("images",),
        run=convert_pixels,
        parameters={
            "name": f"pixels_{suffix}",
            "order": order,
            "channel": channel.name,
            "stored": stored,
            "seen": channel.seen.dtype,
        },
    )


def convert_pixels(
    queue: cl.CommandQueue,
    kernels: Kernels,
    name: str,
    order: str,
    channel: str,
    stored: Array,
    seen: np.dtype[Any],
) -> Comparisons:
    source = new_image(queue, cl.mem_flags.READ_ONLY, order, channel, stored)
    target = new_image(queue, cl.mem_flags.WRITE_ONLY, order, channel, poisoned(stored))
    scale = np.iinfo(stored.dtype).max if "NORM" in channel else 1
    lanes = ["RGBA".index(letter) for letter in order]
    # In steps of the stored type. Both of the lowest signed values mean -1.
    steps = np.zeros((HEIGHT, WIDTH, 4))
    steps[..., 3] = scale
    steps[..., lanes] = np.maximum(stored.astype(float), -scale) if scale > 1 else stored
    # A quarter of a step outwards gives the same step whether the device rounds to nearest or to zero.
    written = (steps + np.sign(steps) / 4) / scale if scale > 1 else steps.copy()
    if stored.itemsize < 4 and stored.dtype.kind != "f":
        written[0, 1] *= 3  # This one must saturate.

    colours = poisoned(steps.astype(seen))
    buffer = holding(queue, colours)
    launch(
        queue,
        kernels[name],
        (WIDTH, HEIGHT),
        None,
        source,
        buffer,
        target,
        holding(queue, written.astype(seen)),
    )
    found = read(queue, buffer, colours).astype(float) * scale
    yield (
        f"the channels that read_image gives, times {scale}",
        steps,
        np.where(abs(found - steps) < 0.1, steps, found),
    )
    yield "the channels that write_image stores", steps[..., lanes], read_image(queue, target, stored)


def _samplers(target: Target) -> Iterator[HostCase]:
    declarations = (
        f"    const sampler_t sampler{number} = CLK_NORMALIZED_COORDS_{str(is_normalised).upper()}"
        f" | CLK_ADDRESS_{addressing} | CLK_FILTER_{filtering};"
        for number, (is_normalised, addressing, filtering) in enumerate(SAMPLERS)
    )
    choices = (
        f"    if (choice == {number}) colours[item] = read_imagef(image, sampler{number}, places[item]);"
        for number in range(len(SAMPLERS))
    )
    source = kernel_source("samplers", DECLARATIONS="\n".join(declarations), CHOICES="\n".join(choices))
    pixels = random_array(target.random("samplers"), UCHAR, HEIGHT, WIDTH, 4)
    for number, modes in enumerate(SAMPLERS):
        is_normalised, addressing, filtering = modes
        unit = "normalised" if is_normalised else "pixel"
        yield HostCase(
            name=f"a {filtering} sampler with {addressing} on {unit} coordinates",
            source=source,
            needs=("images", "OpenCL 1.1"),
            run=sample,
            parameters={"number": number, "modes": modes, "pixels": pixels},
        )


def addressed(index: Array, size: int, addressing: str) -> Array:
    """Return the pixel that each index names along one axis, or -1 for the border."""
    if addressing == "CLAMP":
        return np.where((index >= 0) & (index < size), index, -1)
    if addressing == "MIRRORED_REPEAT":
        return np.where(index // size % 2, size - 1 - index % size, index % size)
    return index % size if addressing == "REPEAT" else np.clip(index, 0, size - 1)


def sample(
    queue: cl.CommandQueue, kernels: Kernels, number: int, modes: tuple[bool, str, str], pixels: Array
) -> Comparisons:
    is_normalised, addressing, filtering = modes
    # Every place is a quarter of a pixel from an edge, so that rounding cannot choose another pixel.
    x, y = (
        each.ravel()
        for each in np.meshgrid(*(np.arange(-size - 1.75, 2 * size + 2, 1.5) for size in (WIDTH, HEIGHT)))
    )
    bordered = np.pad(pixels / 255, ((0, 1), (0, 1), (0, 0)))

    def colour(x: Array, y: Array) -> Array:
        rows, columns = (
            addressed(np.floor(at).astype(int), size, addressing) for at, size in ((y, HEIGHT), (x, WIDTH))
        )
        found: Array = bordered[rows, columns]
        return found

    expected = colour(x, y)
    if filtering == "LINEAR":
        a, b = ((x - 0.5) % 1)[:, None], ((y - 0.5) % 1)[:, None]
        above, below = (
            (1 - a) * colour(x - 0.5, row) + a * colour(x + 0.5, row) for row in (y - 0.5, y + 0.5)
        )
        expected = (1 - b) * above + b * below

    image = new_image(queue, cl.mem_flags.READ_ONLY, "RGBA", "UNORM_INT8", pixels)
    places = holding(
        queue, (np.stack([x, y], axis=1) / ((WIDTH, HEIGHT) if is_normalised else 1)).astype(np.float32)
    )
    passed = cl.Sampler(
        queue.context,
        is_normalised,
        getattr(cl.addressing_mode, addressing),
        getattr(cl.filter_mode, filtering),
    )
    for name, sampler, origin in (
        ("sample", passed, "passed"),
        ("sample_declared", np.uint32(number), "declared"),
    ):
        colours = holding(queue, np.full(expected.shape, -1, np.float32))
        launch(queue, kernels[name], x.shape, None, image, sampler, places, colours)
        found = read(queue, colours, expected.astype(np.float32))
        close = abs(found - expected) <= FILTER_TOLERANCE
        yield f"the colours through a {origin} sampler", expected, np.where(close, expected, found)
