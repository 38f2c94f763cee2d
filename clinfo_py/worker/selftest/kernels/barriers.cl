/* In each kernel, a work-item reads what others of its group wrote before a barrier. */
#define ID get_local_id(0)
#define SIZE get_local_size(0)
#define ITEM get_global_id(0)
#define MIRRORED (SIZE - 1 - ID)

kernel void barrier_plain(global uint *values, local uint *shared)
{
    shared[ID] = values[ITEM];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[ITEM] = shared[MIRRORED];
}

kernel void barrier_global(global uint *values, local uint *shared)
{
    values[ITEM] *= 3;
    barrier(CLK_GLOBAL_MEM_FENCE);
    const uint other = values[ITEM - ID + MIRRORED];
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    values[ITEM] += other;
}

uint barrier_pass_on(uint value, local uint *shared, size_t distance)
{
    shared[ID] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = shared[(ID + distance) % SIZE];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

kernel void barrier_called(global uint *values, local uint *shared)
{
    values[ITEM] = barrier_pass_on(values[ITEM], shared, 1) - barrier_pass_on(values[ITEM], shared, 5);
}

kernel void barrier_loops(global uint *values, local uint *shared)
{
    uint value = values[ITEM];
    for (uint outer = 0; outer < get_num_groups(0); outer++) {
        for (uint inner = 1; inner < 10; inner *= 3) value += barrier_pass_on(value, shared, inner);
        value ^= outer;
    }
    values[ITEM] = value;
}

kernel void barrier_branch(global uint *values, local uint *shared)
{
    if (get_group_id(0) % 2) values[ITEM] = barrier_pass_on(values[ITEM], shared, 1);
    else values[ITEM] = ~values[ITEM];
}

kernel void barrier_leader(global uint *values, local uint *shared)
{
    local uint total;
    shared[ID] = values[ITEM];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ID == 0)
        for (size_t i = 1; i < SIZE; i++) shared[0] += shared[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ID == SIZE - 1) total = shared[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[ITEM] = total - values[ITEM];
}

#undef ID
#undef SIZE
#undef ITEM
#undef MIRRORED
