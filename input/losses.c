#include "input/losses.h"

#include "base/io.h"

#include <dirent.h>
#include <stdlib.h>

// logrotate numbers the forms without a gap, down to 1 or 0. Numbers that rise with each rotation show nothing.
static bool is_followed_by_gap(const Lineup *lineup, size_t index) {
    File *const *forms = lineup->files.items;
    uint64_t number = forms[index]->label.number;
    if (index + 1 < lineup->form_count)
        return forms[index + 1]->label.is_number && forms[index + 1]->label.number + 1 < number;
    return number > 1 && (index == 0 || forms[index - 1]->label.number > number);
}

static void check_numbers(const Lineup *lineup, size_t from) {
    for (size_t i = from; i < lineup->form_count && lineup->files.items[i]->label.is_number; i++) {
        if (is_followed_by_gap(lineup, i))
            family_doubt(lineup->family, "the rotated form after %s is missing, so lines may have been missed",
                         path_base(lineup->files.items[i]->content.path));
    }
}

// logrotate deletes the oldest forms first. While one of those that were known is left, it has deleted no later one.
// A copy at the end may have been an unfinished one, and is not looked for.
static bool had_forms(const Family *family) {
    size_t count = family->former.count;
    return count > 1 || (count == 1 && family->former.items[0]->role != ROLE_COPY);
}

// Whether the heir only happens to begin like the file that was read, which is gone.
static bool is_other_content(const Lineup *lineup, size_t index) {
    const Family *family = lineup->family;
    const Position *own = lineup->own;
    const File *heir = lineup->files.items[index], *before = index > 0 ? lineup->files.items[index - 1] : NULL;
    const Stamp *stamp = &heir->content.stamp;
    bool is_other_file = own->stamp.inode && !file_has_inode_of(heir, own);
    if (heir == family->log) {
        bool was_rotated = before && !before->position && before->role == ROLE_READ;
        // A log can also be replaced by a copy of itself. That keeps its time, or at least moves no numbered form.
        bool is_copy = stamp->modified == own->stamp.modified ||
                       (!family->has_news && before && before->label.is_number && before->label.number <= 1);
        return was_rotated ||
               (is_other_file && !is_copy && (family->habit != HABIT_UNKNOWN || own->digest.all.size == 0));
    }
    // Renaming would have kept the inode.
    bool was_renamed = heir->made_by == HABIT_RENAMED && !heir->content.packed && stamp->born && family->log &&
                       stamp->born < family->log->content.stamp.born;
    return is_other_file && was_renamed;
}

void losses_check_heir(const Lineup *lineup) {
    Family *family = lineup->family;
    const Position *own = lineup->own;
    size_t index = lineup_heir(lineup), last_known = index;
    if (index == lineup->files.count || lineup_log_goes_on(lineup))
        return;
    const File *heir = lineup->files.items[index];
    bool is_sure = position_is_distinctive(own) || (heir != family->log && file_has_inode_of(heir, own));
    for (size_t i = 0; i < index; i++)
        last_known = lineup->files.items[i]->position ? i : last_known;
    if (family->has_news)
        check_numbers(lineup, is_sure ? index : last_known);
    bool are_all_gone = family->has_news && had_forms(family) && last_known == index;
    if (!is_sure && !own->of_format_1 && (are_all_gone || is_other_content(lineup, index)))
        family_doubt(family, "cannot be sure that no lines were missed: it held too little at the last look to tell "
                             "whether a rotated form has been deleted since");
}

// A log can be renamed to anything, or be a link that now leads to another file.
static void find_own_in_folder(Family *family, const Circumstances *circumstances) {
    char *target = follow_links(family->name), *path = folder_of(target);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && !family->own->taken && (entry = readdir(folder));) {
        if (entry->d_ino != family->own->stamp.inode)
            continue;
        File file = {.content.path = path_beside(target, entry->d_name)};
        if (stamp_of_path(file.content.path, &file.content.stamp) && file_is_same_as(&file, family->own, circumstances))
            file_take(family_add_stray(family, file), family->own);
        else
            free(file.content.path);
    }
    if (folder)
        closedir(folder);
    free(path);
    free(target);
}

// A slight likeness counts only for a new file in the old one's place, which is what sed -i makes. A file that is
// emptied and written again under --follow is a log that has been truncated, whatever it then holds.
static bool is_edited(const Family *family, const File *file) {
    const Position *position = file->resembles;
    if (!position || file->position)
        return false;
    bool is_in_place = file_has_inode_of(file, position), is_followed = position->held >= 0;
    if (file->likeness < LIKENESS_MUCH)
        return !position->taken && !is_in_place && !is_followed && !family->has_news;
    return !is_followed || (!is_in_place && position_is_distinctive(position));
}

