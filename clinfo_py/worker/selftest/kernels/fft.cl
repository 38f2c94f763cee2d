/* A radix-2 Stockham transform of 2 * $GROUP complex numbers for each work-group, and its inverse. */
void fft_stage_$T(local ${T}2 *points, uint span, $T cosine, $T sine)
{
    const uint id = get_local_id(0), place = id % span, target = 2 * (id - place) + place;
    const ${T}2 a = points[id], b = points[id + $GROUP];
    barrier(CLK_LOCAL_MEM_FENCE);
    const ${T}2 turned = (${T}2)(fma(cosine, b.x, -sine * b.y), fma(cosine, b.y, sine * b.x));
    points[target] = a + turned;
    points[target + span] = a - turned;
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel void fft_$T(global const ${T}2 *signal, global const ${T}2 *twiddles, global ${T}2 *spectrum,
                   global ${T}2 *restored)
{
    local ${T}2 points[2 * $GROUP];
    const uint id = get_local_id(0), first = get_group_id(0) * 2 * $GROUP;
    for (uint i = id; i < 2 * $GROUP; i += $GROUP) points[i] = signal[first + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint span = 1; span <= $GROUP; span *= 2) {
        const ${T}2 twiddle = twiddles[id % span * ($GROUP / span)];
        fft_stage_$T(points, span, twiddle.x, -twiddle.y);
    }
    for (uint i = id; i < 2 * $GROUP; i += $GROUP) spectrum[first + i] = points[i];
    for (uint span = 1; span <= $GROUP; span *= 2) {
        const ${T}2 twiddle = twiddles[id % span * ($GROUP / span)];
        fft_stage_$T(points, span, twiddle.x, twiddle.y);
    }
    for (uint i = id; i < 2 * $GROUP; i += $GROUP) restored[first + i] = points[i] / ($T)(2 * $GROUP);
}
