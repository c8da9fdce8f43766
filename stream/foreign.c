#include "stream/foreign.h"

static const struct {
    Text mark;
    Foreign foreign;
} marks[] = {
    {{"\x1F\x8B", 2}, {"gzip data", "zcat"}},
    {{"\x28\xB5\x2F\xFD", 4}, {"zstd data", "zstdcat"}},
    {{"\x50\x2A\x4D\x18", 4}, {"zstd data", "zstdcat"}}, // as pzstd starts it
    {{"\xFD\x37\x7A\x58", 4}, {"xz data", "xzcat"}},
    {{"BZh9", 4}, {"bzip2 data", "bzcat"}},
    {{"\xFF\xFE\0\0", 4}, {"UTF-32 text", "iconv -f UTF-32 -t UTF-8"}},
    {{"\0\0\xFE\xFF", 4}, {"UTF-32 text", "iconv -f UTF-32 -t UTF-8"}},
    {{"\xFF\xFE", 2}, {"UTF-16 text", "iconv -f UTF-16 -t UTF-8"}},
    {{"\xFE\xFF", 2}, {"UTF-16 text", "iconv -f UTF-16 -t UTF-8"}},
};

// JSON starts with ASCII, of which UTF-16 makes every other byte zero.
static bool has_zeros_at(Text start, size_t parity) {
    bool matches = start.size >= 2;
    for (size_t i = 0; i < LESSER(start.size, FOREIGN_MARK_SIZE); i++)
        matches &= (start.data[i] == '\0') == (i % 2 == parity);
    return matches;
}

Foreign foreign_by_mark(Text start) {
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (text_equal(marks[i].mark, (Text){start.data, LESSER(start.size, marks[i].mark.size)}))
            return marks[i].foreign;
    }
    return (Foreign){0};
}

Foreign foreign_identify(Text start) {
    if (has_zeros_at(start, 1))
        return (Foreign){"UTF-16 text", "iconv -f UTF-16LE -t UTF-8"};
    if (has_zeros_at(start, 0))
        return (Foreign){"UTF-16 text", "iconv -f UTF-16BE -t UTF-8"};
    return foreign_by_mark(start);
}
