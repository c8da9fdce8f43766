#include "input/reader.h"

#include "base/signals.h"
#include "input/streams.h"
#include "report/progress.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// After a signal, --follow has this long to read the lines that its files already have.
#define TIME_TO_CATCH_UP SECOND

struct Reader {
    const Job *job;
    Sources *sources;
    Clock *clock;
    ReadAhead *ahead;
    size_t current;
    Feed feed;              // of the current source; its `source` is NULL until that is open
    bool lacked_descriptor; // at the last try to open it
    Instant empty_since;    // NEVER while input flows
    bool watches_output;
    bool flush_pending, end_pending; // until what was in the pipe at the signal has been read
    // With --state or --follow
    Sweeps *sweeps;
    Sources sweep;
    bool in_sweep;
    // With --follow
    Streams streams;
    bool in_backlog; // as the last block said
    Instant catching_up_until;
    PollList polled;
    Sources last_lines; // for --drain
    size_t last_lines_given;
};

Reader *reader_new(const Job *job, Sources *sources, Sweeps *sweeps, Clock *clock, bool watches_output) {
    struct stat output;
    watches_output &= fstat(STDOUT_FILENO, &output) == 0 && (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
    Reader *reader = allocate(sizeof *reader);
    *reader = (Reader){.job = job,
                       .sources = sweeps ? &reader->sweep : sources,
                       .clock = clock,
                       .empty_since = NEVER,
                       .watches_output = watches_output,
                       .sweeps = sweeps};
    reader->ahead = read_ahead_new(reader->sources, job->threads);
    if (job->follow)
        streams_find(&reader->streams, job);
    return reader;
}

void reader_free(Reader *reader) {
    feed_close(&reader->feed);
    read_ahead_free(reader->ahead);
    sources_free(&reader->sweep);
    sources_free(&reader->last_lines);
    streams_free(&reader->streams);
    free(reader->polled.items);
    free(reader);
}

static void notice_signals(Reader *reader) {
    bool flush = signals_take_flush(), end = !reader->end_pending && signals_ending();
    reader->flush_pending |= flush;
    reader->end_pending |= end;
    if ((flush || end) && reader->feed.source)
        feed_note_waiting_bytes(&reader->feed);
    if ((flush || end) && reader->job->follow) {
        streams_note_waiting_bytes(&reader->streams);
        sweeps_hurry(reader->sweeps);
        reader->catching_up_until = clock_read(reader->clock).steady + TIME_TO_CATCH_UP;
    }
}

static bool files_are_behind(const Reader *reader) {
    return reader->sweeps && (reader->in_sweep || sweeps_are_behind(reader->sweeps));
}

static bool may_catch_up(Reader *reader) {
    return files_are_behind(reader) && clock_read(reader->clock).steady < reader->catching_up_until;
}

// Whether there is input from before a signal that is still to be read.
static bool owes_input(Reader *reader) {
    return feed_owes_bytes(&reader->feed) || streams_owe_bytes(&reader->streams) || may_catch_up(reader);
}

static void end_if_output_is_closed(const Reader *reader) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (!reader->watches_output || poll(&output, 1, 0) <= 0 || !(output.revents & (POLLERR | POLLHUP)))
        return;
    progress_erase();
    signals_die_by(SIGPIPE);
}

static bool give(Reader *reader, Block *block, BlockKind kind) {
    block->kind = kind;
    block->arrival = clock_read(reader->clock);
    if (kind == BLOCK_DATA) {
        end_if_output_is_closed(reader);
        reader->empty_since = NEVER;
    }
    // A tick marks each point at which --follow has caught up.
    if (reader->job->follow && kind <= BLOCK_TICK)
        reader->in_backlog =
            kind < BLOCK_TICK || sweeps_are_behind(reader->sweeps) || streams_are_behind(&reader->streams);
    block->in_backlog = reader->in_backlog;
    block->only_files = reader->streams.all.count == 0;
    block->silence = reader->empty_since == NEVER ? 0 : block->arrival.steady - reader->empty_since;
    return true;
}

// The source has come to its end, in one way or another.
static bool give_last(Reader *reader, Block *block, BlockKind kind) {
    feed_close(&reader->feed);
    reader->current++;
    reader->empty_since = NEVER;
    return give(reader, block, kind);
}

// Earlier files stay open until their blocks are done with, so a lack of descriptors is worth one wait.
static bool fail_to_open(Reader *reader, Block *block) {
    block->error = errno;
    reader->lacked_descriptor = !reader->lacked_descriptor && (errno == EMFILE || errno == ENFILE);
    feed_close(&reader->feed);
    return !reader->lacked_descriptor && give_last(reader, block, BLOCK_FAILED);
}

