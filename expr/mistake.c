// Only the line of the mistake is shown, and only as much of it as fits a terminal, so that the caret stays under it.
#include "expr/mistake.h"

#include "base/utf8.h"
#include "expr.h"

#include <stdlib.h>

enum { COLUMNS_SHOWN = 70, MOST_COLUMNS_BEFORE = 50 };

// Reads a character, and gives a stand-in for one whose width on a terminal cannot be known.
static uint32_t next_shown(const char **cursor, const char *end) {
    uint32_t character = utf8_next(cursor, end);
    if (character == '\t')
        return ' ';
    return character == UTF8_INVALID || utf8_is_control(character) ? UTF8_REPLACEMENT : character;
}

static int columns_between(const char *start, const char *end) {
    int columns = 0;
    while (start < end)
        columns += utf8_width(next_shown(&start, end));
    return columns;
}

static void write_caret(Bytes *out, const char *source, const char *at) {
    const char *p = at, *end = at + strcspn(at, "\r\n");
    while (p > source && p[-1] != '\n')
        p--;
    int before = columns_between(p, at);
    bool cut = before > MOST_COLUMNS_BEFORE && columns_between(p, end) > COLUMNS_SHOWN;
    while (cut && before > MOST_COLUMNS_BEFORE)
        before -= utf8_width(next_shown(&p, at));
    const char *opening = cut ? "  ..." : "  ";
    bytes_format(out, "\n%s", opening);
    for (int columns = 0; p < end && columns < COLUMNS_SHOWN;) {
        uint32_t character = next_shown(&p, end);
        columns += utf8_width(character);
        char encoded[4];
        bytes_append(out, encoded, utf8_put(character, encoded));
    }
    bytes_format(out, "%s\n%*s^", p < end ? "..." : "", (int)strlen(opening) + before, "");
}

char *mistake_at(const char *source, const char *at, const char *format, va_list arguments) {
    char *what = text_format_list(format, arguments);
    Bytes message = {0};
    bytes_append_string(&message, what);
    free(what);
    write_caret(&message, source, at);
    bytes_push(&message, '\0');
    return message.data;
}

// In `x | f`, what is wrong with the call is not wrong with x.
static const char *caret_position(const Expr *expr) {
    if (expr->kind != EXPR_CALL || expr->operand_count == 0)
        return expr->spelling.data;
    return expr->operands[0]->spelling.data == expr->spelling.data ? expr->name.data : expr->spelling.data;
}

char *expr_error(const Expr *where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = mistake_at(where->source, caret_position(where), format, arguments);
    va_end(arguments);
    return message;
}
