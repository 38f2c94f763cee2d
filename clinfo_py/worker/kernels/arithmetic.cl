/* Multiply-adds in CHAINS independent chains, which hide each other's latency. Build options also set SCALAR,
   its vector type NUMBER, UNROLL, CLASSES, and the form of a step. arithmetic.py explains each form. */

#define OTHER(c) x[(c + CHAINS / 2) % CHAINS]
#define FACTOR_OF(c) (c < CHAINS / 2 ? first : second)
#define SUMMAND(c) x[c]

#if defined(SCALED)
#define SCALE(c, factor) x[c] = x[c] * (factor) + b
#define STEP(c, turn) SCALE(c, turn % 2 ? second : first)
/* Taking off what the steps added, and the base of the starts, keeps the sum exact. */
#undef SUMMAND
#define SUMMAND(c) x[c] - (SCALAR)(steps / 2) - (SCALAR)base

#elif defined(SQUARES)
#define STEP(c, turn) x[c] += OTHER(c) * OTHER(c)

#elif defined(NARROW_PRODUCTS)
#define STEP(c, turn) x[c] = mad24(OTHER(c), FACTOR_OF(c), x[c])

#elif defined(DOT_PRODUCTS)
#define STEP(c, turn) x[c] = dot_acc_sat_4x8packed_ss_int(as_uint(OTHER(c)), as_uint(OTHER(c)), x[c])

#elif defined(PTX_DOT_PRODUCTS)
#define STEP(c, turn) __asm__("dp4a.s32.s32 %0, %1, %1, %0;" : "+r"(x[c]) : "r"(OTHER(c)))

#elif defined(HALF_PRODUCTS)
/* HALF_PRODUCTS is the vector of halves. Two turns are taken as one, and share an operand. */
#define AS_HALF(value) JOIN(convert_, NUMBER)(JOIN(convert_, HALF_PRODUCTS)(value))
#define STEP(c, turn)                               \
    if (turn % 2 == 0) {                            \
        const NUMBER operand = AS_HALF(OTHER(c));   \
        x[c] += operand * AS_HALF(FACTOR_OF(c));    \
        x[c] += operand * AS_HALF(b);               \
    }
#endif

KERNEL multiply_add(uint first_item, __global NUMBER *restrict results, uint steps,
                    __global const NUMBER *restrict starts, float first_factor, float second_factor, float term,
                    float base)
{
    const uint item = first_item + (uint)get_global_id(0);
    const NUMBER first = (NUMBER)((SCALAR)first_factor), second = (NUMBER)((SCALAR)second_factor);
    const NUMBER b = (NUMBER)((SCALAR)term);
    NUMBER x[CHAINS];
#pragma unroll
    for (int c = 0; c < CHAINS; c++) x[c] = starts[c * CLASSES + item % CLASSES];
#pragma unroll 1
    for (uint step = 0; step < steps; step += UNROLL) {
#pragma unroll
        for (int turn = 0; turn < UNROLL; turn++) {
#pragma unroll
            for (int c = 0; c < CHAINS; c++) STEP(c, turn);
        }
    }
    NUMBER sum = (NUMBER)((SCALAR)0);
#pragma unroll
    for (int c = 0; c < CHAINS; c++) sum += SUMMAND(c);
    results[item] = sum;
}
