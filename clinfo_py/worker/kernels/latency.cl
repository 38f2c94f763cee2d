/* The least work that proves a launch took place. */
__kernel void count_launch(__global uint *launches)
{
    launches[0] += 1;
}
