/* Each work-item stores what the work-item functions return, in the place that its global ids give. */
size_t ids_place(void)
{
    size_t place = 0;
    for (int d = 2; d >= 0; d--) place = place * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    return place;
}

/* Wrong ids must give wrong results, and not write outside the buffers. */
kernel void ids(uint count, global uint *dimensions, global uint4 *global_ids, global uint4 *global_sizes,
                global uint4 *offsets, global uint4 *local_ids, global uint4 *local_sizes, global uint4 *group_ids,
                global uint4 *group_counts)
{
    const size_t place = ids_place() % count;
#define EACH(function) (uint4)((uint)function(0), (uint)function(1), (uint)function(2), (uint)function(count % 3))
    dimensions[place] = get_work_dim();
    global_ids[place] = EACH(get_global_id);
    global_sizes[place] = EACH(get_global_size);
    offsets[place] = EACH(get_global_offset);
    local_ids[place] = EACH(get_local_id);
    local_sizes[place] = EACH(get_local_size);
    group_ids[place] = EACH(get_group_id);
    group_counts[place] = EACH(get_num_groups);
#undef EACH
}

/* Counts the work-items that get each place, where the ids agree with one another. */
kernel void ids_agree(uint count, global uint *visits)
{
    bool agree = true;
    for (uint d = 0; d < get_work_dim(); d++) {
        agree &= get_global_id(d) == get_global_offset(d) + get_group_id(d) * get_local_size(d) + get_local_id(d);
        agree &= get_global_size(d) == get_num_groups(d) * get_local_size(d);
    }
    visits[ids_place() % count] += agree;
}
