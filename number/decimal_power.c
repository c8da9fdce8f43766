// Roots, logarithms and powers. The C library's differ in their last digits from one system to the next, so these are
// series in whole numbers, carried at least 7 digits further than the result.
#include "number/wide.h"

#include <stdlib.h>

// Working precisions, in whole limbs: for a logarithm, and for a power, which magnifies the error of one.
enum { USUAL_DIGITS = 5 * LIMB_DIGITS, PRECISE_DIGITS = 7 * LIMB_DIGITS };

static const Wide log_of_2 = {
    {7, {120680009, 360255254, 75500134, 458176568, 417232121, 559945309, 693147180}}, -PRECISE_DIGITS, false};
static const Wide log_of_10 = {
    {8, {33327901, 628772976, 601101488, 684364207, 17991454, 994045684, 302585092, 2}}, -PRECISE_DIGITS, false};

bool decimal_sqrt(Decimal number, Decimal *out) {
    if (number.coefficient < 0)
        return false;
    Wide root = wide_of(number);
    wide_sqrt(&root, DECIMAL_DIGITS + 1);
    *out = decimal_derived(wide_round_quotient(&root), number);
    return true;
}

static void add_multiple(Wide *sum, const Wide *addend, int times) {
    Wide multiple = wide_of(decimal_of(times));
    wide_multiply(&multiple, addend);
    wide_add(sum, &multiple);
}

// The series are summed in fixed point: a Natural stands for itself divided by 10^places. This drops the sign.
static Natural fixed_point(Wide number, int places) {
    natural_shift(&number.coefficient, number.exponent + places);
    return number.coefficient;
}

static void multiply_fixed(Natural *product, const Natural *factor, int places) {
    natural_multiply(product, factor);
    natural_shift(product, -places);
}

// log x = 2z (1 + z^2/3 + z^4/5 + ...), where z = (x - 1) / (x + 1). Only the sum is in fixed point, so the result
// has all its digits however near x is to 1.
static Wide log_near_one(const Wide *x, int digits) {
    Wide one = wide_of(decimal_of(1)), z = wide_of(decimal_of(-1)), divisor = one;
    wide_add(&z, x);
    wide_add(&divisor, x);
    wide_divide(&z, &divisor, digits);

    Natural square = fixed_point(z, digits), power = fixed_point(wide_of(decimal_of(2)), digits);
    multiply_fixed(&square, &square, digits);
    Wide sum = {.exponent = -digits};
    for (uint32_t odd = 1; power.size > 0; odd += 2) {
        Natural term = power;
        natural_divide_small(&term, odd);
        natural_add(&sum.coefficient, &term);
        multiply_fixed(&power, &square, digits);
    }
    wide_multiply(&sum, &z);
    return sum;
}

// Of a positive number, which is split into x * 10^tens / 2^doublings with x from 0.7 to 1.4.
static Wide natural_log(Decimal number, int digits) {
    static const Decimal least = {7, -1, DECIMAL_EXACT};
    int tens = decimal_leading_exponent(number), doublings = 0;
    number.exponent -= tens;
    if (decimal_compare_all_digits(number, decimal_from(14, -1)) >= 0) {
        number.exponent--;
        tens++;
    }
    while (decimal_compare_all_digits(decimal_multiply(number, decimal_of(1 << doublings)), least) < 0)
        doublings++;
    Wide x = wide_of(number), factor = wide_of(decimal_of(1 << doublings));
    wide_multiply(&x, &factor);

    Wide log = log_near_one(&x, digits);
    add_multiple(&log, &log_of_10, tens);
    add_multiple(&log, &log_of_2, -doublings);
    return log;
}

bool decimal_log(Decimal number, Decimal *out) {
    if (number.coefficient <= 0)
        return false;
    // Next to 1 the error of an approximate number would be all of the result, and their difference is then 0.
    bool is_one = decimal_subtract(number, decimal_of(1)).coefficient == 0;
    Wide log = is_one ? (Wide){0} : natural_log(number, USUAL_DIGITS);
    *out = decimal_derived(wide_round_quotient(&log), number);
    return true;
}

// e^x = 10^tens (1 + r + r^2/2! + ...), where r = x - tens log 10 is kept positive. False if that is far out of range.
static bool exponential(Wide x, Wide *out) {
    Wide ratio = x;
    wide_divide(&ratio, &log_of_10, LIMB_DIGITS);
    Coefficient tens;
    if (!decimal_scaled(wide_round(&ratio, LIMB_DIGITS), 0, &tens) || tens > 2 * (Coefficient)DECIMAL_MAX_EXPONENT ||
        tens < -2 * (Coefficient)DECIMAL_MAX_EXPONENT)
        return false;
    tens--; // the ratio may have been rounded up
    add_multiple(&x, &log_of_10, -(int)tens);

    Natural rest = fixed_point(x, PRECISE_DIGITS), term = fixed_point(wide_of(decimal_of(1)), PRECISE_DIGITS);
    *out = (Wide){.exponent = (int)tens - PRECISE_DIGITS};
    for (uint32_t index = 1; term.size > 0; index++) {
        natural_add(&out->coefficient, &term);
        multiply_fixed(&term, &rest, PRECISE_DIGITS);
        natural_divide_small(&term, index);
    }
    return true;
}

static bool power_by_logarithm(Decimal base, Decimal exponent, Wide *out) {
    Wide log = natural_log(base, PRECISE_DIGITS), factor = wide_of(exponent);
    wide_multiply(&log, &factor);
    return exponential(log, out);
}

// False as soon as the result is sure to be out of range.
static bool power_by_squaring(Decimal base, int64_t exponent, Wide *out) {
    uint64_t times = (uint64_t)decimal_magnitude(decimal_of(exponent));
    Wide factor = wide_of(base), power = factor;
    for (int bit = 62 - __builtin_clzll(times); bit >= 0; bit--) {
        wide_multiply(&power, &power);
        if (times >> bit & 1)
            wide_multiply(&power, &factor);
        if (abs(wide_leading_exponent(&power)) > 2 * DECIMAL_MAX_EXPONENT)
            return false;
    }
    *out = exponent > 0 ? power : wide_of(decimal_of(1));
    if (exponent < 0)
        wide_divide(out, &power, DECIMAL_DIGITS + 1);
    return true;
}

bool decimal_power(Decimal base, Decimal exponent, Decimal *out) {
    if (base.coefficient == 0 || exponent.coefficient == 0) {
        *out = decimal_of(exponent.coefficient == 0);
        return exponent.coefficient >= 0;
    }
    int64_t times;
    bool has_few_factors = decimal_to_integer(exponent, &times);
    exponent = decimal_reduce(has_few_factors ? decimal_of(times) : exponent);
    bool whole = exponent.exponent >= 0, odd = exponent.exponent == 0 && exponent.coefficient % 2 != 0;
    if (base.coefficient < 0 && !whole)
        return false;

    Decimal positive = decimal_reduce(base.coefficient < 0 ? decimal_negate(base) : base);
    Wide power;
    if (!(has_few_factors ? power_by_squaring(positive, times, &power)
                          : power_by_logarithm(positive, exponent, &power)))
        return false;
    power.negative = base.coefficient < 0 && odd;
    *out = whole && exponent.coefficient > 0 ? wide_round(&power, DECIMAL_DIGITS) : wide_round_quotient(&power);
    *out = decimal_derived(*out, base);
    return decimal_in_range(*out);
}
