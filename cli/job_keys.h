// The keys of a job file. Each becomes the settings that its flag would have made, so that values are checked in one
// place for both.
#pragma once

#include "cli/settings.h"
#include "cli/yaml.h"

// What the keys say.
typedef struct {
    Settings settings;
    // The keys that need other keys or flags. Each has a `key` only if it was met.
    Setting timeout_trigger, event_time, then_dead_letter;
    bool has_timeout_type;
    size_t mistakes;
} JobKeys;

// Reports every mistake, and keeps what is right. The document's root is an object.
JobKeys job_keys_read(const Document *document, const char *name, Arena *arena);
