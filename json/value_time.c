#include "json/value_time.h"

#include "time/timestamp.h"
#include "json/canonical.h"
#include "json/walk.h"

static const char NO_TIMESTAMP[] = "is not a timestamp; give a string or a number that holds one";

// The tidy value of an object's only member, if that has one of the names. Otherwise VALUE_MISSING.
static Value unwrap(Value object, const char *const names[], size_t count, Arena *arena) {
    if (object.kind != VALUE_OBJECT)
        return (Value){0};
    Walk walk = walk_begin(object);
    Value name, inside, next_name, next_value;
    if (!walk_member(&walk, &name, &inside))
        return (Value){0};
    for (size_t i = 0; i < count; i++) {
        if (walk_name_is(name, text_of(names[i])) && !walk_member(&walk, &next_name, &next_value)) {
            value_tidy(&inside, arena);
            return inside;
        }
    }
    return (Value){0};
}

Value value_unwrap_number(Value value, Arena *arena) {
    static const char *const NAMES[] = {"$numberLong", "$numberInt", "$numberDouble", "$numberDecimal"};
    Value inside = unwrap(value, NAMES, COUNT_OF(NAMES), arena);
    return inside.kind == VALUE_STRING || inside.kind == VALUE_NUMERAL ? inside : value;
}

const char *value_to_date(Value value, Arena *arena, Instant *out) {
    static const char *const NAMES[] = {"$date"};
    if (value.kind == VALUE_STRING)
        return timestamp_read_date(value_text(value), out);
    Value inside = unwrap(value, NAMES, COUNT_OF(NAMES), arena);
    if (inside.kind == VALUE_STRING)
        return timestamp_read_date(value_text(inside), out);
    // A number here is milliseconds by definition, so its size says nothing: it may be 0, or negative.
    inside = value_unwrap_number(inside, arena);
    if (inside.kind != VALUE_STRING && inside.kind != VALUE_NUMERAL)
        return NO_TIMESTAMP;
    return timestamp_read(value_text(inside), "epoch_ms", out) ? "has a $date that is no number of milliseconds" : NULL;
}

const char *value_to_instant(Value value, const char *format, Arena *arena, Instant *out) {
    if (UNLIKELY(value.kind == VALUE_OBJECT))
        value = value_unwrap_number(value, arena);
    if (LIKELY(value.kind == VALUE_STRING || value.kind == VALUE_NUMERAL))
        return timestamp_read(value_text(value), format, out);
    if (value_is_computed(value))
        return timestamp_read(canonical_text(value, arena), format, out);
    return value_to_date(value, arena, out);
}
