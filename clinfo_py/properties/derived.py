"""Facts that follow from a device's properties, whichever of them are missing or odd."""

import re
from collections.abc import Callable

from .decode import pci_text
from .query import KnownProperties, contains, either, extension, has_any, integer, is_true, strings
from .table import QUERIES_BY_NAME

_TYPES = ("cpu", "gpu", "accelerator", "custom")

_FAMILY_BY_VENDOR_ID = {
    0x1002: "amd",
    0x1010: "imagination",
    0x1022: "amd",
    0x106B: "apple",
    0x10DE: "nvidia",
    0x10EE: "xilinx",
    0x1172: "altera",
    0x13B5: "arm",
    0x1414: "microsoft",
    0x144D: "samsung",
    0x14E4: "broadcom",
    0x5143: "qualcomm",
    0x8086: "intel",
}
_FAMILY_BY_VENDOR_WORD = {
    **{family: family for family in _FAMILY_BY_VENDOR_ID.values()},
    "advanced micro devices": "amd",
    "authenticamd": "amd",
    "genuineintel": "intel",
    "ibm": "ibm",
    "vivante": "vivante",
}

_PCI_ADDRESS = r"(?:([0-9a-f]{1,8}):)?(?:f{6})?([0-9a-f]{1,2}):([01]?[0-9a-f])\.([0-7])"
# The host bridge lives here; a driver that gives this address has none to give.
_NO_PCI_ADDRESS = "0000:00:00.0"


def device_types(p: KnownProperties) -> tuple[str, ...]:
    flags = strings(p, "CL_DEVICE_TYPE")
    return tuple(name for name in _TYPES if f"CL_DEVICE_TYPE_{name.upper()}" in flags)


def vendor_family(p: KnownProperties) -> str | None:
    # PoCL gives Intel's id for an AMD processor, so a CPU's id says nothing. Mali's and Apple's
    # drivers give ids that are not PCI vendors, which also leaves only the vendor string.
    by_id = _FAMILY_BY_VENDOR_ID.get(integer(p, "CL_DEVICE_VENDOR_ID") or 0)
    if by_id and device_types(p) != ("cpu",):
        return by_id
    vendor = p.get("CL_DEVICE_VENDOR")
    if not isinstance(vendor, str):
        return None
    words = f" {' '.join(re.findall('[a-z]+', vendor.lower()))} "
    return next((family for word, family in _FAMILY_BY_VENDOR_WORD.items() if f" {word} " in words), None)


def normalise_pci_address(text: object) -> str | None:
    """The "0000:c1:00.0" form of an address as NVML, lspci, clinfo or a user writes it."""
    found = re.fullmatch(_PCI_ADDRESS, text.strip().lower()) if isinstance(text, str) else None
    return pci_text(*(int(part, 16) for part in found.groups("0"))) if found else None


def normalise_uuid(text: str) -> str | None:
    """The 32 digits of a UUID as nvidia-smi, Windows or a user writes it."""
    digits = re.sub(r"^(gpu|mig)-|[-{}]", "", text.strip().lower())
    return digits if re.fullmatch(r"[0-9a-f]{32}", digits) else None


def pci_address(p: KnownProperties) -> str | None:
    forms = (p.get("CL_DEVICE_PCI_BUS_INFO_KHR"), _nvidia_pci_address(p), p.get("CL_DEVICE_TOPOLOGY_AMD"))
    addresses = map(normalise_pci_address, forms)
    return next((address for address in addresses if address and address != _NO_PCI_ADDRESS), None)


def uuid(p: KnownProperties) -> str | None:
    value = p.get("CL_DEVICE_UUID_KHR")
    return value.lower() if isinstance(value, str) and value.strip("0-") else None


