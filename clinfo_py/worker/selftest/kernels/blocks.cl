/* Gathers blocks of words from all over a buffer. Their starts are counted in blocks. */
kernel void gather_$SPACE($SPACE uint *buffer, global const uint *starts, global uint *gathered)
{
    const size_t word = get_global_id(0), block = get_global_id(1), length = get_global_size(0);
    const size_t place = starts[block] * length + word;
    gathered[block * length + word] = buffer[place];
    $CHANGE
}
