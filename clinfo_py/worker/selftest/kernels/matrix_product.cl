/* c -= a * b, in tiles that reach over the edges of the matrices. */
kernel void matrix_product(global const float *a, global const float *b, global float *c, int rows, int depth,
                           int columns)
{
    local float a_tile[$TILE][$TILE], b_tile[$TILE][$TILE + 1];
    const int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < depth; start += $TILE) {
        a_tile[y][x] = row < rows && start + x < depth ? a[row * depth + start + x] : 0;
        b_tile[y][x] = column < columns && start + y < depth ? b[columns * (start + y) + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < $TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row >= rows || column >= columns) return;
    c[row * columns + column] -= sum;
}
