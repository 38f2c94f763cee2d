"""Every platform and device query, one row each: name, id, kind of reply, condition, unit, labels.

Rows are asked and shown in this order, so whatever a condition reads must stand above it. Where the
registry has several names for one id, a row bears the one that clinfo prints.

The labels are those of clinfo's text, the current one first, with the misspellings of older versions. Rows that
share a label share its line, and take its values in the order of the rows.
"""

# ruff: noqa: E501

from . import names
from .query import (
    AMD_TOPOLOGY,
    BOOL,
    DOT_PRODUCT_FLAGS,
    HANDLE,
    INTEL_IP_VERSION,
    INTEROP_GROUPS,
    INTS,
    LUID,
    NAME_VERSIONS,
    PCI_BUS_INFO,
    POINTERS,
    QUEUE_FAMILIES,
    SEMICOLON_LIST,
    SIZE,
    SIZES,
    TEXT,
    UINT,
    ULONG,
    UUID,
    VERSION,
    WORDS,
    Condition,
    Labels,
    Query,
    ReplyType,
    always,
    before,
    bits,
    bits_array,
    both,
    contains,
    either,
    enum,
    enums,
    extension,
    extension_since,
    has_any,
    is_not,
    is_positive,
    is_true,
    labels,
    platform_extension,
    platform_since,
    since,
    wide_enums,
)

_Row = tuple[str, int, ReplyType, Condition, *tuple[str | Labels, ...]]


def _section(title: str, *rows: _Row) -> tuple[Query, ...]:
    return tuple(_query(title, *row) for row in rows)


def _query(
    section: str, name: str, id: int, kind: ReplyType, applies: Condition, *rest: str | Labels
) -> Query:
    unit = rest[0] if rest and isinstance(rest[0], str) else ""
    return Query(
        name,
        id,
        kind,
        section,
        unit,
        applies,
        rest[-1] if rest and isinstance(rest[-1], Labels) else Labels(),
    )


_platform_versioning = either(platform_since(3, 0), platform_extension("cl_khr_extended_versioning"))
_versioning = either(since(3, 0), extension("cl_khr_extended_versioning"))
_uuids = either(since(3, 1), extension("cl_khr_device_uuid"))
_valid_luid = is_true("CL_DEVICE_LUID_VALID_KHR")
_fp16 = extension("cl_khr_fp16")
_fp64 = extension("cl_khr_fp64", "cl_amd_fp64", "cl_APPLE_fp64_basic_ops")
_float_atomics = extension("cl_ext_float_atomics")
_dot_product = either(since(3, 1), extension("cl_khr_integer_dot_product"))
_dot_product_2 = either(since(3, 1), extension_since("cl_khr_integer_dot_product", 2))
_spirv_queries = either(since(3, 1), extension("cl_khr_spirv_queries"))
_cache = is_not("CL_DEVICE_GLOBAL_MEM_CACHE_TYPE", "CL_NONE")
_images = is_true("CL_DEVICE_IMAGE_SUPPORT")
_images_from_buffers = either(both(_images, since(2, 0)), extension("cl_khr_image2d_from_buffer"))
_command_buffers = extension("cl_khr_command_buffer")
_multi_device = extension("cl_khr_command_buffer_multi_device")
_external_memory = extension("cl_khr_external_memory")
_external_semaphores = extension("cl_khr_external_semaphore")
_fission = extension("cl_ext_device_fission")
_gpu = contains("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_GPU")
_nvidia = extension("cl_nv_device_attribute_query")
_amd = extension("cl_amd_device_attribute_query")
_amd_gpu = both(_amd, _gpu)
# AMD's extension does not tell its revision; the platform's version is the only hint of the fourth.
_recent_amd_gpu = both(_amd_gpu, platform_since(2, 0))
_intel_gpu = both(extension("cl_intel_device_attribute_query"), _gpu)
_intel_usm = extension("cl_intel_unified_shared_memory")
_intel_avc = extension("cl_intel_device_side_avc_motion_estimation")
_img_safety = extension("cl_img_safety_mechanisms")
_ARM_CONTROLS = "CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM"

