// The queue is the spool. An entry is the row's key, its size in hexadecimal digits, the row and a line end. The sender
// takes an entry only when it has been delivered or is in the dead letter, so at each moment a row is in one of the
// three places. Without a state an entry is committed as soon as it is added.
#include "sink/delivery.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/message.h"
#include "base/signals.h"
#include "sink/carrier.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    KEY_SIZE = 36,
    SIZE_DIGITS = 16,
    HEAD_SIZE = KEY_SIZE + SIZE_DIGITS,
    MOST_WAITING = 1 << 30,        // bytes; past this, reading waits for the receiver
    MOST_IN_STATE_FILE = 16 << 20, // more stay in the spool's file, since a state is made in memory
};

#define LONGEST_RETRY_AFTER (3600 * SECOND)
// How long a signal leaves for starting deliveries, where a state can keep the rest.
#define GRACE (3 * SECOND)

typedef struct {
    char key[KEY_SIZE + 1];
    Bytes row;
    uint64_t end; // its position in the spool
} Entry;

typedef struct {
    Destination base;
    DestinationSetup setup;
    uint64_t key_seed, rows_keyed; // both are part of the state
    Bytes entry;                   // being added
    pthread_t sender;
    bool sender_runs;

    // The sender's own
    const CarrierType *carrier_type;
    void *carrier;
    Instant not_before; // when the receiver may be asked again, on the monotonic clock
    Instant grace_ends; // 0 until a signal is noticed

    atomic_bool is_trying; // the receiver has been given the first entry, and its answer is not yet noted

    pthread_mutex_t lock; // guards the spool, and all below
    pthread_cond_t changed;
    bool closing;    // no more entries will be committed
    bool left_rest;  // the sender has stopped, leaving the waiting rows to the next run
    uint64_t tries;  // that the first entry has failed
    Bytes last_text; // of the answer to the last of them
} Queue;

// A UUID. It follows from the state and the row, so a run that starts again from a copy of the state gives the same
// keys to the same rows, but never to others.
static void write_key(Queue *queue, Text row, Bytes *out) {
    uint64_t parts[] = {queue->key_seed, queue->rows_keyed++, hash_stable(row)};
    XXH128_hash_t hash = XXH3_128bits(parts, sizeof parts);
    uint64_t high = hash.high64, low = hash.low64;
    bytes_format(out, "%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64, high >> 32,
                 high >> 16 & 0xFFFF, high & 0xFFF, 0x8000 | low >> 50, low & 0xFFFFFFFFFFFF);
}

static void read_entry(const Queue *queue, uint64_t position, Entry *entry) {
    const Spool *spool = &queue->base.spool;
    bytes_clear(&entry->row);
    spool_read(spool, position, HEAD_SIZE, &entry->row);
    Text head = bytes_text(&entry->row);
    bool is_whole = head.size == HEAD_SIZE && strspn(head.data, "0123456789abcdef-") == HEAD_SIZE;
    uint64_t size = is_whole ? strtoull(head.data + KEY_SIZE, NULL, 16) : 0;
    if (!is_whole || size >= spool_end(spool) - position - HEAD_SIZE)
        fatal("%s: the waiting rows are damaged; restore the file, or remove it to give them up",
              spool->path ? spool->path : "TMPDIR");
    snprintf(entry->key, sizeof entry->key, "%.*s", KEY_SIZE, head.data);
    entry->row.size = 0;
    spool_read(spool, position + HEAD_SIZE, size, &entry->row);
    entry->end = position + HEAD_SIZE + size + 1;
}

// Called with the lock held. `cause` is why the row has no more tries, if that is not its last answer.
static void give_up(Queue *queue, Entry *entry, const char *cause) {
    Bytes message = {0};
    const char *answer = queue->tries ? bytes_text(&queue->last_text).data : NULL;
    bytes_append_string(&message, "a row was not delivered");
    if (answer)
        bytes_format(&message, " in %" PRIu64 " %s: %s", queue->tries, queue->tries == 1 ? "try" : "tries", answer);
    if (cause)
        bytes_format(&message, "%s %s", answer ? "; then" : ":", cause);
    Undelivered details = {.key = entry->key,
                           .tries = queue->tries,
                           .answer = answer,
                           .more_follow = cause && entry->end < spool_end(&queue->base.spool)};
    queue->setup.on_failure(queue->setup.context, &(Failure){.kind = FAILURE_DELIVERY,
                                                             .message = bytes_text(&message).data,
                                                             .json = bytes_text(&entry->row),
                                                             .undelivered = &details});
    bytes_free(&message);
}

