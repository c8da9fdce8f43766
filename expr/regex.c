// PCRE2's own match limit starts afresh at each position in the subject, and does not count the characters that a
// repetition passes over, so a search can stay below it for minutes. Here that limit is low, and only guards the quick
// search of a short subject. A search that hits it, or has a long subject, is metered instead: PCRE2 then calls back
// before each item of the pattern, and all the work is added up. Neither count depends on the machine or its load.
#include "expr/regex.h"

#include "base/ascii.h"
#include "base/table.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

enum {
    MOST_CACHED_PATTERNS = 256,
    LONGEST_QUICK_SUBJECT = 32 << 10,
    QUICK_MATCH_LIMIT = 5000,
    // Work is counted in bytes of the subject that were passed over, forwards or back.
    WORK_OF_AN_ITEM = 10,
    WORK_ALWAYS_ALLOWED = 100000000,
    LARGEST_STACK = 64 << 20,
};

// Each pattern is compiled in these forms, as they are needed. For ASCII text the first gives the same answers as the
// second, without looking up each character in Unicode's tables.
typedef enum { FORM_ASCII, FORM_UNICODE, FORM_METERED, FORM_COUNT } Form;

typedef struct {
    pcre2_code *code; // NULL if the pattern cannot be had in this form
    bool was_tried, is_jit;
} Compiled;

struct Regex {
    Entry entry; // the key is the pattern as it was given
    RegexCache *cache;
    Bytes pattern; // as PCRE2 gets it
    char *mistake;
    Compiled forms[FORM_COUNT];
    pcre2_match_data *match;
};

struct RegexCache {
    Pool pool;
    Table patterns;
    Regex *latest;
    pcre2_general_context *memory;
    pcre2_compile_context *compiling;
    pcre2_match_context *quick, *metered;
    pcre2_jit_stack *stack; // of metered searches
};

static void *allocate_for_pcre2(size_t size, void *unused) {
    (void)unused;
    return allocate(size);
}

static void free_for_pcre2(void *memory, void *unused) {
    (void)unused;
    free(memory);
}

static RegexCache *cache_new(void) {
    RegexCache *cache = allocate(sizeof *cache);
    *cache = (RegexCache){.pool = {.entry_size = sizeof(Regex)}, .patterns = {.pool = &cache->pool}};
    cache->memory = pcre2_general_context_create(allocate_for_pcre2, free_for_pcre2, NULL);
    cache->compiling = pcre2_compile_context_create(cache->memory);
    cache->quick = pcre2_match_context_create(cache->memory);
    cache->metered = pcre2_match_context_create(cache->memory);
    pcre2_set_match_limit(cache->quick, QUICK_MATCH_LIMIT);
    pcre2_set_heap_limit(cache->metered, LARGEST_STACK >> 10);
    return cache;
}

static void forget_regex(RegexCache *cache, Regex *regex) {
    for (Form form = 0; form < FORM_COUNT; form++)
        pcre2_code_free(regex->forms[form].code);
    pcre2_match_data_free(regex->match);
    bytes_free(&regex->pattern);
    free(regex->mistake);
    table_remove(&cache->patterns, regex);
    pool_give_back(&cache->pool, regex);
}

void regex_cache_free(RegexCache *cache) {
    if (!cache)
        return;
    TABLE_EACH (Regex, regex, &cache->patterns)
        forget_regex(cache, regex);
    table_abandon(&cache->patterns);
    pool_free(&cache->pool);
    pcre2_jit_stack_free(cache->stack);
    pcre2_match_context_free(cache->metered);
    pcre2_match_context_free(cache->quick);
    pcre2_compile_context_free(cache->compiling);
    pcre2_general_context_free(cache->memory);
    free(cache);
}

