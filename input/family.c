#include "input/family.h"

#include "base/io.h"
#include "input/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

// Within this much, files may have been copied or made by hand in any order.
#define SAME_MOMENT (2 * SECOND)

// An entry of the one table. The first byte of its key says what the rest is.
typedef struct {
    Entry entry;
    Family *family;        // PATH: the one whose log has the path. FAMILY: the one whose log is called so.
    const Source *source;  // PATH: the first that names it
    bool is_log;           // PATH: it is named, or was a log and is absent
    bool is_done;          // PATH: it is in a family. FOLDER_ID: it has been searched. FILE_ID: it has been taken.
    uint64_t folder_id[2]; // FOLDER: its device and inode, or zeros
} Name;

enum { PATH = 'p', FAMILY = 'l', FOLDER = 'f', FOLDER_ID = 'd', FILE_ID = 'i' };

typedef struct {
    Families *families;
    Bytes key;
    Name *found; // by is_log
} Search;

static Name *look_up(Search *search, char kind, Text start, Text rest, bool adds) {
    search->key.size = 0;
    bytes_push(&search->key, kind);
    bytes_append(&search->key, start.data, start.size);
    bytes_append(&search->key, rest.data, rest.size);
    Text key = bytes_text(&search->key);
    Table *table = &search->families->by_key;
    return adds ? table_find_or_add(table, key, table_hash(key)) : table_find(table, key, table_hash(key));
}

// A folder is the same one however its path is spelled. One that does not exist has only its spelling.
static Text folder_key(Search *search, const char *path) {
    Text spelling = {path, (size_t)(path_base(path) - path)};
    Name *folder = look_up(search, FOLDER, spelling, (Text){0}, true);
    if (!folder->is_done) {
        char *name = folder_of(path);
        struct stat status;
        if (stat(name, &status) == 0)
            memcpy(folder->folder_id, (uint64_t[]){(uint64_t)status.st_dev, status.st_ino}, sizeof folder->folder_id);
        folder->is_done = true;
        free(name);
    }
    return folder->folder_id[1] ? (Text){(const char *)folder->folder_id, sizeof folder->folder_id} : spelling;
}

static Name *name_of(Search *search, const char *path, bool adds) {
    Text folder = folder_key(search, path);
    return look_up(search, PATH, folder, text_of(path_base(path)), adds);
}

static Family *family_of(Search *search, Name *log, const char *path) {
    if (!log->family) {
        log->family = allocate(sizeof(Family));
        *log->family = (Family){.name = text_copy(path, strlen(path)), .source = log->source};
        LIST_ADD(search->families->all, log->family);
        look_up(search, FAMILY, text_of(path), (Text){0}, true)->family = log->family;
    }
    return log->family;
}

static bool is_log(void *context, const char *path) {
    Search *search = context;
    search->found = name_of(search, path, false);
    if (!search->found || !search->found->is_log)
        return false;
    family_of(search, search->found, search->found->source ? search->found->source->path : path);
    return true;
}

// NULL if the path is no form of any log.
static Family *family_of_form(Search *search, const char *path, Label *label) {
    return rotated_name_find_log(path, is_log, search, label) ? search->found->family : NULL;
}

// NULL if there is no regular file, or if it has been taken under another name.
static File *new_file(Search *search, const char *path, const Source *source) {
    Stamp stamp;
    if (!stamp_of_path(path, &stamp))
        return NULL;
    uint64_t id[] = {stamp.device, stamp.inode};
    Name *taken = look_up(search, FILE_ID, (Text){(const char *)id, sizeof id}, (Text){0}, true);
    if (taken->is_done)
        return NULL;
    taken->is_done = true;
    File *file = allocate(sizeof *file);
    *file = (File){.content = {.path = text_copy(path, strlen(path)), .stamp = stamp}, .source = source};
    return file;
}

static void want(Search *search, Family *family) {
    if (!family->is_wanted)
        LIST_ADD(search->families->inputs, (Input){.family = family});
    family->is_wanted = true;
}

