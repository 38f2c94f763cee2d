/* Powers by squaring, and greatest common divisors by Euclid's rule. */
kernel void modular_power(global const uint *bases, global const uint *exponents, global const uint *moduli,
                          global uint *powers, global uint *divisors)
{
    const size_t item = get_global_id(0);
    const uint modulus = moduli[item];
    uint power = 1 % modulus, square = bases[item];
    for (uint exponent = exponents[item]; exponent; exponent >>= 1) {
        if (exponent & 1) power = (ulong)power * square % modulus;
        square = (ulong)square * square % modulus;
    }
    powers[item] = power;
    uint a = bases[item], b = modulus;
    while (b) {
        const uint rest = a % b;
        a = b;
        b = rest;
    }
    divisors[item] = a;
}
