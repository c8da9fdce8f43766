#include "stream/marks.h"

#include "base/hash.h"
#include "base/io.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// Marks of files that are gone are kept for a while, in case their content turns up under another name.
enum { SAMPLE_SIZE = 4096, MOST_MARKS_OF_GONE_FILES = 1000 };

// An open input, while it is being matched with a mark.
typedef struct {
    Source *source;
    struct stat status;
    Bytes head;
} File;

typedef LIST(File) Files;

static Mark *add_mark(Marks *marks, Text name) {
    Mark *mark = allocate(sizeof *mark);
    *mark = (Mark){.name = text_copy(name.data, name.size), .position = FILE_START};
    LIST_ADD(*marks, mark);
    return mark;
}

void marks_free(Marks *marks) {
    for (size_t i = 0; i < marks->count; i++) {
        Mark *mark = marks->items[i];
        bytes_free(&mark->leftover);
        bytes_free(&mark->head);
        bytes_free(&mark->tail);
        free(mark->name);
        free(mark);
    }
    free(marks->items);
}

void marks_load(Marks *marks, Decoder *in) {
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        Mark *mark = add_mark(marks, take_text(in));
        mark->inode = take_unsigned(in);
        mark->seen = take_at_most(in, INT64_MAX);
        mark->head_hash = take_unsigned(in);
        mark->tail_hash = take_unsigned(in);
        mark->position.offset = take_at_most(in, mark->seen);
        mark->position.line = take_at_most(in, INT64_MAX);
        mark->position.array = (ArrayState)take_at_most(in, ARRAY_TAKES_EITHER);
        mark->position.array_broken = take_at_most(in, 1);
        mark->retired = take_at_most(in, 1);
        Text leftover = take_text(in);
        bytes_append(&mark->leftover, leftover.data, leftover.size);
    }
}

static void save_mark(Mark *mark, Bytes *out) {
    put_text(out, text_of(mark->name));
    put_unsigned(out, mark->inode);
    put_unsigned(out, mark->seen);
    put_unsigned(out, mark->head_hash);
    put_unsigned(out, mark->tail_hash);
    put_unsigned(out, mark->position.offset);
    put_unsigned(out, mark->position.line);
    put_unsigned(out, mark->position.array);
    put_unsigned(out, mark->position.array_broken);
    put_unsigned(out, mark->retired);
    put_text(out, bytes_text(&mark->leftover));
}

void marks_save(Marks *marks, Bytes *out) {
    Marks kept = {0};
    size_t gone_count = 0;
    for (size_t i = marks->count; i-- > 0;) {
        Mark *mark = marks->items[i];
        bool gone = !mark->matched && (mark->retired || access(mark->name, F_OK) != 0);
        if (!gone || (mark->seen > 0 && ++gone_count <= MOST_MARKS_OF_GONE_FILES))
            LIST_ADD(kept, mark);
    }
    put_unsigned(out, kept.count);
    while (kept.count > 0)
        save_mark(kept.items[--kept.count], out);
    free(kept.items);
}

// Reading starts again at `position`, which may be before `seen`; only what lies beyond that is new.
void mark_note_bytes(Mark *mark, Text bytes) {
    size_t known = LESSER(mark->rereading, bytes.size);
    mark->rereading -= known;
    bytes = (Text){bytes.data + known, bytes.size - known};
    mark->seen += bytes.size;
    bytes_append(&mark->head, bytes.data, LESSER(bytes.size, SAMPLE_SIZE - mark->head.size));
    size_t fresh = LESSER(bytes.size, SAMPLE_SIZE), old = LESSER(mark->tail.size, SAMPLE_SIZE - fresh);
    if (old > 0)
        memmove(mark->tail.data, mark->tail.data + mark->tail.size - old, old);
    mark->tail.size = old;
    bytes_append(&mark->tail, bytes.data + bytes.size - fresh, fresh);
    mark->head_hash = hash_stable(bytes_text(&mark->head));
    mark->tail_hash = hash_stable(bytes_text(&mark->tail));
}

// Reads the sample that ends at `end`, or as much of it as there is.
static void read_sample(const File *file, uint64_t end, Bytes *sample, Faults *faults) {
    size_t size = LESSER(end, SAMPLE_SIZE);
    sample->size = 0;
    ssize_t got = read_at(file->source->fd, bytes_reserve(sample, size), size, (off_t)(end - size));
    if (got < 0)
        faults_halt(faults, "%s: cannot read it: %s", file->source->name, strerror(errno));
    sample->size = (size_t)GREATER(got, 0);
}

static bool has_content_of(const File *file, Mark *mark, Faults *faults) {
    size_t head_size = LESSER(mark->seen, SAMPLE_SIZE);
    if (file->head.size < head_size || hash_stable((Text){file->head.data, head_size}) != mark->head_hash)
        return false;
    read_sample(file, mark->seen, &mark->tail, faults);
    return hash_stable(bytes_text(&mark->tail)) == mark->tail_hash;
}

// Rotation takes content from `log` to `log.1`, and never back.
static bool rotates_to(const char *name, const char *other) {
    return strlen(name) < strlen(other) && strncmp(name, other, strlen(name)) == 0;
}

static const File *file_named(const Files *files, const char *name) {
    for (size_t i = 0; i < files->count; i++) {
        if (strcmp(files->items[i].source->path, name) == 0)
            return &files->items[i];
    }
    return NULL;
}

