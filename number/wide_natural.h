// Whole numbers from 0 up, of a few hundred digits. The caller sees to it that results fit.
#pragma once

#include "number/decimal.h"

enum { LIMB_DIGITS = 9, LIMB_BASE = 1000000000, NATURAL_LIMBS = 43 };

// The least significant limb is first, and the last in use is never 0. Zero when zeroed.
typedef struct {
    int size;
    uint32_t limbs[NATURAL_LIMBS];
} Natural;

void natural_set(Natural *number, Magnitude magnitude);

// Of a number with at most 38 digits.
Magnitude natural_magnitude(const Natural *number);

int natural_digits(const Natural *number);
int natural_compare(const Natural *a, const Natural *b);

// These change their first argument. A subtrahend must not be the greater, and `small` is from 1 to LIMB_BASE.
void natural_add(Natural *sum, const Natural *addend);
void natural_subtract(Natural *difference, const Natural *subtrahend);
void natural_multiply(Natural *product, const Natural *factor);
uint32_t natural_divide_small(Natural *quotient, uint32_t small); // gives the remainder

// Appends zeros, or for negative `digits` drops so many from the end. False if one of those was not 0.
bool natural_shift(Natural *number, int digits);

// Gives the quotient, and leaves the remainder in `dividend`. The divisor must not be zero.
Natural natural_divide(Natural *dividend, const Natural *divisor);

// Replaces a number other than zero by its square root, rounded down. False if that is not exact.
bool natural_sqrt(Natural *number);
