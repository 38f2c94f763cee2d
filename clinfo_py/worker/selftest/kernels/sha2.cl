/* SHA-2 on words of $BITS bits. `constants` holds the first state, and then a constant for each round. */
typedef struct {
    $T words[8];
} State$BITS;

$T right$BITS($T x, uint count) { return rotate(x, ($T)($BITS - count)); }

$T mixed$BITS($T x, uint a, uint b, uint c) { return right$BITS(x, a) ^ right$BITS(x, b) ^ right$BITS(x, c); }

$T spread$BITS($T x, uint a, uint b, uint c) { return right$BITS(x, a) ^ right$BITS(x, b) ^ x >> c; }

State$BITS first_state$BITS(constant $T *constants)
{
    State$BITS state;
    for (int i = 0; i < 8; i++) state.words[i] = constants[i];
    return state;
}

/* Overwrites the 16 words of `w`. */
State$BITS compress$BITS(State$BITS state, $T *w, constant $T *constants)
{
    $T *s = state.words, a = s[0], b = s[1], c = s[2], d = s[3], e = s[4], f = s[5], g = s[6], h = s[7];
    for (int i = 0; i < $ROUNDS; i++) {
        if (i >= 16)
            w[i & 15] += spread$BITS(w[(i + 1) & 15], $SPREAD_0) + w[(i + 9) & 15]
                         + spread$BITS(w[(i + 14) & 15], $SPREAD_1);
        const $T t = h + mixed$BITS(e, $MIX_1) + bitselect(g, f, e) + constants[8 + i] + w[i & 15];
        const $T u = mixed$BITS(a, $MIX_0) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + t, d = c, c = b, b = a, a = t + u;
    }
    s[0] += a, s[1] += b, s[2] += c, s[3] += d, s[4] += e, s[5] += f, s[6] += g, s[7] += h;
    return state;
}

/* Ends a hash, with one block behind it, on a last `count` words. */
State$BITS finish$BITS(State$BITS state, const $T *words, uint count, constant $T *constants)
{
    $T block[16];
    for (uint i = 0; i < 16; i++) block[i] = i < count ? words[i] : 0;
    block[count] = ($T)1 << ($BITS - 1);
    block[15] = (16 + count) * $BITS;
    return compress$BITS(state, block, constants);
}

State$BITS keyed$BITS(global const $T *key, $T mask, constant $T *constants)
{
    $T block[16];
    for (int i = 0; i < 16; i++) block[i] = key[i] ^ mask;
    return compress$BITS(first_state$BITS(constants), block, constants);
}

/* Each work-item hashes a message of 24 words, and derives a key from its first 16 with the rest as salt. */
kernel void sha2_$T(global const $T *messages, constant $T *constants, uint iterations, global $T *digests,
                    global $T *keys)
{
    const size_t item = get_global_id(0);
    global const $T *message = messages + 24 * item;
    State$BITS last, key = {{0}};
    for (int i = 0; i < 8; i++) last.words[i] = message[16 + i];
    const State$BITS digest = finish$BITS(keyed$BITS(message, 0, constants), last.words, 8, constants);

    const $T each_byte = ~($T)0 / 255;
    const State$BITS inner = keyed$BITS(message, 0x36 * each_byte, constants);
    const State$BITS outer = keyed$BITS(message, 0x5c * each_byte, constants);
    /* The salt ends with the number of the key's first block, in 32 bits. */
    last.words[7] = (last.words[7] & ~($T)0xffffffff) | 1;
    for (uint iteration = 0; iteration < iterations; iteration++) {
        last = finish$BITS(inner, last.words, 8, constants);
        last = finish$BITS(outer, last.words, 8, constants);
        for (int i = 0; i < 8; i++) key.words[i] ^= last.words[i];
    }
    for (int i = 0; i < 8; i++) digests[8 * item + i] = digest.words[i], keys[8 * item + i] = key.words[i];
}
