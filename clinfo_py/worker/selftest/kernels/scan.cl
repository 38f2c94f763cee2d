/* Each work-group replaces 2 * $GROUP numbers by the sums of those before them, up and down a tree. */
kernel void scan(global uint *numbers, global uint *totals)
{
    local uint tree[2 * $GROUP];
    const uint id = get_local_id(0), item = get_global_id(0);
    vstore2(vload2(item, numbers), id, tree);
    uint gap = 1;
    for (uint busy = $GROUP; busy > 0; busy /= 2, gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < busy) tree[gap * (2 * id + 2) - 1] += tree[gap * (2 * id + 1) - 1];
    }
    if (id == 0) {
        totals[get_group_id(0)] = tree[2 * $GROUP - 1];
        tree[2 * $GROUP - 1] = 0;
    }
    for (uint busy = 1; busy <= $GROUP; busy *= 2) {
        gap /= 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < busy) {
            const uint left = gap * (2 * id + 1) - 1, right = left + gap, sum = tree[left];
            tree[left] = tree[right];
            tree[right] += sum;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore2(vload2(id, tree), item, numbers);
}
