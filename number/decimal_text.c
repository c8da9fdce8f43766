// Decimal numbers from and to text. Short plain numerals have a loop of their own; any other is first taken apart
// without arithmetic, so that its length and its exponent cost no more than reading them.
#include "base/ascii.h"
#include "number/decimal.h"

#include <stdlib.h>

// A numeral's significant digits are `head` and then `tail`, which had the point between them.
typedef struct {
    bool negative;
    Text head, tail;
    int64_t leading; // the exponent of the first significant digit, before the written exponent is added
    bool exponent_negative;
    Text exponent; // its digits, without leading zeros
} Numeral;

static Text rest_of(Text text, size_t skipped) {
    return (Text){text.data + skipped, text.size - skipped};
}

static bool skip_one_of(Text *text, char one, char other) {
    bool found = text->size > 0 && (text->data[0] == one || text->data[0] == other);
    *text = rest_of(*text, found);
    return found;
}

static void skip_spaces(Text *text) {
    while (skip_one_of(text, ' ', '\t') || skip_one_of(text, '\r', '\n'))
        continue;
}

// True for a minus.
static bool take_sign(Text *text) {
    return skip_one_of(text, '-', '+') && text->data[-1] == '-';
}

static Text take_digits(Text *text) {
    Text digits = {text->data, 0};
    while (digits.size < text->size && is_digit(text->data[digits.size]))
        digits.size++;
    *text = rest_of(*text, digits.size);
    return digits;
}

static Text without_leading_zeros(Text digits) {
    while (digits.size > 0 && digits.data[0] == '0')
        digits = rest_of(digits, 1);
    return digits;
}

static Text without_trailing_zeros(Text digits) {
    while (digits.size > 0 && digits.data[digits.size - 1] == '0')
        digits.size--;
    return digits;
}

static void find_significant_digits(Numeral *numeral, Text whole, Text fraction) {
    Text head = without_leading_zeros(whole), tail = head.size ? fraction : without_leading_zeros(fraction);
    numeral->leading = (int64_t)head.size - 1 - (int64_t)(fraction.size - tail.size);
    numeral->tail = without_trailing_zeros(tail);
    numeral->head = numeral->tail.size ? head : without_trailing_zeros(head);
}

// numeral = space* sign? (digit+ ("." digit*)? | "." digit+) (("e" | "E") sign? digit+)? space*
static bool take_apart(Text text, Numeral *numeral) {
    skip_spaces(&text);
    *numeral = (Numeral){.negative = take_sign(&text)};
    Text whole = take_digits(&text);
    skip_one_of(&text, '.', '.');
    Text fraction = take_digits(&text);
    find_significant_digits(numeral, whole, fraction);
    if (skip_one_of(&text, 'e', 'E')) {
        numeral->exponent_negative = take_sign(&text);
        Text exponent = take_digits(&text);
        if (exponent.size == 0)
            return false;
        numeral->exponent = without_leading_zeros(exponent);
    }
    skip_spaces(&text);
    return text.size == 0 && whole.size + fraction.size > 0;
}

static int64_t significant_digits(const Numeral *numeral) {
    return (int64_t)(numeral->head.size + numeral->tail.size);
}

static char digit_at(const Numeral *numeral, int64_t index) {
    size_t at = (size_t)index;
    return *(at < numeral->head.size ? numeral->head.data + at : numeral->tail.data + (at - numeral->head.size));
}

// The exponent of the first significant digit. False if the written exponent is too long to compute with.
static bool find_leading_exponent(const Numeral *numeral, int64_t *out) {
    if (numeral->exponent.size > DECIMAL_SMALL_DIGITS)
        return false;
    int64_t written = 0;
    for (size_t i = 0; i < numeral->exponent.size; i++)
        written = written * 10 + (numeral->exponent.data[i] - '0');
    *out = numeral->leading + (numeral->exponent_negative ? -written : written);
    return true;
}

// Without the sign.
static Decimal first_digits(const Numeral *numeral, int leading) {
    int kept = (int)LESSER(significant_digits(numeral), DECIMAL_DIGITS);
    Decimal number = decimal_from(0, leading + 1 - kept);
    for (int i = 0; i < kept; i++)
        number.coefficient = number.coefficient * 10 + (digit_at(numeral, i) - '0');
    return number;
}

static Decimal round_numeral(const Numeral *numeral, int leading) {
    int64_t digits = significant_digits(numeral), kept = DECIMAL_DIGITS;
    Decimal number = first_digits(numeral, leading);
    if (digits > kept) {
        char next = digit_at(numeral, kept);
        bool rounds_up = next > '5' || (next == '5' && (digits > kept + 1 || number.coefficient % 2 == 1));
        number = decimal_add(number, (Decimal){rounds_up, number.exponent, DECIMAL_ROUNDED});
    }
    return numeral->negative ? decimal_negate(number) : number;
}