static bool has_position(const Source *source) {
    return source->path && source->regular && (!source->error || source->absent);
}

// The forms of a log that is named by a symbolic link lie beside the link's target.
static char *link_target(const char *path) {
    char *target = follow_links(path);
    if (strcmp(target, path) != 0)
        return target;
    free(target);
    return NULL;
}

static void name_logs(Search *search, const Positions *positions) {
    const Sources *sources = &search->families->sources;
    for (const Source *source = sources->items; source < LIST_END(*sources); source++) {
        Name *name = has_position(source) ? name_of(search, source->path, true) : NULL;
        if (name && !name->source)
            name->source = source, name->is_log = true;
    }
    for (size_t i = 0; i < positions->all.count; i++) {
        Position *position = positions->all.items[i];
        Name *name = position->retired ? NULL : name_of(search, position->name, true);
        if (name && !name->is_log)
            name->is_log = path_is_absent(position->name);
    }
}

static void add_named_files(Search *search) {
    const Sources *sources = &search->families->sources;
    for (const Source *source = sources->items; source < LIST_END(*sources); source++) {
        if (!has_position(source)) {
            LIST_ADD(search->families->inputs, (Input){.source = source});
            continue;
        }
        Name *name = name_of(search, source->path, true);
        Family *family = family_of_form(search, source->path, &(Label){0});
        want(search, family ? family : family_of(search, name, source->path));
        if (family || name->is_done)
            continue;
        name->is_done = true;
        name->family->log = new_file(search, source->path, source);
    }
}

// A pattern does not match a log in the moment that it has been renamed, and may not match its forms.
static void want_absent_logs(Search *search, const Job *job) {
    for (size_t i = 0; i < search->families->all.count; i++) {
        Family *family = search->families->all.items[i];
        for (size_t j = 0; !family->is_wanted && family->own && j < job->files.count; j++) {
            if (is_pattern(job->files.items[j]) && fnmatch(job->files.items[j], family->name, FNM_PERIOD) == 0 &&
                path_is_absent(family->name))
                want(search, family);
        }
    }
}

static void add_form(Search *search, const char *path) {
    Family *family = family_of_form(search, path, &(Label){0});
    Name *name = family && family->is_wanted ? name_of(search, path, true) : NULL;
    if (!name || name->is_done)
        return;
    name->is_done = true;
    File *file = new_file(search, name->source ? name->source->path : path, name->source);
    if (!file)
        return;
    family_of_form(search, file->content.path, &file->label);
    LIST_ADD(family->files, file);
}

static void search_folder_of(Search *search, const char *log) {
    Text key = folder_key(search, log);
    Name *searched = look_up(search, FOLDER_ID, key, (Text){0}, true);
    if (searched->is_done)
        return;
    searched->is_done = true;
    char *path = folder_of(log);
    DIR *folder = opendir(path);
    if (!folder && errno == ENOMEM)
        out_of_memory();
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char *form = path_beside(log, entry->d_name);
        add_form(search, form);
        free(form);
    }
    if (folder)
        closedir(folder);
    free(path);
}

static void add_forms(Search *search) {
    const Families *families = search->families;
    LIST(char *) targets = {0};
    for (size_t i = 0; i < families->inputs.count; i++) {
        Family *family = families->inputs.items[i].family;
        char *target = family && family->source ? link_target(family->name) : NULL;
        Name *name = target ? name_of(search, target, true) : NULL;
        if (name && !name->family)
            name->family = family, name->is_log = true;
        if (target)
            LIST_ADD(targets, target);
    }
    for (size_t i = 0; i < families->inputs.count; i++) {
        const Input *input = &families->inputs.items[i];
        if (input->family)
            search_folder_of(search, input->family->name);
    }
    for (size_t i = 0; i < targets.count; i++) {
        search_folder_of(search, targets.items[i]);
        free(targets.items[i]);
    }
    free(targets.items);
    // A folder that cannot be listed still gives up the files that are named.
    for (size_t i = 0; i < families->sources.count; i++) {
        if (has_position(&families->sources.items[i]))
            add_form(search, families->sources.items[i].path);
    }
}

