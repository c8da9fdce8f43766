// The general scanner and the follower of learned shapes. The file that includes this first defines:
//
//   KERNEL                  attributes for every function
//   VECTOR_SIZE, MASK_STEP  the bytes in a vector, and the bits that each has in a mask, of which at most one is set
//   string_stops(p)         a mask of the quotes, backslashes and control characters in STRING_STEP bytes at p
//   unusual_bytes(p)        ... of DEL and the bytes above it
//   non_digits(p), points(p), differences(p, q), each for one vector
//
// Each function here takes the start of a token and returns its end, or NULL if it is not valid. None needs a length:
// no token can run through the '\n' that ends the line, or the NUL that ends the text.
#include "json/kernel.h"
#include "json/plain.h"
#include "json/scan.h"

#define KERNEL_INLINE static ALWAYS_INLINE KERNEL

// The bits of a mask that stand for its first byte.
enum { FIRST_BYTE = (1 << MASK_STEP) - 1 };

KERNEL_INLINE size_t first_of(uint64_t mask) {
    return (unsigned)__builtin_ctzll(mask) / MASK_STEP;
}

// `count` is less than VECTOR_SIZE.
KERNEL_INLINE uint64_t first_bytes(uint64_t mask, size_t count) {
    return mask & ((1ULL << count * MASK_STEP) - 1);
}

KERNEL_INLINE const char *skip_blanks(const char *p, LineLayout layout) {
    while (UNLIKELY((unsigned char)*p <= ' ') &&
           (*p == ' ' || *p == '\t' || *p == '\r' || (*p == '\n' && layout == ANY_LINES)))
        p++;
    return p;
}

// Python writes each non-ASCII letter as an escape, so they come in runs, of digits that no branch could predict.
KERNEL_INLINE const char *skip_escapes(const char *p) {
    static const bool is_hex[256] = {['0' ... '9'] = true, ['a' ... 'f'] = true, ['A' ... 'F'] = true};
    do {
        const unsigned char *escape = (const unsigned char *)p;
        if (p[1] == 'u' && (is_hex[escape[2]] & is_hex[escape[3]] & is_hex[escape[4]] & is_hex[escape[5]]))
            p += 6;
        else if (is_short_escape(p[1]))
            p += 2;
        else
            return NULL;
    } while (*p == '\\');
    return p;
}

// JSON in a string has an escaped quote every few bytes. From one of them, this goes to the first quote, backslash or
// control character that is not part of one.
KERNEL_INLINE const char *skip_escaped_quotes(const char *p) {
    const uint64_t in_vector = UINT64_MAX >> (64 - VECTOR_SIZE * MASK_STEP);
    for (uint64_t carried = 0;; p += VECTOR_SIZE) {
        uint64_t stops = string_stops(p) & in_vector;
        uint64_t escapes = stops & ~(differences(p, (const char *)kernel_splats.backslash) |
                                     differences(p + 1, (const char *)kernel_splats.quote));
        uint64_t others = stops & ~(escapes | escapes << MASK_STEP | carried);
        if (others)
            return p + first_of(others);
        carried = escapes >> (VECTOR_SIZE - 1) * MASK_STEP;
    }
}

// From just after the opening quote. Unless `raw` is NULL, it becomes non-zero if the string needs tidying.
KERNEL_INLINE const char *skip_string(const char *p, uint64_t *raw) {
    for (;;) {
        uint64_t stops = string_stops(p);
        if (raw)
            *raw |= unusual_bytes(p) & (stops - 1) & ~stops;
        if (!stops) {
            p += STRING_STEP;
            continue;
        }
        p += first_of(stops);
        if (LIKELY(*p == '"'))
            return p + 1;
        if (*p != '\\' || !(p = p[1] == '"' ? skip_escaped_quotes(p) : skip_escapes(p)))
            return NULL;
        if (raw)
            *raw = 1;
    }
}

KERNEL_INLINE const char *read_string(const char *p, Value *value) {
    uint64_t raw = 0;
    const char *end = skip_string(p, &raw);
    if (LIKELY(end))
        *value = value_of_scanned(VALUE_STRING, raw ? VALUE_RAW : VALUE_QUOTED, p, end - 1);
    return end;
}

static ALWAYS_INLINE const char *skip_digits(const char *p) {
    if (!is_digit(*p))
        return NULL;
    while (is_digit(*p))
        p++;
    return p;
}

static ALWAYS_INLINE const char *skip_exponent(const char *p) {
    return skip_digits(p + 1 + (p[1] == '+' || p[1] == '-'));
}

