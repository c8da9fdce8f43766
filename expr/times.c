// The functions of timestamps and durations. Both become numbers as seconds.
#include "expr/families.h"

#include "base/message.h"
#include "expr/remedy.h"
#include "time/duration.h"
#include "time/timestamp.h"

// False for a blank, and after a report.
static bool read_time_argument(const Call *call, Instant *instant) {
    if (value_is_blank(call->arguments[0]))
        return false;
    if (read_instant(call->arguments[0], call->expr->time_format, call->scope->arena, instant))
        return true;
    unusable_argument(call, 0, "is not a timestamp that aggr can read; give RFC 3339, or a time since 1970");
    return false;
}

Value call_time(const Call *call) {
    Instant instant;
    return read_time_argument(call, &instant) ? value_of_seconds(instant, call->scope->arena) : NULL_VALUE;
}

char *prepare_now(Expr *call, Binder *binder) {
    call->literal = value_of_seconds(binder->started, binder->arena);
    return NULL;
}

Value call_now(const Call *call) {
    return call->expr->literal;
}

static const char UNKNOWN_DIRECTIVE[] = "has an unknown directive; use those of strftime, and %% for a percent sign";

char *prepare_strftime(Expr *call, Binder *binder) {
    (void)binder;
    const Expr *time = call->operands[0], *pattern = call->operands[1];
    if (time->kind == EXPR_LITERAL && memchr(time->spelling.data, '%', time->spelling.size))
        return expr_error(time, "the time comes first; write %s", call->function->usage);
    if (pattern->kind != EXPR_LITERAL || pattern->literal.kind != VALUE_STRING)
        return NULL;
    Text text = value_text(pattern->literal);
    if (!memchr(text.data, '%', text.size))
        return expr_error(pattern, "%s has no directive; write one such as \"%%Y-%%m-%%d\"",
                          excerpt(pattern->spelling).text);
    Bytes trial = {0};
    bool is_sound = timestamp_write_pattern(&trial, 0, text);
    bytes_free(&trial);
    return is_sound ? NULL : expr_error(pattern, "%s %s", excerpt(pattern->spelling).text, UNKNOWN_DIRECTIVE);
}

Value call_strftime(const Call *call) {
    Instant instant;
    if (!read_time_argument(call, &instant))
        return NULL_VALUE;
    Arena *arena = call->scope->arena;
    size_t start = arena->draft.size;
    if (timestamp_write_pattern(&arena->draft, instant, text_argument(call, 1)))
        return keep_draft(VALUE_STRING, arena, start);
    arena->draft.size = start;
    return unusable_argument(call, 1, UNKNOWN_DIRECTIVE);
}

Value call_seconds(const Call *call) {
    Value value = call->arguments[0];
    Decimal seconds;
    if (value.kind == VALUE_STRING && duration_read(value_text(value), &seconds))
        return value_of_decimal(decimal_reduce(seconds), call->scope->arena);
    if (value_is_blank(value))
        return NULL_VALUE;
    Value number = try_number(value, call->scope->arena);
    if (value_is_null(number))
        return unusable_argument(call, 0, "is not a duration of fixed length, such as 900ms, 1m30s or PT1.5S");
    // A number that the job gives, as 90s does, is seconds. One in a record could be in any unit.
    bool is_seconds = call->expr->operands[0]->kind == EXPR_LITERAL || value_is_computed(value) ||
                      value_decimal(number).coefficient == 0;
    if (is_seconds)
        return number;
    const Expr *operand = call->expr->operands[0];
    return report_phrase(call->scope, operand, value,
                         text_format("has no unit; use it as a number, or add one, as in seconds(\"{{%s}}ms\")",
                                     bare_spelling(operand).text));
}
