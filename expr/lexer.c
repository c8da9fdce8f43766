// Tokens are cut from the text on demand, so that the parser can look ahead freely, and can step into the {{ }} of a
// template and out again.
#include "expr/lexer.h"

#include "base/message.h"
#include "base/utf8.h"
#include "expr/mistake.h"
#include "json/plain.h"
#include "json/write.h"

enum { LONGEST_EXPRESSION_KIB = 256 };

// Outside ASCII, everything but the blocks of spaces, punctuation and mathematical signs, in any locale.
static bool is_letter(uint32_t c) {
    static const struct {
        uint32_t first, last;
    } letters[] = {
        {'$', '$'},       {'@', 'Z'},       {'_', '_'},       {'a', 'z'},         {0xAA, 0xAA},     {0xB5, 0xB5},
        {0xBA, 0xBA},     {0xC0, 0xD6},     {0xD8, 0xF6},     {0xF8, 0x1FFF},     {0x200C, 0x200D}, {0x2070, 0x218F},
        {0x2C00, 0x2FFF}, {0x3005, 0x3007}, {0x3021, 0xFEFE}, {0xFF10, 0x10FFFF},
    };
    for (size_t i = 0; i < COUNT_OF(letters); i++) {
        if (c >= letters[i].first && c <= letters[i].last)
            return true;
    }
    return false;
}

static const char *skip_word(const char *p, const char *end) {
    for (const char *next = p; p < end && (is_letter(utf8_next(&next, end)) || is_digit(*p));)
        p = next;
    return p;
}

bool lexer_is_name(Text text) {
    const char *end = text.data + text.size;
    return text.size > 0 && !is_digit(text.data[0]) && skip_word(text.data, end) == end;
}

static const char *skip_number(const char *p, const char *end) {
    p = skip_word(p, end);
    while (*p == '.' || ((*p == '+' || *p == '-') && (p[-1] == 'e' || p[-1] == 'E')))
        p = skip_word(p + 1, end);
    return p;
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

// A string in a template may have its quotes escaped, as JSON would have it: "{{split(path, \"/\")}}".
static bool opens_string(const char *p) {
    return is_quote(p[*p == '\\']);
}

// NULL if the string is never closed.
static const char *skip_string(const char *p) {
    Text quote = {p, *p == '\\' ? 2 : 1};
    bool escaped = false;
    for (p += quote.size; *p; p += *p == '\\' && p[1] ? 2 : 1) {
        if (!escaped && strncmp(p, quote.data, quote.size) == 0)
            return p + quote.size;
        escaped = !escaped && quote.size == 2 && strncmp(p, "\\\\", 2) == 0;
    }
    return NULL;
}

static const char *skip_symbol(const char *p, const char *end) {
    static const char *const symbols[] = {"===", "!==", "==", "!=", "<=", ">=", "&&",
                                          "||",  "??",  "?:", "<>", "**", "=~"};
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        if (strncmp(p, symbols[i], strlen(symbols[i])) == 0)
            return p + strlen(symbols[i]);
    }
    utf8_next(&p, end);
    return p;
}

static Token token_at(const Lexer *lexer, const char *at) {
    const char *start = at + strspn(at, " \t\r\n"), *end = skip_word(start, lexer->end);
    TokenKind kind = TOKEN_NAME;
    if (start == lexer->end) {
        kind = TOKEN_END;
    } else if (is_digit(*start)) {
        kind = TOKEN_NUMBER;
        end = skip_number(start, lexer->end);
    } else if (opens_string(start)) {
        kind = TOKEN_STRING;
        end = skip_string(start) ?: lexer->end;
    } else if (end == start) {
        kind = TOKEN_SYMBOL;
        end = skip_symbol(start, lexer->end);
    }
    return (Token){kind, {start, (size_t)(end - start)}, start > at};
}

Lexer lexer_start(const char *text, Arena *arena) {
    Text source = arena_copy(arena, text_of(text));
    Lexer lexer = {.source = source.data, .end = source.data + source.size, .arena = arena};
    if (source.size > (size_t)LONGEST_EXPRESSION_KIB << 10)
        lexer_fail(&lexer, source.data, "the expression is too long; the limit is %d KiB", LONGEST_EXPRESSION_KIB);
    for (const char *p = source.data; !lexer.error && p < lexer.end;) {
        const char *character = p;
        if (utf8_next(&p, lexer.end) == UTF8_INVALID)
            lexer_fail(&lexer, character,
                       "the expression is not valid UTF-8; in a string, \\u00e9 and the like work too");
    }
    lexer_resume(&lexer, source.data);
    return lexer;
}

void lexer_resume(Lexer *lexer, const char *at) {
    lexer->passed = lexer->error ? lexer->end : at;
    lexer->token = token_at(lexer, lexer->passed);
}

Token lexer_after(const Lexer *lexer, Token token) {
    return token_at(lexer, token_end(token));
}

Text lexer_take(Lexer *lexer) {
    Token taken = lexer->token;
    lexer_resume(lexer, token_end(taken));
    return taken.text;
}

bool lexer_accept(Lexer *lexer, const char *spelling) {
    if (!token_is(lexer->token, spelling))
        return false;
    lexer_take(lexer);
    return true;
}

