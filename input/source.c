#include "input/source.h"

#include "base/io.h"
#include "base/message.h"
#include "input/positions.h"
#include "input/rotated_name.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *role, *path;
    struct stat status;
} WrittenFile;

typedef LIST(WrittenFile) WrittenFiles;

static bool same_regular_file(const struct stat *a, const struct stat *b) {
    return S_ISREG(a->st_mode) && same_file(a, b);
}

static void add_output(WrittenFiles *outputs, const char *role, const char *path) {
    WrittenFile output = {.role = role, .path = path};
    if (!path)
        return;
    stat(path, &output.status);
    LIST_ADD(*outputs, output);
}

// An output that may not share its file with another. Replacing the file would destroy what the other wrote, and in a
// file of appended rows, the other's lines would pass for rows.
static void add_sole_output(WrittenFiles *outputs, const char *role, const char *path, Faults *faults) {
    if (!path)
        return;
    add_output(outputs, role, path);
    const WrittenFile *sole = &outputs->items[outputs->count - 1];
    for (const WrittenFile *other = outputs->items; other < sole; other++) {
        if (faults && (same_regular_file(&sole->status, &other->status) || name_same_file(path, other->path)))
            faults_halt(faults, "%s: %s is also %s; give each a file of its own", path, role, other->role);
    }
}

static WrittenFiles list_outputs(const Job *job, Faults *faults) {
    WrittenFiles outputs = {0};
    WrittenFile standard = {.role = "standard output", .path = ""};
    fstat(STDOUT_FILENO, &standard.status);
    LIST_ADD(outputs, standard);
    add_output(&outputs, "the dead letter", job->dead_letter);
    for (Port port = 0; port < PORT_COUNT; port++)
        add_output(&outputs, "a port file", job->batch.ports[port].file);
    add_sole_output(&outputs, job->append ? "the file of --append" : "the file of --replace",
                    job->append ? job->append : job->replace, faults);
    add_sole_output(&outputs, "the state file", job->state, faults);
    return outputs;
}

char *source_name(const char *path) {
    Bytes name = {0};
    for (const char *p = path ? path : "stdin"; *p; p++) {
        if (*p == '\n')
            bytes_append_string(&name, "\\n");
        else
            bytes_push(&name, *p);
    }
    return (char *)bytes_text(&name).data;
}

Source source_new(const char *path) {
    return (Source){
        .path = path ? text_copy(path, strlen(path)) : NULL, .name = source_name(path), .fd = -1, .start = FILE_START};
}

typedef struct {
    const Job *job;
    Faults *faults; // NULL if nothing is to be reported
    WrittenFiles outputs;
    Sources sources;
    PathList missing, *folders;
} Finder;

static void add_source(Finder *finder, const char *path, Source facts) {
    Source source = source_new(path);
    source.regular = facts.regular;
    source.listed = facts.listed;
    source.absent = facts.absent;
    source.error = facts.error;
    LIST_ADD(finder->sources, source);
}

// NULL if the file is none of the outputs.
static const char *output_role(const Finder *finder, const struct stat *status) {
    for (size_t i = 0; i < finder->outputs.count; i++) {
        if (same_regular_file(status, &finder->outputs.items[i].status))
            return finder->outputs.items[i].role;
    }
    return NULL;
}

static bool is_output(void *context, const char *path) {
    const WrittenFiles *outputs = context;
    bool is = false;
    for (size_t i = 0; i < outputs->count && !is; i++)
        is = strcmp(path_base(path), path_base(outputs->items[i].path)) == 0 &&
             name_same_file(path, outputs->items[i].path);
    return is;
}

