// Regular expressions, by PCRE2, with a limit on the work of a search.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

typedef struct Regex Regex;

// The patterns that one thread has compiled. Start with NULL.
typedef struct RegexCache RegexCache;

// The compiled pattern, which is valid until the next call with this cache.
Regex *regex_compile(RegexCache **own_cache, Text pattern);
void regex_cache_free(RegexCache *cache);

// NULL, or why the pattern is wrong, as a phrase to follow it in a message. Nothing below takes a wrong pattern.
const char *regex_mistake(const Regex *regex);

size_t regex_group_count(const Regex *regex);

// The number of the group with this name, or -1.
int regex_group_named(const Regex *regex, const char *name);

// The searches in one text, which share its work limit. Set the first two members and zero the rest.
typedef struct {
    Regex *regex;
    Text subject; // valid UTF-8
    bool has_begun, is_ascii;
    uint64_t work;
} Search;

typedef enum { SEARCH_FOUND, SEARCH_NOT_FOUND, SEARCH_OVER_LIMIT } SearchResult;

// Looks for the first match that starts at or after the byte `from`.
SearchResult search_from(Search *search, size_t from);

// After SEARCH_FOUND: the text of a group, or of the whole match for 0. Its data is NULL if the group took no part.
Text search_group(const Search *search, size_t group);
