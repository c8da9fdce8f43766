#include "sink/ports.h"

#include "base/io.h"
#include "base/message.h"
#include "json/walk.h"
#include "json/write.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// A file starts afresh, as with the shell's `>`, unless it holds what earlier runs or other writers must not lose.
static bool starts_afresh(const Job *job, const struct stat *file) {
    struct stat letters;
    bool is_dead_letter = job->dead_letter && stat(job->dead_letter, &letters) == 0 && same_file(file, &letters);
    return !job->state && !is_dead_letter && !is_open_as(file, STDERR_FILENO);
}

static Output *open_file(Ports *ports, const Job *job, Port port, Output *standard) {
    const char *path = job->batch.ports[port].file;
    bool truncates = false;
    struct stat file;
    if (stat(path, &file) == 0) {
        if (is_open_as(&file, standard->fd))
            return standard;
        for (size_t i = 0; i < ports->file_count; i++) {
            if (is_open_as(&file, ports->files[i].fd))
                return &ports->files[i];
        }
        truncates = starts_afresh(job, &file);
    }
    int fd = truncates ? open(path, O_WRONLY | O_APPEND | O_TRUNC | O_CLOEXEC) : open_to_append(path);
    if (fd < 0)
        fatal("cannot open %s for the %s port: %s", path, port_name(port), strerror(errno));
    ports->files[ports->file_count] = (Output){.fd = fd, .name = path};
    return &ports->files[ports->file_count++];
}

void ports_open(Ports *ports, const Job *job, Output *standard) {
    for (Port port = 0; port < PORT_COUNT; port++) {
        if (job->batch.ports[port].written && job->batch.ports[port].file)
            ports->of_port[port] = open_file(ports, job, port, standard);
    }
}

static void write_member(Bytes *out, Value name, Value value) {
    json_write(out, name);
    bytes_push(out, ':');
    json_write(out, value);
    bytes_push(out, ',');
}

static void write_record(Bytes *out, const BatchEvent *event, Text batch_field) {
    if (event->record.kind != VALUE_OBJECT) {
        const char *name = text_equal(batch_field, text_of("value")) ? "record" : "value";
        write_member(out, value_of_text(VALUE_STRING, text_of(name)), event->record);
        return;
    }
    Value name, value;
    for (Walk walk = walk_begin(event->record); walk_member(&walk, &name, &value);) {
        bool replaced = walk_name_is(name, batch_field) || walk_name_is(name, text_of("_port")) ||
                        (event->port == PORT_ERROR && walk_name_is(name, text_of("_error")));
        if (!replaced)
            write_member(out, name, value);
    }
}

void event_write(Bytes *out, const BatchEvent *event, Text batch_field) {
    bytes_push(out, '{');
    write_record(out, event, batch_field);
    write_member(out, value_of_text(VALUE_STRING, batch_field), event->batch);
    bytes_append_string(out, "\"_port\":");
    json_write_string(out, text_of(port_name(event->port)));
    if (event->port == PORT_ERROR) {
        bytes_append_string(out, ",\"_error\":");
        json_write_string(out, text_of(event->error));
    }
    bytes_push(out, '}');
}
