"""Sets the power of `clinfo-py stress` beside that of cuBLAS SGEMM, on the first NVIDIA card. It needs CuPy.

NVML is read here, apart from the command's own readings. The argument is each load's seconds, or 60.
"""

import json
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

import pynvml

SIDE = 8192
NEARLY_ALL = 0.97
# Seconds in which NVML's power, a mean over the last second, still shows the time before a load.
RAMP = 2


def with_readings(card, work):
    """Return what `work` returns, and pairs of the seconds since its start and the watts."""
    readings, done, start = [], threading.Event(), time.monotonic()

    def read():
        while not done.wait(0.1):
            readings.append((time.monotonic() - start, pynvml.nvmlDeviceGetPowerUsage(card) / 1000))

    reader = threading.Thread(target=read)
    reader.start()
    try:
        return work(), readings
    finally:
        done.set()
        reader.join()


def sgemm(card, address, seconds):
    """Return the mean watts and the FLOP/s of products of random matrices."""
    import cupy

    cupy.cuda.Device.from_pci_bus_id(address).use()
    first, second = (cupy.random.random((SIDE, SIDE), dtype=cupy.float32) for _ in range(2))
    product = first @ second

    def multiply():
        start, products = time.monotonic(), 0
        while time.monotonic() - start < seconds:
            for _ in range(8):
                cupy.matmul(first, second, out=product)
            cupy.cuda.Device().synchronize()
            products += 8
        return products * 2 * SIDE**3 / (time.monotonic() - start)

    rate, readings = with_readings(card, multiply)
    return statistics.fmean(watts for when, watts in readings if when > RAMP), rate


def main(seconds=60):
    pynvml.nvmlInit()
    card = pynvml.nvmlDeviceGetHandleByIndex(0)
    address = pynvml.nvmlDeviceGetPciInfo(card).busId[-12:]
    limit = pynvml.nvmlDeviceGetEnforcedPowerLimit(card) / 1000
    command = [Path(sys.executable).with_name("clinfo-py"), "stress", "-d", address, "--time", str(seconds)]
    done, readings = with_readings(card, lambda: subprocess.run([*command, "--json"], stdout=subprocess.PIPE))
    stress = json.loads(done.stdout)["platforms"][0]["devices"][0]["stress"]
    totals = stress["totals"]
    reached = next((when for when, watts in readings if watts >= NEARLY_ALL * limit), float("inf"))
    # The card is warm by now, which raises the power of the load that comes second.
    watts, rate = sgemm(card, address, float(seconds))
    print(f"{pynvml.nvmlDeviceGetName(card)}, limit {limit:.0f} W, {seconds} s each")
    print(f"stress: exit status {done.returncode}, {NEARLY_ALL:.0%} of the limit {reached:.1f} s after start")
    for name in ("operations", "memory_bytes", "link_bytes"):
        print(f"  {name}: {totals[name] / totals['loaded_seconds']:.4g} a second")
    print(f"stress: {stress['mean_power']:.0f} W without idle steps, up to {stress['highest_temperature']} C")
    print(f"SGEMM:  {watts:.0f} W, {rate / 1e12:.1f} TFLOP/s")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
