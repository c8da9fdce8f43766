// All threads are alike. Each takes a turn at the reader, extracts its block alone, and leaves it in the queue; whoever
// finds the next block ready and nobody folding does the folding. No thread waits for another while there is input,
// a block is mostly folded by the core that has it in its cache, and one thread needs no special case.
#include "stream/pipeline.h"

#include <pthread.h>
#include <stdlib.h>

// A block and its items should fit in a core's own cache. All blocks together bound the memory for input.
enum {
    USUAL_BLOCK_SIZE = 192 << 10,
    SMALLEST_BLOCK_SIZE = 4 << 10,
    MOST_BLOCKS = MOST_THREADS,
    THREAD_STACK_SIZE = 4 << 20
};

typedef struct {
    const Job *job;
    Reader *reader;
    Fold *fold;
    pthread_mutex_t lock; // guards all below
    pthread_cond_t changed;
    bool reading, folding; // a thread has that role
    bool ended;            // no more blocks are to be read
    uint64_t read_count, folded_count;
    Block *ready[MOST_BLOCKS]; // by sequence number, modulo the size
    Block blocks[MOST_BLOCKS];
    Block *spare[MOST_BLOCKS];
    size_t spare_count;
    size_t block_size;
    pthread_t threads[MOST_THREADS];
    size_t thread_count, most_threads; // besides the caller's
} Pipeline;

static void *work(void *context);

// Threads are started as input shows the need, so that a small job or a slow stream starts none.
static void consider_new_thread(Pipeline *pipeline, const Block *block) {
    if (pipeline->thread_count == pipeline->most_threads ||
        block->data.size + block->claimed_size < pipeline->block_size / 8)
        return;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    if (pthread_create(&pipeline->threads[pipeline->thread_count], &attributes, work, pipeline) == 0)
        pipeline->thread_count++;
    else
        pipeline->most_threads = pipeline->thread_count;
    pthread_attr_destroy(&attributes);
}

// Waiting starts only when all that was read is folded: then the deadline is up to date, nothing else touches the
// fold, and a slow sink does not pass for silence.
static void wait_for_input(Pipeline *pipeline, Block *block) {
    while (pipeline->folded_count < pipeline->read_count)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    if (pipeline->ended)
        return;
    pthread_mutex_unlock(&pipeline->lock);
    reader_wait(pipeline->reader, block, fold_deadline(pipeline->fold));
    pthread_mutex_lock(&pipeline->lock);
}

// Called with the lock held, as is fold_ready_blocks. NULL when there are no more blocks.
static Block *read_block(Pipeline *pipeline, uint64_t *sequence) {
    while (!pipeline->ended && (pipeline->reading || pipeline->spare_count == 0))
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    if (pipeline->ended)
        return NULL;
    Block *block = pipeline->spare[--pipeline->spare_count];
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
    pipeline->ended = block->kind == BLOCK_END || block->kind == BLOCK_FAILED;
    *sequence = pipeline->read_count++;
    if (block->kind == BLOCK_DATA)
        consider_new_thread(pipeline, block);
    return block;
}

static void fold_ready_blocks(Pipeline *pipeline) {
    if (pipeline->folding)
        return;
    pipeline->folding = true;
    for (Block *block; (block = pipeline->ready[pipeline->folded_count % MOST_BLOCKS]);) {
        pthread_mutex_unlock(&pipeline->lock);
        bool going_on = fold_block(pipeline->fold, block);
        pthread_mutex_lock(&pipeline->lock);
        pipeline->ready[pipeline->folded_count++ % MOST_BLOCKS] = NULL;
        pipeline->spare[pipeline->spare_count++] = block;
        pipeline->ended |= !going_on;
        pthread_cond_broadcast(&pipeline->changed);
    }
    pipeline->folding = false;
}

// Whether its first bytes start a line is not known here, so its first line is always left to the fold.
static void extract_block(const Job *job, Extractor *extractor, Block *block) {
    block_load(block);
    Text data = block->data;
    const char *first_end = job->merge ? NULL : memchr(data.data, '\n', data.size);
    block->lines_start = first_end ? (size_t)(first_end + 1 - data.data) : data.size;
    block->lines_end = data.size;
    while (block->lines_end > block->lines_start && data.data[block->lines_end - 1] != '\n')
        block->lines_end--;
    Text lines = {data.data + block->lines_start, block->lines_end - block->lines_start};
    block->extracted_end = block->lines_start + extract_lines(extractor, lines, &block->items);
}

// Very short lines make more items than a block may have, and what is left over falls to the fold alone.
static void adapt_block_size(Pipeline *pipeline, const Block *block) {
    size_t size = pipeline->block_size;
    if (block->extracted_end < block->lines_end)
        size = GREATER(block->extracted_end / 4 * 3, SMALLEST_BLOCK_SIZE);
    else if (block->data.size == size)
        size = LESSER(size + size / 128, USUAL_BLOCK_SIZE);
    if (!pipeline->job->block_size)
        pipeline->block_size = size;
}

static void *work(void *context) {
    Pipeline *pipeline = context;
    Extractor *extractor = extractor_new(pipeline->job);
    pthread_mutex_lock(&pipeline->lock);
    uint64_t sequence;
    for (Block *block; (block = read_block(pipeline, &sequence));) {
        pthread_mutex_unlock(&pipeline->lock);
        extract_block(pipeline->job, extractor, block);
        pthread_mutex_lock(&pipeline->lock);
        adapt_block_size(pipeline, block);
        pipeline->ready[sequence % MOST_BLOCKS] = block;
        fold_ready_blocks(pipeline);
    }
    pthread_mutex_unlock(&pipeline->lock);
    extractor_free(extractor);
    return NULL;
}

void pipeline_run(const Job *job, Reader *reader, Fold *fold) {
    Pipeline pipeline = {
        .job = job,
        .reader = reader,
        .fold = fold,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .spare_count = LESSER(job->threads * 4, MOST_BLOCKS),
        .block_size = job->block_size ? job->block_size : USUAL_BLOCK_SIZE,
        .most_threads = job->threads - 1,
    };
    for (size_t i = 0; i < pipeline.spare_count; i++)
        pipeline.spare[i] = &pipeline.blocks[i];
    work(&pipeline);
    for (size_t i = 0; i < pipeline.thread_count; i++)
        pthread_join(pipeline.threads[i], NULL);
    for (size_t i = 0; i < MOST_BLOCKS; i++) {
        bytes_free(&pipeline.blocks[i].storage);
        items_free(&pipeline.blocks[i].items);
    }
}
