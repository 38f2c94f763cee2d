kernel void write_volume(write_only image3d_t image)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    write_imageui(image, (int4)(x, y, z, 0), convert_uint4((int4)(x, y, z, x + y + z)));
}
