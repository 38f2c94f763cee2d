/* The basic operations, each rounded on its own, in the type SCALAR that a build option sets. */

__kernel void operate(__global const SCALAR *operands, __global SCALAR *results)
{
    const size_t item = get_global_id(0), count = get_global_size(0);
    const SCALAR a = operands[item], b = operands[count + item];
    results[item] = a + b;
    results[count + item] = a - b;
    results[2 * count + item] = a * b;
    results[3 * count + item] = a / b;
    results[4 * count + item] = sqrt(fabs(a));
}
