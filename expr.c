// The parser of expressions: recursive descent, with the grammar rule above each function. The rest is in expr/:
//
//   lexer, tree, mistake   tokens, nodes, and the caret under what is wrong
//   bind                   from a parsed tree to one that can be evaluated
//   paths, path_value      where a path finds its value, planned and then followed; see route.h
//   steps, indexing        going into a value at run time
//   operators              the operator table; its families are in arithmetic, compare and membership
//   functions              the function table; families.h lists the files with their bodies
//   regex, convert         regular expressions, and values as numbers or text
//   borrowed               JavaScript's names for functions
//   describe, retype       a tree as the text of a fingerprint, and that as it would be typed
//   unusable, remedy       the message for a value that cannot be used
//   lookup, lookup_table   the names that --lookup gives, and the tables behind them
//   null_term              the field that made a term of a sum null
//
// No function here checks for failure: after a mistake the lexer has only TOKEN_END to give, which ends every loop.
#include "expr.h"

#include "base/ascii.h"
#include "base/message.h"
#include "expr/borrowed.h"
#include "expr/tree.h"
#include "time/duration.h"

#include <stdlib.h>

typedef struct {
    Lexer *lexer;
    size_t depth;
    Expr *piped; // after `x |`, x waits here for the call that takes it
} Parser;

typedef enum {
    LEVEL_NONE,
    LEVEL_DEFAULT,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_EQUALITY,
    LEVEL_ORDER,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY,
} Level;

typedef struct {
    const char *typed, *name;
    Level level;
} Infix;

static const Infix infixes[] = {
    {"??", "??", LEVEL_DEFAULT},   {"||", "||", LEVEL_OR},       {"or", "||", LEVEL_OR},
    {"&&", "&&", LEVEL_AND},       {"and", "&&", LEVEL_AND},     {"==", "==", LEVEL_EQUALITY},
    {"===", "==", LEVEL_EQUALITY}, {"!=", "!=", LEVEL_EQUALITY}, {"!==", "!=", LEVEL_EQUALITY},
    {"<", "<", LEVEL_ORDER},       {"<=", "<=", LEVEL_ORDER},    {">", ">", LEVEL_ORDER},
    {">=", ">=", LEVEL_ORDER},     {"in", "in", LEVEL_ORDER},    {"+", "+", LEVEL_SUM},
    {"-", "-", LEVEL_SUM},         {"*", "*", LEVEL_PRODUCT},    {"/", "/", LEVEL_PRODUCT},
    {"%", "%", LEVEL_PRODUCT},
};

static Expr *parse_expression(Parser *parser);
static Expr *parse_binary(Parser *parser, Level loosest);

static const char *here(const Lexer *lexer) {
    return lexer->token.text.data;
}

static bool touches(Token token, const char *spelling) {
    return !token.spaced && token_is(token, spelling);
}

static bool is_touching_name(Token token) {
    return !token.spaced && token.kind == TOKEN_NAME;
}

static Expr *string_literal(Lexer *lexer, const char *start, Text text) {
    return node_literal(lexer, start, value_of_text(VALUE_STRING, text));
}

// A duration such as 90s stands for its number of seconds.
static bool read_duration_literal(Text text, Arena *arena, Value *number) {
    Decimal seconds;
    if (!duration_read(text, &seconds))
        return false;
    size_t start = arena->draft.size;
    decimal_write(&arena->draft, seconds);
    *number = value_of_text(VALUE_NUMERAL, arena_keep_draft(arena, start));
    return true;
}

static bool starts_like_date(const char *text) {
    for (const char *form = "0000-00-00"; *form; form++, text++) {
        if (*form == '-' ? *text != '-' : !is_digit(*text))
            return false;
    }
    return true;
}