# fmt: off
PLATFORM_QUERIES: tuple[Query, ...] = _section(
    "Platform",
    ("CL_PLATFORM_NAME", 0x0902, TEXT, always, labels("Platform Name", amd=("Platform Name:", "Plaform Name:"))),
    ("CL_PLATFORM_VENDOR", 0x0903, TEXT, always, labels("Platform Vendor", amd=("Platform Vendor:", "Plaform Vendor:"))),
    ("CL_PLATFORM_VERSION", 0x0901, TEXT, always, labels("Platform Version", amd=("Platform Version:", "Plaform Version:"))),
    ("CL_PLATFORM_PROFILE", 0x0900, TEXT, always, labels("Platform Profile", amd=("Platform Profile:", "Plaform Profile:"))),
    ("CL_PLATFORM_EXTENSIONS", 0x0904, WORDS, always, labels("Platform Extensions", amd=("Platform Extensions:", "Plaform Extensions:"))),
    ("CL_PLATFORM_EXTENSIONS_WITH_VERSION", 0x0907, NAME_VERSIONS, _platform_versioning, labels("Platform Extensions with Version")),
    ("CL_PLATFORM_NUMERIC_VERSION", 0x0906, VERSION, _platform_versioning, labels("Platform Numeric Version")),
    ("CL_PLATFORM_ICD_SUFFIX_KHR", 0x0920, TEXT, platform_extension("cl_khr_icd"), labels("Platform Extensions function suffix")),
    ("CL_PLATFORM_UNLOADABLE_KHR", 0x0921, BOOL, platform_extension("cl_khr_icd_unloadable")),
    ("CL_PLATFORM_HOST_TIMER_RESOLUTION", 0x0905, ULONG, platform_since(2, 1), "ns", labels("Platform Host timer resolution")),
    ("CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR", 0x0908, bits(names.PLATFORM_COMMAND_BUFFER), platform_extension("cl_khr_command_buffer_multi_device")),
    ("CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR", 0x0909, bits_array(names.SVM_TYPE), platform_extension("cl_khr_unified_svm")),
    ("CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR", 0x2044, enums(names.MEMORY_HANDLE), platform_extension("cl_khr_external_memory"), labels("Platform External memory handle types")),
    ("CL_PLATFORM_SEMAPHORE_TYPES_KHR", 0x2036, enums(names.SEMAPHORE_TYPE), platform_extension("cl_khr_semaphore"), labels("Platform Semaphore types")),
    ("CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR", 0x2037, enums(names.SEMAPHORE_HANDLE), platform_extension("cl_khr_external_semaphore"), labels("Platform External semaphore import types")),
    ("CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR", 0x2038, enums(names.SEMAPHORE_HANDLE), platform_extension("cl_khr_external_semaphore"), labels("Platform External semaphore export types")),
    ("CL_PLATFORM_MAX_KEYS_AMD", 0x403C, SIZE, platform_extension("cl_amd_object_metadata"), labels("Platform Max metadata object keys (AMD)")),
)

_DEVICE = _section(
    "Device",
    ("CL_DEVICE_NAME", 0x102B, TEXT, always, labels("Device Name", amd="Name:")),
    ("CL_DEVICE_VENDOR", 0x102C, TEXT, always, labels("Device Vendor", amd="Vendor:")),
    # For a device of several types, AMD's clinfo prints neither a type nor a line break.
    ("CL_DEVICE_VENDOR_ID", 0x1001, UINT, always, "hex", labels("Device Vendor ID", amd=("Vendor ID:", "Device ID:", "Device Type: Vendor ID:"))),
    ("CL_DEVICE_TYPE", 0x1000, bits(names.DEVICE_TYPE), always, labels("Device Type", amd="Device Type:")),
    ("CL_DEVICE_VERSION", 0x102F, TEXT, always, labels("Device Version", amd="Version:")),
    ("CL_DRIVER_VERSION", 0x102D, TEXT, always, labels("Driver Version", amd="Driver version:")),
    ("CL_DEVICE_PROFILE", 0x102E, TEXT, always, labels("Device Profile", amd="Profile:")),
    ("CL_DEVICE_AVAILABLE", 0x1027, BOOL, always, labels("Device Available", amd="Available:")),
    ("CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED", 0x1072, TEXT, since(3, 0), labels("Latest conformance test passed", "Latest comfornace test passed")),
    ("CL_DEVICE_PLATFORM", 0x1031, HANDLE, always),
)

_EXTENSIONS = _section(
    "Extensions",
    ("CL_DEVICE_EXTENSIONS", 0x1030, WORDS, always, labels("Device Extensions", amd="Extensions:")),
    ("CL_DEVICE_EXTENSIONS_WITH_VERSION", 0x1060, NAME_VERSIONS, _versioning, labels("Device Extensions with Version")),
    ("CL_DEVICE_NUMERIC_VERSION", 0x105E, VERSION, _versioning, labels("Device Numeric Version")),
)

_HARDWARE = _section(
    "Hardware",
    ("CL_DEVICE_BOARD_NAME_AMD", 0x4038, TEXT, _amd, labels("Device Board Name (AMD)", amd="Board name:")),
    ("CL_DEVICE_UUID_KHR", 0x106A, UUID, _uuids, labels("Device UUID")),
    ("CL_DRIVER_UUID_KHR", 0x106B, UUID, _uuids, labels("Driver UUID")),
    ("CL_DEVICE_LUID_VALID_KHR", 0x106C, BOOL, _uuids, labels("Valid Device LUID")),
    # Drivers answer these two even when the LUID is invalid, with whatever their memory held.
    ("CL_DEVICE_LUID_KHR", 0x106D, LUID, _valid_luid, labels("Device LUID")),
    ("CL_DEVICE_NODE_MASK_KHR", 0x106E, UINT, _valid_luid, "hex", labels("Device Node Mask")),
    ("CL_DEVICE_PCI_BUS_INFO_KHR", 0x410F, PCI_BUS_INFO, extension("cl_khr_pci_bus_info"), labels("Device PCI bus info (KHR)")),
    # Not in the registry. Older drivers refuse the domain.
    ("CL_DEVICE_PCI_DOMAIN_ID_NV", 0x400A, UINT, _nvidia, labels("Device Topology (NV)")),
    ("CL_DEVICE_PCI_BUS_ID_NV", 0x4008, UINT, _nvidia, labels("Device Topology (NV)")),
    ("CL_DEVICE_PCI_SLOT_ID_NV", 0x4009, UINT, _nvidia, labels("Device Topology (NV)")),
    ("CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV", 0x4000, UINT, _nvidia, labels("Compute Capability (NV)", "NVIDIA Compute Capability")),
    ("CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV", 0x4001, UINT, _nvidia, labels("Compute Capability (NV)", "NVIDIA Compute Capability")),
    ("CL_DEVICE_TOPOLOGY_AMD", 0x4037, AMD_TOPOLOGY, _amd, labels("Device Topology (AMD)", amd="Device Topology:")),
    ("CL_DEVICE_PCIE_ID_AMD", 0x4034, UINT, _amd_gpu, "hex", labels("Device PCI-e ID (AMD)")),
    ("CL_DEVICE_GFXIP_MAJOR_AMD", 0x404A, UINT, _amd_gpu, labels("Graphics IP (AMD)", "GFXIP (AMD)")),
    ("CL_DEVICE_GFXIP_MINOR_AMD", 0x404B, UINT, _amd_gpu, labels("Graphics IP (AMD)", "GFXIP (AMD)")),
    ("CL_DEVICE_ID_INTEL", 0x4251, UINT, _intel_gpu, "hex", labels("Device ID (Intel)")),
    ("CL_DEVICE_IP_VERSION_INTEL", 0x4250, INTEL_IP_VERSION, _intel_gpu, labels("Device IP (Intel)")),
    ("CL_DEVICE_FEATURE_CAPABILITIES_INTEL", 0x4256, bits(names.INTEL_FEATURES), _intel_gpu, labels("Feature capabilities (Intel)")),
    ("CL_DEVICE_ADDRESS_BITS", 0x100D, UINT, always, "bit", labels("Address bits", amd="Address bits:")),
    ("CL_DEVICE_ENDIAN_LITTLE", 0x1026, BOOL, always, labels("Address bits", amd="Device endianess:")),
    ("CL_DEVICE_CORE_TEMPERATURE_ALTERA", 0x40F3, UINT, extension("cl_altera_device_temperature"), "degC", labels("Core Temperature (Altera)", "Core temperature (Altera)")),
)

