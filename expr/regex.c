// regcomp() reads \d as the letter d and *? as greedy, without a word, and takes exponential time or memory for
// back-references and nested counts. So one pass over the pattern translates the habits that have a meaning in POSIX,
// refuses the rest, and weighs what is left.
#include "expr/regex.h"

#include "base/utf8.h"
#include "json/plain.h"

enum { DEEPEST_GROUP = 32, MOST_ANCHORS_IN_A_ROW = 8, RANGE_CHARACTERS_PER_WEIGHT = 32 };

// What a part of a pattern costs regcomp().
typedef struct {
    size_t weight;
    bool may_be_empty;
    size_t anchors; // that it may pass while it matches nothing: each one in a row multiplies the work
} Cost;

static const Cost CHARACTER = {.weight = 1}, ANCHOR = {.weight = 4, .may_be_empty = true, .anchors = 1};

static const char too_large[] = "is too large a regular expression; lower its repetition counts, or split it in two";

typedef struct {
    const char *next, *end;
    Bytes *out;
    size_t depth;
    const char *fault;
} Translation;

static char peek(const Translation *t, size_t ahead) {
    return (char)(t->next + ahead < t->end ? t->next[ahead] : 0);
}

// Skips the rest of the pattern.
static Cost refuse(Translation *t, const char *why) {
    t->fault = t->fault ?: why;
    t->next = t->end;
    return (Cost){0};
}

static uint32_t copy_character(Translation *t) {
    const char *start = t->next;
    uint32_t character = utf8_next(&t->next, t->end);
    bytes_append(t->out, start, (size_t)(t->next - start));
    return character;
}

// What \LETTER stands for between brackets, or NULL.
static const char *members_of(char letter) {
    static const struct {
        char letter;
        const char *members;
    } classes[] = {{'d', "0-9"}, {'w', "[:alnum:]_"}, {'s', "[:space:]"}, {'t', "\t"}, {'n', "\n"}, {'r', "\r"}};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (classes[i].letter == letter)
            return classes[i].members;
    }
    return NULL;
}

static bool is_negated_class(char letter) {
    return letter == 'D' || letter == 'W' || letter == 'S';
}

static Cost translate_escape(Translation *t) {
    char letter = peek(t, 1), lower = (char)(letter | 0x20);
    const char *members = members_of((char)(is_negated_class(letter) ? lower : letter));
    if (members) {
        bytes_format(t->out, "[%s%s]", is_negated_class(letter) ? "^" : "", members);
        t->next += 2;
        return CHARACTER;
    }
    if (is_digit(letter))
        return refuse(t, "has a back-reference, which is not supported; compare two capture() calls instead");
    if (!letter || (lower >= 'a' && lower <= 'z' && lower != 'b'))
        return refuse(t, "has an unknown escape; those known are \\d \\w \\s \\b, their capitals, and \\t \\n \\r");
    copy_character(t);
    copy_character(t);
    return strchr("bB<>`'", letter) ? ANCHOR : CHARACTER;
}

// Between brackets POSIX has no escapes, and a backslash is itself. That holds here too, but for those that can hardly
// be meant so.
static void translate_member_escape(Translation *t) {
    char letter = peek(t, 1);
    bool more_follows = letter && memchr(t->next + 2, ']', (size_t)(t->end - t->next - 2));
    if (is_negated_class(letter)) {
        refuse(t, "has \\D, \\W or \\S between brackets; write (\\S|x) for [\\Sx]");
    } else if (members_of(letter)) {
        bytes_append_string(t->out, members_of(letter));
        t->next += 2;
    } else if (more_follows && strchr("-[]\\", letter)) {
        bytes_format(t->out, "[.%c.]", letter);
        t->next += 2;
    } else {
        copy_character(t);
    }
}

// Without a collation order, regcomp() knows only ranges of ASCII. The rest of one is written out.
static Cost translate_member(Translation *t) {
    uint32_t first = copy_character(t);
    if (peek(t, 0) != '-' || (unsigned char)peek(t, 1) < 0x80)
        return (Cost){0};
    t->next++;
    uint32_t last = utf8_next(&t->next, t->end);
    if (last < first)
        return refuse(t, "has a range that runs backwards; swap its ends");
    if (first < 0x80)
        bytes_append_string(t->out, "-\x7F");
    for (uint32_t character = GREATER(first + 1, 0x80); character <= last; character++) {
        char encoded[4];
        if (character < 0xD800 || character > 0xDFFF)
            bytes_append(t->out, encoded, utf8_put(character, encoded));
    }
    return (Cost){.weight = (last - first) / RANGE_CHARACTERS_PER_WEIGHT};
}

// [:alpha:], [.-.] or [=e=]
static void copy_named_class(Translation *t) {
    const char *closer = memmem(t->next + 2, (size_t)(t->end - t->next - 2), (char[]){t->next[1], ']'}, 2);
    const char *end = closer ? closer + 2 : t->end;
    bytes_append(t->out, t->next, (size_t)(end - t->next));
    t->next = end;
}

