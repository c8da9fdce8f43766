// A line of a fingerprint is the name of an option, and perhaps a space and its value. See docs/formats.md.
#include "store/other_job.h"

#include "base/ascii.h"
#include "base/message.h"
#include "expr/retype.h"
#include "json/write.h"

#include <stdlib.h>

static Text take_until(Text *text, char separator) {
    const char *end = text->size ? memchr(text->data, separator, text->size) : NULL;
    Text taken = {text->data, end ? (size_t)(end - text->data) : text->size};
    size_t size = taken.size + (end != NULL);
    *text = (Text){text->data + size, text->size - size};
    return taken;
}

static Text option_of(Text line) {
    return take_until(&line, ' ');
}

static bool has_line(Text fingerprint, Text line) {
    while (fingerprint.size > 0) {
        if (text_equal(take_until(&fingerprint, '\n'), line))
            return true;
    }
    return false;
}

// The first line of `job` that `other` lacks, among those of `option` unless its data is NULL. Empty if there is none.
// The lines of accumulators are passed over: they follow from the options, and nobody types them.
static Text line_only_in(Text job, Text other, Text option) {
    while (job.size > 0) {
        Text line = take_until(&job, '\n'), own_option = option_of(line);
        bool is_sought = option.data ? text_equal(own_option, option) : !text_equal(own_option, text_of("store"));
        if (is_sought && !has_line(other, line))
            return line;
    }
    return (Text){0};
}

// The size of the JSON string that the text starts with, or 0.
static size_t leading_string_size(Text text) {
    for (size_t i = 1; i < text.size && text.data[0] == '"'; i += text.data[i] == '\\' ? 2 : 1) {
        if (text.data[i] == '"')
            return i + 1;
    }
    return 0;
}

// value = STRING | STRING "=" EXPR | EXPR, where a number or a duration passes for an expression
static void retype_value(Bytes *out, Text value) {
    size_t size = leading_string_size(value);
    bool is_name = size > 0 && size < value.size && value.data[size] == '=';
    if (is_name || (size > 0 && size == value.size))
        json_unescape(out, (Text){value.data + 1, size - 2});
    if (is_name) {
        bytes_push(out, '=');
        retype_description(out, (Text){value.data + size + 1, value.size - size - 1});
    } else if (size == 0 || size < value.size) {
        retype_description(out, value);
    }
}

static bool needs_shell_quotes(Text word) {
    for (size_t i = 0; i < word.size; i++) {
        if (!is_ascii_letter(word.data[i]) && !is_digit(word.data[i]) && !strchr("_./:=+-", word.data[i]))
            return true;
    }
    return false;
}

// The caller frees it.
static char *retype_line(Text line) {
    Text option = take_until(&line, ' ');
    Bytes value = {0};
    retype_value(&value, line);
    const char *quote = needs_shell_quotes(bytes_text(&value)) ? "'" : "";
    char *typed = text_format("--%s%s%s%s%s", text_equal(option, text_of("aligned")) ? "align" : excerpt(option).text,
                              value.size ? " " : "", quote, excerpt(bytes_text(&value)).text, quote);
    bytes_free(&value);
    return typed;
}

static void write_difference(Bytes *out, Text saved, Text own) {
    Text differing = line_only_in(saved, own, (Text){0});
    if (differing.size == 0)
        differing = line_only_in(own, saved, (Text){0});
    if (differing.size == 0) {
        bytes_append_string(out, "lists its expressions in another order, or keeps other aggregates");
        return;
    }
    Text theirs = line_only_in(saved, own, option_of(differing)), ours = line_only_in(own, saved, option_of(differing));
    char *their_option = theirs.size ? retype_line(theirs) : NULL, *our_option = ours.size ? retype_line(ours) : NULL;
    if (their_option && our_option && strcmp(their_option, our_option) == 0)
        bytes_format(out, "differs further on in `%s`, or in which of its names --lookup gives", our_option);
    else if (their_option && our_option)
        bytes_format(out, "has `%s` where this one has `%s`", their_option, our_option);
    else if (their_option)
        bytes_format(out, "has `%s` and this one does not", their_option);
    else
        bytes_format(out, "lacks this one's `%s`", our_option);
    free(their_option);
    free(our_option);
}

char *explain_other_job(Text saved, Text own) {
    Bytes message = {0};
    bytes_append_string(&message, "it belongs to a different job, which ");
    write_difference(&message, saved, own);
    bytes_append_string(&message, "; go back to that job's options, or give this one a state file of its own");
    bytes_push(&message, '\0');
    return message.data;
}
