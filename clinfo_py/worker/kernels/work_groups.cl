/* Work-items that depend on each other, through local memory and through atomics. */

/* In each round, every work-item adds the value of the one opposite it in its group. */
__kernel void exchange(__global uint *values, __local uint *board, uint rounds)
{
    const size_t own = get_local_id(0), opposite = get_local_size(0) - 1 - own;
    uint value = values[get_global_id(0)];
    for (uint round = 0; round < rounds; round++) {
        board[own] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value = 3 * value + board[opposite];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    values[get_global_id(0)] = value;
}

#if __OPENCL_VERSION__ >= 110
/* Every work-item draws a ticket from one counter, and adds its number to a second. */
__kernel void draw_tickets(volatile __global uint *counters, __global uint *tickets)
{
    tickets[get_global_id(0)] = atomic_inc(counters);
    atomic_add(counters + 1, (uint)get_global_id(0));
}
#endif
