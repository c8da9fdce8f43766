// Expressions: text is parsed to a tree, the tree is bound to where its values will come from, and any number of
// threads then evaluate it. Trees live in the job's arena.
#pragma once

#include "base/instant.h"
#include "expr/paths.h"

typedef enum {
    EXPR_LITERAL,
    EXPR_PATH,     // a field of the record
    EXPR_CALL,     // a function or an aggregate, by name; `x | f` is parsed as f(x)
    EXPR_OPERATOR, // also arrays, templates, and indexing of what is not a path
    EXPR_INPUT,    // after binding: a value that the caller supplies
} ExprKind;

typedef struct Expr Expr;
typedef struct Scope Scope;

struct Expr {
    ExprKind kind;
    const char *source; // all of the text that it was parsed from, for a caret
    Text spelling;      // its own part of that
    Text name;          // of a call, or the operator's usual spelling: "==" also for ===, "&&" also for `and`
    Expr **operands;
    size_t operand_count;
    size_t height; // of the tree below it, which the parser limits since everything after it recurses
    Value literal;
    Path path;
    size_t input;
    bool has_default;        // set by binding: a ?? takes its null
    bool is_summed;          // likewise: a sum takes its value, null too
    const void *prepared;    // likewise: what its evaluation has worked out beforehand
    const char *hint;        // likewise: what to tell the user if it is evaluated in a way that was probably not meant
    const char *time_format; // likewise: --time-format, or NULL
    Value (*evaluate)(const Expr *expr, Scope *scope); // set by binding
    const struct Function *function;                   // likewise, for a call
    size_t levels_read; // likewise: its value depends on so many of the levels of Paths, from the first
    struct {
        Value (*evaluate)(const Expr *expr, Scope *scope);
        int32_t slot;
    } once;                 // for a value that all the elements of an --each share
    bool has_contents_slot; // see expr/contents.h
    int32_t contents_slot;
    const struct Contents *fixed_contents;
    Value fixed; // VALUE_MISSING unless expr/fixed.h has worked out its value
};

typedef struct {
    Text name; // data is NULL if none was given
    Expr *expr;
} NamedExpr;

typedef LIST(NamedExpr) ExprList;

// A mistake is returned in *error, which the caller frees: what is wrong and how to mend it, then the text and a caret.
Expr *expr_parse(const char *text, Arena *arena, char **error);
bool expr_parse_list(const char *text, Arena *arena, ExprList *list, char **error); // appends [NAME=]EXPR, ...
Expr *expr_parse_template(const char *text, Arena *arena, char **error); // the inside of a string: "{{a}} - {{b}}"

// An item of a list may be `...EXPR`. That is an operator with one operand, which alone can be bound and evaluated.
bool expr_is_spread(const Expr *expr);
bool expr_list_spreads(const ExprList *list); // whether any of its items is one

// The first item of that name, or NULL.
const Expr *expr_named(const ExprList *list, Text name);

// Whether it is a path that starts with this word, bare. With a dot, `source.` or quotes before it, a word always means
// a field.
bool expr_starts_with_word(const Expr *expr, Text word);

// Before binding: turns a path into one of only its first `kept` steps, under an operator that takes the others.
void expr_detach_steps(Expr *path, size_t kept, Arena *arena);

// Such an error, with its caret under `where`.
__attribute__((format(printf, 2, 3))) char *expr_error(const Expr *where, const char *format, ...);

// One spelling for trees that mean the same, whatever their spaces, quotes, pipes and `source.`; call it before
// binding. Saved jobs are recognised by it, so it never changes.
void expr_describe(Bytes *out, const Expr *expr);

// Before binding: whether it is a path, or a call such as file() whose value also comes with each record.
bool expr_reads_record(const Expr *expr);

static inline bool expr_is_operator(const Expr *expr, const char *name) {
    return expr->kind == EXPR_OPERATOR && text_equal(expr->name, text_of(name));
}

// Whether it is a comparison, or another operator or function that gives only booleans.
bool expr_is_condition(const Expr *expr);

typedef enum { CLAIM_NONE, CLAIM_INPUT, CLAIM_FAILED } Claim;

typedef struct Binder {
    Arena *arena;
    Paths *paths;            // for the paths that are not claimed
    Instant started;         // what now() gives
    const char *time_format; // what time() falls back on; may be NULL
    // Offered every node, parents first, unless NULL. It takes one over, children and all, by setting *input and
    // returning CLAIM_INPUT; `expr` is then a copy that it may keep and bind elsewhere.
    Claim (*claim)(struct Binder *binder, Expr *expr, size_t *input, char **error);
    void *context;
} Binder;

// Resolves paths and functions in place. An aggregate that is not claimed is a mistake.
bool expr_bind(Expr *expr, Binder *binder, char **error);

// After binding the argument of a sum: sets is_summed in it and in its terms.
void expr_note_summed(Expr *expr);

// What one thread evaluates with. Zero what is not named here, and release it with scope_free().
struct Scope {
    Value *slots;        // from the scanner; a slot is tidied in place when it is first read
    const Value *inputs; // tidy
    Arena *arena;        // for results
    Arena *parent_arena; // for those that must outlast an element of --each
    // `value`, which `expr` gave, is unusable; `why` is a phrase such as "is not a number; ...", only lent.
    void (*unusable)(Scope *scope, const Expr *expr, Value value, const char *why);
    // expr->hint applies to this record. May be NULL.
    void (*hint)(Scope *scope, const Expr *expr);
    void *context;
    struct RegexCache *regexes;
    struct EmbeddedScanner *embedded;
};

// The result is tidy, and never VALUE_MISSING.
static inline Value expr_evaluate(const Expr *expr, Scope *scope) {
    return expr->evaluate(expr, scope);
}

// The same, but the value of a path may be raw or VALUE_MISSING.
Value expr_evaluate_raw(const Expr *expr, Scope *scope);

// The value of a bound path as the scanner left it: raw, perhaps VALUE_MISSING, with nothing reported.
Value expr_peek_path(const Expr *path, Scope *scope, Arena *arena);

void scope_free(Scope *scope);