void lexer_fail(Lexer *lexer, const char *at, const char *format, ...) {
    if (lexer->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    lexer->error = mistake_at(lexer->source, at, format, arguments);
    va_end(arguments);
    lexer_resume(lexer, lexer->end);
}

// What someone who is used to another language, or to a word processor, meant by a token. NULL if there is no telling.
static const char *advice_for(Token token) {
    static const struct {
        const char *typed, *advice;
    } habits[] = {
        {"=", "to compare, write =="},
        {"<>", "write !="},
        {"&", "write && or `and`"},
        {"AND", "write && or `and`"},
        {"OR", "write || or `or`"},
        {"IN", "write `in`"},
        {"**", "write pow(x, y)"},
        {"^", "write pow(x, y)"},
        {"=~", "write matches(s, re)"},
        {"/", "a pattern goes in quotes, as in matches(s, \"^a\")"},
        {"*", "to count records, write count()"},
        {"like", "write matches(s, re) or contains(s, part)"},
        {"LIKE", "write matches(s, re) or contains(s, part)"},
        {"is", "write == null or != null"},
        {"IS", "write == null or != null"},
        {"as", "to name a field, write NAME=EXPR"},
        {"“", "strings take straight quotes, \" or '"},
        {"‘", "strings take straight quotes, \" or '"},
        {"\xC2\xA0", "that is a no-break space; type a plain one"},
        {"`", "strings take \" or ', and an odd field name is written .\"like this\""},
    };
    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        if (token_is(token, habits[i].typed))
            return habits[i].advice;
    }
    return NULL;
}

void lexer_unexpected(Lexer *lexer, const char *expected) {
    Token token = lexer->token;
    const char *advice = advice_for(token);
    if (token.kind == TOKEN_END)
        lexer_fail(lexer, lexer->passed, "the expression ends too soon; expected %s", expected);
    else if (advice)
        lexer_fail(lexer, token.text.data, "unexpected %s; %s", excerpt(token.text).text, advice);
    else
        lexer_fail(lexer, token.text.data, "unexpected %s; expected %s", excerpt(token.text).text, expected);
}

void lexer_expect(Lexer *lexer, const char *spelling, const char *expected) {
    if (!lexer_accept(lexer, spelling))
        lexer_unexpected(lexer, expected);
}

// The size of the run of JSON escapes at p. They are decoded together, since two of them may be one character.
static size_t json_escapes_at(const char *p) {
    size_t size = 0;
    while (p[size] == '\\') {
        if (p[size + 1] == 'u' && strspn(p + size + 2, "0123456789abcdefABCDEF") >= 4)
            size += 6;
        else if (is_short_escape(p[size + 1]))
            size += 2;
        else
            break;
    }
    return size;
}

// Decodes what starts at p into the draft, and returns its end. An escape that JSON lacks stays as it was typed, which
// is what a regular expression wants. A mistake is shown at `blame`.
static const char *decode_next(Lexer *lexer, const char *p, const char *blame) {
    Bytes *draft = &lexer->arena->draft;
    size_t size = json_escapes_at(p);
    if (size > 0) {
        if (!json_unescape(draft, (Text){p, size}))
            lexer_fail(lexer, blame,
                       "this escape is half a surrogate pair; write both halves, or the character itself");
        return p + size;
    }
    if (p[0] == '\\' && p[1] == '\'')
        p++;
    size = p[0] == '\\' && p[1] ? 2 : 1;
    bytes_append(draft, p, size);
    return p + size;
}

// `text` is followed by a NUL, which ends any run of escapes.
static Text decode(Lexer *lexer, Text text, const char *blame) {
    size_t start = lexer->arena->draft.size;
    for (const char *p = text.data; p < text.data + text.size;)
        p = decode_next(lexer, p, blame);
    return arena_keep_draft(lexer->arena, start);
}

static void fail_unclosed(Lexer *lexer, const char *opening) {
    lexer_fail(lexer, opening, "this quote is never closed; end the string with %c", opening[*opening == '\\']);
}

Text lexer_take_string(Lexer *lexer) {
    Text string = lexer_take(lexer);
    if (!skip_string(string.data)) {
        fail_unclosed(lexer, string.data);
        return string;
    }
    size_t quote_size = string.data[0] == '\\' ? 2 : 1;
    Text inside = arena_copy(lexer->arena, (Text){string.data + quote_size, string.size - 2 * quote_size});
    for (size_t layer = 0; layer < quote_size; layer++)
        inside = decode(lexer, inside, string.data);
    return inside;
}

// Of three braces, the first is text.
static bool opens_placeholder(const char *p) {
    return p[0] == '{' && p[1] == '{' && p[2] != '{';
}

Text lexer_read_template(Lexer *lexer, const char *opening, const char **cursor) {
    size_t start = lexer->arena->draft.size;
    const char *p = *cursor;
    while (*p && !opens_placeholder(p) && !(opening && *p == *opening)) {
        if (opening)
            p = decode_next(lexer, p, p);
        else
            bytes_push(&lexer->arena->draft, *p++);
    }
    if (opening && !*p)
        fail_unclosed(lexer, opening);
    *cursor = p;
    return arena_keep_draft(lexer->arena, start);
}
