"""clinfo's words for flags and constants, and which flags each of its layouts leaves out."""

from msgspec.structs import replace

from ..report import Device, Platform, Properties
from ..report.device import Layout
from . import names
from .query import Query, strings
from .table import QUERIES_BY_NAME

# A word counts only for a property that has the constant, so one word can stand in several rows.
WORDS: dict[str, tuple[str, ...]] = {
    "CL_DEVICE_TYPE_DEFAULT": ("Default",),
    "CL_DEVICE_TYPE_CPU": ("CPU",),
    "CL_DEVICE_TYPE_GPU": ("GPU",),
    "CL_DEVICE_TYPE_ACCELERATOR": ("Accelerator", "CL_DEVICE_TYPE_ACCRLERATOR"),
    "CL_DEVICE_TYPE_CUSTOM": ("Custom",),
    "CL_FP_DENORM": ("Denormals", "Denorms"),
    "CL_FP_INF_NAN": ("Infinity and NANs", "Quiet NaNs"),
    "CL_FP_ROUND_TO_NEAREST": ("Round to nearest", "Round to nearest even"),
    "CL_FP_ROUND_TO_ZERO": ("Round to zero",),
    "CL_FP_ROUND_TO_INF": ("Round to infinity", "Round to +ve and infinity"),
    "CL_FP_FMA": ("IEEE754-2008 fused multiply-add",),
    "CL_FP_SOFT_FLOAT": ("Support is emulated in software",),
    "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT": ("Correctly-rounded divide and sqrt operations",),
    "CL_EXEC_KERNEL": ("Run OpenCL kernels", "Execute OpenCL kernels"),
    "CL_EXEC_NATIVE_KERNEL": ("Run native kernels", "Execute native function"),
    "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE": ("Out-of-order execution", "Out-of-Order"),
    "CL_QUEUE_PROFILING_ENABLE": ("Profiling",),
    "CL_DEVICE_QUEUE_SUPPORTED": ("supported",),
    "CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT": ("replaceable default queue",),
    "CL_DEVICE_ATOMIC_ORDER_RELAXED": ("relaxed",),
    "CL_DEVICE_ATOMIC_ORDER_ACQ_REL": ("acquire/release",),
    "CL_DEVICE_ATOMIC_ORDER_SEQ_CST": ("sequentially-consistent",),
    "CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM": ("work-item scope",),
    "CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP": ("work-group scope",),
    "CL_DEVICE_ATOMIC_SCOPE_DEVICE": ("device scope",),
    "CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES": ("all-devices scope",),
    "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER": ("Coarse-grained buffer sharing", "Coarse grain buffer"),
    "CL_DEVICE_SVM_FINE_GRAIN_BUFFER": ("Fine-grained buffer sharing", "Fine grain buffer"),
    "CL_DEVICE_SVM_FINE_GRAIN_SYSTEM": ("Fine-grained system sharing", "Fine grain system"),
    "CL_DEVICE_SVM_ATOMICS": ("Atomics",),
    "CL_DEVICE_AFFINITY_DOMAIN_NUMA": ("NUMA",),
    "CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE": ("L4 cache",),
    "CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE": ("L3 cache",),
    "CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE": ("L2 cache",),
    "CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE": ("L1 cache",),
    "CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE": ("next partitionable", "next partitionalbe"),
    "CL_AFFINITY_DOMAIN_NUMA_EXT": ("NUMA",),
    "CL_AFFINITY_DOMAIN_L4_CACHE_EXT": ("L4 cache",),
    "CL_AFFINITY_DOMAIN_L3_CACHE_EXT": ("L3 cache",),
    "CL_AFFINITY_DOMAIN_L2_CACHE_EXT": ("L2 cache",),
    "CL_AFFINITY_DOMAIN_L1_CACHE_EXT": ("L1 cache",),
    "CL_AFFINITY_DOMAIN_NEXT_FISSIONABLE_EXT": ("next fissionable",),
    "CL_DEVICE_TERMINATE_CAPABILITY_CONTEXT_KHR": ("Context",),
    "CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR": ("kernel printf",),
    "CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR": ("device side enqueue",),
    "CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR": ("simultaneous use",),
    "CL_COMMAND_BUFFER_CAPABILITY_OUT_OF_ORDER_KHR": ("out of order",),
    "CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR": ("Global Offset",),
    "CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR": ("Local Offset",),  # sic
    "CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR": ("Local Size",),
    "CL_MUTABLE_DISPATCH_ARGUMENTS_KHR": ("Arguments",),
    "CL_MUTABLE_DISPATCH_EXEC_INFO_KHR": ("Exec Info",),
    "CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL": ("USM access",),
    "CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL": ("USM atomic access",),
    "CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL": ("USM concurrent access",),
    "CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL": ("USM concurrent atomic access",),
    "CL_DEVICE_FEATURE_FLAG_DP4A_INTEL": ("DP4A",),
    "CL_DEVICE_FEATURE_FLAG_DPAS_INTEL": ("DPAS",),
    "CL_DEVICE_SCHEDULING_KERNEL_BATCHING_ARM": ("Kernel batching",),
    "CL_DEVICE_SCHEDULING_WORKGROUP_BATCH_SIZE_ARM": ("Work-group batch size",),
    "CL_DEVICE_SCHEDULING_WORKGROUP_BATCH_SIZE_MODIFIER_ARM": ("Work-group batch size modifier",),
    "CL_DEVICE_SCHEDULING_DEFERRED_FLUSH_ARM": ("Deferred flush",),
    "CL_DEVICE_SCHEDULING_REGISTER_ALLOCATION_ARM": ("Register allocation",),
    "CL_DEVICE_SCHEDULING_WARP_THROTTLING_ARM": ("Warp throttling",),
    "CL_DEVICE_SCHEDULING_COMPUTE_UNIT_BATCH_QUEUE_SIZE_ARM": ("Compute unit batch queue size",),
    "CL_DEVICE_SCHEDULING_COMPUTE_UNIT_LIMIT_ARM": ("Compute unit limit",),
    "CL_DEVICE_CONTROLLED_TERMINATION_SUCCESS_ARM": ("Controlled Success",),
    "CL_DEVICE_CONTROLLED_TERMINATION_FAILURE_ARM": ("Controlled Failurure",),
    "CL_DEVICE_CONTROLLED_TERMINATION_QUERY_ARM": ("Query",),
    "CL_NONE": ("None",),
    "CL_READ_ONLY_CACHE": ("Read-Only", "Read only"),
    "CL_READ_WRITE_CACHE": ("Read/Write",),
    "CL_LOCAL": ("Local", "Scratchpad"),
    "CL_GLOBAL": ("Global",),
    "CL_DEVICE_PARTITION_EQUALLY": ("equally",),
    "CL_DEVICE_PARTITION_BY_COUNTS": ("by counts",),
    "CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN": ("by affinity domain",),
    "CL_DEVICE_PARTITION_BY_NAMES_INTEL": ("by names (Intel)", "by name (Intel extension)"),
    "CL_DEVICE_PARTITION_EQUALLY_EXT": ("equally",),
    "CL_DEVICE_PARTITION_BY_COUNTS_EXT": ("by counts",),
    "CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN_EXT": ("by affinity domain",),
    "CL_DEVICE_PARTITION_BY_NAMES_EXT": (
        "by names (Intel)",
        "by names",
        "CL_DEVICE_PARTITION_BY_NAMES_INTEL_EXT",
    ),
    "CL_SEMAPHORE_TYPE_BINARY_KHR": ("Binary",),
    "CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR": ("Opaque FD",),
    "CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KHR": ("Opaque Win32",),
    "CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KMT_KHR": ("Opaque Win32 KMT",),
    "CL_SEMAPHORE_HANDLE_SYNC_FD_KHR": ("Sync FD",),
    "CL_SEMAPHORE_HANDLE_D3D12_FENCE_KHR": ("D3D12 Fence",),
    "CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR": ("Opaque FD",),
    "CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KHR": ("Opaqe Win32", "Opaque Win32"),
    "CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KMT_KHR": ("Opaque Win32 KMT",),
    "CL_EXTERNAL_MEMORY_HANDLE_D3D11_TEXTURE_KHR": ("D3D11 Texture",),
    "CL_EXTERNAL_MEMORY_HANDLE_D3D11_TEXTURE_KMT_KHR": ("D3D11 Texture KMT",),
    "CL_EXTERNAL_MEMORY_HANDLE_D3D12_HEAP_KHR": ("D3D12 Heap",),
    "CL_EXTERNAL_MEMORY_HANDLE_D3D12_RESOURCE_KHR": ("D3D12 Resource",),
    "CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR": ("DMA buffer",),
    "CL_GL_CONTEXT_KHR": ("GL",),
    "CL_EGL_DISPLAY_KHR": ("EGL", "CL_EGL_DISPALY_KHR"),
    "CL_GLX_DISPLAY_KHR": ("GLX",),
    "CL_WGL_HDC_KHR": ("WGL",),
    "CL_CGL_SHAREGROUP_KHR": ("CGL",),
    "CL_CONTEXT_ADAPTER_D3D9_KHR": ("D3D9 (KHR)",),
    "CL_CONTEXT_ADAPTER_D3D9EX_KHR": ("D3D9Ex (KHR)",),
    "CL_CONTEXT_ADAPTER_DXVA_KHR": ("DXVA (KHR)",),
    "CL_CONTEXT_D3D10_DEVICE_KHR": ("D3D10",),
    "CL_CONTEXT_D3D11_DEVICE_KHR": ("D3D11",),
    "CL_CONTEXT_D3D9_DEVICE_INTEL": ("D3D9 (INTEL)",),
    "CL_CONTEXT_D3D9EX_DEVICE_INTEL": ("D3D9Ex (INTEL)",),
    "CL_CONTEXT_DXVA_DEVICE_INTEL": ("DXVA (INTEL)",),
    "CL_CONTEXT_VA_API_DISPLAY_INTEL": ("VA-API",),
}


