"""Everything learned about a machine, as frozen typed records."""

from .device import Device, Health, Measurement, Properties, Trial, Value
from .document import ABSENCES, FORMAT_VERSION, Depth, Finding, Platform, Report, Severity
from .host import DeviceNode, Driver, Gpu, Host, Loader

__all__ = [
    "ABSENCES",
    "FORMAT_VERSION",
    "Depth",
    "Device",
    "DeviceNode",
    "Driver",
    "Finding",
    "Gpu",
    "Health",
    "Host",
    "Loader",
    "Measurement",
    "Platform",
    "Properties",
    "Report",
    "Severity",
    "Trial",
    "Value",
]
