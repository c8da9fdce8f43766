// A file only ever gets a mark whose content it has. Nearly always that leaves one choice. But logs can have the very
// same lines, so names, inodes and times decide the rest, in three rounds:
//
//   1. each log's mark follows its content to one of the log's rotated files, if there has been a rotation
//   2. the other marks go to the files that have most in common with them
//   3. a file without a mark is new, and a mark whose name has other content is retired
#include "stream/rotation.h"

#include "base/ascii.h"
#include "base/io.h"
#include "base/table.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

// Fewer zero bytes than this are the start of UTF-16 or UTF-32.
enum { SHORTEST_HOLE = 4, CHUNK_SIZE = 64 << 10 };

// A FILE of the job.
typedef struct File {
    Entry entry;    // its key is its name
    Source *source; // NULL if no regular file has the name
    struct stat status;
    Bytes head;
    uint64_t head_hash;
    Mark *former;                // of the content that had its name last time
    struct File *log;            // the FILE of which its name is a rotated form
    LIST(struct File *) rotated; // those that exist and have it as their log
    bool is_new;                 // it was begun after a rotation, whatever its lines resemble
} File;

typedef struct {
    Entry entry; // its key is a device and an inode
    File *file;
} Identity;

typedef struct {
    Marks *marks;
    Faults *faults;
    Pool file_pool, identity_pool;
    Table by_name, by_identity;
    LIST(File *) open; // in the order of reading
    Bytes sample;
} Inputs;

static File *file_named(const Inputs *inputs, Text name) {
    return table_find(&inputs->by_name, name, table_hash(name));
}

static Identity *identity_of(Inputs *inputs, const struct stat *status) {
    uint64_t numbers[] = {(uint64_t)status->st_dev, status->st_ino};
    Text key = {(const char *)numbers, sizeof numbers};
    return table_find_or_add(&inputs->by_identity, key, table_hash(key));
}

// log.1, log-20240501 and log.old are rotated from log, and app.1.log from app.log.
static File *log_of(const Inputs *inputs, Text name) {
    size_t extension = name.size;
    while (extension > 0 && name.data[--extension] != '.') {
    }
    File *log = NULL;
    Bytes stem = {0};
    for (size_t end = name.size; !log && end-- > 0 && name.data[end] != '/';) {
        if (!strchr(".-_", name.data[end]))
            continue;
        log = file_named(inputs, (Text){name.data, end});
        if (!log && end < extension && is_digit(name.data[end + 1])) {
            stem.size = 0;
            bytes_append(&stem, name.data, end);
            bytes_append(&stem, name.data + extension, name.size - extension);
            log = file_named(inputs, bytes_text(&stem));
        }
    }
    bytes_free(&stem);
    return log;
}

// Fewer bytes where the file ends. They are valid until the next call.
static Text read_bytes(Inputs *inputs, const File *file, uint64_t offset, size_t size) {
    ssize_t got = read_at(file->source->fd, bytes_reserve(&inputs->sample, size), size, (off_t)offset);
    if (got < 0)
        faults_unreadable(inputs->faults, file->source->name, errno);
    return (Text){inputs->sample.data, (size_t)GREATER(got, 0)};
}

static Text read_before(Inputs *inputs, const File *file, uint64_t end) {
    size_t size = LESSER(end, MARK_SAMPLE_SIZE);
    return read_bytes(inputs, file, end - size, size);
}

// False if it is open already, under this name or another.
static bool open_file(Inputs *inputs, Source *source) {
    File *file = file_named(inputs, text_of(source->path));
    if (file->source)
        return false;
    if (!source_open(source) || fstat(source->fd, &file->status) != 0) {
        faults_unreadable(inputs->faults, source->name, errno);
        return true;
    }
    Identity *identity = identity_of(inputs, &file->status);
    if (identity->file)
        return false;
    identity->file = file;
    file->source = source;
    Text head = read_before(inputs, file, MARK_SAMPLE_SIZE);
    bytes_append(&file->head, head.data, head.size);
    file->head_hash = hash_stable(head);
    LIST_ADD(inputs->open, file);
    return true;
}

// All are opened before any is read, so that a rotation during the run cannot show one file under two names.
static void open_files(Inputs *inputs, Sources *sources) {
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = LESSER(descriptors.rlim_max, GREATER(descriptors.rlim_cur, sources->count + 64));
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    size_t kept = 0;
    for (size_t i = 0; i < sources->count; i++) {
        Source *source = &sources->items[kept];
        *source = sources->items[i];
        if (!source->path || !source->regular || open_file(inputs, source))
            kept++;
        else
            source_free(source);
    }
    sources->count = kept;
}

