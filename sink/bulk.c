// The buffers are cut into parts. A thread makes the rows of a part on its own, and keeps back all that comes of them
// until the parts before it have been passed on. There are three ways:
//
//   no --sort           one pass formats the rows
//   few rows to write   one pass keeps each part's best rows, and those are sorted again
//   any other --sort    one pass makes only the sort keys, and once those are sorted a second formats the rows
#include "sink/bulk.h"

#include "base/budget.h"
#include "base/parallel.h"
#include "row/key_sorter.h"
#include "row/maker.h"
#include "row/order.h"
#include "row/shaper.h"

#include <stdlib.h>

enum {
    MANY_BUFFERS = 8192,
    MANY_RECORDS = 32768,
    LARGEST_PART = 2048,
    PARTS_FOR_A_THREAD = 4,
    SMALL_LIMIT = LARGEST_PART / 16,
    PREFETCH_LEAD = 8
};

typedef enum { FORMAT_ROWS, KEEP_BEST_ROWS, MAKE_SORT_KEYS, PASS_ON_ROWS } Pass;

// A line, of which only the size is here, or a failure.
typedef struct {
    size_t size;
    Failure *failure; // NULL for a line
} HeldBack;

typedef struct Bulk Bulk;

typedef struct {
    Destination destination; // of its writer
    Bulk *bulk;
    size_t index;
    RowMaker *maker;
    Shaper *shaper; // NULL without --having and --map
    Order *order;
    Writer *writer;
    size_t buffer; // the index of the one in hand
    Arena failures;
    Bytes lines;
    LIST(HeldBack) held_back;
} Worker;

struct Bulk {
    const Job *job;
    const BulkTarget *target;
    const FlushList *list;
    Pass pass;
    size_t count; // of the buffers that the pass takes
    size_t part_size;
    uint32_t *sorted; // their indices, once they are sorted; before that, NULL
    KeySorter *sorter;
    Order *best;
    Worker *workers[MOST_THREADS];
};

static bool keeps_best_rows(const Job *job, size_t count) {
    return count < MANY_BUFFERS || (job->limit && (job->limit <= SMALL_LIMIT || job->per.count > 0));
}

// Whether each row is a line that no other row bears on, so that several writers can share the rows.
static bool rows_stand_alone(const Job *job) {
    if (job->format == FORMAT_CSV || job->format == FORMAT_TSV)
        return names_are_known(job_written_fields(job));
    return job->format == FORMAT_JSON || job->format == FORMAT_RAW;
}

// A few rows are much work too, if each is made from many values, as a percentile is.
static bool is_much_work(const Job *job, const FlushList *list) {
    bool has_large_states = false;
    for (size_t i = 0; i < job->stores.count; i++)
        has_large_states |= job->stores.items[i].accumulator->grows;
    uint64_t records = 0;
    for (size_t i = 0; has_large_states && i < list->count && records < MANY_RECORDS; i++)
        records += list->buffers[i]->records;
    return list->count >= MANY_BUFFERS || (list->count > 1 && records >= MANY_RECORDS);
}

bool bulk_suits(const Writer *writer, const FlushList *list) {
    const Job *job = writer->job;
    // The threads hold keys and rows that cannot go to disk, and that may be as large as the buffers.
    return is_much_work(job, list) && budget_has_room_to_double() && !writer->in_view && !job->step &&
           job->row_calls.count == 0 && (job->sort.count > 0 || (rows_stand_alone(job) && !job->limit));
}

static void keep_line(Destination *destination, Text line) {
    Worker *worker = (Worker *)destination;
    bytes_append(&worker->lines, line.data, line.size);
    LIST_ADD(worker->held_back, (HeldBack){line.size, NULL});
}

// The sink's own writer writes the header.
static void drop_header(Destination *destination, Text line) {
    (void)destination, (void)line;
}

static const DestinationType keeping_destination = {.header = drop_header, .line = keep_line};

static void keep_failure(void *context, const Failure *failure) {
    Worker *worker = context;
    // The pass that made the sort keys has already reported this.
    if (worker->bulk->sorted)
        return;
    Failure *kept = arena_allocate(&worker->failures, sizeof *kept);
    *kept = *failure;
    kept->message = arena_copy(&worker->failures, text_of(failure->message)).data;
    kept->json = arena_copy(&worker->failures, failure->json);
    LIST_ADD(worker->held_back, (HeldBack){0, kept});
}

static void take_row(void *context, const Row *row) {
    Worker *worker = context;
    Bulk *bulk = worker->bulk;
    switch (bulk->pass) {
    case FORMAT_ROWS:
        if (!worker->writer)
            worker->writer = writer_open(
                (Writer){bulk->job, &worker->destination, bulk->target->writer->live, keep_failure, .context = worker});
        writer_row(worker->writer, row);
        break;
    case KEEP_BEST_ROWS:
        order_add(worker->order, row);
        break;
    case MAKE_SORT_KEYS:
        order_write_key(worker->order, row, key_sorter_begin_key(bulk->sorter, worker->index));
        key_sorter_end_key(bulk->sorter, worker->index, (uint32_t)worker->buffer);
        break;
    case PASS_ON_ROWS:
        bulk->target->on_row(bulk->target->context, row);
        break;
    }
}

