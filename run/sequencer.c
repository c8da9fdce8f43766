// A block has two ways in. The framer knows where records truly begin, but is slow. A worker's items are ready, but
// rest on a guess. So the framer gets the bytes up to the next record that the worker found. If it is then between
// records, the guess was right, and the worker's items are used as far as their stretch goes. They take turns like that
// to the end of the block.
#include "run/sequencer.h"

#include "input/lookalike.h"
#include "input/tracking.h"
#include "report/progress.h"

#include <errno.h>
#include <stdlib.h>

enum {
    MOST_FRAMED_AT_ONCE = 4096, // bytes, so that items can take over in the middle of a long line
    MOST_RESCANS = 4,           // of a block whose expectation keeps changing; the framer then does the rest
};

struct Sequencer {
    const Job *job;
    Faults *faults;
    PathCheck *path_check;
    Fold *fold;
    Extractor *extractor;
    Expectation expectation;
    uint64_t bytes;
    Saver *saver;
    Source *tracked;     // the source with a position that has been begun and not ended, if any
    bool log_is_rotated; // the last of those was disturbed
    bool in_backlog;
    // Of the block in hand
    Source *source;
    uint64_t line; // of the record that the framer has found
    bool needed_form;
    size_t rescans;
};

static Framer *current_framer(const Sequencer *sequencer) {
    return framing_framer(sequencer->source->framing);
}

// Plain lines are the fastest form, but under these options a line that is valid JSON can still be text.
static InputForm plainest_form(const Job *job) {
    return job->prefixed || job->text_name ? FORM_PREFIXED : FORM_LINES;
}

static void update_expectation(Sequencer *sequencer) {
    Expectation *expectation = &sequencer->expectation;
    const PathCheck *check = sequencer->path_check;
    expectation->sought = path_check_is_sampling(check) ? NULL : path_check_sought(check);
    Text banner = sequencer->job->paths.prefix_slot != NO_SLOT ? framing_banner(sequencer->source->framing) : (Text){0};
    expectation->banner_size = banner.size;
    if (banner.size > 0)
        memcpy(expectation->banner, banner.data, banner.size);
}

// Items that were made for another form are still right, as far as they go.
static bool makes_same_items(const Expectation *a, const Expectation *b) {
    return a->sought == b->sought && text_equal((Text){a->banner, a->banner_size}, (Text){b->banner, b->banner_size});
}

static void fold_framed_items(void *context, const Items *items) {
    Sequencer *sequencer = context;
    fold_items(sequencer->fold, items, 0, items->bytes.size,
               (Location){sequencer->source->name, sequencer->line, NULL});
}

static void take_record(Sequencer *sequencer, const Frame *frame) {
    PathCheck *check = sequencer->path_check;
    sequencer->line = frame->line;
    if (sequencer->job->merge) {
        fold_partial_line(sequencer->fold, frame->text, (Location){sequencer->source->name, frame->line, NULL});
        return;
    }
    const Source *source = sequencer->source;
    Provenance provenance = {text_of(source_path(source)), framing_banner(source->framing), frame->prefix};
    WrittenRecord record = {frame->record, frame->text, &provenance};
    extract_record(sequencer->extractor, record, path_check_sought(check), fold_framed_items, sequencer);
    fold_end_record(sequencer->fold);
    if (path_check_is_sampling(check) && path_check_sample(check, frame->record))
        path_check_end_sample(check, fold_faults_in_order(sequencer->fold));
}

// The first thing in a file tells whether all of it is in some other notation.
static void take_bad(Sequencer *sequencer, const Frame *frame) {
    Faults *faults = fold_faults_in_order(sequencer->fold);
    const Source *source = sequencer->source;
    bool is_first = !source->has_frames && source->start.offset == 0 && frame->form != FORM_PREFIXED;
    const char *lookalike = is_first && !sequencer->job->merge ? lookalike_of(frame->bad.text) : NULL;
    if (lookalike)
        faults_other_notation(faults, source->name, &frame->bad, lookalike);
    else
        faults_bad(faults, source->name, &frame->bad);
}

