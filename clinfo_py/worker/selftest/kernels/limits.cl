/* Each work-item stores the size of its group, and the value of the one opposite it. */
kernel void whole_group(global uint *values, global uint *sizes)
{
    const size_t item = get_global_id(0) + get_global_id(1) + get_global_id(2);
    const size_t size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    const size_t id = get_local_id(0) + get_local_id(1) + get_local_id(2);
    const uint other = values[item - id + size - 1 - id];
    barrier(CLK_GLOBAL_MEM_FENCE);
    sizes[item] = size + other;
}

/* Writes every word before reading any, so that two addresses of one cell show. */
kernel void all_local(global uint *values, uint count, local uint *shared)
{
    const size_t first = (size_t)get_group_id(0) * count;
    for (size_t i = get_local_id(0); i < count; i += get_local_size(0)) shared[i] = values[first + i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (size_t i = get_local_id(0); i < count; i += get_local_size(0)) values[first + i] = shared[count - 1 - i];
}
