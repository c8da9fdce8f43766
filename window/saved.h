// Open windows as bytes and back: all together for --state, or a buffer at a time for --partial and --merge.
// docs/formats.md describes the bytes. Loaded ones are never trusted.
#pragma once

#include "window.h"

// Call it after windows_pause or windows_finish, which leave no late buffers.
void windows_save(Windows *windows, Bytes *out);

// Into new windows. After a failure they are only fit to be freed.
void windows_load(Windows *windows, Decoder *in);

// One buffer of a --partial run. Its rows depend only on the parts with the same key and, if it has one, window.
typedef struct {
    Text key;
    bool has_window;
    Instant start;
    Text saved;
} Part;

// Hands over every buffer, in the order of their first records.
void windows_export(Windows *windows, void (*take)(void *context, const Part *part), void *context);

// Where the parts that have been merged so far came from. Zero it to begin.
typedef struct {
    uint64_t run, base, last_first;
} PartOrigin;

// Merges a part after all earlier ones. False, with nothing changed, if the bytes make no sense.
bool windows_import(Windows *windows, PartOrigin *origin, Text saved);