static void take_frame(void *context, const Frame *frame) {
    Sequencer *sequencer = context;
    if (sequencer->faults->halted)
        return;
    if (frame->form != FORM_LINES) {
        sequencer->expectation.form = frame->form;
        sequencer->needed_form = true;
    }
    if (frame->kind == FRAME_RECORD)
        take_record(sequencer, frame);
    else if (frame->kind == FRAME_BAD)
        take_bad(sequencer, frame);
    else
        faults_halt(fold_faults_in_order(sequencer->fold), "%s: this is %s; put `%s` in front of aggr",
                    sequencer->source->name, frame->foreign.format, frame->foreign.converter);
    sequencer->source->has_frames = true;
}

// Gives the framer the bytes from `at` to `limit`, or to the next line end if that comes first. Returns where it
// stopped.
static size_t frame_some(Sequencer *sequencer, Text data, size_t at, size_t limit) {
    size_t most = LESSER(limit - at, MOST_FRAMED_AT_ONCE);
    bool has_lines = sequencer->expectation.form != FORM_OBJECTS && data.data[at] != '[';
    const char *line_end = memchr(data.data + at, '\n', has_lines ? limit - at : most);
    size_t size = line_end ? (size_t)(line_end + 1 - (data.data + at)) : most;
    framer_push(current_framer(sequencer), (Text){data.data + at, size});
    return at + size;
}

// Uses the worker's items from the record at `at` up to `end`, which is in the same stretch.
static void take_items(Sequencer *sequencer, const Block *block, Prescan *prescan, size_t at, size_t end) {
    const Stretch *stretch = &prescan->stretches.items[prescan->next_stretch];
    Text bytes = {block->data.data + at, end - at};
    size_t first_item = prescan->next_item;
    uint64_t line_ends;
    if (end == stretch->end) {
        line_ends =
            stretch->line_ends - text_count((Text){block->data.data + stretch->start, at - stretch->start}, '\n');
        prescan->next_item = stretch->items_end;
        prescan->next_stretch++;
    } else {
        line_ends = text_count(bytes, '\n');
        prescan_seek(prescan, block, end);
    }
    Location first = {sequencer->source->name, framer_position(current_framer(sequencer)).line, bytes.data};
    fold_lasting_items(sequencer->fold, &prescan->items, first_item, prescan->next_item, first);
    fold_end_record(sequencer->fold);
    sequencer->source->has_frames = true;
    framer_skip(current_framer(sequencer), bytes, line_ends);
}

// How far the worker's items hold from the record at `at`. The last piece of a line looked like a record to it.
static size_t end_of_trust(const Sequencer *sequencer, Text data, const Prescan *prescan, size_t at) {
    const Stretch *stretch = &prescan->stretches.items[prescan->next_stretch];
    Framing *framing = sequencer->source->framing;
    if (!framer_expects_record(current_framer(sequencer), stretch->in_array))
        return at;
    if (!framing_holds_pieces(framing))
        return stretch->end;
    bool has_lines = prescan->expected.form != FORM_OBJECTS;
    return has_lines ? at + framing_count_unawaited(framing, (Text){data.data + at, stretch->end - at}) : at;
}

// False if the prescan is of no use from here on.
static bool renew_prescan(Sequencer *sequencer, const Block *block, Prescan *prescan, size_t at) {
    update_expectation(sequencer);
    const Expectation *expectation = &sequencer->expectation;
    bool is_right = makes_same_items(expectation, &prescan->expected);
    bool is_outdated = !is_right || expectation->form != prescan->expected.form;
    if (at < prescan->end && (!is_outdated || sequencer->rescans == MOST_RESCANS))
        return is_right;
    sequencer->rescans += at < prescan->end;
    sequencer->needed_form |= prescan->needed_form;
    fold_release_items(sequencer->fold);
    prescan_block(prescan, sequencer->extractor, block, at, expectation);
    return true;
}

