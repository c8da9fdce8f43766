#include "input/content.h"

#include "base/hash.h"
#include "base/io.h"

#include <errno.h>
#include <unistd.h>

// Fewer zero bytes than this are the start of UTF-16 or UTF-32.
static const Text shortest_hole = LITERAL_TEXT("\0\0\0\0");

static void fail(Content *content, int error) {
    content->error = content->error ? content->error : error;
}

static void fill_from_plain_file(Walk *walk, uint64_t most) {
    uint64_t left = walk->content->stamp.size - LESSER(walk->offset, walk->content->stamp.size);
    size_t size = LESSER(LESSER(most, left), CHUNK_SIZE);
    char *room = bytes_reserve(&walk->chunk.bytes, size);
    ssize_t got = read_at(walk->fd, room, size, (off_t)walk->offset);
    if (got != (ssize_t)size)
        fail(walk->content, got < 0 ? errno : ESTALE);
    walk->unread = (Text){room, (size_t)GREATER(got, 0)};
}

static void fill_from_unpacker(Walk *walk) {
    if (unpack_is_over(walk->chunk.status))
        return;
    unpacker_fill(walk->unpacker, &walk->chunk);
    walk->unread = (Text){walk->chunk.bytes.data, walk->chunk.bytes.size};
    if (walk->chunk.status == UNPACK_FAILED)
        fail(walk->content, walk->chunk.error);
}

Text walk_next(Walk *walk, uint64_t most) {
    if (walk->unread.size == 0 && most > 0 && walk->fd >= 0)
        walk->unpacker ? fill_from_unpacker(walk) : fill_from_plain_file(walk, most);
    Text chunk = {walk->unread.data, LESSER(walk->unread.size, most)};
    walk->unread = (Text){chunk.data + chunk.size, walk->unread.size - chunk.size};
    walk->offset += chunk.size;
    return chunk;
}

Walk walk_begin(Content *content, uint64_t offset) {
    Walk walk = {.content = content, .unread = text_of("")};
    walk.fd = content->nameless ? position_share(content->nameless) : stamp_open(content->path, &content->stamp);
    const Compression *compression = walk.fd >= 0 && content->stamp.size > 0 ? compression_of_file(walk.fd, 0) : NULL;
    if (walk.fd < 0)
        fail(content, errno);
    if (compression)
        walk.unpacker = unpacker_of_file(compression, walk.fd, 0);
    else
        walk.offset = offset;
    while (walk_next(&walk, offset - walk.offset).size > 0) {
    }
    return walk;
}

void walk_end(Walk *walk) {
    if (walk->unpacker)
        unpacker_free(walk->unpacker);
    if (walk->fd >= 0)
        close(walk->fd);
    bytes_free(&walk->chunk.bytes);
}

Content content_held_by(const Position *position) {
    Content content = {.path = position->name, .nameless = position};
    if (!stamp_of_open_file(position->held, &content.stamp))
        fail(&content, errno);
    return content;
}

// An ordinary file that gives more or less than its size has just changed, and then its stamp has too.
static void examine_head(Content *content, int fd) {
    char head[SAMPLE_SIZE];
    size_t expected = LESSER(content->stamp.size, SAMPLE_SIZE);
    ssize_t got = read_at(fd, head, GREATER(expected, 1), 0);
    Stamp now;
    if (got < 0) {
        fail(content, errno);
    } else if ((size_t)got != expected && stamp_of_open_file(fd, &now) && stamp_is_unchanged(&now, &content->stamp)) {
        content->is_virtual = true;
    } else if ((size_t)got < expected) {
        fail(content, ESTALE);
    } else {
        checksum_add(&content->head, (Text){head, expected});
    }
}

bool content_examine(Content *content) {
    if (content->examined)
        return !content->error;
    content->examined = true;
    Walk walk = walk_begin(content, 0);
    if (!content->error)
        examine_head(content, walk.fd);
    if (!content->error && !content->is_virtual) {
        Text opening = walk_next(&walk, SAMPLE_SIZE);
        content->packed = walk.unpacker != NULL;
        content->has_hole = text_starts_with(opening, shortest_hole);
        digest_add(&content->opening, opening);
        if (!content->packed && !checksum_equal(content->head, content->opening.all))
            fail(content, ESTALE);
    }
    walk_end(&walk);
    return !content->error;
}