static void refuse_edited_files(Family *family) {
    for (size_t i = 0; i < family->files.count && !family->refusal; i++) {
        const File *file = family->files.items[i];
        if (!is_edited(family, file))
            continue;
        family->refusal = text_format("%s: it has been edited, and the last of the %ju lines that were read is not to "
                                      "be found in it. To go on, undo the edit or delete all those lines; to count "
                                      "everything afresh, remove the state",
                                      file->content.path, (uintmax_t)position_line_count(file->resembles));
        family->needs_rest = true;
    }
}

static bool is_still_open(const Family *family, Position *own) {
    if (own->held < 0 || (family->log && file_has_inode_of(family->log, own)))
        return false;
    Content held = content_held_by(own);
    return content_has_read(&held, own, false);
}

// --follow has had all of a log that was truncated in a quiet moment, while it was waiting for that log to grow.
static bool was_read_until_truncated(const Family *family, const Circumstances *circumstances) {
    const Position *own = family->own;
    bool is_in_place = own->held >= 0 && family->log && file_has_inode_of(family->log, own);
    Instant quiet_since = GREATER(own->stamp.modified, circumstances->idle_since);
    return is_in_place && !position_has_unread_bytes(own) && circumstances->noticed - quiet_since >= TIME_TO_REACT;
}

// A file that has no forms need not be a log. Another can be moved over it, or take its name in a folder once it has
// been seen to be gone.
static bool is_name_reused(const Family *family, const Position *own) {
    if (!family->log || family->files.count > 1)
        return false;
    return family->log->position || (family->log->source->listed && own->missing_since);
}

// A download starts empty, and may take any time to get as far as it was before. Until then --follow cannot tell it
// from a log that has started again.
static bool may_be_fetched_again(const Family *family, const Circumstances *circumstances) {
    const Position *own = family->own;
    Content *log = &family->log->content;
    if (own->held < 0 || !position_is_distinctive(own) || family->log->position || family->has_news)
        return false;
    Content held = content_held_by(own);
    bool was_all_read = file_has_inode_of(family->log, own) ? was_read_until_truncated(family, circumstances)
                                                            : held.stamp.size <= own->digest.all.size;
    if (!was_all_read || log->stamp.size >= own->digest.all.size || !content_examine(log))
        return false;
    return log->stamp.size == 0 ||
           (digest_is_distinctive(&log->opening) && digests_begin_alike(&log->opening, &own->digest));
}

static void check_unfinished_forms(Family *family) {
    for (size_t i = 0; i < family->former.count; i++) {
        const Position *position = family->former.items[i];
        if (!position->taken && position_has_unread_bytes(position) && !position->of_format_1 && position->held < 0)
            family_doubt(family, "%s was deleted before all of it had been read, so lines were missed",
                         path_base(position->name));
    }
}

void losses_conclude(Family *family, const Circumstances *circumstances) {
    const File *log = family->log;
    Position *own = family->own;
    family->has_successor = log && !log->content.error && !log->content.is_virtual;
    for (size_t i = 0; i + (log != NULL) < family->files.count; i++) {
        const File *form = family->files.items[i];
        family->has_successor |= !form->position && form->role == ROLE_READ;
    }
    bool is_sought = own && own->stamp.inode && !own->taken && !family->own_is_covered;
    if (is_sought && !(log && file_has_inode_of(log, own)) && (family->has_successor || !own->missing_since))
        find_own_in_folder(family, circumstances);
    if (is_sought && !own->taken && log && may_be_fetched_again(family, circumstances)) {
        family->log->is_left_out = true;
        family->has_successor = false;
        return;
    }
    // sed -i.bak moves the log aside just before it puts the edited one in its place.
    family->needs_rest |= family->has_stray && !log;
    refuse_edited_files(family);
    if (is_sought && !own->taken && family->has_successor && !is_name_reused(family, own) &&
        !is_still_open(family, own) && !was_read_until_truncated(family, circumstances))
        family_doubt(family, "it was replaced or truncated, and no rotated form has what it held before, so lines may "
                             "have been missed");
    check_unfinished_forms(family);
    // A file that is written anew is empty at first.
    family->log_needs_rest = is_sought && !own->taken && log && (file_has_inode_of(log, own) || own->held >= 0);
    family->needs_rest |= family->log_needs_rest;
}
