#include "row/name_check.h"

#include "base/message.h"
#include "base/suggestion.h"

#include <stdlib.h>

enum { ROWS_SEARCHED_FOR_SLIPS = 1000 };

// aggr adds these only to the rows that they apply to.
static bool is_occasional(Text name) {
    for (RowMark mark = MARK_LATE; mark <= MARK_PARTIAL; mark++) {
        if (text_equal(name, text_of(mark_name(mark))))
            return true;
    }
    return text_equal(name, text_of("_error"));
}

static void seek(NameCheck *check, Text name, bool has_default) {
    if (is_occasional(name))
        return;
    for (SoughtName *known = check->unfound.items; known < LIST_END(check->unfound); known++) {
        if (text_equal(known->name, name)) {
            known->has_default &= has_default;
            return;
        }
    }
    LIST_ADD(check->unfound, (SoughtName){.name = name, .has_default = has_default});
}

// An item of --map can use the items before it, and the members that one of those has spread.
static bool may_be_made_by_map(const Job *job, const Expr *path) {
    const Expr *item = expr_named(&job->map, path->path.steps[0].name);
    return expr_list_spreads(&job->map) || (item && item != path);
}

NameCheck name_check_for_shaping(const Job *job) {
    NameCheck check = {0};
    for (size_t i = 0; !names_are_known(&job->fields) && i < job->row_paths.bound.count; i++) {
        const Expr *path = job->row_paths.bound.items[i];
        bool is_named = path->path.step_count > 0 && path->path.steps[0].name.data;
        // source.a may also be a member of the row's field "source".
        bool has_one_meaning = !path->path.after_source || job->row_paths.source_is_record;
        if (is_named && has_one_meaning && !may_be_made_by_map(job, path))
            seek(&check, path->path.steps[0].name, path->has_default);
    }
    return check;
}

NameCheck name_check_for_ordering(const Job *job) {
    NameCheck check = {0};
    if (names_are_known(job_written_fields(job)))
        return check;
    for (size_t i = 0; i < job->sort.count; i++)
        seek(&check, job->sort.items[i].name, false);
    for (size_t i = 0; i < job->per.count; i++)
        seek(&check, job->per.items[i], false);
    return check;
}

void name_check_free(NameCheck *check) {
    free(check->unfound.items);
    arena_free(&check->arena);
}

// The path a.b also finds a field named "a.b".
static bool row_may_answer(const Row *row, Text name) {
    for (size_t i = 0; i < row->count; i++) {
        Text field = row->names[i].text;
        if (text_starts_with(field, name) && (field.size == name.size || field.data[name.size] == '.'))
            return true;
    }
    return false;
}

static void look_for_slip(NameCheck *check, SoughtName *sought, const Row *row) {
    Suggestion nearest = {.typed = sought->name};
    for (size_t i = 0; i < row->count; i++)
        suggestion_offer(&nearest, row->names[i].text);
    if (nearest.best.data)
        sought->nearest = arena_copy(&check->arena, nearest.best);
}

void name_check_row(NameCheck *check, const Row *row) {
    size_t kept = 0;
    check->rows++;
    for (SoughtName *sought = check->unfound.items; sought < LIST_END(check->unfound); sought++) {
        if (row_may_answer(row, sought->name))
            continue;
        if (!sought->nearest.data && check->rows <= ROWS_SEARCHED_FOR_SLIPS)
            look_for_slip(check, sought, row);
        check->unfound.items[kept++] = *sought;
    }
    check->unfound.count = kept;
}

void name_check_conclude(const NameCheck *check, Faults *faults) {
    for (const SoughtName *sought = check->unfound.items; check->rows > 0 && sought < LIST_END(check->unfound);
         sought++) {
        if (sought->has_default)
            continue;
        if (sought->nearest.data)
            faults_left_out(faults, "no row has %s; did you mean %s?", excerpt(sought->name).text,
                            excerpt(sought->nearest).text);
        else
            faults_note(faults, "no row has %s, so it was null throughout", excerpt(sought->name).text);
    }
}
