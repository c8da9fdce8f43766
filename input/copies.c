#include "input/copies.h"

static bool is_where_log_was(const Family *family, const File *file) {
    return family->own && stamp_is_same_file(&family->own->stamp, &file->content.stamp);
}

// Whether the form's lines were in a file that the log has replaced. Compression keeps the time of change, so either
// time can show that the form is older than the log.
static bool is_from_earlier_log(const Family *family, const File *form) {
    if (!family->log)
        return true;
    if (is_where_log_was(family, family->log))
        return false;
    const Stamp *stamp = &form->content.stamp;
    Instant log_born = family->log->content.stamp.born, form_began = LESSER(stamp->born, stamp->modified);
    return log_born && form_began != log_born ? form_began < log_born : family->own != NULL;
}

// Truncating is a change, so a file that has not changed since the form was made has not been truncated.
static bool is_untouched_since(const File *form, const File *next) {
    const Stamp *copy = &form->content.stamp;
    Instant modified = next->content.stamp.modified;
    return form->content.packed ? modified == copy->modified : modified < (copy->born ? copy->born : copy->modified);
}

static bool begins_like(const Position *position, const Digest *digest) {
    return position->role == ROLE_READ && position->digest.line_count >= digest->line_count &&
           digests_begin_alike(&position->digest, digest);
}

// Lines are no coincidence if earlier content of the log began with them too.
static bool is_usual_start(const Family *family, const File *form, const Digest *digest) {
    bool is_usual = false;
    for (size_t i = 0; i < family->former.count; i++)
        is_usual |= begins_like(family->former.items[i], digest);
    for (size_t i = 0; family->files.items[i] != form; i++) {
        const File *earlier = family->files.items[i];
        const Digest *opening = &earlier->content.opening;
        is_usual |= earlier->made_by == HABIT_TRUNCATED && !earlier->is_a_guess &&
                    opening->line_count >= digest->line_count && digests_begin_alike(opening, digest);
    }
    return is_usual && digest->all.size < SAMPLE_SIZE;
}

static void guess(File *form, Habit made_by) {
    form->made_by = made_by;
    form->is_a_guess = true;
}

// The log was renamed at some time after this form was made, which does not rule out that it was copied before.
static void judge_before_renaming(const Family *family, File *form, const File *next, const Digest *digest) {
    bool is_likely_copy = next->content.opening.all.size > digest->all.size || digest->all.size >= SAMPLE_SIZE;
    if (next == family->log || !digest_is_distinctive(digest))
        form->made_by = HABIT_RENAMED;
    else if (form->content.packed && is_untouched_since(form, next))
        form->made_by = HABIT_COPIED;
    else
        guess(form, is_likely_copy ? HABIT_COPIED : HABIT_RENAMED);
}

// A copy that is still being made has less than has been read of the log.
static bool is_unfinished_copy(const Position *own, const File *form, const Digest *digest) {
    return own && digest->all.size < own->digest.all.size && form->content.stamp.modified <= own->stamp.modified;
}

static void judge_same_log(const Family *family, File *form, const File *next, const Digest *digest) {
    const Digest *after = &next->content.opening;
    bool is_no_chance = digest_is_distinctive(digest) && !is_usual_start(family, form, digest);
    bool repeats = digest->line_count > 1 || (after->line_count > 1 && after->first_lines[0] == after->first_lines[1]);
    if (is_no_chance || is_untouched_since(form, next) || is_unfinished_copy(family->own, form, digest))
        form->made_by = HABIT_COPIED;
    else
        guess(form, repeats ? HABIT_TRUNCATED : HABIT_COPIED);
}

// The clock of a file system is coarse, and nobody copies a log in the instant that it is made.
static bool is_as_old_as_log(const Family *family, const File *form) {
    return !family->own && !form->content.packed && form->content.stamp.modified == family->log->content.stamp.born;
}

