/* Build options set GROUP, the work-group size, and WIDTH, the lanes of a vector (4, 8 or 16). */

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void

typedef JOIN(uint, WIDTH) words;

#define FOLD4(v, op) ((v).s0 op (v).s1 op (v).s2 op (v).s3)
#define FOLD8(v, op) FOLD4((v).lo op (v).hi, op)
#define FOLD16(v, op) FOLD8((v).lo op (v).hi, op)
#define FOLD(v, op) JOIN(FOLD, WIDTH)(v, op)

#define LANES4 (uint4)(0, 1, 2, 3)
#define LANES8 (uint8)(LANES4, LANES4 + 4u)
#define LANES16 (uint16)(LANES8, LANES8 + 8u)
#define LANES JOIN(LANES, WIDTH)

/* Each group stores one sum, since a store per work-item would cost a share of the bandwidth. */
#if GROUP == 1
#define STORE_GROUP_SUM(destination, value) (destination) = (value)
#else
#define STORE_GROUP_SUM(destination, value)                \
    __local uint group_sum;                                \
    if (get_local_id(0) == 0) group_sum = 0;               \
    barrier(CLK_LOCAL_MEM_FENCE);                          \
    atomic_add(&group_sum, (value));                       \
    barrier(CLK_LOCAL_MEM_FENCE);                          \
    if (get_local_id(0) == 0) (destination) = group_sum
#endif
