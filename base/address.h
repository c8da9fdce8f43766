// IP addresses, and blocks of them such as 10.0.0.0/8.
#pragma once

#include "base/bytes.h"

#include <stdint.h>

enum { IPV4_BITS = 32, IPV6_BITS = 128 };

// A single address is a block with all of its bits.
typedef struct {
    uint8_t bytes[IPV6_BITS / 8]; // of IPv4, the first four
    uint8_t bits;                 // the leading ones that its addresses share
    bool is_ipv6;
} AddressBlock;

// Reads an address as logs have it: also with a port, as in 10.0.0.1:80 and [::1]:80, or with a zone, as in
// fe80::1%eth0. An IPv4 address in IPv6 form, ::ffff:10.0.0.1, is read as IPv4.
bool address_read(Text text, AddressBlock *out);

// Reads ADDRESS/BITS. The address may be any one in the block.
bool address_read_block(Text text, AddressBlock *out);

// Appends ADDRESS/BITS, with the first address of the block.
void address_write_block(Bytes *out, AddressBlock block);

// Whether all of `inner` lies in `outer`. No IPv4 address is in a block of IPv6, nor the other way round.
bool address_is_within(const AddressBlock *inner, const AddressBlock *outer);

// Blocks among which an address is found by halving.
typedef struct {
    AddressBlock *items;
    size_t count;
} AddressSet;

// It keeps the array, which it rearranges.
AddressSet address_set_of(AddressBlock *blocks, size_t count);

// Whether all of `inner` lies in one of its blocks.
bool address_set_holds(AddressSet set, const AddressBlock *inner);