static void offer_best_row(void *context, const Row *row) {
    const Worker *worker = context;
    order_add(worker->bulk->best, row);
}

// It was reported when the row was made.
static void ignore_failure(void *context, const Failure *failure) {
    (void)context, (void)failure;
}

static Worker *worker_new(Bulk *bulk, size_t index) {
    const Job *job = bulk->job;
    const Writer *model = bulk->target->writer;
    Worker *worker = allocate(sizeof *worker);
    *worker = (Worker){.destination = {.type = &keeping_destination, .screen = model->destination->screen},
                       .bulk = bulk,
                       .index = index,
                       .maker = row_maker_new(job, keep_failure, worker),
                       .order = order_new(job, offer_best_row, keep_failure, worker)};
    if (job->having || job->map.count)
        worker->shaper = shaper_new(job, model->live, take_row, keep_failure, worker);
    return worker;
}

static void worker_free(Worker *worker) {
    if (worker->writer)
        writer_close(worker->writer);
    if (worker->shaper)
        shaper_free(worker->shaper);
    order_free(worker->order);
    row_maker_free(worker->maker);
    arena_free(&worker->failures);
    bytes_free(&worker->lines);
    free(worker->held_back.items);
    free(worker);
}

static void make_part(void *context, size_t part, size_t index) {
    Bulk *bulk = context;
    if (!bulk->workers[index])
        bulk->workers[index] = worker_new(bulk, index);
    Worker *worker = bulk->workers[index];
    const FlushList *list = bulk->list;
    for (size_t i = part * bulk->part_size, end = LESSER(i + bulk->part_size, bulk->count); i < end; i++) {
        if (bulk->sorted && i + 2 * (size_t)PREFETCH_LEAD < end) {
            __builtin_prefetch(&list->buffers[bulk->sorted[i + 2 * (size_t)PREFETCH_LEAD]]);
            const Buffer *coming = list->buffers[bulk->sorted[i + PREFETCH_LEAD]];
            __builtin_prefetch(&coming->entry.key_size);
            __builtin_prefetch(coming->states + bulk->job->states_size - 1);
        }
        worker->buffer = bulk->sorted ? bulk->sorted[i] : i;
        Flush flush = flush_at(list, worker->buffer);
        const Row *row = row_of_buffer(worker->maker, &flush);
        if (worker->shaper)
            shaper_add(worker->shaper, row, &flush);
        else
            take_row(worker, row);
    }
}

static void pass_on_part(void *context, size_t part, size_t index) {
    (void)part;
    Bulk *bulk = context;
    const BulkTarget *target = bulk->target;
    Worker *worker = bulk->workers[index];
    const char *line = worker->lines.data;
    for (size_t i = 0; i < worker->held_back.count; i++) {
        HeldBack held = worker->held_back.items[i];
        if (UNLIKELY(held.failure)) {
            target->on_unusable(target->context, held.failure);
        } else {
            target->on_line(target->context, (Text){line, held.size});
            line += held.size;
        }
    }
    worker->held_back.count = worker->lines.size = 0;
    arena_reset(&worker->failures);
    order_end_section(worker->order);
}

static void run_pass(Bulk *bulk, Pass pass) {
    bulk->pass = pass;
    if (pass == FORMAT_ROWS)
        writer_pause(bulk->target->writer, PAUSE_REQUEST);
    size_t threads = pass == PASS_ON_ROWS ? 1 : bulk->job->threads;
    bulk->part_size = LESSER(1 + bulk->count / (threads * PARTS_FOR_A_THREAD), LARGEST_PART);
    parallel_for((bulk->count + bulk->part_size - 1) / bulk->part_size, threads, make_part, pass_on_part, bulk);
}

static void write_best(Bulk *bulk) {
    bulk->best = order_new(bulk->job, bulk->target->on_row, ignore_failure, bulk->target->context);
    run_pass(bulk, KEEP_BEST_ROWS);
    order_end_section(bulk->best);
    order_free(bulk->best);
}

static void sort_and_write(Bulk *bulk) {
    const Job *job = bulk->job;
    bulk->sorter = key_sorter_new(job->threads);
    run_pass(bulk, MAKE_SORT_KEYS);
    bulk->sorted = key_sorter_finish(bulk->sorter, &bulk->count);
    if (job->limit)
        bulk->count = LESSER(bulk->count, job->limit);
    run_pass(bulk, rows_stand_alone(job) ? FORMAT_ROWS : PASS_ON_ROWS);
    free(bulk->sorted);
}

void bulk_write(const BulkTarget *target, const FlushList *list) {
    const Job *job = target->writer->job;
    Bulk bulk = {.job = job, .target = target, .list = list, .count = list->count};
    if (job->sort.count == 0)
        run_pass(&bulk, FORMAT_ROWS);
    else if (keeps_best_rows(job, list->count))
        write_best(&bulk);
    else
        sort_and_write(&bulk);
    for (size_t i = 0; i < job->threads; i++) {
        if (bulk.workers[i])
            worker_free(bulk.workers[i]);
    }
}
