"""CUDA's own copies, through CuPy, as JSON in bytes per second. The argument is a PCI address."""

import json
import statistics
import sys

import cupy
from cupy.cuda import runtime

DEVICE_BYTES, HOST_BYTES = 4 << 30, 256 << 20


def rate(target, source, size, repeats=4):
    samples = []
    for _ in range(15):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        for _ in range(repeats):
            runtime.memcpyAsync(target, source, size, runtime.memcpyDefault, 0)
        end.record()
        end.synchronize()
        samples.append(size * repeats / cupy.cuda.get_elapsed_time(start, end) * 1000)
    return statistics.median(samples[3:])


cupy.cuda.Device.from_pci_bus_id(sys.argv[1]).use()
first, second = (cupy.random.random(DEVICE_BYTES // 8) for _ in range(2))
pinned = cupy.cuda.alloc_pinned_memory(HOST_BYTES)
rates = {
    "copy": 2 * rate(second.data.ptr, first.data.ptr, DEVICE_BYTES),
    "d2h": rate(pinned.ptr, first.data.ptr, HOST_BYTES),
    "h2d": rate(second.data.ptr, pinned.ptr, HOST_BYTES),
}
print(json.dumps(rates))
