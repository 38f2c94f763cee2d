kernel void update_image(read_write image2d_t image)
{
    const int2 place = (int2)((int)get_global_id(0), (int)get_global_id(1));
    write_imageui(image, place, 3 * read_imageui(image, place));
}
