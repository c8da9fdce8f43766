#include "input/inspection.h"

#include "input/losses.h"
#include "input/moves.h"
#include "input/rotation.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

// Comparing this much takes a few milliseconds, which a run from cron can spare for each log that has grown.
enum { CHEAP_TO_COMPARE = 16 << 20 };

// Files that never come to rest are judged as they are after this long.
#define LONGEST_WAIT (800 * MILLISECOND)

// A service may well start just before the program that writes its log. A name that stays absent may be mistyped.
#define TIME_TO_APPEAR (5 * SECOND)

// An idle --follow looks at its files every second, so after a longer gap it may have been suspended.
#define LONGEST_IDLE_GAP (1500 * MILLISECOND)

typedef struct {
    Inspection *inspection;
    const Job *job;
    Circumstances circumstances;
    Families families;
} Look;

static bool is_recent(const Look *look, Instant time) {
    Instant age = look->circumstances.now - time;
    return age < TIME_TO_REST && age > -TIME_TO_REST;
}

// A file that has only just appeared in a followed folder may be a temporary one that is about to replace another.
static bool may_be_temporary(const Look *look, const Family *family) {
    const File *file = family->log;
    const Stamp *stamp = &file->content.stamp;
    if (family->own || file->position || !file->source->listed)
        return false;
    bool is_of_sed =
        fnmatch("sed??????", path_base(file->content.path), 0) == 0 && !strchr(path_base(file->content.path), '.');
    return is_of_sed ? is_recent(look, stamp->touched)
                     : look->job->follow && look->inspection->planner.has_planned && is_recent(look, stamp->born);
}

// An archive is of no use until it is complete. Without --follow, only one that lies beside its plain file is suspect.
static bool is_being_written(const Look *look, const File *file) {
    const Content *content = &file->content;
    if (!path_has_compression(content->path) || file->is_as_before || !is_recent(look, content->stamp.touched))
        return false;
    Text plain = path_without_compression(content->path);
    char *twin = text_copy(plain.data, plain.size);
    bool has_twin = stamp_of_path(twin, &(Stamp){0});
    free(twin);
    return look->job->follow || has_twin;
}

// All that a file's position needs from it is read now, so that any trouble shows before anything is decided.
static void examine_file(const Look *look, Family *family, File *file) {
    Content *content = &file->content;
    const Position *position = file->position;
    if (file->is_left_out || file_is_as_its_position_says(file))
        return;
    // A form that was passed over is read from where it ended then.
    if (file->role == ROLE_PASSED_OVER && position && !position->packed && !file->is_as_before) {
        file->role = ROLE_READ;
        file_start_at(file, content_after_lines(content, position->stamp.size));
    }
    if (file->role != ROLE_READ) {
        if (path_has_compression(content->path))
            content->packed = true;
        else
            content_examine(content);
    } else if (file == family->log && (is_being_written(look, file) || may_be_temporary(look, family))) {
        file->is_left_out = family->needs_rest = family->log_needs_rest = true;
    } else if (!content_examine(content)) {
        file->is_left_out = true;
    } else if (content->has_hole && !file->start && (!position || position->digest.all.size == 0)) {
        file_start_at(file, content_after_hole(content));
    }
}

static void match(Look *look) {
    Positions *positions = look->inspection->planner.positions;
    Families *families = &look->families;
    path_list_free(&look->inspection->folders);
    Sources sources = sources_find_again(look->job, look->job->follow ? &look->inspection->folders : NULL);
    families_find(families, sources, positions, look->job);
    for (size_t i = 0; i < positions->all.count; i++)
        positions->all.items[i]->taken = false;
    moves_by_inode(families, positions, &look->circumstances);
    for (size_t i = 0; i < families->all.count; i++) {
        if (families->all.items[i]->is_wanted)
            rotation_follow(families->all.items[i], &look->circumstances);
    }
    moves_by_content(families, positions);
    for (size_t i = 0; i < families->all.count; i++) {
        Family *family = families->all.items[i];
        if (family->is_wanted)
            losses_conclude(family, &look->circumstances);
        for (size_t j = 0; j < family->files.count; j++)
            examine_file(look, family, family->files.items[j]);
    }
}

// Whether it matters that the files were all looked at in one state. A log that is beyond mistake has simply grown. But
// a file that seems to have been moved may be the form of a log that was absent for an instant.
static bool needs_second_look(const Family *family) {
    const File *log = family->log;
    bool has_own = log && log->position && log->position == family->own;
    bool has_only_grown = has_own && (log->is_as_before || position_is_distinctive(log->position));
    return family->is_wanted && (family->has_news || (log && !has_only_grown));
}

