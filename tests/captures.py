"""Samples of what clinfo prints: made by clinfo on the test driver, or written here in AMD's layout."""

import struct

from clinfo_py import saved
from clinfo_py.properties.table import DEVICE_QUERIES, PLATFORM_QUERIES

from . import icd, runtimes
from .machine import EXTENSIONS, NAME, TYPE, VERSION, cards

# Each of these makes clinfo print further properties.
EVERY_EXTENSION = """
    cl_khr_fp16 cl_khr_fp64 cl_khr_spir cl_nv_device_attribute_query cl_amd_device_attribute_query
    cl_intel_device_attribute_query cl_arm_shared_virtual_memory cl_intel_unified_shared_memory
    cl_khr_external_memory cl_khr_semaphore cl_khr_external_semaphore cl_arm_core_id cl_arm_job_slot_selection
    cl_arm_scheduling_controls cl_ext_device_fission cl_ext_atomic_counters_64 cl_ext_atomic_counters_32
    cl_intel_command_queue_families cl_intel_exec_by_local_thread cl_intel_advanced_motion_estimation
    cl_intel_device_side_avc_motion_estimation cl_intel_planar_yuv cl_intel_required_subgroup_size
    cl_altera_device_temperature cl_amd_copy_buffer_p2p cl_khr_pci_bus_info cl_qcom_ext_host_ptr
    cl_intel_simultaneous_sharing cl_khr_subgroup_named_barrier cl_khr_command_buffer cl_khr_mutable_dispatch
    cl_khr_terminate_context cl_arm_controlled_kernel_termination cl_khr_extended_versioning
    cl_ext_cxx_for_opencl cl_khr_device_uuid
""".split()  # noqa: SIM905
OPTIONS = (
    *("", "--raw", "--json", "-A", "-A --raw", "-A --json", "--offline", "--null-platform"),
    *("-l", "-l --raw", "-l --json", "-d 0:1", "-d 0:1 --raw", "-d 1:0 --json", "--prop name", "--prop mem"),
)
V1, V3 = 1 << 22, 3 << 22


def _versions(*pairs):
    return b"".join(struct.pack("I64s", version, name.encode()) for name, version in pairs)


def _reply(query):
    """A well-formed reply that no other query gets, so that a value under the wrong name shows."""
    known, number = query.kind.names, 1100 + query.id % 4093
    return {
        "bool": icd.uint(query.id % 2),
        "uint": icd.uint(number),
        "ulong": icd.ulong(number),
        "size": icd.size(number),
        "ints": struct.pack("2i", 32, number),
        "sizes": struct.pack("2N", 16, number),
        "text": icd.text(f"text  of {number}"),
        "words": icd.text("SPIR-V_1.0 SPIR-V_1.2"),
        "semicolon_list": icd.text("first.kernel;second.kernel"),
        "version": icd.uint(V3 | number % 7 << 12),
        "intel_ip_version": icd.uint(12 << 22 | 55 << 14 | 8),
        "name_versions": _versions(("OpenCL C", V1), ("OpenCL C", V3)),
        "uuid": number.to_bytes(2, "big") * 8,
        "luid": bytes(range(8)),
        "pci_bus_info": struct.pack("4I", 0, 0xC1, 0, 0),
        "amd_topology": struct.pack("I17x3B", 1, 0xC1, 0, 0),
        "pointers": struct.pack("2P", 0x55D0_1000_A000, 0x55D0_1000_B000),
        "queue_families": struct.pack("QQI64s4xQQI64s4x", 3, 0, 4, b"ccs", 2, 0, 1, b"bcs"),
        "interop_groups": struct.pack("6I", 0x2008, 0x2009, 0, 0x2025, 0x4097, 0),
        "bits": icd.ulong(sum(bit for bit in known if bit < 128)),
        "enum": icd.uint(max(known, default=0)),
        "enums": struct.pack(f"{len(known)}I", *known),
        "wide_enums": struct.pack(f"{len(known)}N", *known),
    }.get(query.kind.shape)


