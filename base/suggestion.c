// A wrong guess misleads, and for a path it also changes the exit status. So the rule is narrow: the shorter a word is,
// the more other words lie one edit away from it, and the fewer kinds of edit count as a slip.
#include "base/suggestion.h"

#include "base/ascii.h"
#include "base/utf8.h"

enum { LONGEST_NAME = 128 };

#define NO_SLIP SIZE_MAX

// A name in lower case, without its punctuation.
typedef struct {
    uint32_t letters[LONGEST_NAME];
    bool starts_word[LONGEST_NAME]; // it came after punctuation, or was a capital after a small letter
    size_t count;
} Letters;

static Letters letters_of(Text name) {
    Letters out = {0};
    bool after_punctuation = true, after_capital = false;
    for (const char *p = name.data, *end = p + name.size; p < end;) {
        bool is_punctuation = (unsigned char)*p < 0x80 && !is_ascii_letter(*p) && !is_digit(*p);
        uint32_t letter = utf8_next(&p, end), small = utf8_lowercase(letter);
        if (!is_punctuation) {
            out.starts_word[out.count] = after_punctuation || (letter != small && !after_capital);
            out.letters[out.count++] = small;
        }
        after_punctuation = is_punctuation;
        after_capital = letter != small;
    }
    return out;
}

// The place of the next digit from `at` on, or the count if there is none.
static size_t next_digit(const Letters *name, size_t at) {
    while (at < name->count && (name->letters[at] < '0' || name->letters[at] > '9'))
        at++;
    return at;
}

static bool have_same_digits(const Letters *a, const Letters *b) {
    for (size_t i = 0, j = 0;; i++, j++) {
        i = next_digit(a, i);
        j = next_digit(b, j);
        if (i == a->count || j == b->count)
            return i == a->count && j == b->count;
        if (a->letters[i] != b->letters[j])
            return false;
    }
}

static bool are_swapped(const uint32_t *a, const uint32_t *b) {
    return a[0] == b[1] && a[1] == b[0];
}

// The fewest edits that turn one into the other, where swapping neighbours is one edit.
static size_t edit_distance(const Letters *a, const Letters *b) {
    size_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t j = 0; j <= b->count; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a->count; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b->count; j++) {
            row[j] = LESSER(row[j - 1], above[j]) + 1;
            row[j] = LESSER(row[j], above[j - 1] + (a->letters[i - 1] != b->letters[j - 1]));
            if (i > 1 && j > 1 && are_swapped(a->letters + i - 2, b->letters + j - 2))
                row[j] = LESSER(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a->count % 3][b->count];
}

static size_t length_of_word_at(const Letters *name, size_t at) {
    size_t start = at, end = at + 1;
    while (!name->starts_word[start])
        start--;
    while (end < name->count && !name->starts_word[end])
        end++;
    return end - start;
}

// `at` is where the two names, which are one edit apart, first differ.
static bool is_likely_edit(const Letters *longer, const Letters *other, size_t at) {
    bool is_same_length = longer->count == other->count;
    if (is_same_length && at + 1 < longer->count && are_swapped(longer->letters + at, other->letters + at))
        return true;
    // People seldom miss the first letter, but it often tells two words apart: host and cost, port and sport.
    if (longer->starts_word[at])
        return length_of_word_at(longer, at) >= 6;
    return (is_same_length ? length_of_word_at(longer, at) : longer->count) >= 4;
}

// As retries is of retry. Other plurals are a single edit away.
static bool is_plural_in_ies(const Letters *longer, const Letters *other, size_t at) {
    static const uint32_t ENDING[] = {'i', 'e', 's'};
    return at + 1 == other->count && other->letters[at] == 'y' && at + COUNT_OF(ENDING) == longer->count &&
           memcmp(longer->letters + at, ENDING, sizeof ENDING) == 0;
}

// The edits from one name to the other, or NO_SLIP.
static size_t slip_distance(Text typed, Text name) {
    if (typed.size == 0 || name.size == 0 || typed.size > LONGEST_NAME || name.size > LONGEST_NAME)
        return NO_SLIP;
    Letters a = letters_of(typed), b = letters_of(name);
    const Letters *longer = a.count > b.count ? &a : &b, *other = a.count > b.count ? &b : &a;
    if (other->count == 0 || longer->count - other->count > 2 || !have_same_digits(&a, &b))
        return NO_SLIP;
    size_t distance = edit_distance(&a, &b), at = 0;
    while (at < other->count && a.letters[at] == b.letters[at])
        at++;
    bool is_likely = distance == 0 || (distance == 1 && is_likely_edit(longer, other, at)) ||
                     (distance == 2 && !longer->starts_word[at] && length_of_word_at(longer, at) >= 10) ||
                     is_plural_in_ies(longer, other, at);
    return is_likely ? distance : NO_SLIP;
}

void suggestion_offer(Suggestion *suggestion, Text name) {
    size_t distance = slip_distance(suggestion->typed, name);
    if (distance != NO_SLIP && (!suggestion->best.data || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}
