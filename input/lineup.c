#include "input/lineup.h"

bool file_has_all_of(File *file, Position *position) {
    return content_has_head(&file->content, position) && content_has_read(&file->content, position, true);
}

// A copy that has changed must be judged again. Any file that has changed without growing has been rewritten.
bool file_is_same_as(File *file, Position *position, const Circumstances *circumstances) {
    if (!file_has_inode_of(file, position))
        return false;
    file->is_as_before = file_is_unchanged(file, position);
    if (file->is_as_before || position->role == ROLE_COPY)
        return file->is_as_before;
    bool is_cheap = position->digest.all.size <= circumstances->cheap_size;
    bool has_grown = file->content.stamp.size > position->stamp.size;
    return content_has_head(&file->content, position) &&
           content_has_read(&file->content, position, is_cheap || !has_grown);
}

static bool are_named_alike(const char *a, const char *b) {
    return text_equal(path_without_compression(path_base(a)), path_without_compression(path_base(b)));
}

// Until a compressor has finished, the plain file lies beside its output.
static bool is_being_compressed(File *archive, File *next) {
    Content *packed = &archive->content, *plain = &next->content;
    if (archive->position || !are_named_alike(packed->path, plain->path) ||
        packed->stamp.touched < plain->stamp.modified)
        return false;
    return content_examine(packed) && content_examine(plain) &&
           (packed->opening.line_count == 0 || digests_begin_alike(&packed->opening, &plain->opening));
}

// Compression keeps the time of change, or logrotate gives its output the time of the log just before that was copied.
static bool has_time_of(File *form, const Position *position) {
    Content *content = &form->content;
    bool is_equal = content->stamp.modified == position->stamp.modified;
    if (content->stamp.modified > position->stamp.modified || !content_examine(content))
        return false;
    if (position->packed)
        return is_equal;
    if (position->of_format_1)
        return content->packed && position->samples.size > 0;
    return (content->packed || is_equal) && checksum_equal(content->opening.all, position->head);
}

// The newest form can have gained lines after its time was taken. An older one need not be decompressed again.
static bool is_repacked(const Lineup *lineup, size_t index, Position *position) {
    File *form = lineup->files.items[index];
    if (!has_time_of(form, position))
        return false;
    bool is_old = index + 1 < lineup->form_count && position->extent == EXTENT_WHOLE;
    bool is_large = position->digest.all.size > SAMPLE_SIZE;
    form->is_as_before = position->role != ROLE_READ ||
                         (is_old && is_large && digests_begin_alike(&position->digest, &form->content.opening));
    return form->is_as_before || content_has_read(&form->content, position, true);
}

// Without its time, a form is known by content that cannot be mistaken, by its date or inode, or by the form before it.
static bool has_grown_from(const Lineup *lineup, size_t index, size_t former) {
    File *const *forms = lineup->files.items, *form = forms[index];
    Position *const *known = lineup->family->former.items, *position = known[former];
    bool has_its_date = !form->label.is_number && are_named_alike(form->content.path, position->name);
    bool has_its_place =
        index > 0 && former > 0 && forms[index - 1]->position == known[former - 1] && !position->packed;
    bool has_its_inode = !position->packed && file_has_inode_of(form, position);
    bool can_tell = position_is_distinctive(position) || has_its_date || has_its_place || has_its_inode;
    return position->role != ROLE_COPY && can_tell && file_has_all_of(form, position);
}

static void find_former(Lineup *lineup) {
    const Family *family = lineup->family;
    for (size_t former = 0, next = 0; former < family->former.count; former++) {
        Position *position = family->former.items[former];
        for (size_t i = next; i < lineup->form_count; i++) {
            File *form = lineup->files.items[i];
            bool are_free = !position->taken && !form->position;
            if (are_free && (is_repacked(lineup, i, position) || has_grown_from(lineup, i, former)))
                file_take(form, position);
            if (form->position == position) {
                next = i + 1;
                break;
            }
        }
    }
}

