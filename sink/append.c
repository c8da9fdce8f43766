// aggr only ever adds to the file. It never takes a row back, since a reader may have seen it.
//
// With --state, rows are appended when a save has committed them. Just before that, the spool notes the place where
// they will begin. A run that finds such a note looks there to see how far the append got, and finishes it.
#include "sink/append.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/message.h"
#include "base/utf8.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WORTH_A_WRITE = 64 << 10, BYTES_HASHED = 4096, MOST_LOOKS = 5, MILLISECONDS_BETWEEN_LOOKS = 10 };

// The spool's notes. The hash is of the bytes before the offset, and tells whether the file is still what it was.
enum { NOTE_BEGUN, NOTE_INODE, NOTE_OFFSET, NOTE_HASH };

typedef struct {
    Destination base;
    const char *path;
    bool writes_ahead;
    int fd;
    bool is_regular;
    Bytes header; // with its line end
    Bytes lines;  // on their way from the spool to the file
} Append;

static _Noreturn void fail(const Append *append) {
    fatal("cannot append to %s: %s%s", append->path, strerror(errno),
          append->writes_ahead ? "; the next run will append the rest of the rows that were saved" : "");
}

// If the file has been moved or removed, as by logrotate, a new one is started under its name.
static void open_by_name(Append *append) {
    struct stat file;
    bool exists = stat(append->path, &file) == 0;
    if (exists && is_open_as(&file, append->fd))
        return;
    append->is_regular = !exists || S_ISREG(file.st_mode);
    if (!append->is_regular && append->writes_ahead)
        fatal("%s: with --state, --append needs a regular file, so that it can see which rows are there", append->path);
    if (append->fd >= 0 && close(append->fd) != 0)
        fail(append);
    append->fd = open(append->path, (append->is_regular ? O_RDWR : O_WRONLY) | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (append->fd < 0)
        fail(append);
}

// How much of the header the file has: all of it, none if the file is empty, or a part after a crash.
static size_t find_header(Append *append, Text header) {
    Bytes buffer = {0};
    size_t most = header.size + strlen("\xEF\xBB\xBF\r");
    ssize_t size = read_at(append->fd, bytes_reserve(&buffer, most), most, 0);
    if (size < 0)
        fail(append);
    buffer.size = (size_t)size;
    // A spreadsheet that has saved the file leaves a byte order mark, and CRLF.
    size_t mark = utf8_byte_order_mark_size(bytes_text(&buffer).data);
    Text start = {buffer.data + mark, LESSER(buffer.size - mark, header.size)};
    if (start.size == header.size && start.data[start.size - 1] == '\r')
        buffer.data[mark + start.size - 1] = '\n';
    if (!text_starts_with(header, start))
        fatal("%s: it does not start with this job's header, so the rows would land under other columns; move it away, "
              "or append to another file. The header is: %s",
              append->path, excerpt((Text){header.data, header.size - 1}).text);
    bytes_free(&buffer);
    return start.size;
}

// Runs of aggr that share the file take turns, so that only one writes its header. Where the file system has no locks,
// they do without.
static void set_lock(const Append *append, short type) {
    fcntl(append->fd, F_SETLKW, &(struct flock){.l_type = type, .l_whence = SEEK_SET});
}

// Another program's write can be seen half done, so half a line counts only if the file is not growing.
static bool ends_in_abandoned_line(const Append *append) {
    off_t size_before = -1;
    for (int looks = 0; looks < MOST_LOOKS; looks++) {
        off_t size = lseek(append->fd, 0, SEEK_END);
        char last = '\n';
        if (size > 0)
            read_at(append->fd, &last, 1, size - 1);
        if (last == '\n' || size == size_before)
            return last != '\n';
        size_before = size;
        poll(NULL, 0, MILLISECONDS_BETWEEN_LOOKS);
    }
    return true;
}

// Locks the file, and leaves it ready for a row: with its header, and at the start of a line.
static void lock_and_prepare(Append *append, Text header) {
    open_by_name(append);
    if (!append->is_regular)
        return;
    set_lock(append, F_WRLCK);
    size_t present = header.size ? find_header(append, header) : 0;
    if (!write_all(append->fd, header.data + present, header.size - present) ||
        (ends_in_abandoned_line(append) && !write_all(append->fd, "\n", 1)))
        fail(append);
}

static void prepare(Append *append) {
    lock_and_prepare(append, bytes_text(&append->header));
    set_lock(append, F_UNLCK);
}

// Each write ends at a line end, so that the lines of another writer cannot land inside a row.
static void write_spool(Append *append) {
    Spool *spool = &append->base.spool;
    Bytes *lines = &append->lines;
    for (uint64_t position = spool->taken; position < spool_end(spool);) {
        size_t carried = lines->size;
        spool_read(spool, position, (size_t)4 * WORTH_A_WRITE, lines);
        position += lines->size - carried;
        size_t whole = lines->size;
        while (whole > carried && lines->data[whole - 1] != '\n')
            whole--;
        if (whole == carried)
            continue;
        if (!write_lines(append->fd, lines->data, whole))
            fail(append);
        lines->size -= whole;
        memmove(lines->data, lines->data + whole, lines->size);
    }
    bytes_clear(lines);
}

static uint64_t hash_before(int fd, uint64_t offset) {
    char bytes[BYTES_HASHED];
    size_t size = LESSER(offset, sizeof bytes);
    ssize_t got = read_at(fd, bytes, size, (off_t)(offset - size));
    return hash_stable((Text){bytes, (size_t)GREATER(got, 0)});
}

static void note_place(Append *append) {
    uint64_t *notes = append->base.spool.notes;
    struct stat file;
    if (fstat(append->fd, &file) != 0)
        fail(append);
    notes[NOTE_BEGUN] = true;
    notes[NOTE_INODE] = file.st_ino;
    notes[NOTE_OFFSET] = (uint64_t)file.st_size;
    notes[NOTE_HASH] = hash_before(append->fd, notes[NOTE_OFFSET]);
    spool_sync(&append->base.spool);
}

static void append_waiting_rows(Append *append, Text header) {
    Spool *spool = &append->base.spool;
    lock_and_prepare(append, header);
    if (append->writes_ahead)
        note_place(append);
    write_spool(append);
    set_lock(append, F_UNLCK);
    if (append->writes_ahead && !make_durable(append->fd))
        fail(append);
    if (append->writes_ahead && spool->notes[NOTE_OFFSET] <= header.size)
        sync_folder_of(append->path); // the file may be new
    spool_take(spool, spool_end(spool));
}

// Opens the file if it has, before the noted place, what it had when the append began. Otherwise NULL.
static FILE *open_at_place(const char *path, const uint64_t *notes) {
    FILE *file = fopen(path, "a+e");
    if (file && hash_before(fileno(file), notes[NOTE_OFFSET]) == notes[NOTE_HASH] &&
        fseeko(file, (off_t)notes[NOTE_OFFSET], SEEK_SET) == 0)
        return file;
    if (file)
        fclose(file);
    return NULL;
}

// The very file in which the append began, under whatever name it now has in its folder. Otherwise NULL.
static FILE *open_same_inode(const Append *append) {
    const uint64_t *notes = append->base.spool.notes;
    char *target = follow_links(append->path), *folder_name = folder_of(target);
    DIR *folder = opendir(folder_name);
    FILE *file = NULL;
    for (const struct dirent *entry; folder && !file && (entry = readdir(folder));) {
        char *path = text_format("%s/%s", folder_name, entry->d_name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == notes[NOTE_INODE])
            file = open_at_place(path, notes);
        free(path);
    }
    if (folder)
        closedir(folder);
    free(folder_name);
    free(target);
    return file;
}

// Writes the rest of the line that has been appended up to `position`, and returns the position after it.
static uint64_t finish_line(Append *append, int fd, uint64_t position) {
    const Spool *spool = &append->base.spool;
    for (const char *line_end = NULL; !line_end && position < spool_end(spool);) {
        spool_read(spool, position, WORTH_A_WRITE, &append->lines);
        line_end = memchr(append->lines.data, '\n', append->lines.size);
        size_t size = line_end ? (size_t)(line_end + 1 - append->lines.data) : append->lines.size;
        if (!write_all(fd, append->lines.data, size))
            fail(append);
        position += size;
        append->lines.size = 0;
    }
    return position;
}

// Returns the position in the spool up to which the file has the rows. Lines of other writers may lie between them.
static uint64_t pass_appended_rows(Append *append, FILE *file) {
    const Spool *spool = &append->base.spool;
    uint64_t position = spool->taken;
    char *line = NULL;
    size_t capacity = 0;
    bool torn = false;
    for (ssize_t size; position < spool_end(spool) && (size = getline(&line, &capacity, file)) > 0;) {
        spool_read(spool, position, (size_t)size, &append->lines);
        if (text_equal(bytes_text(&append->lines), (Text){line, (size_t)size})) {
            position += (size_t)size;
            torn = line[size - 1] != '\n';
        }
        append->lines.size = 0;
    }
    free(line);
    if (position < spool_end(spool) && !feof(file))
        fail(append);
    if (torn)
        position = finish_line(append, fileno(file), position);
    if (!make_durable(fileno(file)))
        fail(append);
    return position;
}

// Sets the spool's `taken` only in memory: it must reach the disk in one write with the next note.
static void find_interrupted_append(Append *append, Faults *faults) {
    Spool *spool = &append->base.spool;
    uint64_t taken_before = spool->taken;
    FILE *file = open_same_inode(append);
    bool is_same_file = file;
    if (!file)
        file = open_at_place(append->path, spool->notes);
    if (file) {
        spool->taken = pass_appended_rows(append, file);
        fclose(file);
    }
    // A copy is known by its content, of which an empty file has none.
    if (!is_same_file && !(file && (spool->notes[NOTE_OFFSET] > 0 || spool->taken > taken_before)))
        faults_left_out(faults,
                        "%s: the last run was stopped while it appended, and the file has since been replaced; those "
                        "rows are appended again, so some may also be in the old file",
                        append->path);
}

static void append_resume(Destination *destination, Text saved_header, Faults *faults) {
    Append *append = (Append *)destination;
    if (destination->spool.notes[NOTE_BEGUN] && spool_waiting(&destination->spool))
        find_interrupted_append(append, faults);
    if (spool_waiting(&destination->spool))
        append_waiting_rows(append, saved_header);
    else
        spool_take(&destination->spool, spool_end(&destination->spool));
}

static SaveNeed append_save_need(Destination *destination) {
    return spool_waiting(&destination->spool) ? SAVE_SOON : SAVE_ANY_TIME;
}

// A file that cannot take the rows stops the job here, before they are committed.
static void append_save(Destination *destination, Bytes *out) {
    Append *append = (Append *)destination;
    prepare(append);
    spool_save(&destination->spool, false, out);
    put_text(out, bytes_text(&append->header));
}

static void append_commit(Destination *destination) {
    Append *append = (Append *)destination;
    if (spool_waiting(&destination->spool))
        append_waiting_rows(append, bytes_text(&append->header));
}

static void append_flush(Destination *destination) {
    if (!((Append *)destination)->writes_ahead)
        append_commit(destination);
}

static void append_line(Destination *destination, Text line) {
    spool_add_line(&destination->spool, line);
    if (spool_waiting(&destination->spool) >= WORTH_A_WRITE)
        append_flush(destination);
}

static void append_header(Destination *destination, Text line) {
    Append *append = (Append *)destination;
    if (append->header.size)
        return;
    bytes_append(&append->header, line.data, line.size);
    bytes_push(&append->header, '\n');
    if (!append->is_regular)
        append_line(destination, line);
    else if (append->writes_ahead)
        find_header(append, bytes_text(&append->header)); // the state's lock may not be held yet, so nothing is written
    else
        prepare(append);
}

static bool append_is_chosen_by(const Job *job) {
    return job->append;
}

static Destination *append_open(const DestinationSetup *setup) {
    Append *append = allocate(sizeof *append);
    *append = (Append){.base.screen = -1, .path = setup->job->append, .writes_ahead = setup->job->state, .fd = -1};
    open_by_name(append);
    return &append->base;
}

static void append_close(Destination *destination) {
    Append *append = (Append *)destination;
    append_flush(destination);
    if (close(append->fd) != 0)
        fail(append);
    bytes_free(&append->header);
    bytes_free(&append->lines);
}

const DestinationType append_destination = {
    .is_chosen_by = append_is_chosen_by,
    .open = append_open,
    .header = append_header,
    .line = append_line,
    .flush = append_flush,
    .close = append_close,
    .spool_use = SPOOL_FOR_APPEND,
    .save_need = append_save_need,
    .save = append_save,
    .commit = append_commit,
    .resume = append_resume,
};
