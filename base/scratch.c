// Room is always reserved at the end of the file. What is given back becomes a hole, where the system can make one, and
// the file starts afresh whenever nothing in it is in use.
#include "base/scratch.h"

#include "base/io.h"
#include "base/message.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { SMALLEST_HOLE = 8 << 10 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int fd = -1;
static uint64_t end, in_use;

static _Noreturn void fail(const char *action) {
    fatal("%s: cannot %s what does not fit in memory: %s; set TMPDIR to a folder with room, or give more --memory",
          scratch_folder(), action, strerror(errno));
}

Extent scratch_reserve(uint64_t size) {
    pthread_mutex_lock(&lock);
    if (fd < 0 && (fd = open_scratch_file()) < 0)
        fail("make a file for");
    Extent extent = {end, size};
    end += size;
    in_use += size;
    pthread_mutex_unlock(&lock);
    return extent;
}

void scratch_give_back(Extent extent) {
    if (extent.size == 0)
        return;
#ifdef FALLOC_FL_PUNCH_HOLE
    if (extent.size >= SMALLEST_HOLE)
        fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)extent.offset, (off_t)extent.size);
#endif
    pthread_mutex_lock(&lock);
    in_use -= extent.size;
    if (in_use == 0 && ftruncate(fd, 0) == 0)
        end = 0;
    pthread_mutex_unlock(&lock);
}

bool scratch_is_in_use(void) {
    pthread_mutex_lock(&lock);
    bool is_in_use = in_use > 0;
    pthread_mutex_unlock(&lock);
    return is_in_use;
}

void scratch_write(uint64_t offset, Text data) {
    if (!write_at(fd, data.data, data.size, (off_t)offset))
        fail("write");
}

void scratch_read(uint64_t offset, void *data, size_t size) {
    errno = EIO; // for a file that ends too soon
    if (read_at(fd, data, size, (off_t)offset) != (ssize_t)size)
        fail("read back");
}

Extent scratch_put(Text data) {
    Extent extent = scratch_reserve(data.size);
    scratch_write(extent.offset, data);
    return extent;
}

// What a chunk has in front of it.
typedef struct {
    Pile below;
    uint64_t size;
} Link;

void pile_add(Pile *pile, Text chunk) {
    if (chunk.size == 0)
        return;
    Bytes linked = {0};
    bytes_append(&linked, &(Link){*pile, chunk.size}, sizeof(Link));
    bytes_append(&linked, chunk.data, chunk.size);
    pile->top = scratch_put(bytes_text(&linked)).offset + 1;
    bytes_free(&linked);
}

// Takes the latest chunk off a pile, and returns where that lies with its link. The file is not changed.
static Extent pop_chunk(Pile *pile) {
    Link link;
    uint64_t offset = pile->top - 1;
    scratch_read(offset, &link, sizeof link);
    *pile = link.below;
    return (Extent){offset, sizeof link + link.size};
}

PileReader pile_reader(const Pile *pile) {
    PileReader reader = {0};
    for (Pile rest = *pile; !pile_is_empty(&rest);)
        LIST_ADD(reader.chunks, pop_chunk(&rest));
    return reader;
}

Text pile_next(PileReader *reader) {
    if (reader->chunks.count == 0) {
        bytes_free(&reader->data);
        free(reader->chunks.items);
        *reader = (PileReader){0};
        return (Text){0};
    }
    Extent chunk = reader->chunks.items[--reader->chunks.count];
    size_t size = chunk.size - sizeof(Link);
    scratch_read(chunk.offset + sizeof(Link), bytes_reserve(&reader->data, size), size);
    return (Text){reader->data.data, size};
}

void pile_read(const Pile *pile, ChunkTaker *take, void *context) {
    PileReader reader = pile_reader(pile);
    for (Text chunk; (chunk = pile_next(&reader)).size > 0;)
        take(context, chunk);
}

void pile_free(Pile *pile) {
    while (!pile_is_empty(pile))
        scratch_give_back(pop_chunk(pile));
}
