// Under --each, last(.) would build and copy the whole record for every element, only to keep one. That costs the
// square of the record's size. So a large record is first gone through without such arguments, to learn which of its
// elements first, last, min_by and max_by will pick. The others then get null in their place.
//
// That cannot be known if a count, limit, batch or window may part the elements of a group. There each element gets a
// deferred value, which is only built if it comes into a row.
#pragma once

#include "job.h"
#include "json/deferred.h"

// For one thread.
typedef struct Picks Picks;

// NULL if the job has no such argument.
Picks *picks_new(const Job *job);
void picks_free(Picks *picks); // takes NULL too

// Begins a record of this size, whose own slots are filled. They are not changed.
void picks_begin_record(Picks *picks, const Value *slots, size_t size);

// Goes on to the record's next element of the last --each, filtered or not. Takes NULL too.
void picks_next_element(Picks *picks);

// Gives what can stand in for this argument of that element, whose slots are in the scope. False if nothing can.
bool picks_stand_in(Picks *picks, size_t argument, Scope *scope, Deferrals **deferrals, Value *out);
