// What the fuzz targets share. Each defines prepare(), which sows its seeds, and try_input().
#pragma once

#include "base/bytes.h"
#include "tests/unit/unit.h"

static void prepare(void);

// The input is followed by a NUL and the scanner's padding.
static void try_input(Text input);

// Writes a seed into the folder that tests/fuzz/run names, if it names one.
static inline void sow(Text seed) {
    static int count;
    const char *folder = getenv("FUZZ_CORPUS");
    if (!folder)
        return;
    char *path = text_format("%s/seed-%d", folder, ++count);
    FILE *file = fopen(path, "w");
    CHECK(file && fwrite(seed.data, 1, seed.size, file) == seed.size && fclose(file) == 0, "cannot write %s", path);
    free(path);
}

#define SOW_ALL(strings)                                                                                               \
    for (size_t i = 0; i < COUNT_OF(strings); i++)                                                                     \
    sow(text_of((strings)[i]))

// Takes the text before the next line end, and that line end, off the front.
static inline Text take_line(Text *text) {
    const char *end = memchr(text->data, '\n', text->size);
    Text line = {text->data, end ? (size_t)(end - text->data) : text->size};
    size_t taken = line.size + (end != NULL);
    *text = (Text){text->data + taken, text->size - taken};
    return line;
}

// Takes a random number of bytes, from 1 to `most`, off the front of a text that has some.
static inline Text take_chunk(Text *text, size_t most, Random *random) {
    size_t size = 1 + random_below(random, most);
    Text chunk = {text->data, LESSER(size, text->size)};
    *text = (Text){text->data + chunk.size, text->size - chunk.size};
    return chunk;
}

// What a reader makes of the input, as text, if it comes in chunks of at most `longest_chunk` bytes.
typedef Bytes Transcriber(Text input, size_t longest_chunk, const void *rules);

// It comes in chunks of at most `step` bytes, and of at most 24 times as many.
static inline void check_cuts_change_nothing(Transcriber *transcribe, Text input, size_t step, const void *rules) {
    const size_t longest_chunks[] = {step, 24 * step};
    Bytes whole = transcribe(input, SIZE_MAX, rules);
    for (size_t i = 0; i < COUNT_OF(longest_chunks); i++) {
        Bytes cut = transcribe(input, longest_chunks[i], rules);
        CHECK(text_equal(bytes_text(&whole), bytes_text(&cut)), "whole:\n%s\ncut:\n%s", whole.data, cut.data);
        bytes_free(&cut);
    }
    bytes_free(&whole);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    prepare();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes input = {0};
    bytes_append(&input, data, size);
    try_input(bytes_text(&input));
    bytes_free(&input);
    return 0;
}
