// A record or a buffer as bytes, on its way to the disk and back. The bytes never leave the process.
#pragma once

#include "window/buffers.h"

typedef struct {
    uint64_t first;   // a record's ordinal
    uint64_t records; // 0 for a record
    int64_t opened;   // when a record arrived; only without spans
    uint64_t bytes;   // only for tied buffers
    Span span;        // only with sessions or timelines; it ends at a record's own time
    Text key;
    Text contents; // a buffer's states, or a record's arguments and whatever was put after them
} Parcel;

typedef struct {
    Buffers *buffers;
    int64_t epoch; // near the times of arrival, which are packed as differences
    bool has_opened, has_span;
    Record *record; // the last that was unpacked
    Arena arena;
} Packer;

Packer packer_new(Buffers *buffers);
void packer_free(Packer *packer);

// The record has the ordinal that the buffers are at.
void pack_record(const Packer *packer, Bytes *out, const Record *record, Instant arrival);

// Takes over what the buffer holds. It is then only fit to be emptied or freed.
void pack_buffer(const Packer *packer, Bytes *out, Span span, Buffer *buffer);

Parcel parcel_open(const Packer *packer, Text packed);

// The result lasts until the next call. The parcel's contents become what was put after the record.
Record *unpack_record(Packer *packer, Parcel *parcel);

// Fills an empty buffer.
void unpack_buffer(const Packer *packer, const Parcel *parcel, Buffer *buffer);
