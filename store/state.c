#include "store/state.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/message.h"
#include "store/other_job.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OLDEST_FORMAT = 1, LONGEST_HEADER = 4096, OWNER_ONLY = 0600 };

// The header is written last, so it has a fixed size. Spaces fill what it does not need.
enum { HEADER_SIZE = 80, HASHED_AT_ONCE = 1 << 20 };

// XXH3 gives the same for bytes in chunks as hash_stable() does for all of them.
static char *checksum_text(const XXH3_state_t *hash) {
    return text_format("%016jx", (uintmax_t)XXH3_64bits_digest(hash));
}

static char *checksum_of(Decoder body) {
    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    for (size_t size; (size = LESSER(decoder_left(&body), HASHED_AT_ONCE)) > 0;) {
        Text chunk = take_raw(&body, size);
        XXH3_64bits_update(&hash, chunk.data, chunk.size);
    }
    return checksum_text(&hash);
}

// The body goes to the file as it is made, since it may be larger than the memory.
typedef struct {
    XXH3_state_t hash;
    uint64_t size;
    int fd;
    int error; // of the first write that failed
} BodyWriter;

static void write_body(void *context, Text bytes) {
    BodyWriter *writer = context;
    XXH3_64bits_update(&writer->hash, bytes.data, bytes.size);
    if (!writer->error && !write_at(writer->fd, bytes.data, bytes.size, (off_t)(HEADER_SIZE + writer->size)))
        writer->error = errno;
    writer->size += bytes.size;
}

static void write_header(BodyWriter *writer) {
    char *checksum = checksum_text(&writer->hash);
    json_t *envelope = json_pack("{s:i, s:I, s:s}", "aggr_state", SAVED_FORMAT, "size", (json_int_t)writer->size,
                                 "checksum", checksum);
    char *json = json_dumps(envelope, JSON_COMPACT), *line = text_format("%-*s\n", HEADER_SIZE - 1, json);
    if (!writer->error && !write_at(writer->fd, line, HEADER_SIZE, 0))
        writer->error = errno;
    free(line);
    free(json);
    json_decref(envelope);
    free(checksum);
}

// False on failure, with errno set.
static bool write_state(State *state, Windows *windows, int fd) {
    BodyWriter writer = {.fd = fd};
    XXH3_64bits_reset(&writer.hash);
    Bytes body = {0};
    codec_set_outlet((Outlet){&body, write_body, &writer});
    put_text(&body, text_of(state->job->fingerprint));
    positions_save(state->positions, &body);
    windows_save(windows, &body);
    if (state->seen)
        seen_save(state->seen, &body);
    sink_save(state->sink, &body);
    path_check_save(state->path_check, &body);
    codec_set_outlet((Outlet){0});
    write_body(&writer, bytes_text(&body));
    bytes_free(&body);
    write_header(&writer);
    errno = writer.error;
    return !writer.error;
}

static Decoder after_header(Decoder file, size_t header_size) {
    take_raw(&file, header_size);
    return file;
}

// Returns the format that the header names, and sets *body only if it is whole.
static json_int_t open_envelope(Decoder file, Decoder *body) {
    Decoder head = file;
    Text start = take_raw(&head, LESSER(decoder_left(&file), LONGEST_HEADER));
    const char *line_end = memchr(start.data, '\n', start.size);
    if (!line_end)
        return 0;
    size_t header_size = (size_t)(line_end - start.data) + 1;
    json_t *envelope = json_loadb(start.data, header_size, 0, NULL);
    json_int_t format = json_integer_value(json_object_get(envelope, "aggr_state")), size;
    const char *checksum;
    char *expected = checksum_of(after_header(file, header_size));
    if (json_unpack(envelope, "{s:I, s:s}", "size", &size, "checksum", &checksum) == 0 &&
        (uint64_t)size == decoder_left(&file) - header_size && strcmp(checksum, expected) == 0)
        *body = after_header(file, header_size);
    free(expected);
    json_decref(envelope);
    return format;
}

