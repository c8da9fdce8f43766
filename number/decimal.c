// Each operation first tries machine integers, which serve nearly all real data, and otherwise goes through
// number/wide.h. Both ways give the exact result, rounded once, so it never matters which form a number has.
#include "number/decimal.h"

#include "number/wide.h"

#include <stdlib.h>

// Even after a sum of very many approximate numbers, their errors have not reached so many leading digits. In a
// number with a long whole part, so many places after the point are trusted too.
enum { TRUSTED_DIGITS = 25, TRUSTED_PLACES = 3 };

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
    return decimal_from(negative ? -(Coefficient)magnitude : (Coefficient)magnitude, exponent);
}

// Drops up to 38 digits from the end, halves to even.
static Decimal drop_digits(Decimal number, int count) {
    if (count <= 0)
        return number;
    Magnitude magnitude = decimal_magnitude(number), unit = (Magnitude)powers_of_ten[count];
    Magnitude kept = magnitude / unit, dropped = magnitude - kept * unit;
    kept += dropped > unit / 2 || (dropped == unit / 2 && kept % 2 == 1);
    return decimal_derived(with_sign(number.coefficient < 0, kept, number.exponent + count), number);
}

static Decimal keep_digits(Decimal number, int count) {
    return drop_digits(number, count_digits(decimal_magnitude(number)) - count);
}

bool decimal_has_lost_digits(Decimal number) {
    if (number.accuracy == DECIMAL_APPROXIMATE)
        return number.coefficient != 0 && decimal_leading_exponent(number) >= DECIMAL_DIGITS;
    return number.accuracy == DECIMAL_ROUNDED;
}

Decimal decimal_as_written(Decimal number) {
    if (LIKELY(number.accuracy != DECIMAL_APPROXIMATE))
        return number;
    number = keep_digits(number, written_digits(decimal_leading_exponent(number)));
    number.accuracy = decimal_has_lost_digits(number) ? DECIMAL_ROUNDED : DECIMAL_EXACT;
    return number;
}

// For operations that jump at round numbers, such as floor: 99.99...9 becomes 100. The written digits would be too few,
// since they turn 1719835200.999999999, a count of nanoseconds divided by 1e9, into the next second.
static Decimal without_error(Decimal number) {
    if (LIKELY(number.accuracy != DECIMAL_APPROXIMATE))
        return number;
    return keep_digits(number, GREATER(TRUSTED_DIGITS, decimal_leading_exponent(number) + 1 + TRUSTED_PLACES));
}

bool decimal_in_range(Decimal number) {
    return abs(number.exponent) <= DECIMAL_MAX_EXPONENT - DECIMAL_DIGITS || number.coefficient == 0 ||
           abs(decimal_leading_exponent(number)) <= DECIMAL_MAX_EXPONENT;
}

int decimal_compare_all_digits(Decimal a, Decimal b) {
    if (align(&a, &b))
        return ORDER_OF(a.coefficient, b.coefficient);
    return a.exponent > b.exponent ? ORDER_OF(a.coefficient, 0) : ORDER_OF(0, b.coefficient);
}

int decimal_compare(Decimal a, Decimal b) {
    return decimal_compare_all_digits(decimal_as_written(a), decimal_as_written(b));
}

bool decimal_try_add(Decimal *sum, Decimal number) {
    Decimal total = *sum;
    if (!align(&total, &number) || __builtin_add_overflow(total.coefficient, number.coefficient, &total.coefficient) ||
        !fits(total.coefficient, DECIMAL_DIGITS))
        return false;
    *sum = decimal_derived(total, number);
    return true;
}

static Decimal through_wide(void (*operate)(Wide *, const Wide *), Decimal a, Decimal b) {
    Wide result = wide_of(a), operand = wide_of(b);
    operate(&result, &operand);
    return decimal_derived(decimal_derived(wide_round(&result, DECIMAL_DIGITS), a), b);
}

static bool either_is_approximate(Decimal a, Decimal b) {
    return a.accuracy == DECIMAL_APPROXIMATE || b.accuracy == DECIMAL_APPROXIMATE;
}

// Rounds away the digits below the place 10^exponent.
static Decimal no_finer_than(Decimal number, int exponent) {
    return exponent - number.exponent > DECIMAL_DIGITS ? decimal_derived(decimal_from(0, exponent), number)
                                                       : drop_digits(number, exponent - number.exponent);
}

// The 38th digit is not written, so both terms are cut to leave room for a carry and added as machine integers.
// If they cancel down to their errors, the sum is 0: 1 / 3 * 3 - 1 must not be -1e-38.
static Decimal add_approximate(Decimal a, Decimal b) {
    if (a.coefficient == 0 || b.coefficient == 0)
        return a.coefficient ? decimal_derived(a, b) : decimal_derived(b, a);
    int leading = GREATER(decimal_leading_exponent(a), decimal_leading_exponent(b));
    int finest = leading + 2 - DECIMAL_DIGITS;
    Decimal sum = no_finer_than(a, finest);
    if (leading >= DECIMAL_QUOTIENT_DIGITS || !decimal_try_add(&sum, no_finer_than(b, finest)))
        sum = through_wide(wide_add, a, b);
    if (sum.coefficient == 0 || decimal_leading_exponent(sum) < LESSER(leading - TRUSTED_DIGITS, -TRUSTED_PLACES))
        return decimal_derived(decimal_of(0), sum);
    return sum;
}

Decimal decimal_add(Decimal a, Decimal b) {
    if (UNLIKELY(either_is_approximate(a, b)))
        return add_approximate(a, b);
    return LIKELY(decimal_try_add(&a, b)) ? a : through_wide(wide_add, a, b);
}

