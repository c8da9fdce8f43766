#include "input/magic.h"

enum { SIZE_TO_GUESS_UTF_16 = 4, TAR_MAGIC_OFFSET = 257, TAR_MAGIC_END = 262 };

// What aggr decompresses itself is met here only inside another archive, or after plain lines.
static const struct {
    Text magic;
    Foreign foreign;
} formats[] = {
    {LITERAL_TEXT("\x1F\x8B"), {"gzip data", "zcat"}},
    {LITERAL_TEXT("\x28\xB5\x2F\xFD"), {"zstd data", "zstdcat"}},
    {LITERAL_TEXT("\xFD\x37zXZ"), {"xz data", "xzcat"}},
    {LITERAL_TEXT("BZh91AY&SY"), {"bzip2 data", "bzcat"}},
    {LITERAL_TEXT("PK\3\4"), {"a zip archive", "unzip -p"}},
    {LITERAL_TEXT("PK\5\6"), {"a zip archive", "unzip -p"}},
    {LITERAL_TEXT("7z\xBC\xAF\x27\x1C"), {"a 7z archive", "7z x -so"}},
    {LITERAL_TEXT("Rar!\x1A\x07"), {"a rar archive", "unrar p -inul"}},
    {LITERAL_TEXT("\x04\x22\x4D\x18"), {"lz4 data", "lz4cat"}},
    {LITERAL_TEXT("\x02\x21\x4C\x18"), {"lz4 data", "lz4cat"}},
    {LITERAL_TEXT("\x1F\x9D"), {"data from compress", "zcat"}},
    {LITERAL_TEXT("\x5D\0\0"), {"lzma data", "xzcat"}},
    {LITERAL_TEXT("LZIP\1"), {"lzip data", "lzip -dc"}},
    {LITERAL_TEXT("\x89LZO"), {"lzop data", "lzop -dc"}},
    {LITERAL_TEXT("\xFF\6\0\0sNaPpY"), {"snappy data", "snzip -dc"}},
    {LITERAL_TEXT("PAR1\x15"), {"a Parquet file", "duckdb -json -c \"FROM 'FILE'\""}},
    {LITERAL_TEXT("LPKSHHRH"), {"a systemd journal", "journalctl -a -o json --file"}},
    {LITERAL_TEXT("\xFF\xFE\0\0"), {"UTF-32 text", "iconv -f UTF-32 -t UTF-8"}},
    {LITERAL_TEXT("\0\0\xFE\xFF"), {"UTF-32 text", "iconv -f UTF-32 -t UTF-8"}},
    {LITERAL_TEXT("\xFF\xFE"), {"UTF-16 text", "iconv -f UTF-16 -t UTF-8"}},
    {LITERAL_TEXT("\xFE\xFF"), {"UTF-16 text", "iconv -f UTF-16 -t UTF-8"}},
};

// Nothing that tells a format holds a line end, so a stream's first line is never kept waiting.
static Text first_line(Text start) {
    const char *line_end = memchr(start.data, '\n', LESSER(start.size, TAR_MAGIC_END));
    return (Text){start.data, line_end ? (size_t)(line_end + 1 - start.data) : start.size};
}

static bool starts_like_json(Text start) {
    return start.size >= SIZE_TO_GUESS_UTF_16 && (start.data[0] == '{' || start.data[0] == '[');
}

bool foreign_can_tell(Text start) {
    return starts_like_json(start) || start.size >= TAR_MAGIC_END || memchr(start.data, '\n', start.size);
}

// JSON starts with ASCII, of which UTF-16 makes every other byte zero.
static bool has_zeros_at(Text start, size_t parity) {
    bool matches = start.size >= 2;
    for (size_t i = 0; i < LESSER(start.size, SIZE_TO_GUESS_UTF_16); i++)
        matches &= (start.data[i] == '\0') == (i % 2 == parity);
    return matches;
}

// A tar archive starts with a name that is filled up with zeros.
static bool is_tar(Text start) {
    return !starts_like_json(start) && start.size >= TAR_MAGIC_END && start.data[TAR_MAGIC_OFFSET - 1] == '\0' &&
           memcmp(start.data + TAR_MAGIC_OFFSET, "ustar", TAR_MAGIC_END - TAR_MAGIC_OFFSET) == 0;
}

Foreign foreign_by_magic(Text start) {
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_starts_with(start, formats[i].magic))
            return formats[i].foreign;
    }
    return (Foreign){0};
}

Foreign foreign_identify(Text start) {
    start = first_line(start);
    if (is_tar(start))
        return (Foreign){"a tar archive", "tar -xOf"};
    if (has_zeros_at(start, 1))
        return (Foreign){"UTF-16 text", "iconv -f UTF-16LE -t UTF-8"};
    if (has_zeros_at(start, 0))
        return (Foreign){"UTF-16 text", "iconv -f UTF-16BE -t UTF-8"};
    return foreign_by_magic(start);
}
