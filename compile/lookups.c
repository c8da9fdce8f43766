// --lookup. Its names are declared before any expression is parsed, and its tables are filled once all are bound.
#include "base/budget.h"
#include "base/hash.h"
#include "base/message.h"
#include "base/suggestion.h"
#include "compile/compiler.h"
#include "expr/lexer.h"
#include "expr/unusable.h"
#include "input/whole_file.h"
#include "json/canonical.h"
#include "json/walk.h"

#include <stdlib.h>
#include <sys/stat.h>

#define LOOKUP_FORMS                                                                                                   \
    "write NAME[KEY]=FILE for a table of records, as in 'prices[sku]=prices.json', or NAME=FILE for one value"

// NULL for standard input.
static const char *path_of(const Lookup *lookup) {
    return strcmp(lookup->file, "-") == 0 ? NULL : lookup->file;
}

static bool is_name_taken(const Job *job, Text name) {
    for (size_t i = 0; i < job->lookups.count; i++) {
        if (text_equal(job->lookups.items[i]->name, name))
            return true;
    }
    return false;
}

static bool is_reserved(Text name) {
    static const char *const words[] = {"true", "false", "null", "not", "in", "source", "window", "group", "batch"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_equal(name, text_of(words[i])))
            return true;
    }
    return false;
}

static bool reads_standard_input(const Job *job) {
    for (size_t i = 0; i < job->files.count; i++) {
        if (strcmp(job->files.items[i], "-") == 0)
            return true;
    }
    return false;
}

static bool bind_to_table(Job *job, Lookup *lookup, Expr *expr, char **error) {
    Binder binder = binder_for(job, &lookup->paths, NULL, NULL);
    return expr_bind(expr, &binder, error);
}

static bool read_key(Job *job, const Setting *setting, Lookup *lookup, Text text) {
    char *error = NULL;
    Expr *key = expr_parse(arena_copy(&job->arena, text).data, &job->arena, &error);
    if (!key || !bind_to_table(job, lookup, key, &error))
        return refuse_with(setting, error);
    lookup->key = key;
    lookup->needs_table = true;
    return key->levels_read > 0 || refuse(setting, "the key is the same for all records; name a field, without quotes");
}

// lookup = NAME [ "[" expression "]" ] "=" FILE
static bool declare_lookup(Job *job, const Setting *setting) {
    const char *text = setting->text;
    Text name = {text, strcspn(text, "[=")};
    const char *after_name = text + name.size, *key_end = *after_name == '[' ? strstr(after_name, "]=") : NULL;
    const char *equals = key_end ? key_end + 1 : after_name;
    if (!lexer_is_name(name) || *equals != '=' || !equals[1])
        return refuse(setting, LOOKUP_FORMS);
    if (is_name_taken(job, name) || is_reserved(name))
        return refuse(setting, "the name %s is taken; choose another", excerpt(name).text);
    Lookup *lookup = arena_zeroed(&job->arena, sizeof *lookup);
    *lookup = (Lookup){.name = name, .file = equals + 1};
    paths_init(&lookup->paths);
    LIST_ADD(job->lookups, lookup);
    if (!path_of(lookup) && reads_standard_input(job))
        return refuse(setting, "standard input cannot be both the table and the input; name a file for one of them");
    if (key_end)
        return read_key(job, setting, lookup, (Text){after_name + 1, (size_t)(key_end - after_name - 1)});
    return read_only_value(path_of(lookup), &lookup->text, &lookup->whole);
}

bool declare_lookups(Compiler *compiler) {
    const SettingList *settings = &compiler->settings->of[OPTION_LOOKUP];
    for (size_t i = 0; i < settings->count; i++) {
        if (!declare_lookup(compiler->job, &settings->items[i]))
            return false;
    }
    return true;
}

