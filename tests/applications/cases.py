"""Test platforms, whose devices are named for what they lack."""

from typing import NamedTuple

from .. import icd
from ..icd.replies import EXTENSIONS as USUAL
from ..machine import COMPILER, DRIVER_VERSION, EXTENSIONS, MEMORY, NAME, QUEUE_PROPERTIES, TYPE, VERSION

IMAGES, CONSTANT_MEMORY, LOCAL_TYPE, LOCAL_MEMORY = 0x1016, 0x1020, 0x1022, 0x1023
LITTLE_ENDIAN, AVAILABLE, EXECUTION, VENDOR = 0x1026, 0x1027, 0x1029, 0x102C
PLATFORM_PROFILE, PLATFORM_VERSION, PLATFORM_NAME, PLATFORM_VENDOR = 0x0900, 0x0901, 0x0902, 0x0903
NO, CPU = icd.uint(0), {TYPE: icd.ulong(2)}


class Platform(NamedTuple):
    """`devices` maps a name to the replies that differ from `common`, and those from a healthy device's."""

    name: str
    vendor: str
    devices: dict
    common: dict = {}  # noqa: RUF012
    own: dict = {}  # noqa: RUF012

    def add_to(self, machine, *faults):
        properties = {
            (index, query): reply
            for index, (name, replies) in enumerate(self.devices.items())
            for query, reply in {
                NAME: icd.text(name),
                VENDOR: icd.text(self.vendor),
                **self.common,
                **replies,
            }.items()
        }
        own = {PLATFORM_NAME: icd.text(self.name), PLATFORM_VENDOR: icd.text(self.vendor), **self.own}
        machine.add_driver(
            "test", *faults, devices=len(self.devices), properties=properties, platform_properties=own
        )


def extensions(*added, without="?"):
    return {
        EXTENSIONS: icd.text(" ".join([*(each for each in USUAL.split() if without not in each), *added]))
    }


def version(text):
    return {VERSION: icd.text(f"OpenCL {text}")}


def driver(text):
    return {DRIVER_VERSION: icd.text(text)}


def replying(*queries):
    return dict.fromkeys(queries, icd.uint(8))


def refusing(*queries):
    return extensions() | dict.fromkeys(queries)


def pocl(name, release, llvm):
    text = icd.text(f"OpenCL 1.2 PoCL {release}  Linux, Release, LLVM {llvm}, SLEEF")
    return Platform(
        "Portable Computing Language", "The pocl project", {name: CPU}, own={PLATFORM_VERSION: text}
    )


# One device for each rule that does not depend on the driver, and one that just meets each limit.
GENERAL = {
    "healthy": {},
    "cpu": CPU,
    "accelerator": {TYPE: icd.ulong(8)},
    "opencl 1.1": version("1.1 test"),
    "unavailable": {AVAILABLE: NO},
    "no images": {IMAGES: NO},
    "big-endian": {LITTLE_ENDIAN: NO},
    "no compiler": {COMPILER: NO},
    "native kernels only": {EXECUTION: icd.ulong(2)},
    "no profiling": {QUEUE_PROPERTIES: icd.ulong(1)},
    "no fp64": extensions(without="fp64") | {0x1032: icd.ulong(0)},
    "no base atomics": extensions(without="base_atomics"),
    "only local atomics": extensions(without="global_int32"),
    "no byte stores": extensions(without="byte_addressable"),
    "memory of 800 MiB": {MEMORY: icd.ulong(800 << 20)},
    "memory under 800 MiB": {MEMORY: icd.ulong((800 << 20) - 1)},
    "memory of 256 MiB": {MEMORY: icd.ulong(256 << 20)},
    "little constant memory": {CONSTANT_MEMORY: icd.ulong((64 << 10) - 1)},
    "little local memory": {LOCAL_MEMORY: icd.ulong((32 << 10) - 1)},
    "little emulated local memory": {LOCAL_MEMORY: icd.ulong(16 << 10), LOCAL_TYPE: icd.uint(2)},
    "beignet": version("1.2 beignet 1.3"),
    "clover": version("1.2 Mesa 22.3.6"),
    "pocl on a gpu": version("1.2 PoCL HSTR: CUDA-sm_86"),
    "neo on linux": version("1.2 NEO"),
}
NVIDIA_QUERIES, AMD_QUERIES, INTEL_QUERIES = (
    (0x4000, 0x4001, 0x4003, 0x4005, 0x4008, 0x4009),
    (0x4043,),
    (0x4254, 0x4255),
)
AMD_TOPOLOGY = {0x4037: icd.uint(1) + bytes(20)}

PLATFORMS = {
    # darktable goes by a platform's name, and hashcat by its vendor.
    "general": Platform("NVIDIA CUDA", "Test Vendor", GENERAL),
    "unknown": Platform("Acme OpenCL", "Acme", {"on an unknown platform": {}}),
    "embedded": Platform(
        "NVIDIA CUDA",
        "Test Vendor",
        {"embedded profile": {}},
        own={PLATFORM_PROFILE: icd.text("EMBEDDED_PROFILE")},
    ),
    "nvidia": Platform(
        "NVIDIA CUDA",
        "NVIDIA Corporation",
        {
            "nvidia 500": driver("500.01"),
            "nvidia 470": driver("470.256.02"),
            "nvidia 390": driver("390.157"),
            "nvidia without queries": driver("550.54") | refusing(*NVIDIA_QUERIES),
        },
        extensions("cl_nv_device_attribute_query") | replying(*NVIDIA_QUERIES),
    ),
    "amd": Platform(
        "AMD Accelerated Parallel Processing",
        "Advanced Micro Devices, Inc.",
        {
            "amd 3000": driver("3000.0 (HSA1.1,LC)"),
            "amd 2906": driver("2906.7"),
            "amd without queries": driver("3649.0") | refusing(*AMD_QUERIES),
        },
        extensions("cl_amd_device_attribute_query") | replying(*AMD_QUERIES) | AMD_TOPOLOGY,
    ),
    "intel-gpu": Platform(
        "Intel(R) OpenCL Graphics",
        "Intel(R) Corporation",
        {"intel gpu": {}, "intel without queries": refusing(*INTEL_QUERIES)},
        extensions("cl_intel_device_attribute_query") | replying(*INTEL_QUERIES),
    ),
    "intel-cpu": Platform(
        "Intel(R) OpenCL",
        "Intel(R) Corporation",
        {"intel cpu 2020": driver("2020.11.10.0.05"), "intel cpu 18": driver("18.1.0.0920")},
        CPU,
    ),
    "microsoft": Platform("OpenCLOn12", "Microsoft", {"through direct3d": {}}),
    "pocl-5": pocl("pocl 5.0", "5.0", "16.0.6"),
    "pocl-4": pocl("pocl 4.0", "4.0", "15.0.7"),
    "pocl-old-llvm": pocl("pocl with llvm 9", "5.0", "9.0.1"),
}
RUNTIMES = ["pocl", "rusticl", "rusticl-as-gpu", "oclgrind"]


def set_up(machine, case, *faults):
    if case in PLATFORMS:
        PLATFORMS[case].add_to(machine, *faults)
    else:
        machine.add_runtime(case.removesuffix("-as-gpu"))
        machine.env |= {"RUSTICL_DEVICE_TYPE": "gpu"} if case.endswith("-as-gpu") else {}
