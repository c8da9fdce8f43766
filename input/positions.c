#include "input/positions.h"

#include "base/io.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

// However many files vanish at once, they are remembered for a day, since their disk may only have been unmounted.
enum { GONE_FILES_REMEMBERED = 1000 };
#define GONE_FILES_TIME DAY

Position *positions_add(Positions *positions, Text name) {
    Position *position = allocate(sizeof *position);
    *position = (Position){.name = text_copy(name.data, name.size), .resume = FILE_START, .held = -1};
    LIST_ADD(positions->all, position);
    return position;
}

int position_share(const Position *position) {
    return fcntl(position->held, F_DUPFD_CLOEXEC, 0);
}

void position_release(Position *position) {
    if (position->held >= 0)
        close(position->held);
    position->held = -1;
}

static void free_position(Position *position) {
    position_release(position);
    bytes_free(&position->leftover);
    bytes_free(&position->carried);
    free(position->name);
    free(position);
}

void positions_free(Positions *positions) {
    for (size_t i = 0; i < positions->all.count; i++)
        free_position(positions->all.items[i]);
    free(positions->all.items);
}

static bool is_gone(const Position *position) {
    return (position->retired || position->missing_since) && !position_is_unfinished(position) && position->held < 0;
}

void positions_forget(Positions *positions, Instant now) {
    size_t gone = 0, kept = 0;
    for (size_t i = 0; i < positions->all.count; i++)
        gone += is_gone(positions->all.items[i]);
    for (size_t i = 0; i < positions->all.count; i++) {
        Position *position = positions->all.items[i];
        bool is_recent = !position->retired && now - position->missing_since < GONE_FILES_TIME;
        bool is_blank = position->retired && position->digest.all.size + position->samples.size == 0;
        if (is_gone(position) && ((gone-- > GONE_FILES_REMEMBERED && !is_recent) || is_blank))
            free_position(position);
        else
            positions->all.items[kept++] = position;
    }
    positions->all.count = kept;
}

static Instant take_time(Decoder *in) {
    Instant time = take_signed(in);
    in->failed |= time <= LONG_AGO || time >= NEVER;
    return in->failed ? 0 : time;
}

static void take_bytes(Decoder *in, Bytes *bytes) {
    Text text = take_text(in);
    if (text.size > 0)
        bytes_append(bytes, text.data, text.size);
}

static void load_samples(OldSamples *samples, Decoder *in) {
    samples->size = take_at_most(in, MAX_COUNT);
    samples->head_hash = take_unsigned(in);
    samples->tail_hash = take_unsigned(in);
}

// Formats 1 and 2 have these fields in common.
static void load_place(Position *position, uint64_t size, Decoder *in) {
    position->resume.offset = take_at_most(in, size);
    position->resume.line = take_at_most(in, MAX_COUNT);
    position->resume.array = (ArrayState)take_at_most(in, ARRAY_TAKES_EITHER);
    position->resume.array_broken = take_at_most(in, 1);
    position->retired = take_at_most(in, 1);
    take_bytes(in, &position->leftover);
}

static void load_format_1(Position *position, Instant saved, Decoder *in) {
    position->of_format_1 = true;
    position->stamp = (Stamp){.inode = take_unsigned(in), .modified = saved};
    load_samples(&position->samples, in);
    load_place(position, position->samples.size, in);
}

static void load_position(Position *position, Decoder *in) {
    position->stamp.inode = take_unsigned(in);
    position->stamp.born = take_time(in);
    position->stamp.size = take_at_most(in, INT64_MAX);
    position->stamp.modified = take_time(in);
    position->packed = take_at_most(in, 1);
    position->head.size = take_at_most(in, SAMPLE_SIZE);
    position->head.crc = take_unsigned(in);
    position->role = (Role)take_at_most(in, ROLE_COPY);
    position->is_guessed = take_at_most(in, 1);
    position->habit = (Habit)take_at_most(in, HABIT_COPIED);
    position->missing_since = take_time(in);
    position->extent = (ReadExtent)take_at_most(in, EXTENT_UP_TO_DAMAGE);
    position->of_format_1 = take_at_most(in, 1);
    if (position->of_format_1)
        load_samples(&position->samples, in);
    else
        digest_load(&position->digest, in);
    load_place(position, MAX_COUNT, in);
    take_bytes(in, &position->carried);
    position->holds_pieces = take_at_most(in, 1);
}

