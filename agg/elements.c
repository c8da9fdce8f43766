// Feeds an accumulator the elements of arrays, for a call such as sum(items[].price).
#include "agg/agg.h"

#include "json/walk.h"

// False at the end of any of the arrays.
static bool next_elements(const Accumulator *accumulator, unsigned arrays, Walk *walks, Value *values, Arena *arena) {
    for (size_t i = 0; i < MOST_ACCUMULATOR_ARGUMENTS; i++) {
        if (!(arrays >> i & 1))
            continue;
        if (!walk_element(&walks[i], &values[i]))
            return false;
        value_tidy(&values[i], arena);
        argument_prepare(&values[i], accumulator->arguments[i], arena);
    }
    return true;
}

int64_t accumulator_add_elements(const Accumulator *accumulator, void *state, const Value *arguments, unsigned arrays,
                                 uint64_t ordinal) {
    Value values[MOST_ACCUMULATOR_ARGUMENTS];
    Walk walks[MOST_ACCUMULATOR_ARGUMENTS] = {0};
    for (size_t i = 0; i < MOST_ACCUMULATOR_ARGUMENTS && accumulator->arguments[i] != ARGUMENT_NONE; i++) {
        values[i] = arguments[i];
        if (arrays >> i & 1 && arguments[i].kind != VALUE_ARRAY)
            return 0;
        if (arrays >> i & 1)
            walks[i] = walk_begin(arguments[i]);
    }
    Arena arena = {0};
    int64_t unusable = 0;
    while (next_elements(accumulator, arrays, walks, values, &arena)) {
        int64_t verdict = accumulator->add(state, values, ordinal);
        unusable += verdict == AGG_UNUSABLE ? 1 : verdict;
    }
    arena_free(&arena);
    return unusable;
}
