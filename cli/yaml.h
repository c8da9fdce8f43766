// YAML, read into the same tree as JSON. A plain true, false or null means what it does in JSON. Every other scalar is
// a string, since a job's values are read as the text of flags: `no` and `010` stay as they are.
#pragma once

#include "base/bytes.h"

#include <jansson.h>

typedef struct {
    json_t *root;   // NULL if the text could not be read to its end
    json_t *places; // for document_place; NULL for JSON
    size_t mistakes;
} Document;

// Reports each mistake as NAME:LINE:COLUMN.
Document yaml_read(Text text, const char *name);

// "NAME:LINE:COLUMN" of a member of an object, or with `key` NULL of an element of an array. NULL if it is not known.
const char *document_place(const Document *document, const json_t *container, const char *key, size_t index);

void document_free(Document *document);
