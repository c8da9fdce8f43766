// Properties of every row of the aggregate table, on seeded values. Usage: agg merging | damage | absorbing | sketches
// Timelines take their values from window/, and are tested with it.
#include "agg/agg.h"
#include "agg/timeline.h"
#include "tests/unit/unit.h"
#include "json/write.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_PARTS = 6 };

typedef struct {
    Value arguments[MOST_ACCUMULATOR_ARGUMENTS];
} Record;

// One aggregate under test.
typedef struct {
    Random random;
    Arena arena;
    const Aggregate *row;
    const Accumulator *accumulator;
    Value parameter;
    uint64_t unusable; // as reported by add and finish
} Trial;

static const char *const numbers[] = {
    "0",
    "-0.0",
    "1",
    "19.9",
    "19.90",
    "20",
    "2e1",
    "-7.25",
    "\"19.90\"",
    "null",
    "9223372036854775807",
    "-9223372036854775808",
    "1e20",
    "123456789012345678901",
    "0.00000123456",
    "100000000000000000000.0",
};

// Sums of these pass 38 digits, and may then depend on order.
static const char *const far_numbers[] = {"1e35",
                                          "-3e-36",
                                          "0.30000000000000004",
                                          "1.2345678901234567e-9",
                                          "999.6",
                                          "1000000000000000000000000000000000000001",
                                          "\"1000000000000000000000000000000000000002\""};

static const char *const others[] = {
    "\"a\"",
    "\"b\"",
    "\"\\u00e9\\n\\u0000\"",
    "\"a text that is too long to lie inline in a state\"",
    "\"\"",
    "\"2024-05-01T12:00:00+02:00\"",
    "\"2024-05-01T10:00:00Z\"",
    "\"2023-01-01\"",
    "{\"$date\":1714557600000}",
    "\"1.2s\"",
    "\"1200ms\"",
    "\"$5\"",
    "true",
    "false",
    "null",
    "NaN",
    "[1, 2.0]",
    "{\"b\":1,\"a\":[]}",
    "{\"a\":[],\"b\":1.0}",
};

static Value parsed(Trial *trial, const char *json) {
    Value value;
    CHECK(value_parse(arena_copy(&trial->arena, text_of(json)), &trial->arena, &value), "not JSON: %s", json);
    return value;
}

// What a worker would hand to `add`.
static Value prepared(Trial *trial, Value value, ArgumentForm form) {
    if (form == ARGUMENT_PARAMETER)
        return trial->parameter;
    return argument_prepare(&value, form, &trial->arena) ? value : NULL_VALUE;
}

static bool rounds_its_sum(const Aggregate *row) {
    return strcmp(row->name, "sum") == 0 || strcmp(row->name, "avg") == 0 || strcmp(row->name, "histogram") == 0;
}

static Value random_value(Trial *trial, uint64_t percent_numbers) {
    Random *random = &trial->random;
    if (random_below(random, 100) >= percent_numbers) {
        char long_text[300]; // around the size that one byte can tell
        snprintf(long_text, sizeof long_text, "\"%*s\"", (int)random_below(random, 10) + 248, "x");
        return parsed(trial, random_below(random, 50) ? RANDOM_PICK(random, others) : long_text);
    }
    if (percent_numbers < 100 && random_below(random, 2))
        return parsed(trial, rounds_its_sum(trial->row) || random_below(random, 8) ? RANDOM_PICK(random, numbers)
                                                                                   : RANDOM_PICK(random, far_numbers));
    int64_t coefficient = (int64_t)random_below(random, 200000) - 50000;
    return value_of_small(coefficient, -(int32_t)random_below(random, 4));
}

static Record *random_records(Trial *trial, size_t count) {
    static const uint64_t mixes[] = {0, 3, 50, 99, 100};
    uint64_t percent_numbers = RANDOM_PICK(&trial->random, mixes);
    Record *records = arena_allocate(&trial->arena, count * sizeof *records);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < MOST_ACCUMULATOR_ARGUMENTS; j++)
            records[i].arguments[j] =
                prepared(trial, random_value(trial, percent_numbers), trial->accumulator->arguments[j]);
    return records;
}