// `aggr . >rows.json` does not mean to read its own rows, nor its messages, the files beside its state, or what
// logrotate has made of an output.
static bool is_own_file(Finder *finder, const Listed *file) {
    const char *state = finder->job->state, *extension = strrchr(file->path, '.');
    struct stat stem_status, state_status;
    bool beside_state = false;
    if (state && extension &&
        (strcmp(extension, ".lock") == 0 || strncmp(extension, ".aggr-", strlen(".aggr-")) == 0)) {
        char *stem = text_copy(file->path, (size_t)(extension - file->path));
        beside_state =
            stat(stem, &stem_status) == 0 && stat(state, &state_status) == 0 && same_file(&stem_status, &state_status);
        free(stem);
    }
    return beside_state || output_role(finder, &file->status) || is_open_as(&file->status, STDERR_FILENO) ||
           rotated_name_find_log(file->path, is_output, &finder->outputs, &(Label){0});
}

// A pipe or device in a folder could keep the job waiting for ever. Frees the listing.
static void add_listed(Finder *finder, Listing listing) {
    for (const Listed *file = listing.items; file < LIST_END(listing); file++) {
        if (file->error || (S_ISREG(file->status.st_mode) && !is_own_file(finder, file)))
            add_source(finder, file->path, (Source){.regular = true, .listed = true, .error = file->error});
        else if (finder->faults && !S_ISREG(file->status.st_mode))
            faults_note(finder->faults, "%s: skipped, as it is no regular file; name it to have it read",
                        excerpt(text_of(file->path)).text);
    }
    listing_free(&listing);
}

static void add_folder(Finder *finder, const char *path, const char *name) {
    Listing listing = list_folder(path, finder->folders);
    if (finder->faults && listing.count == 1 && strcmp(listing.items[0].path, path) == 0)
        faults_unreadable(finder->faults, name, listing.items[0].error);
    else if (finder->faults && listing.count == 0 && !finder->job->follow)
        faults_note(finder->faults, "%s: this folder has no files, hidden ones aside", name);
    add_listed(finder, listing);
}

// False if nothing matches.
static bool add_matches(Finder *finder, const char *pattern) {
    Listing listing = list_pattern(pattern, finder->folders);
    add_listed(finder, listing);
    return listing.count > 0;
}

// A FIFO is not opened here, since its writer would notice. A regular file is, since only opening heeds capabilities.
static int check_readable(const char *path, const struct stat *status) {
    if (!path || !S_ISREG(status->st_mode))
        return S_ISDIR(status->st_mode) ? EISDIR : 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? errno : close(fd);
}

static bool keeps_positions(const Job *job) {
    return job->state || job->follow;
}

static void add_named(Finder *finder, const char *path, const char *name, const struct stat *status) {
    int error = finder->faults ? check_readable(path, status) : 0;
    const char *role = output_role(finder, status);
    // A log can be renamed between one look and the next.
    if (error && !(error == ENOENT && keeps_positions(finder->job)))
        faults_unreadable(finder->faults, name, error);
    if (role && finder->faults)
        faults_halt(finder->faults, "%s: this input is also %s; write to another file", name, role);
    if (!role)
        add_source(finder, path, (Source){.regular = S_ISREG(status->st_mode)});
}

// If the folder does not exist, its making is the change to wait for.
static void note_folder_of(PathList *folders, const char *path) {
    char *folder = folder_of(path);
    if (folders->count > 0 && strcmp(folders->items[folders->count - 1], folder) == 0) {
        free(folder);
    } else if (path_is_absent(folder) && strlen(folder) < strlen(path)) {
        note_folder_of(folders, folder);
        free(folder);
    } else {
        LIST_ADD(*folders, folder);
    }
}

static void note_folders(Finder *finder, const char *path) {
    char *target = follow_links(path);
    note_folder_of(finder->folders, path);
    note_folder_of(finder->folders, target);
    free(target);
}

static void add_absent(Finder *finder, const char *path) {
    if (is_pattern(path) && add_matches(finder, path))
        return;
    LIST_ADD(finder->missing, text_copy(path, strlen(path)));
    if (!finder->faults && !is_pattern(path))
        add_source(finder, path, (Source){.regular = true, .absent = true, .error = ENOENT});
}