static Cost translate_brackets(Translation *t) {
    size_t weight = 1;
    copy_character(t);
    if (peek(t, 0) == '^')
        copy_character(t);
    for (bool first = true; t->next < t->end && (first || *t->next != ']') && weight <= HEAVIEST_PATTERN;
         first = false) {
        if (*t->next == '\\')
            translate_member_escape(t);
        else if (*t->next == '[' && peek(t, 1) && strchr(":.=", peek(t, 1)))
            copy_named_class(t);
        else
            weight += translate_member(t).weight;
    }
    if (t->next == t->end)
        return refuse(t, "has a [ that is never closed; write \\[ for the character itself");
    copy_character(t);
    return (Cost){.weight = weight};
}

static Cost translate_choice(Translation *t);

static Cost translate_group(Translation *t) {
    if (peek(t, 1) == '?')
        return refuse(t, "has (?, which POSIX lacks; use a plain ( ), and lowercase() to ignore case");
    if (++t->depth > DEEPEST_GROUP)
        return refuse(t, "has groups nested over 32 deep; leave some out");
    copy_character(t);
    Cost cost = translate_choice(t);
    cost.weight += 2;
    if (t->next == t->end)
        return refuse(t, "has a ( that is never closed; write \\( for the character itself");
    copy_character(t);
    t->depth--;
    return cost;
}

static bool is_repetition(char c) {
    return c == '*' || c == '+' || c == '?' || c == '{';
}

static Cost translate_atom(Translation *t) {
    switch (*t->next) {
    case '(':
        return translate_group(t);
    case '[':
        return translate_brackets(t);
    case '\\':
        return translate_escape(t);
    case ')':
        return refuse(t, "has a ) that closes nothing; write \\) for the character itself");
    case '\b': // what a string literal makes of \b
        t->next++;
        bytes_append_string(t->out, "\\b");
        return ANCHOR;
    default:
        if (is_repetition(*t->next))
            return refuse(t, "has a * + ? or { with nothing to repeat; put \\ before the character itself, and [^x]* "
                             "for a lazy .*?x");
        copy_character(t);
        return t->next[-1] == '^' || t->next[-1] == '$' ? ANCHOR : CHARACTER;
    }
}

// regcomp() writes a repetition out as so many copies.
static Cost repeated(Cost atom, size_t copies, bool optional) {
    return (Cost){atom.weight * copies, atom.may_be_empty || optional, atom.anchors * copies};
}

static Cost translate_repetition(Translation *t, Cost atom) {
    uint32_t mark = copy_character(t);
    if (mark != '{')
        return repeated(atom, mark == '+' ? 2 : 1, mark != '+');
    bool optional = peek(t, 0) == '0' || peek(t, 0) == ',';
    size_t count = 0, most = 0;
    while (is_digit(peek(t, 0)) || peek(t, 0) == ',') {
        uint32_t character = copy_character(t);
        count = character == ',' ? 0 : LESSER(count * 10 + (character - '0'), HEAVIEST_PATTERN);
        most = GREATER(most, count);
    }
    if (peek(t, 0) != '}')
        return refuse(t, "has a { that starts no count; write \\{ for the character itself");
    copy_character(t);
    return repeated(atom, most + 1, optional);
}

// Up to a |, or the end of the group or the pattern.
static Cost translate_sequence(Translation *t) {
    Cost cost = {.may_be_empty = true};
    while (t->next < t->end && *t->next != '|' && !(*t->next == ')' && t->depth > 0)) {
        Cost piece = translate_atom(t);
        if (is_repetition(peek(t, 0)))
            piece = translate_repetition(t, piece);
        cost.weight += piece.weight;
        cost.may_be_empty &= piece.may_be_empty;
        cost.anchors = piece.may_be_empty ? cost.anchors + piece.anchors : 0;
        if (cost.weight > HEAVIEST_PATTERN || cost.anchors > MOST_ANCHORS_IN_A_ROW)
            return refuse(t, too_large);
    }
    return cost;
}

static Cost translate_choice(Translation *t) {
    Cost cost = {0};
    for (;; copy_character(t)) {
        Cost branch = translate_sequence(t);
        cost.weight += branch.weight + 1;
        cost.may_be_empty |= branch.may_be_empty;
        cost.anchors += branch.may_be_empty ? branch.anchors : 0;
        if (cost.weight > HEAVIEST_PATTERN)
            return refuse(t, too_large);
        if (peek(t, 0) != '|')
            return cost;
    }
}

const char *regex_translate(Bytes *out, Text pattern, size_t *weight) {
    if (memchr(pattern.data, '\0', pattern.size))
        return "holds \\u0000, which a regular expression cannot; use contains()";
    Translation translation = {.next = pattern.data, .end = pattern.data + pattern.size, .out = out};
    *weight = translate_choice(&translation).weight;
    return translation.fault;
}
