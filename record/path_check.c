#include "record/path_check.h"

#include "base/message.h"
#include "record/seen_names.h"

#include <stdlib.h>
#include <strings.h>

enum { RECORDS_SAMPLED = 10000 };

struct PathCheck {
    const Job *job;
    bool live, sampling;
    LIST(const Expr *) unfound, found;
    // Workers may still be reading an earlier list, so each lives in the arena to the end. It may also hold paths that
    // have been found since it was made.
    SoughtPaths *sought;
    Arena arena;
    uint64_t records;
    bool has_earlier_records; // in a run before this one, with --state
    SeenNames seen;
};

// Waiting until half are found keeps all the lists together within twice the size of the first.
static void publish_unfound(PathCheck *check) {
    size_t count = check->unfound.count;
    // It is shown the first record in any case, to know that there has been one.
    check->sampling &= count > 0 || check->records == 0;
    if (count == 0) {
        check->sought = NULL;
    } else if (!check->sought || count <= check->sought->count / 2) {
        const Expr **paths = arena_allocate(&check->arena, count * sizeof *paths);
        check->sought = arena_allocate(&check->arena, sizeof *check->sought);
        *check->sought = (SoughtPaths){memcpy(paths, check->unfound.items, count * sizeof *paths), count};
    }
}

// The field of --text is absent whenever all lines are JSON, which is no fault.
static bool is_worth_seeking(const Job *job, const Path *path) {
    bool is_text_field = job->text_name && path->step_count == 1 && path->steps[0].name.data &&
                         text_equal(path->steps[0].name, text_of(job->text_name));
    return path->step_count > 0 && !is_text_field;
}

PathCheck *path_check_new(const Job *job, bool live) {
    PathCheck *check = allocate(sizeof *check);
    *check = (PathCheck){.job = job, .live = live, .sampling = true};
    seen_names_init(&check->seen, &job->paths);
    for (size_t i = 0; !job->merge && i < job->paths.bound.count; i++) {
        if (is_worth_seeking(job, &job->paths.bound.items[i]->path))
            LIST_ADD(check->unfound, job->paths.bound.items[i]);
    }
    publish_unfound(check);
    return check;
}

void path_check_free(PathCheck *check) {
    seen_names_free(&check->seen);
    free(check->found.items);
    arena_free(&check->arena);
    free(check->unfound.items);
    free(check);
}

const SoughtPaths *path_check_sought(const PathCheck *check) {
    return check->sought;
}

void path_check_found(PathCheck *check, const Expr *path) {
    size_t kept = 0;
    for (size_t i = 0; i < check->unfound.count; i++) {
        if (check->unfound.items[i] != path)
            check->unfound.items[kept++] = check->unfound.items[i];
        else
            LIST_ADD(check->found, path);
    }
    check->unfound.count = kept;
    publish_unfound(check);
}

bool path_check_is_sampling(const PathCheck *check) {
    return check->sampling;
}

bool path_check_sample(PathCheck *check, Value record) {
    if (record.kind != VALUE_OBJECT && check->job->paths.reads_named_field)
        return false; // it is a bad line
    if (check->unfound.count > 0)
        seen_names_add(&check->seen, record);
    check->sampling = check->unfound.count > 0;
    return ++check->records == RECORDS_SAMPLED;
}

static bool is_mistyped(const Expr *path, NearestName nearest) {
    return nearest.is_slip && !path->has_default;
}

// Where first() or last() has the path for its argument, the rows themselves show it as null.
static bool is_shown_in_rows(const Job *job, const Expr *path) {
    for (const Result *result = job->results.items; result < LIST_END(job->results); result++) {
        bool picks = strcmp(result->aggregate->name, "first") == 0 || strcmp(result->aggregate->name, "last") == 0;
        if (picks && job->arguments.items[job->stores.items[result->store].argument].expr == path)
            return true;
    }
    return false;
}

// What other languages write for true, false and null is a path here. NULL for any other.
static const char *literal_meant_by(const Expr *path) {
    static const char *const words[][2] = {{"true", "true"}, {"false", "false"}, {"null", "null"},
                                           {"none", "null"}, {"nil", "null"},    {"undefined", "null"}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (path->spelling.size == strlen(words[i][0]) &&
            strncasecmp(path->spelling.data, words[i][0], path->spelling.size) == 0)
            return words[i][1];
    }
    return NULL;
}

static void tell_of(const PathCheck *check, Faults *faults, const Expr *path, NearestName nearest, bool at_end) {
    if (!nearest.name.data && !check->job->strict && is_shown_in_rows(check->job, path))
        return;
    Bytes message = {0};
    bytes_format(&message, "no record%s has %s", at_end ? "" : " of the first 10,000", excerpt(path->spelling).text);
    if (nearest.name.data)
        bytes_format(&message, "; did you mean %s%s?", text_starts_with(nearest.name, text_of("source.")) ? "." : "",
                     excerpt(nearest.name).text);
    else if (literal_meant_by(path))
        bytes_format(&message, "; did you mean %s?", literal_meant_by(path));
    else if (path->hint)
        bytes_format(&message, "; %s", path->hint);
    else
        seen_names_list(&check->seen, &message);
    bool counts = at_end && is_mistyped(path, nearest);
    (check->job->strict ? faults_halt
     : counts           ? faults_left_out
                        : faults_note)(faults, "%s", bytes_text(&message).data);
    bytes_free(&message);
}

// A path that looks mistyped is sought to the end, since one record that has it clears it. If that end may be far off,
// the warning cannot wait for it.
void path_check_end_sample(PathCheck *check, Faults *faults) {
    size_t kept = 0;
    for (size_t i = 0; i < check->unfound.count; i++) {
        const Expr *path = check->unfound.items[i];
        NearestName nearest = seen_names_nearest(&check->seen, path);
        if (!is_mistyped(path, nearest) || check->live || check->job->strict)
            tell_of(check, faults, path, nearest, false);
        if (is_mistyped(path, nearest))
            check->unfound.items[kept++] = path;
    }
    check->unfound.count = kept;
    check->sampling = false;
    check->sought = NULL;
    publish_unfound(check);
}

void path_check_conclude(PathCheck *check, Faults *faults) {
    for (size_t i = 0; check->records > 0 && i < check->unfound.count; i++)
        tell_of(check, faults, check->unfound.items[i], seen_names_nearest(&check->seen, check->unfound.items[i]),
                true);
}

bool path_check_has_earlier_records(const PathCheck *check) {
    return check->has_earlier_records;
}

// A path is known by its hash, since the job that loads the state may be spelled in another way.
static uint64_t identify(const Expr *path) {
    uint64_t hash = 0;
    for (const PathStep *step = path->path.steps; step < path->path.steps + path->path.step_count; step++)
        hash = hash * 31 + (step->name.data ? hash_stable(step->name) : (uint64_t)step->index);
    return hash;
}

void path_check_save(const PathCheck *check, Bytes *out) {
    put_unsigned(out, check->records > 0 || check->has_earlier_records);
    put_unsigned(out, check->found.count);
    for (size_t i = 0; i < check->found.count; i++)
        put_unsigned(out, identify(check->found.items[i]));
}

void path_check_load(PathCheck *check, Decoder *in) {
    check->has_earlier_records = in->format == 1 || take_at_most(in, 1);
    for (size_t count = in->format == 1 ? 0 : take_count(in); count > 0 && !in->failed; count--) {
        uint64_t identity = take_unsigned(in);
        for (size_t i = check->unfound.count; i-- > 0;) {
            if (identify(check->unfound.items[i]) == identity)
                path_check_found(check, check->unfound.items[i]);
        }
    }
}