def _nvidia_pci_address(p: KnownProperties) -> str | None:
    bus, slot = integer(p, "CL_DEVICE_PCI_BUS_ID_NV"), integer(p, "CL_DEVICE_PCI_SLOT_ID_NV")
    if bus is None or slot is None:
        return None
    # clinfo reads the slot as device and function packed together, but the driver gives slot 6 for a
    # card at 00:06.0. Only a number too large for a device can be the packed form.
    device, function = (slot, 0) if slot < 32 else divmod(slot, 8)
    return pci_text(integer(p, "CL_DEVICE_PCI_DOMAIN_ID_NV") or 0, bus, device, function)


def _queues_offer(flag: str) -> Callable[[KnownProperties], bool]:
    return either(
        contains("CL_DEVICE_QUEUE_ON_HOST_PROPERTIES", flag), contains("CL_DEVICE_QUEUE_PROPERTIES", flag)
    )


def _has_fp64(p: KnownProperties) -> bool:
    # Apple's GPUs are reported to describe doubles that they lack, so there only the extension counts.
    is_apples = extension("cl_APPLE_SetMemObjectDestructor")(p)
    has_config = has_any("CL_DEVICE_DOUBLE_FP_CONFIG")(p)
    return extension("cl_khr_fp64", "cl_amd_fp64")(p) or (has_config and not is_apples)


has_dot_product = extension("cl_khr_integer_dot_product")

FEATURES: dict[str, Callable[[KnownProperties], bool]] = {
    "fp16": extension("cl_khr_fp16"),
    "fp64": _has_fp64,
    "images": is_true("CL_DEVICE_IMAGE_SUPPORT"),
    "compiler": is_true("CL_DEVICE_COMPILER_AVAILABLE"),
    "gl_sharing": extension("cl_khr_gl_sharing", "cl_APPLE_gl_sharing"),
    "unified_memory": either(
        is_true("CL_DEVICE_HOST_UNIFIED_MEMORY"), is_true("CL_DEVICE_INTEGRATED_MEMORY_NV")
    ),
    "ecc": is_true("CL_DEVICE_ERROR_CORRECTION_SUPPORT"),
    "svm": either(has_any("CL_DEVICE_SVM_CAPABILITIES"), has_any("CL_DEVICE_SVM_CAPABILITIES_ARM")),
    "out_of_order": _queues_offer("CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"),
    "profiling": _queues_offer("CL_QUEUE_PROFILING_ENABLE"),
    "spirv": lambda p: any(name.startswith("SPIR-V") for name in strings(p, "CL_DEVICE_IL_VERSION")),
}


# The properties that can tell that a device lacks a feature. Any one of them does.
_DENIED_BY = {
    "fp16": ("CL_DEVICE_EXTENSIONS",),
    "fp64": ("CL_DEVICE_EXTENSIONS",),
    "images": ("CL_DEVICE_IMAGE_SUPPORT",),
    "compiler": ("CL_DEVICE_COMPILER_AVAILABLE",),
    "gl_sharing": ("CL_DEVICE_EXTENSIONS",),
    "unified_memory": ("CL_DEVICE_HOST_UNIFIED_MEMORY",),
    "ecc": ("CL_DEVICE_ERROR_CORRECTION_SUPPORT",),
    "svm": ("CL_DEVICE_SVM_CAPABILITIES", "CL_DEVICE_SVM_CAPABILITIES_ARM"),
    "out_of_order": ("CL_DEVICE_QUEUE_ON_HOST_PROPERTIES", "CL_DEVICE_QUEUE_PROPERTIES"),
    "profiling": ("CL_DEVICE_QUEUE_ON_HOST_PROPERTIES", "CL_DEVICE_QUEUE_PROPERTIES"),
    "spirv": ("CL_DEVICE_IL_VERSION",),
}


def unknown_features(p: KnownProperties) -> tuple[str, ...]:
    """Return the features that an incomplete set of properties neither shows nor rules out."""
    can_tell_what_applies = "CL_DEVICE_VERSION" in p and "CL_DEVICE_EXTENSIONS" in p

    def is_ruled_out(names: tuple[str, ...]) -> bool:
        return any(name in p for name in names) or (
            can_tell_what_applies and not any(QUERIES_BY_NAME[name].applies(p) for name in names)
        )

    return tuple(
        feature
        for feature, names in _DENIED_BY.items()
        if not FEATURES[feature](p) and not is_ruled_out(names)
    )


