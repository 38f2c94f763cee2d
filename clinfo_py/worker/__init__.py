"""The code that runs in a worker process: the only code that loads a driver, NVML, pyopencl or numpy.

| Package | Job |
|---|---|
| `drivers` | Loads drivers, asks for properties and makes contexts, through ctypes |
| `runtime` | One device's queues, programs, buffers and test data, through pyopencl |
| `trials`, `benchmarks` | The code that the rows of the two tables in `catalogue` refer to |
| `selftest`, `stress` | The cases of `selftest`, and the load of `stress` |
"""