static bool is_at_rest(const Look *look, const Family *family) {
    bool at_rest = true;
    for (size_t i = 0; i < family->files.count; i++) {
        const File *file = family->files.items[i];
        at_rest &= (file == family->log && !family->log_needs_rest) || !is_recent(look, file->content.stamp.touched);
    }
    return at_rest;
}

// Whether a file was replaced, or the log truncated, while the family was looked at.
static bool was_disturbed(const Family *family) {
    for (size_t i = 0; i < family->files.count; i++) {
        if (family->files.items[i]->content.error == ESTALE)
            return true;
    }
    const Content *log = family->log && family->has_news ? &family->log->content : NULL;
    if (!log || !log->examined || log->error || log->is_virtual)
        return false;
    Content again = {.path = log->path, .stamp = log->stamp};
    return !content_examine(&again) || !checksum_equal(again.head, log->head);
}

static void put_off_rotating_families(Look *look) {
    Inspection *inspection = look->inspection;
    Instant now = look->circumstances.now;
    bool is_patient = !inspection->waiting_since ||
                      (now >= inspection->waiting_since && now - inspection->waiting_since < LONGEST_WAIT);
    bool has_looked = false, any = false;
    Families later;
    for (size_t i = 0; i < look->families.all.count; i++) {
        Family *family = look->families.all.items[i];
        family->is_put_off = was_disturbed(family) || (is_patient && family->needs_rest && !is_at_rest(look, family));
        if (!family->is_put_off && needs_second_look(family)) {
            if (!has_looked)
                families_find(&later, sources_find_again(look->job, NULL), inspection->planner.positions, look->job);
            has_looked = true;
            family->is_put_off = !family_is_same_in(family, &later);
        }
        any |= family->is_put_off;
        inspection->has_put_off |= family->is_put_off || (look->job->follow && family->log && family->log_needs_rest &&
                                                          family->log->is_left_out);
    }
    if (has_looked)
        families_free(&later);
    inspection->waiting_since = !any ? 0 : inspection->waiting_since ? inspection->waiting_since : now;
}

static void report_awaited(Inspection *inspection, Instant now) {
    Faults *faults = inspection->planner.faults;
    if (!inspection->first_look) {
        inspection->first_look = now;
        for (size_t i = 0; i < faults->job->files.count; i++)
            LIST_ADD(inspection->awaited, faults->job->files.items[i]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < inspection->awaited.count; i++) {
        const char *operand = inspection->awaited.items[i];
        if (!operand_is_absent(operand))
            continue;
        if (now - inspection->first_look < TIME_TO_APPEAR && !isatty(STDERR_FILENO)) {
            inspection->awaited.items[kept++] = operand;
            continue;
        }
        char *name = source_name(operand);
        faults_note(faults, "%s: it does not exist yet; waiting for it", name);
        free(name);
    }
    inspection->awaited.count = kept;
}

static Circumstances circumstances_of(const Inspection *inspection, Instant now) {
    bool follows = inspection->planner.faults->job->follow;
    Instant last_look = inspection->planner.positions->last_look;
    Instant noticed = inspection->waiting_since ? inspection->waiting_since : now;
    return (Circumstances){.now = now,
                           .last_look = last_look,
                           .cheap_size = follows ? 0 : CHEAP_TO_COMPARE,
                           .noticed = noticed,
                           .idle_since = noticed - last_look < LONGEST_IDLE_GAP ? inspection->busy_until : noticed};
}

// Without --follow, the order of the files must not depend on timing, so all wait while one is being rotated.
Sources inspection_plan(Inspection *inspection, Instant now) {
    const Job *job = inspection->planner.faults->job;
    Positions *positions = inspection->planner.positions;
    Look look = {.inspection = inspection, .job = job, .circumstances = circumstances_of(inspection, now)};
    if (job->follow)
        report_awaited(inspection, now);
    for (size_t i = 0; i < positions->all.count; i++)
        positions->all.items[i]->before = NULL;
    positions_forget(positions, now);
    inspection->has_put_off = false;
    match(&look);
    put_off_rotating_families(&look);
    bool all_wait = !job->follow && inspection->has_put_off && now - inspection->waiting_since < 3 * LONGEST_WAIT;
    Sources sweep = all_wait ? (Sources){0} : plan_sweep(&inspection->planner, &look.families, now);
    if (!inspection->has_put_off)
        positions->last_look = now;
    families_free(&look.families);
    return sweep;
}

void inspection_free(Inspection *inspection) {
    path_list_free(&inspection->folders);
    path_list_free(&inspection->planner.told);
    free(inspection->awaited.items);
}
