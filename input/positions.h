// How far each file has been read, for --state and --follow. A position belongs to content, not to a name: when a log
// is rotated, its position goes with its lines to the rotated form, and the log gets a new one.
#pragma once

#include "input/digest.h"
#include "input/framer.h"
#include "input/stamp.h"

typedef enum {
    ROLE_READ,
    ROLE_PASSED_OVER, // a form that was there before its log was first read, and that has not been named
    ROLE_COPY,        // a form whose lines are also in the next one, or in the log, and count there
} Role;

typedef enum { EXTENT_PART, EXTENT_WHOLE, EXTENT_UP_TO_DAMAGE } ReadExtent;

// How a log has been seen to be rotated. It decides where one rotation could be taken for another.
typedef enum { HABIT_UNKNOWN, HABIT_RENAMED, HABIT_TRUNCATED, HABIT_COPIED } Habit;

// All that format 1 kept of the bytes read: how many, and hashes of the first and the last SAMPLE_SIZE.
typedef struct {
    uint64_t size, head_hash, tail_hash;
} OldSamples;

typedef struct Position {
    // The file, as it was last seen
    char *name;
    Stamp stamp;
    bool packed;   // it is compressed
    Checksum head; // of its first SAMPLE_SIZE bytes, as they lie on the disk
    Role role;
    bool is_guessed;       // its role
    Habit habit;           // only for a log
    bool retired;          // its name now holds other content
    Instant missing_since; // or 0 while a file has its name

    // What was read of it
    ReadExtent extent;
    Digest digest;
    bool of_format_1; // it has `samples` in place of a digest, and the time of the state in place of the file's
    OldSamples samples;
    FramerPosition resume; // where the leftover begins
    Bytes leftover;        // the last bytes read, which did not yet make a record
    Bytes carried;         // by framing_save, or empty
    bool holds_pieces;     // among those

    // Not saved
    bool taken;              // by a file, in the inspection under way
    struct Position *before; // that of the content which its log had before this one, if known
    bool is_log;             // rather than a form
    int watch;               // the number under which --follow hears of writes to the file, if above 0
    int held;                // --follow keeps the file open, in case it loses its name; or -1
} Position;

typedef struct {
    LIST(Position *) all;
    uint64_t changes;  // how often an inspection has given a position another file or name
    Instant last_look; // about when the files were last inspected, or 0
} Positions;

Position *positions_add(Positions *positions, Text name);

static inline bool position_has_unread_bytes(const Position *position) {
    return position->role == ROLE_READ && position->extent == EXTENT_PART;
}

// Whether there is text that only the end of the file, or its next bytes, can make sense of.
static inline bool position_is_unfinished(const Position *position) {
    return position->leftover.size > 0 || position->holds_pieces;
}

// See digest_is_distinctive. Of a position of format 1, only the size is known until a file has fitted it.
static inline bool position_is_distinctive(const Position *position) {
    bool has_digest = position->digest.all.size >= position->samples.size;
    return has_digest ? digest_is_distinctive(&position->digest) : position->samples.size > SAMPLE_SIZE;
}

// Drops the positions of files that have long been gone. The latest are kept, in case their content turns up again.
void positions_forget(Positions *positions, Instant now);

// A further descriptor of the file that it holds open, and the end of holding it.
int position_share(const Position *position);
void position_release(Position *position);

// Set `last_look` before loading.
void positions_load(Positions *positions, Decoder *in);
void positions_save(const Positions *positions, Bytes *out);
void positions_free(Positions *positions);
