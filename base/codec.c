#include "base/codec.h"

#include "base/io.h"

#include <errno.h>

typedef unsigned __int128 Unsigned128;

enum { WINDOW_SIZE = 1 << 20, LONGEST_VARINT = 19 };

static _Thread_local Outlet outlet;

void codec_set_outlet(Outlet new_outlet) {
    outlet = new_outlet;
}

bool codec_has_outlet(const Bytes *out) {
    return out == outlet.out;
}

static inline void drain_if_full(Bytes *out) {
    if (UNLIKELY(out->size >= WINDOW_SIZE && codec_has_outlet(out))) {
        outlet.drain(outlet.context, bytes_text(out));
        out->size = 0;
    }
}

Decoder decoder_of_file(Inlet *inlet) {
    static const char nothing[1];
    return (Decoder){.next = nothing, .end = nothing, .inlet = inlet, .unread = inlet->size};
}

void inlet_free(Inlet *inlet) {
    for (size_t i = 0; i < COUNT_OF(inlet->windows); i++)
        bytes_free(&inlet->windows[i]);
}

// What is left of the last window is read again, so a copy of a decoder can go its own way.
static void read_window(Decoder *in, size_t needed) {
    Inlet *inlet = in->inlet;
    uint64_t left = decoder_left(in);
    size_t size = LESSER(GREATER(needed, WINDOW_SIZE), left);
    Bytes *window = &inlet->windows[inlet->turn++ % COUNT_OF(inlet->windows)];
    bytes_clear(window);
    errno = EIO; // for a file that ends too soon
    if (read_at(inlet->fd, bytes_reserve(window, size), size, (off_t)(inlet->size - left)) != (ssize_t)size) {
        inlet->error = errno;
        in->failed = true;
        size = left = 0;
    }
    in->next = window->data;
    in->end = window->data + size;
    in->unread = left - size;
}

// Brings so many bytes into memory, or all that are left.
static inline void look_ahead(Decoder *in, size_t size) {
    if (UNLIKELY(in->unread > 0 && (size_t)(in->end - in->next) < size))
        read_window(in, size);
}

static void put_varint(Bytes *out, Unsigned128 number) {
    drain_if_full(out);
    char *start = bytes_reserve(out, LONGEST_VARINT), *p = start;
    for (; number >= 0x80; number >>= 7)
        *p++ = (char)(number | 0x80);
    *p++ = (char)number;
    out->size += (size_t)(p - start);
}

static Unsigned128 take_varint(Decoder *in) {
    look_ahead(in, LONGEST_VARINT);
    Unsigned128 number = 0;
    for (int shift = 0; !in->failed && in->next < in->end && shift < 128; shift += 7) {
        unsigned char byte = (unsigned char)*in->next++;
        number |= (Unsigned128)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    in->failed = true;
    return 0;
}

void put_unsigned(Bytes *out, uint64_t number) {
    put_varint(out, number);
}

void put_signed(Bytes *out, __int128 number) {
    Unsigned128 doubled = (Unsigned128)number << 1;
    put_varint(out, number < 0 ? ~doubled : doubled);
}

void put_text(Bytes *out, Text text) {
    put_varint(out, text.size);
    bytes_append(out, text.data, text.size);
}

void put_bytes(Bytes *out, Text encoded) {
    drain_if_full(out);
    bytes_append(out, encoded.data, encoded.size);
}

uint64_t take_at_most(Decoder *in, uint64_t most) {
    Unsigned128 number = take_varint(in);
    in->failed |= number > most;
    return in->failed ? 0 : (uint64_t)number;
}

uint64_t take_unsigned(Decoder *in) {
    return take_at_most(in, UINT64_MAX);
}

__int128 take_signed(Decoder *in) {
    Unsigned128 number = take_varint(in);
    return (__int128)(number & 1 ? ~(number >> 1) : number >> 1);
}

size_t take_count(Decoder *in) {
    uint64_t count = take_unsigned(in);
    in->failed |= count > decoder_left(in);
    return in->failed ? 0 : count;
}

Text take_raw(Decoder *in, size_t size) {
    look_ahead(in, size);
    size = in->failed ? 0 : size;
    in->next += size;
    return (Text){in->next - size, size};
}

Text take_text(Decoder *in) {
    return take_raw(in, take_count(in));
}

uint64_t take_ordinal(Decoder *in) {
    uint64_t ordinal = take_at_most(in, in->ordinal_limit);
    return in->renumber ? in->ordinal_base++ : in->ordinal_base + ordinal;
}

static const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(Bytes *out, Text data) {
    for (size_t i = 0; i < data.size; i += 3) {
        size_t taken = LESSER(data.size - i, 3);
        uint32_t bits = 0;
        for (size_t j = 0; j < taken; j++)
            bits |= (uint32_t)(unsigned char)data.data[i + j] << (16 - 8 * j);
        for (size_t j = 0; j < 4; j++)
            bytes_push(out, (char)(j <= taken ? base64_digits[bits >> (18 - 6 * j) & 63] : '='));
    }
}

bool base64_decode(Bytes *out, Text text) {
    if (text.size % 4 != 0)
        return false;
    for (int padding = 0; padding < 2 && text.size > 0 && text.data[text.size - 1] == '='; padding++)
        text.size--;
    uint32_t bits = 0;
    int bit_count = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = text.data[i] ? strchr(base64_digits, text.data[i]) : NULL;
        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - base64_digits);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            bytes_push(out, (char)(bits >> bit_count));
        }
    }
    return (bits & ((1U << bit_count) - 1)) == 0;
}