// number = [ "-" ] ( NUMBER | DURATION )
static Expr *parse_number(Lexer *lexer) {
    const char *start = here(lexer);
    if (starts_like_date(start))
        lexer_fail(lexer, start, "a date needs quotes, as in \"%.10s\"; to subtract, put spaces around the -", start);
    lexer_accept(lexer, "-");
    lexer_take(lexer);
    Text text = {start, (size_t)(lexer->passed - start)};
    Value number = NULL_VALUE;
    if (value_parse(text, lexer->arena, &number) || read_duration_literal(text, lexer->arena, &number))
        return node_literal(lexer, start, number);
    Duration duration;
    if (!duration_parse(arena_copy(lexer->arena, text).data, &duration) && duration.months)
        lexer_fail(lexer, start, "%s has no fixed number of seconds, as months and years vary; write it in days",
                   excerpt(text).text);
    else
        lexer_fail(lexer, start,
                   "%s is not a number such as 7, 0.5, 1e3 or 90s; text needs quotes, and a field is .\"%s\"",
                   excerpt(text).text, excerpt(text).text);
    return node_literal(lexer, start, number);
}

// placeholder = "{{" expression "}}"
static Expr *parse_placeholder(Parser *parser, const char **cursor) {
    Lexer *lexer = parser->lexer;
    if (!strstr(*cursor, "}}"))
        lexer_fail(lexer, *cursor, "this {{ has no }}; for the braces themselves, write {\\u007b");
    lexer_resume(lexer, *cursor + 2);
    Expr *inside = parse_expression(parser);
    if (strncmp(here(lexer), "}}", 2) != 0)
        lexer_unexpected(lexer, "an operator or }}");
    *cursor = lexer->error ? lexer->end : here(lexer) + 2;
    return inside;
}

// template = QUOTE { CHARACTER | placeholder } QUOTE
static Expr *parse_template(Parser *parser, bool quoted) {
    Lexer *lexer = parser->lexer;
    const char *start = quoted ? here(lexer) : lexer->source, *cursor = start + quoted;
    Expr *template = node_operator(lexer, "template", start, NULL);
    for (;;) {
        Text text = lexer_read_template(lexer, quoted ? start : NULL, &cursor);
        node_add_operand(lexer, template, string_literal(lexer, start, text));
        if (*cursor != '{')
            break;
        node_add_operand(lexer, template, parse_placeholder(parser, &cursor));
    }
    lexer_resume(lexer, cursor + quoted);
    return node_finish(lexer, template->operand_count == 1 ? template->operands[0] : template);
}

// items = [ expression { "," expression } ] CLOSER
static Expr *parse_items(Parser *parser, Expr *node, const char *closer, const char *expected) {
    Lexer *lexer = parser->lexer;
    if (!token_is(lexer->token, closer)) {
        do
            node_add_operand(lexer, node, parse_expression(parser));
        while (lexer_accept(lexer, ","));
    }
    lexer_expect(lexer, closer, expected);
    return node_finish(lexer, node);
}

// key = NAME | STRING
static PathStep parse_key(Lexer *lexer) {
    if (lexer->token.kind == TOKEN_STRING)
        return (PathStep){.name = lexer_take_string(lexer), .quoted = true};
    if (lexer->token.kind != TOKEN_NAME)
        lexer_unexpected(lexer, "a name, bare or in quotes");
    return (PathStep){.name = lexer_take(lexer)};
}

// object = "{" [ key ":" expression { "," key ":" expression } ] "}"
static Expr *parse_object(Parser *parser) {
    Lexer *lexer = parser->lexer;
    Expr *object = node_operator(lexer, "object", lexer_take(lexer).data, NULL);
    if (!token_is(lexer->token, "}")) {
        do {
            const char *start = here(lexer);
            node_add_operand(lexer, object, string_literal(lexer, start, parse_key(lexer).name));
            lexer_expect(lexer, ":", "a colon and the member's value");
            node_add_operand(lexer, object, parse_expression(parser));
        } while (lexer_accept(lexer, ","));
    }
    lexer_expect(lexer, "}", "a comma or }");
    return node_finish(lexer, object);
}

