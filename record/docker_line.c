#include "record/docker_line.h"

#include "base/utf8.h"
#include "json/escape.h"
#include "json/plain.h"

// Whether each quote among these eight bytes has exactly one backslash before it, as most in a string of JSON do.
static bool has_only_escaped_quotes(const char *p) {
    uint64_t escaped = bytes_equal(word_at(p - 1), '\\') & ~bytes_equal(word_at(p - 2), '\\');
    return !(bytes_equal(word_at(p), '"') & ~escaped);
}

static bool is_escaped(const char *p) {
    size_t backslashes = 0;
    while (*--p == '\\')
        backslashes++;
    return backslashes % 2;
}

// DOCKER_OPENING lies before `p`.
static const char *closing_quote(const char *p, const char *end) {
    for (;; p++) {
        while (end - p >= 8 && has_only_escaped_quotes(p))
            p += 8;
        if (p == end || (*p == '"' && !is_escaped(p)))
            return p;
    }
}

bool docker_line_split(Text record, DockerLine *line) {
    const Text opening = LITERAL_TEXT(DOCKER_OPENING), label = LITERAL_TEXT("\",\"stream\":\"");
    static const char *const sequels[] = {"stdout\",\"time\":\"", "stderr\",\"time\":\"", "stdout\",\"attrs\":{",
                                          "stderr\",\"attrs\":{"};
    if (!text_starts_with(record, opening))
        return false;
    const char *log = record.data + opening.size, *end = record.data + record.size, *quote = closing_quote(log, end);
    *line = (DockerLine){.log = {log, (size_t)(quote - log)}, .closing = {quote, (size_t)(end - quote)}};
    if (!text_starts_with(line->closing, label))
        return false;
    Text rest = {quote + label.size, line->closing.size - label.size};
    line->stream = (Text){rest.data, strlen("stdout")};
    for (size_t i = 0; i < COUNT_OF(sequels); i++) {
        if (text_starts_with(rest, text_of(sequels[i])))
            return true;
    }
    return false;
}

// The size must be exact, so that no other record is taken for a piece. Docker writes each byte that is not UTF-8 as
// \ufffd, and that includes the parts of a character which it has cut in two.
bool docker_line_goes_on(const DockerLine *line) {
    enum { REPLACEMENT_CHARACTER = 0xFFFD };
    const char *p = line->log.data, *end = p + line->log.size;
    size_t size = line->log.size;
    while ((p = memchr(p, '\\', (size_t)(end - p)))) {
        const char *escape = p;
        uint32_t character = p[1] == '"' ? (p += 2, '"') : json_next_character(&p, end);
        if (character == '\n' || character == UTF8_INVALID)
            return false;
        size -= (size_t)(p - escape) - (character == REPLACEMENT_CHARACTER ? 1 : utf8_put(character, (char[4]){0}));
    }
    return size == DOCKER_PIECE_SIZE;
}
