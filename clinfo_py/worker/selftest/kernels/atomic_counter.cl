kernel void atomic_counter(uint rounds, volatile global uint *counter, global uint *tickets, volatile global uint *sum)
{
    for (uint round = 0; round < rounds; round++)
        tickets[round * get_global_size(0) + get_global_id(0)] = atomic_inc(counter);
    if (get_global_id(0) % $SPACING) return;
    /* An attempt fails only because another succeeded, so this many are enough. */
    uint guess = 0;
    for (size_t attempt = 0; attempt <= get_global_size(0); attempt++) {
        const uint seen = atomic_cmpxchg(sum, guess, guess + 3);
        if (seen == guess) break;
        guess = seen;
    }
}
