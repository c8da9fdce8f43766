// A sorter brings the rows of each value together, best first.
//
// The key of an item is: the size of the value (uint32_t), the value, an ItemKind, and for a row its sort key.
// Its body is a number (uint64_t): of the rows that have passed, or else of the row, which follows.
#include "row/shortlist.h"

#include <stdlib.h>

typedef enum { PASSED_ROWS, ROW } ItemKind;

struct Shortlist {
    Sorter *by_value;
    uint64_t added;
    Bytes key;
};

Shortlist *shortlist_new(void) {
    Shortlist *shortlist = allocate(sizeof *shortlist);
    *shortlist = (Shortlist){.by_value = sorter_new()};
    return shortlist;
}

void shortlist_free(Shortlist *shortlist) {
    sorter_free(shortlist->by_value);
    bytes_free(&shortlist->key);
    free(shortlist);
}

static void add_item(Shortlist *shortlist, Text value, ItemKind kind, Text sort_key, uint64_t number, Text row) {
    Bytes *key = &shortlist->key;
    key->size = 0;
    bytes_append(key, &(uint32_t){(uint32_t)value.size}, sizeof(uint32_t));
    bytes_append(key, value.data, value.size);
    bytes_push(key, (char)kind);
    bytes_append(key, sort_key.data, sort_key.size);
    Bytes *body = sorter_begin(shortlist->by_value, bytes_text(key));
    bytes_append(body, &number, sizeof number);
    bytes_append(body, row.data, row.size);
    sorter_end(shortlist->by_value);
}

void shortlist_note_passed(Shortlist *shortlist, Text value, uint64_t rows) {
    add_item(shortlist, value, PASSED_ROWS, text_of(""), rows, text_of(""));
}

void shortlist_add(Shortlist *shortlist, Text value, Text sort_key, Text row) {
    add_item(shortlist, value, ROW, sort_key, shortlist->added++, row);
}

static void choose_row(Shortlist *shortlist, Text sort_key, uint64_t number, Text row, Sorter *chosen) {
    Bytes *key = &shortlist->key;
    key->size = 0;
    bytes_append(key, sort_key.data, sort_key.size);
    bytes_append(key, &(uint64_t){__builtin_bswap64(number)}, sizeof number);
    bytes_append(sorter_begin(chosen, bytes_text(key)), row.data, row.size);
    sorter_end(chosen);
}

static Text text_from(Text text, size_t offset) {
    return (Text){text.data + offset, text.size - offset};
}

void shortlist_choose(Shortlist *shortlist, uint64_t limit, Sorter *chosen) {
    Bytes current = {0};
    sorter_read_ahead(shortlist->by_value);
    for (uint64_t rows = 0; sorter_size(shortlist->by_value) > 0;) {
        Sorted item = sorter_take(shortlist->by_value);
        uint32_t value_size;
        uint64_t number;
        memcpy(&value_size, item.key.data, sizeof value_size);
        memcpy(&number, item.body.data, sizeof number);
        Text value = {item.key.data + sizeof value_size, value_size};
        if (!text_equal(value, bytes_text(&current))) {
            current.size = rows = 0;
            bytes_append(&current, value.data, value.size);
        }
        Text rest = text_from(item.key, sizeof value_size + value_size);
        if (rest.data[0] == PASSED_ROWS)
            rows = number;
        else if (rows++ < limit)
            choose_row(shortlist, text_from(rest, 1), number, text_from(item.body, sizeof number), chosen);
    }
    bytes_free(&current);
}