Decimal decimal_subtract(Decimal a, Decimal b) {
    return decimal_add(a, decimal_negate(b));
}

// The long factor is split so that neither part overflows when it is multiplied. The last digit may be one too low.
static Decimal multiply_approximate(Decimal long_factor, Decimal factor) {
    Magnitude magnitude = decimal_magnitude(long_factor), times = decimal_magnitude(factor);
    int dropped = GREATER(count_digits(magnitude) + count_digits(times) - DECIMAL_DIGITS, 0);
    Magnitude unit = (Magnitude)powers_of_ten[dropped], high = magnitude / unit, low = magnitude - high * unit;
    Decimal product = with_sign((long_factor.coefficient < 0) != (factor.coefficient < 0),
                                high * times + low * times / unit, long_factor.exponent + factor.exponent + dropped);
    return decimal_derived(times ? product : decimal_of(0), (Decimal){.accuracy = DECIMAL_APPROXIMATE});
}

Decimal decimal_multiply(Decimal a, Decimal b) {
    if (LIKELY(decimal_is_small(a) && decimal_is_small(b))) {
        // 2^126 has 38 digits. A zero must lose its exponent, which no check of the range would stop from growing.
        Coefficient product = (Coefficient)(int64_t)a.coefficient * (int64_t)b.coefficient;
        return (Decimal){product, product ? a.exponent + b.exponent : 0, GREATER(a.accuracy, b.accuracy)};
    }
    if (either_is_approximate(a, b) && decimal_is_small(a) != decimal_is_small(b) &&
        decimal_leading_exponent(a) + decimal_leading_exponent(b) < TRUSTED_DIGITS)
        return decimal_is_small(b) ? multiply_approximate(a, b) : multiply_approximate(b, a);
    return through_wide(wide_multiply, a, b);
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
    a = without_error(a);
    b = without_error(b);
    if (b.coefficient == 0)
        return false;
    if (align(&a, &b))
        *out = decimal_from(a.coefficient % b.coefficient, a.exponent);
    else if (a.exponent < b.exponent)
        *out = a;
    else
        *out = with_sign(a.coefficient < 0,
                         scaled_remainder(decimal_magnitude(a), a.exponent - b.exponent, decimal_magnitude(b)),
                         b.exponent);
    *out = decimal_derived(decimal_derived(*out, a), b);
    return true;
}

// Long division of 64-bit coefficients. The first step gives 18 or 19 digits, and is the only one if it comes out even.
static Decimal divide_small(Decimal a, Decimal b) {
    enum { STEP_DIGITS = DECIMAL_DIGITS / 2 };
    uint64_t dividend = (uint64_t)decimal_magnitude(a), divisor = (uint64_t)decimal_magnitude(b);
    int shift = STEP_DIGITS - 1 + count_digits(divisor) - count_digits(dividend);
    Magnitude rest = dividend * (Magnitude)powers_of_ten[shift], quotient = rest / divisor;
    rest -= quotient * divisor;
    for (int lacking; rest > 0 && (lacking = DECIMAL_DIGITS - count_digits(quotient)) > 0;) {
        int step = LESSER(lacking, STEP_DIGITS);
        rest *= (Magnitude)powers_of_ten[step];
        Magnitude digits = rest / divisor;
        rest -= digits * divisor;
        quotient = quotient * (Magnitude)powers_of_ten[step] + digits;
        shift += step;
    }
    quotient += 2 * rest > divisor || (2 * rest == divisor && quotient % 2 == 1);
    Decimal result = with_sign((a.coefficient < 0) != (b.coefficient < 0), quotient, a.exponent - b.exponent - shift);
    result.accuracy = rest > 0 ? DECIMAL_APPROXIMATE : DECIMAL_EXACT;
    return rest > 0 ? result : decimal_as_quotient(result);
}

bool decimal_divide(Decimal a, Decimal b, Decimal *out) {
    if (b.coefficient == 0)
        return false;
    if (LIKELY(decimal_is_small(a) && decimal_is_small(b))) {
        *out = divide_small(a, b);
    } else {
        Wide quotient = wide_of(a), divisor = wide_of(b);
        wide_divide(&quotient, &divisor, DECIMAL_DIGITS + 1);
        *out = wide_round_quotient(&quotient);
    }
    *out = decimal_derived(decimal_derived(*out, a), b);
    return true;
}

static bool rounds_away(Rounding rounding, bool negative, Magnitude dropped, Magnitude unit) {
    if (rounding == ROUND_HALF_AWAY)
        return dropped >= unit / 2;
    return dropped > 0 && rounding == (negative ? ROUND_FLOOR : ROUND_CEILING);
}

Decimal decimal_round(Decimal number, int places, Rounding rounding) {
    number = without_error(number);
    int exponent = -GREATER(LESSER(places, FAR_EXPONENT), -FAR_EXPONENT), excess = exponent - number.exponent;
    if (excess <= 0)
        return decimal_as_written(number);
    // Past 38 digits nothing is kept and what is dropped is under a half, as it is for the greatest Magnitude.
    Magnitude unit = excess > DECIMAL_DIGITS ? ~(Magnitude)0 : (Magnitude)powers_of_ten[excess];
    Magnitude magnitude = decimal_magnitude(number), kept = magnitude / unit;
    kept += rounds_away(rounding, number.coefficient < 0, magnitude - kept * unit, unit);
    Decimal rounded = with_sign(number.coefficient < 0, kept, kept ? exponent : 0);
    return number.accuracy == DECIMAL_APPROXIMATE ? decimal_as_written(decimal_derived(rounded, number)) : rounded;
}

bool decimal_to_integer(Decimal number, int64_t *out) {
    number = decimal_as_written(number);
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
