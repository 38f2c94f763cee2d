/* Arrays of several alignments, declared and passed, must neither overlap nor be misaligned. */
kernel void local_arrays(global uchar *bytes, global ushort *shorts, global uint4 *vectors, global uint *words,
                         local uchar *passed_bytes, local uint4 *passed_vectors, global uint *misalignments)
{
    local uchar flags[3];
    local ushort declared_shorts[$GROUP];
    local uint declared_words[$GROUP];
    const size_t id = get_local_id(0), item = get_global_id(0), other = $GROUP - 1 - id;
    if (id == 0) flags[0] = flags[1] = flags[2] = get_group_id(0);
    passed_bytes[id] = bytes[item];
    declared_shorts[id] = shorts[item];
    passed_vectors[id] = vectors[item];
    declared_words[id] = words[item];
    barrier(CLK_LOCAL_MEM_FENCE);
    bytes[item] = passed_bytes[other];
    shorts[item] = declared_shorts[other];
    vectors[item] = passed_vectors[other];
    words[item] = declared_words[other] + flags[id % 3] - get_group_id(0);
    misalignments[item] = (size_t)passed_vectors % 16 + (size_t)declared_words % 4;
}

/* Each work-item takes the value of the one opposite it in a group of three dimensions. */
kernel void local_block(global uint *values, local uint *shared)
{
    size_t id = 0, size = 1, item = 0;
    for (int d = 2; d >= 0; d--) {
        id = id * get_local_size(d) + get_local_id(d);
        size *= get_local_size(d);
        item = item * get_global_size(d) + get_global_id(d);
    }
    shared[id] = values[item];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[item] = shared[size - 1 - id];
}