static void add_own_positions(Search *search, const Positions *positions) {
    for (size_t i = 0; i < positions->all.count; i++) {
        Position *position = positions->all.items[i];
        Name *name = position->retired ? NULL : name_of(search, position->name, true);
        if (name && name->is_log && !family_of_form(search, position->name, &(Label){0}))
            family_of(search, name, position->name)->own = position;
    }
}

// The order of forms

typedef struct {
    Label label;
    Instant modified;
    bool packed;
    int direction; // of the numbers: 1 if they grow with age, as logrotate's do
    bool by_text;  // the dates can be compared as they are written
    void *owner;
} Age;

static int compare_ages(const void *left, const void *right) {
    const Age *a = left, *b = right;
    // Where a log has both kinds of form, logrotate was most likely switched from numbers to dates.
    int order = b->label.is_number - a->label.is_number;
    if (!order && a->label.is_number)
        order = a->direction * ORDER_OF(b->label.number, a->label.number);
    if (!order && !a->label.is_number && !a->by_text)
        order = ORDER_OF(a->modified, b->modified);
    if (!order)
        order = ORDER_OF(strspn(a->label.text.data, "0123456789"), strspn(b->label.text.data, "0123456789"));
    if (!order)
        order = text_compare(a->label.text, b->label.text);
    return order ? order : b->packed - a->packed;
}

// Some programs give each new form the next higher number. Then the times of the files say so.
static bool numbers_fall_with_age(const Age *ages, size_t count) {
    size_t last = 0;
    for (; last + 1 < count && ages[last + 1].label.is_number; last++) {
        if (ages[last + 1].modified > ages[last].modified)
            return false;
    }
    return ages[0].modified - ages[last].modified > SAME_MOMENT;
}

static void sort_by_age(Age *ages, size_t count) {
    bool by_text = true;
    for (size_t i = 0; i < count; i++)
        by_text &= ages[i].label.is_number || label_sorts_as_text(ages[i].label);
    for (int direction = 1; count > 1 && direction >= -1; direction -= 2) {
        for (size_t i = 0; i < count; i++)
            ages[i].by_text = by_text, ages[i].direction = direction;
        qsort(ages, count, sizeof *ages, compare_ages);
        if (!ages[0].label.is_number || !numbers_fall_with_age(ages, count))
            break;
    }
}

static Age age_of(Search *search, const char *path, const Stamp *stamp, void *owner) {
    Age age = {.modified = stamp->modified, .packed = path_has_compression(path), .owner = owner};
    family_of_form(search, path, &age.label);
    return age;
}

static void put_in_order(Search *search, Family *family) {
    Age *ages = reallocate(NULL, GREATER(family->files.count, family->former.count) + 1, sizeof *ages);
    for (size_t i = 0; i < family->files.count; i++) {
        File *file = family->files.items[i];
        ages[i] = age_of(search, file->content.path, &file->content.stamp, file);
    }
    sort_by_age(ages, family->files.count);
    for (size_t i = 0; i < family->files.count; i++)
        family->files.items[i] = ages[i].owner;
    for (size_t i = 0; i < family->former.count; i++) {
        Position *position = family->former.items[i];
        ages[i] = age_of(search, position->name, &position->stamp, position);
    }
    sort_by_age(ages, family->former.count);
    for (size_t i = 0; i < family->former.count; i++)
        family->former.items[i] = ages[i].owner;
    free(ages);
}

// A copy that was made since the log was looked at would seem to have more than the log.
static void add_log(Family *family) {
    Content *log = &family->log->content;
    Stamp now;
    if (family->files.count > 0) {
        bool is_same = stamp_of_path(log->path, &now) && stamp_is_same_file(&now, &log->stamp);
        if (is_same && now.size >= log->stamp.size)
            log->stamp = now;
        else
            log->error = ESTALE;
    }
    LIST_ADD(family->files, family->log);
}