_COMPUTE = _section(
    "Compute units",
    ("CL_DEVICE_MAX_COMPUTE_UNITS", 0x1002, UINT, always, labels("Max compute units", amd="Max compute units:")),
    ("CL_DEVICE_MAX_CLOCK_FREQUENCY", 0x100C, UINT, always, "MHz", labels("Max clock frequency", amd="Max clock frequency:")),
    ("CL_DEVICE_REGISTERS_PER_BLOCK_NV", 0x4002, UINT, _nvidia, labels("Registers per block (NV)", "NVIDIA registers per CU")),
    ("CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD", 0x4040, UINT, _amd_gpu, labels("SIMD per compute unit (AMD)", "SIMD per compute units (AMD)")),
    ("CL_DEVICE_SIMD_WIDTH_AMD", 0x4041, UINT, _amd_gpu, labels("SIMD width (AMD)")),
    ("CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD", 0x4042, UINT, _amd_gpu, labels("SIMD instruction width (AMD)")),
    ("CL_DEVICE_NUM_SLICES_INTEL", 0x4252, UINT, _intel_gpu, labels("Slices (Intel)")),
    ("CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL", 0x4253, UINT, _intel_gpu, labels("Sub-slices per slice (Intel)")),
    ("CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL", 0x4254, UINT, _intel_gpu, labels("EUs per sub-slice (Intel)")),
    ("CL_DEVICE_NUM_THREADS_PER_EU_INTEL", 0x4255, UINT, _intel_gpu, labels("Threads per EU (Intel)")),
    ("CL_DEVICE_COMPUTE_UNITS_BITFIELD_ARM", 0x40BF, ULONG, both(extension("cl_arm_core_id"), platform_since(1, 2)), "hex", labels("Available core IDs (ARM)", "Available core IDs")),
    ("CL_DEVICE_JOB_SLOTS_ARM", 0x41E0, UINT, extension("cl_arm_job_slot_selection"), "hex", labels("Available job slots (ARM)")),
    ("CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM", 0x41E4, bits(names.ARM_SCHEDULING), extension("cl_arm_scheduling_controls"), labels("Scheduling controls (ARM)")),
    ("CL_DEVICE_SUPPORTED_REGISTER_ALLOCATIONS_ARM", 0x41EB, INTS, contains(_ARM_CONTROLS, "CL_DEVICE_SCHEDULING_REGISTER_ALLOCATION_ARM"), labels("Supported reg allocs (ARM)")),
    ("CL_DEVICE_MAX_WARP_COUNT_ARM", 0x41EA, UINT, has_any(_ARM_CONTROLS), labels("Max warps/CU (ARM)")),
    ("CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_IMG", 0x4222, bits(names.IMG_SCHEDULING), extension("cl_img_scheduling_controls")),
)

_WORK_GROUPS = _section(
    "Work-groups",
    ("CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS", 0x1003, UINT, always, labels("Max work item dimensions", amd="Max work items dimensions:")),
    ("CL_DEVICE_MAX_WORK_ITEM_SIZES", 0x1005, SIZES, always, labels("Max work item sizes", "Max work item size[]", amd="Max work items[]:")),
    ("CL_DEVICE_MAX_WORK_GROUP_SIZE", 0x1004, SIZE, always, labels("Max work group size", amd="Max work group size:")),
    ("CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE", 0x1067, SIZE, since(3, 0), labels("Preferred work group size multiple (device)")),
    ("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT", 0x1065, BOOL, since(3, 0), labels("Non-uniform work-groups")),
    ("CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT", 0x1068, BOOL, since(3, 0), labels("Work-group collective functions")),
    ("CL_DEVICE_MAX_NUM_SUB_GROUPS", 0x105C, UINT, since(2, 1), labels("Max sub-groups per work group")),
    ("CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS", 0x105D, BOOL, since(2, 1), labels("Sub-group independent forward progress")),
    ("CL_DEVICE_MAX_NAMED_BARRIER_COUNT_KHR", 0x2035, UINT, extension("cl_khr_subgroup_named_barrier"), labels("Max named sub-group barriers")),
    ("CL_DEVICE_WARP_SIZE_NV", 0x4003, UINT, _nvidia, labels("Warp size (NV)", "Warp size (NVIDIA)")),
    ("CL_DEVICE_WAVEFRONT_WIDTH_AMD", 0x4043, UINT, _amd_gpu, labels("Wavefront width (AMD)")),
    ("CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD", 0x4030, SIZE, _recent_amd_gpu, labels("Preferred work group size (AMD)")),
    ("CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD", 0x4031, SIZE, _recent_amd_gpu, labels("Max work group size (AMD)")),
    ("CL_DEVICE_SUB_GROUP_SIZES_INTEL", 0x4108, SIZES, extension("cl_intel_required_subgroup_size"), labels("Sub-group sizes (Intel)")),
)

