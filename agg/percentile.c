// median and percentile. Every value is kept, nearly always packed into an integer that orders as the number does: its
// leading exponent, over its digits padded to 17. That holds whatever a binary float prints as, from 1e-31 up to 1e32.
// The rest, such as quotients, are kept as they are in a second list.
#include "agg/families.h"
#include "agg/rank.h"
#include "base/budget.h"
#include "base/hash.h"
#include "base/scratch.h"

#include <math.h>
#include <stdlib.h>

enum { PACKED_DIGITS = 17, DIGIT_BITS = 57, MAX_PACKED_EXPONENT = 31 };

typedef struct {
    LIST(int64_t) packed;
    LIST(Decimal) unpacked;
    Pile on_disk; // more numbers, in chunks of one kind
} Sample;

// What a chunk on disk has in front of its numbers. One of the two is 0.
typedef struct {
    uint64_t packed, unpacked;
} ChunkCounts;

static inline bool pack(int64_t coefficient, int exponent, int64_t *out) {
    uint64_t magnitude = coefficient < 0 ? -(uint64_t)coefficient : (uint64_t)coefficient;
    int digits = count_digits(magnitude), leading = exponent + digits - 1;
    if (UNLIKELY(digits > PACKED_DIGITS || abs(leading) > MAX_PACKED_EXPONENT))
        return false;
    int64_t padded = (int64_t)magnitude * (int64_t)powers_of_ten[PACKED_DIGITS - digits];
    *out = ((int64_t)(leading + MAX_PACKED_EXPONENT) << DIGIT_BITS | padded) * ORDER_OF(coefficient, 0);
    return true;
}

static Decimal unpack(int64_t packed) {
    int64_t magnitude = llabs(packed), padded = magnitude & (((int64_t)1 << DIGIT_BITS) - 1);
    int leading = (int)(magnitude >> DIGIT_BITS) - MAX_PACKED_EXPONENT;
    return decimal_from(packed < 0 ? -padded : padded, leading + 1 - PACKED_DIGITS);
}

static void evict_numbers(Pile *pile, const void *numbers, size_t count, bool are_packed) {
    size_t size = are_packed ? sizeof(int64_t) : sizeof(Decimal);
    Bytes chunk = {0};
    for (size_t done = 0, step; (step = LESSER(count - done, PILE_CHUNK_SIZE / size)) > 0; done += step) {
        chunk.size = 0;
        bytes_append(&chunk, are_packed ? &(ChunkCounts){step, 0} : &(ChunkCounts){0, step}, sizeof(ChunkCounts));
        bytes_append(&chunk, (const char *)numbers + done * size, step * size);
        pile_add(pile, bytes_text(&chunk));
    }
    bytes_free(&chunk);
}

static size_t size_in_memory(const Sample *sample) {
    return sample->packed.capacity * sizeof(int64_t) + sample->unpacked.capacity * sizeof(Decimal);
}

static bool evict_sample(void *state, size_t least) {
    Sample *sample = state;
    if (size_in_memory(sample) >= least) {
        evict_numbers(&sample->on_disk, sample->packed.items, sample->packed.count, true);
        evict_numbers(&sample->on_disk, sample->unpacked.items, sample->unpacked.count, false);
        free(sample->packed.items);
        free(sample->unpacked.items);
        *sample = (Sample){.on_disk = sample->on_disk};
    }
    return !pile_is_empty(&sample->on_disk);
}

// Call it before one of the lists doubles.
static void evict_if_outgrown(Sample *sample) {
    if (budget_is_outgrown(size_in_memory(sample), size_in_memory(sample)))
        evict_sample(sample, 0);
}

static inline void add_packed(Sample *sample, int64_t packed) {
    if (UNLIKELY(sample->packed.count == sample->packed.capacity))
        evict_if_outgrown(sample);
    LIST_ADD(sample->packed, packed);
}

static void add_unpacked(Sample *sample, Decimal number) {
    if (UNLIKELY(sample->unpacked.count == sample->unpacked.capacity))
        evict_if_outgrown(sample);
    LIST_ADD(sample->unpacked, number);
}

// Is shown numbers that are all in memory.
typedef struct {
    void (*visit)(void *context, const Sample *numbers);
    void *context;
} NumberVisitor;

static void visit_chunk(void *context, Text chunk) {
    const NumberVisitor *visitor = context;
    ChunkCounts *counts = (ChunkCounts *)chunk.data;
    void *items = counts + 1;
    visitor->visit(visitor->context, &(Sample){.packed = {.items = items, .count = counts->packed},
                                               .unpacked = {.items = items, .count = counts->unpacked}});
}

