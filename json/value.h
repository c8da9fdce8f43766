// A JSON value in 16 bytes, passed by copy. It borrows its text from an input block, an arena or the job.
//
// Arrays and objects stay text and are walked on demand. A value from the scanner may be *raw*: exactly as in the
// input, with escapes, spaces and perhaps invalid UTF-8. value_tidy() makes it fit for use; unless a function says
// that it takes raw values, it needs tidy ones.
#pragma once

#include "base/arena.h"
#include "number/decimal.h"

typedef enum {
    VALUE_MISSING, // no such field: null to everything but the search for a path's other spellings
    VALUE_NULL,
    VALUE_FALSE,
    VALUE_TRUE,
    VALUE_NAN,     // NaN, Infinity or -Infinity: unusable as a number, written as null
    VALUE_NUMERAL, // a number as it was written
    VALUE_SMALL,   // an exact computed number: coefficient * 10^size
    VALUE_BIG,     // a computed number that is inexact, or whose coefficient needs over 64 bits
    VALUE_STRING,  // the text is without quotes; when tidy it is decoded, valid UTF-8, and may hold NUL
    VALUE_ARRAY,   // the text is JSON, compact when tidy
    VALUE_OBJECT,
    VALUE_DEFERRED, // see json/deferred.h; no expression ever meets one
} ValueKind;

enum {
    VALUE_RAW = 1,    // needs value_tidy()
    VALUE_QUOTED = 2, // a string that lies between its quotes in memory and needs no escapes, so that is its JSON
};

typedef struct {
    union {
        const char *text; // the scanner sets it for every kind, also null, true and false
        int64_t coefficient;
        const Decimal *big;
    };
    union {
        struct {
            int64_t kind : 8, flags : 8, size : 48;
        };
        uint64_t packed;
    };
} Value;

#define NULL_VALUE ((Value){.kind = VALUE_NULL})

// Left to itself gcc stores bit-fields in parts, and the next load of the whole word then has to wait for them.
static inline uint64_t value_pack(ValueKind kind, unsigned flags, int64_t size) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    return kind | flags << 8 | (uint64_t)size << 16;
#else
    return ((Value){.kind = kind, .flags = flags, .size = size}).packed;
#endif
}

static inline Value value_of_scanned(ValueKind kind, unsigned flags, const char *start, const char *end) {
    return (Value){.text = start, .packed = value_pack(kind, flags, end - start)};
}

static inline Value value_of_text(ValueKind kind, Text text) {
    return (Value){.text = text.data, .packed = value_pack(kind, 0, (int64_t)text.size)};
}

static inline Value value_of_bool(bool truth) {
    return (Value){.kind = truth ? VALUE_TRUE : VALUE_FALSE};
}

static inline Value value_of_small(int64_t coefficient, int32_t exponent) {
    return (Value){.coefficient = coefficient, .packed = value_pack(VALUE_SMALL, 0, exponent)};
}

Value value_of_decimal(Decimal number, Arena *arena);

// The value whose valid JSON is exactly `json`. It may be raw.
Value value_of_json(Text json);

static inline Text value_text(Value value) {
    return (Text){value.text, (size_t)value.size};
}

// The JSON of a value that came from the scanner, value_of_json() or json/walk.h and has not been tidied.
Text value_source(Value value);

static inline bool value_is_null(Value value) {
    return value.kind <= VALUE_NULL;
}

// Whether it is a string that spells this boolean, in any letter case.
bool value_spells_boolean(Value value, bool truth);

// Zero, "", or a string that spells zero or false.
bool value_is_zero_or_false(Value value);

// As a condition. Databases export their booleans as 0, "0" and "false", so those are false too.
static inline bool value_is_true(Value value) {
    return LIKELY(value.kind <= VALUE_TRUE) ? value.kind == VALUE_TRUE : !value_is_zero_or_false(value);
}

static inline bool value_is_computed(Value value) {
    return value.kind == VALUE_SMALL || value.kind == VALUE_BIG;
}

static inline bool value_is_number(Value value) {
    return value.kind == VALUE_NUMERAL || value_is_computed(value);
}

// Of a computed number.
static inline Decimal value_decimal(Value value) {
    return value.kind == VALUE_SMALL ? decimal_from(value.coefficient, (int32_t)value.size) : *value.big;
}

// Makes a raw value tidy, and leaves any other as it is. False if invalid UTF-8 or half a surrogate pair became U+FFFD.
bool value_tidy(Value *value, Arena *arena);

// Turns a number, a string that is wholly one, or MongoDB's {"$numberLong":"1"} into a computed number; null and ""
// become null. Anything else is left as it is, and the result is a constant phrase such as "is not a number".
const char *value_to_number(Value *value, Arena *arena);

// `number` is what value_to_number() made of `value`. If that lost digits, gives a numeral that has them all instead.
Value value_without_rounding(Value value, Value number, Arena *arena);

// Checks untrusted text and gives its one value, tidy. False if it is not JSON in valid UTF-8.
bool value_parse(Text json, Arena *arena, Value *out);

// The same for a saved text, which is copied to the arena. Null after a failure.
Value take_json(Decoder *in, Arena *arena);

// Equality by meaning, as for group keys: 12 equals 1.2e1 but not "12", and the order of members does not matter.
bool value_equal(Value a, Value b, Arena *arena);
