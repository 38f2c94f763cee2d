kernel void $NAME(global const $T *values, global uint *reports, global $T *results, local int *shared)
{
    const size_t item = get_global_id(0);
    const uint place = $place, size = $size;
    const $T x = values[item];
    reports[item] = $number;
    reports[get_global_size(0) + item] = place;
    reports[2 * get_global_size(0) + item] = size;
$CALLS
}
