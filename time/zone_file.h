// Finds the file of a time zone, and checks it.
#pragma once

#include "base/bytes.h"

// The absolute path of a sound file for this IANA name, which the caller frees, or NULL.
char *zone_file_find(const char *name);

// Whether the reason for NULL is a file that is cut short or damaged.
bool zone_file_is_damaged(const char *name);

// Checks the content of such a file.
bool zone_data_is_sound(Text data);
