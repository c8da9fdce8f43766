// To fit a window, all columns are held to one greatest width, so the widest are cut first. A number keeps its whole
// part however that width falls. Each of the compromises below is tried in turn, and after the last, columns are hidden
// from the right.
#include "sink/layout.h"

enum {
    WIDEST_COLUMN = 200, // one huge value must not pad every other row
    NARROWEST_STREAMED = 8,
    FRACTION_KEPT = 4, // the point, two digits and an ellipsis
    WIDEST_BAR = 30,
};

typedef struct {
    size_t least_cap, least_bar;
    bool dispenses;
} Compromise;

// 25 columns hold a timestamp with its offset, and 17 hold it to the minute.
static const Compromise compromises[] = {{25, 12, false}, {17, 8, false}, {17, 8, true},
                                         {17, 0, true},   {10, 6, true},  {6, 0, true}};

void column_measure(Column *column, const Cell *cell) {
    column->has_numbers |= cell->kind == CELL_NUMBER;
    column->has_text |= cell->kind == CELL_TEXT;
    if (cell->width > WIDEST_COLUMN) {
        column->widest = WIDEST_COLUMN;
        return;
    }
    column->widest = GREATER(column->widest, cell->width);
    if (cell->kind != CELL_TEXT) {
        column->whole = GREATER(column->whole, cell->whole);
        column->fraction = GREATER(column->fraction, cell->width - cell->whole);
    }
}

static void update_wanted(Column *column, bool more_to_come) {
    size_t heading = LESSER(column->heading.width, WIDEST_COLUMN);
    size_t needed = GREATER(GREATER(heading, column->widest), column->whole + column->fraction);
    if (needed <= column->wanted)
        return;
    if (!more_to_come)
        column->wanted = needed;
    else
        column->wanted = column->wanted ? needed + needed / 4 : GREATER(needed, NARROWEST_STREAMED);
}

static size_t width_under(const Column *column, size_t cap) {
    size_t digits = column->has_numbers ? column->whole + LESSER(column->fraction, FRACTION_KEPT) : 0;
    return GREATER(LESSER(column->wanted, cap), GREATER(digits, 1));
}

// One way to draw the table.
typedef struct {
    size_t cap, bar;
    size_t shown; // the columns after so many are hidden
    bool dispenses;
} Plan;

static bool is_shown(const Layout *layout, const Plan *plan, size_t index) {
    return index < plan->shown && !(plan->dispenses && layout->columns.items[index].is_dispensable);
}

static size_t line_width(const Layout *layout, const Plan *plan) {
    size_t width = plan->bar ? plan->bar + COLUMN_GAP : 0;
    bool hides = plan->shown < layout->columns.count;
    for (size_t i = 0; i < plan->shown; i++) {
        if (is_shown(layout, plan, i))
            width += width_under(&layout->columns.items[i], plan->cap) + COLUMN_GAP;
        else
            hides = true;
    }
    // The header then ends in a gap and an ellipsis.
    return hides ? width + 1 : width - LESSER(width, COLUMN_GAP);
}

static Plan least_plan(const Layout *layout, size_t room, bool has_bar) {
    Plan plan = {0};
    for (size_t i = 0; i < COUNT_OF(compromises); i++) {
        const Compromise *next = &compromises[i];
        plan = (Plan){next->least_cap, has_bar ? next->least_bar : 0, layout->columns.count, next->dispenses};
        if (line_width(layout, &plan) <= room)
            return plan;
    }
    plan.shown = LESSER(plan.shown, room / (1 + COLUMN_GAP) + 1);
    while (plan.shown > 0 && line_width(layout, &plan) > room)
        plan.shown--;
    return plan;
}

static Plan best_plan(const Layout *layout, size_t room, bool has_bar) {
    Plan roomy = {SIZE_MAX, has_bar ? WIDEST_BAR : 0, layout->columns.count, false};
    if (room == NO_WIDTH_LIMIT || line_width(layout, &roomy) <= room)
        return roomy;
    Plan plan = least_plan(layout, room, has_bar);
    for (size_t stride = 256; stride > 0; stride /= 2) {
        plan.cap += stride;
        if (line_width(layout, &plan) > room)
            plan.cap -= stride;
    }
    if (plan.bar)
        plan.bar = LESSER(plan.bar + room - line_width(layout, &plan), WIDEST_BAR);
    return plan;
}

// SIZE_MAX if there is none.
static size_t first_numeric_output(const Layout *layout) {
    for (size_t i = 0; i < layout->columns.count; i++) {
        if (column_is_numeric(&layout->columns.items[i]) && !layout->columns.items[i].is_label)
            return i;
    }
    return SIZE_MAX;
}

bool layout_fit(Layout *layout, size_t room, bool more_to_come) {
    for (size_t i = 0; i < layout->columns.count; i++)
        update_wanted(&layout->columns.items[i], more_to_come);
    size_t bar_after = first_numeric_output(layout);
    Plan plan = best_plan(layout, room, bar_after != SIZE_MAX);
    bool moved = bar_after != layout->bar_after || plan.bar != layout->bar_width;
    layout->bar_after = bar_after;
    layout->bar_width = plan.bar;
    layout->hides_columns = false;
    for (size_t i = 0; i < layout->columns.count; i++) {
        Column *column = &layout->columns.items[i];
        size_t width = is_shown(layout, &plan, i) ? width_under(column, plan.cap) : 0;
        moved |= width != column->width;
        column->width = width;
        layout->hides_columns |= width == 0;
    }
    return moved;
}
