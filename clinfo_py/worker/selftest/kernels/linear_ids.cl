/* The work-item functions of OpenCL C 2.0, in two dimensions. */
kernel void linear_ids(uint count, global uint *global_ids, global uint *local_ids, global uint2 *local_sizes,
                       global uint2 *enqueued_sizes)
{
    const size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    const size_t place = (y * get_global_size(0) + x) % count;
    global_ids[place] = get_global_linear_id();
    local_ids[place] = get_local_linear_id();
    local_sizes[place] = (uint2)((uint)get_local_size(0), (uint)get_local_size(1));
    enqueued_sizes[place] = (uint2)((uint)get_enqueued_local_size(0), (uint)get_enqueued_local_size(1));
}
