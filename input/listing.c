// Links are put off until all that has a name of its own is listed. So `current -> app.log` beside its target is left
// out, and the file goes by its true name.
#include "input/listing.h"

#include "base/io.h"
#include "base/table.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>

typedef struct {
    Listing listing;
    PathList links, *folders;
    const char *below; // for a pattern with **, the part after it; otherwise NULL
    Pool pool;
    Table seen; // files and folders, by device and inode
} Lister;

bool is_pattern(const char *name) {
    return strpbrk(name, "*?[") != NULL;
}

// Whether the last few names of the path match.
static bool is_wanted(const Lister *lister, const char *path) {
    if (!lister->below)
        return true;
    for (const char *slash = NULL, *rest = path; rest; slash = strchr(rest, '/'), rest = slash ? slash + 1 : NULL) {
        if (fnmatch(lister->below, rest, FNM_PATHNAME) == 0)
            return true;
    }
    return false;
}

// The functions below take over the path.
static void add_error(Lister *lister, char *path, int error) {
    LIST_ADD(lister->listing, (Listed){.path = path, .error = error});
}

// What has been renamed or deleted since its folder was read is simply not there.
static void add_error_unless_gone(Lister *lister, char *path) {
    if (errno == ENOENT)
        free(path);
    else
        add_error(lister, path, errno);
}

static bool is_new(Lister *lister, const struct stat *status) {
    uint64_t numbers[] = {(uint64_t)status->st_dev, status->st_ino};
    Text key = {(const char *)numbers, sizeof numbers};
    uint32_t count = lister->seen.count;
    table_find_or_add(&lister->seen, key, table_hash(key));
    return lister->seen.count > count;
}

static void add_name(Lister *lister, char *path);

