// amount = [ "(" ] [ SIGN ] [ symbol ] [ SIGN ] digits [ symbol ] [ ")" | "-" ], with at most one symbol
#include "json/amount.h"

#include "base/ascii.h"
#include "base/utf8.h"

enum { LONGEST_AMOUNT = 64, LONGEST_SYMBOL = 8 };

static Text between(const char *start, const char *end) {
    return (Text){start, (size_t)(end - start)};
}

static bool is_space(uint32_t character) {
    return character == ' ' || character == 0xA0 || character == 0x202F;
}

// Unicode's block of currency signs, and the common ones outside it.
static bool is_currency_sign(uint32_t character) {
    return character == '$' || (character >= 0xA2 && character <= 0xA5) || character == 0xE3F ||
           (character >= 0x20A0 && character <= 0x20CF) || character == 0xFFE5;
}

// `words` has a space before and after each.
static bool is_among(Text word, const char *words) {
    if (word.size > LONGEST_SYMBOL)
        return false;
    char spaced[LONGEST_SYMBOL + 2] = " ";
    memcpy(spaced + 1, word.data, word.size);
    spaced[word.size + 1] = ' ';
    return memmem(words, strlen(words), spaced, word.size + 2) != NULL;
}

static Text without_spaces(Text text) {
    const char *start = NULL, *end = text.data;
    for (const char *p = text.data; p < text.data + text.size;) {
        const char *character = p;
        if (!is_space(utf8_next(&p, text.data + text.size))) {
            start = start ?: character;
            end = p;
        }
    }
    return between(start ?: end, end);
}

// A sign, perhaps after capitals as in US$, or a code.
static bool is_currency(Text word) {
    const char *p = word.data, *end = p + word.size;
    while (p < end && *p >= 'A' && *p <= 'Z')
        p++;
    return (p < end && is_currency_sign(utf8_next(&p, end)) && p == end) ||
           is_among(word,
                    " USD EUR GBP JPY CHF CAD AUD NZD CNY HKD SGD INR KRW BRL MXN SEK NOK DKK PLN CZK ZAR kr zł ");
}

static bool is_size_unit(Text word) {
    return is_among(word, " k K M G T Ki Mi Gi Ti kB KB MB GB TB PB kb mb gb tb Kb Mb Gb KiB MiB GiB TiB PiB "
                          "bytes kbps Kbps Mbps Gbps kB/s KB/s MB/s GB/s ");
}

// Digits, with single separators between them.
static const char *skip_digits(const char *p, const char *end, bool *has_comma) {
    for (;;) {
        while (p < end && is_digit(*p))
            p++;
        const char *next = p;
        uint32_t separator = p < end ? utf8_next(&next, end) : 0;
        bool separates = separator == ',' || separator == '.' || separator == '\'' || is_space(separator);
        if (!separates || next == end || !is_digit(*next))
            return p;
        *has_comma |= separator == ',';
        p = next;
    }
}

static Text without_ends(Text text, const char *at_start, const char *at_end) {
    const char *start = text.data, *end = start + text.size;
    while (start < end && *start && strchr(at_start, *start))
        start++;
    while (start < end && end[-1] && strchr(at_end, end[-1]))
        end--;
    return between(start, end);
}

static const char *find_digit(const char *p, const char *end) {
    while (p < end && !is_digit(*p))
        p++;
    return p;
}

// Every text that is ordered comes here, so words, timestamps and identifiers are turned away early.
bool amount_read(Text text, Amount *out) {
    if (text.size == 0 || text.size > LONGEST_AMOUNT ||
        (text.data[0] >= 'a' && text.data[0] < 'z' && text.data[0] != 'k')) // kr and zł
        return false;
    const char *end = text.data + text.size, *start = find_digit(text.data, end);
    if (start == end || start - text.data > 2 * (ptrdiff_t)LONGEST_SYMBOL)
        return false;
    bool has_comma = false;
    const char *stop = skip_digits(start, end, &has_comma);
    if (end - stop > 2 * (ptrdiff_t)LONGEST_SYMBOL || find_digit(stop, end) < end)
        return false;
    start -= start > text.data && start[-1] == '.';
    Text before = without_ends(between(text.data, start), " (+-", "+-");
    Text after = without_ends(between(stop, end), "", " )-");
    *out = (Amount){.digits = between(start, stop), .symbol = before.size ? before : after};
    Text word = without_spaces(out->symbol);
    if ((before.size && after.size && !is_currency(without_spaces(before))) || word.size > LONGEST_SYMBOL)
        return false;
    if (word.size == 0)
        return has_comma;
    if (before.size && after.size) { // "$1.2M", "$5 USD"
        word = without_spaces(after);
        out->is_size = true;
        return word.size <= LONGEST_SYMBOL && (is_size_unit(word) || is_currency(word));
    }
    out->is_size = after.size && is_size_unit(word);
    return out->is_size || is_currency(word) || (after.size && text_equal(word, text_of("%")));
}
