/* Every work-item does each operation many times, on one cell for each. A lost update changes the total. */
kernel void crowd_$T(uint rounds, volatile global $T *cells, global uint *tickets)
{
    $T exchanged = 0;
    for (uint round = 0; round < rounds; round++) {
        const uint number = round * get_global_size(0) + get_global_id(0);
        const $T x = number * ($T)$FACTOR;
        tickets[number] = ${ATOMIC}_inc(cells);
        ${ATOMIC}_dec(cells + 1);
        ${ATOMIC}_add(cells + 2, x);
        ${ATOMIC}_sub(cells + 3, x);
        ${ATOMIC}_xor(cells + 4, x);
        /* What goes into a cell that starts at 0 comes out once, except for what stays. */
        exchanged += x - ${ATOMIC}_xchg(cells + 5, x);
    }
    ${ATOMIC}_add(cells + 6, exchanged);

    if (get_global_id(0) % $SPACING) return;
    /* An attempt fails only because another succeeded, so this many are enough. */
    $T guess = 0;
    for (size_t attempt = 0; attempt <= get_global_size(0); attempt++) {
        const $T seen = ${ATOMIC}_cmpxchg(cells + 7, guess, guess + 1);
        if (seen == guess) break;
        guess = seen;
    }
}