static bool at_math_prefix(const Lexer *lexer) {
    Token dot = lexer_peek(lexer);
    return token_is(lexer->token, "Math") && touches(dot, ".") && is_touching_name(lexer_after(lexer, dot));
}

static bool at_call(const Lexer *lexer) {
    Token name = at_math_prefix(lexer) ? lexer_after(lexer, lexer_peek(lexer)) : lexer->token;
    return name.kind == TOKEN_NAME && token_is(lexer_after(lexer, name), "(");
}

static bool at_method(const Lexer *lexer) {
    return lexer->token.kind == TOKEN_NAME && token_is(lexer_peek(lexer), "(");
}

// function = [ "Math." ] NAME
static Text parse_function(Lexer *lexer) {
    if (lexer->token.kind != TOKEN_NAME)
        lexer_unexpected(lexer, "a function after |, which is a pipe; `or` is ||");
    const char *start = here(lexer);
    if (at_math_prefix(lexer)) {
        lexer_take(lexer);
        lexer_take(lexer);
    }
    lexer_take(lexer);
    return own_function_name((Text){start, (size_t)(GREATER(lexer->passed, start) - start)});
}

// call = function "(" items ")", where after a pipe the brackets may be left out
static Expr *parse_call(Parser *parser) {
    Lexer *lexer = parser->lexer;
    Expr *piped = parser->piped, *call = node_new(lexer, EXPR_CALL, piped ? piped->spelling.data : here(lexer));
    parser->piped = NULL;
    call->name = parse_function(lexer);
    if (piped)
        node_add_operand(lexer, call, piped);
    return lexer_accept(lexer, "(") ? parse_items(parser, call, ")", "a comma or )") : call;
}

// A dash after the name of a field may be a part of it, as in user-agent.
static void refuse_lookalikes(Lexer *lexer, Text name) {
    Token dash = lexer->token, second = lexer_peek(lexer), last = second;
    if (!touches(dash, "-") || !is_touching_name(second) || token_is(lexer_after(lexer, second), "("))
        return;
    while (touches(lexer_after(lexer, last), "-") && is_touching_name(lexer_after(lexer, lexer_after(lexer, last))))
        last = lexer_after(lexer, lexer_after(lexer, last));
    Excerpt whole = excerpt((Text){name.data, (size_t)(token_end(last) - name.data)});
    lexer_fail(lexer, dash.text.data, "%s could mean two things; write %s - %s to subtract, or .\"%s\" for the field",
               whole.text, excerpt(name).text, excerpt(second.text).text, whole.text);
}

// field = key
static PathStep parse_field(Lexer *lexer) {
    if (lexer->token.kind == TOKEN_NUMBER) {
        Excerpt digits = excerpt(lexer->token.text);
        lexer_fail(
            lexer, here(lexer),
            "a digit cannot follow this dot; write [%s] for an element, .\"%s\" for a field, or 0.%s for a number",
            digits.text, digits.text, digits.text);
    }
    PathStep step = parse_key(lexer);
    if (!step.quoted)
        refuse_lookalikes(lexer, step.name);
    return step;
}

// Whether the number is a literal that can stand as an index.
static bool read_index(const Expr *number, Arena *arena, int64_t *index) {
    Value value = number->literal;
    return value.kind == VALUE_NUMERAL && !value_to_number(&value, arena) &&
           decimal_to_integer(value_decimal(value), index);
}

static bool has_steps(const Expr *expr) {
    return expr->kind == EXPR_PATH || expr_is_operator(expr, "follow");
}

// The steps that come after [] apply to each element, so they are kept together even where the value is no path.
static Expr *take_every_element(Lexer *lexer, Expr *base) {
    if (!has_steps(base))
        base = node_operator(lexer, "follow", base->spelling.data, base);
    return node_add_step(lexer, base, (PathStep){.every_element = true});
}

