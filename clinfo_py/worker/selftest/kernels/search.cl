/* The search for the inputs at which a float function is furthest from the same function in double.
   The host then judges the results at those inputs against a reference of its own. */

#define SMALLEST_NORMAL 0x1p-126
#define WRONG 1e30f

/* Counting through 2^32 meets every input once, and any first part of the count is spread evenly.
   Runs of 64 stay together, so that neighbouring work-items take the same branches. */
uint input_number(uint count)
{
    return ((count >> 6) * 0x2779b1u << 6) + (count & 63);
}

/* Return the error in ulp. Where the result must be exact, any error is too much. */
float error_of(double found, double truth, int is_exact, int flushes, int signed_zeros)
{
    if (isnan(found) || isnan(truth)) return isnan(found) && isnan(truth) ? 0 : WRONG;
    if (flushes && found == 0 && truth != 0 && fabs(truth) <= SMALLEST_NORMAL) return 0;
    if (found == truth) return signed_zeros && is_exact && as_long(found) != as_long(truth) ? 1e-3f : 0;
    if (is_exact) return found == (float)truth ? 0 : WRONG;
    if (isinf(found) && found == (float)truth) return 0;
    const int exponent = clamp((int)(as_long(truth) >> 52 & 0x7ff) - 1023, -126, 127);
    const double per_ulp = as_double((long)(1023 + 23 - exponent) << 52);
    return (float)fmin(fabs(clamp(found, -0x1p128, 0x1p128) - truth) * per_ulp, (double)WRONG);
}

typedef struct {
    uint bits;
    float error;
    double found, truth;
} Worst;

/* Each work-item keeps its worst input. With `is_given` it tries only the input that it already holds. */
#define SEARCH(number, is_defined, is_exact, flushes, signed_zeros)                                 \
    kernel void search_##number(global Worst *kept, uint first, uint rounds, uint is_given)         \
    {                                                                                               \
        const uint i = get_global_id(0), items = get_global_size(0);                                \
        Worst worst = kept[i];                                                                      \
        for (uint turn = 0; turn < rounds; turn++) {                                                \
            const uint bits = is_given ? worst.bits : input_number(first + turn * items + i);       \
            const uint magnitude = bits & 0x7fffffff;                                               \
            const float a = as_float(bits);                                                         \
            const double found = single_##number(a), truth = double_##number(a);                    \
            const float error = error_of(found, truth, is_exact, flushes, signed_zeros);            \
            const int is_signalling = magnitude > 0x7f800000 && magnitude < 0x7fc00000;             \
            const int may_be_flushed = flushes && magnitude && magnitude < 0x800000;                \
            if (error > worst.error && !is_signalling && !may_be_flushed && (is_defined)) {         \
                worst.bits = bits;                                                                  \
                worst.error = error;                                                                \
                worst.found = found;                                                                \
                worst.truth = truth;                                                                \
            }                                                                                       \
        }                                                                                           \
        kept[i] = worst;                                                                            \
    }
