// approx_count_distinct: HyperLogLog with 2^14 registers, whose standard error is 0.8%.
//
// A value becomes a *digest*: the first 26 bits of its hash, followed by the position of the first 1 among the other
// bits. Up to 1,024 digests are kept as a set, whose size is the answer and all but exact. Past that they go into the
// registers, which take as much memory as the set did. Either way the state follows from the set of values alone.
//
// The estimator is Ertl's, which needs no table of corrections. It is computed in fixed point, to be the same on every
// CPU.
#include "agg/families.h"
#include "agg/rank.h"
#include "base/hash.h"

#include <stdlib.h>

enum {
    INDEX_BITS = 14,
    REGISTERS = 1 << INDEX_BITS,
    MAX_REGISTER = 64 - INDEX_BITS + 1,
    PREFIX_BITS = 26,
    POSITION_BITS = 6,
    MAX_POSITION = 64 - PREFIX_BITS + 1,
    MAX_DIGESTS = 1024,
    LEAST_WORTH_COMPACTING = 32,
    FRACTION_BITS = 60,
};

typedef struct {
    uint8_t *registers;    // NULL while the digests serve
    LIST(int64_t) digests; // appended to, and compacted whenever they have doubled
    size_t compacted;      // so many at the start ascend and differ
} HyperLogLog;

static uint32_t digest_of(uint64_t hash) {
    int position = __builtin_clzll(hash << PREFIX_BITS | (uint64_t)1 << (PREFIX_BITS - 1)) + 1;
    return (uint32_t)(hash >> (64 - PREFIX_BITS)) << POSITION_BITS | (uint32_t)position;
}

static uint32_t position_in(uint32_t digest) {
    return digest % (1 << POSITION_BITS);
}

// A register has the greatest position of a first 1 among the bits that follow its index.
static void raise_register(uint8_t *registers, uint32_t digest) {
    uint32_t rest_of_prefix = digest >> POSITION_BITS << (POSITION_BITS + INDEX_BITS);
    uint32_t position =
        rest_of_prefix ? (uint32_t)__builtin_clz(rest_of_prefix) + 1 : PREFIX_BITS - INDEX_BITS + position_in(digest);
    uint8_t *held = &registers[digest >> (32 - INDEX_BITS)];
    *held = (uint8_t)GREATER(*held, position);
}

static void switch_to_registers(HyperLogLog *sketch) {
    uint8_t *registers = allocate_zeroed(REGISTERS, 1);
    for (size_t i = 0; i < sketch->digests.count; i++)
        raise_register(registers, (uint32_t)sketch->digests.items[i]);
    free(sketch->digests.items);
    *sketch = (HyperLogLog){.registers = registers};
}

static void compact(HyperLogLog *sketch) {
    int64_t *digests = sketch->digests.items;
    sort_integers(digests, sketch->digests.count);
    size_t count = 0;
    for (size_t i = 0; i < sketch->digests.count; i++)
        if (count == 0 || digests[i] != digests[count - 1])
            digests[count++] = digests[i];
    sketch->compacted = sketch->digests.count = count;
    if (count > MAX_DIGESTS)
        switch_to_registers(sketch);
}

static void add_digest(HyperLogLog *sketch, uint32_t digest) {
    if (sketch->registers) {
        raise_register(sketch->registers, digest);
        return;
    }
    LIST_ADD(sketch->digests, digest);
    if (sketch->digests.count >= GREATER(2 * sketch->compacted, LEAST_WORTH_COMPACTING))
        compact(sketch);
}

static int64_t add_to_hyperloglog(void *state, const Value *arguments, uint64_t ordinal) {
    (void)ordinal;
    if (!key_is_null(arguments[0]))
        add_digest(state, digest_of(hash_stable(value_text(arguments[0]))));
    return 0;
}

static void merge_registers(uint8_t *restrict registers, const uint8_t *restrict others) {
    for (size_t i = 0; i < REGISTERS; i++)
        registers[i] = GREATER(registers[i], others[i]);
}

