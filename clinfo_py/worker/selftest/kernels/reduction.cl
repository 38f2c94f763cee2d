/* Each work-group adds to its total the sum of every number that its work-items meet as they stride. */
kernel void reduction(global const float *numbers, uint count, local float *sums, global float *totals)
{
    const uint id = get_local_id(0);
    float sum = 0;
    for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) sum += numbers[i];
    sums[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint busy = get_local_size(0) / 2; busy > 0; busy /= 2) {
        if (id < busy) sums[id] += sums[id + busy];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (get_local_id(0) == 0) totals[get_group_id(0)] += sums[0];
}
