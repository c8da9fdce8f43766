// The job's input files.
#pragma once

#include "input/framing.h"
#include "input/listing.h"
#include "report/faults.h"

// What a source with a position can be instead of bytes to read: the news that its unfinished last line is all there
// is.
typedef enum {
    ENDING_NONE,
    ENDING_TRUE,
    ENDING_PERHAPS_CUT, // the line may have gone on, so a number at its end is not taken for a whole one
    ENDING_GONE,        // the same, and the file no longer exists
} Ending;

typedef struct {
    const char *path; // NULL for standard input
    const char *name; // for messages: `stdin`, or the path on one line
    int fd;           // -1 while it is not open
    bool regular;
    bool listed; // by a folder or pattern, so that the job can go on without it
    int error;   // if the listing has already found that it cannot be read
    bool absent; // it is named, and there is no such file for now
    FramerPosition start;
    // For a regular file with --state or --follow
    struct Position *position;
    Ending ending;
    bool is_nameless;   // it is the file that the position holds open
    bool continues_log; // it comes after the source before it in one log
    // While its blocks are taken in order
    Framing *framing;  // NULL before the first and after the last
    bool has_frames;   // a record or a bad line has come from it
    bool cut_short;    // it has shrunk or failed, so its further blocks are passed over
    bool is_disturbed; // because its log was rotated after the inspection. A later sweep reads the rest.
    bool gathers_first_line;
} Source;

// The path is NULL for standard input.
Source source_new(const char *path);

static inline const char *source_path(const Source *source) {
    return source->path ? source->path : "stdin";
}

typedef LIST(Source) Sources;

// Lists the inputs, with folders and patterns expanded. It checks before anything is read or written that those which
// are named can be read, and that none is also an output. Halts `faults` if not.
Sources sources_find(const Job *job, Faults *faults);

// Lists them as they are now, and reports nothing: what cannot be read has an `error`. See list_folder for `folders`.
Sources sources_find_again(const Job *job, PathList *folders);
void sources_free(Sources *sources);

// Whether a FILE of the command line leads to nothing: no file, no match of a pattern, and no rotated form.
bool operand_is_absent(const char *operand);

// Whether any is a pipe or the like, whose end may be far off.
bool sources_are_live(const Sources *sources);

// False on failure, with errno set.
bool source_open(Source *source);
void source_close(Source *source);
void source_free(Source *source);

// A path as messages show it. The caller frees it.
char *source_name(const char *path);
