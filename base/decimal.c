// Each operation first tries machine integers, which serve nearly all real data, and otherwise goes through
// base/wide.h. Both ways give the exact result, rounded once, so it never matters which form a number has.
#include "base/decimal.h"

#include "base/wide.h"

#include <stdlib.h>

// C has no 128-bit literals.
#define E9 ((Coefficient)1000000000)
#define NINE_POWERS_FROM(p)                                                                                            \
    (p), (p)*10, (p)*100, (p)*1000, (p)*10000, (p)*100000, (p)*1000000, (p)*10000000, (p)*100000000
#define E36 (E9 * E9 * E9 * E9)

const Coefficient powers_of_ten[] = {
    NINE_POWERS_FROM((Coefficient)1),
    NINE_POWERS_FROM(E9),
    NINE_POWERS_FROM(E9 *E9),
    NINE_POWERS_FROM(E9 *E9 *E9),
    E36,
    E36 * 10,
    E36 * 100,
};

// No sum of numbers in range comes near this exponent, and nothing that is computed from it overflows.
enum { FAR_EXPONENT = 3 * DECIMAL_MAX_EXPONENT };

static bool fits(Coefficient coefficient, int digits) {
    return coefficient < powers_of_ten[digits] && coefficient > -powers_of_ten[digits];
}

// Appends zeros to a coefficient, unless that would make it too long.
static bool scale_up(Coefficient *coefficient, int64_t zeros) {
    if (zeros > DECIMAL_DIGITS)
        return *coefficient == 0;
    if (!fits(*coefficient, DECIMAL_DIGITS - (int)zeros))
        return false;
    *coefficient *= powers_of_ten[zeros];
    return true;
}

// Gives both the lesser exponent. On failure they are unchanged, and the one with the greater exponent is also
// further from zero.
static inline bool align(Decimal *a, Decimal *b) {
    int finer = LESSER(a->exponent, b->exponent);
    if (!scale_up(&a->coefficient, a->exponent - finer) || !scale_up(&b->coefficient, b->exponent - finer))
        return false;
    a->exponent = b->exponent = finer;
    return true;
}

static Decimal with_sign(bool negative, Magnitude magnitude, int exponent) {
    return (Decimal){negative ? -(Coefficient)magnitude : (Coefficient)magnitude, exponent};
}

Decimal decimal_reduce(Decimal number) {
    if (number.coefficient == 0)
        return decimal_of(0);
    for (; !decimal_is_small(number); number.coefficient /= 10, number.exponent++)
        if (number.coefficient % 10 != 0)
            return number;
    int64_t small = (int64_t)number.coefficient;
    for (; small % 10000 == 0; small /= 10000)
        number.exponent += 4;
    for (; small % 10 == 0; small /= 10)
        number.exponent++;
    return (Decimal){small, number.exponent};
}

bool decimal_in_range(Decimal number) {
    return abs(number.exponent) <= DECIMAL_MAX_EXPONENT - DECIMAL_DIGITS || number.coefficient == 0 ||
           abs(decimal_leading_exponent(number)) <= DECIMAL_MAX_EXPONENT;
}

int decimal_compare(Decimal a, Decimal b) {
    if (align(&a, &b))
        return ORDER_OF(a.coefficient, b.coefficient);
    return a.exponent > b.exponent ? ORDER_OF(a.coefficient, 0) : ORDER_OF(0, b.coefficient);
}

Decimal decimal_negate(Decimal number) {
    return (Decimal){-number.coefficient, number.exponent};
}

bool decimal_try_add(Decimal *sum, Decimal number) {
    Decimal total = *sum;
    if (!align(&total, &number) || __builtin_add_overflow(total.coefficient, number.coefficient, &total.coefficient) ||
        !fits(total.coefficient, DECIMAL_DIGITS))
        return false;
    *sum = total;
    return true;
}

static Decimal through_wide(void (*operate)(Wide *, const Wide *), Decimal a, Decimal b) {
    Wide result = wide_of(a), operand = wide_of(b);
    operate(&result, &operand);
    return wide_round(&result, DECIMAL_DIGITS);
}

Decimal decimal_add(Decimal a, Decimal b) {
    return LIKELY(decimal_try_add(&a, b)) ? a : through_wide(wide_add, a, b);
}

Decimal decimal_subtract(Decimal a, Decimal b) {
    return decimal_add(a, decimal_negate(b));
}

Decimal decimal_multiply(Decimal a, Decimal b) {
    if (UNLIKELY(!decimal_is_small(a) || !decimal_is_small(b)))
        return through_wide(wide_multiply, a, b);
    // 2^126 has 38 digits. A zero must lose its exponent, which no check of the range would stop from growing.
    Coefficient product = (Coefficient)(int64_t)a.coefficient * (int64_t)b.coefficient;
    return (Decimal){product, product ? a.exponent + b.exponent : 0};
}

static void multiply_modulo(Natural *product, const Natural *factor, const Natural *modulus) {
    natural_multiply(product, factor);
    natural_divide(product, modulus);
}

