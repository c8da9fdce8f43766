// A pushdown automaton over bytes. A fault changes nothing, so that checking again finds it again.
#include "json/syntax.h"

#include "json/plain.h"

typedef enum {
    // Between tokens, where spaces may stand
    WANT_VALUE,
    WANT_VALUE_OR_CLOSE,
    WANT_NAME,
    WANT_NAME_OR_CLOSE,
    WANT_COLON,
    WANT_COMMA_OR_CLOSE,
    // Inside one
    IN_STRING,
    IN_ESCAPE,
    IN_HEX_ESCAPE,
    IN_WORD,
    AFTER_MINUS,
    AFTER_POINT,
    AFTER_E,
    AFTER_EXPONENT_SIGN,
    // Inside a number that may end here
    AFTER_ZERO,
    IN_INTEGER,
    IN_FRACTION,
    IN_EXPONENT,
} State;

// What one byte did. A number ends only at the byte after it, which is then looked at again.
typedef enum { TAKEN, LOOK_AGAIN, FAULT, TOO_DEEP } Step;

static const char no_value[] = "expected a value (text needs double quotes)";

void syntax_begin(Syntax *syntax, uint64_t start, uint64_t line, size_t max_depth) {
    syntax->start = syntax->position = start;
    syntax->line = line;
    syntax->state = WANT_VALUE;
    syntax->depth = 0;
    syntax->max_depth = max_depth;
}

bool syntax_restart(Syntax *syntax, uint64_t start) {
    size_t outer = 0;
    while (outer < syntax->depth && syntax->opened_at[outer] < start)
        outer++;
    syntax->depth -= outer;
    if (outer > 0)
        memmove(syntax->opened_at, syntax->opened_at + outer, syntax->depth * sizeof syntax->opened_at[0]);
    if (syntax->depth == 0 || syntax->opened_at[0] != start)
        return false;
    syntax->start = start;
    return true;
}

bool syntax_in_string(const Syntax *syntax) {
    return syntax->state >= IN_STRING && syntax->state <= IN_HEX_ESCAPE;
}

static Step enter(Syntax *syntax, State state) {
    syntax->state = (int)state;
    return TAKEN;
}

static Step fault(Syntax *syntax, const char *error) {
    syntax->error = error;
    return FAULT;
}

static Step begin_word(Syntax *syntax, const char *rest) {
    syntax->word_rest = rest;
    return enter(syntax, IN_WORD);
}

static Step begin_string(Syntax *syntax, bool is_name) {
    syntax->in_name = is_name;
    return enter(syntax, IN_STRING);
}

static Step close_bracket(Syntax *syntax) {
    syntax->depth--;
    return enter(syntax, WANT_COMMA_OR_CLOSE);
}

static Step begin_value(Syntax *syntax, char byte, uint64_t position, char opener) {
    switch (byte) {
    case '"':
        return begin_string(syntax, false);
    case '{':
    case '[':
        if (syntax->depth == syntax->max_depth)
            return TOO_DEEP;
        syntax->opened_at[syntax->depth++] = position;
        return enter(syntax, byte == '{' ? WANT_NAME_OR_CLOSE : WANT_VALUE_OR_CLOSE);
    case 't':
        return begin_word(syntax, "rue");
    case 'f':
        return begin_word(syntax, "alse");
    case 'n':
        return begin_word(syntax, "ull");
    case 'N':
        return begin_word(syntax, "aN");
    case 'I':
        return begin_word(syntax, "nfinity");
    case '-':
        return enter(syntax, AFTER_MINUS);
    case '+':
    case '.':
        return fault(syntax, "a number starts with a digit or a minus");
    default:
        if (is_digit(byte))
            return enter(syntax, byte == '0' ? AFTER_ZERO : IN_INTEGER);
        if (byte == ']' && opener == '[')
            return fault(syntax, "a trailing comma stands before ']'");
        return fault(syntax, no_value);
    }
}

static Step step_between_tokens(Syntax *syntax, char byte, uint64_t position, char opener) {
    switch (syntax->state) {
    case WANT_VALUE_OR_CLOSE:
        return byte == ']' ? close_bracket(syntax) : begin_value(syntax, byte, position, opener);
    case WANT_NAME_OR_CLOSE:
    case WANT_NAME:
        if (byte == '"')
            return begin_string(syntax, true);
        if (byte != '}')
            return fault(syntax, "expected a name in double quotes");
        return syntax->state == WANT_NAME ? fault(syntax, "a trailing comma stands before '}'") : close_bracket(syntax);
    case WANT_COLON:
        return byte == ':' ? enter(syntax, WANT_VALUE) : fault(syntax, "expected ':'");
    case WANT_COMMA_OR_CLOSE:
        if (byte == ',')
            return enter(syntax, opener == '{' ? WANT_NAME : WANT_VALUE);
        if (byte == (opener == '{' ? '}' : ']'))
            return close_bracket(syntax);
        return fault(syntax, opener == '{' ? "expected ',' or '}'" : "expected ',' or ']'");
    default:
        return begin_value(syntax, byte, position, opener);
    }
}

