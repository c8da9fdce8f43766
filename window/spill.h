// Keeps the buffers of a schedule within the memory budget. The large states of aggregates go to disk first, each on
// its own. If that is not enough, all open buffers go to an Overflow, where later records follow them.
#pragma once

#include "window/schedule.h"

// Call it between records. It costs next to nothing unless much has been allocated since the last call.
void spill_if_short(Schedule *schedule);

// The same before all buffers are listed, which takes memory for each.
void spill_before_listing(Schedule *schedule);

// Shows the buffers on disk that a count, limit or timer has flushed by now. Call it before the open ones are shown or
// saved.
void spill_catch_up(Schedule *schedule);

// Makes whole all buffers on disk, and returns how many there are, which is mostly none.
uint64_t spill_gather_all(Schedule *schedule, GatherOrder order);

// The next of those, which the caller frees. The buffer is NULL after the last.
Placed spill_take(Schedule *schedule);

// Puts it back in the schedule's memory, and returns its buffer there.
Buffer *spill_bring_home(Schedule *schedule, Placed taken);

// The buffers of the first pane on disk, one by one in the order of their rows, and then NULL. The caller frees each.
Buffer *spill_take_from_pane(Schedule *schedule, Instant pane);

// Lends each buffer that has been gathered, and puts it back on disk.
typedef void PlacedVisitor(void *context, Placed placed);
void spill_visit(Schedule *schedule, PlacedVisitor *visit, void *context);

// Call it when windows have closed. If little is left on disk, or it cannot stay, that comes back into memory.
void spill_after_closing(Schedule *schedule);

// Frees the overflow, if there is one, with whatever is still in it.
void spill_end(Schedule *schedule);
