// Every form that was there at the last look has a position, so a form without one is new. The oldest new form that is
// no mere copy is the "heir": it holds what the log held then, and takes the log's position. If there is none, the log
// keeps it. Content confirms the choice, and where it is distinctive it can also overrule it.
#include "input/rotation.h"

#include "input/copies.h"
#include "input/losses.h"

#include <stdlib.h>

// A copy that is older than this was not made as the first step of truncating.
#define LONGEST_COPYING MINUTE

static bool could_be_heir(const Lineup *lineup, size_t index) {
    const File *file = lineup->files.items[index];
    if (file->position || file->role == ROLE_COPY)
        return false;
    // A state of format 1 may have been copied since it was saved, and then its time says nothing.
    bool only_content_tells = index >= lineup->first_new && lineup->own->samples.size > SAMPLE_SIZE;
    return file == lineup->family->log || lineup_is_new(lineup, index) || only_content_tells;
}

static File *expected_heir(const Lineup *lineup) {
    for (size_t i = 0; i < lineup->files.count; i++) {
        if (could_be_heir(lineup, i))
            return lineup->files.items[i];
    }
    return NULL;
}

// If the file that was read is still open, a log that has replaced it must begin with all of it.
static bool log_has_own_content(const Lineup *lineup) {
    File *log = lineup->family->log;
    Position *own = lineup->own;
    if (!lineup->family->has_news && file_has_inode_of(log, own))
        return file_is_same_as(log, own, lineup->circumstances);
    if (!file_has_all_of(log, own))
        return false;
    if (own->held < 0 || file_has_inode_of(log, own))
        return true;
    Content held = content_held_by(own);
    return content_is_start_of(&held, &log->content, &(Digest){0});
}

static void find_heir(const Lineup *lineup) {
    File *log = lineup->family->log;
    Position *own = lineup->own;
    if (log && !log->position && file_is_unchanged(log, own)) {
        file_take(log, own);
        log->is_as_before = true;
    }
    const File *expected = expected_heir(lineup);
    for (size_t i = 0; i < lineup->files.count && !own->taken; i++) {
        File *file = lineup->files.items[i];
        bool fits =
            could_be_heir(lineup, i) && (file == log ? log_has_own_content(lineup) : file_has_all_of(file, own));
        if (fits && (file == expected || position_is_distinctive(own) || file_has_inode_of(file, own)))
            file_take(file, own);
    }
}

// The log may have been read between its copying and its truncating. Then the heir is a form that was a copy at the
// time, and it can have fewer lines than were read.
static void try_copy_as_heir(const Lineup *lineup, File *form) {
    Family *family = lineup->family;
    Position *own = lineup->own;
    Content *content = &form->content;
    bool is_short = content_examine(content) && content->opening.all.size < own->head.size;
    bool may_be_copy = content_has_head(content, own) || (is_short && (form->position || own->digest.all.size > 0));
    bool has_all = may_be_copy && content_has_read(content, own, true);
    bool has_start =
        content->stamp.modified <= own->stamp.modified && digests_begin_alike(&content->opening, &own->digest);
    if (!has_all && !has_start)
        return;
    bool is_stale = form->position && lineup->circumstances->now - content->stamp.modified > LONGEST_COPYING;
    if (is_stale && family->habit == HABIT_COPIED)
        family_doubt(family, "it was truncated after it was copied to %s, so lines in between may have been missed",
                     path_base(content->path));
    file_give_back(form);
    form->has_final_role = family->has_news = true;
    family->habit = HABIT_TRUNCATED;
    family->own_is_covered = !has_all;
    if (has_all)
        file_take(form, own);
    else
        file_start_at(form, content_after_lines(content, UINT64_MAX));
}

static bool is_own_sought(const Lineup *lineup) {
    return lineup->own && !lineup->own->taken && !lineup->family->own_is_covered;
}

static void find_heir_among_copies(const Lineup *lineup) {
    const File *log = lineup->family->log;
    File *expected = expected_heir(lineup), *last_copy = NULL;
    if (!log || !file_has_inode_of(log, lineup->own))
        return;
    for (size_t i = lineup->first_new; i < lineup->form_count && lineup->files.items[i] != expected; i++) {
        File *form = lineup->files.items[i];
        bool is_known_copy = form->position && form->role == ROLE_COPY;
        if (is_known_copy && content_examine(&form->content) && form->content.opening.all.size > 0)
            last_copy = form;
    }
    if (last_copy)
        try_copy_as_heir(lineup, last_copy);
    if (is_own_sought(lineup) && expected && expected != log)
        try_copy_as_heir(lineup, expected);
}

// A log that has been rotated or truncated may well get a few monotonous lines again.
static void try_as_edited(const Family *family, File *file, Position *position) {
    if (!position_is_distinctive(position) && (family->has_news || file_has_inode_of(file, position)))
        return;
    Place place;
    Likeness likeness = edits_find_place(&file->content, position, &place);
    if (likeness == LIKENESS_PLACE) {
        file_take(file, position);
        file_start_at(file, place);
        file->is_edited = true;
    } else if (likeness > file->likeness) {
        file->likeness = likeness;
        file->resembles = position;
    }
}

// Rotation adds no form before the heir, so an unknown one there can be a known one that has been edited.
static void find_edited_forms(const Lineup *lineup) {
    const Family *family = lineup->family;
    for (size_t i = 0, end = LESSER(lineup_heir(lineup), lineup->form_count); i < end; i++) {
        File *form = lineup->files.items[i];
        if (form->role == ROLE_COPY || form->has_final_role)
            continue;
        for (size_t j = family->former.count; j-- > 0 && !form->position;) {
            if (!family->former.items[j]->taken)
                try_as_edited(family, form, family->former.items[j]);
        }
    }
}

// A form is due if its lines came after those that were read. Any other is read only if it is named.
static bool is_due(const Lineup *lineup, size_t index, size_t heir) {
    const File *form = lineup->files.items[index];
    if (form->position || index > heir)
        return !form->position;
    bool is_older_than_heir = heir < lineup->form_count && form->content.stamp.modified <= lineup->log_modified;
    return lineup_is_new(lineup, index) && !is_older_than_heir && !lineup_log_goes_on(lineup);
}

static void choose_roles(const Lineup *lineup) {
    size_t heir = lineup_heir(lineup);
    for (size_t i = 0; i < lineup->form_count; i++) {
        File *form = lineup->files.items[i];
        bool has_role = form->role == ROLE_COPY || form->has_final_role || (form->position && form->role == ROLE_READ);
        if (!has_role)
            form->role = form->source || is_due(lineup, i, heir) ? ROLE_READ : ROLE_PASSED_OVER;
    }
}

void rotation_follow(Family *family, const Circumstances *circumstances) {
    family->habit = family->own ? family->own->habit : HABIT_UNKNOWN;
    Lineup lineup = lineup_of(family, circumstances);
    copies_find(&lineup);
    if (is_own_sought(&lineup))
        find_heir(&lineup);
    if (is_own_sought(&lineup))
        find_heir_among_copies(&lineup);
    find_edited_forms(&lineup);
    File *heir = is_own_sought(&lineup) ? expected_heir(&lineup) : NULL;
    if (heir)
        try_as_edited(family, heir, family->own);
    copies_learn_habit(&lineup);
    choose_roles(&lineup);
    losses_check_heir(&lineup);
    free(lineup.files.items);
}
