"""What a healthy platform and device say, and how overrides change that."""

import os
import struct
import sys

from .settings import ANY, Setting

PLATFORM_VERSION = 0x0901
DEVICE_VERSION = 0x102F
OPENCL_1_1_OR_OLDER = (b"OpenCL 1.0", b"OpenCL 1.1")


def text(value):
    return os.fsencode(value) + b"\0"


def uint(value):
    return struct.pack("I", value)


def ulong(value):
    return struct.pack("Q", value)


def size(*values):
    return struct.pack(f"{len(values)}N", *values)


VENDOR = text("Test Vendor")
PROFILE = text("FULL_PROFILE")
EXTENSIONS = (
    "cl_khr_byte_addressable_store cl_khr_fp64 cl_khr_global_int32_base_atomics"
    " cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics"
    " cl_khr_local_int32_extended_atomics"
)
DEVICE_SINCE_1_1 = {
    0x1000: ulong(4),  # TYPE: GPU
    0x1001: uint(0x7E57),  # VENDOR_ID
    0x1002: uint(4),  # MAX_COMPUTE_UNITS
    0x1003: uint(3),  # MAX_WORK_ITEM_DIMENSIONS
    0x1004: size(256),  # MAX_WORK_GROUP_SIZE
    0x1005: size(256, 256, 256),  # MAX_WORK_ITEM_SIZES
    **dict.fromkeys(range(0x1006, 0x100C), uint(1)),  # PREFERRED_VECTOR_WIDTH_CHAR to _DOUBLE
    0x100C: uint(1000),  # MAX_CLOCK_FREQUENCY
    0x100D: uint(64),  # ADDRESS_BITS
    0x100E: uint(128),  # MAX_READ_IMAGE_ARGS
    0x100F: uint(8),  # MAX_WRITE_IMAGE_ARGS
    0x1010: ulong(64 << 20),  # MAX_MEM_ALLOC_SIZE
    **dict.fromkeys(range(0x1011, 0x1013), size(8192)),  # IMAGE2D_MAX_WIDTH and _HEIGHT
    **dict.fromkeys(range(0x1013, 0x1016), size(2048)),  # IMAGE3D_MAX_WIDTH to _DEPTH
    0x1016: uint(True),  # IMAGE_SUPPORT
    0x1017: size(1024),  # MAX_PARAMETER_SIZE
    0x1018: uint(16),  # MAX_SAMPLERS
    0x1019: uint(1024),  # MEM_BASE_ADDR_ALIGN
    0x101A: uint(128),  # MIN_DATA_TYPE_ALIGN_SIZE
    0x101B: ulong(0x3F),  # SINGLE_FP_CONFIG
    0x101C: uint(2),  # GLOBAL_MEM_CACHE_TYPE: read-write
    0x101D: uint(64),  # GLOBAL_MEM_CACHELINE_SIZE
    0x101E: ulong(256 << 10),  # GLOBAL_MEM_CACHE_SIZE
    0x101F: ulong(1 << 30),  # GLOBAL_MEM_SIZE
    0x1020: ulong(64 << 10),  # MAX_CONSTANT_BUFFER_SIZE
    0x1021: uint(8),  # MAX_CONSTANT_ARGS
    0x1022: uint(1),  # LOCAL_MEM_TYPE: local
    0x1023: ulong(32 << 10),  # LOCAL_MEM_SIZE
    0x1024: uint(False),  # ERROR_CORRECTION_SUPPORT
    0x1025: size(1),  # PROFILING_TIMER_RESOLUTION
    0x1026: uint(sys.byteorder == "little"),  # ENDIAN_LITTLE
    0x1027: uint(True),  # AVAILABLE
    0x1028: uint(True),  # COMPILER_AVAILABLE
    0x1029: ulong(1),  # EXECUTION_CAPABILITIES: kernels
    0x102A: ulong(3),  # QUEUE_PROPERTIES: out of order, profiling
    0x102C: VENDOR,
    0x102D: text("1.0"),  # CL_DRIVER_VERSION
    0x102E: PROFILE,
    0x1030: text(EXTENSIONS),
    0x1032: ulong(0x3F),  # DOUBLE_FP_CONFIG
    0x1034: uint(0),  # PREFERRED_VECTOR_WIDTH_HALF
    0x1035: uint(False),  # HOST_UNIFIED_MEMORY
    **dict.fromkeys(range(0x1036, 0x103C), uint(1)),  # NATIVE_VECTOR_WIDTH_CHAR to _DOUBLE
    0x103C: uint(0),  # NATIVE_VECTOR_WIDTH_HALF
}
DEVICE_SINCE_1_2 = {
    0x103E: uint(True),  # LINKER_AVAILABLE
    0x103F: text(""),  # BUILT_IN_KERNELS
    0x1040: size(65536),  # IMAGE_MAX_BUFFER_SIZE
    0x1041: size(2048),  # IMAGE_MAX_ARRAY_SIZE
    0x1042: size(0),  # PARENT_DEVICE
    0x1043: uint(0),  # PARTITION_MAX_SUB_DEVICES
    0x1044: size(0),  # PARTITION_PROPERTIES
    0x1045: ulong(0),  # PARTITION_AFFINITY_DOMAIN
    0x1046: size(0),  # PARTITION_TYPE
    0x1047: uint(1),  # REFERENCE_COUNT
    0x1048: uint(True),  # PREFERRED_INTEROP_USER_SYNC
    0x1049: size(1 << 20),  # PRINTF_BUFFER_SIZE
}


def reply_settings(name, device_count, properties, platform_properties):
    overrides = _overrides_by_device(properties, device_count)
    old_platform = _is_old(platform_properties.get(PLATFORM_VERSION))
    old = [old_platform or _is_old(replies.get(DEVICE_VERSION)) for replies in overrides]
    yield from _settings(ANY, _healthy_platform(name, old=bool(old) and all(old)), platform_properties)
    for index, replies in enumerate(overrides):
        yield from _settings(index, _healthy_device(f"{name} device {index}", old=old[index]), replies)
        if old[index]:
            yield Setting("opencl-1.1", device=index)


def _overrides_by_device(properties, device_count):
    common = {query: reply for query, reply in properties.items() if isinstance(query, int)}
    overrides = [dict(common) for _ in range(device_count)]
    for index, query in properties.keys() - common.keys():
        overrides[index][query] = properties[index, query]
    return overrides


def _is_old(version):
    return (version or b"").startswith(OPENCL_1_1_OR_OLDER)


def _version(prefix, old):
    return text(f"{prefix} {'1.1' if old else '1.2'} test")


def _healthy_platform(name, *, old):
    return {
        0x0900: PROFILE,
        PLATFORM_VERSION: _version("OpenCL", old),
        0x0902: text(name),
        0x0903: VENDOR,
        0x0904: text("cl_khr_icd"),  # EXTENSIONS
        0x0920: text("TEST"),  # ICD_SUFFIX_KHR
    }


def _healthy_device(name, *, old):
    return {
        **DEVICE_SINCE_1_1,
        **({} if old else DEVICE_SINCE_1_2),
        0x102B: text(name),
        DEVICE_VERSION: _version("OpenCL", old),
        0x103D: _version("OpenCL C", old),
    }


def _settings(device, healthy, overrides):
    for query, reply in (healthy | overrides).items():
        usual = healthy.get(query, b"")
        obeyed = reply if reply is not None and len(reply) == len(usual) else usual
        number = int.from_bytes(obeyed[:8], sys.byteorder)
        yield Setting("refuse" if reply is None else "answer", "reply", device, query, number, reply or b"")
