// To fit a window, all columns are held to one greatest width, so the widest are cut first. A number keeps its whole
// part however that width falls. Each of the compromises below is tried in turn, and after the last, columns are hidden
// from the right.
#include "sink/layout.h"

enum {
    WIDEST_COLUMN = 200, // one huge value must not pad every other row
    NARROWEST_STREAMED = 8,
    TIGHT_FRACTION = 6, // the point, four digits and an ellipsis
    LEAST_FRACTION = 4,
    TIME_TO_THE_MINUTE = 17,
    WIDEST_BAR = 30,
};

// One way to draw the table.
typedef struct {
    size_t cap, bar;
    bool tight; // no spare room, and no long fractions
    bool dispenses, cuts_times;
    size_t shown; // the columns after so many are hidden
} Plan;

// 25 columns hold a timestamp with its offset.
static const Plan compromises[] = {
    {.cap = 25, .bar = 12},
    {.cap = 25, .bar = 12, .tight = true},
    {.cap = 20, .bar = 8, .tight = true},
    {.cap = 12, .bar = 8, .tight = true, .dispenses = true},
    {.cap = 12, .tight = true, .dispenses = true},
    {.cap = 6, .tight = true, .dispenses = true},
    {.cap = 6, .tight = true, .dispenses = true, .cuts_times = true},
};

void column_measure(Column *column, const Cell *cell) {
    column->has_numbers |= cell->kind == CELL_NUMBER;
    column->has_text |= cell->kind == CELL_TEXT;
    column->has_times |= cell->is_time;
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

static size_t width_needed(const Column *column, size_t longest_fraction) {
    size_t heading = LESSER(column->heading.width, WIDEST_COLUMN);
    size_t digits = column->whole + LESSER(column->fraction, longest_fraction);
    return GREATER(heading, column_is_numeric(column) ? digits : column->widest);
}

static void update_wanted(Column *column, size_t longest_fraction, bool more_to_come) {
    size_t needed = width_needed(column, longest_fraction);
    if (needed <= column->wanted)
        return;
    if (!more_to_come)
        column->wanted = needed;
    else
        column->wanted = column->wanted ? needed + needed / 4 : GREATER(needed, NARROWEST_STREAMED);
}

static size_t width_under(const Column *column, const Plan *plan) {
    size_t wanted = plan->tight ? width_needed(column, TIGHT_FRACTION) : column->wanted;
    size_t least = column->has_numbers ? column->whole + LESSER(column->fraction, LEAST_FRACTION) : 1;
    size_t cap = column->has_times && !plan->cuts_times ? GREATER(plan->cap, TIME_TO_THE_MINUTE) : plan->cap;
    return GREATER(LESSER(wanted, GREATER(cap, column->uncut_width)), least);
}

static bool is_shown(const Layout *layout, const Plan *plan, size_t index) {
    return index < plan->shown && !(plan->dispenses && layout->columns.items[index].is_dispensable);
}

static size_t line_width(const Layout *layout, const Plan *plan) {
    size_t width = plan->bar ? plan->bar + COLUMN_GAP : 0;
    bool hides = plan->shown < layout->columns.count;
    for (size_t i = 0; i < plan->shown; i++) {
        if (is_shown(layout, plan, i))
            width += width_under(&layout->columns.items[i], plan) + COLUMN_GAP;
        else
            hides = true;
    }
    // The header then ends in a gap and an ellipsis.
    return hides ? width + 1 : width - LESSER(width, COLUMN_GAP);
}

static Plan least_plan(const Layout *layout, size_t room, bool has_bar) {
    Plan plan = {0};
    for (size_t i = 0; i < COUNT_OF(compromises); i++) {
        plan = compromises[i];
        plan.bar = has_bar ? plan.bar : 0;
        plan.shown = layout->columns.count;
        if (line_width(layout, &plan) <= room)
            return plan;
    }
    plan.shown = LESSER(plan.shown, room / (1 + COLUMN_GAP) + 1);
    while (plan.shown > 0 && line_width(layout, &plan) > room)
        plan.shown--;
    return plan;
}

static Plan best_plan(const Layout *layout, size_t room, bool has_bar) {
    Plan roomy = {.cap = SIZE_MAX, .bar = has_bar ? WIDEST_BAR : 0, .shown = layout->columns.count};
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
        update_wanted(&layout->columns.items[i], layout->cuts_fractions ? TIGHT_FRACTION : SIZE_MAX, more_to_come);
    size_t bar_after = first_numeric_output(layout);
    Plan plan = best_plan(layout, room, bar_after != SIZE_MAX);
    bool moved = bar_after != layout->bar_after || plan.bar != layout->bar_width;
    layout->bar_after = bar_after;
    layout->bar_width = plan.bar;
    layout->hides_columns = false;
    for (size_t i = 0; i < layout->columns.count; i++) {
        Column *column = &layout->columns.items[i];
        size_t width = is_shown(layout, &plan, i) ? width_under(column, &plan) : 0;
        moved |= width != column->width;
        column->width = width;
        layout->hides_columns |= width == 0;
    }
    return moved;
}
