#include "input/streams.h"

#include "input/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BLOCKS_IN_A_ROW = 64 };

typedef struct Stream {
    Source source;
    Feed feed; // its `source` is NULL while it is not open
    bool has_ended, was_empty;
    int next_fd; // of a named pipe whose writer has left, or -1
} Stream;

// False if the path is no stream.
static bool add_stream(Streams *streams, const char *path) {
    struct stat status;
    if (path && (stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return false;
    Stream *stream = allocate(sizeof *stream);
    *stream = (Stream){.source = source_new(path), .next_fd = -1};
    LIST_ADD(streams->all, stream);
    return true;
}

void streams_find(Streams *streams, const Job *job) {
    bool has_standard_input = false;
    for (size_t i = 0; i < job->files.count; i++) {
        const char *path = job->files.items[i];
        if (strcmp(path, "-") == 0) {
            has_standard_input = has_standard_input || add_stream(streams, NULL);
        } else if (!add_stream(streams, path)) {
            streams->has_files = true;
            if (path_is_absent(path))
                LIST_ADD(streams->absent, path);
        }
    }
}

void streams_free(Streams *streams) {
    for (size_t i = 0; i < streams->all.count; i++) {
        Stream *stream = streams->all.items[i];
        feed_close(&stream->feed);
        source_free(&stream->source);
        if (stream->next_fd >= 0)
            close(stream->next_fd);
        free(stream);
    }
    free(streams->all.items);
    free(streams->absent.items);
}

// The pipe of a shell's <(...) has no name of its own, so no other writer can come.
static bool is_named_pipe(const Source *source) {
    struct stat status;
    char *name = source->path ? realpath(source->path, NULL) : NULL;
    bool is_named = name && stat(name, &status) == 0 && S_ISFIFO(status.st_mode) &&
                    strncmp(name, "/dev/fd/", strlen("/dev/fd/")) != 0;
    free(name);
    return is_named;
}

// A named pipe is opened again before it is closed, so that the next writer never finds it without a reader.
static void end_stream(Stream *stream, BlockKind kind) {
    feed_close(&stream->feed);
    stream->has_ended = stream->was_empty = true;
    if (kind == BLOCK_SOURCE_END && is_named_pipe(&stream->source))
        stream->next_fd = open(stream->source.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool next_of_stream(Stream *stream, Block *block, size_t size) {
    block->source = &stream->source;
    if (!stream->feed.source && !feed_open(&stream->feed, &stream->source, NULL, (HeadStart){0})) {
        block->kind = BLOCK_FAILED;
        block->error = errno;
    } else if (!feed_next(&stream->feed, block, size)) {
        stream->was_empty = true;
        return false;
    }
    if (block->kind != BLOCK_DATA)
        end_stream(stream, block->kind);
    return true;
}

bool streams_next(Streams *streams, Block *block, size_t size) {
    for (size_t tried = 0; tried < streams->all.count && streams->blocks_given < MOST_BLOCKS_IN_A_ROW; tried++) {
        Stream *stream = streams->all.items[streams->turn++ % streams->all.count];
        if (!stream->has_ended && next_of_stream(stream, block, size)) {
            streams->blocks_given++;
            return true;
        }
    }
    block->source = NULL;
    return false;
}

void streams_renew(Streams *streams) {
    streams->blocks_given = 0;
    for (size_t i = 0; i < streams->all.count; i++) {
        Stream *stream = streams->all.items[i];
        if (stream->next_fd < 0)
            continue;
        Source source = source_new(stream->source.path);
        source.fd = stream->next_fd;
        source_free(&stream->source);
        *stream = (Stream){.source = source, .was_empty = true, .next_fd = -1};
    }
    for (size_t i = streams->absent.count; i-- > 0;) {
        if (path_is_absent(streams->absent.items[i]))
            continue;
        add_stream(streams, streams->absent.items[i]);
        streams->absent.items[i] = streams->absent.items[--streams->absent.count];
    }
}

void streams_add_to_poll(const Streams *streams, PollList *list) {
    for (size_t i = 0; i < streams->all.count; i++) {
        if (!streams->all.items[i]->has_ended)
            LIST_ADD(*list, (struct pollfd){.fd = streams->all.items[i]->source.fd, .events = POLLIN});
    }
}

bool streams_are_all_over(const Streams *streams) {
    bool over = !streams->has_files;
    for (size_t i = 0; i < streams->all.count; i++)
        over &= streams->all.items[i]->has_ended && streams->all.items[i]->next_fd < 0;
    return over;
}

bool streams_are_behind(const Streams *streams) {
    bool behind = false;
    for (size_t i = 0; i < streams->all.count; i++)
        behind |= !streams->all.items[i]->was_empty;
    return behind;
}

void streams_note_waiting_bytes(Streams *streams) {
    for (size_t i = 0; i < streams->all.count; i++) {
        if (streams->all.items[i]->feed.source)
            feed_note_waiting_bytes(&streams->all.items[i]->feed);
    }
}

bool streams_owe_bytes(const Streams *streams) {
    bool owe = false;
    for (size_t i = 0; i < streams->all.count; i++)
        owe |= feed_owes_bytes(&streams->all.items[i]->feed);
    return owe;
}

Source *streams_cut_one(Streams *streams) {
    for (size_t i = 0; i < streams->all.count; i++) {
        Stream *stream = streams->all.items[i];
        if (stream->feed.source) {
            end_stream(stream, BLOCK_CUT);
            return &stream->source;
        }
    }
    return NULL;
}