static void visit_numbers(const Sample *sample, NumberVisitor visitor) {
    pile_read(&sample->on_disk, visit_chunk, &visitor);
    visitor.visit(visitor.context, sample);
}

// A number must have been reduced.
static bool pack_number(Decimal number, int64_t *out) {
    return number.accuracy == DECIMAL_EXACT && decimal_is_small(number) &&
           pack((int64_t)number.coefficient, number.exponent, out);
}

static void add_number(Sample *sample, Decimal number) {
    number = decimal_reduce(number);
    int64_t packed;
    if (pack_number(number, &packed))
        add_packed(sample, packed);
    else
        add_unpacked(sample, number);
}

static int64_t add_to_sample(void *state, const Value *arguments, uint64_t ordinal) {
    (void)ordinal;
    Sample *sample = state;
    int64_t packed;
    if (LIKELY(arguments->kind == VALUE_SMALL && pack(arguments->coefficient, (int)arguments->size, &packed)))
        add_packed(sample, packed);
    else if (!value_is_null(*arguments))
        add_number(sample, value_decimal(*arguments));
    return 0;
}

static void add_numbers(void *sample, const Sample *other) {
    for (size_t i = 0; i < other->packed.count; i++)
        add_packed(sample, other->packed.items[i]);
    for (size_t i = 0; i < other->unpacked.count; i++)
        add_unpacked(sample, other->unpacked.items[i]);
}

static void merge_sample(void *into, const void *from) {
    visit_numbers(from, (NumberVisitor){add_numbers, into});
}

static size_t size_of(const Sample *sample) {
    return sample->packed.count + sample->unpacked.count;
}

// A total order, so that neither a result nor saved bytes depend on the order of adding.
static int order_of_numbers(Decimal a, Decimal b) {
    return decimal_compare_all_digits(a, b) ?: ORDER_OF(a.accuracy, b.accuracy);
}

static int compare_decimals(const void *left, const void *right) {
    return order_of_numbers(*(const Decimal *)left, *(const Decimal *)right);
}

// Goes through both lists of a sample in ascending order.
typedef struct {
    const Sample *sample;
    size_t packed, unpacked;
} Ascent;

static Ascent begin_ascent(Sample *sample) {
    sort_integers(sample->packed.items, sample->packed.count);
    if (sample->unpacked.count > 1)
        qsort(sample->unpacked.items, sample->unpacked.count, sizeof(Decimal), compare_decimals);
    return (Ascent){sample, 0, 0};
}

static Decimal ascend(Ascent *ascent) {
    const Sample *sample = ascent->sample;
    if (ascent->packed == sample->packed.count)
        return sample->unpacked.items[ascent->unpacked++];
    Decimal next = unpack(sample->packed.items[ascent->packed]);
    if (ascent->unpacked < sample->unpacked.count &&
        order_of_numbers(sample->unpacked.items[ascent->unpacked], next) < 0)
        return sample->unpacked.items[ascent->unpacked++];
    ascent->packed++;
    return next;
}

static void release_sample(void *state) {
    Sample *sample = state;
    free(sample->packed.items);
    free(sample->unpacked.items);
    pile_free(&sample->on_disk);
}

static void count_numbers(void *count, const Sample *numbers) {
    *(uint64_t *)count += size_of(numbers);
}

// The order of a list is no part of its meaning.
static void save_numbers(void *out, const Sample *numbers) {
    Ascent ascent = begin_ascent((Sample *)numbers);
    for (size_t i = 0; i < size_of(numbers); i++)
        decimal_save(out, ascend(&ascent));
}

static void gather_numbers(void *context, const Sample *numbers) {
    Sample *gathered = context;
    for (size_t i = 0; i < numbers->packed.count; i++)
        LIST_ADD(gathered->packed, numbers->packed.items[i]);
    for (size_t i = 0; i < numbers->unpacked.count; i++)
        LIST_ADD(gathered->unpacked, numbers->unpacked.items[i]);
}

// Where the saved bytes need not fit in memory, the numbers on disk need not either, and are in order only chunk by
// chunk.
static void save_sample(const void *state, Bytes *out) {
    const Sample *sample = state;
    Sample gathered = {0};
    if (!pile_is_empty(&sample->on_disk) && !codec_has_outlet(out)) {
        visit_numbers(sample, (NumberVisitor){gather_numbers, &gathered});
        sample = &gathered;
    }
    uint64_t count = 0;
    visit_numbers(sample, (NumberVisitor){count_numbers, &count});
    put_unsigned(out, count);
    visit_numbers(sample, (NumberVisitor){save_numbers, out});
    release_sample(&gathered);
}

