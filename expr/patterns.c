// matches() and capture(). A regex_t holds a lock while it matches, so each scope compiles its own, and keeps them in a
// small table that is emptied when patterns from the data have filled it.
#include "expr/families.h"

#include "base/hash.h"
#include "base/report.h"
#include "expr/regex.h"

#include <errno.h>
#include <limits.h>
#include <regex.h>
#include <stdlib.h>

enum { CACHE_PLACES = 512, CACHE_WEIGHT = 4 * HEAVIEST_PATTERN, LONGEST_SHORT_SUBJECT = 1024 };

// regexec() starts afresh at each character, so a search that fails can take the square of the subject's length. For a
// long subject the pattern is put behind one that matches anything, and a single pass decides.
typedef enum { FORM_SEARCH, FORM_ONE_PASS, FORM_GROUPS, FORM_COUNT } Form;

typedef struct {
    Bytes typed, translated;
    const char *fault;
    size_t weight;
    regex_t forms[FORM_COUNT];
    bool compiled[FORM_COUNT];
} Pattern;

typedef struct RegexCache {
    Pattern *places[CACHE_PLACES];
    size_t count, weight;
    Bytes subject;
} RegexCache;

// NULL if it fails, and the pattern then has a fault.
static const regex_t *compiled(Pattern *pattern, Form form) {
    if (!pattern->compiled[form] && !pattern->fault) {
        // Not even a dot matches NUL.
        char *text =
            text_format(form == FORM_ONE_PASS ? "^(.|[^.])*(%s)" : "%s", bytes_text(&pattern->translated).data);
        int status = regcomp(&pattern->forms[form], text, REG_EXTENDED | (form == FORM_GROUPS ? 0 : REG_NOSUB));
        free(text);
        if (status == REG_ESPACE)
            out_of_memory();
        pattern->compiled[form] = status == 0;
        if (status != 0)
            pattern->fault = "is not a POSIX extended regular expression; check its ranges, classes and counts";
    }
    return pattern->fault ? NULL : &pattern->forms[form];
}

static Pattern *pattern_new(Text typed) {
    Pattern *pattern = allocate_zeroed(1, sizeof *pattern);
    bytes_append(&pattern->typed, typed.data, typed.size);
    pattern->fault = regex_translate(&pattern->translated, typed, &pattern->weight);
    compiled(pattern, FORM_SEARCH);
    return pattern;
}

static void pattern_free(Pattern *pattern) {
    for (Form form = 0; form < FORM_COUNT; form++) {
        if (pattern->compiled[form])
            regfree(&pattern->forms[form]);
    }
    bytes_free(&pattern->typed);
    bytes_free(&pattern->translated);
    free(pattern);
}

static void cache_empty(RegexCache *cache) {
    for (size_t i = 0; i < CACHE_PLACES; i++) {
        if (cache->places[i])
            pattern_free(cache->places[i]);
    }
    *cache = (RegexCache){.subject = cache->subject};
}

void scope_free(Scope *scope) {
    if (!scope->regexes)
        return;
    cache_empty(scope->regexes);
    bytes_free(&scope->regexes->subject);
    free(scope->regexes);
    scope->regexes = NULL;
}

// Where the pattern is, or would go.
static Pattern **cache_place(RegexCache *cache, Text typed) {
    size_t i = hash_for_table(typed) % CACHE_PLACES;
    while (cache->places[i] && !text_equal(bytes_text(&cache->places[i]->typed), typed))
        i = (i + 1) % CACHE_PLACES;
    return &cache->places[i];
}

static Pattern *cache_get(RegexCache *cache, Text typed) {
    Pattern *pattern = *cache_place(cache, typed);
    if (pattern)
        return pattern;
    if (cache->count >= CACHE_PLACES / 2 || cache->weight >= CACHE_WEIGHT)
        cache_empty(cache);
    pattern = *cache_place(cache, typed) = pattern_new(typed);
    cache->count++;
    cache->weight += GREATER(pattern->weight, typed.size);
    return pattern;
}

// REG_STARTEND lets a match go on past a NUL.
static bool run(Pattern *pattern, Form form, Text subject, regmatch_t groups[2]) {
    const regex_t *regex = compiled(pattern, form);
    // glibc answers "no match" when it runs out of memory. One ENOMEM proves nothing: malloc() may set it and succeed.
    for (int tries = 0; tries < 2; tries++) {
        groups[0] = (regmatch_t){.rm_so = 0, .rm_eo = (regoff_t)subject.size};
        groups[1] = (regmatch_t){.rm_so = -1, .rm_eo = -1};
        errno = 0;
        bool found = regex && regexec(regex, subject.data, form == FORM_GROUPS ? 2 : 0, groups, REG_STARTEND) == 0;
        if (found || errno != ENOMEM)
            return found;
    }
    out_of_memory();
}

// True or false, or null after a report.
static Value search(const Call *call, Form form, regmatch_t groups[2]) {
    RegexCache *cache = call->scope->regexes ?: (call->scope->regexes = allocate_zeroed(1, sizeof *cache));
    Pattern *pattern = cache_get(cache, text_argument(call, 1));
    if (text_argument(call, 0).size > INT_MAX / 2)
        return unusable_argument(call, 0, "is too long for a regular expression; cut it to 1 GiB with substring()");
    // regexec() takes a C string, even when it is told the length.
    bytes_clear(&cache->subject);
    write_as_text(&cache->subject, call->arguments[0]);
    Text subject = bytes_text(&cache->subject);
    bool found;
    if (subject.size <= LONGEST_SHORT_SUBJECT)
        found = run(pattern, form, subject, groups);
    else
        found = run(pattern, FORM_ONE_PASS, subject, groups) &&
                (form == FORM_SEARCH || run(pattern, form, subject, groups));
    return pattern->fault ? unusable_argument(call, 1, pattern->fault) : value_of_bool(found);
}

Value call_matches(const Call *call) {
    regmatch_t groups[2];
    return search(call, FORM_SEARCH, groups);
}

Value call_capture(const Call *call) {
    regmatch_t groups[2] = {0};
    if (!value_is_true(search(call, FORM_GROUPS, groups)) || groups[1].rm_so < 0)
        return NULL_VALUE;
    Text group = {text_argument(call, 0).data + groups[1].rm_so, (size_t)(groups[1].rm_eo - groups[1].rm_so)};
    return value_of_text(VALUE_STRING, group);
}

char *prepare_pattern(Expr *call, Binder *binder) {
    (void)binder;
    const Expr *typed = call->operands[1];
    if (typed->kind != EXPR_LITERAL || typed->literal.kind != VALUE_STRING)
        return NULL;
    Pattern *pattern = pattern_new(value_text(typed->literal));
    char *error = pattern->fault ? expr_error(typed, "%s %s", excerpt(typed->spelling).text, pattern->fault) : NULL;
    pattern_free(pattern);
    return error;
}
