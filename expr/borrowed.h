// JavaScript's names for functions, so that expressions from other systems' job files work as they are.
#pragma once

#include "expr/functions.h"

// The name of aggr's own for the same function, such as least for Math.min. Any other name is returned as it is.
Text own_function_name(Text typed);

// Number, parseInt and parseFloat, which differ from every function of aggr's own. The last row's name is NULL.
extern const Function borrowed_functions[];
