// The one form of a number that equal numbers share, and saving it in that form.
#include "number/decimal.h"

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

// A saved exponent has this added once for each step of inaccuracy, so an exact number takes no byte more.
enum { ACCURACY_STEP = 100000 };

Decimal decimal_reduce(Decimal number) {
    if (number.coefficient == 0)
        return decimal_derived(decimal_of(0), number);
    for (; !decimal_is_small(number); number.coefficient /= 10, number.exponent++)
        if (number.coefficient % 10 != 0)
            return number;
    int64_t small = (int64_t)number.coefficient;
    for (; small % 10000 == 0; small /= 10000)
        number.exponent += 4;
    for (; small % 10 == 0; small /= 10)
        number.exponent++;
    number.coefficient = small;
    return number;
}

Decimal decimal_as_quotient(Decimal number) {
    number = decimal_reduce(number);
    if (number.accuracy != DECIMAL_EXACT ||
        count_digits(decimal_magnitude(number)) > written_digits(decimal_leading_exponent(number)))
        number.accuracy = DECIMAL_APPROXIMATE;
    return number;
}

void decimal_save(Bytes *out, Decimal number) {
    number = decimal_reduce(number);
    put_signed(out, number.coefficient);
    put_signed(out, number.exponent + (int)number.accuracy * ACCURACY_STEP);
}

Coefficient take_within(Decoder *in, Coefficient most) {
    Coefficient number = take_signed(in);
    in->failed |= number > most || number < -most;
    return in->failed ? 0 : number;
}

Decimal decimal_load(Decoder *in) {
    Coefficient coefficient = take_within(in, powers_of_ten[DECIMAL_DIGITS] - 1);
    int saved = (int)take_within(in, DECIMAL_APPROXIMATE * ACCURACY_STEP + FAR_EXPONENT);
    int accuracy = (GREATER(saved, 0) + FAR_EXPONENT) / ACCURACY_STEP, exponent = saved - accuracy * ACCURACY_STEP;
    in->failed |= exponent < -FAR_EXPONENT || exponent > FAR_EXPONENT;
    return in->failed ? decimal_of(0) : (Decimal){coefficient, exponent, (Accuracy)accuracy};
}
