// The C library takes a zone whose file it cannot read for UTC, and says nothing. So the file is checked first, against
// the layout in RFC 8536.
#include "time/zone_file.h"

#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum { HEADER_SIZE = 44, TYPE_SIZE = 6, LARGEST_OFFSET = 26 * 3600, LARGEST_FILE = 1 << 16 };

typedef struct {
    const unsigned char *at, *end;
} Unread;

// Signed, with the highest byte first.
static int64_t number_at(const unsigned char *at, size_t size) {
    uint64_t number = at[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | at[i];
    return (int64_t)number;
}

// Moves past a header and the data that it announces, or gives false if they are not sound.
static bool take_block(Unread *file, size_t time_size) {
    enum { UT_FLAGS, STANDARD_FLAGS, LEAPS, TIMES, TYPES, LETTERS, COUNTS };
    if (file->end - file->at < HEADER_SIZE || memcmp(file->at, "TZif", 4) != 0)
        return false;
    uint64_t count[COUNTS];
    for (size_t i = 0; i < COUNTS; i++)
        count[i] = (uint32_t)number_at(file->at + HEADER_SIZE - 4 * (COUNTS - i), 4);
    uint64_t size = HEADER_SIZE + count[TIMES] * (time_size + 1) + count[TYPES] * TYPE_SIZE + count[LETTERS] +
                    count[LEAPS] * (time_size + 4) + count[STANDARD_FLAGS] + count[UT_FLAGS];
    if (size > (uint64_t)(file->end - file->at) || count[TYPES] == 0 || count[STANDARD_FLAGS] > count[TYPES] ||
        count[UT_FLAGS] > count[TYPES])
        return false;

    const unsigned char *time = file->at + HEADER_SIZE, *type_of_time = time + count[TIMES] * time_size;
    for (size_t i = 0; i < count[TIMES]; i++, time += time_size) {
        if (type_of_time[i] >= count[TYPES] ||
            (i > 0 && number_at(time, time_size) <= number_at(time - time_size, time_size)))
            return false;
    }
    const unsigned char *type = type_of_time + count[TIMES];
    for (size_t i = 0; i < count[TYPES]; i++, type += TYPE_SIZE) {
        if (llabs(number_at(type, 4)) > LARGEST_OFFSET || type[4] > 1 || type[5] >= count[LETTERS])
            return false;
    }
    file->at += size;
    return true;
}

// From version 2 on, a second block has 64-bit times, and a last line has the rule for the years after them.
bool zone_data_is_sound(Text data) {
    const unsigned char *start = (const unsigned char *)data.data;
    Unread file = {start, start + data.size};
    if (!take_block(&file, 4))
        return false;
    if (start[4] == '\0')
        return true;
    if (!take_block(&file, 8) || file.end - file.at < 2 || file.at[0] != '\n' || file.end[-1] != '\n')
        return false;
    while (++file.at < file.end - 1) {
        if (*file.at < '+' || *file.at > 'z')
            return false;
    }
    return true;
}

// IANA names begin with a capital, which also rules out the machine's own "localtime" and the "right/" zones.
static bool is_zone_name(const char *name) {
    static const char ALLOWED[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-";
    return name[0] >= 'A' && name[0] <= 'Z' && name[strspn(name, ALLOWED)] == '\0';
}

typedef enum { FILE_ABSENT, FILE_DAMAGED, FILE_SOUND } Condition;

// A file that does not even begin like a zone's, as the tables in the same folder do not, counts as absent.
static Condition check_file(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return FILE_ABSENT;
    char *content = allocate(LARGEST_FILE);
    ssize_t size = read_at(fd, content, LARGEST_FILE, 0);
    close(fd);
    Condition condition = FILE_ABSENT;
    if (size >= 0 && memcmp(content, "TZif", LESSER((size_t)size, 4)) == 0)
        condition = zone_data_is_sound((Text){content, (size_t)size}) ? FILE_SOUND : FILE_DAMAGED;
    free(content);
    return condition;
}

// NULL if there is no such file.
static char *absolute_path_of(const char *name) {
    const char *folder = getenv("TZDIR");
    char *path = text_format("%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
    errno = 0;
    char *absolute = is_zone_name(name) ? realpath(path, NULL) : NULL;
    if (!absolute && errno == ENOMEM)
        out_of_memory();
    free(path);
    return absolute;
}

char *zone_file_find(const char *name) {
    char *path = absolute_path_of(name);
    if (path && check_file(path) == FILE_SOUND)
        return path;
    free(path);
    return NULL;
}

bool zone_file_is_damaged(const char *name) {
    char *path = absolute_path_of(name);
    bool is_damaged = path && check_file(path) == FILE_DAMAGED;
    free(path);
    return is_damaged;
}
