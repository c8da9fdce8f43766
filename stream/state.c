#include "stream/state.h"

#include "base/io.h"
#include "base/report.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT = 1, LONGEST_HEADER = 4096, OWNER_ONLY = 0600 };

static char *checksum_of(Text body) {
    return text_format("%016jx", (uintmax_t)hash_stable(body));
}

void state_encode(State *state, Windows *windows, Bytes *header, Bytes *body) {
    put_text(body, text_of(state->job->fingerprint));
    marks_save(&state->marks, body);
    windows_save(windows, body);
    char *checksum = checksum_of(bytes_text(body));
    json_t *envelope =
        json_pack("{s:i, s:I, s:s}", "aggr_state", FORMAT, "size", (json_int_t)body->size, "checksum", checksum);
    char *line = json_dumps(envelope, JSON_COMPACT);
    bytes_format(header, "%s\n", line);
    free(line);
    json_decref(envelope);
    free(checksum);
}

// Returns the format that the header names, and sets *body only if it is whole.
static json_int_t open_envelope(Text file, Text *body) {
    const char *line_end = memchr(file.data, '\n', LESSER(file.size, LONGEST_HEADER));
    if (!line_end)
        return 0;
    Text rest = {line_end + 1, file.size - (size_t)(line_end + 1 - file.data)};
    json_t *envelope = json_loadb(file.data, (size_t)(line_end - file.data), 0, NULL);
    json_int_t format = json_integer_value(json_object_get(envelope, "aggr_state")), size;
    const char *checksum;
    char *expected = checksum_of(rest);
    if (json_unpack(envelope, "{s:I, s:s}", "size", &size, "checksum", &checksum) == 0 && (size_t)size == rest.size &&
        strcmp(checksum, expected) == 0)
        *body = rest;
    free(expected);
    json_decref(envelope);
    return format;
}

static Text take_line(Text *text) {
    const char *line_end = memchr(text->data, '\n', text->size);
    Text line = {text->data, line_end ? (size_t)(line_end - text->data) : text->size};
    size_t taken = line.size + (line_end != NULL);
    *text = (Text){text->data + taken, text->size - taken};
    return line;
}

static char *explain_other_job(Text saved, Text own) {
    Text saved_line, own_line;
    do {
        saved_line = take_line(&saved);
        own_line = take_line(&own);
    } while (text_equal(saved_line, own_line) && saved.size + own.size > 0);
    return text_format("it belongs to a different job, which has `%s` where this one has `%s`; go back to that job's "
                       "options, or give this one a state file of its own",
                       excerpt(saved_line).text, excerpt(own_line).text);
}

char *state_decode(State *state, Windows *windows, Text file) {
    const char *damaged = "it is damaged, or no state file of aggr; restore it, or remove it to start afresh";
    Text body = {0};
    json_int_t format = open_envelope(file, &body);
    if (format > FORMAT)
        return text_format("its format, %jd, is newer than this aggr reads; upgrade aggr", (intmax_t)format);
    if (format != FORMAT || !body.data)
        return text_format("%s", damaged);
    Decoder in = {.next = body.data, .end = body.data + body.size};
    Text fingerprint = take_text(&in);
    if (!in.failed && !text_equal(fingerprint, text_of(state->job->fingerprint)))
        return explain_other_job(fingerprint, text_of(state->job->fingerprint));
    marks_load(&state->marks, &in);
    windows_load(windows, &in);
    return in.failed || in.next != in.end ? text_format("%s", damaged) : NULL;
}

static void take_lock(State *state, Faults *faults) {
    char *path = text_format("%s.lock", state->path);
    state->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, OWNER_ONLY);
    bool locked = state->lock >= 0 && flock(state->lock, LOCK_EX | LOCK_NB) == 0;
    if (!locked && errno == EWOULDBLOCK)
        faults_halt(faults, "%s: another aggr is using this state and holds its lock; wait for it to end",
                    state->job->state);
    else if (!locked)
        faults_halt(faults, "%s: cannot lock %s: %s", state->job->state, path, strerror(errno));
    free(path);
}

static void load(State *state, Windows *windows, Faults *faults) {
    int fd = open(state->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return;
    struct stat status;
    Bytes file = {0};
    ssize_t size = -1;
    if (fd >= 0 && fstat(fd, &status) == 0)
        size = read_at(fd, bytes_reserve(&file, (size_t)status.st_size), (size_t)status.st_size, 0);
    char *refusal = size < 0 ? text_format("cannot read it: %s", strerror(errno))
                             : state_decode(state, windows, (Text){file.data, (size_t)size});
    if (refusal)
        faults_halt(faults, "%s: %s", state->job->state, refusal);
    free(refusal);
    bytes_free(&file);
    if (fd >= 0)
        close(fd);
}

// A run that was killed as it wrote leaves half a row, which would spoil the first of the rows that this one appends.
static void end_half_written_row(Faults *faults) {
    if (fcntl(STDOUT_FILENO, F_GETFL) & O_APPEND && ends_in_half_a_line("/dev/stdout", STDOUT_FILENO) &&
        !write_all(STDOUT_FILENO, "\n", 1))
        faults_halt(faults, "cannot write to standard output: %s", strerror(errno));
}

State state_open(const Job *job, Windows *windows, Faults *faults) {
    State state = {.job = job, .path = realpath(job->state, NULL), .lock = -1};
    if (!state.path)
        state.path = text_copy(job->state, strlen(job->state));
    struct stat status;
    if (stat(state.path, &status) == 0 && !S_ISREG(status.st_mode))
        faults_halt(faults, "%s: this is no regular file; give --state the name of one, new or old", job->state);
    else
        take_lock(&state, faults);
    if (!faults->halted)
        load(&state, windows, faults);
    if (!faults->halted)
        end_half_written_row(faults);
    return state;
}

static bool sync_and_close(int fd, bool written) {
    bool synced = written && fsync(fd) == 0;
    int error = errno;
    bool closed = fd >= 0 && close(fd) == 0;
    if (!synced)
        errno = error;
    return synced && closed;
}

// The lock makes the temporary name ours alone; a file that has it is left from a crash.
static bool replace_file(const char *path, const char *temporary, const Bytes *header, const Bytes *body) {
    unlink(temporary);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    bool written = fd >= 0 && write_all(fd, header->data, header->size) && write_all(fd, body->data, body->size);
    return sync_and_close(fd, written) && rename(temporary, path) == 0;
}

static bool sync_folder_of(const char *path) {
    char *copy = text_copy(path, strlen(path));
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(copy);
    return sync_and_close(folder, folder >= 0);
}

void state_save(State *state, Windows *windows, Faults *faults) {
    Bytes header = {0}, body = {0};
    state_encode(state, windows, &header, &body);
    char *temporary = text_format("%s.aggr-new", state->path);
    if (!replace_file(state->path, temporary, &header, &body)) {
        faults_halt(faults, "%s: cannot save the state: %s; the next run will repeat this one's rows",
                    state->job->state, strerror(errno));
        unlink(temporary);
    } else if (!sync_folder_of(state->path)) {
        faults_note(faults, "%s: saved, but its folder cannot be synced: %s; a power cut now would repeat rows",
                    state->job->state, strerror(errno));
    }
    free(temporary);
    bytes_free(&header);
    bytes_free(&body);
}

void state_close(State *state) {
    marks_free(&state->marks);
    free(state->path);
    if (state->lock >= 0)
        close(state->lock);
}