static void choose_row(Trial *trial, const Aggregate *row) {
    CHECK(aggregate_find(text_of(row->name), row->arity) == row, "%s is not found", row->usage);
    arena_reset(&trial->arena);
    trial->row = row;
    trial->accumulator = row->accumulator;
    static const Decimal bounds[] = {
        {.coefficient = -5}, {.coefficient = 0}, {.coefficient = 20}, {.coefficient = 9000}};
    if (row->parameter == PARAMETER_BOUNDS)
        trial->parameter = bounds_pack(bounds, COUNT_OF(bounds), &trial->arena);
    else if (row->parameter == PARAMETER_COUNT)
        trial->parameter = value_of_small(1 + (int64_t)random_below(&trial->random, 5), 0);
    else
        trial->parameter = value_of_small((int64_t)random_below(&trial->random, 201) * 5, -1);
}

static void *new_state(const Trial *trial) {
    return allocate_zeroed(1, trial->accumulator->size);
}

static void free_state(const Trial *trial, void *state) {
    if (trial->accumulator->release)
        trial->accumulator->release(state);
    free(state);
}

static void add(Trial *trial, void *state, const Record *record, uint64_t ordinal) {
    int64_t outcome = trial->accumulator->add ? trial->accumulator->add(state, record->arguments, ordinal) : 0;
    trial->unusable += outcome == AGG_UNUSABLE ? 1 : (uint64_t)outcome;
}

static Value finish(Trial *trial, void *state) {
    Finishing finishing = {.records = 7, .parameter = trial->parameter, .arena = &trial->arena};
    Value result = trial->row->finish(state, &finishing);
    trial->unusable += finishing.unusable;
    return result;
}

static Text finish_as_json(Trial *trial, void *state) {
    Value result = finish(trial, state);
    json_write(&trial->arena.draft, result);
    Text json = arena_keep_draft(&trial->arena, 0);
    CHECK(value_parse(json, &trial->arena, &result), "%s gave %s", trial->row->usage, json.data);
    return json;
}

static Text saved(Trial *trial, const void *state) {
    trial->accumulator->save(state, &trial->arena.draft);
    return arena_keep_draft(&trial->arena, 0);
}

// NULL if the bytes are refused. They are copied to a block of their exact size, so that a sanitizer sees any overrun.
static void *loaded(const Trial *trial, Text bytes, Decoder *in) {
    char *copy = memcpy(allocate(bytes.size), bytes.data, bytes.size);
    in->next = copy;
    in->end = copy + bytes.size;
    in->ordinal_limit = UINT32_MAX;
    void *state = new_state(trial);
    trial->accumulator->load(state, in);
    bool whole = !in->failed && in->next == in->end;
    free(copy);
    if (whole)
        return state;
    free_state(trial, state);
    return NULL;
}

static void *reloaded(Trial *trial, void *state, Decoder *in) {
    void *copy = loaded(trial, saved(trial, state), in);
    CHECK(copy, "%s refuses what it saved", trial->row->usage);
    free_state(trial, state);
    return copy;
}

static void check_same(const Trial *trial, Text actual, Text expected, const char *what) {
    CHECK(text_equal(actual, expected), "%s, %s: %s, not %s", trial->row->usage, what, actual.data, expected.data);
}

static void absorb(Trial *trial, void *into, void *from) {
    Text before = saved(trial, from);
    trial->accumulator->merge(into, from);
    check_same(trial, saved(trial, from), before, "the source of a merge");
    free_state(trial, from);
}

// Deals the records out at random, and merges the parts in a random tree. On the way some are saved and loaded, and
// some are finished, neither of which may change their meaning.
static void *merge_interleaved(Trial *trial, const Record *records, size_t count) {
    Random *random = &trial->random;
    size_t part_count = 1 + random_below(random, MAX_PARTS);
    void *parts[MAX_PARTS];
    for (size_t i = 0; i < part_count; i++)
        parts[i] = new_state(trial);
    for (size_t i = 0; i < count; i++) {
        void **part = &parts[random_below(random, part_count)];
        add(trial, *part, &records[i], i);
        if (random_below(random, count) == 0)
            finish(trial, *part);
        if (random_below(random, count) == 0)
            *part = reloaded(trial, *part, &(Decoder){0});
    }
    while (part_count > 1) {
        size_t index = random_below(random, part_count);
        void *from = parts[index];
        parts[index] = parts[--part_count];
        if (random_below(random, 2))
            from = reloaded(trial, from, &(Decoder){0});
        absorb(trial, parts[random_below(random, part_count)], from);
    }
    return parts[0];
}