char *state_decode(State *state, Windows *windows, Decoder file) {
    const char *damaged = "it is damaged, or no state file of aggr; restore it, or remove it to start afresh";
    Decoder in = {0};
    json_int_t format = open_envelope(file, &in);
    if (format > SAVED_FORMAT)
        return text_format("its format, %jd, is newer than this aggr reads; upgrade aggr", (intmax_t)format);
    if (format < OLDEST_FORMAT || !in.next)
        return text_format("%s", damaged);
    in.format = (int)format;
    Text fingerprint = take_text(&in);
    if (!in.failed && !text_equal(fingerprint, text_of(state->job->fingerprint)))
        return explain_other_job(fingerprint, text_of(state->job->fingerprint));
    positions_load(state->positions, &in);
    windows_load(windows, &in);
    if (state->seen)
        seen_load(state->seen, &in);
    sink_load(state->sink, &in);
    path_check_load(state->path_check, &in);
    return in.failed || decoder_left(&in) > 0 ? text_format("%s", damaged) : NULL;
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
    Inlet file = {.fd = open(state->path, O_RDONLY | O_CLOEXEC)};
    if (file.fd < 0 && errno == ENOENT)
        return;
    Stamp stamp = {0};
    char *refusal = NULL;
    if (file.fd >= 0 && stamp_of_open_file(file.fd, &stamp)) {
        file.size = stamp.size;
        state->positions->last_look = stamp.modified;
        refusal = state_decode(state, windows, decoder_of_file(&file));
    } else {
        file.error = errno;
    }
    if (file.error)
        faults_halt(faults, "%s: cannot read it: %s", state->job->state, strerror(file.error));
    else if (refusal)
        faults_halt(faults, "%s: %s", state->job->state, refusal);
    free(refusal);
    inlet_free(&file);
    if (file.fd >= 0)
        close(file.fd);
}

// A run that was killed as it wrote leaves half a row, which would spoil the first of the rows that this one appends.
static void end_half_written_row(Faults *faults) {
    if (fcntl(STDOUT_FILENO, F_GETFL) & O_APPEND && ends_in_half_a_line("/dev/stdout", STDOUT_FILENO) &&
        !write_all(STDOUT_FILENO, "\n", 1))
        faults_halt(faults, "cannot write to standard output: %s", strerror(errno));
}

void state_open(State *state, Windows *windows, Faults *faults) {
    state->path = follow_links(state->job->state);
    state->lock = -1;
    struct stat status;
    if (stat(state->path, &status) == 0 && !S_ISREG(status.st_mode))
        faults_halt(faults, "%s: this is no regular file; give --state the name of one, new or old", state->job->state);
    else
        take_lock(state, faults);
    if (!faults->halted)
        load(state, windows, faults);
    if (!faults->halted)
        end_half_written_row(faults);
    if (!faults->halted)
        destination_resume(sink_destination(state->sink), state->path, faults);
}

// The lock makes the temporary name ours alone; a file that has it is left from a crash.
static bool replace_file(State *state, const char *temporary, Windows *windows, const Faults *faults) {
    unlink(temporary);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    bool written = fd >= 0 && write_state(state, windows, fd);
    // Records that waited on disk have only now been added, and under --strict one of them may have stopped the job.
    if (!sync_and_close(fd, written) || faults->halted)
        return false;
    destination_before_commit(sink_destination(state->sink));
    return rename(temporary, state->path) == 0;
}

void state_save(State *state, Windows *windows, Faults *faults) {
    char *temporary = text_format("%s.aggr-new", state->path);
    fatal_removes(temporary);
    bool is_replaced = replace_file(state, temporary, windows, faults);
    fatal_removes(NULL);
    if (!is_replaced) {
        faults_halt(faults, "%s: cannot save the state: %s; the next run will repeat this one's work",
                    state->job->state, strerror(errno));
        unlink(temporary);
    } else {
        if (!sync_folder_of(state->path))
            faults_note(faults, "%s: saved, but its folder cannot be synced: %s; a power cut now would repeat rows",
                        state->job->state, strerror(errno));
        destination_commit(sink_destination(state->sink));
    }
    free(temporary);
}

void state_close(State *state) {
    free(state->path);
    if (state->lock >= 0)
        close(state->lock);
}
