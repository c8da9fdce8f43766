// The receiver of a delivery: its URL, headers and target. No message here shows a header's value or the URL, since
// either may be a secret.
#include "base/message.h"
#include "base/utf8.h"
#include "compile/values.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { LARGEST_HEADER_FILE = 64 << 10 };

static bool has_control(const char *text) {
    for (const char *p = text; *p; p++) {
        if (((unsigned char)*p < ' ' && *p != '\t') || *p == 0x7F)
            return true;
    }
    return false;
}

static bool starts_with_any_case(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

// NULL if the header will do.
static const char *fault_of_header(const char *header) {
    size_t name = strspn(header, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~");
    if (!name || header[name] != ':')
        return "a header is a name, a colon and a value, as in 'Authorization: Bearer TOKEN'";
    if (has_control(header))
        return "a header cannot hold a line end or another control character";
    if (!header[name + 1 + strspn(header + name + 1, " \t")])
        return "the header's value is empty; give one, or leave the header out";
    if (starts_with_any_case(header, "Idempotency-Key:") || starts_with_any_case(header, "Content-Length:") ||
        starts_with_any_case(header, "Transfer-Encoding:"))
        return "aggr sets this header itself, for each row; leave it out";
    return NULL;
}

// A header on each line. Empty lines, and those that start with #, are passed over.
static bool add_header_lines(const Setting *setting, char *text, Job *job) {
    for (size_t number = 1; text; number++) {
        char *line = strsep(&text, "\n");
        line += strspn(line, " \t");
        size_t size = strlen(line);
        while (size && strchr(" \t\r", line[size - 1]))
            line[--size] = '\0';
        if (!size || *line == '#')
            continue;
        const char *fault = fault_of_header(line);
        if (fault)
            return refuse(setting, "%s:%zu: %s", setting->text + 1, number, fault);
        LIST_ADD(job->headers, line);
    }
    return true;
}

static bool add_header_file(const Setting *setting, Job *job) {
    const char *path = setting->text + 1;
    FILE *file = fopen(path, "r");
    char *text = arena_zeroed(&job->arena, LARGEST_HEADER_FILE + 2);
    size_t size = file ? fread(text, 1, LARGEST_HEADER_FILE + 1, file) : 0;
    int error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (error)
        return refuse(setting, "%s: cannot read it: %s", path, strerror(error));
    if (size > LARGEST_HEADER_FILE || strlen(text) != size)
        return refuse(
            setting, "%s: a file of headers is UTF-8 text, not UTF-16, of at most 64 KiB, with one on each line", path);
    return add_header_lines(setting, text + utf8_byte_order_mark_size(text), job);
}

static bool add_header(const Setting *setting, Job *job) {
    if (!setting->name && setting->text[0] == '@')
        return add_header_file(setting, job);
    const char *header =
        setting->name ? kept_format(&job->arena, "%s: %s", setting->name, setting->text) : setting->text;
    const char *fault = fault_of_header(header);
    if (fault)
        return refuse(setting, "%s", fault);
    LIST_ADD(job->headers, header);
    return true;
}

static bool read_method(const Setting *setting, Job *job) {
    static const char *const methods[] = {"POST", "PUT", "PATCH", "DELETE"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (!setting->text || strcasecmp(setting->text, methods[i]) == 0) {
            job->target.method = methods[i];
            return true;
        }
    }
    return refuse(setting, "--post sends each row as the body of a request; choose POST, PUT, PATCH or DELETE");
}

// The endpoint's path goes after the URL's, and its query after the URL's query.
static const char *join_url(const char *url, const char *endpoint, Arena *arena) {
    int path_end = (int)strcspn(url, "?#");
    const char *query = url + path_end;
    int query_size = (int)strcspn(query, "#");
    while (url[path_end - 1] == '/')
        path_end--;
    endpoint += strspn(endpoint, "/");
    int endpoint_path = (int)strcspn(endpoint, "?");
    const char *more = endpoint + endpoint_path, *joint = !*more ? "" : query_size ? "&" : "?";
    return kept_format(arena, "%.*s/%.*s%.*s%s%s", path_end, url, endpoint_path, endpoint, query_size, query, joint,
                       *more ? more + 1 : "");
}

static bool read_post(const Settings *settings, Job *job) {
    const Setting *post = given(settings, OPTION_POST), *endpoint = &settings->target.endpoint;
    const char *url = post->text;
    if (!starts_with_any_case(url, "http://") && !starts_with_any_case(url, "https://"))
        return refuse(post, "the URL must start with https:// or http://");
    if (has_control(url) || strpbrk(url, " \t") || !strcspn(strstr(url, "//") + 2, "/?#"))
        return refuse(post, "the URL must have a host, and no space or control character; write a space as %%20");
    job->post = url;
    if (endpoint->text && *endpoint->text) {
        if (has_control(endpoint->text) || strpbrk(endpoint->text, " \t{#") ||
            starts_with_any_case(endpoint->text, "http:") || starts_with_any_case(endpoint->text, "https:"))
            return refuse(endpoint, "must be a plain path, such as /orders: all rows go to one address, whose host "
                                    "--post gives. With --exec, a command can choose one for each row");
        job->post = join_url(url, endpoint->text, &job->arena);
    }
    return read_method(&settings->target.method, job);
}

bool read_receiver(const Settings *settings, Job *job) {
    job->exec = given_text(settings, OPTION_EXEC);
    job->target.connector = settings->target.connector.text;
    job->target.endpoint = settings->target.endpoint.text;
    job->target.method = settings->target.method.text;
    const SettingList *headers = &settings->of[OPTION_HEADER];
    for (size_t i = 0; i < headers->count; i++) {
        if (!add_header(&headers->items[i], job))
            return false;
    }
    return !given(settings, OPTION_POST) || read_post(settings, job);
}
