#include "base/address.h"

#include "base/ascii.h"

#include <arpa/inet.h>
#include <stdlib.h>

enum { MAPPED_PREFIX_BYTES = 12, LONGEST_NUMBER = 5 };

static bool read_bare_address(Text text, AddressBlock *out) {
    char terminated[INET6_ADDRSTRLEN];
    if (text.size == 0 || text.size >= sizeof terminated || memchr(text.data, '\0', text.size))
        return false;
    memcpy(terminated, text.data, text.size);
    terminated[text.size] = '\0';
    bool is_ipv6 = strchr(terminated, ':');
    *out = (AddressBlock){.bits = is_ipv6 ? IPV6_BITS : IPV4_BITS, .is_ipv6 = is_ipv6};
    return inet_pton(is_ipv6 ? AF_INET6 : AF_INET, terminated, out->bytes) == 1;
}

static void unmap_ipv4(AddressBlock *block) {
    static const uint8_t mapped[MAPPED_PREFIX_BYTES] = {[10] = 0xFF, [11] = 0xFF};
    if (!block->is_ipv6 || block->bits < 8 * sizeof mapped || memcmp(block->bytes, mapped, sizeof mapped) != 0)
        return;
    AddressBlock ipv4 = {.bits = (uint8_t)(block->bits - 8 * sizeof mapped)};
    memcpy(ipv4.bytes, block->bytes + sizeof mapped, IPV4_BITS / 8);
    *block = ipv4;
}

// Takes a separator and a number off the end of the text. Gives the number, or -1 with the text unchanged.
static int take_last_number(Text *text, char separator) {
    size_t start = text->size;
    while (start > 0 && is_digit(text->data[start - 1]))
        start--;
    if (start == 0 || start == text->size || text->size - start > LONGEST_NUMBER || text->data[start - 1] != separator)
        return -1;
    int number = 0;
    for (size_t i = start; i < text->size; i++)
        number = number * 10 + (text->data[i] - '0');
    text->size = start - 1;
    return number;
}

bool address_read(Text text, AddressBlock *out) {
    if (text.size == 0)
        return false;
    bool in_brackets = text.data[0] == '[';
    if (in_brackets || text_count(text, ':') == 1)
        take_last_number(&text, ':');
    if (in_brackets && text.data[text.size - 1] == ']')
        text = (Text){text.data + 1, text.size - 2};
    const char *zone = memchr(text.data, '%', text.size);
    if (zone)
        text.size = (size_t)(zone - text.data);
    if (!read_bare_address(text, out) || (zone && !out->is_ipv6))
        return false;
    unmap_ipv4(out);
    return true;
}

bool address_read_block(Text text, AddressBlock *out) {
    int bits = take_last_number(&text, '/');
    if (bits < 0 || !read_bare_address(text, out) || bits > out->bits)
        return false;
    out->bits = (uint8_t)bits;
    unmap_ipv4(out);
    return true;
}

// inet_ntop() would do, but takes several times as long as the rest of a record.
static void write_byte(Bytes *out, unsigned byte) {
    if (byte >= 100)
        bytes_push(out, (char)('0' + byte / 100));
    if (byte >= 10)
        bytes_push(out, (char)('0' + byte / 10 % 10));
    bytes_push(out, (char)('0' + byte % 10));
}

static void move_to_first_address(AddressBlock *block) {
    for (size_t i = block->bits / 8U; i < sizeof block->bytes; i++)
        block->bytes[i] &= i == block->bits / 8U ? 0xFF00U >> block->bits % 8U : 0;
}

void address_write_block(Bytes *out, AddressBlock block) {
    move_to_first_address(&block);
    if (block.is_ipv6) {
        char text[INET6_ADDRSTRLEN];
        bytes_append_string(out, inet_ntop(AF_INET6, block.bytes, text, sizeof text));
    } else {
        for (size_t i = 0; i < IPV4_BITS / 8; i++) {
            bytes_append(out, ".", i > 0);
            write_byte(out, block.bytes[i]);
        }
    }
    bytes_push(out, '/');
    write_byte(out, block.bits);
}

bool address_is_within(const AddressBlock *inner, const AddressBlock *outer) {
    size_t whole_bytes = outer->bits / 8U, more_bits = outer->bits % 8U;
    return inner->is_ipv6 == outer->is_ipv6 && inner->bits >= outer->bits &&
           memcmp(inner->bytes, outer->bytes, whole_bytes) == 0 &&
           (more_bits == 0 || (inner->bytes[whole_bytes] ^ outer->bytes[whole_bytes]) >> (8 - more_bits) == 0);
}

static int compare_blocks(const void *left, const void *right) {
    const AddressBlock *a = left, *b = right;
    return (a->is_ipv6 - b->is_ipv6) ?: memcmp(a->bytes, b->bytes, sizeof a->bytes) ?: a->bits - b->bits;
}

// Two blocks overlap only if one holds the other, so without the inner ones they lie apart.
AddressSet address_set_of(AddressBlock *blocks, size_t count) {
    for (size_t i = 0; i < count; i++)
        move_to_first_address(&blocks[i]);
    if (count > 1)
        qsort(blocks, count, sizeof *blocks, compare_blocks);
    AddressSet set = {blocks, 0};
    for (size_t i = 0; i < count; i++) {
        if (set.count == 0 || !address_is_within(&blocks[i], &blocks[set.count - 1]))
            blocks[set.count++] = blocks[i];
    }
    return set;
}

static int compare_with_block(const void *inner, const void *block) {
    return address_is_within(inner, block) ? 0 : compare_blocks(inner, block);
}

bool address_set_holds(AddressSet set, const AddressBlock *inner) {
    return set.count > 0 && bsearch(inner, set.items, set.count, sizeof *inner, compare_with_block);
}