static Step step_in_text(Syntax *syntax, char byte) {
    switch (syntax->state) {
    case IN_STRING:
        if (byte == '"')
            return enter(syntax, syntax->in_name ? WANT_COLON : WANT_COMMA_OR_CLOSE);
        if (byte == '\n' || byte == '\r')
            return fault(syntax, "the line ends inside a string");
        if ((unsigned char)byte < ' ')
            return fault(syntax, "a control character in a string must be escaped");
        return enter(syntax, byte == '\\' ? IN_ESCAPE : IN_STRING);
    case IN_ESCAPE:
        syntax->word_rest = "XXXX";
        if (byte == 'u' || is_short_escape(byte))
            return enter(syntax, byte == 'u' ? IN_HEX_ESCAPE : IN_STRING);
        return fault(syntax, "unknown escape (a backslash is written \\\\)");
    case IN_HEX_ESCAPE:
        if (!is_hex_digit(byte))
            return fault(syntax, "\\u needs four hexadecimal digits");
        return enter(syntax, *++syntax->word_rest ? IN_HEX_ESCAPE : IN_STRING);
    default:
        if (byte != *syntax->word_rest)
            return fault(syntax, no_value);
        return enter(syntax, *++syntax->word_rest ? IN_WORD : WANT_COMMA_OR_CLOSE);
    }
}

static Step step_in_number(Syntax *syntax, char byte) {
    State state = (State)syntax->state;
    if (is_digit(byte)) {
        if (state == AFTER_ZERO)
            return fault(syntax, "a number cannot have a leading zero");
        if (state == AFTER_MINUS)
            return enter(syntax, byte == '0' ? AFTER_ZERO : IN_INTEGER);
        return enter(syntax, state == AFTER_POINT ? IN_FRACTION : state < AFTER_ZERO ? IN_EXPONENT : state);
    }
    if (state == AFTER_MINUS && byte == 'I')
        return begin_word(syntax, "nfinity");
    if (state == AFTER_E && (byte == '+' || byte == '-'))
        return enter(syntax, AFTER_EXPONENT_SIGN);
    if (state < AFTER_ZERO)
        return fault(syntax, "expected a digit in a number");
    if (byte == '.' && state < IN_FRACTION)
        return enter(syntax, AFTER_POINT);
    if ((byte == 'e' || byte == 'E') && state < IN_EXPONENT)
        return enter(syntax, AFTER_E);
    syntax->state = WANT_COMMA_OR_CLOSE;
    return LOOK_AGAIN;
}

static bool is_complete(const Syntax *syntax) {
    return syntax->depth == 0 && syntax->state == WANT_COMMA_OR_CLOSE;
}

SyntaxResult syntax_check(Syntax *syntax, Text text, bool last) {
    size_t at = syntax->position - syntax->start;
    Step step = TAKEN;
    for (; step < FAULT && at < text.size && !is_complete(syntax); at += step == TAKEN) {
        if (syntax->state == IN_STRING)
            at = (size_t)(skip_plain(text.data + at, text.data + text.size - 1) - text.data);
        char byte = text.data[at];
        if (syntax->state >= AFTER_MINUS) {
            step = step_in_number(syntax, byte);
        } else if (syntax->state >= IN_STRING) {
            step = step_in_text(syntax, byte);
        } else if (is_json_space(byte)) {
            syntax->line += byte == '\n';
            step = TAKEN;
        } else {
            char opener = (char)(syntax->depth ? text.data[syntax->opened_at[syntax->depth - 1] - syntax->start] : 0);
            step = step_between_tokens(syntax, byte, syntax->start + at, opener);
        }
    }
    syntax->position = syntax->start + at;
    if (step >= FAULT)
        return step == FAULT ? SYNTAX_BROKEN : SYNTAX_TOO_DEEP;
    if (is_complete(syntax) || (last && syntax->depth == 0 && syntax->state >= AFTER_ZERO))
        return SYNTAX_COMPLETE;
    syntax->error = "the input ends in the middle of it";
    return last ? SYNTAX_BROKEN : SYNTAX_NEEDS_MORE;
}
