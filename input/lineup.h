// A family's files in order of age, each with its position if it was there at the last look. The rest are new.
#pragma once

#include "input/family.h"

// A rotation takes several steps. When nothing has touched a file for this long, they are taken to be over.
#define TIME_TO_REST (250 * MILLISECOND)

// An idle --follow has read a write within this time.
#define TIME_TO_REACT (50 * MILLISECOND)

typedef struct {
    Instant now;
    Instant last_look;   // see Positions
    uint64_t cheap_size; // so many bytes are compared whole even without a doubt
    Instant noticed;     // when the changes were first seen: before `now` if an inspection was put off for them
    Instant idle_since;  // from then on, --follow was free to read each write as it came
} Circumstances;

typedef struct {
    Family *family;
    Position *own; // the family's
    const Circumstances *circumstances;
    LIST(File *) files; // those of the family that are not left out; the caller frees the list
    size_t form_count;
    size_t first_new;     // the files from here on are younger than all forms that were known, copies aside
    Instant log_modified; // when it was last seen
} Lineup;

// Call it when files have taken the positions that they are the same as. It finds the forms that have since been
// compressed, or copied along with their folder.
Lineup lineup_of(Family *family, const Circumstances *circumstances);

// Whether the form at this index has come since the last look.
bool lineup_is_new(const Lineup *lineup, size_t index);

// The index of the file that has taken the log's position, or the number of files if none has.
size_t lineup_heir(const Lineup *lineup);

// Whether the log certainly has the content that it had, so that no line of it can be in a form alone.
bool lineup_log_goes_on(const Lineup *lineup);

// Whether the file is the position's own by its inode, and still begins with what was read.
bool file_is_same_as(File *file, Position *position, const Circumstances *circumstances);

// Whether it begins with all that is known of the position's content, whichever file it is.
bool file_has_all_of(File *file, Position *position);
