#include "base/cgroup.h"

#include "base/memory.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The first two numbers in a file. Each is 0 if it is absent or says that there is no limit, as "max" and -1 do.
typedef struct {
    uint64_t first, second;
} Numbers;

static Numbers read_numbers(const char *folder, const char *name) {
    char *path = text_format("%s/%s", folder, name), line[64], *rest = line;
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return (Numbers){0};
    long long first = fgets(line, sizeof line, file) ? strtoll(line, &rest, 10) : 0;
    fclose(file);
    return first > 0 ? (Numbers){(uint64_t)first, strtoull(rest, NULL, 10)} : (Numbers){0};
}

// The limit that the group in one folder sets, or UINT64_MAX.
typedef uint64_t LimitReader(const char *folder, bool is_version_2);

static uint64_t read_cpu_limit(const char *folder, bool is_version_2) {
    Numbers numbers = read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us");
    uint64_t quota = numbers.first;
    uint64_t period = is_version_2 || !quota ? numbers.second : read_numbers(folder, "cpu.cfs_period_us").first;
    return period ? (quota - 1) / period + 1 : UINT64_MAX;
}

static uint64_t read_memory_limit(const char *folder, bool is_version_2) {
    return read_numbers(folder, is_version_2 ? "memory.max" : "memory.limit_in_bytes").first ?: UINT64_MAX;
}

// A container may be told a path that only its host has. Its own group is then the top folder, where this ends.
static uint64_t least_on_path(const char *root, const char *controller, const char *path, LimitReader *read_limit) {
    char *folder = text_format("%s/sys/fs/cgroup/%s%s", root, controller, path);
    char *below_top = folder + strlen(folder) - strlen(path);
    uint64_t least = UINT64_MAX;
    for (char *end = strchr(folder, '\0'); end; end = strrchr(below_top, '/')) {
        *end = '\0';
        uint64_t limit = read_limit(folder, *controller == '\0');
        least = LESSER(least, limit);
    }
    free(folder);
    return least;
}

static bool lists_controller(char *list, const char *controller) {
    for (const char *name; (name = strsep(&list, ","));) {
        if (strcmp(name, controller) == 0)
            return true;
    }
    return false;
}

// Each line of the file is NUMBER:CONTROLLERS:PATH. Version 2 has one line, which names no controllers.
static uint64_t least_limit(const char *root, const char *controller, LimitReader *read_limit) {
    char *name = text_format("%s/proc/self/cgroup", root), *line = NULL;
    FILE *file = fopen(name, "re");
    free(name);
    if (!file)
        return UINT64_MAX;
    uint64_t least = UINT64_MAX;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (!path || (*controllers && !lists_controller(controllers, controller)))
            continue;
        uint64_t limit = least_on_path(root, *controllers ? controller : "", path, read_limit);
        least = LESSER(least, limit);
    }
    free(line);
    fclose(file);
    return least;
}

uint64_t cgroup_cpu_limit(const char *root) {
    return least_limit(root, "cpu", read_cpu_limit);
}

uint64_t cgroup_memory_limit(const char *root) {
    return least_limit(root, "memory", read_memory_limit);
}
