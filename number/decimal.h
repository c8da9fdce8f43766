// Decimal numbers of 38 significant digits. Results that need more are rounded, halves to even.
//
// A quotient, root or logarithm that does not end within 17 digits is *approximate*, and so is all that is computed
// from it. Such a number keeps 38 digits for further arithmetic, but is written and compared with 17, or with those of
// its whole part if they are more. So the error of 1 / 3 never shows in 1 / 3 * 3.
#pragma once

#include "base/bytes.h"
#include "base/codec.h"

#include <stdint.h>

enum {
    DECIMAL_DIGITS = 38,
    DECIMAL_QUOTIENT_DIGITS = 17,
    DECIMAL_MAX_EXPONENT = 9999, // of the leading digit, either way
};

typedef __int128 Coefficient __attribute__((aligned(8)));
typedef unsigned __int128 Magnitude;

// A result is no more accurate than its operands.
typedef enum {
    DECIMAL_EXACT,
    DECIMAL_ROUNDED, // it had more than 38 digits
    DECIMAL_APPROXIMATE,
} Accuracy;

// coefficient * 10^exponent, with |coefficient| < 10^38. Zero when zeroed. One number has many forms: 1.50 and 1.5.
typedef struct {
    Coefficient coefficient;
    int32_t exponent;
    Accuracy accuracy;
} Decimal;

typedef enum { DECIMAL_OK, DECIMAL_NOT_A_NUMBER, DECIMAL_OUT_OF_RANGE } DecimalStatus;

static inline Decimal decimal_from(Coefficient coefficient, int32_t exponent) {
    return (Decimal){coefficient, exponent, DECIMAL_EXACT};
}

static inline Decimal decimal_of(int64_t integer) {
    return decimal_from(integer, 0);
}

static inline Decimal decimal_negate(Decimal number) {
    number.coefficient = -number.coefficient;
    return number;
}

// The result, marked as no more accurate than an operand of it.
static inline Decimal decimal_derived(Decimal result, Decimal operand) {
    result.accuracy = GREATER(result.accuracy, operand.accuracy);
    return result;
}

// An approximate number with the digits that it is written with, and no longer approximate. Any other as it is.
Decimal decimal_as_written(Decimal number);

// Reads text that is wholly a decimal number: JSON's, and also with spaces around it, `+`, leading zeros, `.5` or `5.`.
DecimalStatus decimal_parse(Text text, Decimal *out);

// Plain notation without trailing zeros, or an exponent (1e40, 1.5e-50) where that would take over 38 digits.
void decimal_write(Bytes *out, Decimal number);

// Rounded (halves away from zero) and written with exactly `places` decimals, 0 to DECIMAL_DIGITS. Never "-0.00".
void decimal_write_fixed(Bytes *out, Decimal number, int places);

// Rewrites a valid JSON number so that equal numbers give equal text, and unequal ones do not, however many digits
// they have. It agrees with decimal_write on every number that a Decimal holds exactly.
void decimal_write_canonical(Bytes *out, Text text);

// Orders two texts that decimal_parse accepts, by all of their digits.
int decimal_compare_numerals(Text a, Text b);

// Of such a text, gives the first 38 significant digits, not rounded, and appends the others to `rest`.
Decimal decimal_split_numeral(Text text, Bytes *rest);

// Arithmetic may leave the range of exponents that input has to keep; it stays right for any one operation on numbers
// in range, and for a sum of any length.
bool decimal_in_range(Decimal number);

int decimal_compare(Decimal a, Decimal b);
int decimal_compare_all_digits(Decimal a, Decimal b); // even those that an approximate number is written without
Decimal decimal_add(Decimal a, Decimal b);
Decimal decimal_subtract(Decimal a, Decimal b);
Decimal decimal_multiply(Decimal a, Decimal b);

// These give false where there is no result: division by zero, the root of a negative number, and the like.
// The remainder has the sign of `a`. A power is exact to 38 digits for a whole, non-negative exponent, and false where
// it would be out of range. None uses floating point, so that every CPU and C library gives the same digits.
bool decimal_remainder(Decimal a, Decimal b, Decimal *out);
bool decimal_divide(Decimal a, Decimal b, Decimal *out);
bool decimal_sqrt(Decimal number, Decimal *out);
bool decimal_log(Decimal number, Decimal *out);
bool decimal_power(Decimal base, Decimal exponent, Decimal *out);

