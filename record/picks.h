// Under --each, last(.) would build and copy the whole record for every element, only to keep one. That costs the
// square of the record's size. So a large record is first gone through without such arguments, to learn which of its
// elements first, last, min_by and max_by will pick. The others then get null in their place.
#pragma once

#include "job.h"

// For one thread.
typedef struct Picks Picks;

// NULL if the job has no such argument, or might write a row between two elements of a record.
Picks *picks_new(const Job *job);
void picks_free(Picks *picks); // takes NULL too

// Begins a record of this size, whose own slots are filled. They are not changed.
void picks_begin_record(Picks *picks, const Value *slots, size_t size);

// Goes on to the record's next element of the last --each, filtered or not. Takes NULL too.
void picks_next_element(Picks *picks);

// Whether no aggregate will keep this argument of that element.
bool picks_can_skip(const Picks *picks, size_t argument);
