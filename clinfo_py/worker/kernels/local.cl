/* Each group fills 16 KiB of local memory, and each of its work-items reads all of it again and again. */

#define QUARTER (1024 / WIDTH)

KERNEL read_local(uint first, __global uint *restrict results, uint rounds, uint seed)
{
    __local words data[4 * QUARTER];
    const uint id = (uint)get_local_id(0);
    for (uint index = id; index < 4 * QUARTER; index += GROUP) {
        const words offset = index * WIDTH + LANES + seed;
        data[index] = offset * offset;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    words even = 0, odd = 0;
#pragma unroll 8
    for (uint round = 0; round < rounds; round++) {
        const uint index = (id + round) % QUARTER;
        even += data[index] + data[index + 2 * QUARTER];
        odd += data[index + QUARTER] + data[index + 3 * QUARTER];
    }
    even += odd;
    results[first + get_global_id(0)] = FOLD(even, +);
}
