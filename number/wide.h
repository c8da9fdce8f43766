// Decimal numbers of 180 digits, for results on the way to a Decimal that is rounded only once.
//
// A result that needs more digits is cut short, and then never ends in 0 or 5. So it cannot pass for an exact result
// or a tie, and rounding it to fewer digits gives what rounding the true one would.
#pragma once

#include "number/wide_natural.h"

enum { WIDE_DIGITS = 180 };

// Zero when zeroed.
typedef struct {
    Natural coefficient;
    int32_t exponent;
    bool negative;
} Wide;

Wide wide_of(Decimal number);

static inline bool wide_is_zero(const Wide *number) {
    return number->coefficient.size == 0;
}

static inline int wide_leading_exponent(const Wide *number) {
    return number->exponent + natural_digits(&number->coefficient) - 1;
}

// These change their first argument, which the second may be too. Quotients and roots get at least `digits` digits,
// up to half of WIDE_DIGITS. A divisor must not be zero, nor a radicand negative.
void wide_add(Wide *sum, const Wide *addend);
void wide_multiply(Wide *product, const Wide *factor);
void wide_divide(Wide *quotient, const Wide *divisor, int digits);
void wide_sqrt(Wide *number, int digits);

// To at most DECIMAL_DIGITS digits, halves to even.
Decimal wide_round(const Wide *number, int digits);

// The same for a quotient, root or logarithm, which may come out approximate.
Decimal wide_round_quotient(const Wide *number);

// Equal numbers save as equal bytes.
void wide_save(Bytes *out, const Wide *number);
Wide wide_load(Decoder *in);