// Any number, a byte at a time, and Python's words for what is not one.
static const char *skip_rare_number(const char *p) {
    if (memcmp(p, "NaN", 3) == 0)
        return p + 3;
    p += *p == '-';
    if (memcmp(p, "Infinity", 8) == 0)
        return p + 8;
    p = *p == '0' ? p + 1 : skip_digits(p);
    if (p && *p == '.')
        p = skip_digits(p + 1);
    return p && (*p | 0x20) == 'e' ? skip_exponent(p) : p;
}

// Digits, perhaps with a point among them. Whether there is a point is not branched on, as data mixes 20 and 19.99.
KERNEL_INLINE const char *skip_usual_number(const char *p) {
    uint64_t others = non_digits(p), point = others & -others & points(p), stops = others ^ point;
    bool leading_zero = (word_at(p) & 0xF0FF) == 0x3030;
    // A digit must come first, and after the point.
    if (UNLIKELY(leading_zero) || UNLIKELY((point << MASK_STEP | FIRST_BYTE) & others) || UNLIKELY(!stops))
        return NULL;
    const char *end = p + first_of(stops);
    return UNLIKELY((*end | 0x20) == 'e') ? skip_exponent(end) : end;
}

// true, false or null.
KERNEL_INLINE const char *skip_word(const char *p) {
    uint64_t word = word_at(p);
    bool is_false = (word & 0xFFFFFFFFFF) == word_at("false\0\0");
    bool is_true = (uint32_t)word == word_at("true\0\0\0"), is_null = (uint32_t)word == word_at("null\0\0\0");
    return LIKELY(is_true + is_false + is_null) ? p + 4 + is_false : NULL;
}

// A number or a word.
KERNEL_INLINE const char *skip_bare(const char *p) {
    const char *end = is_digit(*p) ? skip_usual_number(p) : *p == '-' ? skip_usual_number(p + 1) : skip_word(p);
    return LIKELY(end) ? end : skip_rare_number(p);
}

KERNEL_INLINE const char *read_bare(const char *p, Value *value) {
    const char *end = skip_bare(p);
    if (LIKELY(end)) {
        Text json = {p, (size_t)(end - p)};
        *value = is_digit(*p) ? value_of_text(VALUE_NUMERAL, json) : value_of_json(json);
    }
    return end;
}

// From the end of a name to the start of its value.
KERNEL_INLINE const char *skip_colon(const char *p, LineLayout layout) {
    if (UNLIKELY(!p) || UNLIKELY(*(p = skip_blanks(p, layout)) != ':'))
        return NULL;
    return skip_blanks(p + 1, layout);
}

// An array or object with `depth` brackets open around it.
static KERNEL const char *skip_container(const char *p, LineLayout layout, size_t depth) {
    char closers[JSON_MAX_DEPTH + 1], closer = 0;
    size_t open = 0;
    for (;;) {
        if (*p == '"') {
            p = skip_string(p + 1, NULL);
        } else if (*p != '{' && *p != '[') {
            p = skip_bare(p);
        } else {
            if (UNLIKELY(depth + open >= JSON_MAX_DEPTH))
                return NULL;
            closers[open++] = closer;
            closer = *p == '{' ? '}' : ']';
            p = skip_blanks(p + 1, layout);
            if (*p != closer)
                goto member;
        }
        if (UNLIKELY(!p))
            return NULL;
        for (; *(p = skip_blanks(p, layout)) != ','; p++) {
            if (UNLIKELY(open == 0 || *p != closer))
                return NULL;
            closer = closers[--open];
            if (open == 0)
                return p + 1;
        }
        p = skip_blanks(p + 1, layout);
    member:
        if (closer == '}' && UNLIKELY(*p != '"' || !(p = skip_colon(skip_string(p + 1, NULL), layout))))
            return NULL;
    }
}

KERNEL_INLINE const char *skip_value(const char *p, LineLayout layout, size_t depth) {
    if (*p == '"')
        return skip_string(p + 1, NULL);
    return *p == '{' || *p == '[' ? skip_container(p, layout, depth) : skip_bare(p);
}

static KERNEL const char *scan_object(const Wanted *wanted, const char *p, LineLayout layout, size_t depth,
                                      Value *slots);

// Any value, of which something may be wanted.
KERNEL_INLINE const char *scan_wanted(const Wanted *wanted, const char *p, LineLayout layout, size_t depth,
                                      Value *slots, Value *value) {
    wanted_clear_below(wanted, slots);
    const char *end;
    if (*p == '"') {
        end = read_string(p + 1, value);
    } else if (*p != '{' && *p != '[') {
        end = read_bare(p, value);
    } else {
        end = *p == '{' && wanted->children.count ? scan_object(wanted, p, layout, depth, slots)
                                                  : skip_container(p, layout, depth);
        ValueKind kind = *p == '{' ? VALUE_OBJECT : VALUE_ARRAY;
        *value = value_of_scanned(kind, VALUE_RAW, p, end ? end : p);
    }
    if (end && wanted->slot != NO_SLOT)
        slots[wanted->slot] = *value;
    return end;
}