def features(p: KnownProperties) -> tuple[str, ...]:
    return tuple(name for name, offered in FEATURES.items() if offered(p))


# What is asked when the whole table is not wanted: enough for the functions above, for listing,
# benchmarking and checking a device, and for the conditions of these very queries.
SUMMARY: frozenset[str] = frozenset(
    {
        "CL_PLATFORM_NAME",
        "CL_PLATFORM_VENDOR",
        "CL_PLATFORM_VERSION",
        "CL_PLATFORM_PROFILE",
        "CL_DEVICE_NAME",
        "CL_DEVICE_VENDOR",
        "CL_DEVICE_VENDOR_ID",
        "CL_DEVICE_TYPE",
        "CL_DEVICE_VERSION",
        "CL_DRIVER_VERSION",
        "CL_DEVICE_PROFILE",
        "CL_DEVICE_AVAILABLE",
        "CL_DEVICE_EXTENSIONS",
        "CL_DEVICE_BOARD_NAME_AMD",
        "CL_DEVICE_UUID_KHR",
        "CL_DEVICE_PCI_BUS_INFO_KHR",
        "CL_DEVICE_PCI_DOMAIN_ID_NV",
        "CL_DEVICE_PCI_BUS_ID_NV",
        "CL_DEVICE_PCI_SLOT_ID_NV",
        "CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV",
        "CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV",
        "CL_DEVICE_TOPOLOGY_AMD",
        "CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD",
        "CL_DEVICE_SIMD_WIDTH_AMD",
        "CL_DEVICE_IP_VERSION_INTEL",
        "CL_DEVICE_ADDRESS_BITS",
        "CL_DEVICE_MAX_COMPUTE_UNITS",
        "CL_DEVICE_MAX_CLOCK_FREQUENCY",
        "CL_DEVICE_MAX_WORK_ITEM_SIZES",
        "CL_DEVICE_MAX_WORK_GROUP_SIZE",
        "CL_DEVICE_GLOBAL_MEM_SIZE",
        "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD",
        "CL_DEVICE_MAX_MEM_ALLOC_SIZE",
        "CL_DEVICE_ERROR_CORRECTION_SUPPORT",
        "CL_DEVICE_HOST_UNIFIED_MEMORY",
        "CL_DEVICE_INTEGRATED_MEMORY_NV",
        "CL_DEVICE_GLOBAL_MEM_CACHE_TYPE",
        "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE",
        "CL_DEVICE_LOCAL_MEM_TYPE",
        "CL_DEVICE_LOCAL_MEM_SIZE",
        "CL_DEVICE_SVM_CAPABILITIES",
        "CL_DEVICE_SVM_CAPABILITIES_ARM",
        "CL_DEVICE_DOUBLE_FP_CONFIG",
        "CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT",
        "CL_DEVICE_COMPILER_AVAILABLE",
        "CL_DEVICE_OPENCL_C_VERSION",
        "CL_DEVICE_IL_VERSION",
        "CL_DEVICE_IMAGE_SUPPORT",
        "CL_DEVICE_IMAGE2D_MAX_WIDTH",
        "CL_DEVICE_IMAGE2D_MAX_HEIGHT",
        "CL_DEVICE_QUEUE_PROPERTIES",
        "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES",
        "CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV",
        # With these, the shipped profiles can judge a saved list.
        "CL_DEVICE_ENDIAN_LITTLE",
        "CL_DEVICE_EXECUTION_CAPABILITIES",
        "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE",
        "CL_DEVICE_OPENCL_C_ALL_VERSIONS",
        "CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE",
        "CL_DEVICE_WAVEFRONT_WIDTH_AMD",
    }
)
