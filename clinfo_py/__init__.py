"""List, validate, benchmark and diagnose OpenCL devices, even when a driver is broken."""

__version__ = "0.2.0"

__all__ = [
    "Device",
    "Finding",
    "Measurement",
    "Platform",
    "Report",
    "UsageError",
    "assess",
    "benchmark",
    "build",
    "check",
    "compare",
    "diff",
    "doctor",
    "fleet",
    "inspect",
    "load",
    "pick",
    "redact",
    "select",
    "selftest",
    "stress",
    "to_html",
    "to_json",
    "to_pyopencl",
]

# Every worker and every start of the command imports this module, so it imports nothing until asked.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .api.assessing import assess
    from .api.benchmarking import benchmark
    from .api.building import build
    from .api.checking import check
    from .api.comparing import compare
    from .api.diagnosing import doctor
    from .api.diffing import diff
    from .api.fleets import fleet
    from .api.inspecting import inspect
    from .api.picking import pick
    from .api.pyopencl_devices import to_pyopencl
    from .api.reports import redact, select
    from .api.selftesting import selftest
    from .api.stressing import stress
    from .errors import UsageError
    from .render.page.html import to_html
    from .report import Device, Finding, Measurement, Platform, Report
    from .saved import load, to_json
else:
    _HOMES = {
        "UsageError": "errors",
        **dict.fromkeys(("Device", "Finding", "Measurement", "Platform", "Report"), "report"),
        **dict.fromkeys(("load", "to_json"), "saved"),
        **dict.fromkeys(("redact", "select"), "api.reports"),
        "assess": "api.assessing",
        "benchmark": "api.benchmarking",
        "build": "api.building",
        "check": "api.checking",
        "compare": "api.comparing",
        "diff": "api.diffing",
        "doctor": "api.diagnosing",
        "fleet": "api.fleets",
        "inspect": "api.inspecting",
        "pick": "api.picking",
        "selftest": "api.selftesting",
        "stress": "api.stressing",
        "to_html": "render.page.html",
        "to_pyopencl": "api.pyopencl_devices",
    }

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