// Links each file to its log, and to the mark that had its name, however that was spelled.
static void relate_files(Inputs *inputs) {
    for (size_t i = 0; i < inputs->open.count; i++) {
        File *file = inputs->open.items[i];
        file->log = log_of(inputs, entry_key(&file->entry));
        if (file->log)
            LIST_ADD(file->log->rotated, file);
    }
    for (size_t i = 0; i < inputs->marks->count; i++) {
        Mark *mark = inputs->marks->items[i];
        if (mark->retired)
            continue;
        File *file = file_named(inputs, text_of(mark->name));
        struct stat status;
        if (!file && stat(mark->name, &status) == 0)
            file = identity_of(inputs, &status)->file;
        if (file)
            file->former = mark;
    }
}

static bool has_content_of(Inputs *inputs, const File *file, const Mark *mark) {
    size_t size = LESSER(mark->seen, MARK_SAMPLE_SIZE);
    if (file->head.size < size)
        return false;
    uint64_t head_hash = size == file->head.size ? file->head_hash : hash_stable((Text){file->head.data, size});
    return size == 0 ||
           (head_hash == mark->head_hash && hash_stable(read_before(inputs, file, mark->seen)) == mark->tail_hash);
}

static bool has_inode_of(const File *file, const Mark *mark) {
    return mark && file->status.st_ino == mark->inode;
}

static void bind_mark(Inputs *inputs, const File *file, Mark *mark) {
    file->source->mark = mark;
    mark->matched = true;
    mark->retired = false;
    mark->rereading = mark->seen - mark->position.offset;
    bytes_append(&mark->head, file->head.data, LESSER(mark->seen, file->head.size));
    Text tail = read_before(inputs, file, mark->seen);
    bytes_append(&mark->tail, tail.data, tail.size);
}

static void bind_new_mark(Inputs *inputs, const File *file, uint64_t offset) {
    Mark *mark = marks_add(inputs->marks, text_of(""));
    mark->seen = mark->position.offset = offset;
    bind_mark(inputs, file, mark);
    mark_note_bytes(mark, text_of(""));
}

static int compare_times(const File *a, const File *b) {
    struct timespec left = a->status.st_mtim, right = b->status.st_mtim;
    return left.tv_sec != right.tv_sec ? ORDER_OF(left.tv_sec, right.tv_sec) : ORDER_OF(left.tv_nsec, right.tv_nsec);
}

static bool is_younger(const File *a, const File *b) {
    return compare_times(a, b) ? compare_times(a, b) > 0 : a->source > b->source;
}

static bool begin_alike(const File *a, const File *b) {
    return memcmp(a->head.data, b->head.data, LESSER(a->head.size, b->head.size)) == 0;
}

// Whether it would be too much of a coincidence for a log to have started this way twice.
static bool is_distinctive(const File *file) {
    const char *start = file->head.data, *line_end = memchr(start, '\n', file->head.size);
    if (file->head.size < MARK_SAMPLE_SIZE || !line_end)
        return false;
    return memcmp(start, line_end + 1, file->head.size - (size_t)(line_end + 1 - start)) != 0;
}

// Whether a rotated file was made since the last run, rather than renamed.
static bool is_newly_made(const File *file) {
    bool known = has_inode_of(file, file->log->former);
    for (size_t i = 0; i < file->log->rotated.count; i++)
        known |= has_inode_of(file, file->log->rotated.items[i]->former);
    return !known;
}

static bool is_unchanged(Inputs *inputs, const File *file) {
    return has_inode_of(file, file->former) && file->former->seen == (uint64_t)file->status.st_size &&
           has_content_of(inputs, file, file->former);
}

// A run can fall between a rotation's copying and its truncating. Truncating would have made the log the younger.
static bool is_copy_of_log(Inputs *inputs, const File *file) {
    const File *log = file->log;
    if (file->head.size == 0 || file->status.st_size > log->status.st_size || !begin_alike(file, log))
        return false;
    uint64_t tail_hash = hash_stable(read_before(inputs, file, (uint64_t)file->status.st_size));
    return tail_hash == hash_stable(read_before(inputs, log, (uint64_t)file->status.st_size)) &&
           (is_distinctive(file) || (compare_times(file, log) > 0 && is_newly_made(file)));
}

// The signs that a rotated file, which has the content of a log's mark, is where that content went.
typedef enum { NOT_THERE, CONTENT_ONLY, COPIED, RENAMED } Sign;

