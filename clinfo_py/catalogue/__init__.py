"""The tables of trials and benchmarks, and of what their rows need from a device.

A row names its code in a function, `lambda: clinfo_py.worker...`, which the type checker follows. Only a
worker calls it, after importing that package, so the command itself never imports pyopencl or numpy.
"""
