// What each written field of a job is computed from, traced through --map to the outputs' inputs. Formats use it to
// tell what names a row from what it measures.
#pragma once

#include "job.h"

#define NO_INPUT SIZE_MAX

typedef struct {
    bool measures;    // it rests on an aggregate, or on other rows
    uint64_t keys;    // a key_bit() for each key that it rests on
    size_t input;     // the input that it is, unchanged, or NO_INPUT
    const Expr *expr; // the output or item that last computed it
} FieldSource;

// Keys past the 64th share bits with earlier ones.
static inline uint64_t key_bit(size_t key) {
    return (uint64_t)1 << key % 64;
}

// One for each of job_written_fields().
const FieldSource *field_sources(const Job *job, Arena *arena);

// Takes any name that a written row may have. One that the job does not spell out measures, unless a key has it too.
FieldSource source_of_name(const Job *job, const FieldSource *sources, Text name);
