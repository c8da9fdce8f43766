// Buffered lines on their way to a descriptor. Only whole lines are written, and a failed write is fatal.
#pragma once

#include "base/bytes.h"

typedef struct {
    int fd;
    const char *name; // for messages
    Bytes pending;
} Output;

// Takes the line without its end.
void output_line(Output *output, Text line);

void output_flush(Output *output);

// Flushes, and makes a regular file durable.
void output_sync(Output *output);

// Flushes, and closes any descriptor but standard output.
void output_close(Output *output);
