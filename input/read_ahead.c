#include "input/read_ahead.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { MOST_FILES = 16, MOST_CHUNKS = 32 };

typedef struct {
    HeadStart start;
    bool busy, finished;
} Upcoming;

struct ReadAhead {
    Sources *sources;
    size_t reach;         // in files
    pthread_mutex_t lock; // guards all below
    pthread_cond_t chunk_made;
    bool enabled;
    size_t first;                  // the first source that the reader has not come to
    Upcoming upcoming[MOST_FILES]; // by the number of the source, modulo the size
    size_t chunk_count;            // made or being made
    LIST(Bytes) spare_memory;
};

ReadAhead *read_ahead_new(Sources *sources, size_t threads) {
    // Each file holds a descriptor, and most of a low limit on those must be left for other uses.
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    size_t reach = LESSER(2 * (threads - 1), MOST_FILES);
    ReadAhead *ahead = allocate(sizeof *ahead);
    *ahead = (ReadAhead){.sources = sources,
                         .reach = LESSER(reach, descriptors.rlim_cur / 32),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .chunk_made = PTHREAD_COND_INITIALIZER};
    return ahead;
}

void head_start_free(HeadStart *start) {
    if (start->unpacker)
        unpacker_free(start->unpacker);
    for (size_t i = 0; i < start->chunks.count; i++)
        bytes_free(&start->chunks.items[i].bytes);
    free(start->chunks.items);
    *start = (HeadStart){0};
}

void read_ahead_free(ReadAhead *ahead) {
    for (size_t i = 0; i < MOST_FILES; i++)
        head_start_free(&ahead->upcoming[i].start);
    for (size_t i = 0; i < ahead->spare_memory.count; i++)
        bytes_free(&ahead->spare_memory.items[i]);
    free(ahead->spare_memory.items);
    free(ahead);
}

// The earliest source that could do with a chunk, or SIZE_MAX.
static size_t choose_source(const ReadAhead *ahead) {
    if (!ahead->enabled || ahead->chunk_count == MOST_CHUNKS)
        return SIZE_MAX;
    for (size_t i = ahead->first; i < LESSER(ahead->first + ahead->reach, ahead->sources->count); i++) {
        if (!ahead->upcoming[i % MOST_FILES].busy && !ahead->upcoming[i % MOST_FILES].finished)
            return i;
    }
    return SIZE_MAX;
}

// NULL unless it is a compressed file. Any trouble is left for the reader to meet again.
static Unpacker *open_unpacker(Source *source) {
    if (!source->path || !source->regular || source->ending || !source_open(source))
        return NULL;
    const Compression *compression = compression_of_file(source->fd, 0);
    return compression ? unpacker_of_file(compression, source->fd, 0) : NULL;
}

static void make_chunk(ReadAhead *ahead, size_t source) {
    Upcoming *upcoming = &ahead->upcoming[source % MOST_FILES];
    HeadStart *start = &upcoming->start;
    Chunk chunk = {.bytes =
                       ahead->spare_memory.count ? ahead->spare_memory.items[--ahead->spare_memory.count] : (Bytes){0}};
    upcoming->busy = true;
    ahead->chunk_count++;
    pthread_mutex_unlock(&ahead->lock);
    if (start->unpacker || (start->unpacker = open_unpacker(&ahead->sources->items[source]))) {
        unpacker_fill(start->unpacker, &chunk);
        LIST_ADD(start->chunks, chunk);
    } else {
        bytes_free(&chunk.bytes);
    }
    pthread_mutex_lock(&ahead->lock);
    ahead->chunk_count -= !start->unpacker;
    upcoming->busy = false;
    upcoming->finished = !start->unpacker || unpack_is_over(chunk.status);
    pthread_cond_signal(&ahead->chunk_made);
}

bool read_ahead_step(ReadAhead *ahead) {
    pthread_mutex_lock(&ahead->lock);
    size_t source = choose_source(ahead);
    if (source != SIZE_MAX)
        make_chunk(ahead, source);
    pthread_mutex_unlock(&ahead->lock);
    return source != SIZE_MAX;
}

HeadStart read_ahead_take(ReadAhead *ahead, size_t source) {
    Upcoming *upcoming = &ahead->upcoming[source % MOST_FILES];
    pthread_mutex_lock(&ahead->lock);
    // No further chunk of it may be begun while this waits.
    bool enabled = ahead->enabled;
    ahead->enabled = false;
    while (upcoming->busy)
        pthread_cond_wait(&ahead->chunk_made, &ahead->lock);
    HeadStart start = upcoming->start;
    *upcoming = (Upcoming){0};
    ahead->chunk_count -= start.chunks.count;
    ahead->first = source + 1;
    ahead->enabled = enabled;
    pthread_mutex_unlock(&ahead->lock);
    return start;
}

void read_ahead_restart(ReadAhead *ahead) {
    pthread_mutex_lock(&ahead->lock);
    ahead->enabled = false;
    ahead->first = 0;
    pthread_mutex_unlock(&ahead->lock);
}

void read_ahead_enable(ReadAhead *ahead, bool enabled) {
    pthread_mutex_lock(&ahead->lock);
    ahead->enabled = enabled;
    pthread_mutex_unlock(&ahead->lock);
}

void read_ahead_recycle(ReadAhead *ahead, Bytes memory) {
    pthread_mutex_lock(&ahead->lock);
    if (ahead->spare_memory.count < MOST_CHUNKS)
        LIST_ADD(ahead->spare_memory, memory);
    else
        bytes_free(&memory);
    pthread_mutex_unlock(&ahead->lock);
}