static Sign sign_of_rotation(Inputs *inputs, const File *file, bool log_has_content) {
    const Mark *mark = file->log->former;
    // Every file has the content of an empty log.
    if (file->source->mark || (mark->seen == 0 && is_distinctive(file)) || !has_content_of(inputs, file, mark))
        return NOT_THERE;
    if (has_inode_of(file, mark))
        return RENAMED;
    if (has_inode_of(file->log, mark) && is_newly_made(file))
        return COPIED;
    return log_has_content ? NOT_THERE : CONTENT_ONLY;
}

static void follow_rotation(Inputs *inputs, File *log) {
    bool log_has_content = has_content_of(inputs, log, log->former);
    File *best = NULL;
    Sign best_sign = NOT_THERE;
    for (size_t i = 0; i < log->rotated.count; i++) {
        File *file = log->rotated.items[i];
        if (log_has_content && log->former->seen > 0 && !is_unchanged(inputs, file) && is_copy_of_log(inputs, file))
            bind_new_mark(inputs, file, (uint64_t)file->status.st_size);
        Sign sign = sign_of_rotation(inputs, file, log_has_content);
        if (sign > best_sign || (best && sign == best_sign && is_younger(best, file))) {
            best = file;
            best_sign = sign;
        }
    }
    if (!best)
        return;
    log->is_new = begin_alike(log, best);
    for (size_t i = 0; i < log->rotated.count; i++) {
        File *file = log->rotated.items[i];
        file->is_new = is_younger(file, best) && begin_alike(file, best) && !is_distinctive(file);
    }
    if (log->former->seen > 0)
        bind_mark(inputs, best, log->former);
    else
        best->is_new = true;
}

enum { SAME_NAME = 1, SAME_INODE = 2, NOT_RETIRED = 4, BEST_EVIDENCE = 7 };

static int evidence_for(const File *file, const Mark *mark) {
    return (file->former == mark ? SAME_NAME : 0) | (has_inode_of(file, mark) ? SAME_INODE : 0) |
           (mark->retired ? 0 : NOT_RETIRED);
}

// Rotation never brings content back, to the log or to a name that it has left.
static bool may_take(Inputs *inputs, const File *file, const Mark *mark) {
    return !mark->matched && mark->seen > 0 && has_content_of(inputs, file, mark) &&
           log_of(inputs, text_of(mark->name)) != file &&
           !(mark->retired && file_named(inputs, text_of(mark->name)) == file);
}

static void match_with_evidence(Inputs *inputs, const File *file, int evidence) {
    // Only one mark can have the file's name, which spares the usual case a search.
    Mark *const *marks = evidence & SAME_NAME ? &file->former : inputs->marks->items;
    size_t count = evidence & SAME_NAME ? file->former != NULL : inputs->marks->count;
    Mark *best = NULL;
    for (size_t i = 0; i < count; i++) {
        if (evidence_for(file, marks[i]) == evidence && (!best || marks[i]->seen > best->seen) &&
            may_take(inputs, file, marks[i]))
            best = marks[i];
    }
    if (best)
        bind_mark(inputs, file, best);
}

static void match_files(Inputs *inputs) {
    for (size_t i = 0; i < inputs->open.count; i++) {
        File *file = inputs->open.items[i];
        if (file->former && file->rotated.count > 0 && !file->log)
            follow_rotation(inputs, file);
    }
    for (int evidence = BEST_EVIDENCE; evidence >= 0; evidence--) {
        for (size_t i = 0; i < inputs->open.count; i++) {
            const File *file = inputs->open.items[i];
            if (!file->source->mark && !file->is_new)
                match_with_evidence(inputs, file, evidence);
        }
    }
}

// A rotated name gets new content whenever its log does. Only the log's own mark can tell whether any was missed.
static bool was_rotated_into(const File *file) {
    const File *log = file->log;
    return log && !(log->source && log->former && log->source->mark == log->former);
}

static void retire_former(Inputs *inputs, const File *file) {
    Mark *mark = file->former;
    mark->retired = true;
    mark->abandoned = mark->seen == 0 || file->source->mark || was_rotated_into(file);
    if (!mark->abandoned)
        faults_left_out(inputs->faults,
                        "%s: it was replaced since the last run, and no input has its old content, so lines may have "
                        "been missed; name the rotated file too, before this one",
                        file->source->name);
}

static void retire_marks(Inputs *inputs) {
    for (size_t i = 0; i < inputs->open.count; i++) {
        const File *file = inputs->open.items[i];
        if (file->former && !file->former->matched)
            retire_former(inputs, file);
    }
    for (size_t i = 0; i < inputs->marks->count; i++) {
        Mark *mark = inputs->marks->items[i];
        mark->abandoned |= !mark->matched && !mark->retired && mark->leftover.size > 0 && access(mark->name, F_OK) != 0;
    }
}

