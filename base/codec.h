// The binary form of saved buffers, as docs/formats.md describes it. What is decoded is never trusted.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

// No run counts this far. Saved bytes may claim to, so counts and ordinals are held to it when loaded and merged, and
// two of them can always be added.
#define MAX_COUNT ((uint64_t)1 << 62)

void put_unsigned(Bytes *out, uint64_t number);
void put_signed(Bytes *out, __int128 number);
void put_text(Bytes *out, Text text);
void put_bytes(Bytes *out, Text encoded); // what the three above have written elsewhere

// Keeps one encoding small, however long it gets: between any two values, its bytes so far may be handed to `drain` and
// taken out. It holds for this thread, until it is called with an `out` of NULL.
typedef struct {
    Bytes *out;
    void (*drain)(void *context, Text bytes);
    void *context;
} Outlet;

void codec_set_outlet(Outlet outlet);
bool codec_has_outlet(const Bytes *out);

// A file that is decoded through a few windows in memory, however long it is. Set the first two and zero the rest.
typedef struct {
    int fd;
    uint64_t size;
    int error; // of a read that failed
    unsigned turn;
    Bytes windows[3];
} Inlet;

void inlet_free(Inlet *inlet);

// After a failure every take_ gives zero or an empty text, so a loader needs to check `failed` only before it acts on
// what it took. A loader sets `failed` itself when a value makes no sense.
typedef struct {
    const char *next, *end;
    bool failed;
    int format; // of the file or line that the bytes came from; docs/formats.md says what each one has
    // Record ordinals count from the start of the run that saved them: these move them into the run that loads them.
    uint64_t ordinal_base, ordinal_limit;
    Inlet *inlet;    // NULL if all the bytes are in memory
    uint64_t unread; // the bytes of its file that come after `end`
    bool renumber;   // give out ordinal_base, ordinal_base + 1, ... whatever was saved
} Decoder;

Decoder decoder_of_file(Inlet *inlet);

static inline uint64_t decoder_left(const Decoder *in) {
    return (uint64_t)(in->end - in->next) + in->unread;
}

uint64_t take_unsigned(Decoder *in);
__int128 take_signed(Decoder *in);

// It borrows from the input. From a file, it outlasts only one more text, or a few numbers.
Text take_text(Decoder *in);

// So many bytes, which must be there.
Text take_raw(Decoder *in, size_t size);

// Fails if the number is greater than `most`.
uint64_t take_at_most(Decoder *in, uint64_t most);

// The number of items that follow, each of a byte or more: fails if so many cannot fit in what is left.
size_t take_count(Decoder *in);

// An ordinal written by put_unsigned. A state must save its ordinals in ascending order, since they may be renumbered.
uint64_t take_ordinal(Decoder *in);

void base64_encode(Bytes *out, Text data);
bool base64_decode(Bytes *out, Text text);
