"""Images of each kind, and the commands that move their pixels."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from ...case import Array, HostCase, Skip, read_kernel
from ...scalars import UINT
from ...target import Target
from ..common import kernel_source, random_array
from ..transfers import Comparisons, Kernels, holding, launch, new_image, read, read_image
from .buffers import box


class ImageKind(NamedTuple):
    """`name` is that of its type in OpenCL C, without _t. `size` has x first, and layers last."""

    name: str
    size: tuple[int, ...]
    place: str


KINDS = (
    ImageKind("image1d", (13,), "x"),
    ImageKind("image1d_buffer", (13,), "x"),
    ImageKind("image1d_array", (13, 6), "(int2)(x, y)"),
    ImageKind("image2d", (13, 6), "(int2)(x, y)"),
    ImageKind("image2d_array", (13, 6, 5), "(int4)(x, y, z, 0)"),
    ImageKind("image3d", (13, 6, 5), "(int4)(x, y, z, 0)"),
)


def cases(target: Target) -> Iterator[HostCase]:
    for kind in KINDS:
        # The embedded profile need not have these.
        volumes = ("3D images",) if kind.name == "image3d" else ()
        pixels = random_array(target.random(kind.name), UINT, *kind.size[::-1], 4)
        reading = HostCase(
            name=f"a kernel reading an {kind.name}_t",
            source=kernel_source("image_kinds", KIND=kind.name, PLACE=kind.place),
            needs=("images", "OpenCL 1.2", *volumes),
            run=read_in_kernel,
            parameters={"kind": kind.name, "pixels": pixels},
        )
        yield reading
        # pyopencl has no public call that copies an image of one dimension.
        if not kind.name.startswith("image1d"):
            yield replace(reading, name=f"moving parts of an {kind.name}_t", source="", run=move_pixels)
    pixels = random_array(target.random("images"), UINT, 3, 1, 24, 4)
    yield HostCase(
        name="a switch that chooses among images",
        source=read_kernel("image_switch"),
        needs=("images",),
        run=choose_image,
        parameters={"pixels": pixels},
    )
    pixels = random_array(target.random("pitches"), UINT, 6, 16, 4)
    yield HostCase(
        name="an image with padded rows, and its map",
        needs=("images",),
        run=use_pitches,
        parameters={"pixels": pixels},
    )


def image_of(queue: cl.CommandQueue, kind: str, pixels: Array) -> cl.Image:
    """Return an image of four uints that holds `pixels`."""
    layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT32)
    description: Any = cl.ImageDescriptor()
    description.image_type, description.shape = (
        getattr(cl.mem_object_type, kind.upper()),
        pixels.shape[-2::-1],
    )
    description.array_size = len(pixels)
    flags: Any = cl.mem_flags.READ_ONLY
    if layout not in cl.get_supported_image_formats(queue.context, flags, description.image_type):
        raise Skip("needs an image format that the driver does not list")
    if kind == "image1d_buffer":
        buffer = holding(queue, pixels)
        description.buffer = buffer
        return cl.Image(queue.context, flags, layout, desc=description)
    return cl.Image(
        queue.context, flags | cl.mem_flags.COPY_HOST_PTR, layout, desc=description, hostbuf=pixels
    )


def read_in_kernel(queue: cl.CommandQueue, kernels: Kernels, kind: str, pixels: Array) -> Comparisons:
    size, zero = pixels.shape[-2::-1], np.zeros(1, np.int32)
    image, found, width = image_of(queue, kind, pixels), holding(queue, ~pixels), holding(queue, zero)
    launch(queue, kernels[f"read_{kind}"], size, None, image, found, width)
    yield "the channels", pixels, read(queue, found, pixels)
    yield "get_image_width", size[0], read(queue, width, zero)


def move_pixels(queue: cl.CommandQueue, kernels: Kernels, kind: str, pixels: Array) -> Comparisons:
    image, other, expected = image_of(queue, kind, pixels), image_of(queue, kind, ~pixels), pixels.copy()
    here, there, region = (each[: pixels.ndim - 1] for each in ((3, 1, 2), (5, 2, 1), (7, 4, 3)))
    part = pixels[box(there, region)].copy()
    yield "a part that was read", part, read_image(queue, image, part, there)

    cl.enqueue_copy(queue, image, part, origin=here, region=region)
    expected[box(here, region)] = part
    yield "the image after writing a part", expected, read_image(queue, image, expected)

    cl.enqueue_copy(queue, image, other, src_origin=here, dest_origin=there, region=region)
    expected[box(there, region)] = ~pixels[box(here, region)]
    yield "the image after copying a part of another", expected, read_image(queue, image, expected)

    buffer = holding(queue, np.zeros(part.size + 8, np.uint32))
    at_offset: dict[str, Any] = {"offset": 32, "region": region}
    cl.enqueue_copy(queue, buffer, image, origin=here, **at_offset)
    yield "a part that was copied to a buffer", expected[box(here, region)], read(queue, buffer, part, 32)
    cl.enqueue_copy(queue, image, buffer, origin=there, **at_offset)
    expected[box(there, region)] = expected[box(here, region)].copy()
    yield "the image after copying a part from a buffer", expected, read_image(queue, image, expected)

    colour = np.array([1, 2, 3, 0xFFFF_FFFC], np.uint32)
    cl.enqueue_fill_image(queue, image, colour, here, region)
    expected[box(here, region)] = colour
    yield "the image after filling a part", expected, read_image(queue, image, expected)


def choose_image(queue: cl.CommandQueue, kernels: Kernels, pixels: Array) -> Comparisons:
    images = [new_image(queue, cl.mem_flags.READ_ONLY, "RGBA", "UNSIGNED_INT32", each) for each in pixels]
    places = np.arange(pixels.shape[2])
    expected = pixels[places % 3, 0, places]
    found = holding(queue, ~expected)
    launch(queue, kernels["image_switch"], places.shape, None, *images, found)
    yield "the channels", expected, read(queue, found, expected)


def use_pitches(queue: cl.CommandQueue, kernels: Kernels, pixels: Array) -> Comparisons:
    layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT32)
    used, pitch = pixels[:, :13], pixels.strides[:1]
    size = (used.shape[1], used.shape[0])
    image = cl.create_image(queue.context, cl.mem_flags.COPY_HOST_PTR, layout, size, pitch, pixels)
    yield "an image made from padded rows", used, read_image(queue, image, used)

    cl.enqueue_copy(queue, image, ~pixels, origin=(0, 0), region=size, pitches=pitch)
    yield "an image written from padded rows", ~used, read_image(queue, image, used)

    # The pitch of a map is known only afterwards, so its array is made from the address.
    mapping: Any = cl.enqueue_map_image(queue, image, cl.map_flags.READ, (2, 1), (9, 4), (1,), pixels.dtype)
    first, _, row_pitch, _ = mapping
    with first.base:
        found = np.lib.stride_tricks.as_strided(first, (4, 9, 4), (row_pitch, 16, 4)).copy()
    yield "a map of a part", ~used[1:5, 2:11], found
