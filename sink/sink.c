// The way of a row, and the file that takes it each step:
//
//   buffer -> row/maker.c, or step.c -+-> --having, --map -> --sort, --limit -> format.c -> destination.c
//   event  -> ports.c ----------------+   (row/shaper.c)      (row/order.c)
//
// When sink_flush is called depends on how the input happened to be read, so it never decides anything: it only ends
// early a round that the next row would have ended anyway.
#include "sink/sink.h"

#include "row/name_check.h"
#include "row/shaper.h"
#include "sink/bulk.h"
#include "sink/live_table.h"
#include "sink/ports.h"
#include "sink/step.h"
#include "json/walk.h"

#include <stdlib.h>
#include <unistd.h>

struct Sink {
    const Job *job;
    FailureHandler *on_failure;
    void *context;
    bool stopped;
    uint64_t rows;
    uint64_t buffers; // that it has taken, other than for a view

    RowMaker *maker;
    Step *step;
    Ports ports;
    Bytes event;
    Section section;
    RowBuilder from_json; // the row of a step script or an event
    Shaper *shaper;
    bool shapes;        // the job has --having or --map
    bool sorts_outputs; // --sort sees the fields of -o just as they are named
    Order *order;
    NameCheck shaping_names, ordering_names;
    Writer *writer;
    Pause pause; // what the end of the current round is to the writer
    Output standard;
    Destination *destination;
};

static void hand_over(void *context, const Failure *failure) {
    Sink *sink = context;
    // A view is soon out of date, and what is wrong with a row is reported when that is flushed.
    if (sink->writer->in_view)
        return;
    destination_settle(sink->destination);
    if (!sink->stopped && !sink->on_failure(sink->context, failure))
        sink->stopped = true;
}

static void emit_row(void *context, const Row *row) {
    Sink *sink = context;
    if (!sink->stopped && writer_row(sink->writer, row))
        sink->rows += !(sink->writer->in_view && sink_has_live_table(sink));
}

static void end_section(Sink *sink) {
    shaper_end_section(sink->shaper);
    order_end_section(sink->order);
}

static void end_round(Sink *sink) {
    end_section(sink);
    writer_pause(sink->writer, sink->pause);
    sink->pause = PAUSE_ROUND;
}

// Comes before a row is computed, so that a failure in that row cannot cost the sections that are complete.
static void enter_section(Sink *sink, Section section) {
    if (section.round != sink->section.round)
        end_round(sink);
    else if (section.window != sink->section.window)
        end_section(sink);
    sink->section = section;
    sink->writer->window = section.window;
}

static void order_row(void *context, const Row *row) {
    Sink *sink = context;
    if (name_check_is_seeking(&sink->ordering_names))
        name_check_row(&sink->ordering_names, row);
    order_add(sink->order, row);
}

// `flush` is NULL for a row that is not made from one.
static void take_row(Sink *sink, const Row *row, const Flush *flush) {
    if (sink->stopped)
        return;
    if (name_check_is_seeking(&sink->shaping_names))
        name_check_row(&sink->shaping_names, row);
    if (sink->shapes)
        shaper_add(sink->shaper, row, flush);
    else
        order_row(sink, row);
}

static void take_object(Sink *sink, Value object) {
    builder_begin(&sink->from_json);
    builder_add_members(&sink->from_json, object);
    take_row(sink, builder_row(&sink->from_json, MARK_NONE), NULL);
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
        take_object(sink, row);
}

Sink *sink_open(const Job *job, bool live, FailureHandler *on_failure, void *context) {
    Sink *sink = allocate(sizeof *sink);
    *sink = (Sink){.job = job,
                   .on_failure = on_failure,
                   .context = context,
                   .standard = {.fd = STDOUT_FILENO, .name = "standard output"}};
    sink->maker = row_maker_new(job, hand_over, sink);
    sink->shapes = job->having || job->map.count;
    sink->sorts_outputs = !sink->shapes && names_are_known(&job->fields);
    sink->shaper = shaper_new(job, live, order_row, hand_over, sink);
    sink->order = order_new(job, emit_row, hand_over, sink);
    sink->shaping_names = name_check_for_shaping(job);
    sink->ordering_names = name_check_for_ordering(job);
    sink->destination = destination_open(&(DestinationSetup){job, &sink->standard, on_failure, context, live});
    sink->writer = writer_open((Writer){job, sink->destination, live, hand_over, .context = sink});
    if (job->step && !job->partial)
        sink->step = step_open(job->step, take_answer, sink);
    ports_open(&sink->ports, job, &sink->standard);
    return sink;
}

// Reading waits for a view, which has no faults to report. So a row that is past the limit is never made in full.
static bool misses_view(Sink *sink, const Flush *flush) {
    return sink->sorts_outputs && order_is_selective(sink->order) &&
           order_skip(sink->order, row_sketch(sink->maker, flush));
}

