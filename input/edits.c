#include "input/edits.h"

typedef struct {
    const Digest *read;
    uint64_t read_lines;
    Place here, best;
    size_t best_score, equals;    // how many of the last lines lead up to `best`, and how many places do as well
    unsigned first_met, last_met; // a bit for each remembered line that is anywhere in the file
    bool has_same_number;         // in the line that has the number of the last one read
    uint64_t numbers_above[2];    // of the line before `here`
} Search;

uint64_t position_line_count(const Position *position) {
    Text leftover = {position->leftover.data, position->leftover.size};
    return GREATER(position->resume.line, 1) - 1 + (leftover.size ? text_count(leftover, '\n') : 0);
}

// The length of the longest series of lines that both have, in order.
static size_t count_common(const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count) {
    size_t common[LINES_REMEMBERED + 1][LINES_REMEMBERED + 1] = {{0}};
    for (size_t i = 0; i < a_count; i++) {
        for (size_t j = 0; j < b_count; j++)
            common[i + 1][j + 1] = a[i] == b[j] ? common[i][j] + 1 : GREATER(common[i][j + 1], common[i + 1][j]);
    }
    return common[a_count][b_count];
}

// An edit of every line usually leaves each one's time or id. A number that the line above has too proves nothing.
static void compare_numbers(Search *search) {
    const uint64_t *numbers = search->here.digest.numbers;
    for (size_t i = 0; i < COUNT_OF(search->numbers_above); i++) {
        search->has_same_number |= search->here.line - 1 == search->read_lines && numbers[i] != 0 &&
                                   numbers[i] == search->read->numbers[i] && numbers[i] != search->numbers_above[i];
        search->numbers_above[i] = numbers[i];
    }
}

static void consider_line(Search *search) {
    const Digest *read = search->read, *here = &search->here.digest;
    uint64_t line = here->last_lines[here->line_count - 1];
    search->here.line++;
    for (size_t i = 0; i < read->line_count; i++) {
        search->first_met |= (unsigned)(line == read->first_lines[i]) << i;
        search->last_met |= (unsigned)(line == read->last_lines[i]) << i;
    }
    compare_numbers(search);
    if (line != read->last_lines[read->line_count - 1])
        return;
    size_t score = count_common(read->last_lines, read->line_count, here->last_lines, here->line_count);
    search->equals += score == search->best_score;
    if (score > search->best_score) {
        search->best = search->here;
        search->best_score = score;
        search->equals = 1;
    }
}

static void search_lines(Content *content, Search *search) {
    Walk walk = walk_begin(content, 0);
    for (Text chunk; (chunk = walk_next(&walk, CHUNK_SIZE)).size > 0;) {
        for (const char *line_end; (line_end = memchr(chunk.data, '\n', chunk.size));) {
            size_t size = (size_t)(line_end + 1 - chunk.data);
            digest_add(&search->here.digest, (Text){chunk.data, size});
            chunk = (Text){chunk.data + size, chunk.size - size};
            consider_line(search);
        }
        digest_add(&search->here.digest, chunk);
    }
    walk_end(&walk);
}

// What was read after the last line end must still follow it.
static bool pass_open_line(Content *content, Checksum open_line, Digest *digest) {
    Walk walk = walk_begin(content, digest->all.size);
    for (Text chunk; (chunk = walk_next(&walk, open_line.size - digest->open_line.size)).size > 0;) {
        if (memchr(chunk.data, '\n', chunk.size))
            break;
        digest_add(digest, chunk);
    }
    walk_end(&walk);
    return checksum_equal(digest->open_line, open_line);
}

// Where lines come again and again, any file could have a few of them in a row. Then both ends must fit closely.
static bool is_convincing(const Search *search) {
    const Digest *read = search->read, *whole = &search->here.digest;
    size_t count = read->line_count;
    bool repeats = false;
    for (size_t i = 1; i < count; i++)
        repeats |= count_common(read->last_lines, i, read->last_lines + i, 1) > 0;
    if (!repeats)
        return 2 * search->best_score >= count;
    size_t first_score = count_common(read->first_lines, count, whole->first_lines, whole->line_count);
    return search->best_score + 1 >= count && first_score + 1 >= count;
}

Likeness edits_find_place(Content *content, const Position *position, Place *place) {
    const Digest *read = &position->digest;
    size_t count = read->line_count;
    if (count == 0)
        return LIKENESS_NONE;
    Search search = {.read = read, .read_lines = position_line_count(position), .here.line = 1};
    search_lines(content, &search);
    *place = search.best;
    if (search.equals == 1 && is_convincing(&search) && pass_open_line(content, read->open_line, &place->digest))
        return LIKENESS_PLACE;
    // The first line may be a banner.
    unsigned first_met = search.first_met & (count > 2 ? ~1U : ~0U);
    unsigned last_met = search.last_met & (count > 2 && search.read_lines <= count ? ~1U : ~0U);
    size_t most_met = (size_t)GREATER(__builtin_popcount(first_met), __builtin_popcount(last_met));
    if (2 * most_met > count || (search.has_same_number && count > 2))
        return LIKENESS_MUCH;
    return most_met > 0 || search.has_same_number ? LIKENESS_SOME : LIKENESS_NONE;
}
