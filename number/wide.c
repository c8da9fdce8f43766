// Floating point over Natural. No operand is ever shifted further than the digits that a result keeps, so no cost
// follows the size of an exponent.
#include "number/wide.h"

#include <stdlib.h>

_Static_assert(2 * WIDE_DIGITS + 2 * LIMB_DIGITS < NATURAL_LIMBS * LIMB_DIGITS,
               "a product must fit, with room to carry");

// Room for a sum of squares of numbers in range.
enum { MAX_SAVED_EXPONENT = 3 * DECIMAL_MAX_EXPONENT };

Wide wide_of(Decimal number) {
    Wide wide = {.exponent = number.exponent, .negative = number.coefficient < 0};
    natural_set(&wide.coefficient, decimal_magnitude(number));
    return wide;
}

static void show_inexact(Natural *coefficient) {
    if (coefficient->size == 0)
        natural_set(coefficient, 1);
    else if (coefficient->limbs[0] % 5 == 0)
        coefficient->limbs[0]++;
}

static void set_exponent(Wide *number, int exponent) {
    if (!natural_shift(&number->coefficient, number->exponent - exponent))
        show_inexact(&number->coefficient);
    number->exponent = exponent;
}

static void cut_to_width(Wide *number) {
    int excess = natural_digits(&number->coefficient) - WIDE_DIGITS;
    if (excess > 0)
        set_exponent(number, number->exponent + excess);
}

void wide_add(Wide *sum, const Wide *addend) {
    if (wide_is_zero(addend))
        return;
    Wide other = *addend;
    if (wide_is_zero(sum)) {
        *sum = other;
        return;
    }
    int leading = GREATER(wide_leading_exponent(sum), wide_leading_exponent(&other));
    int exponent = GREATER(LESSER(sum->exponent, other.exponent), leading - 2 * WIDE_DIGITS);
    set_exponent(sum, exponent);
    set_exponent(&other, exponent);
    if (sum->negative == other.negative) {
        natural_add(&sum->coefficient, &other.coefficient);
    } else if (natural_compare(&sum->coefficient, &other.coefficient) >= 0) {
        natural_subtract(&sum->coefficient, &other.coefficient);
    } else {
        natural_subtract(&other.coefficient, &sum->coefficient);
        *sum = other;
    }
    cut_to_width(sum);
}

void wide_multiply(Wide *product, const Wide *factor) {
    natural_multiply(&product->coefficient, &factor->coefficient);
    product->exponent += factor->exponent;
    product->negative = product->negative != factor->negative;
    cut_to_width(product);
}

void wide_divide(Wide *quotient, const Wide *divisor, int digits) {
    Natural remainder = quotient->coefficient;
    int shift = GREATER(digits + natural_digits(&divisor->coefficient) - natural_digits(&remainder), 0);
    natural_shift(&remainder, shift);
    quotient->coefficient = natural_divide(&remainder, &divisor->coefficient);
    quotient->exponent -= divisor->exponent + shift;
    quotient->negative = quotient->negative != divisor->negative;
    if (remainder.size > 0)
        show_inexact(&quotient->coefficient);
}

void wide_sqrt(Wide *number, int digits) {
    if (wide_is_zero(number))
        return;
    int exponent = wide_leading_exponent(number) + 1 - 2 * digits;
    exponent -= abs(exponent % 2);
    bool exact = natural_shift(&number->coefficient, number->exponent - exponent);
    exact &= natural_sqrt(&number->coefficient);
    number->exponent = exponent / 2;
    if (!exact)
        show_inexact(&number->coefficient);
}

Decimal wide_round(const Wide *number, int digits) {
    if (wide_is_zero(number))
        return decimal_of(0);
    Natural kept = number->coefficient;
    int excess = GREATER(natural_digits(&kept) - digits, 0);
    bool rounds_up = false, exact = true;
    if (excess > 0) {
        exact = natural_shift(&kept, 1 - excess);
        uint32_t next_digit = natural_divide_small(&kept, 10);
        rounds_up = next_digit > 5 || (next_digit == 5 && (!exact || kept.limbs[0] % 2 == 1));
        exact &= next_digit == 0;
    }
    Decimal rounded = decimal_from((Coefficient)natural_magnitude(&kept) + rounds_up, number->exponent + excess);
    if (rounded.coefficient == powers_of_ten[DECIMAL_DIGITS])
        rounded = decimal_from(1, rounded.exponent + DECIMAL_DIGITS);
    rounded.accuracy = exact ? DECIMAL_EXACT : DECIMAL_ROUNDED;
    return number->negative ? decimal_negate(rounded) : rounded;
}

Decimal wide_round_quotient(const Wide *number) {
    return decimal_as_quotient(wide_round(number, DECIMAL_DIGITS));
}

static int count_trailing_zeros(const Natural *coefficient) {
    int index = 0;
    while (coefficient->limbs[index] == 0)
        index++;
    return index * LIMB_DIGITS + decimal_reduce(decimal_of(coefficient->limbs[index])).exponent;
}

void wide_save(Bytes *out, const Wide *number) {
    Wide reduced = {0};
    if (!wide_is_zero(number)) {
        reduced = *number;
        set_exponent(&reduced, reduced.exponent + count_trailing_zeros(&reduced.coefficient));
    }
    put_signed(out, reduced.negative ? -reduced.coefficient.size : reduced.coefficient.size);
    for (int i = 0; i < reduced.coefficient.size; i++)
        put_unsigned(out, reduced.coefficient.limbs[i]);
    put_signed(out, reduced.exponent);
}

Wide wide_load(Decoder *in) {
    int size = (int)take_within(in, WIDE_DIGITS / LIMB_DIGITS);
    Wide number = {.coefficient.size = abs(size), .negative = size < 0};
    for (int i = 0; i < abs(size); i++)
        number.coefficient.limbs[i] = (uint32_t)take_at_most(in, LIMB_BASE - 1);
    number.exponent = (int32_t)take_within(in, MAX_SAVED_EXPONENT);
    in->failed |= size != 0 && number.coefficient.limbs[abs(size) - 1] == 0;
    return in->failed ? (Wide){0} : number;
}