void sink_buffer(Sink *sink, const Flush *flush) {
    if (sink->stopped)
        return;
    sink->buffers += !sink->writer->in_view;
    Section section = section_of(sink->job, flush);
    if (sink->step) {
        step_call(sink->step, row_step_arguments(sink->maker, flush), section);
    } else if (sink->job->describe) {
        enter_section(sink, section);
        size_t position = 0;
        for (const Row *row; (row = row_of_survey(sink->maker, flush, &position));)
            take_row(sink, row, flush);
    } else {
        enter_section(sink, section);
        if (!sink->writer->in_view || !misses_view(sink, flush))
            take_row(sink, row_of_buffer(sink->maker, flush), flush);
    }
    if (flush->reason == REASON_SIGNAL)
        sink->pause = PAUSE_REQUEST;
}

static void emit_line(void *context, Text line) {
    Sink *sink = context;
    if (sink->stopped)
        return;
    destination_line(sink->destination, line);
    sink->rows++;
}

void sink_buffers(Sink *sink, const FlushList *list) {
    bool checks_names = name_check_is_seeking(&sink->shaping_names) || name_check_is_seeking(&sink->ordering_names);
    if (sink->stopped || checks_names || !bulk_suits(sink->writer, list)) {
        for (size_t i = 0; i < list->count; i++) {
            Flush flush = flush_at(list, i);
            sink_buffer(sink, &flush);
        }
        return;
    }
    sink->buffers += list->count;
    enter_section(sink, section_of(sink->job, &list->common));
    bulk_write(&(BulkTarget){sink->writer, emit_row, emit_line, hand_over, sink}, list);
    if (list->common.reason == REASON_SIGNAL)
        sink->pause = PAUSE_REQUEST;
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
        take_object(sink, value_of_text(VALUE_OBJECT, bytes_text(&sink->event)));
        end_round(sink);
    }
}

void sink_line(Sink *sink, Text line) {
    write_line(sink, &sink->standard, line);
}

static void await_step(Sink *sink) {
    if (sink->step && !sink->stopped)
        step_settle(sink->step);
}

void sink_settle(Sink *sink) {
    await_step(sink);
    destination_settle(sink->destination);
}

static void write_held_rows(Sink *sink) {
    await_step(sink);
    end_round(sink);
}

static void flush_with(Sink *sink, void (*flush)(Output *output)) {
    destination_flush(sink->destination);
    for (size_t i = 0; i < sink->ports.file_count; i++)
        flush(&sink->ports.files[i]);
    flush(&sink->standard);
}

void sink_flush(Sink *sink) {
    write_held_rows(sink);
    flush_with(sink, output_flush);
}

void sink_sync(Sink *sink) {
    sink->pause = PAUSE_REQUEST;
    write_held_rows(sink);
    flush_with(sink, output_sync);
}

bool sink_has_live_table(const Sink *sink) {
    return sink->writer->type == &live_table_format;
}

void sink_begin_view(Sink *sink) {
    sink_flush(sink);
    writer_pause(sink->writer, PAUSE_BEFORE_VIEW);
    if (sink_has_live_table(sink))
        order_cap(sink->order, MOST_SCREEN_ROWS);
}

void sink_end_view(Sink *sink) {
    end_section(sink);
    if (sink_has_live_table(sink))
        live_table_add_unseen(sink->writer, order_take_capped(sink->order));
    order_cap(sink->order, UINT64_MAX);
    writer_pause(sink->writer, PAUSE_AFTER_VIEW);
    destination_end_view(sink->destination);
    sink_flush(sink);
}

void sink_draw_live_table(Sink *sink, const char *status) {
    live_table_draw(sink->writer, status);
}

uint64_t sink_buffers_taken(const Sink *sink) {
    return sink->buffers;
}

void sink_save(Sink *sink, Bytes *out) {
    shaper_save(sink->shaper, out);
    destination_save(sink->destination, out);
}

void sink_load(Sink *sink, Decoder *in) {
    if (in->format < 2)
        return;
    shaper_load(sink->shaper, in);
    destination_load(sink->destination, in);
}

Destination *sink_destination(const Sink *sink) {
    return sink->destination;
}

uint64_t sink_rows(const Sink *sink) {
    return sink->rows - (uint64_t)sink->destination->undelivered;
}

void sink_report_absent_names(const Sink *sink, Faults *faults) {
    name_check_conclude(&sink->shaping_names, faults);
    name_check_conclude(&sink->ordering_names, faults);
}

void sink_close(Sink *sink) {
    sink->pause = PAUSE_REQUEST;
    sink_flush(sink);
    if (sink->step)
        step_close(sink->step);
    writer_close(sink->writer);
    flush_with(sink, output_close);
    destination_close(sink->destination);
    name_check_free(&sink->shaping_names);
    name_check_free(&sink->ordering_names);
    order_free(sink->order);
    shaper_free(sink->shaper);
    row_maker_free(sink->maker);
    builder_free(&sink->from_json);
    bytes_free(&sink->event);
    free(sink);
}
