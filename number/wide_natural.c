// Schoolbook arithmetic. The base is a power of ten because most of the work is counting, adding and dropping digits.
#include "number/wide_natural.h"

static void drop_leading_zeros(Natural *number) {
    while (number->size > 0 && number->limbs[number->size - 1] == 0)
        number->size--;
}

static uint32_t limb_at(const Natural *number, int index) {
    return index < number->size ? number->limbs[index] : 0;
}

void natural_set(Natural *number, Magnitude magnitude) {
    number->size = 0;
    // Dividing 128 bits is slow, so each such division yields two limbs.
    while (magnitude > UINT64_MAX) {
        Magnitude rest = magnitude / ((Magnitude)LIMB_BASE * LIMB_BASE);
        uint64_t pair = (uint64_t)(magnitude - rest * LIMB_BASE * LIMB_BASE);
        number->limbs[number->size++] = (uint32_t)(pair % LIMB_BASE);
        number->limbs[number->size++] = (uint32_t)(pair / LIMB_BASE);
        magnitude = rest;
    }
    for (uint64_t rest = (uint64_t)magnitude; rest > 0; rest /= LIMB_BASE)
        number->limbs[number->size++] = (uint32_t)(rest % LIMB_BASE);
}

Magnitude natural_magnitude(const Natural *number) {
    Magnitude magnitude = 0;
    for (int i = number->size - 1; i >= 0; i--)
        magnitude = magnitude * LIMB_BASE + number->limbs[i];
    return magnitude;
}

int natural_digits(const Natural *number) {
    return number->size ? (number->size - 1) * LIMB_DIGITS + count_digits(number->limbs[number->size - 1]) : 0;
}

int natural_compare(const Natural *a, const Natural *b) {
    if (a->size != b->size)
        return ORDER_OF(a->size, b->size);
    for (int i = a->size - 1; i >= 0; i--)
        if (a->limbs[i] != b->limbs[i])
            return ORDER_OF(a->limbs[i], b->limbs[i]);
    return 0;
}

void natural_add(Natural *sum, const Natural *addend) {
    int size = GREATER(sum->size, addend->size);
    uint32_t carry = 0;
    for (int i = 0; i < size; i++) {
        uint32_t limb = limb_at(sum, i) + limb_at(addend, i) + carry;
        carry = limb >= LIMB_BASE;
        sum->limbs[i] = limb - carry * LIMB_BASE;
    }
    sum->size = size;
    if (carry)
        sum->limbs[sum->size++] = carry;
}

// Takes `times` the subtrahend from the limbs at `offset` and up, which must hold at least that much.
static void subtract_multiple(Natural *difference, int offset, const Natural *subtrahend, uint64_t times) {
    uint64_t owed = 0;
    for (int i = 0; offset + i < difference->size && (i < subtrahend->size || owed); i++) {
        owed += times * limb_at(subtrahend, i);
        uint32_t *limb = &difference->limbs[offset + i], taken = (uint32_t)(owed % LIMB_BASE), borrow = *limb < taken;
        *limb = *limb + borrow * LIMB_BASE - taken;
        owed = owed / LIMB_BASE + borrow;
    }
    drop_leading_zeros(difference);
}

void natural_subtract(Natural *difference, const Natural *subtrahend) {
    subtract_multiple(difference, 0, subtrahend, 1);
}

void natural_multiply(Natural *product, const Natural *factor) {
    Natural result = {.size = product->size + factor->size};
    for (int i = 0; i < product->size; i++) {
        uint64_t carry = 0;
        for (int j = 0; j < factor->size; j++) {
            carry += (uint64_t)product->limbs[i] * factor->limbs[j] + result.limbs[i + j];
            result.limbs[i + j] = (uint32_t)(carry % LIMB_BASE);
            carry /= LIMB_BASE;
        }
        result.limbs[i + factor->size] = (uint32_t)carry;
    }
    drop_leading_zeros(&result);
    *product = result;
}

static void multiply_small(Natural *product, uint32_t small) {
    uint64_t carry = 0;
    for (int i = 0; i < product->size; i++) {
        carry += (uint64_t)product->limbs[i] * small;
        product->limbs[i] = (uint32_t)(carry % LIMB_BASE);
        carry /= LIMB_BASE;
    }
    if (carry)
        product->limbs[product->size++] = (uint32_t)carry;
}