// Each log is looked at before its forms. If it has been truncated, the copy that was made first is then complete.
void families_find(Families *families, Sources sources, const Positions *positions, const Job *job) {
    *families = (Families){.sources = sources, .pool.entry_size = sizeof(Name), .by_key.pool = &families->pool};
    Search search = {.families = families};
    name_logs(&search, positions);
    add_named_files(&search);
    add_own_positions(&search, positions);
    want_absent_logs(&search, job);
    add_forms(&search);
    for (size_t i = 0; i < positions->all.count; i++) {
        Position *position = positions->all.items[i];
        Family *family = position->retired ? NULL : family_of_form(&search, position->name, &(Label){0});
        if (family)
            LIST_ADD(family->former, position);
        if (family && family->own == position)
            family->own = NULL;
    }
    for (size_t i = 0; i < families->all.count; i++) {
        put_in_order(&search, families->all.items[i]);
        if (families->all.items[i]->log)
            add_log(families->all.items[i]);
    }
    bytes_free(&search.key);
}

File *family_add_stray(Family *family, File file) {
    family->has_stray = true;
    LIST_ADD(family->files, NULL);
    memmove(family->files.items + 1, family->files.items, (family->files.count - 1) * sizeof(File *));
    family->files.items[0] = allocate(sizeof file);
    *family->files.items[0] = file;
    return family->files.items[0];
}

void family_doubt(Family *family, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!family->doubt)
        family->doubt = text_format_list(format, arguments);
    va_end(arguments);
    family->has_news = family->needs_rest = true;
}

void file_take(File *file, Position *position) {
    file->position = position;
    file->role = position->role;
    position->taken = true;
}

void file_give_back(File *file) {
    if (file->position)
        file->position->taken = false;
    free(file->start);
    *file = (File){.content = file->content, .label = file->label, .source = file->source};
}

// Format 1 has no times of birth, but a file that is younger than the state cannot be one that it knows.
bool file_has_inode_of(const File *file, const Position *position) {
    const Stamp *stamp = &file->content.stamp;
    return stamp_is_same_file(stamp, &position->stamp) &&
           !(position->of_format_1 && stamp->born > position->stamp.modified);
}

bool file_is_unchanged(const File *file, const Position *position) {
    return !position->of_format_1 && stamp_is_unchanged(&file->content.stamp, &position->stamp);
}

void file_start_at(File *file, Place place) {
    file->start = reallocate(file->start, 1, sizeof place);
    *file->start = place;
}

static void free_family(Family *family) {
    for (size_t i = 0; i < family->files.count; i++) {
        free(family->files.items[i]->content.path);
        free(family->files.items[i]->start);
        free(family->files.items[i]);
    }
    free(family->files.items);
    free(family->former.items);
    free(family->name);
    free(family->doubt);
    free(family->refusal);
    free(family);
}

void families_free(Families *families) {
    for (size_t i = 0; i < families->all.count; i++)
        free_family(families->all.items[i]);
    free(families->all.items);
    free(families->inputs.items);
    TABLE_EACH (Name, name, &families->by_key)
        pool_give_back(&families->pool, name);
    table_abandon(&families->by_key);
    pool_free(&families->pool);
    sources_free(&families->sources);
}

bool family_is_same_in(const Family *family, const Families *later) {
    char *key = text_format("%c%s", FAMILY, family->name);
    const Name *name = table_find(&later->by_key, text_of(key), table_hash(text_of(key)));
    free(key);
    size_t first = family->has_stray;
    bool same = name && name->family->files.count == family->files.count - first;
    for (size_t i = first; same && i < family->files.count; i++) {
        const File *file = family->files.items[i];
        const Content *then = &file->content, *now = &name->family->files.items[i - first]->content;
        // A new form that still grows is being copied or compressed.
        bool may_grow =
            file == family->log || (file->position && stamp_is_same_file(&file->position->stamp, &now->stamp));
        same = strcmp(then->path, now->path) == 0 && stamp_is_same_file(&then->stamp, &now->stamp) &&
               (may_grow ? now->stamp.size >= then->stamp.size : now->stamp.size == then->stamp.size);
    }
    return same;
}
