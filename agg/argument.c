// Gives values the forms in which accumulators take them.
#include "agg/agg.h"

#include "time/timestamp.h"
#include "json/amount.h"
#include "json/canonical.h"
#include "json/measure.h"

static bool prepare_ordered(Value *value, Arena *arena) {
    Value number = *value;
    if (!value_to_number(&number, arena)) {
        *value = value_without_rounding(*value, number, arena);
        return true;
    }
    Amount amount;
    if (value->kind == VALUE_STRING)
        return !amount_read(value_text(*value), &amount) && !timestamp_needs_format(value_text(*value));
    return measure_of(*value).kind == MEASURE_TIMESTAMP;
}

bool argument_prepare(Value *value, ArgumentForm form, Arena *arena) {
    if (form == ARGUMENT_NUMBER)
        return !value_to_number(value, arena);
    if (form == ARGUMENT_ORDERED)
        return prepare_ordered(value, arena);
    if (form == ARGUMENT_KEY && !value_is_null(*value))
        *value = value->kind == VALUE_NAN ? NULL_VALUE : value_of_text(VALUE_STRING, canonical_text(*value, arena));
    return true;
}
