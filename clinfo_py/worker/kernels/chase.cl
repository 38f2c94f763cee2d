/* A cycle of links, each of which holds the index of the next. An index counts WORDS_PER_INDEX words. */

#define LINK(index) links[(size_t)(index) * WORDS_PER_INDEX]

#define FOR_EACH_PLACE                                                  \
    const uint start = first + (uint)get_group_id(0) * LINKS_PER_GROUP; \
    for (uint place = start + (uint)get_local_id(0); place < min(start + LINKS_PER_GROUP, end); place += GROUP)

KERNEL write_links(uint first, uint end, __global const uint *restrict cycle, __global uint *restrict links)
{
    FOR_EACH_PLACE LINK(cycle[place]) = cycle[place + 1];
}

/* It goes in the order of the cycle, and so leaves the caches as a lap would. */
KERNEL count_links(uint first, uint end, __global const uint *restrict cycle, __global const uint *restrict links,
                   __global uint *restrict counts)
{
    uint intact = 0;
    FOR_EACH_PLACE intact += LINK(cycle[place]) == cycle[place + 1];
    STORE_GROUP_SUM(counts[start / LINKS_PER_GROUP], intact);
}

#define FOUR_TIMES(statement) statement statement statement statement

/* Written out, because some drivers end a loop after 65,535 rounds. */
__kernel void follow_links(__global const uint *restrict links, uint start, uint rounds, __global uint *sum)
{
    /* The id is 0. It keeps the loads off the separate path that some GPUs have for uniform addresses. */
    uint index = start + (uint)get_global_id(0), total = 0;
    for (uint round = 0; round < rounds; round++) {
        FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(index = LINK(index); total += index;)))
    }
    sum[0] = total;
}