// aggr dies when this returns. The lock is kept, so that nothing is sent or added in between.
static void give_up_all(void *context) {
    Queue *queue = context;
    Spool *spool = &queue->base.spool;
    const Job *job = queue->setup.job;
    pthread_mutex_lock(&queue->lock);
    // Rows that a state holds are safer there than on standard error.
    bool is_kept = job->state && (!job->dead_letter || queue->left_rest);
    Entry entry = {.end = is_kept ? spool->committed : spool->taken};
    while (entry.end < spool_end(spool)) {
        bool is_first = entry.end == spool->taken;
        if (!is_first)
            queue->tries = 0;
        read_entry(queue, entry.end, &entry);
        give_up(queue, &entry,
                is_first && queue->is_trying ? "a second signal ended aggr during a try, so the receiver may have it"
                                             : "a second signal ended aggr");
    }
    if (!is_kept)
        spool_take(spool, entry.end);
    bytes_free(&entry.row);
}

static bool should_leave_to_next_run(Queue *queue, bool has_failed) {
    if (!queue->setup.job->state || !signals_ending())
        return false;
    Instant now = clock_monotonic();
    if (!queue->grace_ends)
        queue->grace_ends = now + GRACE;
    return has_failed || now < queue->not_before || now >= queue->grace_ends;
}

static void note_failed_try(Queue *queue, Answer *answer) {
    pthread_mutex_lock(&queue->lock);
    queue->is_trying = false;
    queue->tries++;
    bytes_free(&queue->last_text);
    queue->last_text = answer->text;
    pthread_mutex_unlock(&queue->lock);
    queue->not_before = clock_monotonic() + LESSER(answer->retry_after, LONGEST_RETRY_AFTER);
}

// OUTCOME_TRY_AGAIN means that it is for the next run to try.
static Outcome deliver(Queue *queue, Entry *entry) {
    const Job *job = queue->setup.job;
    Instant pause = job->backoff;
    for (uint64_t failures = 0;; failures++) {
        signals_sleep(queue->not_before - clock_monotonic());
        if (should_leave_to_next_run(queue, failures > 0))
            return OUTCOME_TRY_AGAIN;
        Answer answer = {0};
        queue->is_trying = true;
        Outcome outcome =
            queue->carrier_type->send(queue->carrier, (Parcel){bytes_text(&entry->row), entry->key}, &answer);
        if (outcome == OUTCOME_DELIVERED)
            return outcome;
        note_failed_try(queue, &answer);
        if (outcome == OUTCOME_HOPELESS || failures == job->retries || (signals_ending() && !job->state))
            return OUTCOME_HOPELESS;
        Instant pause_ends = clock_monotonic() + pause;
        queue->not_before = GREATER(queue->not_before, pause_ends);
        pause = LESSER(2 * pause, NEVER);
    }
}

static bool has_work(const Queue *queue) {
    return queue->base.spool.taken < queue->base.spool.committed && !queue->left_rest;
}

static void *send_rows(void *context) {
    Queue *queue = context;
    Spool *spool = &queue->base.spool;
    Entry entry = {0};
    pthread_mutex_lock(&queue->lock);
    while (has_work(queue) || !queue->closing) {
        if (!has_work(queue)) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        read_entry(queue, spool->taken, &entry);
        pthread_mutex_unlock(&queue->lock);
        Outcome outcome = deliver(queue, &entry);
        pthread_mutex_lock(&queue->lock);
        if (outcome == OUTCOME_HOPELESS)
            give_up(queue, &entry, NULL);
        queue->base.undelivered -= outcome == OUTCOME_DELIVERED;
        queue->left_rest = outcome == OUTCOME_TRY_AGAIN;
        if (!queue->left_rest)
            spool_take(spool, entry.end);
        queue->is_trying = false;
        queue->tries = 0;
        pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
    bytes_free(&entry.row);
    return NULL;
}

static void start_sender(Queue *queue) {
    int error = pthread_create(&queue->sender, NULL, send_rows, queue);
    if (error)
        fatal("cannot start a thread for the deliveries: %s", strerror(error));
    queue->sender_runs = true;
    signals_set_last_words(give_up_all, queue);
}

// Called with the lock held. A signal ends the wait, since the open buffers must then be flushed or saved even if the
// receiver hangs. It cannot wake a thread from this wait, which is therefore taken in short turns.
static void wait_until_at_most(Queue *queue, uint64_t bytes) {
    while (has_work(queue) && spool_waiting(&queue->base.spool) > bytes && !signals_ending()) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        Instant until = now.tv_sec * SECOND + now.tv_nsec + 100 * MILLISECOND;
        pthread_cond_timedwait(&queue->changed, &queue->lock,
                               &(struct timespec){(time_t)(until / SECOND), (long)(until % SECOND)});
    }
}