static size_t take_some(Sequencer *sequencer, const Block *block, Prescan *prescan, size_t at) {
    if (sequencer->job->merge || path_check_is_sampling(sequencer->path_check) ||
        !renew_prescan(sequencer, block, prescan, at))
        return frame_some(sequencer, block->data, at, block->data.size);
    size_t next = prescan_seek(prescan, block, at);
    if (next > at)
        return frame_some(sequencer, block->data, at, next);
    size_t end = end_of_trust(sequencer, block->data, prescan, at);
    if (end == at)
        return frame_some(sequencer, block->data, at, prescan_seek(prescan, block, at + 1));
    take_items(sequencer, block, prescan, at, end);
    return end;
}

static void lose_rest(Sequencer *sequencer, const char *why) {
    if (!sequencer->source->cut_short)
        faults_lost(fold_faults_in_order(sequencer->fold), sequencer->source->name,
                    framer_last_line(current_framer(sequencer)), why);
    sequencer->source->cut_short = true;
}

static void take_data(Sequencer *sequencer, const Block *block, Prescan *prescan) {
    sequencer->bytes += block->data.size;
    size_t at = block->source->position ? tracking_take(block->source, block->data, sequencer->job->max_record) : 0;
    sequencer->needed_form = false;
    sequencer->rescans = 0;
    while (at < block->data.size && !sequencer->faults->halted)
        at = take_some(sequencer, block, prescan, at);
    if (!sequencer->needed_form && !prescan->needed_form && prescan->stretches.count > 0)
        sequencer->expectation.form = plainest_form(sequencer->job);
    update_expectation(sequencer);
    if (block->data.size < block->claimed_size)
        lose_rest(sequencer, "the file shrank while it was read, so lines may have been missed");
}

static void turn_to_source(Sequencer *sequencer, Source *source) {
    sequencer->source = source;
    if (source->framing)
        return;
    const Job *job = sequencer->job;
    source->framing =
        framing_new((FramingRules){job->max_record, job->prefixed, job->text_name}, take_frame, sequencer);
    if (!source->position) {
        framer_begin(current_framer(sequencer), source->start);
        return;
    }
    // Once a file has been cut short by a rotation, the later ones of its log must wait for the rest of it.
    source->cut_short = source->is_disturbed = source->continues_log && sequencer->log_is_rotated;
    sequencer->tracked = source;
    tracking_begin(source);
}

// A signal leaves the rest of a file where it is, and the line that it cut with it. What was read from a pipe is gone.
static void end_source(Sequencer *sequencer, Source *source, BlockKind how) {
    bool cut = how == BLOCK_CUT;
    if (source->position) {
        bool is_part = cut || source->cut_short;
        tracking_end(source, how == BLOCK_DAMAGED && !source->is_disturbed ? EXTENT_UP_TO_DAMAGE
                             : is_part                                     ? EXTENT_PART
                                                                           : EXTENT_WHOLE);
        sequencer->log_is_rotated = source->is_disturbed;
        sequencer->tracked = NULL;
    } else if (!cut || !source->regular) {
        framing_finish(source->framing, cut || source->cut_short);
    }
    source_close(source);
}

// A FILE that was named is needed for the answer. One of the many in a folder is only left out.
static void fail_source(Sequencer *sequencer, const Block *block) {
    if (!block->source->listed) {
        faults_unreadable(fold_faults_in_order(sequencer->fold), block->source->name, block->error);
        return;
    }
    if (block->error == ESTALE && block->source->position)
        block->source->cut_short = block->source->is_disturbed = true;
    char *why = text_format("cannot read it: %s", strerror(block->error));
    lose_rest(sequencer, why);
    free(why);
    // After a range that could not be loaded, the reader still comes to the end of the file.
    if (block->claimed_size == 0)
        end_source(sequencer, block->source, block->kind);
}

static void end_input(Sequencer *sequencer) {
    if (path_check_sought(sequencer->path_check))
        path_check_conclude(sequencer->path_check, fold_faults_in_order(sequencer->fold));
    fold_end_input(sequencer->fold);
}

