#include "input/block.h"

#include "base/io.h"
#include "input/positions.h"

#include <errno.h>
#include <stdlib.h>

enum { PAGE = 4096 };

// The kernel copies several times as fast when both sides start at the same place in a page (0.06 s against
// over 0.2 s for 430 MB on a Zen 3), and its side starts where the offset says.
char *block_make_room(Block *block, off_t offset, size_t size) {
    block->storage.size = 0;
    char *room = bytes_reserve(&block->storage, size + PAGE);
    room += ((uintptr_t)offset - (uintptr_t)room) % PAGE;
    block->data.data = room;
    return room;
}

// A log that was truncated and has grown again has other lines at the same offset, but then it has another head too.
static bool is_as_inspected(const Block *block) {
    Checksum inspected = block->source->position->head, found = {0};
    char head[SAMPLE_SIZE];
    ssize_t got = read_at(block->fd, head, inspected.size, 0);
    checksum_add(&found, (Text){head, (size_t)GREATER(got, 0)});
    return block->data.size == block->claimed_size && checksum_equal(found, inspected);
}

// A file in /sys claims a whole page, however little it has.
static bool only_claims_more(const Block *block) {
    struct stat status;
    return fstat(block->fd, &status) == 0 && status.st_blocks == 0 &&
           status.st_size >= block->claimed_offset + (off_t)block->claimed_size;
}

static void load_claimed_range(Block *block) {
    char *room = block_make_room(block, block->claimed_offset, block->claimed_size);
    ssize_t got = read_at(block->fd, room, block->claimed_size, block->claimed_offset);
    block->data.size = (size_t)GREATER(got, 0);
    block->error = got < 0 ? errno : block->source->position && !is_as_inspected(block) ? ESTALE : 0;
    block->kind = block->error ? BLOCK_FAILED : BLOCK_DATA;
    if (block->error)
        block->data.size = 0;
    else if (block->data.size < block->claimed_size && only_claims_more(block))
        block->claimed_size = block->data.size;
}

void block_load(Block *block) {
    if (block->claimed_size > 0)
        load_claimed_range(block);
    if (block->data.size > 0)
        ((char *)block->data.data)[block->data.size] = '\0';
}

void block_free(Block *block) {
    bytes_free(&block->storage);
    free(block->damage);
}