static void delivery_line(Destination *destination, Text row) {
    Queue *queue = (Queue *)destination;
    Spool *spool = &destination->spool;
    bytes_clear(&queue->entry);
    write_key(queue, row, &queue->entry);
    bytes_format(&queue->entry, "%0*zx", SIZE_DIGITS, row.size);
    bytes_append(&queue->entry, row.data, row.size);
    destination->undelivered++;
    pthread_mutex_lock(&queue->lock);
    bool has_room = true;
    if (queue->setup.job->state) {
        spool_add_line(spool, bytes_text(&queue->entry));
    } else {
        has_room = spool_try_add_line(spool, bytes_text(&queue->entry));
        spool->committed = spool_end(spool);
        pthread_cond_broadcast(&queue->changed);
    }
    wait_until_at_most(queue, has_room ? MOST_WAITING : 0);
    pthread_mutex_unlock(&queue->lock);
}

static void delivery_settle(Destination *destination) {
    Queue *queue = (Queue *)destination;
    const Job *job = queue->setup.job;
    if (queue->setup.live || (job->windows != WINDOWS_NONE && !job->time))
        return;
    pthread_mutex_lock(&queue->lock);
    wait_until_at_most(queue, 0);
    pthread_mutex_unlock(&queue->lock);
}

static bool fits_in_state_file(const Queue *queue) {
    return !queue->sender_runs && queue->left_rest && spool_waiting(&queue->base.spool) <= MOST_IN_STATE_FILE;
}

static bool delivery_finish(Destination *destination) {
    Queue *queue = (Queue *)destination;
    if (!queue->sender_runs)
        return false;
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->sender, NULL);
    signals_set_last_words(NULL, NULL);
    queue->sender_runs = false;
    if (queue->left_rest && !queue->setup.job->quiet)
        report("%s: rows that are not yet delivered wait there for the next run",
               fits_in_state_file(queue) ? queue->setup.job->state : destination->spool.path);
    return fits_in_state_file(queue);
}

static SaveNeed delivery_save_need(Destination *destination) {
    Queue *queue = (Queue *)destination;
    pthread_mutex_lock(&queue->lock);
    bool holds_rows = destination->spool.committed < spool_end(&destination->spool);
    pthread_mutex_unlock(&queue->lock);
    return holds_rows ? SAVE_SOON : SAVE_ANY_TIME;
}

static void delivery_save(Destination *destination, Bytes *out) {
    Queue *queue = (Queue *)destination;
    pthread_mutex_lock(&queue->lock);
    spool_save(&destination->spool, fits_in_state_file(queue), out);
    pthread_mutex_unlock(&queue->lock);
    Bytes memo = {0};
    put_unsigned(&memo, queue->key_seed);
    put_unsigned(&memo, queue->rows_keyed);
    put_text(out, bytes_text(&memo));
    bytes_free(&memo);
}

static void delivery_commit(Destination *destination) {
    Queue *queue = (Queue *)destination;
    pthread_mutex_lock(&queue->lock);
    destination->spool.committed = spool_end(&destination->spool);
    if (fits_in_state_file(queue))
        spool_take(&destination->spool, destination->spool.committed);
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

static void delivery_resume(Destination *destination, Text memo, Faults *faults) {
    (void)faults;
    Queue *queue = (Queue *)destination;
    if (memo.size) {
        Decoder in = {.next = memo.data, .end = memo.data + memo.size};
        queue->key_seed = take_unsigned(&in);
        queue->rows_keyed = take_unsigned(&in);
    }
    start_sender(queue);
}

static bool delivery_is_chosen_by(const Job *job) {
    return job->exec || job->post;
}

static Destination *delivery_open(const DestinationSetup *setup) {
    Queue *queue = allocate(sizeof *queue);
    *queue = (Queue){.base.screen = -1,
                     .setup = *setup,
                     .key_seed = random_number(),
                     .carrier_type = setup->job->post ? &post_carrier : &exec_carrier,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER};
    queue->carrier = queue->carrier_type->open(setup->job);
    if (!setup->job->state)
        start_sender(queue);
    return &queue->base;
}

static void delivery_close(Destination *destination) {
    Queue *queue = (Queue *)destination;
    delivery_finish(destination);
    queue->carrier_type->close(queue->carrier);
    bytes_free(&queue->entry);
    bytes_free(&queue->last_text);
}

const DestinationType delivery_destination = {
    .is_chosen_by = delivery_is_chosen_by,
    .open = delivery_open,
    .line = delivery_line,
    .settle = delivery_settle,
    .finish = delivery_finish,
    .close = delivery_close,
    .spool_use = SPOOL_FOR_DELIVERY,
    .save_need = delivery_save_need,
    .save = delivery_save,
    .commit = delivery_commit,
    .resume = delivery_resume,
};
