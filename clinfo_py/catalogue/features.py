"""The features that a device's summary and `compare` show, and whether a report tells of them."""

from typing import NamedTuple

from ..properties.query import opencl_version
from ..report import Device

EXTENSIONS = "CL_DEVICE_EXTENSIONS"


class Feature(NamedTuple):
    """One of `Device.features`. It is known to be absent if the report has any of the properties `told_by`.

    Before the OpenCL version `since`, only an extension can offer it.
    """

    title: str
    told_by: tuple[str, ...]
    since: tuple[int, int] = (1, 0)


QUEUES = ("CL_DEVICE_QUEUE_PROPERTIES", "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES")
SHOWN_FEATURES = {
    "fp64": Feature("fp64", (EXTENSIONS,)),
    "fp16": Feature("fp16", (EXTENSIONS,)),
    "images": Feature("images", ("CL_DEVICE_IMAGE_SUPPORT",)),
    "svm": Feature("SVM", ("CL_DEVICE_SVM_CAPABILITIES",), (2, 0)),
    "spirv": Feature("SPIR-V", ("CL_DEVICE_IL_VERSION",), (2, 1)),
    "gl_sharing": Feature("OpenGL sharing", (EXTENSIONS,)),
    "out_of_order": Feature("out-of-order queues", QUEUES),
    "ecc": Feature("ECC", ("CL_DEVICE_ERROR_CORRECTION_SUPPORT",)),
    "unified_memory": Feature("unified memory", ("CL_DEVICE_HOST_UNIFIED_MEMORY",)),
    "compiler": Feature("compiler", ("CL_DEVICE_COMPILER_AVAILABLE",)),
}


def has_feature(device: Device, name: str) -> bool | None:
    """Return whether the device advertises a feature, or None if its report does not tell."""
    if name in device.features:
        return True
    row, version = SHOWN_FEATURES[name], opencl_version(device.text("CL_DEVICE_VERSION"))
    is_too_old = version and version < row.since and EXTENSIONS in device.properties
    return False if is_too_old or any(each in device.properties for each in row.told_by) else None
