#include "row/fields.h"

#include "base/hash.h"
#include "expr/convert.h"

void fields_init(Fields *fields, const ExprList *items) {
    *fields = (Fields){.items = items, .spreads = expr_list_spreads(items)};
    FieldName *names = arena_allocate(&fields->arena, items->count * sizeof *names);
    for (size_t i = 0; i < items->count; i++)
        names[i] = field_name(items->items[i].name, &fields->arena);
    fields->row = (Row){names, arena_allocate(&fields->arena, items->count * sizeof(Value)), .count = items->count};
}

void fields_free(Fields *fields) {
    builder_free(&fields->spread);
    arena_free(&fields->arena);
}

static Value evaluate_spread(const Expr *operand, Scope *scope) {
    Value value = field_of_value(expr_evaluate(operand, scope));
    if (value.kind == VALUE_OBJECT || value_is_null(value))
        return value;
    return report_unusable(scope, operand, value,
                           "is not an object, so it has no members for the row; leave out `...`");
}

void fields_evaluate(Fields *fields, size_t item, Scope *scope) {
    const Expr *expr = fields->items->items[item].expr;
    fields->row.values[item] = UNLIKELY(fields->spreads) && expr_is_spread(expr)
                                   ? evaluate_spread(expr->operands[0], scope)
                                   : field_of_value(expr_evaluate(expr, scope));
}

// Leaves one field of each name, in the place of the first and with the value of the last.
static void merge_namesakes(RowBuilder *row) {
    size_t slot_count = 2 * row->names.count + 1, kept = 0;
    size_t *slots = arena_zeroed(&row->arena, slot_count * sizeof *slots); // each is 0, or a field's index plus 1
    for (size_t i = 0; i < row->names.count; i++) {
        FieldName name = row->names.items[i];
        size_t at = hash_for_table(name.text) % slot_count;
        while (slots[at] && !text_equal(row->names.items[slots[at] - 1].text, name.text))
            at = (at + 1) % slot_count;
        if (!slots[at])
            slots[at] = ++kept;
        row->names.items[slots[at] - 1] = name;
        row->values.items[slots[at] - 1] = row->values.items[i];
    }
    row->names.count = row->values.count = kept;
}

static const Row *spread_row(Fields *fields, RowMark mark) {
    const Row *row = &fields->row;
    builder_begin(&fields->spread);
    for (size_t i = 0; i < row->count; i++) {
        if (!expr_is_spread(fields->items->items[i].expr))
            builder_add(&fields->spread, row->names[i], row->values[i]);
        else if (row->values[i].kind == VALUE_OBJECT)
            builder_add_members(&fields->spread, row->values[i]);
    }
    merge_namesakes(&fields->spread);
    return builder_row(&fields->spread, mark);
}

const Row *fields_row(Fields *fields, RowMark mark) {
    fields->row.mark = mark;
    return UNLIKELY(fields->spreads) ? spread_row(fields, mark) : &fields->row;
}
