// What min, max and their _by forms share. Only values of one kind can be compared, so the best kind that occurs wins
// and the rest are unusable. A state counts the values of its present kind, to say how many there were if a better kind
// turns up.
#pragma once

#include "agg/agg.h"
#include "agg/owned_value.h"
#include "json/measure.h"

typedef enum { LEAST = -1, GREATEST = 1 } Direction;

// A value that may be the best.
typedef struct {
    Measure measure;
    uint64_t ordinal;
    OwnedValue spelling; // the value as it came, unless it is a computed number
} Candidate;

void candidate_set(Candidate *candidate, const Measure *measure, Value value, uint64_t ordinal);
void candidate_copy(Candidate *candidate, const Candidate *other);

// These order a value, and another candidate, against a candidate of the same kind.
int candidate_compare_value(const Measure *measure, Value value, const Candidate *candidate);
int candidate_compare(const Candidate *a, const Candidate *b);

// Null for a zeroed candidate.
Value candidate_value(const Candidate *candidate, Arena *arena);

void candidate_save(const Candidate *candidate, Bytes *out);
void candidate_load(Candidate *candidate, Decoder *in);

typedef struct {
    uint64_t values;     // of the best kind
    uint64_t unreported; // values that a merge has made unusable
} KindCount;

// Counts a value of a kind no worse than `best`. Returns how many earlier values it has made unusable.
uint64_t kind_count_add(KindCount *count, MeasureKind best, MeasureKind kind);

void kind_count_merge(KindCount *count, MeasureKind best, const KindCount *other, MeasureKind other_best);
void kind_count_hand_over(KindCount *count, Finishing *finishing);

// Nothing more is saved of a state whose count of values is 0.
void kind_count_save(const KindCount *count, Bytes *out);
void kind_count_load(KindCount *count, Decoder *in);
