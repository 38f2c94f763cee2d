typedef struct {
    uchar small;
    uint word;
    short halves[3];
    float number;
} Mixed;

/* Arguments of each size follow one another, so that each needs padding before it. */
kernel void small_arguments(char a, uint b, short c, float d, uchar e, uint4 f, ushort g, Mixed h, global int *out)
{
    const int found[] = {a, b, c, d, e, f.x, f.y, f.z, f.w, g, h.small, h.word, h.halves[0], h.halves[1],
                         h.halves[2], h.number};
    for (int i = 0; i < 16; i++) out[i] = found[i];
}

/* Neighbouring work-items store parts of one word, and members of one structure. */
kernel void narrow_stores(global uchar *bytes, global ushort *shorts, global Mixed *records)
{
    const size_t item = get_global_id(0);
    if (item % 3) bytes[item] += item, shorts[item] += item;
    if (item % 2) records[item / 2].small = item;
    else records[item / 2].halves[1] = item;
}

/* Without `restrict`, two pointers may be the same. */
kernel void aliased(global uint *a, global uint *b, global uint *absent)
{
    const size_t item = get_global_id(0);
    a[item] += 1;
    b[item] *= 3;
    a[item] += absent ? 0 : 2;
}