_MEMORY = _section(
    "Memory",
    ("CL_DEVICE_GLOBAL_MEM_SIZE", 0x101F, ULONG, always, "B", labels("Global memory size", amd="Global memory size:")),
    # The total, then the largest block; ROCm leaves the second out unless it is given room for both.
    ("CL_DEVICE_GLOBAL_FREE_MEMORY_AMD", 0x4039, SIZES, _amd_gpu, "KiB", labels("Global free memory (AMD)")),
    ("CL_DEVICE_MAX_MEM_ALLOC_SIZE", 0x1010, ULONG, always, "B", labels("Max memory allocation", amd="Max memory allocation:")),
    ("CL_DEVICE_ERROR_CORRECTION_SUPPORT", 0x1024, BOOL, always, labels("Error Correction support", amd="Error correction support:")),
    ("CL_DEVICE_HOST_UNIFIED_MEMORY", 0x1035, BOOL, since(1, 1), labels("Unified memory for Host and Device", amd="Unified memory for Host and Device:")),
    ("CL_DEVICE_INTEGRATED_MEMORY_NV", 0x4006, BOOL, _nvidia, labels("Integrated memory (NV)", "NVIDIA integrated memory")),
    ("CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD", 0x4044, UINT, _amd_gpu, labels("Global memory channels (AMD)")),
    ("CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD", 0x4045, UINT, _amd_gpu, labels("Global memory banks per channel (AMD)")),
    ("CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD", 0x4046, UINT, _amd_gpu, "B", labels("Global memory bank width (AMD)")),
    ("CL_DEVICE_GLOBAL_MEM_CACHE_TYPE", 0x101C, enum(names.CACHE_TYPE), always, labels("Global Memory cache type", amd="Cache type:")),
    ("CL_DEVICE_GLOBAL_MEM_CACHE_SIZE", 0x101E, ULONG, _cache, "B", labels("Global Memory cache size", amd="Cache size:")),
    ("CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE", 0x101D, UINT, _cache, "B", labels("Global Memory cache line size", "Global Memory cache line", amd="Cache line size:")),
    ("CL_DEVICE_LOCAL_MEM_TYPE", 0x1022, enum(names.LOCAL_MEM_TYPE), always, labels("Local memory type", amd="Local memory type:")),
    ("CL_DEVICE_LOCAL_MEM_SIZE", 0x1023, ULONG, is_not("CL_DEVICE_LOCAL_MEM_TYPE", "CL_NONE"), "B", labels("Local memory size", "Local memory syze", amd="Local memory size:")),
    # Specified as cl_uint, but clinfo offers eight bytes, so a driver may use either width unnoticed.
    # The same goes for the on-device queue sizes and the image alignments.
    ("CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD", 0x4047, SIZE, _amd_gpu, "B", labels("Local memory size per CU (AMD)", "Local memory syze per CU (AMD)")),
    ("CL_DEVICE_LOCAL_MEM_BANKS_AMD", 0x4048, UINT, _amd_gpu, labels("Local memory banks (AMD)")),
    ("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", 0x1020, ULONG, always, "B", labels("Max constant buffer size", amd="Constant buffer size:")),
    ("CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD", 0x4033, SIZE, _recent_amd_gpu, "B", labels("Preferred constant buffer size (AMD)")),
    ("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE", 0x104D, SIZE, since(2, 0), "B", labels("Max size for global variable", amd="Max global variable size:")),
    ("CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE", 0x1054, SIZE, since(2, 0), "B", labels("Preferred total size of global vars", amd="Max global variable preferred total size:")),
    ("CL_DEVICE_MEM_BASE_ADDR_ALIGN", 0x1019, UINT, always, "bit", labels("Alignment of base address", amd="Alignment (bits) of base address:")),
    ("CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE", 0x101A, UINT, always, "B", labels("Minimum alignment for any data type", amd="Minimum alignment (bytes) for any datatype:")),
    ("CL_DEVICE_PAGE_SIZE_QCOM", 0x40A1, SIZE, extension("cl_qcom_ext_host_ptr"), "B", labels("Page size (QCOM)", "Page size (QUALCOMM)")),
    ("CL_DEVICE_EXT_MEM_PADDING_IN_BYTES_QCOM", 0x40A0, SIZE, extension("cl_qcom_ext_host_ptr"), "B", labels("External memory padding (QCOM)", "Externa memory padding (QCOM)", "Externa memory padding (QUALCOMM)")),
    ("CL_DEVICE_MEMORY_CAPABILITIES_IMG", 0x40D8, bits(names.IMG_MEMORY), extension("cl_img_mem_properties")),
    ("CL_DEVICE_SAFETY_MEM_SIZE_IMG", 0x40DC, ULONG, _img_safety, "B"),
)

