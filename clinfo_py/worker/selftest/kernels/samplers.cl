kernel void sample(read_only image2d_t image, sampler_t sampler, global const float2 *places, global float4 *colours)
{
    colours[get_global_id(0)] = read_imagef(image, sampler, places[get_global_id(0)]);
}

/* The same with a sampler that the source declares. */
kernel void sample_declared(read_only image2d_t image, uint choice, global const float2 *places,
                            global float4 *colours)
{
    const size_t item = get_global_id(0);
$DECLARATIONS
$CHOICES
}
