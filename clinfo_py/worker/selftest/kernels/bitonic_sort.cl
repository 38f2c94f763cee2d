/* Each work-group sorts 2 * $GROUP numbers. */
kernel void bitonic_sort(global int *numbers)
{
    local int keys[2 * $GROUP];
    const uint id = get_local_id(0);
    numbers += get_group_id(0) * 2 * $GROUP;
    keys[id] = numbers[id];
    keys[id + $GROUP] = numbers[id + $GROUP];
    for (uint run = 2; run <= 2 * $GROUP; run <<= 1) {
        for (uint gap = run >> 1; gap > 0; gap >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            const uint low = 2 * id - (id & (gap - 1));
            const bool ascends = (low & run) == 0;
            const int a = keys[low], b = keys[low + gap];
            if ((a > b) == ascends) keys[low] = b, keys[low + gap] = a;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    numbers[id] = keys[id];
    numbers[id + $GROUP] = keys[id + $GROUP];
}
