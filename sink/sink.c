// The way of a row, and the file that takes it each step:
//
//   buffer -> row.c, or step.c --+-> --having, --map -> --sort, --limit -+-> output.c
//   event  -> ports.c -----------+        (row.c)          (order.c)     +-> table_view.c -> output.c
//                                                                        +-> delivery.c
//
// When sink_flush is called depends on how the input happened to be read, so it never decides anything: it only ends
// early a round that the next row would have ended anyway.
#include "sink/sink.h"

#include "sink/delivery.h"
#include "sink/ports.h"
#include "sink/step.h"
#include "sink/table_view.h"
#include "json/walk.h"

#include <stdlib.h>
#include <unistd.h>

struct Sink {
    const Job *job;
    FailureHandler *on_failure;
    void *context;
    bool stopped;
    uint64_t rows;

    RowMaker *maker;
    Step *step;
    Ports ports;
    Bytes event;
    Section section;
    Order *order;
    TableView *table;
    bool table_waits; // for the end, rather than drawing each round
    Output standard;
};

static void hand_over(void *context, const Failure *failure) {
    Sink *sink = context;
    if (!sink->stopped && !sink->on_failure(sink->context, failure))
        sink->stopped = true;
}

static void deliver_row(Sink *sink, Text row) {
    char *message = deliver(sink->job, row);
    if (message)
        hand_over(sink, &(Failure){.kind = FAILURE_DELIVERY, .message = message, .json = row});
    else
        sink->rows++;
    free(message);
}

static void emit_row(void *context, Text row) {
    Sink *sink = context;
    if (sink->stopped)
        return;
    if (sink->job->exec) {
        deliver_row(sink, row);
        return;
    }
    if (sink->table)
        table_view_add(sink->table, row);
    else
        output_line(&sink->standard, row);
    sink->rows++;
}

static void end_round(Sink *sink) {
    order_end_section(sink->order);
    if (sink->table && !sink->table_waits)
        table_view_draw(sink->table);
}

// Comes before a row is computed, so that a failure in that row cannot cost the sections that are complete.
static void enter_section(Sink *sink, Section section) {
    if (section.round != sink->section.round)
        end_round(sink);
    else if (section.window != sink->section.window)
        order_end_section(sink->order);
    sink->section = section;
}

static void take_row(Sink *sink, Text row, bool late) {
    if (!sink->stopped && row_shape(sink->maker, &row, late))
        order_add(sink->order, row);
}

static void take_answer(void *context, Section section, Value rows, const Failure *failure) {
    Sink *sink = context;
    enter_section(sink, section);
    if (failure) {
        hand_over(sink, failure);
        return;
    }
    Value row;
    for (Walk walk = walk_begin(rows); walk_element(&walk, &row);)
        take_row(sink, value_text(row), false);
}

Sink *sink_open(const Job *job, bool live, FailureHandler *on_failure, void *context) {
    Sink *sink = allocate(sizeof *sink);
    *sink = (Sink){.job = job,
                   .on_failure = on_failure,
                   .context = context,
                   .standard = {.fd = STDOUT_FILENO, .name = "standard output"}};
    sink->maker = row_maker_new(job, hand_over, sink);
    sink->order = order_new(job, emit_row, sink);
    if (job->table) {
        // Rows that come from files as fast as those are read have nobody watching for the next one.
        sink->table_waits = !live && (job->windows == WINDOWS_NONE || job->time);
        sink->table = table_view_new(job, &sink->standard);
    }
    if (job->step && !job->partial)
        sink->step = step_open(job->step, take_answer, sink);
    ports_open(&sink->ports, job, &sink->standard);
    return sink;
}

void sink_buffer(Sink *sink, const Flush *flush) {
    if (sink->stopped)
        return;
    Section section = section_of(sink->job, flush);
    if (sink->step) {
        step_call(sink->step, row_step_arguments(sink->maker, flush), section);
    } else {
        enter_section(sink, section);
        take_row(sink, row_of_buffer(sink->maker, flush), flush->reason == REASON_LATE);
    }
    if (flush->reason == REASON_SIGNAL)
        sink->table_waits = false;
}

static void write_line(Sink *sink, Output *output, Text line) {
    if (sink->stopped)
        return;
    output_line(output, line);
    sink->rows++;
}

void sink_event(Sink *sink, const BatchEvent *event) {
    bytes_clear(&sink->event);
    event_write(&sink->event, event, sink->job->batch.field);
    Output *file = sink->ports.of_port[event->port];
    if (file) {
        write_line(sink, file, bytes_text(&sink->event));
    } else {
        take_row(sink, bytes_text(&sink->event), false);
        end_round(sink);
    }
}

void sink_line(Sink *sink, Text line) {
    write_line(sink, &sink->standard, line);
}

void sink_settle(Sink *sink) {
    if (sink->step && !sink->stopped)
        step_settle(sink->step);
}

static void flush_with(Sink *sink, void (*flush)(Output *output)) {
    sink_settle(sink);
    end_round(sink);
    for (size_t i = 0; i < sink->ports.file_count; i++)
        flush(&sink->ports.files[i]);
    flush(&sink->standard);
}

void sink_flush(Sink *sink) {
    flush_with(sink, output_flush);
}

void sink_sync(Sink *sink) {
    sink->table_waits = false;
    flush_with(sink, output_sync);
}

uint64_t sink_rows(const Sink *sink) {
    return sink->rows;
}

void sink_close(Sink *sink) {
    sink->table_waits = false;
    flush_with(sink, output_close);
    if (sink->step)
        step_close(sink->step);
    if (sink->table)
        table_view_free(sink->table);
    order_free(sink->order);
    row_maker_free(sink->maker);
    bytes_free(&sink->event);
    free(sink);
}
