/* The CRC-32 of each row's bytes, up to the first zero. */
kernel void checksum(global const uchar *rows, uint length, global uint *checksums)
{
    global const uchar *next = rows + length * get_global_id(0), *end = next + length;
    uint crc = ~0u;
    while (next < end) {
        const uchar byte = *next++;
        if (!byte) goto done;
        crc ^= byte;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (0xedb88320u & -(crc & 1));
    }
done:
    checksums[get_global_id(0)] = ~crc;
}