// A fixed step makes a path longer. Any other value is indexed by an operator.
static Expr *take_step(Lexer *lexer, Expr *base, Expr *index, PathStep step) {
    bool fixed = step.name.data || read_index(index, lexer->arena, &step.index);
    if (!fixed && path_takes_elements(&base->path))
        lexer_fail(lexer, index->spelling.data, "after [], an index must be a constant; use --each for another");
    if (!has_steps(base) || !fixed)
        return node_add_operand(lexer, node_operator(lexer, "[]", base->spelling.data, base), index);
    if (step.name.data && text_equal(base->spelling, text_of("source")))
        base->path = (Path){.after_source = true};
    return node_add_step(lexer, base, step);
}

// subscript = "[" [ STRING | expression ] "]"
static Expr *parse_subscript(Parser *parser, Expr *base) {
    Lexer *lexer = parser->lexer;
    lexer_take(lexer);
    const char *start = here(lexer);
    if (lexer_accept(lexer, "]"))
        return take_every_element(lexer, base);
    bool is_key = lexer->token.kind == TOKEN_STRING && token_is(lexer_peek(lexer), "]");
    PathStep step = is_key ? parse_key(lexer) : (PathStep){0};
    Expr *index = is_key ? string_literal(lexer, start, step.name) : parse_expression(parser);
    lexer_expect(lexer, "]", "an operator or ]");
    return take_step(lexer, base, index, step);
}

// step = "." field | "." call | [ "." ] subscript, where x.f(a) is f(x, a)
static Expr *parse_step(Parser *parser, Expr *base) {
    Lexer *lexer = parser->lexer;
    lexer_accept(lexer, ".");
    if (token_is(lexer->token, "["))
        return parse_subscript(parser, base);
    if (at_method(lexer)) {
        parser->piped = base;
        return parse_call(parser);
    }
    const char *start = here(lexer);
    PathStep step = parse_field(lexer);
    return take_step(lexer, base, string_literal(lexer, start, step.name), step);
}

// path = field | "." [ field ], and its further steps are those of any value
static Expr *parse_path(Lexer *lexer) {
    Expr *path = node_new(lexer, EXPR_PATH, here(lexer));
    bool dotted = lexer_accept(lexer, ".");
    Token next = lexer->token;
    if (dotted && !next.spaced && at_method(lexer))
        lexer_fail(lexer, next.text.data, "a value must stand before this call; for the whole record, write %s(.)",
                   excerpt(next.text).text);
    if (dotted && (next.spaced || next.kind == TOKEN_END || (next.kind == TOKEN_SYMBOL && !token_is(next, "."))))
        return node_finish(lexer, path);
    return node_add_step(lexer, path, parse_field(lexer));
}

// group = "(" expression ")"
static Expr *parse_group(Parser *parser) {
    Lexer *lexer = parser->lexer;
    const char *start = lexer_take(lexer).data;
    Expr *inside = parse_expression(parser);
    lexer_expect(lexer, ")", "an operator or )");
    inside->spelling.data = start;
    // (a[].b)[0] is the first of the array, where a[].b[0] is the first of each b.
    if (path_takes_elements(&inside->path) && (touches(lexer->token, ".") || touches(lexer->token, "[")))
        inside = node_operator(lexer, "follow", start, inside);
    return node_finish(lexer, inside);
}

static bool at_number(const Lexer *lexer) {
    Token next = lexer_peek(lexer);
    return lexer->token.kind == TOKEN_NUMBER ||
           (token_is(lexer->token, "-") && next.kind == TOKEN_NUMBER && !next.spaced);
}