uint32_t natural_divide_small(Natural *quotient, uint32_t small) {
    uint64_t remainder = 0;
    for (int i = quotient->size - 1; i >= 0; i--) {
        remainder = remainder * LIMB_BASE + quotient->limbs[i];
        quotient->limbs[i] = (uint32_t)(remainder / small);
        remainder %= small;
    }
    drop_leading_zeros(quotient);
    return (uint32_t)remainder;
}

static void append_zeros(Natural *number, int digits) {
    int limbs = digits / LIMB_DIGITS;
    multiply_small(number, (uint32_t)powers_of_ten[digits % LIMB_DIGITS]);
    if (limbs == 0)
        return;
    memmove(number->limbs + limbs, number->limbs, (size_t)number->size * sizeof *number->limbs);
    memset(number->limbs, 0, (size_t)limbs * sizeof *number->limbs);
    number->size += limbs;
}

static bool drop_digits(Natural *number, int digits) {
    int limbs = LESSER(digits / LIMB_DIGITS, number->size);
    uint32_t dropped = 0;
    for (int i = 0; i < limbs; i++)
        dropped |= number->limbs[i];
    number->size -= limbs;
    memmove(number->limbs, number->limbs + limbs, (size_t)number->size * sizeof *number->limbs);
    if (digits % LIMB_DIGITS)
        dropped |= natural_divide_small(number, (uint32_t)powers_of_ten[digits % LIMB_DIGITS]);
    return dropped == 0;
}

bool natural_shift(Natural *number, int digits) {
    if (digits < 0)
        return drop_digits(number, -digits);
    if (digits > 0 && number->size > 0)
        append_zeros(number, digits);
    return true;
}

// Whether the limbs at `offset` and up hold at least the divisor.
static bool holds(const Natural *number, int offset, const Natural *divisor) {
    for (int i = divisor->size; i >= 0; i--)
        if (limb_at(number, offset + i) != limb_at(divisor, i))
            return limb_at(number, offset + i) > limb_at(divisor, i);
    return true;
}

// Long division. Both numbers are first scaled until the divisor's leading limb is at least half the base: a guess
// from the leading limbs is then never too high, and at most three too low.
Natural natural_divide(Natural *dividend, const Natural *divisor) {
    uint32_t scale = LIMB_BASE / (divisor->limbs[divisor->size - 1] + 1);
    Natural scaled = *divisor;
    multiply_small(&scaled, scale);
    multiply_small(dividend, scale);
    Natural quotient = {.size = GREATER(dividend->size - scaled.size + 1, 0)};
    for (int i = quotient.size - 1; i >= 0; i--) {
        int top = i + scaled.size;
        uint64_t leading = (uint64_t)limb_at(dividend, top) * LIMB_BASE + limb_at(dividend, top - 1);
        uint64_t guess = leading / (scaled.limbs[scaled.size - 1] + 1);
        subtract_multiple(dividend, i, &scaled, guess);
        for (; holds(dividend, i, &scaled); guess++)
            subtract_multiple(dividend, i, &scaled, 1);
        quotient.limbs[i] = (uint32_t)guess;
    }
    natural_divide_small(dividend, scale);
    drop_leading_zeros(&quotient);
    return quotient;
}

// A little over the square root, from the leading digits.
static Natural root_from_above(Natural number) {
    int dropped_pairs = GREATER(natural_digits(&number) - DECIMAL_SMALL_DIGITS + 1, 0) / 2;
    natural_shift(&number, -2 * dropped_pairs);
    uint64_t leading = (uint64_t)natural_magnitude(&number), root = 0;
    for (uint64_t bit = 1 << 30; bit > 0; bit >>= 1)
        root += (root + bit) * (root + bit) <= leading ? bit : 0;
    natural_set(&number, root + 1);
    natural_shift(&number, dropped_pairs);
    return number;
}

// Newton's method, which falls until it reaches the root.
bool natural_sqrt(Natural *number) {
    for (Natural root = root_from_above(*number);;) {
        Natural remainder = *number, quotient = natural_divide(&remainder, &root);
        int order = natural_compare(&quotient, &root);
        if (order >= 0) {
            *number = root;
            return order == 0 && remainder.size == 0;
        }
        natural_add(&root, &quotient);
        natural_divide_small(&root, 2);
    }
}
