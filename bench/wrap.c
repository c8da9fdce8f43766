// wrap FORM: copies JSON lines from standard input to standard output, in another of the forms that logs come in.
#include "base/memory.h"
#include "tests/unit/unit.h"

#include <err.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

// Container runtimes write up to nine decimals, so the prefixes differ in length.
static void put_time(uint64_t number) {
    uint64_t nanoseconds = UINT64_C(1672531200000000000) + number * 10000019;
    char text[48];
    size_t size = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S",
                           gmtime_r(&(time_t){(time_t)(nanoseconds / 1000000000)}, &(struct tm){0}));
    size += (size_t)snprintf(text + size, sizeof text - size, ".%09d", (int)(nanoseconds % 1000000000));
    while (text[size - 1] == '0')
        size--;
    printf("%.*sZ", (int)size - (text[size - 1] == '.'), text);
}

static const char *stream_of(const char *line) {
    return strstr(line, "ERROR") ? "stderr" : "stdout";
}

static void put_kubernetes(const char *line, uint64_t number) {
    put_time(number);
    printf(" %s F %s\n", stream_of(line), line);
}

static void put_docker(const char *line, uint64_t number) {
    fputs("{\"log\":\"", stdout);
    for (const char *p = line; *p; p++) {
        if (*p == '"' || *p == '\\')
            putchar('\\');
        putchar(*p);
    }
    printf("\\n\",\"stream\":\"%s\",\"time\":\"", stream_of(line));
    put_time(number);
    puts("\"}");
}

static void put_element(const char *line, uint64_t number) {
    printf("%s%s", number ? "," : "[", line);
}

static void put_element_line(const char *line, uint64_t number) {
    printf("%s\n%s", number ? "," : "[", line);
}

// Two spaces for each level, as jq writes it.
static void put_indented(const char *line, uint64_t number) {
    (void)number;
    int depth = 0;
    bool in_string = false;
    for (const char *p = line; *p; p++) {
        if (in_string || *p == '"') {
            in_string ^= *p == '"';
            if (*p == '\\')
                putchar(*p++);
            putchar(*p);
        } else if (strchr("{[,", *p)) {
            depth += *p != ',';
            printf("%c\n%*s", *p, 2 * depth, "");
        } else if (strchr("}]", *p)) {
            printf("\n%*s%c", 2 * --depth, "", *p);
        } else if (*p == ':') {
            fputs(": ", stdout);
        } else if (*p != ' ') {
            putchar(*p);
        }
    }
    putchar('\n');
}

// Every tenth record is sent again, ten records later.
static void put_retried(const char *line, uint64_t number) {
    static char earlier[4096];
    puts(line);
    if (number % 10 == 0) {
        if (number > 0)
            puts(earlier);
        snprintf(earlier, sizeof earlier, "%s", line);
    }
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*put_record)(const char *line, uint64_t number);
        const char *end;
    } FORMS[] = {
        {"kubernetes", put_kubernetes, ""},         {"docker", put_docker, ""},     {"array", put_element, "]\n"},
        {"array-lines", put_element_line, "\n]\n"}, {"indented", put_indented, ""}, {"retried", put_retried, ""},
    };

    for (size_t i = 0; count == 2 && i < COUNT_OF(FORMS); i++) {
        if (strcmp(arguments[1], FORMS[i].name) != 0)
            continue;
        char *line = NULL;
        size_t capacity = 0;
        for (uint64_t number = 0; getline(&line, &capacity, stdin) > 0; number++) {
            line[strcspn(line, "\n")] = '\0';
            FORMS[i].put_record(line, number);
        }
        free(line);
        fputs(FORMS[i].end, stdout);
        if (fflush(stdout) != 0 || ferror(stdout))
            err(2, "standard output");
        return 0;
    }
    errx(2, "usage: wrap kubernetes|docker|array|array-lines|indented|retried");
}
