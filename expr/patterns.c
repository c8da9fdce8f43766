// The functions that take a regular expression, which is always their second argument.
#include "expr/families.h"

#include "base/ascii.h"
#include "base/message.h"
#include "base/utf8.h"
#include "expr/regex.h"
#include "expr/remedy.h"
#include "json/walk.h"

#include <stdlib.h>

// NULL after a report.
static inline Regex *regex_argument(const Call *call) {
    Regex *regex = regex_compile(&call->scope->regexes, text_argument(call, 1));
    const char *mistake = regex_mistake(regex);
    if (LIKELY(!mistake))
        return regex;
    unusable_argument(call, 1, arena_copy(call->scope->arena, text_of(mistake)).data);
    return NULL;
}

static Value report_over_limit(const Call *call) {
    return unusable_argument(call, 0,
                             "takes the pattern past its work limit; simplify it, above all where one repetition can "
                             "match what the next can, as in (a+)+ or .*x.*");
}

// True or false, or null for null and after a report.
static Value match_value(const Call *call, Regex *regex, Value value) {
    value = as_text(value, call->expr->operands[0], call->scope);
    if (value_is_null(value))
        return NULL_VALUE;
    SearchResult result = search_from(&(Search){.regex = regex, .subject = value_text(value)}, 0);
    return result == SEARCH_OVER_LIMIT ? report_over_limit(call) : value_of_bool(result == SEARCH_FOUND);
}

// Whether the pattern has a letter that stands for itself, unlike those of \d and [[:digit:]].
static bool seeks_letters(Text pattern) {
    if (memmem(pattern.data, pattern.size, "[:", 2))
        return false;
    for (size_t i = 0; i < pattern.size; i += pattern.data[i] == '\\' ? 2 : 1) {
        if (is_ascii_letter(pattern.data[i]))
            return true;
    }
    return false;
}

static Value match_elements(const Call *call, Regex *regex) {
    const Expr *subject = call->expr->operands[0];
    size_t count = 0, numbers = 0;
    Value array = call->arguments[0], element;
    for (Walk walk = walk_begin(array); walk_element(&walk, &element); count++) {
        value_tidy(&element, call->scope->arena);
        Value found = value_is_null(element) ? value_of_bool(false) : match_value(call, regex, element);
        if (found.kind != VALUE_FALSE)
            return found;
        numbers += element.kind == VALUE_NUMERAL;
    }
    if (count > 0 && numbers == count && seeks_letters(text_argument(call, 1)))
        return report_phrase(call->scope, subject, array, why_no_text(subject, array, call->scope->arena));
    return value_of_bool(false);
}

Value call_matches(const Call *call) {
    Regex *regex = regex_argument(call);
    if (!regex)
        return NULL_VALUE;
    Value subject = call->arguments[0];
    return subject.kind == VALUE_ARRAY ? match_elements(call, regex) : match_value(call, regex, subject);
}

Value call_capture(const Call *call) {
    Search search = {.regex = regex_argument(call), .subject = text_argument(call, 0)};
    SearchResult result = search.regex ? search_from(&search, 0) : SEARCH_NOT_FOUND;
    if (result != SEARCH_FOUND)
        return result == SEARCH_OVER_LIMIT ? report_over_limit(call) : NULL_VALUE;
    Text group = search_group(&search, regex_group_count(search.regex) > 0);
    return group.data ? value_of_text(VALUE_STRING, group) : NULL_VALUE;
}

// A replacement is made of these: plain text, or a group of the match.
typedef struct {
    Text text;
    size_t group; // if the text has no data; SIZE_MAX for one that the pattern lacks
} Part;

static size_t group_in_braces(const Regex *regex, Text name) {
    char copy[64];
    if (name.size == 0 || name.size >= sizeof copy)
        return SIZE_MAX;
    memcpy(copy, name.data, name.size);
    copy[name.size] = '\0';
    bool is_number = strspn(copy, "0123456789") == name.size;
    return is_number ? strtoul(copy, NULL, 10) : (size_t)regex_group_named(regex, copy);
}

