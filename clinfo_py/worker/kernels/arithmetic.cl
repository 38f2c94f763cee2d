/* Multiply-adds in CHAINS independent chains, which hide each other's latency.
   Build options also set SCALAR, its vector type NUMBER, UNROLL, CLASSES, and INTEGER for an integer type. */

#ifdef INTEGER
/* A compiler may merge integer steps of the form x * a + b, but not these. */
#define STEP(c, factor) x[c] += x[(c + CHAINS / 2) % CHAINS] * x[(c + CHAINS / 2) % CHAINS]
#else
#define STEP(c, factor) x[c] = x[c] * (factor) + b
#endif

KERNEL multiply_add(uint first, __global NUMBER *restrict results, uint steps,
                    __global const NUMBER *restrict starts, float even_factor, float odd_factor, float term,
                    float base)
{
    const uint item = first + (uint)get_global_id(0);
    const NUMBER even = (NUMBER)((SCALAR)even_factor), odd = (NUMBER)((SCALAR)odd_factor);
    const NUMBER b = (NUMBER)((SCALAR)term);
    NUMBER x[CHAINS];
#pragma unroll
    for (int c = 0; c < CHAINS; c++) x[c] = starts[c * CLASSES + item % CLASSES];
#pragma unroll 1
    for (uint step = 0; step < steps; step += UNROLL) {
#pragma unroll
        for (int turn = 0; turn < UNROLL; turn++) {
#pragma unroll
            for (int c = 0; c < CHAINS; c++) STEP(c, turn % 2 ? odd : even);
        }
    }
    /* Taking off what the steps added, and the base of the starts, keeps the sum exact. */
    NUMBER sum = (NUMBER)((SCALAR)0);
#pragma unroll
    for (int c = 0; c < CHAINS; c++) sum += x[c] - (SCALAR)(steps / 2) - (SCALAR)base;
    results[item] = sum;
}