// primary = number | template | "true" | "false" | "null" | call | path | group | "[" items "]" | object
static Expr *parse_primary(Parser *parser) {
    Lexer *lexer = parser->lexer;
    const char *start = here(lexer);
    if (parser->piped || at_call(lexer))
        return parse_call(parser);
    if (at_number(lexer))
        return parse_number(lexer);
    if (lexer->token.kind == TOKEN_STRING)
        return *start == '\\' ? string_literal(lexer, start, lexer_take_string(lexer)) : parse_template(parser, true);
    if (token_is(lexer->token, "true") || token_is(lexer->token, "false") || token_is(lexer->token, "null"))
        return node_literal(lexer, start, value_of_json(lexer_take(lexer)));
    if (lexer->token.kind == TOKEN_NAME || token_is(lexer->token, "."))
        return parse_path(lexer);
    if (token_is(lexer->token, "("))
        return parse_group(parser);
    if (token_is(lexer->token, "{"))
        return parse_object(parser);
    if (lexer_accept(lexer, "["))
        return parse_items(parser, node_operator(lexer, "array", start, NULL), "]", "a comma or ]");
    lexer_unexpected(lexer, "a field, a function or a value (text needs quotes)");
    return node_literal(lexer, start, NULL_VALUE);
}

// indexed = primary { step }
static Expr *parse_indexed(Parser *parser) {
    Expr *value = parse_primary(parser);
    while (touches(parser->lexer->token, ".") || touches(parser->lexer->token, "["))
        value = parse_step(parser, value);
    return value;
}

// Where no value follows it, `not` is the name of a field.
static bool at_not(const Lexer *lexer) {
    Token next = lexer_peek(lexer);
    if (!token_is(lexer->token, "not") || next.kind == TOKEN_END || touches(next, "."))
        return false;
    return next.kind != TOKEN_SYMBOL || (next.text.size == 1 && strchr("([{.!-", next.text.data[0]));
}

// unary = ( "!" | "-" ) unary | "not" equality | indexed
static Expr *parse_unary(Parser *parser) {
    Lexer *lexer = parser->lexer;
    bool minus = token_is(lexer->token, "-") && !at_number(lexer), loose = at_not(lexer);
    if (parser->piped || !(minus || loose || token_is(lexer->token, "!")))
        return parse_indexed(parser);
    const char *start = lexer_take(lexer).data;
    check_depth(lexer, ++parser->depth);
    Expr *operand = parse_binary(parser, loose ? LEVEL_EQUALITY : LEVEL_UNARY);
    parser->depth--;
    return node_operator(lexer, minus ? "negate" : "!", start, operand);
}

static Infix infix_of(Token token) {
    for (size_t i = 0; i < COUNT_OF(infixes); i++) {
        if (token_is(token, infixes[i].typed))
            return infixes[i];
    }
    return (Infix){.level = LEVEL_NONE};
}

// binary = unary { ( INFIX | "not" "in" ) unary }, grouped by level and then from the left
static Expr *parse_binary(Parser *parser, Level loosest) {
    Lexer *lexer = parser->lexer;
    Expr *left = parse_unary(parser);
    for (;;) {
        bool negated = token_is(lexer->token, "not") && token_is(lexer_peek(lexer), "in");
        Infix infix = infix_of(negated ? lexer_peek(lexer) : lexer->token);
        if (infix.level < loosest)
            return left;
        lexer_accept(lexer, "not");
        lexer_take(lexer);
        left = node_operator(lexer, infix.name, left->spelling.data, left);
        node_add_operand(lexer, left, parse_binary(parser, infix.level + 1));
        if (negated)
            left = node_operator(lexer, "!", left->spelling.data, left);
    }
}

// JavaScript's a?.b begins like the choice a ? .b : c, and fails only later.
static void explain_optional_chaining(Lexer *lexer, Token mark) {
    if (!lexer->error || mark.spaced || mark.text.data[1] != '.')
        return;
    free(lexer->error);
    lexer->error = NULL;
    lexer_fail(lexer, mark.text.data, "there is no ?. here; write a plain dot, which also gives null after a null");
}

