#include "input/planning.h"

#include <stdlib.h>
#include <unistd.h>

// A writer may go on with a file that has lost its name. --follow keeps it open until it has been quiet for this long.
#define TIME_TO_LET_GO (30 * SECOND)

typedef struct {
    Planner *planner;
    const Job *job;
    Instant now;
    Sources sweep;
} Plan;

static Source source_of(Position *position) {
    Source source = source_new(position->name);
    source.regular = source.listed = true;
    source.position = position;
    return source;
}

static Source *add_source(Sources *sweep, Position *position) {
    Source source = source_of(position);
    source.start.offset = position->digest.all.size;
    LIST_ADD(*sweep, source);
    return &sweep->items[sweep->count - 1];
}

static void note_stamp(Position *position, const Content *content) {
    position->stamp = content->stamp;
    position->packed = content->packed;
    position->head = content->head;
}

static void reckon_extent(Position *position) {
    position->extent =
        !position->packed && position->stamp.size <= position->digest.all.size ? EXTENT_WHOLE : EXTENT_PART;
}

static void go_to_place(Position *position, const Place *place) {
    Text leftover = bytes_text(&position->leftover);
    position->digest = place->digest;
    position->resume.offset =
        place->line > 1 ? place->digest.all.size - LESSER(leftover.size, place->digest.all.size) : 0;
    position->resume.line = place->line - LESSER(text_count(leftover, '\n'), place->line - 1);
}

static Position *update_position(Plan *plan, File *file, bool is_log) {
    const Content *content = &file->content;
    Position *position = file->position ? file->position : positions_add(plan->planner->positions, text_of(""));
    bool is_same = file_is_as_its_position_says(file);
    bool is_done = file->is_as_before && position->role == file->role;
    bool is_other_file = !stamp_is_same_file(&position->stamp, &content->stamp);
    plan->planner->positions->changes += is_other_file || strcmp(position->name, content->path) != 0;
    if (is_other_file)
        position->watch = 0;
    if (is_other_file || (!is_log && plan->now - content->stamp.touched > TIME_TO_LET_GO))
        position_release(position);
    if (file->start)
        go_to_place(position, file->start);
    if (!is_same)
        note_stamp(position, content);
    if (!is_done)
        reckon_extent(position);
    if (!file->position)
        position->is_guessed = file->is_a_guess;
    free(position->name);
    position->name = text_copy(content->path, strlen(content->path));
    position->role = file->role;
    position->is_log = is_log;
    position->taken = true;
    position->retired = position->of_format_1 = false;
    position->samples = (OldSamples){0};
    position->missing_since = 0;
    return file->position = position;
}

// A file that stays unreadable is reported once.
static void plan_failure(Plan *plan, const char *path, int error, bool is_needed) {
    Planner *planner = plan->planner;
    for (size_t i = 0; i < planner->told.count; i++) {
        if (strcmp(planner->told.items[i], path) == 0)
            return;
    }
    LIST_ADD(planner->told, text_copy(path, strlen(path)));
    Source source = source_new(path);
    source.regular = true;
    source.listed = !is_needed;
    source.error = error;
    LIST_ADD(plan->sweep, source);
}

static void plan_without_position(Plan *plan, const Source *named) {
    if (named->error) {
        plan_failure(plan, source_path(named), named->error, !named->listed && !plan->planner->has_planned);
    } else if (!plan->planner->has_planned && (!plan->job->follow || (named->path && named->regular))) {
        Source source = source_new(named->path);
        source.regular = named->regular;
        source.listed = named->listed;
        LIST_ADD(plan->sweep, source);
    }
}

static void plan_nameless(Plan *plan, Position *position) {
    Content content = content_held_by(position);
    if (stamp_is_unchanged(&content.stamp, &position->stamp) && !position_has_unread_bytes(position)) {
        if (plan->now - content.stamp.touched > TIME_TO_LET_GO)
            position_release(position);
    } else if (content_has_read(&content, position, false)) {
        note_stamp(position, &content);
        reckon_extent(position);
        add_source(&plan->sweep, position)->is_nameless = true;
    } else {
        position_release(position);
    }
}

// An archive cannot grow. But the line that is unfinished at its end may go on at the start of the next file.
static void plan_endings(Plan *plan, const Family *family) {
    bool drains = plan->job->drain && !plan->job->follow;
    size_t last_with_line = 0;
    for (size_t i = 0; i < family->files.count; i++) {
        const File *file = family->files.items[i];
        if (file->content.opening.line_count > 0 || (file->position && file->position->digest.line_count > 0))
            last_with_line = i;
    }
    for (size_t i = 0; i < family->files.count; i++) {
        const File *file = family->files.items[i];
        Position *position = file->is_left_out || file->role != ROLE_READ ? NULL : file->position;
        if (!position || !(position_is_unfinished(position) || position_has_unread_bytes(position)))
            continue;
        if (drains || (position->packed && file == family->log))
            add_source(&plan->sweep, position)->ending = ENDING_TRUE;
        else if (position->packed && i < last_with_line)
            add_source(&plan->sweep, position)->ending = ENDING_PERHAPS_CUT;
    }
}

// Returns the newest of them, whose last line the next file may complete.
static Position *retire_lost_positions(Plan *plan, Family *family) {
    Position *newest = NULL, *own = family->own;
    for (size_t i = 0; i < family->former.count; i++) {
        Position *position = family->former.items[i];
        position->retired = !position->taken;
        newest = position->retired ? position : newest;
    }
    if (!own || own->taken || !family->has_successor)
        return newest;
    own->retired = true;
    if (family->log && file_has_inode_of(family->log, own))
        position_release(own);
    if (own->held >= 0)
        plan_nameless(plan, own);
    own->taken = own->held >= 0;
    return own;
}