static void merge_hyperloglog(void *into, const void *from) {
    HyperLogLog *sketch = into;
    const HyperLogLog *other = from;
    if (other->registers) {
        if (!sketch->registers)
            switch_to_registers(sketch);
        merge_registers(sketch->registers, other->registers);
    }
    for (size_t i = 0; i < other->digests.count; i++)
        add_digest(sketch, (uint32_t)other->digests.items[i]);
}

static void release_hyperloglog(void *state) {
    HyperLogLog *sketch = state;
    free(sketch->registers);
    free(sketch->digests.items);
}

static void save_hyperloglog(const void *state, Bytes *out) {
    HyperLogLog copy = {0};
    merge_hyperloglog(&copy, state);
    compact(&copy);
    put_unsigned(out, copy.registers != NULL);
    if (copy.registers)
        put_text(out, (Text){(const char *)copy.registers, REGISTERS});
    else
        put_unsigned(out, copy.digests.count);
    for (size_t i = 0; i < copy.digests.count; i++)
        put_unsigned(out, (uint64_t)(copy.digests.items[i] - (i ? copy.digests.items[i - 1] : 0)));
    release_hyperloglog(&copy);
}

static void load_digests(HyperLogLog *sketch, Decoder *in) {
    uint32_t digest = 0;
    for (size_t left = take_at_most(in, MAX_DIGESTS); left > 0; left--) {
        digest += (uint32_t)take_at_most(in, UINT32_MAX - digest);
        in->failed |= position_in(digest) == 0 || position_in(digest) > MAX_POSITION;
        if (in->failed)
            return;
        add_digest(sketch, digest);
    }
}

static void load_registers(HyperLogLog *sketch, Decoder *in) {
    Text saved = take_text(in);
    uint8_t greatest = 0;
    for (size_t i = 0; i < saved.size; i++)
        greatest = GREATER(greatest, (uint8_t)saved.data[i]);
    in->failed |= saved.size != REGISTERS || greatest == 0 || greatest > MAX_REGISTER;
    if (!in->failed)
        sketch->registers = memcpy(allocate(REGISTERS), saved.data, REGISTERS);
}

static void load_hyperloglog(void *state, Decoder *in) {
    if (take_at_most(in, 1))
        load_registers(state, in);
    else
        load_digests(state, in);
}

const Accumulator hyperloglog_accumulator = {
    .name = "hyperloglog",
    .size = sizeof(HyperLogLog),
    .arguments = {ARGUMENT_KEY},
    .add = add_to_hyperloglog,
    .merge = merge_hyperloglog,
    .save = save_hyperloglog,
    .load = load_hyperloglog,
    .release = release_hyperloglog,
};

// What the empty registers weigh, if they are the share x < 1 of all: REGISTERS (x + x^2 + 2 x^4 + 4 x^8 + ...).
static Magnitude weight_of_empty(uint64_t empty) {
    Magnitude power = (Magnitude)empty << (FRACTION_BITS - INDEX_BITS), sum = power;
    for (int doublings = 0; power > 0; doublings++) {
        power = power * power >> FRACTION_BITS;
        sum += power << doublings;
    }
    return sum * REGISTERS;
}

// REGISTERS^2 / (2 log 2), over the weight of all registers. One that holds k > 0 weighs 2^-k.
static Coefficient estimate(const uint8_t *registers) {
    static const uint64_t inverse_of_2_log_2 = 831657068615270155; // times 2^FRACTION_BITS
    Magnitude weight = 0;
    uint64_t empty = 0;
    for (size_t i = 0; i < REGISTERS; i++) {
        empty += registers[i] == 0;
        weight += (uint64_t)(registers[i] != 0) << (FRACTION_BITS - registers[i]);
    }
    weight += weight_of_empty(empty);
    return (Coefficient)(((Magnitude)inverse_of_2_log_2 * REGISTERS * REGISTERS + weight / 2) / weight);
}

Value finish_approx_count_distinct(void *state, Finishing *finishing) {
    HyperLogLog *sketch = state;
    compact(sketch);
    Coefficient count = sketch->registers ? estimate(sketch->registers) : (Coefficient)sketch->digests.count;
    return value_of_decimal(decimal_from(count, 0), finishing->arena);
}