// conditional = binary [ "?" expression ":" conditional | "?:" conditional ]
static Expr *parse_conditional(Parser *parser) {
    Lexer *lexer = parser->lexer;
    check_depth(lexer, ++parser->depth);
    Expr *value = parse_binary(parser, LEVEL_DEFAULT);
    if (lexer_accept(lexer, "?:")) {
        value = node_operator(lexer, "or_else", value->spelling.data, value);
        node_add_operand(lexer, value, parse_conditional(parser));
    } else if (token_is(lexer->token, "?")) {
        Token mark = lexer->token;
        lexer_take(lexer);
        value = node_operator(lexer, "?:", value->spelling.data, value);
        node_add_operand(lexer, value, parse_expression(parser));
        lexer_expect(lexer, ":", "a colon and the value for false, as in c ? a : b");
        node_add_operand(lexer, value, parse_conditional(parser));
        explain_optional_chaining(lexer, mark);
    }
    parser->depth--;
    return value;
}

// expression = conditional { "|" conditional }, where each but the first starts with a call: `x | length > 3`
static Expr *parse_expression(Parser *parser) {
    Expr *value = parse_conditional(parser);
    while (lexer_accept(parser->lexer, "|")) {
        parser->piped = value;
        value = parse_conditional(parser);
    }
    return value;
}

// label = ( STRING | { NAME | NUMBER | "." | "-" } ) "=", with no spaces in a bare one
static Text parse_label(Lexer *lexer) {
    Token first = lexer->token, last = first, next = lexer_peek(lexer);
    bool bare = first.kind == TOKEN_NAME || first.kind == TOKEN_NUMBER;
    while (bare && !next.spaced &&
           (next.kind == TOKEN_NAME || next.kind == TOKEN_NUMBER || token_is(next, ".") || token_is(next, "-"))) {
        last = next;
        next = lexer_after(lexer, next);
    }
    if (!token_is(next, "=") || !(bare || first.kind == TOKEN_STRING))
        return (Text){0};
    Text name = bare ? arena_copy(lexer->arena, (Text){first.text.data, (size_t)(token_end(last) - first.text.data)})
                     : lexer_take_string(lexer);
    lexer_resume(lexer, token_end(next));
    return name;
}

static bool finish(Lexer *lexer, const char *expected, char **error) {
    if (lexer->token.kind != TOKEN_END)
        lexer_unexpected(lexer, expected);
    if (lexer->error)
        *error = lexer->error;
    return !lexer->error;
}

// item = "..." expression | [ label ] expression
static NamedExpr parse_list_item(Lexer *lexer) {
    const char *start = here(lexer);
    Parser parser = {.lexer = lexer};
    if (!token_is(lexer->token, ".") || strncmp(start, "...", strlen("...")) != 0) {
        Text name = parse_label(lexer);
        return (NamedExpr){name, parse_expression(&parser)};
    }
    lexer_resume(lexer, start + strlen("..."));
    return (NamedExpr){.expr = node_operator(lexer, "...", start, parse_expression(&parser))};
}

// list = item { "," item }
bool expr_parse_list(const char *text, Arena *arena, ExprList *list, char **error) {
    Lexer lexer = lexer_start(text, arena);
    do {
        LIST_ADD(*list, parse_list_item(&lexer));
    } while (lexer_accept(&lexer, ","));
    return finish(&lexer, "an operator or a comma", error);
}

Expr *expr_parse(const char *text, Arena *arena, char **error) {
    Lexer lexer = lexer_start(text, arena);
    Expr *expr = parse_expression(&(Parser){.lexer = &lexer});
    return finish(&lexer, "an operator", error) ? expr : NULL;
}

Expr *expr_parse_template(const char *text, Arena *arena, char **error) {
    Lexer lexer = lexer_start(text, arena);
    Expr *expr = parse_template(&(Parser){.lexer = &lexer}, false);
    return finish(&lexer, "the end", error) ? expr : NULL;
}