// As --partial and --merge do: each run counts its records from 0, and is renumbered when it is loaded.
static void *merge_consecutive(Trial *trial, const Record *records, size_t count) {
    void *whole = new_state(trial);
    Decoder in = {.renumber = true};
    for (size_t start = 0, size; start < count; start += size) {
        size = 1 + random_below(&trial->random, count - start);
        void *part = new_state(trial);
        for (size_t i = 0; i < size; i++)
            add(trial, part, &records[start + i], i);
        absorb(trial, whole, reloaded(trial, part, &in));
    }
    return whole;
}

static void *one_pass(Trial *trial, const Record *records, size_t count) {
    void *state = new_state(trial);
    for (size_t i = 0; i < count; i++)
        add(trial, state, &records[i], i);
    return state;
}

static void check_merging(Trial *trial, size_t count) {
    const Record *records = random_records(trial, count);
    trial->unusable = 0;
    void *whole = one_pass(trial, records, count);
    Text expected = finish_as_json(trial, whole);
    uint64_t unusable = trial->unusable;

    void *interleaved = merge_interleaved(trial, records, count);
    check_same(trial, finish_as_json(trial, interleaved), expected, "interleaved");
    check_same(trial, finish_as_json(trial, interleaved), expected, "finished again");
    check_same(trial, saved(trial, interleaved), saved(trial, whole), "saved");
    void *consecutive = merge_consecutive(trial, records, count);
    check_same(trial, finish_as_json(trial, consecutive), expected, "consecutive");
    CHECK(trial->unusable == 3 * unusable, "%s miscounts unusable values", trial->row->usage);
    free_state(trial, whole);
    free_state(trial, interleaved);
    free_state(trial, consecutive);
}

static void test_merging(Trial *trial) {
    for (const Aggregate *row = aggregates; row->name; row++) {
        for (size_t round = 0; round < 200 && row->accumulator != &timeline_accumulator; round++) {
            choose_row(trial, row);
            check_merging(trial, round < 4 ? 1500 * round : random_below(&trial->random, round % 2 ? 6 : 80));
        }
    }
}

// Cuts the bytes short, or puts a random byte or a huge number in the place of one.
static Text damaged(Trial *trial, Text bytes) {
    Random *random = &trial->random;
    Bytes *draft = &trial->arena.draft;
    size_t at = random_below(random, random_below(random, 2) ? bytes.size : LESSER(bytes.size, 8));
    bytes_append(draft, bytes.data, at);
    if (random_below(random, 8) > 0) {
        if (random_below(random, 2))
            bytes_push(draft, (char)random_next(random));
        else
            put_unsigned(draft, ((uint64_t)1 << (63 - random_below(random, 2) * random_below(random, 50))) / 2);
        bytes_append(draft, bytes.data + at + 1, bytes.size - at - 1);
    }
    return arena_keep_draft(&trial->arena, 0);
}

// Whatever is accepted has to work, and give JSON.
static bool survives(Trial *trial, Text bytes, const Record *record) {
    void *state = loaded(trial, bytes, &(Decoder){0}), *merged = new_state(trial);
    if (state) {
        finish_as_json(trial, state);
        for (int i = 0; i < 5; i++)
            trial->accumulator->merge(merged, state);
        add(trial, merged, record, (uint64_t)UINT32_MAX + 1);
        finish_as_json(trial, merged);
        saved(trial, merged);
        free_state(trial, state);
    }
    free_state(trial, merged);
    return state != NULL;
}

static void test_damage(Trial *trial) {
    for (const Aggregate *row = aggregates; row->name; row++) {
        if (row->accumulator == &timeline_accumulator)
            continue;
        size_t accepted = 0, refused = 0;
        for (size_t round = 0; round < 40 && row->accumulator->size > 0; round++) {
            choose_row(trial, row);
            size_t count = round < 5 && !row->accumulator->grows ? 5000 : 1 + random_below(&trial->random, 12);
            const Record *records = random_records(trial, count);
            void *state = one_pass(trial, records, count);
            Text bytes = saved(trial, state);
            free_state(trial, state);
            for (int i = 0; i < 30; i++)
                ++*(survives(trial, damaged(trial, bytes), records) ? &accepted : &refused);
        }
        CHECK(row->accumulator->size == 0 || (accepted > 0 && refused > 0), "%s was not tried both ways", row->usage);
    }
}

static Record record_of(Trial *trial, Value value) {
    const ArgumentForm *forms = trial->accumulator->arguments;
    return (Record){{prepared(trial, value, forms[0]), prepared(trial, value, forms[1])}};
}