// Whether the bytes from `from` on bring that checksum to `to`.
static bool leads_to(Content *content, Checksum from, Checksum to) {
    if (from.size == 0 && to.size == content->opening.all.size)
        return checksum_equal(content->opening.all, to);
    if (from.size == to.size || (!content->packed && content->stamp.size < to.size))
        return checksum_equal(from, to);
    Walk walk = walk_begin(content, from.size);
    for (Text chunk; (chunk = walk_next(&walk, to.size - from.size)).size > 0;)
        checksum_add(&from, chunk);
    walk_end(&walk);
    return checksum_equal(from, to);
}

static bool has_sample(Content *content, uint64_t offset, size_t size, uint64_t hash) {
    Walk walk = walk_begin(content, offset);
    Bytes sample = {0};
    for (Text chunk; (chunk = walk_next(&walk, size - sample.size)).size > 0;)
        bytes_append(&sample, chunk.data, chunk.size);
    bool has = sample.size == size && hash_stable(bytes_text(&sample)) == hash;
    bytes_free(&sample);
    walk_end(&walk);
    return has;
}

static bool fits_old_samples(Content *content, Position *position) {
    OldSamples samples = position->samples;
    size_t size = LESSER(samples.size, SAMPLE_SIZE);
    if (!has_sample(content, 0, size, samples.head_hash) ||
        !has_sample(content, samples.size - size, size, samples.tail_hash))
        return false;
    Digest digest = {0};
    Walk walk = walk_begin(content, 0);
    for (Text chunk; (chunk = walk_next(&walk, samples.size - digest.all.size)).size > 0;)
        digest_add(&digest, chunk);
    walk_end(&walk);
    if (!content->error)
        position->digest = digest;
    return !content->error;
}

bool content_has_read(Content *content, Position *position, bool wholly) {
    const Digest *digest = &position->digest;
    if (!content_examine(content) || content->is_virtual)
        return false;
    if (digest->all.size < position->samples.size)
        return fits_old_samples(content, position);
    if (digest->line_count > 0 && content->opening.line_count > 0 && !digests_begin_alike(digest, &content->opening))
        return false;
    if (content->packed)
        return leads_to(content, (Checksum){0}, digest->all);
    Checksum checkpoint = digest_checkpoint(digest);
    return leads_to(content, checkpoint, digest->all) && (!wholly || leads_to(content, (Checksum){0}, checkpoint));
}

bool content_has_head(Content *content, const Position *position) {
    return content_examine(content) && (position->packed || leads_to(content, (Checksum){0}, position->head));
}

bool content_is_start_of(Content *start, Content *whole, Digest *digest) {
    if (!content_examine(start) || !content_examine(whole) || start->opening.all.size == 0 ||
        !leads_to(whole, (Checksum){0}, start->opening.all))
        return false;
    *digest = (Digest){0};
    Walk short_walk = walk_begin(start, 0), long_walk = walk_begin(whole, 0);
    bool alike = true;
    for (Text chunk; alike && (chunk = walk_next(&short_walk, CHUNK_SIZE)).size > 0;) {
        digest_add(digest, chunk);
        while (alike && chunk.size > 0) {
            Text other = walk_next(&long_walk, chunk.size);
            alike = other.size > 0 && text_starts_with(chunk, other);
            chunk = (Text){chunk.data + other.size, chunk.size - other.size};
        }
    }
    walk_end(&short_walk);
    walk_end(&long_walk);
    return alike;
}

Place content_after_hole(Content *content) {
    Place place = {.line = 1};
    Walk walk = walk_begin(content, 0);
    for (bool in_hole = true; in_hole;) {
        Text chunk = walk_next(&walk, CHUNK_SIZE), zeros = {chunk.data, 0};
        while (zeros.size < chunk.size && chunk.data[zeros.size] == '\0')
            zeros.size++;
        digest_add(&place.digest, zeros);
        in_hole = zeros.size > 0 && zeros.size == chunk.size;
    }
    walk_end(&walk);
    return place;
}

Place content_after_lines(Content *content, uint64_t size) {
    Place place = {.line = 1};
    Digest digest = {0};
    Walk walk = walk_begin(content, 0);
    for (Text chunk; (chunk = walk_next(&walk, size - digest.all.size)).size > 0;) {
        Text lines = chunk;
        while (lines.size > 0 && lines.data[lines.size - 1] != '\n')
            lines.size--;
        digest_add(&digest, lines);
        if (lines.size > 0)
            place = (Place){digest, place.line + text_count(lines, '\n')};
        digest_add(&digest, (Text){chunk.data + lines.size, chunk.size - lines.size});
    }
    walk_end(&walk);
    return place;
}