def add_driver_with_every_property(machine):
    ids = {query.name: query.id for query in DEVICE_QUERIES}
    extensions = icd.text(" ".join(EVERY_EXTENSION))
    properties = {query.id: reply for query in DEVICE_QUERIES if (reply := _reply(query))} | {
        TYPE: icd.ulong(4),
        VERSION: icd.text("OpenCL 3.0 test"),
        EXTENSIONS: extensions,
        ids["CL_DEVICE_EXTENSIONS_WITH_VERSION"]: _versions(*((name, V1) for name in EVERY_EXTENSION)),
        ids["CL_DEVICE_QUEUE_PROPERTIES"]: icd.ulong(2),
        ids["CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES"]: icd.ulong(3),
        ids["CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR"]: icd.ulong(1),
        ids["CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS"]: icd.uint(2),
        ids["CL_DEVICE_PCI_BUS_ID_NV"]: icd.uint(0xC1),
        ids["CL_DEVICE_PCI_SLOT_ID_NV"]: icd.uint(0),
        ids["CL_DEVICE_NUM_P2P_DEVICES_AMD"]: icd.uint(2),
        **{
            ids[f"CL_DEVICE_{name}"]: icd.uint(1)
            for name in ("AVAILABLE", "IMAGE_SUPPORT", "LUID_VALID_KHR", "COMPILER_AVAILABLE")
        },
    }
    platform = {query.id: _reply(query) for query in PLATFORM_QUERIES if query.kind.shape != "text"}
    platform = {id: reply for id, reply in platform.items() if reply} | {
        0x0901: icd.text("OpenCL 3.0 test"),
        0x0904: icd.text("cl_khr_icd cl_khr_external_memory cl_khr_semaphore cl_khr_external_semaphore"),
    }
    machine.add_driver("rich", properties=properties, platform_properties=platform)


def add_ordinary_drivers(machine):
    """Two like cards with addresses, a device of OpenCL 1.2 without one, and a platform without devices."""
    machine.add_driver("pair", **cards("nvidia", 1, 2))
    machine.add_driver("old", properties={NAME: icd.text("Old  card (rev. 2)")})
    machine.add_driver("idle", devices=0)


def clinfo(machine, *options):
    return machine.execute(runtimes.tool("clinfo"), *options).stdout


class Samples(dict):
    def __repr__(self):
        return "samples"


def samples(ordinary, rich):
    add_ordinary_drivers(ordinary)
    add_driver_with_every_property(rich)
    return Samples(
        {
            **{options: clinfo(ordinary, *options.split()) for options in OPTIONS},
            "dump": ordinary.json("dump").stdout,
            "rich": clinfo(rich),
            "amd": AMD_LAYOUT,
        }
    )


def read(text):
    return saved.parse(text.encode())


def codes(report):
    return {finding.code for finding in report.findings}


def _amd_device(name, kind, bus, memory):
    address = f"  Device Topology:\t\t PCI[ B#{bus}, D#0, F#0 ]\n" if bus else ""
    return f"""\
  Device Type:\t\t\t CL_DEVICE_TYPE_{kind}
  Vendor ID:\t\t\t 1002h
  Board name:\t\t\t {"Example Board 16GB" if bus else ""}
{address}  Max compute units:\t\t 60
  Max work items dimensions:\t 3
    Max work items[0]:\t\t 1024
    Max work items[1]:\t\t 512
    Max work items[2]:\t\t 256
  Max work group size:\t\t 256
  Preferred vector width char:\t 4
  Max clock frequency:\t\t 1801Mhz
  Image support:\t\t Yes
  Single precision floating point capability
    Denorms:\t\t\t No
    Quiet NaNs:\t\t\t Yes
    Round to nearest even:\t Yes
    Round to zero:\t\t No
    Round to +ve and infinity:\t No
    IEEE754-2008 fused multiply-add:\t Yes
  Cache type:\t\t\t Read/Write
  Global memory size:\t\t {memory}
  Local memory type:\t\t Scratchpad
  Error correction support:\t 0
  Device endianess:\t\t Little
  Queue on Host properties:\t
    Out-of-Order:\t\t No
    Profiling :\t\t\t Yes
  Platform ID:\t\t\t 0x7f0000001000
  Name:\t\t\t\t {name}
  Vendor:\t\t\t Advanced Micro Devices, Inc.
  Driver version:\t\t 1234.5 (HSA1.1,LC)
  Version:\t\t\t OpenCL 2.0
  Extensions:\t\t\t cl_khr_fp64 cl_amd_device_attribute_query cl_khr_fp16


"""


AMD_LAYOUT = f"""\
Number of platforms:\t\t 1
  Platform Profile:\t\t FULL_PROFILE
  Platform Version:\t\t OpenCL 2.1 AMD-APP (1234.5)
  Platform Name:\t\t AMD Accelerated Parallel Processing
  Platform Vendor:\t\t Advanced Micro Devices, Inc.
  Platform Extensions:\t\t cl_khr_icd cl_amd_event_callback


  Platform Name:\t\t AMD Accelerated Parallel Processing
Number of devices:\t\t 2
{_amd_device("gfx906", "GPU", -63, 17163091968)}{_amd_device("Example Processor", "CPU", None, 8589934592)}"""