static void load_sample(void *state, Decoder *in) {
    for (size_t left = take_count(in); left > 0 && !in->failed; left--)
        add_number(state, decimal_load(in));
}

const Accumulator sample_accumulator = {
    .name = "sample",
    .size = sizeof(Sample),
    .arguments = {ARGUMENT_NUMBER},
    .grows = true,
    .add = add_to_sample,
    .merge = merge_sample,
    .save = save_sample,
    .load = load_sample,
    .release = release_sample,
    .evict = evict_sample,
};

static Decimal percentile_of_packed(int64_t *items, size_t count, Rank rank) {
    select_integer(items, count, rank.below);
    if (rank.fraction.coefficient == 0)
        return unpack(items[rank.below]);
    int64_t above = INT64_MAX;
    for (size_t i = rank.below + 1; i < count; i++)
        above = LESSER(above, items[i]);
    return rank_interpolate(rank, unpack(items[rank.below]), unpack(above));
}

// Moves the numbers whose order against the pivot is below `order` to the front, and counts them.
static size_t partition_numbers(Decimal *numbers, size_t count, Decimal pivot, int order) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        Decimal number = numbers[i];
        if (order_of_numbers(number, pivot) < order) {
            numbers[i] = numbers[front];
            numbers[front++] = number;
        }
    }
    return front;
}

