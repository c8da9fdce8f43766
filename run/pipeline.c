// All threads are alike. Each takes a turn at the reader, prescans its block alone, and leaves it in the queue. Whoever
// finds the next block ready and the sequencer free runs the sequencer. So no thread waits for another while there is
// input, a block mostly stays with the core that has it in its cache, and one thread needs no special case.
// If the job has shards, each thread also folds the records of one of them between its blocks.
#include "run/pipeline.h"

#include "base/parallel.h"

#include <stdlib.h>

// A block and its items should fit in a core's own cache. All blocks together bound the memory for input.
enum { SMALLEST_BLOCK_SIZE = 4 << 10, MOST_TASKS = MOST_THREADS };

typedef struct {
    uint64_t sequence;
    uint64_t loads; // it is in use until the shards have folded so many
    size_t worker;  // the last to prescan it, whose core has it in its cache
    Block block;
    Prescan prescan;
} Task;

typedef struct {
    const Job *job;
    Reader *reader;
    Sequencer *sequencer;
    Shards *shards;
    pthread_mutex_t lock; // guards all below
    pthread_cond_t changed;
    bool reading, sequencing; // a thread has that role
    bool ended;               // no more blocks are to be read
    uint64_t read_count, done_count, released_count;
    Task *ready[MOST_TASKS];     // by sequence number, modulo the size
    Task *done[MOST_TASKS];      // likewise, until they are released
    Task *handed_on[MOST_TASKS]; // read by one thread for another to prescan, by their count modulo the size
    uint64_t handed_count, taken_count;
    Task tasks[MOST_TASKS];
    Task *spare[MOST_TASKS];
    size_t spare_count;
    size_t block_size;
    Expectation expectation;
    pthread_t threads[MOST_THREADS];
    size_t thread_count, most_threads; // besides the caller's
    size_t worker_count;
} Pipeline;

static void *work(void *context);

// Threads are started as input shows the need, so that a small job or a slow stream starts none.
static void consider_new_thread(Pipeline *pipeline, const Block *block) {
    bool is_large = block->data.size + block->claimed_size >= pipeline->block_size / 8;
    bool is_one_of_many = block->source->regular && pipeline->read_count > MOST_TASKS;
    if (pipeline->thread_count == pipeline->most_threads || !(is_large || is_one_of_many))
        return;
    if (thread_start(&pipeline->threads[pipeline->thread_count], work, pipeline))
        pipeline->thread_count++;
    else
        pipeline->most_threads = pipeline->thread_count;
}

// Waiting starts only when all that was read is done with. Then the deadline is up to date, no other thread is in the
// sequencer, and a slow sink does not pass for silence.
static void wait_for_input(Pipeline *pipeline, Block *block) {
    while (pipeline->done_count < pipeline->read_count)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    if (pipeline->ended)
        return;
    pthread_mutex_unlock(&pipeline->lock);
    reader_wait(pipeline->reader, block, sequencer_deadline(pipeline->sequencer));
    pthread_mutex_lock(&pipeline->lock);
}

// Called with the lock held, as are the next four functions.
static void release_folded_tasks(Pipeline *pipeline) {
    uint64_t folded = pipeline->shards ? shards_folded(pipeline->shards) : 0;
    for (; pipeline->released_count < pipeline->done_count; pipeline->released_count++) {
        Task *task = pipeline->done[pipeline->released_count % MOST_TASKS];
        if (task->loads > folded)
            break;
        pipeline->spare[pipeline->spare_count++] = task;
    }
    pthread_cond_broadcast(&pipeline->changed);
}

// False if it found nothing to do, and then it has held the lock throughout.
static bool fold_for_shard(Pipeline *pipeline, size_t worker) {
    Shard *shard = pipeline->shards ? shards_claim(pipeline->shards, worker) : NULL;
    if (!shard)
        return false;
    pthread_mutex_unlock(&pipeline->lock);
    shards_fold(pipeline->shards, shard);
    pthread_mutex_lock(&pipeline->lock);
    release_folded_tasks(pipeline);
    return true;
}

static bool has_block_or_turn(const Pipeline *pipeline) {
    return pipeline->ended || pipeline->taken_count < pipeline->handed_count ||
           (!pipeline->reading && pipeline->spare_count > 0);
}

static void wait_for_block_or_turn(Pipeline *pipeline) {
    for (bool may_work_ahead = true; !has_block_or_turn(pipeline);) {
        if (fold_for_shard(pipeline, ANY_WORKER)) {
            may_work_ahead = true;
        } else if (may_work_ahead) {
            pthread_mutex_unlock(&pipeline->lock);
            may_work_ahead = reader_work_ahead(pipeline->reader);
            pthread_mutex_lock(&pipeline->lock);
        } else {
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
            may_work_ahead = true;
        }
    }
}

// The one that the worker used last, if it has any, since writing to another core's cache is slow.
static Task *take_spare_task(Pipeline *pipeline, size_t worker) {
    size_t last = --pipeline->spare_count, at = last;
    while (at > 0 && pipeline->spare[at]->worker != worker)
        at--;
    Task *task = pipeline->spare[at];
    memmove(&pipeline->spare[at], &pipeline->spare[at + 1], (last - at) * sizeof(Task *));
    return task;
}

