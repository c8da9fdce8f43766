#include "window/parcel.h"

#include "base/message.h"
#include "json/packed_value.h"

#include <stdlib.h>

enum {
    LARGEST_SAVED_STATE = 2 << 10, // a larger one is evicted, and only its link is copied
    LONGEST_NUMBER = 10,
    LONGEST_HEADER = 5 * (size_t)LONGEST_NUMBER + sizeof(Span),
};

Packer packer_new(Buffers *buffers) {
    const Job *job = buffers->job;
    return (Packer){
        .buffers = buffers,
        .epoch = (int64_t)buffers->now.steady,
        .has_opened = !job_has_spans(job),
        .has_span = job->windows == WINDOWS_GAP || (job->time && job->timelines.count),
        .record = allocate_zeroed(1, sizeof(Record) + job->arguments.count * sizeof(Value)),
    };
}

void packer_free(Packer *packer) {
    arena_free(&packer->arena);
    free(packer->record);
}

// The numbers of base/codec.h, without the checks that untrusted bytes need.
static inline char *put_number(char *next, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        *next++ = (char)(number | 0x80);
    *next = (char)number;
    return next + 1;
}

static inline uint64_t take_number(const char **cursor) {
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = (uint8_t)(*cursor)++[0];
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
}

static ALWAYS_INLINE void put_header(const Packer *packer, Bytes *out, Parcel parcel) {
    char *next = bytes_reserve(out, LONGEST_HEADER + parcel.key.size);
    next = put_number(put_number(next, parcel.first), parcel.records);
    if (packer->has_opened)
        next = put_number(next, (uint64_t)(parcel.opened ^ packer->epoch));
    if (packer->buffers->tied)
        next = put_number(next, parcel.bytes);
    if (packer->has_span)
        next = (char *)memcpy(next, &parcel.span, sizeof(Span)) + sizeof(Span);
    next = put_number(next, parcel.key.size);
    memcpy(next, parcel.key.data, parcel.key.size);
    out->size = (size_t)(next - out->data) + parcel.key.size;
}

Parcel parcel_open(const Packer *packer, Text packed) {
    const char *next = packed.data;
    uint64_t first = take_number(&next), records = take_number(&next);
    int64_t opened = packer->has_opened ? (int64_t)take_number(&next) ^ packer->epoch : 0;
    uint64_t bytes = packer->buffers->tied ? take_number(&next) : 0;
    Span span = {0};
    if (packer->has_span) {
        memcpy(&span, next, sizeof span);
        next += sizeof span;
    }
    size_t key_size = take_number(&next);
    Text contents = {next + key_size, (size_t)(packed.data + packed.size - next) - key_size};
    return (Parcel){first, records, opened, bytes, span, {next, key_size}, contents};
}

// A state that owns no memory is copied as it is.
void pack_buffer(const Packer *packer, Bytes *out, Span span, Buffer *buffer) {
    const Job *job = packer->buffers->job;
    uint64_t bytes = packer->buffers->tied ? ties_of(packer->buffers, buffer)->bytes : 0;
    put_header(packer, out,
               (Parcel){buffer->first, buffer->records, buffer->opened, bytes, span, .key = buffer_key(buffer)});
    for (const Store *store = job->stores.items; store < LIST_END(job->stores); store++) {
        const Accumulator *accumulator = store->accumulator;
        void *state = buffer->states + store->offset;
        bool is_evicted =
            accumulator->evict && accumulator->evict(state, LARGEST_SAVED_STATE) && accumulator->evict(state, 0);
        if (accumulator->evict)
            bytes_push(out, (char)is_evicted);
        if (accumulator->release && !is_evicted)
            accumulator->save(state, out);
        else
            bytes_append(out, state, accumulator->size);
        if (is_evicted)
            memset(state, 0, accumulator->size);
    }
}

void unpack_buffer(const Packer *packer, const Parcel *parcel, Buffer *buffer) {
    const Job *job = packer->buffers->job;
    if (packer->buffers->tied) {
        tie_buffer(packer->buffers, buffer);
        ties_of(packer->buffers, buffer)->bytes = parcel->bytes;
    }
    buffer->first = parcel->first;
    buffer->records = parcel->records;
    if (packer->has_opened)
        buffer->opened = parcel->opened;
    const char *next = parcel->contents.data, *end = next + parcel->contents.size;
    for (const Store *store = job->stores.items; store < LIST_END(job->stores); store++) {
        const Accumulator *accumulator = store->accumulator;
        bool is_evicted = accumulator->evict && *next++;
        if (!accumulator->release || is_evicted) {
            memcpy(buffer->states + store->offset, next, accumulator->size);
            next += accumulator->size;
            continue;
        }
        Decoder in = {next, end, .format = SAVED_FORMAT, .ordinal_limit = UINT64_MAX};
        accumulator->load(buffer->states + store->offset, &in);
        if (in.failed)
            fatal("internal error: cannot read back a state of %s from disk", accumulator->name);
        next = in.next;
    }
}

// How far back the same value is among the arguments, or 0.
static uint8_t distance_to_same(const Value *arguments, size_t index) {
    for (size_t back = 1; back <= LESSER(index, UINT8_MAX); back++) {
        if (arguments[index - back].text == arguments[index].text &&
            arguments[index - back].packed == arguments[index].packed)
            return (uint8_t)back;
    }
    return 0;
}

void pack_record(const Packer *packer, Bytes *out, const Record *record, Instant arrival) {
    const Job *job = packer->buffers->job;
    Span span = {record->time, record->time};
    put_header(packer, out,
               (Parcel){packer->buffers->ordinal, 0, (int64_t)arrival, record->size, span, .key = record->key});
    for (size_t i = 0; i < job->arguments.count; i++) {
        if (job->arguments.items[i].form == ARGUMENT_PARAMETER)
            continue;
        uint8_t back = distance_to_same(record->arguments, i);
        bytes_push(out, (char)back);
        if (!back)
            pack_value(out, record->arguments[i]);
    }
}

Record *unpack_record(Packer *packer, Parcel *parcel) {
    const Job *job = packer->buffers->job;
    Record *record = packer->record;
    const char *next = parcel->contents.data, *end = next + parcel->contents.size;
    if (UNLIKELY(packer->arena.used))
        arena_reset(&packer->arena);
    for (size_t i = 0; i < job->arguments.count; i++) {
        if (job->arguments.items[i].form == ARGUMENT_PARAMETER) {
            record->arguments[i] = job->arguments.items[i].parameter;
        } else {
            uint8_t back = (uint8_t)*next++;
            record->arguments[i] = back ? record->arguments[i - back] : unpack_value(&next, &packer->arena);
        }
    }
    record->key = parcel->key;
    record->size = (uint32_t)parcel->bytes;
    record->time = parcel->span.end;
    parcel->contents = (Text){next, (size_t)(end - next)};
    return record;
}
