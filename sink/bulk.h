// Makes, sorts and formats the rows of a great many buffers on all threads. What comes out, failures included, is what
// the sink would make of them one by one.
#pragma once

#include "sink/format.h"
#include "window.h"

// The parts of the sink that the results go to, from one thread at a time. The handlers get `context`.
typedef struct {
    Writer *writer;
    RowHandler *on_row;                        // takes a row that is past --sort and --limit
    void (*on_line)(void *context, Text line); // the same, formatted
    UnusableHandler *on_unusable;
    void *context;
} BulkTarget;

// Whether it can and should be used for these buffers.
bool bulk_suits(const Writer *writer, const FlushList *list);

// The buffers must be one whole section.
void bulk_write(const BulkTarget *target, const FlushList *list);