// magnitude * 10^zeros % divisor, by repeated squaring.
static Magnitude scaled_remainder(Magnitude magnitude, int zeros, Magnitude divisor) {
    Natural remainder, power, modulus;
    natural_set(&remainder, magnitude);
    natural_set(&power, 10);
    natural_set(&modulus, divisor);
    for (; zeros > 0; zeros /= 2) {
        if (zeros % 2 == 1)
            multiply_modulo(&remainder, &power, &modulus);
        multiply_modulo(&power, &power, &modulus);
    }
    return natural_magnitude(&remainder);
}

bool decimal_remainder(Decimal a, Decimal b, Decimal *out) {
    if (b.coefficient == 0)
        return false;
    if (align(&a, &b))
        *out = (Decimal){a.coefficient % b.coefficient, a.exponent};
    else if (a.exponent < b.exponent)
        *out = a;
    else
        *out = with_sign(a.coefficient < 0,
                         scaled_remainder(decimal_magnitude(a), a.exponent - b.exponent, decimal_magnitude(b)),
                         b.exponent);
    return true;
}

// The usual quotient, of 64-bit coefficients and rounded to 17 digits, takes one machine division.
static Decimal divide_small(Decimal a, Decimal b) {
    uint64_t dividend = (uint64_t)decimal_magnitude(a), divisor = (uint64_t)decimal_magnitude(b);
    int shift = DECIMAL_QUOTIENT_DIGITS + 1 + count_digits(divisor) - count_digits(dividend);
    Magnitude scaled = dividend * (Magnitude)powers_of_ten[shift];
    uint64_t quotient = (uint64_t)(scaled / divisor);
    bool exact = (Magnitude)quotient * divisor == scaled;

    int excess = quotient < (uint64_t)powers_of_ten[DECIMAL_QUOTIENT_DIGITS + 1] ? 1 : 2;
    uint64_t unit = (uint64_t)powers_of_ten[excess], kept = quotient / unit, dropped = quotient % unit;
    kept += dropped > unit / 2 || (dropped == unit / 2 && (!exact || kept % 2 == 1));
    bool negative = (a.coefficient < 0) != (b.coefficient < 0);
    return decimal_reduce(with_sign(negative, kept, a.exponent - b.exponent - shift + excess));
}

bool decimal_divide(Decimal a, Decimal b, Decimal *out) {
    if (b.coefficient == 0)
        return false;
    int most_digits = quotient_digits(decimal_leading_exponent(a) - decimal_leading_exponent(b));
    if (LIKELY(decimal_is_small(a) && decimal_is_small(b) && most_digits == DECIMAL_QUOTIENT_DIGITS)) {
        *out = divide_small(a, b);
        return true;
    }
    Wide quotient = wide_of(a), divisor = wide_of(b);
    wide_divide(&quotient, &divisor, most_digits + 1);
    *out = wide_round_quotient(&quotient);
    return true;
}

static bool rounds_away(Rounding rounding, bool negative, Magnitude dropped, Magnitude unit) {
    if (rounding == ROUND_HALF_AWAY)
        return dropped >= unit / 2;
    return dropped > 0 && rounding == (negative ? ROUND_FLOOR : ROUND_CEILING);
}

Decimal decimal_round(Decimal number, int places, Rounding rounding) {
    int exponent = -GREATER(LESSER(places, FAR_EXPONENT), -FAR_EXPONENT), excess = exponent - number.exponent;
    if (excess <= 0)
        return number;
    // Past 38 digits nothing is kept and what is dropped is under a half, as it is for the greatest Magnitude.
    Magnitude unit = excess > DECIMAL_DIGITS ? ~(Magnitude)0 : (Magnitude)powers_of_ten[excess];
    Magnitude magnitude = decimal_magnitude(number), kept = magnitude / unit;
    kept += rounds_away(rounding, number.coefficient < 0, magnitude - kept * unit, unit);
    return with_sign(number.coefficient < 0, kept, kept ? exponent : 0);
}

bool decimal_to_integer(Decimal number, int64_t *out) {
    if (number.exponent < 0)
        number = decimal_reduce(number);
    if (number.exponent < 0 || !scale_up(&number.coefficient, number.exponent) || !decimal_is_small(number))
        return false;
    *out = (int64_t)number.coefficient;
    return true;
}

bool decimal_scaled(Decimal number, int scale, Coefficient *out) {
    number.exponent += scale;
    number = decimal_round(number, 0, ROUND_FLOOR);
    *out = number.coefficient;
    return scale_up(out, number.exponent);
}

void decimal_save(Bytes *out, Decimal number) {
    number = decimal_reduce(number);
    put_signed(out, number.coefficient);
    put_signed(out, number.exponent);
}

Coefficient take_within(Decoder *in, Coefficient most) {
    Coefficient number = take_signed(in);
    in->failed |= number > most || number < -most;
    return in->failed ? 0 : number;
}

Decimal decimal_load(Decoder *in) {
    Coefficient coefficient = take_within(in, powers_of_ten[DECIMAL_DIGITS] - 1);
    return (Decimal){coefficient, (int32_t)take_within(in, FAR_EXPONENT)};
}
