/* Multiply-adds in CHAINS independent chains, which hide each other's latency.
   Build options also set SCALAR, its vector type NUMBER, UNROLL, CLASSES, and INTEGER for an integer type. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#elif defined(cl_amd_fp64)
#pragma OPENCL EXTENSION cl_amd_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#ifdef INTEGER
/* A compiler may merge integer steps of the form x * a + b, but not these. */
#define STEP(c) x[c] += x[(c + CHAINS / 2) % CHAINS] * x[(c + CHAINS / 2) % CHAINS]
#else
#define STEP(c) x[c] = x[c] * a + b
#endif

KERNEL multiply_add(uint first, __global NUMBER *restrict results, uint steps,
                    __global const NUMBER *restrict starts, float factor, float term)
{
    const uint item = first + (uint)get_global_id(0);
    const NUMBER a = (NUMBER)((SCALAR)factor), b = (NUMBER)((SCALAR)term);
    NUMBER x[CHAINS];
#pragma unroll
    for (int c = 0; c < CHAINS; c++) x[c] = starts[c * CLASSES + item % CLASSES];
#pragma unroll 1
    for (uint step = 0; step < steps; step += UNROLL) {
#pragma unroll
        for (int turn = 0; turn < UNROLL; turn++) {
#pragma unroll
            for (int c = 0; c < CHAINS; c++) STEP(c);
        }
    }
    /* Taking the steps off again keeps the sum exact in half precision. */
    NUMBER sum = (NUMBER)((SCALAR)0);
#pragma unroll
    for (int c = 0; c < CHAINS; c++) sum += x[c] - (SCALAR)steps;
    results[item] = sum;
}
