"""The advertised features for which the host must make an image, a pipe or a queue."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyopencl as cl

from ...case import HostCase, read_kernel
from ...target import Target
from ..common import feature_needs, modern_language
from ..transfers import Comparisons, Kernels, holding, launch, new_image, poisoned, read, read_image


def cases(target: Target) -> Iterator[HostCase]:
    name = "cl_khr_3d_image_writes"
    yield HostCase(
        name=name, source=read_kernel("write_volume"), needs=(name, "images", "OpenCL 1.2"), run=write_volume
    )
    for name, file, run, needs in (
        ("__opencl_c_read_write_images", "update_image", update_image, ("images",)),
        ("__opencl_c_pipes", "use_pipe", use_pipe, ()),
        ("__opencl_c_device_enqueue", "enqueue_on_device", enqueue_on_device, ()),
    ):
        yield HostCase(
            name=name,
            source=read_kernel(file),
            options=modern_language(target),
            needs=(*feature_needs(target, name), *needs),
            alone=True,
            run=run,
        )


def write_volume(queue: cl.CommandQueue, kernels: Kernels) -> Comparisons:
    z, y, x = np.indices((3, 4, 5), np.uint32)
    expected = np.stack([x, y, z, x + y + z], axis=-1)
    layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT32)
    flags = cl.mem_flags.WRITE_ONLY | cl.mem_flags.COPY_HOST_PTR
    image = cl.create_image(queue.context, flags, layout, (5, 4, 3), hostbuf=poisoned(expected))
    launch(queue, kernels["write_volume"], (5, 4, 3), None, image)
    yield "the channels", expected, read_image(queue, image, expected)


def update_image(queue: cl.CommandQueue, kernels: Kernels) -> Comparisons:
    pixels = np.arange(4 * 5 * 4, dtype=np.uint32).reshape(4, 5, 4)
    image = new_image(queue, cl.mem_flags.READ_WRITE, "RGBA", "UNSIGNED_INT32", pixels)
    launch(queue, kernels["update_image"], (5, 4), None, image)
    yield "the channels", 3 * pixels, read_image(queue, image, pixels)


def use_pipe(queue: cl.CommandQueue, kernels: Kernels) -> Comparisons:
    expected = 3 * np.arange(16, dtype=np.int32)
    pipe = cl.Pipe(queue.context, cl.mem_flags.READ_WRITE, 4, 2 * len(expected), ())
    received = holding(queue, poisoned(expected))
    launch(queue, kernels["fill_pipe"], expected.shape, None, pipe)
    launch(queue, kernels["drain_pipe"], expected.shape, None, pipe, received)
    yield "the sorted packets", expected, np.sort(read(queue, received, expected))


def enqueue_on_device(queue: cl.CommandQueue, kernels: Kernels) -> Comparisons:
    flags = cl.command_queue_properties
    properties: Any = flags.ON_DEVICE | flags.ON_DEVICE_DEFAULT | flags.OUT_OF_ORDER_EXEC_MODE_ENABLE
    on_device = cl.CommandQueue(queue.context, queue.device, properties)
    values = np.arange(17, dtype=np.int32)
    buffer = holding(queue, values)
    launch(queue, kernels["enqueue_child"], (1,), None, buffer)
    found = read(queue, buffer, values)
    del on_device
    yield "the status of enqueue_kernel", 0, found[16]
    yield "the values that the child kernel tripled", 3 * values[:16], found[:16]