_SHARED_MEMORY = _section(
    "Shared memory and atomics",
    ("CL_DEVICE_SVM_CAPABILITIES", 0x1053, bits(names.SVM), either(since(2, 0), extension("cl_amd_svm")), labels("Shared Virtual Memory (SVM) capabilities", amd="SVM capabilities:")),
    ("CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR", 0x1077, bits_array(names.SVM_TYPE), extension("cl_khr_unified_svm")),
    ("CL_DEVICE_SVM_CAPABILITIES_ARM", 0x40B6, bits(names.SVM), extension("cl_arm_shared_virtual_memory"), labels("Shared Virtual Memory (SVM) capabilities (ARM)")),
    ("CL_DEVICE_WORKGROUP_PROTECTION_SVM_CAPABILITIES_IMG", 0x40DA, bits(names.SVM), both(_img_safety, since(2, 0))),
    ("CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL", 0x4190, bits(names.INTEL_USM), _intel_usm, labels("Host USM capabilities (Intel)")),
    ("CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL", 0x4191, bits(names.INTEL_USM), _intel_usm, labels("Device USM capabilities (Intel)")),
    ("CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL", 0x4192, bits(names.INTEL_USM), _intel_usm, labels("Single-Device USM caps (Intel)")),
    ("CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL", 0x4193, bits(names.INTEL_USM), _intel_usm, labels("Cross-Device USM caps (Intel)")),
    ("CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL", 0x4194, bits(names.INTEL_USM), _intel_usm, labels("Shared System USM caps (Intel)")),
    ("CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES", 0x1063, bits(names.ATOMICS), since(3, 0), labels("Atomic memory capabilities")),
    ("CL_DEVICE_ATOMIC_FENCE_CAPABILITIES", 0x1064, bits(names.ATOMICS), since(3, 0), labels("Atomic fence capabilities")),
    ("CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT", 0x4233, bits(names.FP_ATOMICS), both(_float_atomics, _fp16)),
    ("CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT", 0x4231, bits(names.FP_ATOMICS), _float_atomics),
    ("CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT", 0x4232, bits(names.FP_ATOMICS), both(_float_atomics, _fp64)),
    ("CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT", 0x1058, UINT, since(2, 0), "B", labels("SVM", amd="Preferred platform atomic alignment:")),
    ("CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT", 0x1059, UINT, since(2, 0), "B", labels("Global", amd="Preferred global atomic alignment:")),
    ("CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT", 0x105A, UINT, since(2, 0), "B", labels("Local", amd="Preferred local atomic alignment:")),
    ("CL_DEVICE_MAX_ATOMIC_COUNTERS_EXT", 0x4032, SIZE, extension("cl_ext_atomic_counters_32", "cl_ext_atomic_counters_64"), labels("Max number of atomic counters")),
)

_ARITHMETIC = _section(
    "Arithmetic",
    ("CL_DEVICE_HALF_FP_CONFIG", 0x1033, bits(names.FP_CONFIG), _fp16, labels("Half-precision Floating-point support")),
    ("CL_DEVICE_SINGLE_FP_CONFIG", 0x101B, bits(names.FP_CONFIG), always, labels("Single-precision Floating-point support", amd="Single precision floating point capability")),
    ("CL_DEVICE_DOUBLE_FP_CONFIG", 0x1032, bits(names.FP_CONFIG), either(since(1, 2), _fp64), labels("Double-precision Floating-point support")),
    ("CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR", 0x1073, bits(names.DOT_PRODUCT), _dot_product),
    ("CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR", 0x1074, DOT_PRODUCT_FLAGS, _dot_product_2),
    ("CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR", 0x1075, DOT_PRODUCT_FLAGS, _dot_product_2),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR", 0x1006, UINT, always, labels("char", amd="Preferred vector width char:")),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT", 0x1007, UINT, always, labels("short", amd="Preferred vector width short:")),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT", 0x1008, UINT, always, labels("int", amd="Preferred vector width int:")),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG", 0x1009, UINT, always, labels("long", amd="Preferred vector width long:")),
    # New in 1.1, but clinfo asks it of 1.0 devices too.
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF", 0x1034, UINT, always, labels("half")),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT", 0x100A, UINT, always, labels("float", amd="Preferred vector width float:")),
    ("CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE", 0x100B, UINT, always, labels("double", amd="Preferred vector width double:")),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR", 0x1036, UINT, since(1, 1), labels("char", amd="Native vector width char:")),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT", 0x1037, UINT, since(1, 1), labels("short", amd="Native vector width short:")),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_INT", 0x1038, UINT, since(1, 1), labels("int", amd="Native vector width int:")),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG", 0x1039, UINT, since(1, 1), labels("long", amd="Native vector width long:")),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF", 0x103C, UINT, since(1, 1), labels("half")),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT", 0x103A, UINT, since(1, 1), labels("float", amd="Native vector width float:")),
    ("CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE", 0x103B, UINT, since(1, 1), labels("double", amd="Native vector width double:")),
)

