/* Kernels that write, sum and check the patterns of patterns.py.
   They cover the vectors from `first` to `end`, `tile` of them in each group. Neighbouring
   work-items touch neighbouring vectors, so a group of one reads a contiguous run. */

#define RANDOM 0
#define CONSTANT 1
#define ADDRESS 2
#define WALKING_BIT 3

#define BLOCK_VECTORS (16384 / WIDTH)
#define SCRAMBLE(x) x *= 0x9E3779B1u; x ^= x >> 15; x *= 0x85EBCA6Bu

#define FIND_TILE                                            \
    const uint start = first + (uint)get_group_id(0) * tile; \
    const uint stop = start + min(tile, end - start)
#define FOR_EACH_VECTOR(index, from) \
    for (uint index = (from) + (uint)get_local_id(0); index < stop; index += GROUP)

/* A processor reads a cache line before it writes to it, unless the store goes round the cache. */
#if GROUP == 1 && defined(__has_builtin)
#if __has_builtin(__builtin_nontemporal_store)
#define STREAMING_TILE (256 * 1024 / sizeof(words))
#endif
#endif

words pattern_at(uint index, uint kind, uint seed)
{
    if (kind == RANDOM) {
        words offset = index % BLOCK_VECTORS * WIDTH + LANES;
        uint key = index / BLOCK_VECTORS + seed;
        SCRAMBLE(offset);
        SCRAMBLE(key);
        return offset * (key | 1u) + (key >> 1);
    }
    const words address = index * WIDTH + LANES + seed;
    if (kind == ADDRESS) return address;
    if (kind == WALKING_BIT) return (words)(1u) << address;
    return (words)(seed);
}

KERNEL write_pattern(uint first, uint end, uint tile, __global words *restrict data,
                     uint kind, uint seed, uint invert)
{
    FIND_TILE;
#ifdef STREAMING_TILE
    if (tile >= STREAMING_TILE) {
        FOR_EACH_VECTOR(index, start)
            __builtin_nontemporal_store(pattern_at(index, kind, seed) ^ invert, data + index);
        return;
    }
#endif
    FOR_EACH_VECTOR(index, start) data[index] = pattern_at(index, kind, seed) ^ invert;
}

/* The second dimension reads everything again, so that a launch's own cost does not hide a cache. */
KERNEL read_sum(uint first, uint end, uint tile, __global const words *restrict data,
                __global uint *restrict sums, uint first_sum, uint tiles)
{
    FIND_TILE;
    words sum = 0;
#if GROUP == 1
    /* One run at a time would leave most of a core's prefetchers idle. */
    const uint run = (stop - start) / 8;
    for (__global const words *at = data + start; at < data + start + run; at++)
        sum += at[0] + at[run] + at[2 * run] + at[3 * run] + at[4 * run] + at[5 * run] + at[6 * run] + at[7 * run];
    FOR_EACH_VECTOR(index, start + 8 * run) sum += data[index];
#else
    FOR_EACH_VECTOR(index, start) sum += data[index];
#endif
    STORE_GROUP_SUM(sums[first_sum + get_group_id(1) * tiles + start / tile], FOLD(sum, +));
}

/* Counts the words that are right, not those that are wrong: a kernel that never ran must not pass. */
KERNEL count_intact(uint first, uint end, uint tile, __global const words *restrict data,
                    __global uint *restrict counts, uint kind, uint seed, uint invert)
{
    FIND_TILE;
    words intact = 0;
    FOR_EACH_VECTOR(index, start)
        intact += 1u - min(data[index] ^ pattern_at(index, kind, seed) ^ invert, 1u);
    STORE_GROUP_SUM(counts[start / tile], FOLD(intact, +));
}