// Returns PCRE2's error code, which means nothing if the form now has its code.
static int compile_form(Regex *regex, Form form) {
    static const uint32_t OPTIONS[] = {
        [FORM_ASCII] = 0,
        [FORM_UNICODE] = PCRE2_UTF | PCRE2_UCP,
        [FORM_METERED] = PCRE2_UTF | PCRE2_UCP | PCRE2_AUTO_CALLOUT,
    };
    Compiled *compiled = &regex->forms[form];
    Text pattern = bytes_text(&regex->pattern);
    int error;
    PCRE2_SIZE offset;
    compiled->was_tried = true;
    compiled->code = pcre2_compile((PCRE2_SPTR)pattern.data, pattern.size, OPTIONS[form] | PCRE2_NEVER_BACKSLASH_C,
                                   &error, &offset, regex->cache->compiling);
    size_t jit_size = 0;
    if (compiled->code && pcre2_jit_compile(compiled->code, PCRE2_JIT_COMPLETE) == 0)
        pcre2_pattern_info(compiled->code, PCRE2_INFO_JITSIZE, &jit_size);
    compiled->is_jit = jit_size > 0;
    return error;
}

static inline bool has_form(Regex *regex, Form form) {
    if (UNLIKELY(!regex->forms[form].was_tried))
        compile_form(regex, form);
    return regex->forms[form].code != NULL;
}

static inline bool is_ascii(Text text) {
    uint64_t all = 0;
    size_t i = 0;
    for (; i + 8 <= text.size; i += 8)
        all |= word_at(text.data + i);
    for (; i < text.size; i++)
        all |= (unsigned char)text.data[i];
    return (all & EVERY_BYTE(0x80)) == 0;
}

// A string literal has made a backspace of the \b that was typed in it.
static void restore_word_boundaries(Bytes *out, Text pattern) {
    for (size_t i = 0; i < pattern.size; i++) {
        if (pattern.data[i] == '\b')
            bytes_append_string(out, "\\b");
        else
            bytes_push(out, pattern.data[i]);
    }
}

static Regex *add_regex(RegexCache *cache, Text pattern, uint32_t hash) {
    if (cache->patterns.count >= MOST_CACHED_PATTERNS)
        forget_regex(cache, table_first(&cache->patterns));
    Regex *regex = table_add(&cache->patterns, pattern, hash);
    regex->cache = cache;
    restore_word_boundaries(&regex->pattern, pattern);
    regex->forms[FORM_ASCII].was_tried = !is_ascii(pattern);
    int error = compile_form(regex, FORM_UNICODE);
    if (regex->forms[FORM_UNICODE].code) {
        regex->match = pcre2_match_data_create_from_pattern(regex->forms[FORM_UNICODE].code, cache->memory);
    } else {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(error, cause, sizeof cause);
        regex->mistake = text_format("is not a valid regular expression: %s", (const char *)cause);
    }
    return regex;
}

Regex *regex_compile(RegexCache **own_cache, Text pattern) {
    RegexCache *cache = LIKELY(*own_cache) ? *own_cache : (*own_cache = cache_new());
    if (cache->latest && text_equal(entry_key(&cache->latest->entry), pattern))
        return cache->latest;
    uint32_t hash = table_hash(pattern);
    return cache->latest = table_find(&cache->patterns, pattern, hash) ?: add_regex(cache, pattern, hash);
}

const char *regex_mistake(const Regex *regex) {
    return regex->mistake;
}

size_t regex_group_count(const Regex *regex) {
    return pcre2_get_ovector_count(regex->match) - 1;
}

int regex_group_named(const Regex *regex, const char *name) {
    int number = pcre2_substring_number_from_name(regex->forms[FORM_UNICODE].code, (PCRE2_SPTR)name);
    return GREATER(number, -1);
}

// Returns what pcre2_match() does.
static inline int run_form(const Search *search, Form form, size_t from, pcre2_match_context *context) {
    const Regex *regex = search->regex;
    const Compiled *compiled = &regex->forms[form];
    return (LIKELY(compiled->is_jit) ? pcre2_jit_match : pcre2_match)(compiled->code, (PCRE2_SPTR)search->subject.data,
                                                                      search->subject.size, from, PCRE2_NO_UTF_CHECK,
                                                                      regex->match, context);
}

// A pattern often opens with a run of one class, as (\w+)@ does. If it fails from the start of such a run, it fails
// from every later place in the run too. PCRE2 knows that, but not when it calls back, so the meter skips those places.
typedef struct {
    Text pattern;
    uint64_t work, limit;
    size_t position;     // in the subject, at the last call
    size_t opening_item; // its place in the pattern, or SIZE_MAX if no place may be skipped
    size_t run_end;      // how far the opening item reached when it was last tried
    bool is_in_run;      // the last call was for that item
} Meter;