_KERNELS = _section(
    "Compiler and kernels",
    ("CL_DEVICE_COMPILER_AVAILABLE", 0x1028, BOOL, always, labels("Compiler Available", amd="Compiler available:")),
    ("CL_DEVICE_LINKER_AVAILABLE", 0x103E, BOOL, since(1, 2), labels("Linker Available")),
    ("CL_DEVICE_OPENCL_C_VERSION", 0x103D, TEXT, since(1, 1), labels("Device OpenCL C Version", amd="Device OpenCL C version:")),
    ("CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR", 0x105F, VERSION, extension("cl_khr_extended_versioning"), labels("Device OpenCL C Numeric Version")),
    ("CL_DEVICE_OPENCL_C_ALL_VERSIONS", 0x1066, NAME_VERSIONS, since(3, 0), labels("Device OpenCL C all versions")),
    ("CL_DEVICE_OPENCL_C_FEATURES", 0x106F, NAME_VERSIONS, since(3, 0), labels("Device OpenCL C features")),
    ("CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT", 0x4230, VERSION, extension("cl_ext_cxx_for_opencl"), labels("Device C++ for OpenCL Numeric Version")),
    ("CL_DEVICE_IL_VERSION", 0x105B, WORDS, either(since(2, 1), extension("cl_khr_il_program")), labels("IL version")),
    ("CL_DEVICE_ILS_WITH_VERSION", 0x1061, NAME_VERSIONS, _versioning, labels("ILs with version")),
    ("CL_DEVICE_SPIR_VERSIONS", 0x40E0, WORDS, extension("cl_khr_spir"), labels("SPIR versions")),
    # These two are arrays of pointers into the driver's memory, not text.
    ("CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR", 0x12B9, POINTERS, _spirv_queries, "entries"),
    ("CL_DEVICE_SPIRV_EXTENSIONS_KHR", 0x12BA, POINTERS, _spirv_queries, "entries"),
    ("CL_DEVICE_SPIRV_CAPABILITIES_KHR", 0x12BB, INTS, _spirv_queries),
    ("CL_DEVICE_EXECUTION_CAPABILITIES", 0x1029, bits(names.EXECUTION), always, labels("Execution capabilities", amd="Execution capabilities:")),
    ("CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT", 0x1069, BOOL, since(3, 0), labels("Generic address space support")),
    ("CL_DEVICE_MAX_PARAMETER_SIZE", 0x1017, SIZE, always, "B", labels("Max size of kernel argument", amd="Max size of kernel argument:")),
    ("CL_DEVICE_MAX_CONSTANT_ARGS", 0x1021, UINT, always, labels("Max number of constant args", amd="Max number of constant args:")),
    ("CL_DEVICE_PRINTF_BUFFER_SIZE", 0x1049, SIZE, since(1, 2), "B", labels("printf() buffer size")),
    ("CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR", 0x1076, bits(names.KERNEL_CLOCK), extension("cl_khr_kernel_clock")),
    ("CL_DEVICE_BUILT_IN_KERNELS", 0x103F, SEMICOLON_LIST, since(1, 2), labels("Built-in kernels", "Device Built-in kernels")),
    ("CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION", 0x1062, NAME_VERSIONS, _versioning, labels("Built-in kernels with version")),
    ("CL_DEVICE_ME_VERSION_INTEL", 0x407E, UINT, extension("cl_intel_advanced_motion_estimation"), labels("Motion Estimation accelerator version (Intel)")),
    ("CL_DEVICE_AVC_ME_VERSION_INTEL", 0x410B, UINT, _intel_avc, labels("Device-side AVC Motion Estimation version")),
    ("CL_DEVICE_AVC_ME_SUPPORTS_TEXTURE_SAMPLER_USE_INTEL", 0x410C, BOOL, _intel_avc, labels("Supports texture sampler use")),
    ("CL_DEVICE_AVC_ME_SUPPORTS_PREEMPTION_INTEL", 0x410D, BOOL, _intel_avc, labels("Supports preemption")),
)

_IMAGES = _section(
    "Images and pipes",
    ("CL_DEVICE_IMAGE_SUPPORT", 0x1016, BOOL, always, labels("Image support", amd="Image support:")),
    ("CL_DEVICE_IMAGE2D_MAX_WIDTH", 0x1011, SIZE, _images, "px", labels("Max 2D image size", amd="Max image 2D width:")),
    ("CL_DEVICE_IMAGE2D_MAX_HEIGHT", 0x1012, SIZE, _images, "px", labels("Max 2D image size", amd="Max image 2D height:")),
    ("CL_DEVICE_IMAGE3D_MAX_WIDTH", 0x1013, SIZE, _images, "px", labels("Max 3D image size", amd="Max image 3D width:")),
    ("CL_DEVICE_IMAGE3D_MAX_HEIGHT", 0x1014, SIZE, _images, "px", labels("Max 3D image size", amd="Max image 3D height:")),
    ("CL_DEVICE_IMAGE3D_MAX_DEPTH", 0x1015, SIZE, _images, "px", labels("Max 3D image size", amd="Max image 3D depth:")),
    ("CL_DEVICE_IMAGE_MAX_BUFFER_SIZE", 0x1040, SIZE, both(_images, since(1, 2)), "px", labels("Max size for 1D images from buffer", "Max 1D image size")),
    ("CL_DEVICE_IMAGE_MAX_ARRAY_SIZE", 0x1041, SIZE, both(_images, since(1, 2)), labels("Max 1D or 2D image array size")),
    ("CL_DEVICE_IMAGE_PITCH_ALIGNMENT", 0x104A, SIZE, _images_from_buffers, "px", labels("Pitch alignment for 2D image buffers")),
    ("CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT", 0x104B, SIZE, _images_from_buffers, "px", labels("Base address alignment for 2D image buffers")),
    ("CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL", 0x417E, SIZE, extension("cl_intel_planar_yuv"), "px"),
    ("CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL", 0x417F, SIZE, extension("cl_intel_planar_yuv"), "px", labels("Max planar YUV image size")),
    ("CL_DEVICE_MAX_SAMPLERS", 0x1018, UINT, _images, labels("Max number of samplers per kernel", amd="Max samplers within kernel:")),
    ("CL_DEVICE_MAX_READ_IMAGE_ARGS", 0x100E, UINT, _images, labels("Max number of read image args", amd="Max number of images read arguments:")),
    ("CL_DEVICE_MAX_WRITE_IMAGE_ARGS", 0x100F, UINT, _images, labels("Max number of write image args", amd="Max number of images write arguments:")),
    ("CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS", 0x104C, UINT, both(_images, since(2, 0)), labels("Max number of read/write image args", amd="Max read/write image args:")),
    ("CL_DEVICE_PIPE_SUPPORT", 0x1071, BOOL, since(3, 0), labels("Pipe support")),
    ("CL_DEVICE_MAX_PIPE_ARGS", 0x1055, UINT, since(2, 0), labels("Max number of pipe args", amd="Max pipe arguments:")),
    ("CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS", 0x1056, UINT, since(2, 0), labels("Max active pipe reservations", amd="Max pipe active reservations:")),
    ("CL_DEVICE_PIPE_MAX_PACKET_SIZE", 0x1057, UINT, since(2, 0), "B", labels("Max pipe packet size", amd="Max pipe packet size:")),
)