// A long run of --gap takes in one small state after another. If a merge cost as much as the whole, this would not end.
static void test_absorbing(Trial *trial) {
    enum { COUNT = 100000 };
    for (const Aggregate *row = aggregates; row->name; row++) {
        if (!row->accumulator->grows || row->accumulator == &timeline_accumulator)
            continue;
        choose_row(trial, row);
        void *forward = new_state(trial), *backward = new_state(trial);
        for (int64_t i = 0; i < COUNT; i++) {
            Record early = record_of(trial, value_of_small(i, 0)),
                   late = record_of(trial, value_of_small(COUNT - 1 - i, 0));
            add(trial, forward, &early, (uint64_t)i);
            void *small = new_state(trial);
            add(trial, small, &late, (uint64_t)(COUNT - 1 - i));
            trial->accumulator->merge(backward, small);
            free_state(trial, small);
        }
        check_same(trial, finish_as_json(trial, backward), finish_as_json(trial, forward), "backward");
        free_state(trial, forward);
        free_state(trial, backward);
    }
}

static double finish_as_double(Trial *trial, void *state) {
    return strtod(finish_as_json(trial, state).data, NULL);
}

static void measure_count_distinct(Trial *trial) {
    double squares = 0, worst = 0;
    int readings = 0;
    for (int round = 0; round < 12; round++) {
        choose_row(trial, aggregate_find(text_of("approx_count_distinct"), 1));
        void *state = new_state(trial);
        int64_t first = (int64_t)(random_next(&trial->random) >> 20);
        for (int64_t count = 1, next_reading = 1; count <= (round ? 100000 : 1000000); count++) {
            Record record = record_of(trial, value_of_small(first + count, 0));
            add(trial, state, &record, (uint64_t)count);
            if (count < next_reading)
                continue;
            next_reading += next_reading / 2 + 1;
            double miss = fabs(finish_as_double(trial, state) - (double)count), error = miss / (double)count;
            CHECK(count > 1024 ? error < 0.04 : miss <= 2, "off by %g at %" PRId64, miss, count);
            squares += count > 1024 ? error * error : 0;
            readings += count > 1024;
            worst = fmax(worst, error);
        }
        CHECK(saved(trial, state).size < 17000, "the sketch has grown");
        free_state(trial, state);
    }
    double typical = sqrt(squares / readings);
    printf("approx_count_distinct: typical error %.2f%%, worst %.2f%%\n", 100 * typical, 100 * worst);
    CHECK(typical < 0.01, "the typical error is too large");
}

static double percentile_of(Trial *trial, const char *name, const Record *records, size_t count) {
    trial->row = aggregate_find(text_of(name), 2);
    trial->accumulator = trial->row->accumulator;
    void *state = one_pass(trial, records, count);
    double result = finish_as_double(trial, state);
    free_state(trial, state);
    return result;
}

static void measure_percentile(Trial *trial) {
    Random *random = &trial->random;
    double worst = 0;
    for (int round = 0; round < 1000; round++) {
        choose_row(trial, aggregate_find(text_of("percentile"), 2));
        size_t count = 1 + random_below(random, round % 10 ? 30 : 3000);
        Record *records = arena_allocate(&trial->arena, count * sizeof *records);
        for (size_t i = 0; i < count; i++) {
            int64_t magnitude = (int64_t)(random_next(random) >> (1 + random_below(random, 63)));
            records[i] = record_of(trial, value_of_small(round % 2 ? magnitude : -magnitude, round % 50 - 40));
        }
        double exact = percentile_of(trial, "percentile", records, count);
        double miss = fabs(percentile_of(trial, "approx_percentile", records, count) - exact);
        CHECK(miss <= 0.005001 * fabs(exact), "%g is missed by %g", exact, miss);
        worst = miss > 0 ? fmax(worst, miss / fabs(exact)) : worst;
    }
    printf("approx_percentile: worst error %.2f%%\n", 100 * worst);
}

static void test_sketches(Trial *trial) {
    measure_count_distinct(trial);
    measure_percentile(trial);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(Trial *);
    } tests[] = {
        {"merging", test_merging}, {"damage", test_damage}, {"absorbing", test_absorbing}, {"sketches", test_sketches}};
    size_t chosen = 0;
    while (argc != 2 || strcmp(argv[1], tests[chosen].name) != 0)
        CHECK(++chosen < COUNT_OF(tests), "name one of the tests");
    Trial trial = {.random = random_seeded()};
    tests[chosen].run(&trial);
    arena_free(&trial.arena);
    return 0;
}
