#include "input/moves.h"

#include <stdlib.h>

typedef LIST(Position *) PositionList;

// Of two with the same inode, the position that has not been retired comes first.
static int compare_inodes(const void *left, const void *right) {
    const Position *a = *(Position *const *)left, *b = *(Position *const *)right;
    return a->stamp.inode != b->stamp.inode ? ORDER_OF(a->stamp.inode, b->stamp.inode) : a->retired - b->retired;
}

static size_t first_with_inode(const PositionList *sorted, uint64_t inode) {
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sorted->items[middle]->stamp.inode < inode)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Without a time of birth, the inode may be that of a deleted file.
static bool could_be_other_file(const File *file, const Position *position) {
    const Stamp *stamp = &file->content.stamp;
    return !stamp->born && stamp->modified != position->stamp.modified && !position_is_distinctive(position);
}

// A form that was never read is read once it is an input of its own, and a copy is no copy once it has become the log.
static bool may_keep_role(const Family *family, const File *file, const Position *position) {
    return file != family->log || position->role == ROLE_READ || (position->role == ROLE_COPY && !family->own);
}

static void find_by_inode(const Family *family, File *file, const PositionList *sorted,
                          const Circumstances *circumstances) {
    uint64_t inode = file->content.stamp.inode;
    if (file == family->log && family->own && stamp_is_same_file(&family->own->stamp, &file->content.stamp))
        return;
    for (size_t i = first_with_inode(sorted, inode); i < sorted->count && !file->position; i++) {
        Position *position = sorted->items[i];
        if (position->stamp.inode != inode)
            return;
        bool is_free = !position->taken && may_keep_role(family, file, position);
        if (is_free && !could_be_other_file(file, position) && file_is_same_as(file, position, circumstances))
            file_take(file, position);
    }
}

void moves_by_inode(const Families *families, const Positions *positions, const Circumstances *circumstances) {
    PositionList sorted = {0};
    for (size_t i = 0; i < positions->all.count; i++)
        LIST_ADD(sorted, positions->all.items[i]);
    if (sorted.count > 1)
        qsort(sorted.items, sorted.count, sizeof(Position *), compare_inodes);
    for (size_t i = 0; i < families->all.count; i++) {
        const Family *family = families->all.items[i];
        for (size_t j = 0; j < family->files.count; j++)
            find_by_inode(family, family->files.items[j], &sorted, circumstances);
    }
    free(sorted.items);
}

// Whether the name is the position's, or a rotated form of that, in any folder.
static bool is_named_after(const File *file, const Position *position) {
    const char *name = path_base(position->name), *path = file->content.path;
    return text_equal(path_without_compression(path_base(path)), path_without_compression(name)) ||
           is_rotated_name_of(path, name);
}

// A log that is truncated keeps its inode, so only a rotated form can show that its content has moved.
static bool has_left_its_name(const Position *position) {
    Content content = {.path = position->name};
    return position->retired || !stamp_of_path(content.path, &content.stamp) ||
           !stamp_is_same_file(&content.stamp, &position->stamp);
}

typedef enum { NOT_MOVED, PERHAPS_MOVED, MOVED } Move;

// Moving keeps the time of change, unless the file has grown since. Format 1 knew every named file by its content.
static Move judge_move(const Family *family, File *file, Position *position) {
    Content *content = &file->content;
    const Digest *read = &position->digest;
    bool is_distinctive = digest_is_distinctive(read),
         has_same_time = content->stamp.modified == position->stamp.modified;
    if (position->of_format_1)
        return file != family->log && file->source && content_has_read(content, position, true) ? MOVED : NOT_MOVED;
    if (!has_same_time && !is_distinctive)
        return NOT_MOVED;
    if (!content_examine(content) || (read->line_count > 0 && !digests_begin_alike(read, &content->opening)))
        return NOT_MOVED;
    // Rotation never brings content back, so a log that begins like its deleted forms only repeats itself.
    bool is_named = is_named_after(file, position),
         has_grown = !content->packed && content->stamp.size > read->all.size;
    if (position->retired && !has_same_time && (file == family->log ? family->own && !is_named : !is_named))
        return NOT_MOVED;
    if (!(has_same_time || is_named || has_grown) || !content_has_read(content, position, true))
        return NOT_MOVED;
    return has_same_time || is_named || read->all.size >= SAMPLE_SIZE ? MOVED : PERHAPS_MOVED;
}

static void find_by_content(Family *family, File *file, const PositionList *gone) {
    const Position *perhaps = NULL;
    for (size_t i = gone->count; i-- > 0 && !file->position;) {
        Position *position = gone->items[i];
        bool is_own = position == family->own || (position->retired && strcmp(position->name, file->content.path) == 0);
        Move move = position->taken || is_own ? NOT_MOVED : judge_move(family, file, position);
        if (move == MOVED)
            file_take(file, position);
        else if (move == PERHAPS_MOVED)
            perhaps = position;
    }
    if (perhaps && !file->position)
        family_doubt(family,
                     "cannot be sure that each line counts once: it begins with all of %s, which is gone; it was taken "
                     "for a new file",
                     perhaps->name);
}

static bool is_unknown(const File *file) {
    return !file->position && file->role != ROLE_COPY && !file->is_left_out && !file->has_final_role;
}

static PositionList list_gone(const Families *families, const Positions *positions) {
    PositionList gone = {0};
    for (size_t i = 0; i < positions->all.count; i++) {
        Position *position = positions->all.items[i];
        if (!position->taken && position->digest.all.size + position->samples.size > 0 && has_left_its_name(position))
            LIST_ADD(gone, position);
    }
    for (size_t i = 0; i < families->all.count; i++) {
        const Family *family = families->all.items[i];
        if (family->log && family->own && !family->own->taken && family->own->digest.all.size > 0 &&
            !has_left_its_name(family->own))
            LIST_ADD(gone, family->own);
    }
    return gone;
}

void moves_by_content(const Families *families, const Positions *positions) {
    PositionList gone = {0};
    bool is_listed = false;
    for (size_t i = 0; i < families->all.count; i++) {
        Family *family = families->all.items[i];
        for (size_t j = 0; j < family->files.count; j++) {
            if (!is_unknown(family->files.items[j]))
                continue;
            if (!is_listed)
                gone = list_gone(families, positions);
            is_listed = true;
            find_by_content(family, family->files.items[j], &gone);
        }
    }
    free(gone.items);
}