// `cp log log.1` writes over the old form, which then only seems to have grown if there was little in it.
static bool is_overwritten(const Lineup *lineup, File *form) {
    const Family *family = lineup->family;
    Position *own = lineup->own, *position = form->position;
    if (!own || !position || position == own || form->is_as_before || position_is_distinctive(position))
        return false;
    bool was_log_copied = family->log && file_has_inode_of(family->log, own) && family->habit != HABIT_RENAMED;
    return was_log_copied && file_has_inode_of(form, position) && own->digest.all.size > 0 &&
           content_has_read(&form->content, own, true);
}

// Format 1 has no positions for forms that were not named, and only the state's own time. Of the forms that are older
// than that, only the last can have the log's lines, and only if it has been compressed since.
static Instant guess_log_modified(const Lineup *lineup) {
    Position *own = lineup->own;
    Instant saved = own->stamp.modified;
    Content *last_old = NULL;
    for (size_t i = lineup->first_new; i < lineup->form_count; i++) {
        Content *content = &lineup->files.items[i]->content;
        if (content->stamp.modified <= saved)
            last_old = content;
        else if (content_examine(content) && !content->packed)
            return saved;
    }
    if (!last_old || own->samples.size == 0 || last_old->stamp.touched <= saved)
        return saved;
    bool is_heir =
        content_has_read(last_old, own, true) && last_old->opening.all.size == LESSER(own->samples.size, SAMPLE_SIZE);
    return is_heir ? last_old->stamp.modified : saved;
}

Lineup lineup_of(Family *family, const Circumstances *circumstances) {
    Position *own = family->own;
    Lineup lineup = {.family = family, .own = own, .circumstances = circumstances};
    for (size_t i = 0; i < family->files.count; i++) {
        File *file = family->files.items[i];
        file->is_left_out = i + 1 < family->files.count && is_being_compressed(file, family->files.items[i + 1]);
        if (file->is_left_out)
            continue;
        LIST_ADD(lineup.files, file);
        lineup.form_count += file != family->log;
    }
    find_former(&lineup);
    for (size_t i = 0; i < lineup.form_count; i++) {
        File *form = lineup.files.items[i];
        if (is_overwritten(&lineup, form))
            file_give_back(form);
        bool is_known = form->position && form->position != own;
        if (is_known && form->role != ROLE_COPY)
            lineup.first_new = i + 1;
        family->has_news |= !is_known || strcmp(path_base(form->position->name), path_base(form->content.path)) != 0;
    }
    if (own)
        lineup.log_modified = own->of_format_1 ? guess_log_modified(&lineup) : own->stamp.modified;
    return lineup;
}

// A log that is itself new has no earlier look to go by, unless a folder or pattern would have shown it.
bool lineup_is_new(const Lineup *lineup, size_t index) {
    const File *form = lineup->files.items[index];
    const Source *source = lineup->family->source;
    Instant modified = form->content.stamp.modified, last_look = lineup->circumstances->last_look;
    bool follows_known = index >= lineup->first_new;
    if (form->position)
        return false;
    if (!lineup->own)
        return (follows_known && lineup->first_new > 0) ||
               (source && source->listed && last_look && modified >= last_look);
    if (lineup->own->of_format_1)
        return modified >= lineup->log_modified;
    return follows_known || modified > lineup->log_modified;
}

size_t lineup_heir(const Lineup *lineup) {
    size_t index = 0;
    while (index < lineup->files.count && !(lineup->own && lineup->files.items[index]->position == lineup->own))
        index++;
    return index;
}

bool lineup_log_goes_on(const Lineup *lineup) {
    const File *log = lineup->family->log;
    return log && lineup->own && log->position == lineup->own &&
           (log->is_as_before || position_is_distinctive(lineup->own) || lineup->family->habit == HABIT_COPIED);
}