static size_t find_opening_item(const Regex *regex) {
    uint32_t back_references = 0;
    pcre2_pattern_info(regex->forms[FORM_METERED].code, PCRE2_INFO_BACKREFMAX, &back_references);
    const char *pattern = regex->pattern.data, *p = pattern + (strncmp(pattern, "(?i)", 4) == 0 ? 4 : 0);
    while (p[0] == '(' && (strncmp(p, "(?:", 3) == 0 || (p[1] != '?' && p[1] != '*')))
        p += p[1] == '?' ? 3 : 1;
    return back_references > 0 || *p == '(' ? SIZE_MAX : (size_t)(p - pattern);
}

static int meter_item(pcre2_callout_block *item, void *context) {
    enum { GO_ON = 0, FAIL_HERE = 1 };
    Meter *meter = context;
    size_t at = item->current_position;
    meter->work += WORK_OF_AN_ITEM + GREATER(at, meter->position) - LESSER(at, meter->position);
    meter->position = at;
    if (meter->work > meter->limit)
        return PCRE2_ERROR_MATCHLIMIT;
    if (meter->is_in_run)
        meter->run_end = at;
    meter->is_in_run = false;
    if (item->pattern_position != meter->opening_item || at != item->start_match || item->next_item_length == 0)
        return GO_ON;
    if (at < meter->run_end)
        return FAIL_HERE;
    const char *end = meter->pattern.data + item->pattern_position + item->next_item_length;
    meter->is_in_run =
        (end[-1] == '+' || end[-1] == '*') && !memchr(end - item->next_item_length, '}', item->next_item_length);
    return GO_ON;
}

static int run_metered(Search *search, size_t from) {
    Regex *regex = search->regex;
    RegexCache *cache = regex->cache;
    if (!cache->stack && regex->forms[FORM_UNICODE].is_jit) {
        cache->stack = pcre2_jit_stack_create(LARGEST_STACK >> 10, LARGEST_STACK, cache->memory);
        if (!cache->stack)
            out_of_memory();
        pcre2_jit_stack_assign(cache->metered, NULL, cache->stack);
    }
    // A list of thousands of words has no room for the calls back. PCRE2's own limit has to do for it.
    bool has_calls = has_form(regex, FORM_METERED);
    pcre2_set_match_limit(cache->metered, has_calls ? INT32_MAX : WORK_ALWAYS_ALLOWED / WORK_OF_AN_ITEM);
    // The limit lets every item of the pattern be tried a few times at every position.
    Meter meter = {
        .pattern = bytes_text(&regex->pattern),
        .work = search->work,
        .limit = WORK_ALWAYS_ALLOWED + (uint64_t)search->subject.size * (regex->pattern.size + 10) * WORK_OF_AN_ITEM,
        .position = from,
        .opening_item = has_calls ? find_opening_item(regex) : SIZE_MAX,
    };
    pcre2_set_callout(cache->metered, meter_item, &meter);
    int status = run_form(search, has_calls ? FORM_METERED : FORM_UNICODE, from, cache->metered);
    search->work = meter.work;
    return status;
}

SearchResult search_from(Search *search, size_t from) {
    if (!search->has_begun) {
        search->subject.data = search->subject.data ?: "";
        search->is_ascii = is_ascii(search->subject);
        search->has_begun = true;
    }
    int status = PCRE2_ERROR_MATCHLIMIT;
    if (LIKELY(search->subject.size <= LONGEST_QUICK_SUBJECT && search->work == 0)) {
        Form form = search->is_ascii && has_form(search->regex, FORM_ASCII) ? FORM_ASCII : FORM_UNICODE;
        status = run_form(search, form, from, search->regex->cache->quick);
    }
    if (UNLIKELY(status < PCRE2_ERROR_NOMATCH))
        status = run_metered(search, from);
    return status >= 0 ? SEARCH_FOUND : status == PCRE2_ERROR_NOMATCH ? SEARCH_NOT_FOUND : SEARCH_OVER_LIMIT;
}

Text search_group(const Search *search, size_t group) {
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(search->regex->match) + 2 * group;
    return bounds[0] == PCRE2_UNSET ? (Text){0} : (Text){search->subject.data + bounds[0], bounds[1] - bounds[0]};
}
