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
    from .api.building import build
    from .api.checking import check
    from .api.comparing import compare
    from .api.picking import pick
    from .api.probing import benchmark, doctor, inspect
    from .api.pyopencl_devices import to_pyopencl
    from .api.reports import diff, fleet, redact, select
    from .api.selftesting import selftest
    from .api.stressing import stress
    from .errors import UsageError
    from .render.page.html import to_html
    from .report import Device, Finding, Measurement, Platform, Report
    from .saved import load, to_json
else:
    _HOMES = (
        "errors",
        "report",
        "saved",
        "api.reports",
        "api.comparing",
        "api.probing",
        "api.checking",
        "api.picking",
        "api.selftesting",
        "api.stressing",
        "api.building",
        "api.assessing",
        "api.pyopencl_devices",
        "render.page.html",
    )

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        homes = (import_module(f"{__name__}.{home}") for home in _HOMES)
        # A home may also have a module of that name, or a function of that name which it only imports.
        return next(
            found
            for home in homes
            if getattr(found := getattr(home, name, None), "__module__", "").startswith(home.__name__)
        )