static int is_shown(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

// The names are sorted so that, of two links to one file, the same one always wins.
static void add_folder(Lister *lister, char *path) {
    struct dirent **entries;
    int count = scandir(*path ? path : ".", &entries, is_shown, compare_entries);
    if (count < 0) {
        if (errno == ENOMEM)
            out_of_memory();
        add_error_unless_gone(lister, path);
        return;
    }
    if (lister->folders)
        LIST_ADD(*lister->folders, text_format("%s", *path ? path : "."));
    const char *slash = !*path || path[strlen(path) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        add_name(lister, text_format("%s%s%s", path, slash, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    free(path);
}

static void add_found(Lister *lister, char *path, const struct stat *status) {
    if (S_ISDIR(status->st_mode))
        add_folder(lister, path);
    else if (is_wanted(lister, path))
        LIST_ADD(lister->listing, (Listed){.path = path, .status = *status});
    else
        free(path);
}

static void add_name(Lister *lister, char *path) {
    struct stat status;
    if (lstat(path, &status) != 0) {
        add_error_unless_gone(lister, path);
    } else if (S_ISLNK(status.st_mode)) {
        LIST_ADD(lister->links, path);
    } else {
        // A folder or file with a name of its own can still have been reached through a link before.
        bool is_again = !is_new(lister, &status) && (S_ISDIR(status.st_mode) || status.st_nlink == 1);
        if (is_again)
            free(path);
        else
            add_found(lister, path, &status);
    }
}

// Whether a link leads to a folder that it lies in.
static bool leads_above_itself(const char *link, const struct stat *target) {
    const char *slash = strrchr(link, '/');
    Bytes path = {0};
    bytes_format(&path, "%.*s.", slash ? (int)(slash + 1 - link) : 0, link);
    struct stat above, before = {0};
    bool found = false;
    for (; !found && stat(bytes_text(&path).data, &above) == 0 && !same_file(&above, &before); before = above) {
        found = same_file(&above, target);
        bytes_append_string(&path, "/..");
    }
    bytes_free(&path);
    return found;
}

static void follow_link(Lister *lister, char *path) {
    struct stat status;
    int error = stat(path, &status) != 0                                       ? errno
                : S_ISDIR(status.st_mode) && leads_above_itself(path, &status) ? ELOOP
                                                                               : 0;
    if (error && is_wanted(lister, path))
        add_error(lister, path, error);
    else if (!error && is_new(lister, &status))
        add_found(lister, path, &status);
    else
        free(path);
}

static int compare_listed(const void *a, const void *b) {
    return strcmp(((const Listed *)a)->path, ((const Listed *)b)->path);
}

static void begin_listing(Lister *lister, PathList *folders) {
    *lister = (Lister){.folders = folders, .pool = {.entry_size = sizeof(Entry)}, .seen = {.pool = &lister->pool}};
}

static Listing finish_listing(Lister *lister) {
    for (size_t i = 0; i < lister->links.count; i++)
        follow_link(lister, lister->links.items[i]);
    free(lister->links.items);
    TABLE_EACH (Entry, entry, &lister->seen)
        pool_give_back(&lister->pool, entry);
    table_abandon(&lister->seen);
    pool_free(&lister->pool);
    if (lister->listing.count > 1)
        qsort(lister->listing.items, lister->listing.count, sizeof(Listed), compare_listed);
    return lister->listing;
}

Listing list_folder(const char *path, PathList *folders) {
    Lister lister;
    begin_listing(&lister, folders);
    add_folder(&lister, text_copy(path, strlen(path)));
    return finish_listing(&lister);
}

// Free the result by globfree.
static glob_t expand(const char *pattern) {
    glob_t matches = {0};
    if (glob(pattern, 0, NULL, &matches) == GLOB_NOSPACE)
        out_of_memory();
    return matches;
}

static void add_folders_on_the_way(PathList *folders, const char *pattern) {
    if (pattern[0] != '/')
        LIST_ADD(*folders, text_format("."));
    for (const char *slash = pattern; (slash = strchr(slash, '/')); slash++) {
        char *start = text_copy(pattern, (size_t)(slash + 1 - pattern));
        glob_t matches = expand(start);
        // A folder above the first wildcard matters only while the one below it is missing.
        if (matches.gl_pathc > 0 && !is_pattern(start) && slash > pattern)
            free(folders->items[--folders->count]);
        for (size_t i = 0; i < matches.gl_pathc; i++)
            LIST_ADD(*folders, text_format("%s", matches.gl_pathv[i]));
        globfree(&matches);
        free(start);
    }
}

// `next` is the part of the pattern below the folder. A wildcard there needs the list of its names too.
static bool is_closed(const char *folder, const char *next) {
    char *inside = text_format("%s.", folder);
    bool needs_list = strcspn(next, "*?[") < strcspn(next, "/");
    DIR *names = needs_list ? opendir(inside) : NULL;
    bool closed = (needs_list ? !names : stat(inside, &(struct stat){0}) != 0) && errno == EACCES;
    if (names)
        closedir(names);
    free(inside);
    return closed;
}

// glob() passes silently over a folder that a wildcard matches but that it may not enter, and so over its files.
static void add_closed_folders(Lister *lister, const char *pattern) {
    for (const char *slash = pattern + strcspn(pattern, "*?["); (slash = strchr(slash, '/')) && slash[1]; slash++) {
        char *start = text_copy(pattern, (size_t)(slash + 1 - pattern));
        glob_t matches = expand(start);
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            if (is_closed(matches.gl_pathv[i], slash + 1))
                add_error(lister, text_copy(matches.gl_pathv[i], strlen(matches.gl_pathv[i]) - 1), EACCES);
        }
        globfree(&matches);
        free(start);
    }
}

static void add_matches(Lister *lister, const char *pattern) {
    add_closed_folders(lister, pattern);
    if (lister->folders)
        add_folders_on_the_way(lister->folders, pattern);
    glob_t matches = expand(pattern);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        add_name(lister, text_copy(matches.gl_pathv[i], strlen(matches.gl_pathv[i])));
    globfree(&matches);
}

// glob() would take ** for *, and so would miss files without a word.
Listing list_pattern(const char *pattern, PathList *folders) {
    Lister lister;
    begin_listing(&lister, folders);
    const char *stars = strncmp(pattern, "**/", 3) == 0 ? pattern : strstr(pattern, "/**/");
    lister.below = stars ? strstr(stars, "**/") + 3 : NULL;
    char *head = text_copy(pattern, stars ? (size_t)(lister.below - 3 - pattern) : strlen(pattern));
    if (*head)
        add_matches(&lister, head);
    else
        add_folder(&lister, text_copy("", 0));
    free(head);
    return finish_listing(&lister);
}

void listing_free(Listing *listing) {
    for (size_t i = 0; i < listing->count; i++)
        free(listing->items[i].path);
    free(listing->items);
}

void path_list_free(PathList *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (PathList){0};
}
