kernel void enqueue_child(global int *values)
{
    values[16] = enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(16),
                                ^{ values[get_global_id(0)] *= 3; });
}
