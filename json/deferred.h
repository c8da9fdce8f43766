// A value that is only made when it is needed, from parts of JSON that it shares with other such values. It can be
// passed to owned_set() and pack_value(), and to nothing else.
#pragma once

#include "json/value.h"

enum { SMALLEST_WORTH_SHARING = 512 }; // bytes

// Makes the value from its parts, which are raw. The result may be raw too.
typedef Value DeferredMaker(const void *plan, const Value *parts, Arena *arena);

// Holds the deferred values of one lot of records.
typedef struct Deferrals Deferrals;

// A part is copied only once, and known again by its address, so it must stay where it is until it is
// forgotten. False if a part has invalid UTF-8. *deferrals is NULL at first.
bool defer_value(Deferrals **deferrals, DeferredMaker *make, const void *plan, const Value *parts, size_t count,
                 Value *out);

// Each of these three takes NULL too. The second lets go of the values, and is to come before their arena is reset.
// More of the same record may follow, so large parts that lie elsewhere stay known.
void deferrals_forget_parts(Deferrals *deferrals);
void deferrals_trim(Deferrals *deferrals, const Arena *arena);
void deferrals_free(Deferrals *deferrals);

// For those who keep a deferred value longer, on any thread.
void deferred_hold(Value value);
void deferred_release(Value value);

// The value itself, tidy.
Value deferred_make(Value value, Arena *arena);
