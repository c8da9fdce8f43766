// Shares a task, cut into numbered parts, among threads that last as long as it does.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum { THREAD_STACK_SIZE = 4 << 20 };

// Starts a thread with a stack that is large enough for any job. False if the system has none to give.
bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

// `worker` tells the threads apart, and is less than their number.
typedef void PartFunction(void *context, size_t part, size_t worker);

// Calls `work` for each part, on the caller's thread and up to `threads` - 1 others. Unless `finish` is NULL, the same
// thread then calls that, for one part at a time and in their order.
void parallel_for(size_t parts, size_t threads, PartFunction *work, PartFunction *finish, void *context);

// Work that goes on beside the caller's, one task at a time. It is idle when zeroed.
typedef struct {
    pthread_t thread;
    bool is_running;
    void (*work)(void *context);
    void *context;
} Errand;

// Until they are allowed threads, errands are run by their callers. Call it before any thread starts.
void errands_allow_threads(bool allow);
bool errands_have_threads(void);

// The errand must be idle.
void errand_start(Errand *errand, void (*work)(void *context), void *context);

// Returns once it is idle.
void errand_finish(Errand *errand);
