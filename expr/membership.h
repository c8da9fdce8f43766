// `part in whole`, which is also contains(whole, part): an element of an array, a key of an object, an address of a
// block, or a part of a text.
#pragma once

#include "expr.h"

// Binds the operator, once its operands are bound. Returns any mistake.
char *bind_in(Expr *expr, Binder *binder);
