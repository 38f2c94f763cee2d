"""Refuses a name that is nearly a well-known one, where the mistake would let every device pass.

Drivers keep adding names, so one that is far from all of these is taken as it is.
"""

from ..errors import UsageError

PLATFORM_WORDS = """
    amd apple arm beignet clover cuda graphics intel nvidia oclgrind opencl openclon12 pocl portable qualcomm
    rocm rusticl snapdragon
"""
EXTENSIONS_BY_VENDOR = {
    "khr": """
        3d_image_writes byte_addressable_store command_buffer command_buffer_mutable_dispatch
        create_command_queue d3d10_sharing d3d11_sharing depth_images device_uuid dx9_media_sharing
        egl_event egl_image expect_assume extended_bit_ops extended_versioning external_memory
        external_memory_dma_buf external_memory_dx external_memory_opaque_fd external_memory_win32
        external_semaphore external_semaphore_dx_fence external_semaphore_opaque_fd
        external_semaphore_sync_fd external_semaphore_win32 fp16 fp64 gl_depth_images gl_event
        gl_msaa_sharing gl_sharing global_int32_base_atomics global_int32_extended_atomics icd il_program
        image2d_from_buffer int64_base_atomics int64_extended_atomics integer_dot_product kernel_clock
        local_int32_base_atomics local_int32_extended_atomics mipmap_image mipmap_image_writes pci_bus_info
        priority_hints semaphore spir spirv_linkonce_odr spirv_no_integer_wrap_decoration spirv_queries
        subgroup_ballot subgroup_clustered_reduce subgroup_extended_types subgroup_named_barrier
        subgroup_non_uniform_arithmetic subgroup_non_uniform_vote subgroup_rotate subgroup_shuffle
        subgroup_shuffle_relative subgroups suggested_local_work_size terminate_context throttle_hints
        work_group_uniform_arithmetic
    """,
    "ext": """
        atomic_counters_32 buffer_device_address cxx_for_opencl device_fission float_atomics
        image_from_buffer image_requirements_info image_unorm_int_2_101010 immutable_memory_objects
        migrate_memobject
    """,
    "amd": """
        assembly_program copy_buffer_p2p device_attribute_query device_memory_flags fp16 fp64 media_ops
        media_ops2 popcnt printf vec3
    """,
    "apple": """
        clut contextloggingfunctions gl_sharing query_kernel_names setmemobjectdestructor
    """,
    "arm": """
        controlled_kernel_termination core_id get_core_id import_memory import_memory_dma_buf
        import_memory_host integer_dot_product_accumulate_int16 integer_dot_product_accumulate_int8
        integer_dot_product_accumulate_saturate_int8 integer_dot_product_int8 job_slot_selection
        non_uniform_work_group_size printf protected_memory_allocation scheduling_controls
        shared_virtual_memory
    """,
    "intel": """
        accelerator advanced_motion_estimation bfloat16_conversions command_queue_families
        create_buffer_with_properties d3d11_nv12_media_sharing device_attribute_query
        device_partition_by_names device_side_avc_motion_estimation driver_diagnostics dx9_media_sharing
        egl_image_yuv exec_by_local_thread media_block_io mem_alloc_buffer_location mem_force_host_memory
        motion_estimation packed_yuv planar_yuv queue_no_sync_operations required_subgroup_size
        sharing_format_query sharing_format_query_d3d10 sharing_format_query_d3d11 sharing_format_query_dx9
        sharing_format_query_gl sharing_format_query_va_api simultaneous_sharing spirv_media_block_io
        spirv_subgroups split_work_group_barrier subgroup_local_block_io subgroup_matrix_multiply_accumulate
        subgroup_split_matrix_multiply_accumulate subgroups subgroups_char subgroups_long subgroups_short
        unified_shared_memory va_api_media_sharing
    """,
    "nv": """
        compiler_options copy_opts create_buffer d3d10_sharing d3d11_sharing d3d9_sharing
        device_attribute_query kernel_attribute pragma_unroll
    """,
    "qcom": """
        android_native_buffer_host_ptr ext_host_ptr ext_host_ptr_iocoherent ion_host_ptr
    """,
}


def check_platform(words: str) -> None:
    if " " not in words and (meant := _meant(words, PLATFORM_WORDS.split())):
        raise UsageError(f"{words} is no known platform. Did you mean {meant}? If not, use platform_name.")


def check_extension(name: str) -> None:
    known = [f"cl_{vendor}_{each}" for vendor, own in EXTENSIONS_BY_VENDOR.items() for each in own.split()]
    if meant := _meant(name, known):
        raise UsageError(f"{name} is no known extension. Did you mean {meant}? If not, use extensions=NAME.")


def _meant(name: str, known: list[str]) -> str | None:
    """Return a known name from which this one differs by one letter, or by two that are swapped."""
    if name in known:
        return None
    from difflib import get_close_matches

    return next(iter(get_close_matches(name, known, n=1, cutoff=max(1 - 1.05 / len(name), 0.7))), None)