typedef enum { ROUND_HALF_AWAY, ROUND_FLOOR, ROUND_CEILING, ROUND_TOWARD_ZERO } Rounding;

// To `places` decimals, which may be negative. The result is never approximate.
Decimal decimal_round(Decimal number, int places, Rounding rounding);

// Whether digits that it lost to rounding would show if it were written in full.
bool decimal_has_lost_digits(Decimal number);

// False unless the number is whole and fits.
bool decimal_to_integer(Decimal number, int64_t *out);

// floor(number * 10^scale). False if that has more than 38 digits.
bool decimal_scaled(Decimal number, int scale, Coefficient *out);

// Equal numbers save as equal bytes.
void decimal_save(Bytes *out, Decimal number);
Decimal decimal_load(Decoder *in);

// What follows is for code that works on coefficients itself.

enum { DECIMAL_SMALL_DIGITS = 18 }; // so many always fit in 64 bits

extern const Coefficient powers_of_ten[DECIMAL_DIGITS + 1];

static inline bool decimal_is_small(Decimal number) {
    return number.coefficient == (int64_t)number.coefficient;
}

static inline Magnitude decimal_magnitude(Decimal number) {
    return (Magnitude)(number.coefficient < 0 ? -number.coefficient : number.coefficient);
}

// Of a magnitude below 10^38. Zero has none.
static inline int count_digits(Magnitude magnitude) {
    uint64_t high = (uint64_t)(magnitude >> 64);
    int bits = high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)magnitude | 1);
    int at_least = bits * 1233 >> 12; // 1233 / 4096 is just under log10(2)
    return at_least + (magnitude >= (Magnitude)powers_of_ten[at_least]);
}

// The exponent of the leading digit of a number other than zero: 2 for 123.4.
static inline int decimal_leading_exponent(Decimal number) {
    return number.exponent + count_digits(decimal_magnitude(number)) - 1;
}

// The digits that an approximate number is written with.
static inline int written_digits(int leading_exponent) {
    return LESSER(GREATER(leading_exponent + 1, DECIMAL_QUOTIENT_DIGITS), DECIMAL_DIGITS);
}

// A quotient, root or logarithm without trailing zeros, and approximate unless it is exact in its written digits.
Decimal decimal_as_quotient(Decimal number);

// The one form whose coefficient does not end in 0. For zero it has the exponent 0.
Decimal decimal_reduce(Decimal number);

// Adds without rounding and keeps the lesser exponent, or changes nothing and gives false.
bool decimal_try_add(Decimal *sum, Decimal number);

// The same in a few instructions, where the sum's exponent is already the lesser and it is far from full. It scales
// even by 1, so that 19.9, 19.99 and 20 all take the same branches.
static inline bool decimal_try_add_small(Decimal *sum, int64_t coefficient, int64_t exponent) {
    uint64_t shift = (uint64_t)(exponent - sum->exponent);
    bool has_room = (uint64_t)(sum->coefficient >> 125) + 1 <= 1; // under 2^125, any such product leaves it 38 digits
    if (UNLIKELY(shift > DECIMAL_SMALL_DIGITS || !has_room))
        return false;
    sum->coefficient += (Coefficient)coefficient * (int64_t)powers_of_ten[shift];
    return true;
}

// decimal_compare, with the usual case inline. That takes no branch on the exponents, which vary at random in data
// such as 19.9, 19.99 and 20.
static inline int decimal_compare_inline(Decimal a, Decimal b) {
    int finer = LESSER(a.exponent, b.exponent), a_shift = a.exponent - finer, b_shift = b.exponent - finer;
    if (UNLIKELY(!decimal_is_small(a) || !decimal_is_small(b) || a_shift + b_shift > DECIMAL_SMALL_DIGITS ||
                 (a.accuracy | b.accuracy)))
        return decimal_compare(a, b);
    Coefficient x = (Coefficient)(int64_t)a.coefficient * (int64_t)powers_of_ten[a_shift];
    Coefficient y = (Coefficient)(int64_t)b.coefficient * (int64_t)powers_of_ten[b_shift];
    return ORDER_OF(x, y);
}

// No sum of numbers in range comes near this exponent, and nothing that is computed from it overflows.
enum { FAR_EXPONENT = 3 * DECIMAL_MAX_EXPONENT };

// What put_signed wrote. Fails if it is further from zero than `most`.
Coefficient take_within(Decoder *in, Coefficient most);
