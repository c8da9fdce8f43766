// Looks out for mistyped paths: those that none of the first records has.
#pragma once

#include "job.h"

typedef struct Watch Watch;

// NULL if the job has no path to look for.
Watch *watch_new(const Job *job);
void watch_free(Watch *watch);

// Call the first whenever the slots of a level have been filled, with the number of levels up to that one, and the
// second once after each record.
void watch_look(Watch *watch, Scope *scope, size_t levels);
void watch_record(Watch *watch, Value record);

// Every path has been found, or enough records have been seen to say that one is not there.
bool watch_is_over(const Watch *watch);

// Gives a warning for each path that was not found, offering the nearest key seen.
void watch_conclude(const Watch *watch, void (*warn)(void *context, const char *warning), void *context);
