#include "input/digest.h"

#include "base/ascii.h"

#include <isa-l/crc64.h>

enum { LONGEST_CYCLE = 3 };

// A CRC is as fast as memory, and all its state is the result so far.
void checksum_add(Checksum *checksum, Text bytes) {
    if (bytes.size > 0)
        checksum->crc = crc64_ecma_refl(checksum->crc, (const unsigned char *)bytes.data, bytes.size);
    checksum->size += bytes.size;
}

static Text take_bytes(Text *bytes, size_t size) {
    Text taken = {bytes->data, size};
    *bytes = (Text){bytes->data + size, bytes->size - size};
    return taken;
}

static void add_to_all(Digest *digest, Text bytes) {
    Checksum *all = &digest->all;
    uint64_t last = (all->size + bytes.size) / SAMPLE_SIZE * SAMPLE_SIZE;
    for (uint64_t stop = last - LESSER(last, SAMPLE_SIZE); stop <= last; stop += SAMPLE_SIZE) {
        if (stop <= all->size)
            continue;
        checksum_add(all, take_bytes(&bytes, stop - all->size));
        digest->earlier_crcs[0] = digest->earlier_crcs[1];
        digest->earlier_crcs[1] = all->crc;
    }
    checksum_add(all, bytes);
}

Checksum digest_checkpoint(const Digest *digest) {
    uint64_t last = digest->all.size / SAMPLE_SIZE * SAMPLE_SIZE;
    return (Checksum){last - LESSER(last, SAMPLE_SIZE), digest->earlier_crcs[0]};
}

static void add_to_open_line(Digest *digest, Text bytes) {
    size_t kept = LESSER(digest->open_line.size, LINE_START_SIZE);
    memcpy(digest->open_line_start + kept, bytes.data, LESSER(bytes.size, LINE_START_SIZE - kept));
    checksum_add(&digest->open_line, bytes);
}

static void find_numbers(Text line, uint64_t numbers[2]) {
    numbers[0] = numbers[1] = 0;
    size_t start = 0, longest = 0;
    bool has_digit = false;
    for (size_t at = 0; at < line.size; at++) {
        char byte = line.data[at];
        has_digit |= is_digit(byte);
        if (is_digit(byte) || is_ascii_letter(byte) || byte == '.' || byte == '-' || (byte == ':' && has_digit))
            continue;
        if (has_digit && at - start > longest) {
            Checksum word = {0};
            checksum_add(&word, (Text){line.data + start, at - start});
            numbers[0] = longest ? numbers[0] : word.crc;
            numbers[1] = word.crc;
            longest = at - start;
        }
        start = at + 1;
        has_digit = false;
    }
}

static void end_line(Digest *digest) {
    uint64_t crc = digest->open_line.crc;
    if (digest->line_count < LINES_REMEMBERED)
        digest->first_lines[digest->line_count++] = crc;
    else
        memmove(digest->last_lines, digest->last_lines + 1, sizeof digest->last_lines - sizeof crc);
    digest->last_lines[digest->line_count - 1] = crc;
    find_numbers((Text){digest->open_line_start, LESSER(digest->open_line.size, LINE_START_SIZE)}, digest->numbers);
    digest->open_line = (Checksum){0};
}

// Where the lines that will be remembered as the last ones begin, or 0 if there are no more than those.
static size_t start_of_last_lines(Text bytes) {
    // Whole stretches are counted first, which is fast also where lines are very long.
    size_t line_ends = 0, end = bytes.size;
    for (size_t size, count; end > 0; end -= size, line_ends += count) {
        size = LESSER(end, SAMPLE_SIZE);
        count = text_count((Text){bytes.data + end - size, size}, '\n');
        if (line_ends + count > LINES_REMEMBERED)
            break;
    }
    for (; end > 0; end--) {
        if (bytes.data[end - 1] == '\n' && ++line_ends > LINES_REMEMBERED)
            return end;
    }
    return 0;
}

// Takes lines off the front of the bytes until they end, or with `only_first` until the first lines are all known.
static void add_lines(Digest *digest, Text *bytes, bool only_first) {
    while (bytes->size > 0 && !(only_first && digest->line_count == LINES_REMEMBERED)) {
        const char *line_end = memchr(bytes->data, '\n', bytes->size);
        add_to_open_line(digest, take_bytes(bytes, line_end ? (size_t)(line_end + 1 - bytes->data) : bytes->size));
        if (line_end)
            end_line(digest);
    }
}

void digest_add(Digest *digest, Text bytes) {
    if (bytes.size == 0)
        return;
    add_to_all(digest, bytes);
    add_lines(digest, &bytes, true);
    if (take_bytes(&bytes, start_of_last_lines(bytes)).size > 0)
        digest->open_line = (Checksum){0};
    add_lines(digest, &bytes, false);
}

// The first line is left out of a cycle, since it may be a banner.
static bool is_monotonous(const uint64_t *lines, size_t count) {
    if (count <= 2)
        return count < 2 || lines[0] == lines[1];
    for (size_t cycle = 1; cycle <= LONGEST_CYCLE && 2 * cycle < count; cycle++) {
        if (memcmp(lines + 1, lines + 1 + cycle, (count - 1 - cycle) * sizeof *lines) == 0)
            return true;
    }
    return false;
}

bool digest_is_distinctive(const Digest *digest) {
    return digest->open_line.size >= SAMPLE_SIZE || !is_monotonous(digest->first_lines, digest->line_count) ||
           !is_monotonous(digest->last_lines, digest->line_count);
}

bool digests_begin_alike(const Digest *a, const Digest *b) {
    size_t count = LESSER(a->line_count, b->line_count);
    return count > 0 && memcmp(a->first_lines, b->first_lines, count * sizeof *a->first_lines) == 0;
}

static void put_all(Bytes *out, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        put_unsigned(out, numbers[i]);
}

static void take_all(Decoder *in, uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        numbers[i] = take_unsigned(in);
}

void digest_save(const Digest *digest, Bytes *out) {
    put_unsigned(out, digest->all.size);
    put_unsigned(out, digest->all.crc);
    put_all(out, digest->earlier_crcs, COUNT_OF(digest->earlier_crcs));
    put_unsigned(out, digest->line_count);
    put_all(out, digest->first_lines, digest->line_count);
    put_all(out, digest->last_lines, digest->line_count);
    put_all(out, digest->numbers, COUNT_OF(digest->numbers));
    put_unsigned(out, digest->open_line.size);
    put_unsigned(out, digest->open_line.crc);
    put_text(out, (Text){digest->open_line_start, LESSER(digest->open_line.size, LINE_START_SIZE)});
}

void digest_load(Digest *digest, Decoder *in) {
    digest->all.size = take_at_most(in, MAX_COUNT);
    digest->all.crc = take_unsigned(in);
    take_all(in, digest->earlier_crcs, COUNT_OF(digest->earlier_crcs));
    digest->line_count = take_at_most(in, LINES_REMEMBERED);
    take_all(in, digest->first_lines, digest->line_count);
    take_all(in, digest->last_lines, digest->line_count);
    take_all(in, digest->numbers, COUNT_OF(digest->numbers));
    digest->open_line.size = take_at_most(in, digest->all.size);
    digest->open_line.crc = take_unsigned(in);
    Text start = take_text(in);
    in->failed |= start.size != LESSER(digest->open_line.size, LINE_START_SIZE);
    if (!in->failed && start.size > 0)
        memcpy(digest->open_line_start, start.data, start.size);
}
