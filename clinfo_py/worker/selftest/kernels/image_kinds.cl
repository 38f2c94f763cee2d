kernel void read_$KIND(read_only ${KIND}_t image, global uint4 *pixels, global int *width)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    pixels[(z * get_global_size(1) + y) * get_global_size(0) + x] = read_imageui(image, $PLACE);
    if (x + y + z == 0) *width = get_image_width(image);
}
