#include "stream/marks.h"

#include "base/hash.h"

#include <stdlib.h>
#include <unistd.h>

// Marks of files that are gone are kept for a while, in case their content turns up under another name.
enum { MOST_MARKS_OF_GONE_FILES = 1000 };

Mark *marks_add(Marks *marks, Text name) {
    Mark *mark = allocate(sizeof *mark);
    *mark = (Mark){.name = text_copy(name.data, name.size), .position = FILE_START};
    LIST_ADD(*marks, mark);
    return mark;
}

void marks_free(Marks *marks) {
    for (size_t i = 0; i < marks->count; i++) {
        Mark *mark = marks->items[i];
        bytes_free(&mark->leftover);
        bytes_free(&mark->head);
        bytes_free(&mark->tail);
        bytes_free(&mark->first_line);
        free(mark->name);
        free(mark);
    }
    free(marks->items);
}

void marks_load(Marks *marks, Decoder *in) {
    for (size_t count = take_count(in); count > 0 && !in->failed; count--) {
        Mark *mark = marks_add(marks, take_text(in));
        mark->inode = take_unsigned(in);
        mark->seen = take_at_most(in, INT64_MAX);
        mark->head_hash = take_unsigned(in);
        mark->tail_hash = take_unsigned(in);
        mark->position.offset = take_at_most(in, mark->seen);
        mark->position.line = take_at_most(in, INT64_MAX);
        mark->position.array = (ArrayState)take_at_most(in, ARRAY_TAKES_EITHER);
        mark->position.array_broken = take_at_most(in, 1);
        mark->retired = take_at_most(in, 1);
        Text leftover = take_text(in);
        bytes_append(&mark->leftover, leftover.data, leftover.size);
    }
}

static void save_mark(Mark *mark, Bytes *out) {
    put_text(out, text_of(mark->name));
    put_unsigned(out, mark->inode);
    put_unsigned(out, mark->seen);
    put_unsigned(out, mark->head_hash);
    put_unsigned(out, mark->tail_hash);
    put_unsigned(out, mark->position.offset);
    put_unsigned(out, mark->position.line);
    put_unsigned(out, mark->position.array);
    put_unsigned(out, mark->position.array_broken);
    put_unsigned(out, mark->retired);
    put_text(out, bytes_text(&mark->leftover));
}

void marks_save(Marks *marks, Bytes *out) {
    Marks kept = {0};
    size_t gone_count = 0;
    for (size_t i = marks->count; i-- > 0;) {
        Mark *mark = marks->items[i];
        bool gone = !mark->matched && (mark->retired || access(mark->name, F_OK) != 0);
        if (!gone || (mark->seen > 0 && ++gone_count <= MOST_MARKS_OF_GONE_FILES))
            LIST_ADD(kept, mark);
    }
    put_unsigned(out, kept.count);
    while (kept.count > 0)
        save_mark(kept.items[--kept.count], out);
    free(kept.items);
}

// Reading starts again at `position`, which may be before `seen`; only what lies beyond that is new.
void mark_note_bytes(Mark *mark, Text bytes) {
    size_t known = LESSER(mark->rereading, bytes.size);
    mark->rereading -= known;
    bytes = (Text){bytes.data + known, bytes.size - known};
    mark->seen += bytes.size;
    bytes_append(&mark->head, bytes.data, LESSER(bytes.size, MARK_SAMPLE_SIZE - mark->head.size));
    size_t fresh = LESSER(bytes.size, MARK_SAMPLE_SIZE), old = LESSER(mark->tail.size, MARK_SAMPLE_SIZE - fresh);
    if (old > 0)
        memmove(mark->tail.data, mark->tail.data + mark->tail.size - old, old);
    mark->tail.size = old;
    bytes_append(&mark->tail, bytes.data + bytes.size - fresh, fresh);
    mark->head_hash = hash_stable(bytes_text(&mark->head));
    mark->tail_hash = hash_stable(bytes_text(&mark->tail));
}

bool makes_record(Text start, Text rest) {
    Bytes line = {0};
    Arena arena = {0};
    bytes_append(&line, start.data, start.size);
    bytes_append(&line, rest.data, rest.size);
    bool valid = value_parse(bytes_text(&line), &arena, &(Value){0});
    arena_free(&arena);
    bytes_free(&line);
    return valid;
}

void mark_resume(Mark *mark, Framer *framer) {
    framer_begin(framer, mark->position);
    Mark *before = mark->before;
    if (!before)
        return;
    Text start = bytes_text(&before->leftover), rest = bytes_text(&mark->first_line);
    mark_note_bytes(mark, rest);
    if (!makes_record(start, rest)) {
        framer_push(framer, rest);
        return;
    }
    framer_push(framer, start);
    framer_push(framer, rest);
    framer_begin(framer, (FramerPosition){.offset = mark->position.offset + rest.size, .line = 2});
    before->position.offset = before->seen;
    before->leftover.size = 0;
}