static bool next_of_current(Reader *reader, Block *block, size_t size) {
    Feed *feed = &reader->feed;
    block->source = &reader->sources->items[reader->current];
    if (!feed->source) {
        HeadStart start = read_ahead_take(reader->ahead, reader->current);
        if (block->source->ending)
            return give_last(reader, block, BLOCK_SOURCE_END);
        if (!feed_open(feed, block->source, reader->ahead, start))
            return fail_to_open(reader, block);
        reader->lacked_descriptor = false;
        read_ahead_enable(reader->ahead, feed_is_compressed(feed));
    }
    if (!feed_next(feed, block, size))
        return false;
    return block->kind == BLOCK_DATA ? give(reader, block, BLOCK_DATA) : give_last(reader, block, block->kind);
}

static Source *next_last_line(Reader *reader) {
    if (reader->last_lines_given == 0)
        reader->last_lines = sweeps_last_lines(reader->sweeps);
    bool has_more = reader->last_lines_given < reader->last_lines.count;
    return has_more ? &reader->last_lines.items[reader->last_lines_given++] : NULL;
}

// Each source that is open is cut before the end is given.
static bool give_end(Reader *reader, Block *block) {
    block->source = reader->feed.source ? reader->feed.source : streams_cut_one(&reader->streams);
    feed_close(&reader->feed);
    if (block->source)
        return give(reader, block, BLOCK_CUT);
    block->source = reader->job->follow && reader->job->drain ? next_last_line(reader) : NULL;
    return give(reader, block, block->source ? BLOCK_SOURCE_END : BLOCK_END);
}

bool reader_next(Reader *reader, Block *block, size_t size) {
    notice_signals(reader);
    block->source = NULL;
    block->data = text_of("");
    block->claimed_size = 0;
    block->ends_source = block->is_decompressed = false;
    if (reader->flush_pending && !owes_input(reader)) {
        reader->flush_pending = false;
        return give(reader, block, BLOCK_FLUSH);
    }
    if (reader->last_lines_given > 0 || (reader->end_pending && !owes_input(reader)))
        return give_end(reader, block);
    bool has_current = reader->current < reader->sources->count;
    if ((!has_current || streams_owe_bytes(&reader->streams)) && streams_next(&reader->streams, block, size))
        return give(reader, block, block->kind);
    if (has_current)
        return next_of_current(reader, block, size);
    bool is_over = reader->job->follow ? streams_are_all_over(&reader->streams) : !files_are_behind(reader);
    return is_over && give_end(reader, block);
}

bool reader_work_ahead(Reader *reader) {
    return read_ahead_step(reader->ahead);
}

// Waits for any descriptor in `polled`, or a signal.
static void wait_for_input(Reader *reader, Instant until) {
    PollList *polled = &reader->polled;
    size_t inputs = polled->count;
    LIST_ADD(*polled, (struct pollfd){.fd = signals_fd(), .events = POLLIN});
    LIST_ADD(*polled, (struct pollfd){.fd = reader->watches_output ? STDOUT_FILENO : -1});
    Instant now = clock_read(reader->clock).steady;
    reader->empty_since = LESSER(reader->empty_since, now);
    poll(polled->items, polled->count, until == NEVER ? -1 : poll_timeout(until - now));
    if (polled->items[inputs].revents)
        signals_drain();
    if (polled->items[inputs + 1].revents)
        end_if_output_is_closed(reader);
}

static void wait_for_source(Reader *reader, const Source *source, Instant until) {
    LIST_ADD(reader->polled, (struct pollfd){.fd = source->fd, .events = POLLIN});
    // Input that came while the output was being written was no silence.
    if (reader->lacked_descriptor || poll(reader->polled.items, 1, 0) > 0)
        reader->empty_since = NEVER;
    else if (!reader->flush_pending && !reader->end_pending)
        wait_for_input(reader, until);
}

static bool begin_sweep(Reader *reader) {
    reader->in_sweep = sweeps_begin(reader->sweeps, &reader->sweep);
    return reader->in_sweep;
}

static void wait_between_sweeps(Reader *reader, Instant until) {
    streams_renew(&reader->streams);
    if (reader->in_sweep) {
        read_ahead_restart(reader->ahead);
        sweeps_end(reader->sweeps, &reader->sweep);
        reader->current = 0;
        reader->in_sweep = false;
        return;
    }
    bool has_caught_up = reader->in_backlog && !sweeps_are_behind(reader->sweeps);
    if (begin_sweep(reader) || has_caught_up || streams_are_behind(&reader->streams) ||
        streams_owe_bytes(&reader->streams))
        return;
    streams_add_to_poll(&reader->streams, &reader->polled);
    if (reader->polled.count > 0 && poll(reader->polled.items, reader->polled.count, 0) > 0) {
        reader->empty_since = NEVER;
        return;
    }
    LIST_ADD(reader->polled, (struct pollfd){.fd = sweeps_fd(reader->sweeps), .events = POLLIN});
    wait_for_input(reader, LESSER(until, sweeps_due(reader->sweeps)));
    if (!reader->job->follow)
        reader->empty_since = NEVER;
}

void reader_wait(Reader *reader, Block *block, Instant until) {
    reader->polled.count = 0;
    if (block->source)
        wait_for_source(reader, block->source, until);
    else
        wait_between_sweeps(reader, until);
    give(reader, block, BLOCK_TICK);
}
