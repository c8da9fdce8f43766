// Amounts: text that people read as a number but that is none, such as "$1,200.00", "15%" or "1.5GB". Ordering them
// as text would give a wrong answer that looks right.
#pragma once

#include "base/bytes.h"

typedef struct {
    Text digits;  // with their separators
    Text symbol;  // the currency, % or unit, with the spaces beside it; may be empty
    bool is_size; // the symbol scales the number, so that it must not just be removed
} Amount;

// False unless the text is a number with a currency, %, a unit of size, or a comma between its digits.
bool amount_read(Text text, Amount *out);
