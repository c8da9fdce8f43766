// Reads a file that the job needs before it starts, such as a table of --lookup, to its end. It may be compressed.
// The first fault ends the reading and is reported, with the file and line, and the function then returns false.
#pragma once

#include "json/wanted.h"

// Returns NULL, or what is wrong with the record, which is then freed. The record and the slots are raw, and only lent.
typedef char *RecordHandler(void *context, Value record, Value *slots, uint64_t line);

typedef struct {
    const Wanted *wanted; // says what the slots are to hold
    size_t slot_count;
    size_t max_record;
    RecordHandler *on_record;
    void *context;
} RecordReader;

// The path is NULL for standard input. The records may be laid out in any way that those of the input may.
bool read_all_records(const char *path, const RecordReader *reader);

// The file must hold one JSON value. Its text is appended to `text`, where *value, which is raw, then lies.
bool read_only_value(const char *path, Bytes *text, Value *value);

// Reports a fault of the file that its reader found later. Returns false.
__attribute__((format(printf, 3, 4))) bool refuse_file(const char *path, uint64_t line, const char *format, ...);