typedef struct {
    Lookup *lookup;
    // Records with one key are compared by a hash of their text. That is quick, but takes two spellings of one record
    // for a contradiction, so the file is then read again, carefully.
    bool is_careful;
    Scope scope;
    Arena arena;
    char *fault; // the first in the record in hand
    LIST(EntryNote) notes;
    Bytes first_record;
    uint64_t last_asked; // for the budget
} Loader;

static void note_fault(Scope *scope, const Expr *expr, Value value, const char *why) {
    Loader *loader = scope->context;
    if (!loader->fault)
        loader->fault = text_format("%s", describe_unusable(scope->arena, expr, value, why));
}

// The record's slots must be filled. Returns any fault.
static char *add_entry(Loader *loader, Value key, Value record, uint64_t line) {
    Lookup *lookup = loader->lookup;
    Arena *arena = &loader->arena;
    if (loader->notes.count == 0 && record.kind == VALUE_OBJECT)
        bytes_append(&loader->first_record, record.text, (size_t)record.size);
    uint64_t digest = hash_for_table(loader->is_careful ? canonical_text(record, arena) : value_text(record));
    LIST_ADD(loader->notes, (EntryNote){lookup_hash(key, arena), digest + (uint64_t)record.kind, line});
    lookup_table_append(&lookup->table, key);
    for (size_t i = 0; i < lookup->columns.count; i++) {
        Value value = expr_evaluate(lookup->columns.items[i].path, &loader->scope);
        lookup->columns.items[i].has_values |= !value_is_null(value);
        lookup_table_append(&lookup->table, value);
    }
    if (UNLIKELY(arena->used))
        arena_reset(arena);
    if (budget_is_short(&loader->last_asked))
        budget_enforce("the tables of --lookup", "make the tables smaller");
    return loader->fault;
}

static char *on_record(void *context, Value record, Value *slots, uint64_t line) {
    Loader *loader = context;
    const Expr *key_expr = loader->lookup->key;
    loader->scope.slots = slots;
    Value key = expr_evaluate(key_expr, &loader->scope);
    if (loader->fault || (!value_is_null(key) && key.kind != VALUE_NAN))
        return loader->fault ?: add_entry(loader, key, record, line);
    return text_format("this record has no %s, the key of the table; give it one, or correct --lookup: %s",
                       excerpt(key_expr->spelling).text, excerpt(value_source(record)).text);
}

static bool add_records(Loader *loader, const Job *job) {
    const Paths *paths = &loader->lookup->paths;
    RecordReader reader = {paths->levels.items[0].wanted, paths->slot_count, job->max_record, on_record, loader};
    return read_all_records(path_of(loader->lookup), &reader);
}

// Of a single value: the members of an object, or the elements of an array, which are keys without values.
static bool add_members(Loader *loader) {
    Lookup *lookup = loader->lookup;
    loader->scope.slots = allocate_zeroed(lookup->paths.slot_count, sizeof(Value));
    const char *counted = lookup->text.data;
    uint64_t line = 1;
    char *fault = NULL;
    Value key, member = NULL_VALUE;
    for (Walk walk = walk_begin(lookup->whole);
         !fault &&
         (lookup->whole.kind == VALUE_OBJECT ? walk_member(&walk, &key, &member) : walk_element(&walk, &key));) {
        line += text_count((Text){counted, (size_t)(key.text - counted)}, '\n');
        counted = key.text;
        wanted_fill(lookup->paths.levels.items[0].wanted, member, loader->scope.slots);
        value_tidy(&key, &loader->arena);
        fault = add_entry(loader, key, member, line);
    }
    bool is_added = !fault || refuse_file(path_of(lookup), line, "%s", fault);
    free(fault);
    free(loader->scope.slots);
    return is_added;
}