// The path is NULL for standard input.
static void add_operand(Finder *finder, const char *path) {
    char *name = source_name(path);
    struct stat status;
    int error = (path ? stat(path, &status) : fstat(STDIN_FILENO, &status)) != 0 ? errno : 0;
    if (finder->folders && path && (error ? !is_pattern(path) : !S_ISDIR(status.st_mode)))
        note_folders(finder, path);
    if (path && error == ENOENT)
        add_absent(finder, path);
    else if (error && finder->faults)
        faults_unreadable(finder->faults, name, error);
    else if (error)
        add_source(finder, path, (Source){.regular = true, .error = error});
    else if (path && S_ISDIR(status.st_mode))
        add_folder(finder, path, name);
    else
        add_named(finder, path, name, &status);
    free(name);
}

static bool has_rotated_forms(const char *log) {
    char *path = folder_of(log);
    DIR *folder = opendir(path);
    bool has = false;
    for (const struct dirent *entry; folder && !has && (entry = readdir(folder));)
        has = is_rotated_name_of(entry->d_name, log);
    if (folder)
        closedir(folder);
    free(path);
    return has;
}

bool operand_is_absent(const char *operand) {
    if (strcmp(operand, "-") == 0 || !path_is_absent(operand))
        return false;
    Listing matches = is_pattern(operand) ? list_pattern(operand, NULL) : (Listing){0};
    bool has_match = matches.count > 0;
    listing_free(&matches);
    return !has_match && !has_rotated_forms(operand);
}

// logrotate may leave it to the writer to make the next log, so one that has been rotated is not missed.
static void report_missing(Finder *finder) {
    const Job *job = finder->job;
    bool has_input = finder->sources.count > 0;
    for (size_t i = 0; i < finder->missing.count; i++) {
        char **path = &finder->missing.items[i];
        if (job->state && has_rotated_forms(*path)) {
            has_input = true;
            free(*path);
            *path = NULL;
        }
    }
    for (size_t i = 0; i < finder->missing.count; i++) {
        char *name = finder->missing.items[i] ? source_name(finder->missing.items[i]) : NULL;
        if (name && job->state && has_input)
            faults_note(finder->faults, "%s: skipped, as it does not exist", name);
        else if (name && is_pattern(name))
            faults_halt(finder->faults, "%s: no file has this name, or matches it as a pattern", name);
        else if (name)
            faults_unreadable(finder->faults, name, ENOENT);
        free(name);
    }
}

static Sources find(const Job *job, Faults *faults, PathList *folders) {
    Finder finder = {.job = job, .faults = faults, .outputs = list_outputs(job, faults), .folders = folders};
    for (size_t i = 0; i < job->files.count; i++)
        add_operand(&finder, strcmp(job->files.items[i], "-") == 0 ? NULL : job->files.items[i]);
    if (faults && !job->follow)
        report_missing(&finder);
    path_list_free(&finder.missing);
    free(finder.outputs.items);
    return finder.sources;
}

Sources sources_find(const Job *job, Faults *faults) {
    return find(job, faults, NULL);
}

Sources sources_find_again(const Job *job, PathList *folders) {
    return find(job, NULL, folders);
}

void source_free(Source *source) {
    source_close(source);
    free((char *)source->path);
    free((char *)source->name);
}

void sources_free(Sources *sources) {
    for (size_t i = 0; i < sources->count; i++)
        source_free(&sources->items[i]);
    free(sources->items);
}

bool sources_are_live(const Sources *sources) {
    bool live = false;
    for (size_t i = 0; i < sources->count; i++)
        live |= !sources->items[i].regular;
    return live;
}

bool source_open(Source *source) {
    errno = source->error;
    if (source->fd >= 0 || source->error)
        return source->fd >= 0;
    // Without O_NONBLOCK, opening a FIFO would wait for its writer while timers and signals went unheeded.
    if (source->position)
        source->fd =
            source->is_nameless ? position_share(source->position) : stamp_open(source->path, &source->position->stamp);
    else
        source->fd = source->path ? open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : STDIN_FILENO;
    return source->fd >= 0;
}

void source_close(Source *source) {
    if (source->path && source->fd >= 0)
        close(source->fd);
    source->fd = -1;
    if (source->framing)
        framing_free(source->framing);
    source->framing = NULL;
}
