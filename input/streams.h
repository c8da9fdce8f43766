// The pipes and other streams among the inputs of --follow, which are all read at once.
#pragma once

#include "input/feed.h"

#include <poll.h>

typedef LIST(struct pollfd) PollList;

// Zero it to begin.
typedef struct {
    LIST(struct Stream *) all;
    LIST(const char *) absent; // inputs that did not exist, and could yet turn out to be streams
    bool has_files;            // some input is no stream
    size_t turn, blocks_given;
} Streams;

void streams_find(Streams *streams, const Job *job);
void streams_free(Streams *streams);

// The next block of any stream that has one. After a number of them it says no, to leave the files their turn.
bool streams_next(Streams *streams, Block *block, size_t size);

// Call it when no block is in use. It takes up named pipes that are new, or whose writer has left.
void streams_renew(Streams *streams);

void streams_add_to_poll(const Streams *streams, PollList *list);

// Whether no input is left at all.
bool streams_are_all_over(const Streams *streams);

// Whether one has not been found empty since the start.
bool streams_are_behind(const Streams *streams);

// See feed_note_waiting_bytes.
void streams_note_waiting_bytes(Streams *streams);
bool streams_owe_bytes(const Streams *streams);

// Gives up one that is still open, or returns NULL if there is none.
Source *streams_cut_one(Streams *streams);