// The habit of a log is kept in its position, so a log that is absent needs one too.
static void keep_habit(Plan *plan, const Family *family) {
    Position *own = family->log ? family->log->position : family->own;
    if (!family->log && (!own || own->retired || own->taken)) {
        bool is_named = family->source && family->source->absent;
        own =
            is_named || family->files.count > 0 ? positions_add(plan->planner->positions, text_of(family->name)) : NULL;
    }
    if (own)
        own->habit = family->habit;
    if (own && !own->stamp.inode)
        own->taken = true;
}

static void tell_of(Plan *plan, const Family *family) {
    Faults *faults = plan->planner->faults;
    char *name = source_name(family->name);
    if (family->doubt)
        faults_left_out(faults, "%s: %s", name, family->doubt);
    free(name);
    for (size_t i = 0; i < family->files.count; i++) {
        const File *file = family->files.items[i];
        bool is_unexpected =
            !file->position && file->role == ROLE_PASSED_OVER && family->own && !family->own->of_format_1;
        name = source_name(file->content.path);
        // Nothing is amiss after an edit, so cron gets nothing to mail.
        if (file->is_edited && isatty(STDERR_FILENO))
            faults_note(faults, "%s: it has been edited; going on at line %ju, after the last lines that were read",
                        name, (uintmax_t)file->start->line);
        else if (is_unexpected)
            faults_note(faults, "%s: skipped, as its lines do not follow those that were read; name it to have it read",
                        name);
        free(name);
    }
}

static void plan_family(Plan *plan, Family *family) {
    tell_of(plan, family);
    size_t first = plan->sweep.count;
    Position *before = retire_lost_positions(plan, family);
    for (size_t i = 0; i < family->files.count; i++) {
        File *file = family->files.items[i];
        const Content *content = &file->content;
        if (content->error && file->is_left_out)
            plan_failure(plan, content->path, content->error, false);
        if (content->is_virtual && file->source)
            plan_without_position(plan, file->source);
        if (file->is_left_out || content->is_virtual)
            continue;
        Position *position = update_position(plan, file, file == family->log);
        if (position->role != ROLE_READ)
            continue;
        position->before = before;
        before = position;
        if (position_has_unread_bytes(position))
            add_source(&plan->sweep, position);
    }
    plan_endings(plan, family);
    for (size_t i = first + 1; i < plan->sweep.count; i++)
        plan->sweep.items[i].continues_log = true;
    keep_habit(plan, family);
}

// What is unfinished in a file that is gone can only be read as it is.
static void plan_for_gone_files(Plan *plan) {
    const Positions *positions = plan->planner->positions;
    for (size_t i = 0; i < positions->all.count; i++) {
        Position *position = positions->all.items[i];
        if (position->taken)
            continue;
        bool is_missing = !position->retired && path_is_absent(position->name);
        if (!is_missing || !position->missing_since)
            position->missing_since = is_missing ? plan->now : 0;
        if ((is_missing || position->retired) && position->held >= 0)
            plan_nameless(plan, position);
        if ((is_missing || position->retired) && position->held < 0 && position_is_unfinished(position))
            add_source(&plan->sweep, position)->ending = ENDING_GONE;
    }
}

static void leave_as_it_is(const Family *family) {
    if (family->own)
        family->own->taken = true;
    for (size_t i = 0; i < family->former.count; i++)
        family->former.items[i]->taken = true;
}

Sources plan_sweep(Planner *planner, const Families *families, Instant now) {
    Plan *plan = &(Plan){.planner = planner, .job = planner->faults->job, .now = now};
    for (size_t i = 0; i < families->all.count; i++) {
        const Family *family = families->all.items[i];
        if (family->refusal && !family->is_put_off)
            faults_halt(plan->planner->faults, "%s", family->refusal);
    }
    if (planner->faults->halted)
        return plan->sweep;
    for (const Input *input = families->inputs.items; input < LIST_END(families->inputs); input++) {
        if (!input->family)
            plan_without_position(plan, input->source);
        else if (input->family->is_put_off)
            leave_as_it_is(input->family);
        else
            plan_family(plan, input->family);
    }
    plan_for_gone_files(plan);
    planner->positions->changes += !planner->has_planned && plan->job->follow;
    planner->has_planned = true;
    return plan->sweep;
}

// Blocks may still be in use, so it cannot be known yet which files have an unfinished line.
Sources plan_last_lines(const Positions *positions) {
    Sources sweep = {0};
    for (size_t i = 0; i < positions->all.count; i++) {
        Position *position = positions->all.items[i];
        if (position->role != ROLE_READ || !position->taken)
            continue;
        Source source = source_of(position);
        source.ending = ENDING_TRUE;
        LIST_ADD(sweep, source);
    }
    return sweep;
}

// The head and the last bytes of a file prove that it was not truncated only if they could not come again by chance.
bool plan_growth(Position *position, Sources *sweep) {
    Content content = {.path = position->name};
    if (position->retired || position->role != ROLE_READ || !stamp_of_path(content.path, &content.stamp))
        return false;
    if (stamp_is_unchanged(&content.stamp, &position->stamp) && !position_has_unread_bytes(position))
        return true;
    bool has_grown = stamp_is_same_file(&content.stamp, &position->stamp) && content.stamp.size > position->stamp.size;
    bool can_tell = !position->packed && position->extent == EXTENT_WHOLE && position_is_distinctive(position);
    if (!has_grown || !can_tell || !content_has_head(&content, position) ||
        !content_has_read(&content, position, false))
        return false;
    note_stamp(position, &content);
    reckon_extent(position);
    add_source(sweep, position);
    return true;
}
