// Values to compact JSON in valid UTF-8.
#pragma once

#include "json/value.h"

// Takes raw values too. Numerals stay as they were written.
void json_write(Bytes *out, Value value);

// Any bytes as a string, with U+FFFD for what is not UTF-8.
void json_write_string(Bytes *out, Text text);

// Valid JSON of any layout, made compact: spaces dropped, strings escaped in one way, NaN as null. False if something
// became U+FFFD.
bool json_write_compact(Bytes *out, Text json);

// Appends the characters of a raw string, given without its quotes. False if something became U+FFFD.
bool json_unescape(Bytes *out, Text raw);

// Whether json_write_string would only put quotes around it.
bool json_needs_no_escape(Text text);

// Unlike json_write(), this leaves a stray byte or a NaN as it is, to be noticed if the value is used.
void write_unmended(Bytes *out, Value value);