// NULL if the job has ended meanwhile.
static Task *read_block(Pipeline *pipeline, size_t worker) {
    Task *task = take_spare_task(pipeline, worker);
    Block *block = &task->block;
    size_t size = pipeline->block_size;
    pipeline->reading = true;
    pthread_mutex_unlock(&pipeline->lock);
    bool had_input = reader_next(pipeline->reader, block, size);
    pthread_mutex_lock(&pipeline->lock);
    if (!had_input)
        wait_for_input(pipeline, block);
    pipeline->reading = false;
    pthread_cond_broadcast(&pipeline->changed);
    if (pipeline->ended)
        return NULL;
    pipeline->ended = block->kind == BLOCK_END || (block->kind == BLOCK_FAILED && !block->source->listed);
    task->sequence = pipeline->read_count++;
    if (block->kind == BLOCK_DATA)
        consider_new_thread(pipeline, block);
    return task;
}

// A decoder's window lies in the cache of one core. So the thread that has decompressed a block goes on decompressing
// while it can, and leaves its blocks to the others.
static bool hand_on(Pipeline *pipeline, Task *task) {
    if (!task->block.is_decompressed || pipeline->thread_count == 0 || pipeline->spare_count == 0)
        return false;
    pipeline->handed_on[pipeline->handed_count++ % MOST_TASKS] = task;
    return true;
}

// The next block to prescan. NULL when there are no more.
static Task *next_task(Pipeline *pipeline, size_t worker) {
    wait_for_block_or_turn(pipeline);
    Task *task = NULL;
    if (!pipeline->ended && pipeline->taken_count == pipeline->handed_count) {
        while ((task = read_block(pipeline, worker)) && hand_on(pipeline, task)) {
        }
    }
    if (!task && pipeline->taken_count < pipeline->handed_count)
        task = pipeline->handed_on[pipeline->taken_count++ % MOST_TASKS];
    return task;
}

static void sequence_ready_tasks(Pipeline *pipeline) {
    if (pipeline->sequencing)
        return;
    pipeline->sequencing = true;
    for (Task *task; (task = pipeline->ready[pipeline->done_count % MOST_TASKS]);) {
        pthread_mutex_unlock(&pipeline->lock);
        if (pipeline->shards)
            shards_note_maker(pipeline->shards, task->worker);
        bool going_on = sequencer_take(pipeline->sequencer, &task->block, &task->prescan);
        task->loads = pipeline->shards ? shards_ship(pipeline->shards) : 0;
        pthread_mutex_lock(&pipeline->lock);
        pipeline->expectation = *sequencer_expectation(pipeline->sequencer);
        pipeline->ready[pipeline->done_count % MOST_TASKS] = NULL;
        pipeline->done[pipeline->done_count++ % MOST_TASKS] = task;
        pipeline->ended |= !going_on;
        release_folded_tasks(pipeline);
    }
    pipeline->sequencing = false;
}

// Very short lines make more items than a block may have, and what is left over falls to the sequencer alone.
static void adapt_block_size(Pipeline *pipeline, const Task *task) {
    size_t size = pipeline->block_size;
    if (task->prescan.overflowed)
        size = GREATER(task->prescan.end / 4 * 3, SMALLEST_BLOCK_SIZE);
    else if (task->block.data.size == size)
        size = LESSER(size + size / 128, USUAL_BLOCK_SIZE);
    if (!pipeline->job->block_size)
        pipeline->block_size = size;
}

static void *work(void *context) {
    Pipeline *pipeline = context;
    Extractor *extractor = extractor_new(pipeline->job);
    pthread_mutex_lock(&pipeline->lock);
    size_t worker = pipeline->worker_count++;
    for (Task *task; (task = next_task(pipeline, worker));) {
        task->worker = worker;
        Expectation expectation = pipeline->expectation;
        pthread_mutex_unlock(&pipeline->lock);
        block_load(&task->block);
        if (!pipeline->job->merge)
            prescan_block(&task->prescan, extractor, &task->block, 0, &expectation);
        pthread_mutex_lock(&pipeline->lock);
        adapt_block_size(pipeline, task);
        pipeline->ready[task->sequence % MOST_TASKS] = task;
        sequence_ready_tasks(pipeline);
        fold_for_shard(pipeline, worker);
    }
    pthread_mutex_unlock(&pipeline->lock);
    extractor_free(extractor);
    return NULL;
}

void pipeline_run(const Job *job, Reader *reader, Sequencer *sequencer) {
    Pipeline pipeline = {
        .job = job,
        .reader = reader,
        .sequencer = sequencer,
        .shards = sequencer_shards(sequencer),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .spare_count = LESSER(job->threads * 4, MOST_TASKS),
        .block_size = job->block_size ? job->block_size : USUAL_BLOCK_SIZE,
        .expectation = *sequencer_expectation(sequencer),
        .most_threads = job->threads - 1,
    };
    for (size_t i = 0; i < pipeline.spare_count; i++)
        pipeline.spare[i] = &pipeline.tasks[i];
    work(&pipeline);
    for (size_t i = 0; i < pipeline.thread_count; i++)
        pthread_join(pipeline.threads[i], NULL);
    // A job that has halted leaves records queued, and they lie in the tasks.
    if (pipeline.shards)
        shards_wait(pipeline.shards);
    for (size_t i = 0; i < MOST_TASKS; i++) {
        block_free(&pipeline.tasks[i].block);
        prescan_free(&pipeline.tasks[i].prescan);
    }
}