// A column that no record has would be null throughout. If it looks like a slip, that is not what was meant.
// A default may stand in for a column that is yet to come, so there a slip is only pointed out.
static bool check_columns(Loader *loader, const Job *job, const Setting *setting) {
    const Lookup *lookup = loader->lookup;
    for (size_t i = 0; i < lookup->columns.count && loader->first_record.size > 0; i++) {
        const LookupColumn *column = &lookup->columns.items[i];
        const Path *path = &column->path->path;
        if (column->has_values || path->step_count == 0)
            continue;
        Value record = value_of_json(bytes_text(&loader->first_record)), name, member;
        Suggestion nearest = {.typed = path->steps[0].name};
        for (Walk walk = walk_begin(record); nearest.typed.data && walk_member(&walk, &name, &member);)
            suggestion_offer(&nearest, value_text(name));
        Excerpt file = excerpt(text_of(lookup->file));
        bool is_slip = nearest.typed.data && nearest.best.data && !text_equal(nearest.best, nearest.typed) &&
                       value_is_null(walk_find_member(record, nearest.typed));
        if (is_slip && !column->use->has_default)
            return refuse_with(setting, expr_error(column->use, "no record of %s has %s; did you mean %s?", file.text,
                                                   excerpt(nearest.typed).text, excerpt(nearest.best).text));
        if (!job->quiet && is_slip)
            report("no record of %s has %s; did you mean %s?", file.text, excerpt(nearest.typed).text,
                   excerpt(nearest.best).text);
        else if (!job->quiet && !column->use->has_default)
            report("no record of %s has a value for %s", file.text, excerpt(column->use->spelling).text);
    }
    return true;
}

static bool refuse_contradiction(const Lookup *lookup, Contradiction found, Arena *arena) {
    return refuse_file(path_of(lookup), found.later->line,
                       "the key %s has a different record in line %ju; keep only one of them",
                       excerpt(canonical_text(found.key, arena)).text, (uintmax_t)found.earlier->line);
}

static bool fill_table(const Job *job, Lookup *lookup, const Setting *setting, bool is_careful) {
    Loader loader = {.lookup = lookup, .is_careful = is_careful};
    loader.scope = (Scope){.arena = &loader.arena, .unusable = note_fault, .context = &loader};
    bool is_filled = lookup->key ? add_records(&loader, job) : add_members(&loader), is_in_doubt = false;
    if (is_filled) {
        Contradiction found = lookup_table_index(&lookup->table, loader.notes.items, loader.notes.count,
                                                 lookup->columns.count, &loader.arena);
        is_in_doubt = found.later && !is_careful;
        is_filled = found.later ? is_careful && refuse_contradiction(lookup, found, &loader.arena)
                                : check_columns(&loader, job, setting);
    }
    scope_free(&loader.scope);
    arena_free(&loader.arena);
    free(loader.notes.items);
    bytes_free(&loader.first_record);
    if (!is_in_doubt)
        return is_filled;
    lookup_table_free(&lookup->table);
    return fill_table(job, lookup, setting, true);
}

static bool can_be_read_again(const Lookup *lookup) {
    struct stat status;
    return !lookup->key || (path_of(lookup) && stat(lookup->file, &status) == 0 && S_ISREG(status.st_mode));
}

bool fill_lookups(Compiler *compiler) {
    Job *job = compiler->job;
    for (size_t i = 0; i < job->lookups.count; i++) {
        Lookup *lookup = job->lookups.items[i];
        const Setting *setting = &compiler->settings->of[OPTION_LOOKUP].items[i];
        const ClauseList *arrays = &compiler->clauses[OPTION_EACH];
        for (size_t j = 0; j < arrays->count; j++) {
            if (text_equal(arrays->items[j].name, lookup->name))
                return refuse(setting, "the name %s is taken by --each; choose another", excerpt(lookup->name).text);
        }
        char *error = NULL;
        for (size_t j = 0; j < lookup->columns.count; j++) {
            if (!bind_to_table(job, lookup, lookup->columns.items[j].path, &error))
                return refuse_with(setting, error);
        }
        if (lookup->needs_table && !fill_table(job, lookup, setting, !can_be_read_again(lookup)))
            return false;
    }
    return true;
}
