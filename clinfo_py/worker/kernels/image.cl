/* Each group sums a patch of COLUMNS by ROWS pixels, which build options set. */

__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

KERNEL sum_image(uint first_band, uint patches, __read_only image2d_t image,
                 __global uint *restrict sums, uint first_sum)
{
    const int band = (int)(first_band + get_group_id(1)), patch = (int)get_group_id(0);
    uint4 sum = 0;
    for (int column = (int)get_local_id(0); column < COLUMNS; column += GROUP) {
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            sum += read_imageui(image, nearest, (int2)(patch * COLUMNS + column, band * ROWS + row));
    }
    STORE_GROUP_SUM(sums[first_sum + band * patches + patch], FOLD4(sum, +));
}