static void show_progress(const Sequencer *sequencer, const Block *block) {
    Totals totals = fold_totals(sequencer->fold);
    if (block->kind == BLOCK_END || totals.rows > 0) {
        progress_end();
        return;
    }
    Instant now = block->arrival.steady;
    size_t held = progress_is_due(now) ? windows_held(fold_windows(sequencer->fold)) : 0;
    progress_update(now, (Progress){.records = totals.records, .bytes = sequencer->bytes, .held_windows = held});
}

// No window closes by the time of its records while --follow knows of others that are still to be read.
static void advance(Sequencer *sequencer, const Block *block) {
    if (block->in_backlog && !sequencer->in_backlog)
        windows_begin_backlog(fold_windows(sequencer->fold));
    fold_advance(sequencer->fold, block->arrival, block->silence);
    if (!block->in_backlog && sequencer->in_backlog)
        windows_end_backlog(fold_windows(sequencer->fold), block->only_files);
    sequencer->in_backlog = block->in_backlog;
}

static uint64_t activity(const Sequencer *sequencer) {
    return sequencer->bytes + fold_totals(sequencer->fold).rows + sequencer->saver->state->positions->changes;
}

static Instant save_due(const Sequencer *sequencer) {
    return sequencer->saver ? saver_due(sequencer->saver, activity(sequencer)) : NEVER;
}

static void save_if_due(Sequencer *sequencer, const Block *block) {
    if (block->kind == BLOCK_END || sequencer->faults->halted || block->arrival.steady < save_due(sequencer))
        return;
    if (sequencer->tracked)
        tracking_note(sequencer->tracked);
    saver_save(sequencer->saver, activity(sequencer));
}

bool sequencer_take(Sequencer *sequencer, const Block *block, Prescan *prescan) {
    if (sequencer->faults->halted)
        return false;
    advance(sequencer, block);
    if (block->kind < BLOCK_TICK)
        turn_to_source(sequencer, block->source);
    switch (block->kind) {
    case BLOCK_DATA:
        if (!sequencer->source->cut_short)
            take_data(sequencer, block, prescan);
        break;
    case BLOCK_DAMAGED:
        lose_rest(sequencer, block->damage);
        end_source(sequencer, block->source, block->kind);
        break;
    case BLOCK_SOURCE_END:
    case BLOCK_CUT:
        end_source(sequencer, block->source, block->kind);
        break;
    case BLOCK_FAILED:
        fail_source(sequencer, block);
        break;
    case BLOCK_FLUSH:
        fold_flush_on_request(sequencer->fold);
        break;
    case BLOCK_END:
        end_input(sequencer);
        break;
    case BLOCK_TICK:
        break;
    }
    fold_write_out(sequencer->fold);
    show_progress(sequencer, block);
    save_if_due(sequencer, block);
    return !sequencer->faults->halted;
}

void sequencer_save_by(Sequencer *sequencer, Saver *saver) {
    sequencer->saver = saver;
}

const Expectation *sequencer_expectation(const Sequencer *sequencer) {
    return &sequencer->expectation;
}

Instant sequencer_deadline(const Sequencer *sequencer) {
    Instant for_windows = fold_deadline(sequencer->fold), for_progress = progress_due(),
            for_saving = save_due(sequencer);
    return LESSER(LESSER(for_windows, for_progress), for_saving);
}

Shards *sequencer_shards(const Sequencer *sequencer) {
    return fold_shards(sequencer->fold);
}

uint64_t sequencer_bytes(const Sequencer *sequencer) {
    return sequencer->bytes;
}

Sequencer *sequencer_new(const Job *job, Faults *faults, PathCheck *path_check, Fold *fold) {
    Sequencer *sequencer = allocate(sizeof *sequencer);
    *sequencer = (Sequencer){.job = job,
                             .faults = faults,
                             .path_check = path_check,
                             .fold = fold,
                             .expectation.form = plainest_form(job),
                             .extractor = extractor_new(job)};
    return sequencer;
}

void sequencer_free(Sequencer *sequencer) {
    extractor_free(sequencer->extractor);
    free(sequencer);
}
