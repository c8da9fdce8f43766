// What stands before a record on its line. Adding a kind of prefix takes one function and a row in prefix.c.
#pragma once

#include "record/provenance.h"

enum { LONGEST_PREFIX = 1024 }; // of the known kinds, and of a banner

// A line in its two parts.
typedef struct {
    Prefix prefix;
    Text rest;
    bool is_piece; // the rest goes on in the next line of the same stream
} PrefixedLine;

// Whether a line that starts so could have a known prefix or be a banner. It looks at two bytes at most.
bool prefix_may_begin(Text start);

// Takes off the prefixes of container tools. The line is without its end.
PrefixedLine prefix_split(Text line);

// The name in `==> name <==`, which tail writes above the lines of each file. Its data is NULL for any other line.
Text prefix_banner(Text line);

// A tool that colours a whole line ends it with a code that turns the colour off.
Text without_closing_colours(Text text);

// Whether the text, after any spaces, starts like an object or an array of them.
bool starts_like_record(Text text);

// For --prefixed. The first gives the offset of the first thing that looks like an object, and the second of the
// object that ends the text or of a broken one. Each gives the size of the text if there is none.
size_t find_first_object(Text text);
size_t find_last_object(Text text, bool *is_sound);

// Moves so many bytes from the start of the rest to the end of the prefix.
void prefix_extend(PrefixedLine *line, size_t size);

// For --text: appends {"NAME":"TEXT"} and a line end. Bytes that are not UTF-8 stay, to be reported if they are used.
void write_text_record(Bytes *out, const char *name, Text text);