_QUEUES = _section(
    "Queues",
    # One id, renamed in 2.0.
    ("CL_DEVICE_QUEUE_PROPERTIES", 0x102A, bits(names.QUEUE), before(2, 0), labels("Queue properties", amd="Queue properties:")),
    ("CL_DEVICE_QUEUE_ON_HOST_PROPERTIES", 0x102A, bits(names.QUEUE), since(2, 0), labels("Queue properties (on host)", amd="Queue on Host properties:")),
    ("CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES", 0x1070, bits(names.DEVICE_ENQUEUE), since(3, 0), labels("Device enqueue capabilities")),
    ("CL_DEVICE_WORKGROUP_PROTECTION_DEVICE_ENQUEUE_CAPABILITIES_IMG", 0x40DB, bits(names.DEVICE_ENQUEUE), _img_safety),
    ("CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES", 0x104E, bits(names.QUEUE), since(2, 0), labels("Queue properties (on device)", amd="Queue on Device properties:")),
    ("CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE", 0x104F, SIZE, since(2, 0), "B", labels("Preferred size", amd="Queue on device preferred size:")),
    ("CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE", 0x1050, SIZE, since(2, 0), "B", labels("Max size", amd="Queue on device max size:")),
    ("CL_DEVICE_MAX_ON_DEVICE_QUEUES", 0x1051, UINT, since(2, 0), labels("Max queues on device", amd="Max on device queues:")),
    ("CL_DEVICE_MAX_ON_DEVICE_EVENTS", 0x1052, UINT, since(2, 0), labels("Max events on device", amd="Max on device events:")),
    ("CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL", 0x418B, QUEUE_FAMILIES, extension("cl_intel_command_queue_families"), labels("Device queue families")),
    ("CL_DEVICE_PROFILING_TIMER_RESOLUTION", 0x1025, SIZE, always, "ns", labels("Profiling timer resolution", amd="Profiling timer resolution:")),
    ("CL_DEVICE_PROFILING_TIMER_OFFSET_AMD", 0x4036, ULONG, _amd, "ns", labels("Profiling timer offset since Epoch (AMD)")),
    ("CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD", 0x4049, BOOL, _amd_gpu, labels("Thread trace supported (AMD)")),
    ("CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD", 0x404C, UINT, _recent_amd_gpu, labels("Number of async queues (AMD)")),
    ("CL_DEVICE_MAX_REAL_TIME_COMPUTE_QUEUES_AMD", 0x404D, UINT, _recent_amd_gpu, labels("Max real-time compute queues (AMD)")),
    ("CL_DEVICE_MAX_REAL_TIME_COMPUTE_UNITS_AMD", 0x404E, UINT, _recent_amd_gpu, labels("Max real-time compute units (AMD)")),
    ("CL_DEVICE_GPU_OVERLAP_NV", 0x4004, BOOL, _nvidia, labels("Concurrent copy and kernel execution (NV)", "NVIDIA concurrent copy and kernel execution")),
    ("CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV", 0x4007, UINT, _nvidia, labels("Number of async copy engines", "Number of async copy engines (NV)", "Number of copy engines")),
    ("CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV", 0x4005, BOOL, _nvidia, labels("Kernel execution timeout (NV)", "NVIDIA kernel execution timeout")),
    # The 1.2 headers gave this query another id, and a driver may answer to either.
    ("CL_DEVICE_TERMINATE_CAPABILITY_KHR_1x", 0x200F, bits(names.TERMINATE), extension("cl_khr_terminate_context"), labels("Terminate capability (1.2 define)")),
    ("CL_DEVICE_TERMINATE_CAPABILITY_KHR", 0x2031, bits(names.TERMINATE), extension("cl_khr_terminate_context"), labels("Terminate capability (2.x and later)", "Terminate capability (2.x define)")),
    ("CL_DEVICE_CONTROLLED_TERMINATION_CAPABILITIES_ARM", 0x41EE, bits(names.ARM_TERMINATION), extension("cl_arm_controlled_kernel_termination"), labels("Controlled termination caps. (ARM)")),
    ("CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR", 0x12A9, bits(names.COMMAND_BUFFER), _command_buffers, labels("Command buffer capabilities")),
    ("CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR", 0x12AA, bits(names.QUEUE), _command_buffers, labels("Required queue properties for command buffer")),
    ("CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR", 0x129A, bits(names.QUEUE), extension_since("cl_khr_command_buffer", 0, 9, 6)),
    ("CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR", 0x12AB, UINT, _multi_device),
    ("CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR", 0x12AC, POINTERS, _multi_device, "entries"),
    ("CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR", 0x12B0, bits(names.MUTABLE_DISPATCH), extension("cl_khr_command_buffer_mutable_dispatch", "cl_khr_mutable_dispatch"), labels("Mutable dispatch capabilities")),
)