__attribute__((noinline)) static DecimalStatus parse_any(Text text, Decimal *out) {
    Numeral numeral;
    if (text.size == 0 || !take_apart(text, &numeral))
        return DECIMAL_NOT_A_NUMBER;
    int64_t leading = 0;
    if (significant_digits(&numeral) > 0 &&
        (!find_leading_exponent(&numeral, &leading) || llabs(leading) > DECIMAL_MAX_EXPONENT))
        return DECIMAL_OUT_OF_RANGE;
    *out = round_numeral(&numeral, (int)leading);
    return decimal_in_range(*out) ? DECIMAL_OK : DECIMAL_OUT_OF_RANGE;
}

static const char *gather_digits(const char *next, const char *end, uint64_t *magnitude) {
    for (; next < end && is_digit(*next); next++)
        *magnitude = *magnitude * 10 + (uint64_t)(*next - '0');
    return next;
}

DecimalStatus decimal_parse(Text text, Decimal *out) {
    // 19 digits fit in 64 bits. The slack is for the leading zeros of a binary float printed in full: 0.00012...
    enum { MOST_DIGITS = DECIMAL_SMALL_DIGITS + 1, LONGEST = 32 };
    if (UNLIKELY(text.size == 0 || text.size > LONGEST))
        return parse_any(text, out);
    bool negative = text.data[0] == '-';
    const char *start = text.data + negative, *end = text.data + text.size;
    uint64_t magnitude = 0;
    const char *point = gather_digits(start, end, &magnitude), *next = point, *fraction = point;
    if (next < end && *next == '.')
        next = gather_digits(++fraction, end, &magnitude);
    size_t places = (size_t)(next - fraction), digits = (size_t)(point - start) + places;
    if (UNLIKELY(digits > MOST_DIGITS) && point == start + 1 && *start == '0')
        digits = without_leading_zeros((Text){fraction, places}).size;
    // Most text that is no number, such as a timestamp or a name, is known for that here.
    if (UNLIKELY(next < end) && (unsigned char)*next > '+' && (*next | 0x20) != 'e')
        return DECIMAL_NOT_A_NUMBER;
    if (UNLIKELY(next < end || digits == 0 || digits > MOST_DIGITS))
        return parse_any(text, out);
    *out = decimal_from(negative ? -(Coefficient)magnitude : (Coefficient)magnitude, -(int32_t)places);
    return DECIMAL_OK;
}

static int sign_of(const Numeral *numeral) {
    return significant_digits(numeral) == 0 ? 0 : numeral->negative ? -1 : 1;
}

int decimal_compare_numerals(Text a, Text b) {
    Numeral x, y;
    int64_t x_leading = 0, y_leading = 0;
    take_apart(a, &x);
    take_apart(b, &y);
    if (sign_of(&x) != sign_of(&y))
        return ORDER_OF(sign_of(&x), sign_of(&y));
    find_leading_exponent(&x, &x_leading);
    find_leading_exponent(&y, &y_leading);
    int64_t x_digits = significant_digits(&x), y_digits = significant_digits(&y);
    int order = ORDER_OF(x_leading, y_leading);
    for (int64_t i = 0; order == 0 && i < LESSER(x_digits, y_digits); i++)
        order = ORDER_OF(digit_at(&x, i), digit_at(&y, i));
    return sign_of(&x) * (order ? order : ORDER_OF(x_digits, y_digits));
}

Decimal decimal_split_numeral(Text text, Bytes *rest) {
    Numeral numeral;
    int64_t leading = 0;
    take_apart(text, &numeral);
    find_leading_exponent(&numeral, &leading);
    for (int64_t i = DECIMAL_DIGITS; i < significant_digits(&numeral); i++)
        bytes_push(rest, digit_at(&numeral, i));
    Decimal head = first_digits(&numeral, (int)leading);
    return numeral.negative ? decimal_negate(head) : head;
}

// Spells a magnitude so that it ends at `end`. Zero has no digits.
static Text spell(Magnitude magnitude, char *end) {
    char *start = end;
    for (; magnitude > UINT64_MAX; magnitude /= 10)
        *--start = (char)('0' + magnitude % 10);
    for (uint64_t rest = (uint64_t)magnitude; rest > 0; rest /= 10)
        *--start = (char)('0' + rest % 10);
    return (Text){start, (size_t)(end - start)};
}

// Writes plain notation down to the place 10^lowest, which is the units or a fraction. The first of `digits` is in the
// place 10^leading, and zeros lie on both sides of them.
static void write_places(Bytes *out, Text digits, int64_t leading, int64_t lowest) {
    int64_t highest = GREATER(leading, 0);
    char *start = bytes_reserve(out, (size_t)(highest - lowest + 2)), *next = start;
    for (int64_t place = highest; place >= lowest; place--) {
        if (place == -1)
            *next++ = '.';
        size_t index = (size_t)(leading - place);
        *next++ = (char)(index < digits.size ? digits.data[index] : '0');
    }
    out->size += (size_t)(next - start);
}

