kernel void image_switch(read_only image2d_t a, read_only image2d_t b, read_only image2d_t c, global uint4 *pixels)
{
    const sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    const int2 place = (int2)((int)get_global_id(0), 0);
    uint4 pixel;
    switch (place.x % 3) {
    case 0: pixel = read_imageui(a, exact, place); break;
    case 1: pixel = read_imageui(b, exact, place); break;
    default: pixel = read_imageui(c, exact, place);
    }
    pixels[place.x] = pixel;
}
