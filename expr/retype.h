// Expressions and paths as a user would type them, for messages and for --describe.
#pragma once

#include "base/bytes.h"

// Adds a key to a path: bare if it can be, and otherwise in quotes. `is_first` says that the path is still empty.
void retype_key(Bytes *path, Text key, bool is_first);

// Whether a key is one name, or several with dots between, as id.orig_h is. A path reaches such a key without quotes.
bool is_dotted_name(Text key);

// The inverse of expr_describe(). It takes any text, since a description may come from a file.
void retype_description(Bytes *out, Text description);
