// A line of Docker's json-file driver, {"log":"...","stream":"stdout","time":"..."}. Docker cuts what a program writes
// after every 16 KiB, and only the last piece has the line end in its `log`.
#pragma once

#include "base/bytes.h"

enum { DOCKER_PIECE_SIZE = 16 << 10 };

#define DOCKER_OPENING "{\"log\":\""

typedef struct {
    Text log;     // as it is written, without its quotes
    Text closing; // all that follows that
    Text stream;
} DockerLine;

// For a valid record. False unless it is laid out exactly as Docker does it.
bool docker_line_split(Text record, DockerLine *line);

// Whether its `log` goes on in the next line of the same stream.
bool docker_line_goes_on(const DockerLine *line);

static inline bool is_docker_piece(Text record) {
    DockerLine line;
    return record.size > DOCKER_PIECE_SIZE && docker_line_split(record, &line) && docker_line_goes_on(&line);
}
