// Timestamps to instants and back. Text without a zone is in the selected one (time/zone.h).
#pragma once

#include "base/bytes.h"
#include "base/instant.h"

// Each reader returns NULL on success. Otherwise it returns a constant phrase that follows the quoted value in a
// message, names the cause and says how to mend it: "is ambiguous; say how to read it with --time-format".

// A date, with or without a time, in any spelling that needs no --time-format. Never a bare number.
const char *timestamp_read_date(Text text, Instant *out);

// No other text that starts with a letter is such a date.
bool timestamp_starts_with_weekday(Text text);

// A record's time, from the text of a string or a number. `format` is NULL, or has passed timestamp_check_format.
const char *timestamp_read(Text text, const char *format, Instant *out);

// Whether the text starts with a date such as 03/04/2024 or 03.04.2024, or is one such as "Jul 1, 2024". It takes a
// --time-format to read those, and as text they are not in the order of time.
bool timestamp_needs_format(Text text);

// NULL if `format` will do for --time-format, otherwise a phrase of the same kind.
const char *timestamp_check_format(const char *format);

// RFC 3339 in the selected zone, without quotes, with a fraction only if there is one.
void timestamp_write(Bytes *out, Instant instant);

// By a pattern of strftime, in the selected zone and in English. False if the pattern has an unknown directive.
bool timestamp_write_pattern(Bytes *out, Instant instant, Text pattern);
