// Patterns: the input's first line is sought in the rest. The quick search and the metered one, which skips places that
// cannot match, must find the same.
#include "tests/fuzz/fuzz.h"

#include "base/utf8.h"
#include "expr/regex.h"

static void prepare(void) {
    static const char *const seeds[] = {
        "(\\w+)@(\\w*)\naaa bb@c",
        "(?i)(?:[a-c]*x|b)+$\nAABXb",
        "(a+)\\1b\naaab",
        "a{1,2}+b|\\s+?c\naaab  c",
    };
    SOW_ALL(seeds);
}

static void try_input(Text input) {
    Text pattern = take_line(&input);
    // What a verb such as (*SKIP) does depends on PCRE2's own shortcuts.
    if (!utf8_valid(input.data, input.size) || input.size > 100 || memmem(pattern.data, pattern.size, "(*", 2))
        return;
    RegexCache *cache = NULL;
    Regex *regex = regex_compile(&cache, pattern);
    if (!regex_mistake(regex)) {
        Search quick = {.regex = regex, .subject = input}, metered = {.regex = regex, .subject = input, .work = 1};
        SearchResult first = search_from(&quick, 0);
        Text match = first == SEARCH_FOUND ? search_group(&quick, 0) : (Text){0};
        SearchResult second = search_from(&metered, 0);
        Text again = second == SEARCH_FOUND ? search_group(&metered, 0) : (Text){0};
        CHECK(first == SEARCH_OVER_LIMIT || second == SEARCH_OVER_LIMIT ||
                  (match.data == again.data && match.size == again.size),
              "the searches differ");
    }
    regex_cache_free(cache);
}