static size_t count_packed_below(const Sample *sample, Decimal limit) {
    size_t low = 0, high = sample->packed.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (order_of_numbers(unpack(sample->packed.items[middle]), limit) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Quickselect among the unpacked numbers. The packed ones must be sorted, so that a search tells how many precede each.
static Decimal select_from_both(Sample *sample, size_t rank) {
    Decimal *numbers = sample->unpacked.items;
    size_t start = 0, end = sample->unpacked.count;
    while (start < end) {
        Decimal pivot = numbers[start + random_place(numbers + start, end - start)];
        size_t less = start + partition_numbers(numbers + start, end - start, pivot, 0);
        size_t packed_less = count_packed_below(sample, pivot);
        if (rank < less + packed_less) {
            end = less;
            continue;
        }
        start = less + partition_numbers(numbers + less, end - less, pivot, 1);
        if (rank < start + packed_less)
            return pivot;
    }
    return unpack(sample->packed.items[rank - start]);
}

static Decimal percentile_of_both(Sample *sample, Rank rank) {
    sort_integers(sample->packed.items, sample->packed.count);
    Decimal below = select_from_both(sample, rank.below);
    return rank.fraction.coefficient ? rank_interpolate(rank, below, select_from_both(sample, rank.below + 1)) : below;
}

// Selection among numbers on disk. Each pass over them counts those outside a range, and keeps a random choice of those
// inside it. The range is then narrowed to where that choice puts the rank, until all of it can be kept.

typedef struct {
    bool is_set; // otherwise the range is open at this end
    bool is_packed;
    int64_t packed;
    Decimal number;
} Limit;

typedef struct {
    Limit low, high; // the range lies strictly between them
    uint64_t below, at_low, inside, at_high;
    size_t most_kept;
    uint64_t random;
    unsigned halvings; // of the chance that a number inside is kept
    Sample kept;
} Pass;

static Limit limit_at(Decimal number) {
    Limit limit = {.is_set = true, .number = number};
    limit.is_packed = pack_number(decimal_reduce(number), &limit.packed);
    return limit;
}

// True with a chance of 1 in 2 to the power of `halvings`. It steps a linear congruential generator.
static inline bool draw(Pass *pass, unsigned halvings) {
    pass->random = pass->random * 6364136223846793005U + 1;
    return pass->random >> 1 >> (63 - halvings) == 0;
}

static void halve_kept(Pass *pass) {
    Sample *kept = &pass->kept;
    size_t packed = kept->packed.count, unpacked = kept->unpacked.count;
    kept->packed.count = kept->unpacked.count = 0;
    for (size_t i = 0; i < packed; i++) {
        if (draw(pass, 1))
            kept->packed.items[kept->packed.count++] = kept->packed.items[i];
    }
    for (size_t i = 0; i < unpacked; i++) {
        if (draw(pass, 1))
            kept->unpacked.items[kept->unpacked.count++] = kept->unpacked.items[i];
    }
    pass->halvings++;
}

// Counts a number by its order against each limit, and tells whether to keep it.
static inline bool count_in_pass(Pass *pass, int to_low, int to_high) {
    bool is_inside = (to_low > 0) & (to_high < 0);
    pass->below += to_low < 0;
    pass->at_low += to_low == 0;
    pass->at_high += (to_low > 0) & (to_high == 0);
    if (!is_inside)
        return false;
    pass->inside++;
    if (UNLIKELY(size_of(&pass->kept) >= pass->most_kept))
        halve_kept(pass);
    return draw(pass, pass->halvings);
}

static inline int order_of_packed(int64_t packed, const Limit *limit, int if_open) {
    if (LIKELY(limit->is_packed))
        return ORDER_OF(packed, limit->packed);
    return limit->is_set ? order_of_numbers(unpack(packed), limit->number) : if_open;
}

static void pass_over(void *context, const Sample *numbers) {
    Pass *pass = context;
    const Limit low = pass->low, high = pass->high;
    for (size_t i = 0; i < numbers->packed.count; i++) {
        int64_t packed = numbers->packed.items[i];
        if (count_in_pass(pass, order_of_packed(packed, &low, 1), order_of_packed(packed, &high, -1)))
            LIST_ADD(pass->kept.packed, packed);
    }
    for (size_t i = 0; i < numbers->unpacked.count; i++) {
        Decimal number = numbers->unpacked.items[i];
        if (count_in_pass(pass, low.is_set ? order_of_numbers(number, low.number) : 1,
                          high.is_set ? order_of_numbers(number, high.number) : -1))
            LIST_ADD(pass->kept.unpacked, number);
    }
}

static void make_pass(Pass *pass, const Sample *sample, Limit low, Limit high) {
    enum { FEWEST_KEPT = 1 << 10 };
    release_sample(&pass->kept);
    *pass = (Pass){low, high, .most_kept = GREATER(budget_share() / 2 / sizeof(Decimal), FEWEST_KEPT),
                   .random = pass->random};
    visit_numbers(sample, (NumberVisitor){pass_over, pass});
}

static Decimal select_kept(Sample *kept, size_t rank) {
    if (kept->unpacked.count == 0)
        return percentile_of_packed(kept->packed.items, kept->packed.count, (Rank){.below = rank});
    return percentile_of_both(kept, (Rank){.below = rank});
}

// `rank` counts from the start of the range. The margin is four standard deviations at the least.
static void narrow(Pass *pass, const Sample *sample, uint64_t rank) {
    size_t count = size_of(&pass->kept), margin = (size_t)(2 * sqrt((double)count));
    size_t guess = (size_t)((double)rank / (double)pass->inside * (double)count);
    make_pass(pass, sample, guess >= margin ? limit_at(select_kept(&pass->kept, guess - margin)) : pass->low,
              guess + margin < count ? limit_at(select_kept(&pass->kept, guess + margin)) : pass->high);
}

// It goes on from the last pass, which mostly has the answer already if the rank is next to the one before.
static Decimal select_on_disk(Pass *pass, const Sample *sample, uint64_t rank) {
    for (;;) {
        uint64_t start = pass->below + pass->at_low, end = start + pass->inside;
        if (rank < pass->below)
            make_pass(pass, sample, (Limit){0}, pass->low);
        else if (rank < start)
            return pass->low.number;
        else if (rank < end && pass->halvings == 0)
            return select_kept(&pass->kept, rank - start);
        else if (rank < end)
            narrow(pass, sample, rank - start);
        else if (rank < end + pass->at_high)
            return pass->high.number;
        else
            make_pass(pass, sample, pass->high, (Limit){0});
    }
}

static Decimal percentile_on_disk(const Sample *sample, Decimal percent) {
    Pass pass = {.random = hash_seed};
    make_pass(&pass, sample, (Limit){0}, (Limit){0});
    Rank rank = rank_of_percent(percent, pass.inside);
    Decimal result = select_on_disk(&pass, sample, rank.below);
    if (rank.fraction.coefficient)
        result = rank_interpolate(rank, result, select_on_disk(&pass, sample, rank.below + 1));
    release_sample(&pass.kept);
    return result;
}

static Value percentile_of(Sample *sample, Decimal percent, Arena *arena) {
    if (UNLIKELY(!pile_is_empty(&sample->on_disk)))
        return value_of_decimal(decimal_reduce(percentile_on_disk(sample, percent)), arena);
    if (size_of(sample) == 0)
        return NULL_VALUE;
    Rank rank = rank_of_percent(percent, size_of(sample));
    Decimal result = sample->unpacked.count ? percentile_of_both(sample, rank)
                                            : percentile_of_packed(sample->packed.items, sample->packed.count, rank);
    return value_of_decimal(decimal_reduce(result), arena);
}

Value finish_percentile(void *state, Finishing *finishing) {
    return percentile_of(state, value_decimal(finishing->parameter), finishing->arena);
}

Value finish_median(void *state, Finishing *finishing) {
    return percentile_of(state, decimal_of(50), finishing->arena);
}
