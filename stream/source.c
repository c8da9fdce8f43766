#include "stream/source.h"

#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *role, *path;
    struct stat status;
} Output;

typedef LIST(Output) Outputs;

static bool same_regular_file(const struct stat *a, const struct stat *b) {
    return S_ISREG(a->st_mode) && same_file(a, b);
}

static void add_output(Outputs *outputs, const char *role, const char *path) {
    Output output = {.role = role, .path = path};
    if (!path)
        return;
    stat(path, &output.status);
    LIST_ADD(*outputs, output);
}

// The state file is replaced at the end, which would take with it whatever else was written under its name.
static Outputs list_outputs(const Job *job, Faults *faults) {
    Outputs outputs = {0};
    Output standard = {.role = "standard output", .path = ""};
    fstat(STDOUT_FILENO, &standard.status);
    LIST_ADD(outputs, standard);
    add_output(&outputs, "the dead letter", job->dead_letter);
    for (Port port = 0; port < PORT_COUNT; port++)
        add_output(&outputs, "a port file", job->batch.ports[port].file);
    add_output(&outputs, "the state file", job->state);
    const Output *state = &outputs.items[outputs.count - 1];
    for (const Output *other = outputs.items; job->state && other < state; other++) {
        if (same_regular_file(&state->status, &other->status) || strcmp(state->path, other->path) == 0)
            faults_halt(faults, "%s: the state file is also %s; give each a file of its own", job->state, other->role);
    }
    return outputs;
}

char *source_name(const char *path) {
    Bytes name = {0};
    for (const char *p = path ? path : "stdin"; *p; p++) {
        if (*p == '\n')
            bytes_append_string(&name, "\\n");
        else
            bytes_push(&name, *p);
    }
    return (char *)bytes_text(&name).data;
}

// A FIFO is not opened here, since its writer would notice.
static int examine(const char *path, struct stat *status) {
    if ((path ? stat(path, status) : fstat(STDIN_FILENO, status)) != 0 || (path && access(path, R_OK) != 0))
        return errno;
    return S_ISDIR(status->st_mode) ? EISDIR : 0;
}

Sources sources_find(const Job *job, Faults *faults) {
    Sources sources = {0};
    Outputs outputs = list_outputs(job, faults);
    LIST(char *) missing = {0};
    for (size_t i = 0; i < job->files.count; i++) {
        const char *path = strcmp(job->files.items[i], "-") == 0 ? NULL : job->files.items[i];
        char *name = source_name(path);
        struct stat status = {0};
        int error = examine(path, &status);
        if (error == ENOENT && job->state) {
            LIST_ADD(missing, name);
            continue;
        }
        if (error)
            faults_unreadable(faults, name, error);
        for (size_t j = 0; j < outputs.count; j++) {
            if (same_regular_file(&status, &outputs.items[j].status))
                faults_halt(faults, "%s: this input is also %s; write to another file", name, outputs.items[j].role);
        }
        LIST_ADD(
            sources,
            (Source){.path = path, .name = name, .fd = -1, .regular = S_ISREG(status.st_mode), .start = FILE_START});
    }
    for (size_t i = 0; i < missing.count; i++) {
        if (sources.count == 0)
            faults_unreadable(faults, missing.items[i], ENOENT);
        faults_note(faults, "%s: skipped, as it does not exist", missing.items[i]);
        free(missing.items[i]);
    }
    free(missing.items);
    free(outputs.items);
    return sources;
}

void source_free(Source *source) {
    source_close(source);
    free((char *)source->name);
}

void sources_free(Sources *sources) {
    for (size_t i = 0; i < sources->count; i++)
        source_free(&sources->items[i]);
    free(sources->items);
}

bool sources_are_live(const Sources *sources) {
    bool live = false;
    for (size_t i = 0; i < sources->count; i++)
        live |= !sources->items[i].regular;
    return live;
}

bool source_open(Source *source) {
    // Without O_NONBLOCK, opening a FIFO would wait for its writer while timers and signals went unheeded.
    if (source->fd < 0)
        source->fd = source->path ? open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : STDIN_FILENO;
    return source->fd >= 0;
}

void source_close(Source *source) {
    if (source->path && source->fd >= 0)
        close(source->fd);
    source->fd = -1;
}
