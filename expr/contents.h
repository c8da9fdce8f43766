// Under --each, m[x] or `x in m` would walk all of m for every element x. Where m is large and the same for all the
// elements, it is walked once, into a table of its contents that lasts as long as they do. Where it is the same for
// all records, that is done at binding.
#pragma once

#include "base/address.h"
#include "expr.h"

typedef struct {
    Value key;   // a member's name, or an array's element; tidy
    Value value; // of a member; raw
} Content;

typedef struct Contents {
    Content *items; // in the order of the text
    size_t count;
    AddressSet blocks; // the elements that are blocks of addresses
    bool has_numbers;  // it is an array of nothing but numbers
    uint32_t *slots;   // of a hash table: the number of an item, plus 1
    size_t mask;
} Contents;

// At binding, for an expression that seeks `part` in `whole`. It gets a slot for the table if one may be of use.
void contents_prepare(Expr *expr, const Expr *whole, const Expr *part, const Binder *binder);

// The contents of the value that `whole` gave. NULL if it is no array or object, or is better walked.
const Contents *contents_of(const Expr *expr, Value whole, Scope *scope);

// An item whose key equals this one as == has it, or NULL. Of members with one name it is the last.
const Content *contents_find(const Contents *contents, Value key, Arena *arena);
