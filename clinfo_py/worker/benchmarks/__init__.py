"""The benchmarks' workloads, and in measuring.py the one engine that times and verifies them."""

from . import arithmetic, chase, compute, image, latency, mapping, measuring, memory, transfer

__all__ = ["arithmetic", "chase", "compute", "image", "latency", "mapping", "measuring", "memory", "transfer"]
