kernel void fill_pipe(write_only pipe int packets)
{
    const int packet = 3 * get_global_id(0);
    write_pipe(packets, &packet);
}

kernel void drain_pipe(read_only pipe int packets, global int *received)
{
    int packet = -1;
    read_pipe(packets, &packet);
    received[get_global_id(0)] = packet;
}
