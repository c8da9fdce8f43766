// The message for a call of a function that aggr does not have.
#pragma once

#include "expr.h"

// Suggests a function only if the name is a likely slip for it, or is what another language calls it.
char *explain_unknown_function(const Expr *call);
