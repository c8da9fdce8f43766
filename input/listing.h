// The files that a folder or a pattern stands for.
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <sys/stat.h>

typedef struct {
    char *path;
    struct stat status;
    int error; // not 0 for what cannot be read: a folder that is closed, a dangling link, or ELOOP for a loop of links
} Listed;

typedef LIST(Listed) Listing;

typedef LIST(char *) PathList;

// Leaves it empty.
void path_list_free(PathList *list);

// Whether a name that does not exist is to be expanded.
bool is_pattern(const char *name);

// All but folders, in the order of their paths. Hidden names are left out, unless a pattern spells their dot. Symbolic
// links are followed, but a file that they lead to is listed only once. Unless `folders` is NULL, it gets those in
// which a change could change the listing.
Listing list_folder(const char *path, PathList *folders);
Listing list_pattern(const char *pattern, PathList *folders);

void listing_free(Listing *listing);