KERNEL_INLINE const Wanted *find_wanted(const Wanted *parent, Value name) {
    if (UNLIKELY(name.flags & VALUE_RAW))
        return wanted_child(parent, name);
    if (!(parent->name_sizes >> (size_t)name.size % 64 & 1))
        return NULL;
    for (size_t i = 0; i < parent->children.count; i++) {
        const Wanted *child = parent->children.items[i];
        if (child->name.data[0] == name.text[0] ? text_equal(child->name, value_text(name))
                                                : child->name.size == 0 && name.size == 0)
            return child;
    }
    return NULL;
}

static KERNEL const char *scan_object(const Wanted *wanted, const char *p, LineLayout layout, size_t depth,
                                      Value *slots) {
    if (UNLIKELY(depth >= JSON_MAX_DEPTH))
        return NULL;
    p = skip_blanks(p + 1, layout);
    if (*p == '}')
        return p + 1;
    for (;;) {
        Value name = {0}, value;
        if (UNLIKELY(*p != '"' || !(p = skip_colon(read_string(p + 1, &name), layout))))
            return NULL;
        const Wanted *child = find_wanted(wanted, name);
        p = child ? scan_wanted(child, p, layout, depth + 1, slots, &value) : skip_value(p, layout, depth + 1);
        if (UNLIKELY(!p))
            return NULL;
        p = skip_blanks(p, layout);
        if (*p != ',')
            return *p == '}' ? p + 1 : NULL;
        p = skip_blanks(p + 1, layout);
    }
}

static inline KERNEL const char *scan_general(const Wanted *wanted, const char *start, LineLayout layout, Value *record,
                                              Value *slots) {
    const char *p = scan_wanted(wanted, skip_blanks(start, layout), layout, 0, slots, record);
    if (layout == ANY_LINES)
        return p;
    return p && *(p = skip_blanks(p, layout)) == '\n' ? p + 1 : NULL;
}

// memcmp(p, gap->bytes, gap->size) == 0, reading no further than a vector past the first difference.
KERNEL_INLINE bool gap_matches(const Gap *gap, const char *p) {
    if (LIKELY(gap->size < VECTOR_SIZE))
        return !first_bytes(differences(p, gap->bytes), gap->size);
    size_t done = 0;
    for (; gap->size - done >= VECTOR_SIZE; done += VECTOR_SIZE) {
        if (differences(p + done, gap->bytes + done))
            return false;
    }
    return !first_bytes(differences(p + done, gap->bytes + done), gap->size - done);
}

static KERNEL __attribute__((noinline)) const char *scan_after_gap(const Gap *gap, const char *p, Value *slots) {
    LineLayout layout = gap->layout;
    Value value;
    return gap->wanted ? scan_wanted(gap->wanted, p, layout, gap->depth, slots, &value)
                       : skip_value(p, layout, gap->depth);
}

// From the end of a gap to the end of its value.
KERNEL_INLINE const char *take_sequel(const Gap *gap, const char *p, Value *slots) {
    if (LIKELY(gap->sequel == THEN_STRING))
        return skip_string(p, NULL);
    if (LIKELY(gap->sequel == THEN_BARE))
        return skip_bare(p);
    if (gap->sequel == THEN_WANTED_STRING)
        return read_string(p, &slots[gap->slot]);
    if (gap->sequel == THEN_WANTED_BARE)
        return read_bare(p, &slots[gap->slot]);
    if (gap->sequel == THEN_ANY)
        return scan_after_gap(gap, p, slots);
    if (gap->sequel == THEN_ENTER)
        wanted_clear_below(gap->wanted, slots);
    return p;
}

static inline KERNEL const char *follow_shapes(const Gap *gap, const char *line, Value *record, Value *slots,
                                               size_t *detours) {
    for (const char *p = line; LIKELY(gap);) {
        if (UNLIKELY(!gap_matches(gap, p))) {
            ++*detours;
            gap = gap->alternative;
            continue;
        }
        const char *end = p + gap->size;
        if (LIKELY(gap->sequel == THEN_STRING)) {
            end = skip_string(end, NULL);
        } else if (LIKELY(gap->sequel == THEN_BARE)) {
            end = skip_bare(end);
        } else if (gap->sequel != THEN_END) {
            end = take_sequel(gap, end, slots);
        } else {
            *record = value_of_scanned(VALUE_OBJECT, VALUE_RAW, line, end - gap->margin);
            return end;
        }
        // A value of another kind may have a gap of its own further on.
        if (UNLIKELY(!end)) {
            gap = gap->alternative;
            continue;
        }
        p = end;
        gap = gap->next;
    }
    return NULL;
}
