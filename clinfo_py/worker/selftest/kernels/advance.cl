/* Launches with different salts give different results in each order. */
kernel void advance(global uint *values, uint salt)
{
    const uint item = get_global_id(0);
    values[item] = values[item] * 5 + salt + item;
}
