// The function table. Adding a function takes its body in one of the families, a row, a manual entry and a test.
#pragma once

#include "expr.h"

enum { MOST_ARGUMENTS = 3 };

// How an argument is prepared. If one is null, or is reported as unusable, so is the result, and the body is not run.
typedef enum {
    TAKES_NO_MORE,
    TAKES_ANY,
    TAKES_NUMBER, // computed
    TAKES_WHOLE,  // in `coefficient`; a huge one is cut down to what 32 bits hold
    TAKES_TEXT,   // a string; numbers and booleans arrive as they would be written
    TAKES_ARRAY,
    TAKES_UNEVALUATED, // the body evaluates it if it needs to
} Takes;

typedef struct {
    const Expr *expr;
    Scope *scope;
    Value arguments[MOST_ARGUMENTS]; // one that was left out is VALUE_MISSING
} Call;

typedef Value FunctionBody(const Call *call);

typedef struct Function {
    const char *name;
    const char *usage; // as the manual has it: "round(x, places?)"
    FunctionBody *body;
    Takes takes[MOST_ARGUMENTS];
    bool last_is_optional;
    bool takes_any_number; // of unevaluated arguments, but at least one
    // Called at binding, unless NULL. It may leave what the body needs in call->literal. Returns any mistake.
    char *(*prepare)(Expr *call, Binder *binder);
} Function;

// Ends with a row whose name is NULL.
extern const Function functions[];

// NULL if there is none.
const Function *function_find(Text name);

bool function_takes(const Function *function, size_t argument_count);

// For expr_bind(), once the arguments are bound. Returns any mistake.
char *function_bind(const Function *function, Expr *call, Binder *binder);
