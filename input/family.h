// A family is a log with its rotated forms. Any other file is a family of one. This finds the families of the job's
// inputs as they are on the disk at one moment, and puts each known position with the family that its name belongs to.
#pragma once

#include "base/table.h"
#include "input/edits.h"
#include "input/rotated_name.h"
#include "input/source.h"

typedef struct {
    Content content;
    Label label;          // if it is a form
    const Source *source; // that names it, or NULL
    // What it turns out to be
    Position *position; // NULL for content that is new
    Role role;
    bool is_as_before; // it holds nothing that its position has not been given, though it may have been compressed
    bool is_left_out;  // for now, since it cannot be read or is still being written
    bool is_edited;
    bool has_final_role; // it is the copy that the log left when it was truncated, and its role is final
    Likeness likeness;   // to the content of a position that it may be an edit of
    const Position *resembles;
    Place *start;    // if reading goes on from somewhere else than its position says
    Habit made_by;   // the kind of rotation that made it, if that is known
    bool is_a_guess; // that is only the likelier of two
} File;

typedef struct {
    char *name;              // of the log
    const Source *source;    // that names the log, or NULL
    bool is_wanted;          // by this run
    LIST(File *) files;      // oldest first, and the log last
    File *log;               // NULL if it is absent
    Position *own;           // of the content that the log had when it was last seen
    LIST(Position *) former; // of the forms that were there then, oldest first
    // What the inspection concludes
    Habit habit;
    bool has_news;       // something other than plain growth has happened
    bool has_successor;  // some file holds what came after the content of `own`
    bool has_stray;      // see family_add_stray
    bool own_is_covered; // no file takes `own`, but nothing of its content is lost
    char *doubt;         // why lines may be lost or counted twice
    char *refusal;       // why the job must stop
    bool needs_rest;     // all this could be wrong if the forms are still being changed,
    bool log_needs_rest; // or the log
    bool is_put_off;     // until a later inspection
} Family;

// An input, in the order of reading: a family, or a source that has no position, such as a pipe.
typedef struct {
    Family *family;
    const Source *source;
} Input;

typedef struct {
    Sources sources;
    LIST(Input) inputs;
    LIST(Family *) all; // those that are not wanted too
    Pool pool;
    Table by_key;
} Families;

// Takes over the sources.
void families_find(Families *families, Sources sources, const Positions *positions, const Job *job);
void families_free(Families *families);

// Puts the log's earlier file in front of the others, though its name is no rotated one. Returns it.
File *family_add_stray(Family *family, File file);

// Gives the family a doubt, unless it has one.
__attribute__((format(printf, 2, 3))) void family_doubt(Family *family, const char *format, ...);

// A position belongs to one file at most. Giving it back also forgets all that was concluded about the file.
void file_take(File *file, Position *position);
void file_give_back(File *file);
void file_start_at(File *file, Place place);

bool file_has_inode_of(const File *file, const Position *position);
bool file_is_unchanged(const File *file, const Position *position);

// Whether it has a position that needs no change but perhaps of its name.
static inline bool file_is_as_its_position_says(const File *file) {
    return file->position && file_is_unchanged(file, file->position) && file->position->role == file->role;
}

// Whether the family has the same files in a later search, and its log has not shrunk.
bool family_is_same_in(const Family *family, const Families *later);
