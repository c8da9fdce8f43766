// JSON that lies in a string, as a program's output does in Docker's log files. The strings may be raw.
#pragma once

#include "json/wanted.h"

// A string is broken if it starts as JSON does but is none. Prose such as "[INFO] ready" or "{a=1}" is plain text.
typedef enum { EMBEDDED_PLAIN_TEXT, EMBEDDED_JSON, EMBEDDED_BROKEN } Embedded;

// Reads a string that holds a value of this kind, an object or an array. The value is raw, and lies in the arena.
Embedded embedded_parse(Value string, ValueKind kind, Arena *arena, Value *out);

// For one thread. It keeps a scanner, with the shapes that it has learned, for each place in the records that has held
// an object in a string.
typedef struct EmbeddedScanner EmbeddedScanner;

// If the string holds an object, fills the slots below `wanted` as if that object stood in the string's place. Their
// texts are copied to the arena. *scanner is NULL at first.
Embedded embedded_scan(EmbeddedScanner **scanner, const Wanted *wanted, Value string, Value *slots, Arena *arena);

// Takes NULL too.
void embedded_scanner_free(EmbeddedScanner *scanner);