// Sets how the form was made, as far as it and the file after it can tell.
static void judge(const Family *family, File *form, File *next) {
    bool is_earlier = is_from_earlier_log(family, form);
    Digest digest;
    if (!next || !content_is_start_of(&form->content, &next->content, &digest)) {
        if (form->content.opening.all.size > 0)
            form->made_by = is_earlier ? HABIT_RENAMED : HABIT_TRUNCATED;
    } else if (next != family->log && is_where_log_was(family, next)) {
        form->made_by = HABIT_COPIED;
    } else if (is_earlier) {
        judge_before_renaming(family, form, next, &digest);
    } else if (!digest_is_distinctive(&digest) && is_as_old_as_log(family, form)) {
        form->made_by = HABIT_RENAMED;
    } else {
        judge_same_log(family, form, next, &digest);
    }
}

static bool is_to_be_read(const Lineup *lineup, size_t index) {
    const File *form = lineup->files.items[index];
    return lineup_is_new(lineup, index) || (form->source && (!form->position || form->role == ROLE_PASSED_OVER));
}

// The newest form may be a copy that has only just been begun. Then the one before it is compared with the log.
static File *file_after(const Lineup *lineup, size_t index) {
    Family *family = lineup->family;
    if (index + 1 == lineup->files.count)
        return NULL;
    File *form = lineup->files.items[index], *next = lineup->files.items[index + 1];
    const Stamp *stamp = &next->content.stamp;
    bool is_fresh = index + 2 == lineup->form_count && !is_from_earlier_log(family, next) &&
                    lineup->circumstances->now - stamp->touched < TIME_TO_REST;
    Digest digest;
    if (!is_fresh || !content_is_start_of(&form->content, &family->log->content, &digest))
        return next;
    if (stamp->size > 0 && !content_is_start_of(&next->content, &form->content, &digest))
        return next;
    family->needs_rest = true;
    return family->log;
}

// Even a form that is passed over shows how its log is rotated, and the newest is enough for that.
static void judge_forms(const Lineup *lineup) {
    Family *family = lineup->family;
    for (size_t i = 0; i < lineup->form_count; i++) {
        File *form = lineup->files.items[i];
        if (form->position && form->position == lineup->own)
            form->made_by = HABIT_RENAMED;
        else if (is_to_be_read(lineup, i) || (!form->position && i + 1 == lineup->form_count))
            judge(family, form, file_after(lineup, i));
        bool may_be_truncated_yet = form->made_by == HABIT_COPIED && i + 1 == lineup->form_count;
        if (form->made_by && !form->is_a_guess && !may_be_truncated_yet)
            family->habit = form->made_by;
    }
}

static void resolve_guess(Family *family, File *form) {
    bool is_earlier = is_from_earlier_log(family, form);
    bool habit_tells = is_earlier ? family->habit == HABIT_RENAMED && form->made_by == HABIT_RENAMED
                                  : family->habit == HABIT_TRUNCATED || family->habit == HABIT_COPIED;
    family->needs_rest |= !is_earlier;
    if (habit_tells) {
        form->made_by = family->habit;
        return;
    }
    const char *outcome =
        form->made_by == HABIT_COPIED ? "it was taken for a copy, and left out" : "it was counted, but may be a copy";
    family_doubt(family, "cannot be sure that each line counts once: all of %s also begins the next file; %s",
                 path_base(form->content.path), outcome);
}

// An empty form counts as a copy, because it may be one that has only just been begun.
void copies_find(const Lineup *lineup) {
    judge_forms(lineup);
    for (size_t i = 0; i < lineup->form_count; i++) {
        File *form = lineup->files.items[i];
        if (form->is_a_guess && !is_to_be_read(lineup, i))
            continue;
        if (form->is_a_guess)
            resolve_guess(lineup->family, form);
        bool is_empty = !form->position && form->content.stamp.size == 0;
        if (form->made_by == HABIT_COPIED || (is_empty && !is_from_earlier_log(lineup->family, form)))
            form->role = ROLE_COPY;
    }
}

void copies_learn_habit(const Lineup *lineup) {
    const File *form = lineup->form_count > 0 ? lineup->files.items[lineup->form_count - 1] : NULL;
    if (!form || form->role != ROLE_COPY || form->content.stamp.size == 0)
        return;
    bool is_a_guess = form->position ? form->position->is_guessed : form->is_a_guess;
    if (!is_a_guess && lineup->circumstances->now - form->content.stamp.touched >= TIME_TO_REST)
        lineup->family->habit = HABIT_COPIED;
}