static void write_mantissa(Bytes *out, Text digits) {
    write_places(out, digits, 0, 1 - (int64_t)digits.size);
}

// Writes significant digits, in plain notation if that needs no more than `most_digits` on either side of the point.
static void write_digits(Bytes *out, Text digits, int64_t leading, int64_t most_digits) {
    int64_t lowest = leading + 1 - (int64_t)digits.size;
    if (leading < most_digits && -lowest <= most_digits) {
        write_places(out, digits, leading, LESSER(lowest, 0));
    } else {
        write_mantissa(out, digits);
        bytes_format(out, "e%lld", (long long)leading);
    }
}

enum { EVERYDAY_PLACES = 20, EVERYDAY_SIZE = 24 };

// What write_digits would write, made from the last digit back in one pass. Counts and prices are nearly all such.
static void write_everyday(Bytes *out, uint64_t digits, int places) {
    for (; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    char room[2 * EVERYDAY_SIZE], *end = room + EVERYDAY_SIZE, *next = end;
    for (int place = -places; place <= 0 || digits > 0; place++, digits /= 10) {
        if (place == 0 && places > 0)
            *--next = '.';
        *--next = (char)('0' + digits % 10);
    }
    // A copy of a fixed size needs no call.
    memcpy(bytes_reserve(out, EVERYDAY_SIZE), next, EVERYDAY_SIZE);
    out->size += (size_t)(end - next);
}

void decimal_write(Bytes *out, Decimal number) {
    if (UNLIKELY(number.accuracy == DECIMAL_APPROXIMATE))
        number = decimal_as_written(number);
    if (number.coefficient == 0) {
        bytes_push(out, '0');
        return;
    }
    if (number.coefficient < 0)
        bytes_push(out, '-');
    if (LIKELY(decimal_magnitude(number) <= UINT64_MAX && number.exponent <= 0 &&
               number.exponent >= -EVERYDAY_PLACES)) {
        write_everyday(out, (uint64_t)decimal_magnitude(number), -number.exponent);
        return;
    }
    char room[DECIMAL_DIGITS];
    Text digits = spell(decimal_magnitude(number), room + sizeof room);
    write_digits(out, without_trailing_zeros(digits), number.exponent + (int64_t)digits.size - 1, DECIMAL_DIGITS);
}

void decimal_write_fixed(Bytes *out, Decimal number, int places) {
    number = decimal_round(number, places, ROUND_HALF_AWAY);
    if (number.coefficient < 0)
        bytes_push(out, '-');
    char room[DECIMAL_DIGITS];
    Text digits = spell(decimal_magnitude(number), room + sizeof room);
    write_places(out, digits, digits.size ? decimal_leading_exponent(number) : 0, -places);
}

// Writes the sum of a number of any length and a change that is nearer to zero.
static void write_long_sum(Bytes *out, Text digits, int64_t change) {
    char *sum = bytes_reserve(out, digits.size + 1);
    for (size_t i = digits.size; i > 0; i--) {
        change += digits.data[i - 1] - '0';
        int64_t digit = (change % 10 + 10) % 10;
        sum[i] = (char)('0' + digit);
        change = (change - digit) / 10;
    }
    sum[0] = (char)('0' + change);
    Text trimmed = without_leading_zeros((Text){sum, digits.size + 1});
    memmove(sum, trimmed.data, trimmed.size);
    out->size += trimmed.size;
}

static void write_any_numeral(Bytes *out, const Numeral *numeral) {
    Bytes joined = {0};
    bytes_append(&joined, numeral->head.data, numeral->head.size);
    bytes_append(&joined, numeral->tail.data, numeral->tail.size);
    Text digits = bytes_text(&joined);
    if (numeral->negative)
        bytes_push(out, '-');
    int64_t leading;
    if (find_leading_exponent(numeral, &leading)) {
        // What is too long for a Decimal is most likely an identifier, and is best left plain.
        write_digits(out, digits, leading, DECIMAL_DIGITS + (digits.size > DECIMAL_DIGITS ? (int64_t)digits.size : 0));
    } else {
        write_mantissa(out, digits);
        bytes_append_string(out, numeral->exponent_negative ? "e-" : "e");
        write_long_sum(out, numeral->exponent, numeral->exponent_negative ? -numeral->leading : numeral->leading);
    }
    bytes_free(&joined);
}

void decimal_write_canonical(Bytes *out, Text text) {
    Decimal number;
    Numeral numeral;
    if (text.size <= DECIMAL_DIGITS && decimal_parse(text, &number) == DECIMAL_OK)
        decimal_write(out, number);
    else if (take_apart(text, &numeral) && significant_digits(&numeral) > 0)
        write_any_numeral(out, &numeral);
    else
        bytes_push(out, '0');
}