// A writer that does not append goes on at its old offset when its log is truncated, and leaves zeros before that.
static uint64_t measure_hole(Inputs *inputs, const File *file) {
    uint64_t size = 0;
    for (Text chunk = {file->head.data, file->head.size}; chunk.size > 0;) {
        size_t zeros = 0;
        while (zeros < chunk.size && chunk.data[zeros] == '\0')
            zeros++;
        size += zeros;
        chunk = zeros < chunk.size ? (Text){0} : read_bytes(inputs, file, size, CHUNK_SIZE);
    }
    return size < SHORTEST_HOLE ? 0 : size;
}

// True if the line is whole, within the size of a record, and yet no record.
static bool read_broken_first_line(Inputs *inputs, const File *file, Bytes *line) {
    const char *line_end = NULL;
    while (!line_end && line->size <= inputs->faults->job->max_record) {
        Text chunk = read_bytes(inputs, file, file->source->start.offset + line->size, MARK_SAMPLE_SIZE);
        if (chunk.size == 0)
            break;
        line_end = memchr(chunk.data, '\n', chunk.size);
        bytes_append(line, chunk.data, line_end ? (size_t)(line_end + 1 - chunk.data) : chunk.size);
    }
    return line_end && !makes_record(text_of(""), bytes_text(line));
}

// Copying and truncating takes no notice of where the writer is, so a file can start in the middle of a line. The start
// of that line ends the rotated file that is read before it, or the content that it has pushed out.
static void prepare_for_cut_line(Inputs *inputs, const File *file, const File *previous) {
    Source *source = file->source;
    Mark *mark = source->mark, *former = file->former;
    bool has_previous = previous && previous->log && (previous->log == file || previous->log == file->log);
    bool pushed_out = former && former->abandoned && former->leftover.size > 0;
    if (!(has_previous || pushed_out) || source->start.line > 1 || source->start.array != ARRAY_NONE ||
        !read_broken_first_line(inputs, file, &mark->first_line))
        return;
    if (pushed_out && makes_record(bytes_text(&former->leftover), bytes_text(&mark->first_line))) {
        former->abandoned = false;
        mark->before = former;
    } else if (has_previous) {
        mark->before = previous->source->mark;
    }
    source->start.offset += mark->before ? mark->first_line.size : 0;
}

static void place_file(Inputs *inputs, const File *file, const File *previous) {
    Source *source = file->source;
    if (!source->mark)
        bind_new_mark(inputs, file, measure_hole(inputs, file));
    Mark *mark = source->mark;
    free(mark->name);
    mark->name = text_copy(source->path, strlen(source->path));
    mark->inode = file->status.st_ino;
    source->start = mark->position;
    prepare_for_cut_line(inputs, file, previous);
}

static void free_inputs(Inputs *inputs) {
    TABLE_EACH (File, file, &inputs->by_name) {
        bytes_free(&file->head);
        free(file->rotated.items);
        pool_give_back(&inputs->file_pool, file);
    }
    TABLE_EACH (Identity, identity, &inputs->by_identity)
        pool_give_back(&inputs->identity_pool, identity);
    table_abandon(&inputs->by_name);
    table_abandon(&inputs->by_identity);
    pool_free(&inputs->file_pool);
    pool_free(&inputs->identity_pool);
    free(inputs->open.items);
    bytes_free(&inputs->sample);
}

void marks_assign(Marks *marks, Sources *sources, Faults *faults) {
    Inputs inputs = {.marks = marks,
                     .faults = faults,
                     .file_pool = {.entry_size = sizeof(File)},
                     .identity_pool = {.entry_size = sizeof(Identity)},
                     .by_name = {.pool = &inputs.file_pool},
                     .by_identity = {.pool = &inputs.identity_pool}};
    for (size_t i = 0; i < faults->job->files.count; i++) {
        Text name = text_of(faults->job->files.items[i]);
        table_find_or_add(&inputs.by_name, name, table_hash(name));
    }
    open_files(&inputs, sources);
    if (inputs.open.count > 0 && !faults->halted) {
        relate_files(&inputs);
        match_files(&inputs);
        retire_marks(&inputs);
        for (size_t i = 0; i < inputs.open.count; i++)
            place_file(&inputs, inputs.open.items[i], i > 0 ? inputs.open.items[i - 1] : NULL);
    }
    free_inputs(&inputs);
}
