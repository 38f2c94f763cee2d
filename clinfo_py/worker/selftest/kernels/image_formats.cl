/* Reads each pixel of one image, and writes each of another. */
kernel void pixels_$SUFFIX(read_only image2d_t source, global ${T}4 *read, write_only image2d_t target,
                      global const ${T}4 *written)
{
    const sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    const int2 place = (int2)((int)get_global_id(0), (int)get_global_id(1));
    const size_t item = place.y * get_global_size(0) + place.x;
    read[item] = read_image$SUFFIX(source, exact, place);
    write_image$SUFFIX(target, place, written[item]);
}