_PARTITIONING = _section(
    "Partitioning",
    ("CL_DEVICE_PARTITION_MAX_SUB_DEVICES", 0x1043, UINT, since(1, 2), labels("Max number of sub-devices")),
    ("CL_DEVICE_PARTITION_PROPERTIES", 0x1044, wide_enums(names.PARTITION), since(1, 2), labels("Supported partition types")),
    ("CL_DEVICE_PARTITION_AFFINITY_DOMAIN", 0x1045, bits(names.AFFINITY), since(1, 2), labels("Supported affinity domains")),
    ("CL_DEVICE_PARTITION_TYPE", 0x1046, wide_enums(names.PARTITION), since(1, 2)),
    ("CL_DEVICE_PARENT_DEVICE", 0x1042, HANDLE, since(1, 2)),
    ("CL_DEVICE_REFERENCE_COUNT", 0x1047, UINT, since(1, 2)),
    ("CL_DEVICE_PARTITION_TYPES_EXT", 0x4055, wide_enums(names.PARTITION_EXT), _fission, labels("Supported partition types (ext)")),
    ("CL_DEVICE_AFFINITY_DOMAINS_EXT", 0x4056, wide_enums(names.AFFINITY_EXT), _fission, labels("Supported affinity domains (ext)")),
    ("CL_DEVICE_PARTITION_STYLE_EXT", 0x4058, wide_enums(names.PARTITION_EXT), _fission),
    ("CL_DEVICE_PARENT_DEVICE_EXT", 0x4054, HANDLE, _fission),
    ("CL_DEVICE_REFERENCE_COUNT_EXT", 0x4057, UINT, _fission),
)

_INTEROPERATION = _section(
    "Interoperation",
    ("CL_DEVICE_PREFERRED_INTEROP_USER_SYNC", 0x1048, BOOL, since(1, 2), labels("Prefer user sync for interop", "Prefer user sync for interops")),
    ("CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR", 0x204F, enums(names.MEMORY_HANDLE), _external_memory, labels("External memory handle types")),
    ("CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR", 0x2052, enums(names.MEMORY_HANDLE), _external_memory, labels("External memory assume linear img handle types")),
    ("CL_DEVICE_SEMAPHORE_TYPES_KHR", 0x204C, enums(names.SEMAPHORE_TYPE), extension("cl_khr_semaphore"), labels("Semaphore types")),
    ("CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR", 0x204D, enums(names.SEMAPHORE_HANDLE), _external_semaphores, labels("External semaphore import types")),
    ("CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR", 0x204E, enums(names.SEMAPHORE_HANDLE), _external_semaphores, labels("External semaphore export types")),
    ("CL_DEVICE_NUM_SIMULTANEOUS_INTEROPS_INTEL", 0x4105, UINT, extension("cl_intel_simultaneous_sharing"), labels("Number of simultaneous interops (Intel)", "Number of simulataneous interops (Intel)")),
    ("CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL", 0x4104, INTEROP_GROUPS, extension("cl_intel_simultaneous_sharing"), labels("Simultaneous interops", "Simulataneous interops")),
    ("CL_DEVICE_NUM_P2P_DEVICES_AMD", 0x4088, UINT, extension("cl_amd_copy_buffer_p2p"), labels("Number of P2P devices (AMD)")),
    # AMD's driver does not tell the size of this reply: it is the count above times a pointer's.
    ("CL_DEVICE_P2P_DEVICES_AMD", 0x4089, POINTERS, is_positive("CL_DEVICE_NUM_P2P_DEVICES_AMD"), "entries", labels("P2P devices (AMD)")),
)

# This is asked of a kernel, and never of the device itself.
KERNEL_QUERIES = _section(
    "Work-groups",
    ("CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE", 0x11B3, SIZE, since(1, 1), labels("Preferred work group size multiple (kernel)", "Preferred work group size multiple", amd="Kernel Preferred work group size multiple:")),
)
# fmt: on

DEVICE_QUERIES: tuple[Query, ...] = (
    *_DEVICE,
    *_EXTENSIONS,
    *_HARDWARE,
    *_COMPUTE,
    *_WORK_GROUPS,
    *_MEMORY,
    *_SHARED_MEMORY,
    *_ARITHMETIC,
    *_KERNELS,
    *_IMAGES,
    *_QUEUES,
    *_PARTITIONING,
    *_INTEROPERATION,
)

QUERIES_BY_NAME: dict[str, Query] = {
    query.name: query for query in PLATFORM_QUERIES + DEVICE_QUERIES + KERNEL_QUERIES
}

# Values that change by themselves, between two runs or two boots.
VOLATILE: frozenset[str] = frozenset(
    {
        "CL_DEVICE_CORE_TEMPERATURE_ALTERA",
        "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD",
        "CL_DEVICE_LUID_KHR",
        "CL_DEVICE_PROFILING_TIMER_OFFSET_AMD",
        "CL_DEVICE_REFERENCE_COUNT",
        "CL_DEVICE_REFERENCE_COUNT_EXT",
        *(query.name for query in DEVICE_QUERIES if query.kind is HANDLE),
    }
)
