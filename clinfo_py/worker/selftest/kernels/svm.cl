/* Each node is two words: the address of the next, and a number. Every work-item sums a list. */
kernel void follow_lists(global $WORD *nodes, uint length, global uint *sums)
{
    global $WORD *node = nodes + 2 * get_global_id(0);
    uint sum = 0;
    for (uint i = 0; i < length; i++, node = (global $WORD *)node[0]) sum = sum * 3 + (uint)node[1];
    sums[get_global_id(0)] = sum;
}