def shown_bits(query: Query, layout: Layout | None) -> int | None:
    """Return the mask of the flags that a layout shows of a bitfield, or None if it shows them all.

    In the two layouts of text, each flag of such a bitfield has a line of its own.
    """
    known = query.kind.names
    if known is names.FP_CONFIG and layout in {"text", "amd", "raw"}:
        return 0x3F if layout == "amd" else 0xFF if query.name == "CL_DEVICE_SINGLE_FP_CONFIG" else 0x7F
    if layout not in {"text", "amd"}:
        return None
    return 0xF if known is names.SVM else 0x3 if known is names.QUEUE or known is names.EXECUTION else None


def with_unprinted_flags(device: Device) -> Device:
    """Return a captured device as it would be if it had every flag that its layout leaves out."""
    fuller: Properties = {}
    for name in device.properties:
        if (query := QUERIES_BY_NAME.get(name)) and (mask := shown_bits(query, device.captured_as)):
            unprinted = (flag for bit, flag in query.kind.names.items() if not bit & mask)
            # A precision without any flag is one that the device lacks.
            if flags := strings(device.properties, name):
                fuller[name] = [*flags, *unprinted]
    return replace(device, properties=device.properties | fuller)


def is_same_as_captured(name: str, one: Device | Platform, other: Device | Platform) -> bool:
    """Return whether two values of a property differ only by what a capture of clinfo's does not keep."""
    sides = (one, other)
    layouts = [each.captured_as for each in sides if isinstance(each, Device)]
    first, second = (each.properties.get(name) for each in sides)
    if not (query := QUERIES_BY_NAME.get(name)):
        return len(set(layouts)) > 1
    if isinstance(first, str) and isinstance(second, str):
        return first.split() == second.split()
    # The text has a domain of 0 where the driver refuses to give one.
    if name == "CL_DEVICE_PCI_DOMAIN_ID_NV":
        return not first and not second
    masks = [mask for layout in layouts if (mask := shown_bits(query, layout))]
    if not masks or first is None or second is None:
        return False
    shown = {flag for bit, flag in query.kind.names.items() if all(bit & mask for mask in masks)}
    return shown.isdisjoint(set(strings(one.properties, name)) ^ set(strings(other.properties, name)))
