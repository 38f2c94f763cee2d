/* The load of `stress`. worker/stress/reference.py computes the same on the host.

   Every work-group does the same arithmetic, so that one group computed on the host is the reference for all.
   Meanwhile each of the first `tiles` groups checks its own tile of memory, and writes the next pattern to it.
   Build options give the fields of a Mix, and the constants of reference.py. */

#pragma OPENCL FP_CONTRACT OFF

typedef JOIN(float, WIDTH) floats;
#define AS_WORDS JOIN(as_uint, WIDTH)

#if DOUBLE_STEPS
#if defined(cl_khr_fp64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#elif defined(cl_amd_fp64)
#pragma OPENCL EXTENSION cl_amd_fp64 : enable
#endif
typedef JOIN(double, WIDTH) doubles;
#define DOUBLE_BITS(x) JOIN(as_ulong, WIDTH)(x)
#else
typedef floats doubles;
#endif

#if IS_FUSED
/* Chaotic and bounded: most bits change at every step, which draws power, and a wrong bit spreads. */
#define STEP(type, x) x = fma(x, x, (type)(-1.9f))
#else
/* Whole numbers below 2**24, which come out the same however a device rounds or fuses. */
#define STEP(type, x) x = x * (type)(4085.0f) + (type)(2731.0f); x -= floor(x * (type)(0x1p-12f)) * (type)(4096.0f)
#endif

/* The words of a group's record. */
enum { FLOAT_DIGEST, DOUBLE_DIGEST, LOCAL_DIGEST, WRONG_WORDS, WRONG_BITS, FIRST_WRONG, UNIT, UNIT_CHECK, FIELDS };

#if GROUP == 1
#define SHARED
/* Without a barrier, only this keeps the compiler from leaving local memory out. */
#define KEPT volatile
#define MEET
#define ADD(field, value) record[field] += (value)
#define OR(field, value) record[field] |= (value)
#define MIN(field, value) record[field] = min(record[field], (value))
#else
#define SHARED __local
#define KEPT
#define MEET barrier(CLK_LOCAL_MEM_FENCE)
#define ADD(field, value) atomic_add(record + field, (value))
#define OR(field, value) atomic_or(record + field, (value))
#define MIN(field, value) atomic_min(record + field, (value))
#endif

#define INDEX(round, each) (((group * ROUNDS + (round)) * BATCH + (each)) * GROUP + item)
#define FETCH(round) for (uint each = 0; each < BATCH; each++) found[each] = data[INDEX(round, each)]

/* One to one in each argument, so that a change of either changes the result. */
words absorb(words digest, words value)
{
    digest += value;
    SCRAMBLE(digest);
    return digest;
}

/* Every word of a record is offset by `tag`, which no other launch has, so one that is left over is wrong. */
KERNEL stress(__global words *restrict data, uint tiles, uint old_seed, uint old_invert, uint seed, uint invert,
              __global const floats *restrict float_starts, __global const doubles *restrict double_starts,
              __global const words *restrict word_starts, __global uint *restrict records, uint tag)
{
    SHARED uint record[FIELDS];
#if LOCAL_MEMORY
    KEPT __local words ring[2][GROUP];
#endif
    const uint group = (uint)get_group_id(0), item = (uint)get_local_id(0);
    /* The roles rotate, so that in time each lane of the hardware computes with every operand. */
    const uint role = (item + group + tag) % GROUP;
    if (item == 0)
        for (uint field = 0; field < FIELDS; field++) record[field] = field == FIRST_WRONG ? ~0u : 0u;
    MEET;

    const words own = word_starts[role];
    words passed = own;
#if LOCAL_MEMORY
    /* A loop of its own: a barrier in the main one would make all work-items wait for memory together. */
    for (uint round = 0; round < RING_ROUNDS; round++) {
        ring[round % 2][role] = passed;
        MEET;
        passed = ring[round % 2][(role + 1) % GROUP] * 0x9E3779B1u + own;
    }
#endif

    floats a = float_starts[role], b = float_starts[GROUP + role];
    floats c = float_starts[2 * GROUP + role], d = float_starts[3 * GROUP + role];
    doubles e = double_starts[role];
    uint wrong_words = 0, wrong_bits = 0, first_wrong = ~0u;

    /* Memory is read a round ahead, so that the arithmetic runs while it is on its way. */
    words found[BATCH];
    if (group < tiles) FETCH(0);
    for (uint round = 0; round < ROUNDS; round++) {
        if (group < tiles) {
#pragma unroll
            for (uint each = 0; each < BATCH; each++) {
                const uint index = INDEX(round, each);
                const words wrong = found[each] ^ pattern_at(index, RANDOM, old_seed) ^ old_invert;
                data[index] = pattern_at(index, RANDOM, seed) ^ invert;
                if (FOLD(wrong, |)) {
                    const words is_wrong = min(wrong, 1u);
                    const uint lanes = FOLD(is_wrong << LANES, |);
                    wrong_words += FOLD(is_wrong, +);
                    wrong_bits |= FOLD(wrong, |);
                    first_wrong = min(first_wrong, index * WIDTH + 31 - clz(lanes & (0u - lanes)));
                }
            }
            if (round + 1 < ROUNDS) FETCH(round + 1);
        }
#pragma unroll 1
        for (uint each = 0; each < BATCH; each++) {
#pragma unroll
            for (uint step = 0; step < FLOAT_STEPS; step++) {
                STEP(floats, a); STEP(floats, b); STEP(floats, c); STEP(floats, d);
            }
#if DOUBLE_STEPS
#pragma unroll
            for (uint step = 0; step < DOUBLE_STEPS; step++) { STEP(doubles, e); }
#endif
        }
    }

    const words float_digest = absorb(absorb(absorb(absorb(own, AS_WORDS(a)), AS_WORDS(b)), AS_WORDS(c)), AS_WORDS(d));
    ADD(FLOAT_DIGEST, FOLD(float_digest, +));
#if DOUBLE_STEPS
    const words low = JOIN(convert_uint, WIDTH)(DOUBLE_BITS(e)), high = JOIN(convert_uint, WIDTH)(DOUBLE_BITS(e) >> 32);
    const words double_digest = absorb(absorb(own, low), high);
    ADD(DOUBLE_DIGEST, FOLD(double_digest, +));
#endif
    const words local_digest = absorb(own, passed);
    ADD(LOCAL_DIGEST, FOLD(local_digest, +));
    if (wrong_words) {
        ADD(WRONG_WORDS, wrong_words);
        OR(WRONG_BITS, wrong_bits);
        MIN(FIRST_WRONG, first_wrong);
    }
    MEET;

    if (item == 0) {
        uint unit = ~0u;
#ifdef __NV_CL_C_VERSION
        asm volatile("mov.u32 %0, %%smid;" : "=r"(unit));
#endif
        record[UNIT] = unit;
        record[UNIT_CHECK] = group - unit;
        for (uint field = 0; field < FIELDS; field++) records[group * FIELDS + field] = record[field] + tag;
    }
}
