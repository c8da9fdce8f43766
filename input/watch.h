// Says when files and folders change, so that --follow need not keep looking. It works by inotify. Where there is none,
// or it has no room, the functions that add a watch fail, and the caller must look by itself.
#pragma once

#include <stdbool.h>

// A descriptor that is readable when there are changes, or -1.
int watch_open(void);
void watch_close(int watch);

// Each returns a number above 0, which is the same for the same file and higher for each new one, or else -1.
int watch_file(int watch, const char *path);
int watch_folder(int watch, const char *path);
void watch_remove(int watch, int number);

// Calls `on_write` for files that have been written to. Returns whether anything else has happened.
bool watch_take_changes(int watch, void (*on_write)(void *context, int number), void *context);