// part = "$" ( DIGIT | "&" | "{" NUMBER "}" | "{" NAME "}" ) | "$$" | any other text
static Part take_part(const Regex *regex, const char **at, const char *end) {
    const char *p = *at, *closer;
    char second = (char)(*p == '$' && p + 1 < end ? p[1] : 0);
    if (is_digit(second) || second == '&' || second == '$') {
        *at = p + 2;
        return second == '$' ? (Part){.text = {p, 1}} : (Part){.group = second == '&' ? 0 : (size_t)(second - '0')};
    }
    if (second == '{') {
        closer = memchr(p, '}', (size_t)(end - p));
        *at = closer ? closer + 1 : end;
        return (Part){.group = closer ? group_in_braces(regex, (Text){p + 2, (size_t)(closer - p - 2)}) : SIZE_MAX};
    }
    *at = memchr(p + 1, '$', (size_t)(end - p - 1)) ?: end;
    return (Part){.text = {p, (size_t)(*at - p)}};
}

// NULL, or a constant phrase to follow the replacement in a message.
static const char *check_replacement(const Regex *regex, Text replacement) {
    for (const char *p = replacement.data, *end = p + replacement.size; p < end;) {
        Part part = take_part(regex, &p, end);
        if (!part.text.data && part.group > regex_group_count(regex))
            return "names a group that the pattern lacks; for a dollar sign itself, write $$";
    }
    return NULL;
}

static void write_replacement(Bytes *out, const Search *search, Text replacement, size_t most) {
    for (const char *p = replacement.data, *end = p + replacement.size; p < end && out->size <= most;) {
        Part part = take_part(search->regex, &p, end);
        Text text = part.text.data ? part.text : search_group(search, part.group);
        bytes_append(out, text.data, text.size);
    }
}

static Value substitute(const Call *call, bool all) {
    Search search = {.regex = regex_argument(call), .subject = text_argument(call, 0)};
    if (!search.regex)
        return NULL_VALUE;
    Text replacement = text_argument(call, 2);
    const char *why = check_replacement(search.regex, replacement);
    if (why)
        return unusable_argument(call, 2, why);
    SearchResult result = search_from(&search, 0);
    if (result == SEARCH_NOT_FOUND)
        return call->arguments[0];

    Bytes *draft = &call->scope->arena->draft;
    size_t start = draft->size;
    const char *copied = search.subject.data, *end = copied + search.subject.size;
    while (result == SEARCH_FOUND) {
        Text match = search_group(&search, 0);
        bytes_append(draft, copied, (size_t)(match.data - copied));
        write_replacement(draft, &search, replacement, start + LONGEST_RESULT);
        if (draft->size - start > LONGEST_RESULT)
            return report_too_long(call, start);
        const char *next = copied = match.data + match.size;
        if (!all || (match.size == 0 && next == end))
            break;
        // An empty match would be found again at the same place.
        if (match.size == 0)
            utf8_next(&next, end);
        result = search_from(&search, (size_t)(next - search.subject.data));
    }
    if (result == SEARCH_OVER_LIMIT) {
        draft->size = start;
        return report_over_limit(call);
    }
    bytes_append(draft, copied, (size_t)(end - copied));
    return keep_draft(VALUE_STRING, call->scope->arena, start);
}

Value call_sub(const Call *call) {
    return substitute(call, false);
}

Value call_gsub(const Call *call) {
    return substitute(call, true);
}

static bool is_string_literal(const Expr *expr) {
    return expr->kind == EXPR_LITERAL && expr->literal.kind == VALUE_STRING;
}

// sed, SQL and Miller write a group as \1, which here would go into the result as it is.
static const char *check_typed_replacement(const Regex *regex, Text replacement) {
    for (size_t i = 0; i + 1 < replacement.size && regex_group_count(regex) > 0; i++) {
        if (replacement.data[i] == '\\' && is_digit(replacement.data[i + 1]))
            return "has a backslash before a digit; a group is written $1";
    }
    return check_replacement(regex, replacement);
}

char *prepare_pattern(Expr *call, Binder *binder) {
    (void)binder;
    const Expr *blamed = call->operands[1];
    if (!is_string_literal(blamed))
        return NULL;
    RegexCache *cache = NULL;
    const Regex *regex = regex_compile(&cache, value_text(blamed->literal));
    const char *why = regex_mistake(regex);
    if (!why && call->operand_count > 2 && is_string_literal(call->operands[2])) {
        blamed = call->operands[2];
        why = check_typed_replacement(regex, value_text(blamed->literal));
    }
    char *error = why ? expr_error(blamed, "%s %s", excerpt(blamed->spelling).text, why) : NULL;
    regex_cache_free(cache);
    return error;
}
