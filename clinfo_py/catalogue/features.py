"""The features that a device's summary and `compare` show."""

from ..properties.derived import unknown_features
from ..report import Device

FEATURE_TITLES = {
    "fp64": "fp64",
    "fp16": "fp16",
    "images": "images",
    "svm": "SVM",
    "spirv": "SPIR-V",
    "gl_sharing": "OpenGL sharing",
    "out_of_order": "out-of-order queues",
    "ecc": "ECC",
    "unified_memory": "unified memory",
    "compiler": "compiler",
}


def shown_features(device: Device) -> dict[str, bool | None]:
    """Return whether the device advertises each, or None where its report does not tell."""
    untold = set(unknown_features(device.properties)) - set(device.features)
    return {name: None if name in untold else device.has_feature(name) for name in FEATURE_TITLES}
