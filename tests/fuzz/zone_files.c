// Zone files: checking one reads nothing outside it, and no sound file stays so without its last byte.
#include "tests/fuzz/fuzz.h"

#include "time/zone_file.h"

// The input is the file in hexadecimal, so that seeds can be strings.
static void prepare(void) {
#define BLOCK                                                                                                          \
    "545a696632000000000000000000000000000000"                                                                         \
    "000000000000000000000000000000000000000100000004"                                                                 \
    "00000000000055544300"
    static const char *const seeds[] = {BLOCK BLOCK "0a555443300a"};
    SOW_ALL(seeds);
}

static void try_input(Text input) {
    size_t size = input.size / 2;
    char *file = allocate(GREATER(size, 1));
    for (size_t i = 0; i < size; i++)
        file[i] = (char)strtoul((char[]){input.data[2 * i], input.data[2 * i + 1], '\0'}, NULL, 16);
    bool has_last_line = zone_data_is_sound((Text){file, size}) && file[4] != '\0';
    CHECK(!has_last_line || !zone_data_is_sound((Text){file, size - 1}), "a cut file passes");
    free(file);
}
