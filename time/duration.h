// Lengths of time as people type them: 250ms, 1h30m, 1.5h, 1mo, "30 minutes".
#pragma once

#include "base/bytes.h"
#include "base/instant.h"
#include "number/decimal.h"

typedef struct {
    Instant length; // as elapsed time: a month counts 30 days and a year 365
    int32_t months; // not 0 for months and years, whose length on a calendar varies
} Duration;

// NULL on success, otherwise a phrase to follow the quoted text: what is wrong, and how to mend it. At most 1,000
// years; months do not mix with other units.
const char *duration_parse(const char *text, Duration *out);

// Reads a duration as programs write it in data, exactly: "900µs", "-1.2s", "1m30s", "2 hours", or ISO 8601's
// "PT1.5S". False for anything else: a bare number, months and years, whose length varies, and capitals such as "5M".
bool duration_read(Text text, Decimal *seconds);

// As duration_parse would read it, in the fewest units: "2m3s".
void duration_write(Bytes *out, Instant length);
