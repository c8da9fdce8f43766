// What --describe tells about the values at one path, in bounded memory.
#pragma once

#include "json/measure.h"

// A copy of one value. Empty when zeroed.
typedef struct {
    ValueKind kind;
    Bytes text;
    Measure measure;
} Sample;

// Null if it is empty.
Value sample_value(const Sample *sample);

enum { RECENT_VALUES = 64 };

// Empty when zeroed.
typedef struct {
    unsigned kinds; // a bit for each ValueKind
    bool has_non_timestamp;
    void *distinct;        // the state of approx_count_distinct, or NULL before the first value
    int64_t most_distinct; // a bound for that estimate: the values that were not among the recent ones
    Sample least, greatest, example;
    uint64_t recent[RECENT_VALUES]; // hashes of values that have been added, and so can change nothing
} Profile;

// Takes a tidy value. False for an array or an object, of which only the type is noted; but MongoDB's dates and numbers
// count as single values.
bool profile_add(Profile *profile, Value value, Arena *scratch);
void profile_free(Profile *profile);

bool profile_has_only_objects(const Profile *profile);

// An array of the names of the types, in alphabetical order.
Value profile_types(const Profile *profile, Arena *arena);

// Null if it has had nothing but arrays, objects and null.
Value profile_distinct(Profile *profile, Arena *arena);