static bool is_relative(const Position *position) {
    return position->name[0] != '/';
}

static bool has_relative_name_here(const Positions *positions) {
    for (size_t i = 0; i < positions->all.count; i++) {
        const Position *position = positions->all.items[i];
        if (is_relative(position) && !position->retired && !path_is_absent(position->name))
            return true;
    }
    return false;
}

// A job that was tried by hand in the log's folder is then run by cron from another, so the names must go on leading
// to the same files. But where the files have been moved or copied to this folder, the names are right as they are.
static void keep_names_from(Positions *positions, Text saved_folder) {
    char *folder = text_copy(saved_folder.data, saved_folder.size);
    struct stat then, now;
    bool is_elsewhere = stat(folder, &then) == 0 && stat(".", &now) == 0 && !same_file(&then, &now) &&
                        !has_relative_name_here(positions);
    for (size_t i = 0; is_elsewhere && i < positions->all.count; i++) {
        Position *position = positions->all.items[i];
        if (!is_relative(position))
            continue;
        char *name = text_format("%s/%s", folder, position->name);
        free(position->name);
        position->name = name;
    }
    free(folder);
}

void positions_load(Positions *positions, Decoder *in) {
    Text folder = {0};
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        Text name = take_text(in);
        size_t size = name.size ? strnlen(name.data, name.size) : 0;
        if (size < name.size)
            folder = (Text){name.data + size + 1, name.size - size - 1};
        Position *position = positions_add(positions, (Text){name.data, size});
        if (in->format == 1)
            load_format_1(position, positions->last_look, in);
        else
            load_position(position, in);
    }
    if (folder.size > 0)
        keep_names_from(positions, folder);
}

// `folder` may be NULL.
static void save_name(const char *name, const char *folder, Bytes *out) {
    Bytes text = {0};
    bytes_append_string(&text, name);
    if (folder)
        bytes_format(&text, "%c%s", '\0', folder);
    put_text(out, bytes_text(&text));
    bytes_free(&text);
}

static void save_position(const Position *position, Bytes *out) {
    put_unsigned(out, position->stamp.inode);
    put_signed(out, position->stamp.born);
    put_unsigned(out, position->stamp.size);
    put_signed(out, position->stamp.modified);
    put_unsigned(out, position->packed);
    put_unsigned(out, position->head.size);
    put_unsigned(out, position->head.crc);
    put_unsigned(out, position->role);
    put_unsigned(out, position->is_guessed);
    put_unsigned(out, position->habit);
    put_signed(out, position->missing_since);
    put_unsigned(out, position->extent);
    put_unsigned(out, position->of_format_1);
    if (position->of_format_1) {
        put_unsigned(out, position->samples.size);
        put_unsigned(out, position->samples.head_hash);
        put_unsigned(out, position->samples.tail_hash);
    } else {
        digest_save(&position->digest, out);
    }
    put_unsigned(out, position->resume.offset);
    put_unsigned(out, position->resume.line);
    put_unsigned(out, position->resume.array);
    put_unsigned(out, position->resume.array_broken);
    put_unsigned(out, position->retired);
    put_text(out, (Text){position->leftover.data, position->leftover.size});
    put_text(out, (Text){position->carried.data, position->carried.size});
    put_unsigned(out, position->holds_pieces);
}

void positions_save(const Positions *positions, Bytes *out) {
    put_unsigned(out, positions->all.count);
    char folder[PATH_MAX];
    for (size_t i = 0; i < positions->all.count; i++) {
        save_name(positions->all.items[i]->name, i == 0 ? getcwd(folder, sizeof folder) : NULL, out);
        save_position(positions->all.items[i], out);
    }
}
