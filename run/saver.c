#include "run/saver.h"

#define SAVE_PERIOD (10 * SECOND)

// After a save, this many times as long is spent on other things.
enum { REST_FACTOR = 9 };

Instant saver_due(const Saver *saver, uint64_t activity) {
    SaveNeed need = destination_save_need(sink_destination(saver->state->sink));
    if (need == SAVE_SOON)
        return saver->rested;
    if (need == SAVE_NOT_YET || activity == saver->saved_activity)
        return NEVER;
    return GREATER(saver->saved + SAVE_PERIOD, saver->rested);
}

// The state is saved only once all that it counts as written is on the disk.
void saver_save(Saver *saver, uint64_t activity) {
    Instant began = clock_read(saver->clock).steady;
    windows_catch_up(saver->windows);
    sink_sync(saver->state->sink);
    faults_flush(saver->faults, true);
    if (!saver->faults->halted && destination_save_need(sink_destination(saver->state->sink)) != SAVE_NOT_YET)
        state_save(saver->state, saver->windows, saver->faults);
    saver->saved_activity = activity;
    saver->saved = clock_read(saver->clock).steady;
    saver->rested = saver->saved + REST_FACTOR * (saver->saved - began);
}
