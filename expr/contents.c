#include "expr/contents.h"

#include "expr/compare.h"
#include "expr/lookup_table.h"
#include "json/walk.h"

#include <stdlib.h>

enum { SMALLEST_WORTH_A_TABLE = 256 };

static bool is_spelled_alike(Value a, Value b) {
    return a.kind == b.kind && text_equal(value_text(a), value_text(b));
}

static void add_to_table(Contents *contents, size_t index, Arena *arena) {
    Value key = contents->items[index].key;
    size_t at = lookup_hash(key, arena) & contents->mask;
    while (contents->slots[at] && !is_spelled_alike(contents->items[contents->slots[at] - 1].key, key))
        at = (at + 1) & contents->mask;
    contents->slots[at] = (uint32_t)index + 1;
}

static const Contents *list_contents(Value whole, Arena *arena) {
    LIST(Content) items = {0};
    LIST(AddressBlock) blocks = {0};
    Contents *contents = arena_allocate(arena, sizeof *contents);
    *contents = (Contents){.has_numbers = true};
    Content item = {0};
    for (Walk walk = walk_begin(whole);
         whole.kind == VALUE_OBJECT ? walk_member(&walk, &item.key, &item.value) : walk_element(&walk, &item.key);) {
        value_tidy(&item.key, arena);
        AddressBlock block;
        if (whole.kind == VALUE_ARRAY && may_be_block(item.key) && address_read_block(value_text(item.key), &block))
            LIST_ADD(blocks, block);
        contents->has_numbers &= item.key.kind == VALUE_NUMERAL;
        LIST_ADD(items, item);
    }
    contents->count = items.count;
    contents->items = (Content *)arena_copy(arena, (Text){(char *)items.items, items.count * sizeof item}).data;
    free(items.items);
    Text kept_blocks = arena_copy(arena, (Text){(char *)blocks.items, blocks.count * sizeof(AddressBlock)});
    contents->blocks = address_set_of((AddressBlock *)kept_blocks.data, blocks.count);
    free(blocks.items);
    contents->mask = ((size_t)4 << (63 - __builtin_clzll(contents->count | 1))) - 1;
    contents->slots = arena_zeroed(arena, (contents->mask + 1) * sizeof *contents->slots);
    for (size_t i = 0; i < contents->count; i++)
        add_to_table(contents, i, arena);
    return contents;
}

void contents_prepare(Expr *expr, const Expr *whole, const Expr *part, const Binder *binder) {
    Paths *paths = binder->paths;
    if (whole->fixed.kind >= VALUE_ARRAY && part->kind != EXPR_LITERAL)
        expr->fixed_contents = list_contents(whole->fixed, binder->arena);
    expr->has_contents_slot = whole->once.evaluate && part->levels_read > whole->levels_read;
    if (expr->has_contents_slot)
        expr->contents_slot = wanted_add_spare(paths->levels.items[whole->levels_read - 1].wanted, &paths->slot_count);
}

const Contents *contents_of(const Expr *expr, Value whole, Scope *scope) {
    if (expr->fixed_contents)
        return expr->fixed_contents;
    if (!expr->has_contents_slot || whole.kind < VALUE_ARRAY || whole.size < SMALLEST_WORTH_A_TABLE)
        return NULL;
    // The slot is cleared whenever its level gets another value. Until then its text pointer is that of the table.
    Value *slot = &scope->slots[expr->contents_slot];
    if (slot->kind == VALUE_MISSING)
        *slot = (Value){.text = (const char *)list_contents(whole, scope->parent_arena), .kind = VALUE_TRUE};
    return (const Contents *)slot->text;
}

const Content *contents_find(const Contents *contents, Value key, Arena *arena) {
    for (size_t at = lookup_hash(key, arena) & contents->mask; contents->slots[at]; at = (at + 1) & contents->mask) {
        const Content *item = &contents->items[contents->slots[at] - 1];
        if (compare_equal(item->key, key, arena))
            return item;
    }
    return NULL;
}
