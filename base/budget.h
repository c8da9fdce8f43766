// The bound of --memory. Nothing is charged against it bit by bit. Whatever can move to disk asks now and then
// whether the heap as a whole still has room, so a job that fits never does anything differently.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Call it before any thread starts. A bound of 0 stands for the default: half of what the machine, the control group
// or `ulimit -v` allows, the last less the stacks of the threads. Until this is called there is no bound.
void budget_set(uint64_t given, size_t threads);

// The memory that one task on disk may use, such as a sort. Anything much smaller is not worth moving there.
size_t budget_share(void);

// Whether so many more bytes would leave the heap within the bound, with room to spare for moving things to disk.
bool budget_has_room(size_t more);

// Whether all that is held would fit twice, with nothing of it on disk.
bool budget_has_room_to_double(void);

// Whether a thing of this size, which is about to need so much more, should go to disk instead. A small one never
// should.
bool budget_is_outgrown(size_t size, size_t more);

// Whether there is no room, for loops. It costs next to nothing, as the heap is only measured if a good part of a share
// has been allocated since the last time. Each caller keeps a `last_asked` of its own, which starts at 0.
bool budget_is_short(uint64_t *last_asked);

// Whether the heap is past the bound itself.
bool budget_is_broken(void);

// Returns free memory to the system. Call it after freeing a great many small things.
void budget_give_back(void);

// Call it when all that could go to disk has gone. If the process is past a bound that the user gave, or has nearly
// all the memory that there is, this ends the run with a message that names `what` as the cause and gives the `remedy`.
void budget_enforce(const char *what, const char *remedy);

// Ends the run if a single row of this size would break a bound that was given, or else could not be in memory at all.
void budget_admit_row(uint64_t size);
