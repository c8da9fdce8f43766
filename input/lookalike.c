#include "input/lookalike.h"

#include "base/ascii.h"

enum { LONGEST_PLAIN_FIELD = 64 };

// Prose has commas too, but a space follows them. So a field that is not quoted is short and starts with none.
static bool is_table_row(Text line, char separator) {
    size_t fields = 1, size = 0;
    bool quoted = false;
    for (size_t i = 0; i < line.size; i++) {
        char byte = line.data[i];
        quoted ^= byte == '"';
        if (quoted || byte == '"')
            continue;
        if (byte == separator) {
            fields++;
            size = 0;
        } else if (byte == '{' || (size == 0 && (byte == ' ' || byte == '[')) || ++size > LONGEST_PLAIN_FIELD) {
            return false;
        }
    }
    return !quoted && fields > 1 && line.data[0] != '\t';
}

// The offset after the pair that starts at `at`, or 0 if none does.
static size_t skip_pair(Text line, size_t at) {
    size_t start = at;
    while (at < line.size && (is_ascii_letter(line.data[at]) || is_digit(line.data[at]) ||
                              (line.data[at] && strchr("_.-@", line.data[at]))))
        at++;
    if (at == start || at == line.size || line.data[at++] != '=')
        return 0;
    for (bool quoted = false; at < line.size && (quoted || line.data[at] != ' '); at++) {
        quoted ^= line.data[at] == '"';
        at += quoted && line.data[at] == '\\';
    }
    return LESSER(at, line.size);
}

static bool is_logfmt(Text line) {
    size_t first_end = skip_pair(line, 0);
    return first_end > 0 && first_end < line.size && skip_pair(line, first_end + 1) > 0;
}

const char *lookalike_of(Text line) {
    // Miller would split a quoted value at its spaces.
    if (is_logfmt(line))
        return "this looks like logfmt, not JSON; convert it with `jq -Rc "
               "'[scan(\"(\\\\S+?)=(\\\"(?:\\\\\\\\.|[^\\\"])*\\\"|\\\\S*)\")"
               "|{(.[0]):(.[1]|fromjson? // .)}]|add'`";
    if (is_table_row(line, '\t'))
        return "this looks like TSV, not JSON; convert it with `mlr --itsv --ojsonl cat`";
    if (is_table_row(line, ','))
        return "this looks like CSV, not JSON; convert it with `mlr --icsv --ojsonl cat`";
    if (is_table_row(line, ';'))
        return "this looks like CSV, not JSON; convert it with `mlr --icsv --ifs semicolon --ojsonl cat`";
    return NULL;
}
