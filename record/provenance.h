// Where a record came from, for file() and prefix().
#pragma once

#include "json/value.h"

// What stood before the record on its line. The data of a part that it lacks is NULL.
typedef struct {
    Text text; // all of it, as it was written
    Text time, stream, source;
} Prefix;

typedef struct {
    Text file;
    Text banner; // the name in tail's last `==> name <==`; empty if there is none
    Prefix prefix;
} Provenance;

// What the two functions give. The second is null or an object.
Value provenance_file(const Provenance *provenance, Arena *arena);
Value provenance_prefix(const Provenance *provenance, Arena *arena);

// The size of the terminal's control sequence, such as a colour code, that the text starts with; or 0.
static inline size_t control_sequence_size(Text text) {
    if (text.size < 3 || text.data[0] != '\033' || text.data[1] != '[')
        return 0;
    size_t at = 2;
    while (at < text.size && text.data[at] >= '0' && text.data[at] <= '?')
        at++;
    return at < text.size && text.data[at] >= '@' && text.data[at] <= '~' ? at + 1 : 0;
}