// Logs can have the very same lines, so content that matches is believed first where more speaks for it.
enum { SAME_NAME = 1, SAME_INODE = 2, NOT_RETIRED = 4, BEST_EVIDENCE = 7, NO_EVIDENCE = -1 };

static int evidence_for(const Files *files, const File *file, const Mark *mark) {
    const char *name = file->source->path;
    bool same_name = strcmp(name, mark->name) == 0;
    if (mark->seen == 0 || (mark->retired && same_name) ||
        (rotates_to(name, mark->name) && file_named(files, mark->name)))
        return NO_EVIDENCE;
    return (same_name ? SAME_NAME : 0) | (file->status.st_ino == mark->inode ? SAME_INODE : 0) |
           (mark->retired ? 0 : NOT_RETIRED);
}

static void bind_mark(const File *file, Mark *mark) {
    Source *source = file->source;
    source->mark = mark;
    source->start = mark->position;
    mark->matched = true;
    mark->retired = false;
    mark->inode = file->status.st_ino;
    mark->rereading = mark->seen - mark->position.offset;
    bytes_append(&mark->head, file->head.data, LESSER(mark->seen, SAMPLE_SIZE));
}

static void match_by_content(Marks *marks, const Files *files, Faults *faults) {
    for (int evidence = BEST_EVIDENCE; evidence >= 0; evidence--) {
        for (const File *file = files->items; file < files->items + files->count; file++) {
            Mark *best = NULL;
            for (size_t i = 0; !file->source->mark && i < marks->count; i++) {
                Mark *mark = marks->items[i];
                if (!mark->matched && (!best || mark->seen > best->seen) &&
                    evidence_for(files, file, mark) == evidence && has_content_of(file, mark, faults))
                    best = mark;
            }
            if (best)
                bind_mark(file, best);
        }
    }
}

// A log that was empty or absent last time may since have been filled and rotated: its content was never seen, yet
// nothing was missed.
static bool may_come_from_empty_log(const Marks *marks, const Job *job, const char *name) {
    for (size_t i = 0; i < job->files.count; i++) {
        bool had_content = false;
        for (size_t j = 0; j < marks->count; j++) {
            const Mark *mark = marks->items[j];
            had_content |= !mark->retired && mark->seen > 0 && strcmp(mark->name, job->files.items[i]) == 0;
        }
        if (!had_content && rotates_to(job->files.items[i], name))
            return true;
    }
    return false;
}

static void retire_replaced(Marks *marks, const Files *files, Faults *faults) {
    Marks replaced = {0};
    for (size_t i = 0; i < marks->count; i++) {
        Mark *mark = marks->items[i];
        const File *file = mark->matched || mark->retired ? NULL : file_named(files, mark->name);
        if (!file)
            continue;
        LIST_ADD(replaced, mark);
        mark->abandoned =
            mark->seen == 0 || file->source->mark || may_come_from_empty_log(marks, faults->job, mark->name);
        if (!mark->abandoned)
            faults_left_out(faults,
                            "%s: it was replaced since the last run, and no input has its old content, so lines "
                            "may have been missed; name the rotated file too, before this one",
                            file->source->name);
    }
    for (size_t i = 0; i < replaced.count; i++)
        replaced.items[i]->retired = true;
    free(replaced.items);
}

static bool is_listed(const Files *files, const struct stat *status) {
    for (size_t i = 0; i < files->count; i++) {
        if (files->items[i].status.st_dev == status->st_dev && files->items[i].status.st_ino == status->st_ino)
            return true;
    }
    return false;
}

// All are opened before any is read, so that a rotation during the run cannot show one file under two names.
// A file that is named twice is dropped the second time.
static Files open_files(Sources *sources, Faults *faults) {
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0 && descriptors.rlim_cur < sources->count * 2) {
        descriptors.rlim_cur = LESSER(descriptors.rlim_max, sources->count * 2 + descriptors.rlim_cur);
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    Files files = {0};
    size_t kept = 0;
    for (size_t i = 0; i < sources->count; i++) {
        File file = {.source = &sources->items[kept++]};
        *file.source = sources->items[i];
        if (!file.source->path || !file.source->regular)
            continue;
        if (!source_open(file.source) || fstat(file.source->fd, &file.status) != 0) {
            faults_halt(faults, "%s: cannot read it: %s", file.source->name, strerror(errno));
        } else if (is_listed(&files, &file.status)) {
            source_close(file.source);
            free((char *)sources->items[--kept].name);
        } else {
            read_sample(&file, SAMPLE_SIZE, &file.head, faults);
            LIST_ADD(files, file);
        }
    }
    sources->count = kept;
    return files;
}

void marks_assign(Marks *marks, Sources *sources, Faults *faults) {
    Files files = open_files(sources, faults);
    match_by_content(marks, &files, faults);
    retire_replaced(marks, &files, faults);
    for (size_t i = 0; i < files.count; i++) {
        Source *source = files.items[i].source;
        if (!source->mark)
            bind_mark(&files.items[i], add_mark(marks, text_of("")));
        free(source->mark->name);
        source->mark->name = text_copy(source->path, strlen(source->path));
        bytes_free(&files.items[i].head);
    }
    free(files.items);
}
