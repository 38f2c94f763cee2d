"""Report records, made from properties."""

from collections.abc import Mapping
from typing import Any, TypeVar

from ..report import Device, Properties
from ..report.identity import UNNAMED
from . import derived
from .query import opencl_version
from .table import QUERIES_BY_NAME

Item = TypeVar("Item")


def in_table_order(values: Mapping[str, Item]) -> dict[str, Item]:
    """Names that the table does not know come last, sorted."""
    names = [*(name for name in QUERIES_BY_NAME if name in values), *sorted(values.keys() - QUERIES_BY_NAME)]
    return {name: values[name] for name in names}


def platform_name(properties: Properties) -> str:
    return str(properties.get("CL_PLATFORM_NAME") or UNNAMED)


def device_facts(properties: Properties, errors: dict[str, str]) -> dict[str, Any]:
    """The fields of a Device that follow from its properties."""
    return {
        "name": str(properties.get("CL_DEVICE_NAME") or UNNAMED),
        "types": derived.device_types(properties),
        "vendor_family": derived.vendor_family(properties),
        "pci_address": derived.pci_address(properties),
        "uuid": derived.uuid(properties),
        "features": derived.features(properties),
        "properties": in_table_order(properties),
        "property_errors": in_table_order(errors),
    }


def opencl_version_text(device: Device) -> str:
    version = opencl_version(device.text("CL_DEVICE_VERSION"))
    return f"{version[0]}.{version[1]}" if version else ""
