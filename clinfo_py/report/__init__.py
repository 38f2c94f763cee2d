"""Everything learned about a machine, as frozen typed records."""

from . import kinds
from .device import Device, Measurement, Properties, Trial, Value
from .document import FORMAT_VERSION, Depth, Platform, Report, Scope
from .finding import Action, Finding, FindingKind, RemedyStep, Severity
from .health import Health
from .host import DeviceNode, Driver, Gpu, Host, Loader

__all__ = [
    "FORMAT_VERSION",
    "Action",
    "Depth",
    "Device",
    "DeviceNode",
    "Driver",
    "Finding",
    "FindingKind",
    "Gpu",
    "Health",
    "Host",
    "Loader",
    "Measurement",
    "Platform",
    "Properties",
    "RemedyStep",
    "Report",
    "Scope",
    "Severity",
    "Trial",
    "Value",
    "kinds",
]
