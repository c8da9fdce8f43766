#include "sink/destination.h"

#include "sink/append.h"
#include "sink/delivery.h"
#include "sink/replace.h"

#include <stdlib.h>

typedef struct {
    Destination base;
    Output *output;
} StandardOutput;

static Destination *standard_open(const DestinationSetup *setup) {
    StandardOutput *standard = allocate(sizeof *standard);
    *standard = (StandardOutput){.base.screen = setup->standard->fd, .output = setup->standard};
    return &standard->base;
}

static void standard_line(Destination *destination, Text line) {
    output_line(((StandardOutput *)destination)->output, line);
}

static const DestinationType standard_destination = {.open = standard_open, .line = standard_line};

// The destinations that an option chooses in place of standard output.
static const DestinationType *const types[] = {&delivery_destination, &append_destination, &replace_destination};

Destination *destination_open(const DestinationSetup *setup) {
    const DestinationType *type = &standard_destination;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (types[i]->is_chosen_by(setup->job))
            type = types[i];
    }
    Destination *destination = type->open(setup);
    destination->type = type;
    return destination;
}

void destination_header(Destination *destination, Text line) {
    (destination->type->header ? destination->type->header : destination->type->line)(destination, line);
}

void destination_line(Destination *destination, Text line) {
    destination->type->line(destination, line);
}

void destination_flush(Destination *destination) {
    if (destination->type->flush)
        destination->type->flush(destination);
}

void destination_settle(Destination *destination) {
    if (destination->type->settle)
        destination->type->settle(destination);
}

void destination_end_view(Destination *destination) {
    if (destination->type->end_view)
        destination->type->end_view(destination);
}

void destination_end_rows(Destination *destination) {
    if (destination->type->end_rows)
        destination->type->end_rows(destination);
}

bool destination_finish(Destination *destination) {
    return destination->type->finish && destination->type->finish(destination);
}

void destination_close(Destination *destination) {
    if (destination->type->close)
        destination->type->close(destination);
    spool_close(&destination->spool);
    bytes_free(&destination->loaded.spool.contents);
    bytes_free(&destination->loaded.memo);
    free(destination);
}

void destination_load(Destination *destination, Decoder *in) {
    destination->loaded.use = (SpoolUse)take_at_most(in, SPOOL_USES - 1);
    if (destination->loaded.use == SPOOL_UNSAVED)
        return;
    spool_load(&destination->loaded.spool, in);
    Text memo = take_text(in);
    bytes_append(&destination->loaded.memo, memo.data, memo.size);
}

// Rows that wait for another kind of destination are in a form that this one cannot use.
static void refuse_rows_of_another_use(Destination *destination, const char *state_path, Faults *faults) {
    Spool other = {0};
    spool_resume(&other, state_path, &destination->loaded.spool);
    if (spool_waiting(&other))
        faults_halt(faults, "%s: an earlier run left rows waiting; run the job once more with %s", faults->job->state,
                    destination->loaded.use == SPOOL_FOR_APPEND ? "its --append"
                                                                : "--post or --exec (--exec cat prints them)");
    spool_close(&other);
}

void destination_resume(Destination *destination, const char *state_path, Faults *faults) {
    const DestinationType *type = destination->type;
    if (destination->loaded.use != type->spool_use) {
        refuse_rows_of_another_use(destination, state_path, faults);
        destination->loaded.memo.size = 0;
    }
    if (faults->halted || type->spool_use == SPOOL_UNSAVED)
        return;
    spool_resume(&destination->spool, state_path, &destination->loaded.spool);
    type->resume(destination, bytes_text(&destination->loaded.memo), faults);
}

SaveNeed destination_save_need(Destination *destination) {
    return destination->type->save_need ? destination->type->save_need(destination) : SAVE_ANY_TIME;
}

void destination_save(Destination *destination, Bytes *out) {
    put_unsigned(out, destination->type->spool_use);
    if (destination->type->save)
        destination->type->save(destination, out);
}

void destination_before_commit(Destination *destination) {
    if (destination->type->before_commit)
        destination->type->before_commit(destination);
}

void destination_commit(Destination *destination) {
    if (destination->type->commit)
        destination->type->commit(destination);
}
