// Finds the records in input that is not one value a line: values back to back or over many lines, top-level arrays,
// lines that a block boundary cut, and bad lines. It takes the bytes in chunks of any size, with the same result.
#pragma once

#include "input/magic.h"
#include "input/prefix.h"
#include "report/fault.h"
#include "json/value.h"

enum { RECORD_SEPARATOR = 0x1E }; // of RFC 7464

typedef enum {
    FRAME_RECORD,
    FRAME_BAD,
    FRAME_FOREIGN, // the file is not UTF-8 text at all, and no more comes from it
    FRAME_LINE,    // a line that was claimed
} FrameKind;

// How records lie in the input. Each of the later forms also covers plain lines of objects.
typedef enum {
    FORM_LINES,    // one value on each line
    FORM_PREFIXED, // lines with a prefix, or of plain text
    FORM_OBJECTS,  // objects over many lines, back to back, or in a top-level array
} InputForm;

// What has been found. All of it is borrowed for the call.
typedef struct {
    FrameKind kind;
    uint64_t line;
    InputForm form;
    Value record; // raw
    Text text;    // the record as it was written, or the line without its end
    Prefix prefix;
    bool is_cut; // a line, which might have gone on
    BadText bad;
    Foreign foreign;
} Frame;

typedef void FrameHandler(void *context, const Frame *frame);

// Is asked about each line outside any value. It sees up to LONGEST_PREFIX bytes, and must decide if `is_enough`.
typedef enum { LINE_IS_JSON, LINE_CLAIMED, LINE_UNDECIDED } LineClaim;
typedef LineClaim LineClaimer(void *context, Text start, bool is_enough);

typedef enum {
    ARRAY_NONE,
    ARRAY_WANTS_ELEMENT,
    ARRAY_WANTS_COMMA,
    ARRAY_TAKES_EITHER, // after a bad element
} ArrayState;

// A point between records, from which a file can be read on.
typedef struct {
    uint64_t offset, line;
    ArrayState array;
    bool array_broken; // and reported, so that it need not be closed
} FramerPosition;

#define FILE_START ((FramerPosition){.line = 1})

typedef struct Framer Framer;

// The claimer may be NULL.
Framer *framer_new(size_t max_record, LineClaimer *claim, FrameHandler *on_frame, void *context);
void framer_free(Framer *framer);

void framer_begin(Framer *framer, FramerPosition position);
void framer_push(Framer *framer, Text bytes);

// The caller knows that a line or an object comes next, and asks whether that begins a record: an element of a
// top-level array, or one outside any. If so, it may deal with the next records itself, and then has the framer skip
// their bytes.
bool framer_expects_record(Framer *framer, bool in_array);
void framer_skip(Framer *framer, Text bytes, uint64_t line_ends);

FramerPosition framer_position(const Framer *framer);

// The line that the next byte would be in, or 0 if it has had none.
uint64_t framer_last_line(const Framer *framer);

// What to say of a record above the limit.
enum { LONGEST_LIMIT_MESSAGE = 128 };
void word_record_limit(char *message, size_t max_record);

// The input ends here. If `cut`, it might have gone on, so a number at the very end is not taken for a whole one.
void framer_finish(Framer *framer, bool cut);

// Gives the point from which a new framer could go on, and appends the text after it to `leftover`.
FramerPosition framer_unfinished(const Framer *framer, Bytes *leftover);

// The same at the end of a file that may yet grow. Whatever more bytes could not change is framed first.
FramerPosition framer_pause(Framer *framer, Bytes *leftover);
