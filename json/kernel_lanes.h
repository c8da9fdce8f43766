// Follows learned shapes over many lines at once. It is included after json/kernel_body.h, whose checks it uses.
// It also needs line_ends(p), a mask of the line ends in LINE_SEARCH_SIZE bytes.
//
// Within one line the CPU must wait, since a field cannot be found before the one in front of it has ended. Different
// lines do not depend on each other, so each gap is taken for all lines in one tight loop, and their waits overlap.
// Lanes that part ways at an optional field, or leave an array early,
// wait where the ways join again, because the waiting lanes of lowest rank (json/shapes.h) always go first.

// Nearly every step meets one line end or none, at random, so that is not branched on.
static KERNEL void find_lines(Text text, Lanes *lanes) {
    const char *p = text.data, *end = p + text.size;
    const char **starts = lanes->starts;
    size_t count = 0;
    starts[0] = p;
    for (; count < LANE_COUNT && p < end; p += LINE_SEARCH_SIZE) {
        uint64_t ends = line_ends(p);
        starts[count + 1] = p + 1 + first_of(ends | 1ULL << 63);
        count += ends != 0;
        while (UNLIKELY(ends &= ends - 1) && count < LANE_COUNT)
            starts[++count] = p + 1 + first_of(ends);
    }
    while (starts[count] > end)
        count--;
    lanes->count = count;
}

typedef struct {
    const Gap *first; // of those that may come next
    uint64_t lanes;
} Waiting;

typedef struct {
    Lanes *lanes;
    const char *at[LANE_COUNT];
    Waiting waiting[LANE_COUNT]; // by falling rank
    size_t waiting_count;
} Lockstep;

KERNEL_INLINE void wait_at(Lockstep *lockstep, const Gap *first, uint64_t lanes) {
    if (!lanes || !first)
        return;
    Waiting *waiting = lockstep->waiting;
    size_t place = lockstep->waiting_count;
    while (place > 0 && waiting[place - 1].first->rank < first->rank)
        place--;
    if (place > 0 && waiting[place - 1].first == first) {
        waiting[place - 1].lanes |= lanes;
        return;
    }
    Waiting moved = {first, lanes};
    for (; place < lockstep->waiting_count; place++) {
        Waiting displaced = waiting[place];
        waiting[place] = moved;
        moved = displaced;
    }
    waiting[lockstep->waiting_count++] = moved;
}

// Where lines differ no CPU could predict which of them match, so this has no branch on it.
KERNEL_INLINE uint64_t lanes_matching(const Lockstep *lockstep, const Gap *gap, uint64_t lanes) {
    uint64_t matching = 0;
    if (UNLIKELY(gap->size >= VECTOR_SIZE)) {
        EACH_LANE (lane, lanes)
            matching |= (uint64_t)gap_matches(gap, lockstep->at[lane]) << lane;
        return matching;
    }
    EACH_LANE (lane, lanes)
        matching |= (uint64_t)!first_bytes(differences(lockstep->at[lane], gap->bytes), gap->size) << lane;
    return matching;
}

// The values that most fields hold, each of which has a loop of its own with nothing else in it.
typedef enum { USUAL_STRING, USUAL_NUMBER, USUAL_WORD, USUAL_END } UsualForm;

// The end of a value of that form, or NULL for anything else, valid or not. Unless `value` is NULL it gets the value.
KERNEL_INLINE const char *read_usual(UsualForm form, const char *p, Value *value) {
    const char *end = p;
    if (form == USUAL_STRING) {
        uint64_t stops = string_stops(p), before_stop = (stops - 1) & ~stops;
        end = p + first_of(stops | 1ULL << (STRING_STEP * MASK_STEP - 1));
        if (UNLIKELY(*end != '"') || (value && UNLIKELY(unusual_bytes(p) & before_stop)))
            return value ? read_string(p, value) : skip_string(p, NULL);
        if (value)
            *value = value_of_scanned(VALUE_STRING, VALUE_QUOTED, p, end);
        end++;
    } else if (form == USUAL_NUMBER) {
        end = skip_usual_number(p);
        if (value && end)
            *value = value_of_scanned(VALUE_NUMERAL, 0, p, end);
    } else if (form == USUAL_WORD) {
        end = skip_word(p);
    }
    return end;
}

// Moves lanes past a gap and a value of one form, and returns those that it left where they were. With `checks_gap` the
// gap is shorter than a vector, and without it is known to match.
KERNEL_INLINE uint64_t advance_usual(Lockstep *lockstep, const Gap *gap, uint64_t lanes, UsualForm form, bool wanted,
                                     bool checks_gap) {
    size_t size = gap->size, slot_count = lockstep->lanes->slot_count;
    Value *slot = wanted ? lockstep->lanes->slots + gap->slot : NULL;
    char bytes[VECTOR_SIZE];
    memcpy(bytes, gap->bytes, sizeof bytes);
    uint64_t in_gap = checks_gap ? first_bytes(UINT64_MAX, size) : 0, unusual = 0;
    EACH_LANE (lane, lanes) {
        const char *p = lockstep->at[lane];
        Value value;
        if (UNLIKELY(differences(p, bytes) & in_gap) ||
            UNLIKELY(!(p = read_usual(form, p + size, wanted ? &value : NULL)))) {
            unusual |= 1ULL << lane;
            continue;
        }
        lockstep->at[lane] = p;
        if (wanted)
            slot[lane * slot_count] = value;
    }
    return unusual;
}

// Each loop is in a function of its own, so that it has all the registers.
#define DEFINE_ADVANCE(name, form, wanted)                                                                             \
    static KERNEL __attribute__((noinline)) uint64_t name(Lockstep *lockstep, const Gap *gap, uint64_t lanes,          \
                                                          bool checks_gap) {                                           \
        return checks_gap ? advance_usual(lockstep, gap, lanes, form, wanted, true)                                    \
                          : advance_usual(lockstep, gap, lanes, form, wanted, false);                                  \
    }

DEFINE_ADVANCE(skip_strings, USUAL_STRING, false)
DEFINE_ADVANCE(read_strings, USUAL_STRING, true)
DEFINE_ADVANCE(skip_numbers, USUAL_NUMBER, false)
DEFINE_ADVANCE(read_numbers, USUAL_NUMBER, true)
DEFINE_ADVANCE(skip_words, USUAL_WORD, false)
DEFINE_ADVANCE(skip_last_gaps, USUAL_END, false)

// The same for any gap and any value.
static KERNEL __attribute__((noinline)) uint64_t advance_any(Lockstep *lockstep, const Gap *gap, uint64_t lanes) {
    uint64_t stuck = 0;
    EACH_LANE (lane, lanes) {
        const char *p = lockstep->at[lane];
        if (gap_matches(gap, p) && (p = take_sequel(gap, p + gap->size, lane_slots(lockstep->lanes, lane))))
            lockstep->at[lane] = p;
        else
            stuck |= 1ULL << lane;
    }
    return stuck;
}

// Returns the lanes that it moved past the gap and its value.
KERNEL_INLINE uint64_t advance(Lockstep *lockstep, const Gap *gap, uint64_t lanes) {
    bool checks_gap = !gap->alternative && gap->size < VECTOR_SIZE;
    if (!checks_gap && !(lanes = lanes_matching(lockstep, gap, lanes)))
        return 0;
    uint64_t left = lanes;
    if (gap->sequel == THEN_STRING) {
        left = skip_strings(lockstep, gap, lanes, checks_gap);
    } else if (gap->sequel == THEN_BARE) {
        // The first lane shows which form to expect.
        bool is_word = is_ascii_letter(lockstep->at[__builtin_ctzll(lanes)][gap->size]);
        left = (is_word ? skip_words : skip_numbers)(lockstep, gap, lanes, checks_gap);
    } else if (gap->sequel == THEN_WANTED_STRING) {
        left = read_strings(lockstep, gap, lanes, checks_gap);
    } else if (gap->sequel == THEN_WANTED_BARE) {
        left = read_numbers(lockstep, gap, lanes, checks_gap);
    } else if (gap->sequel == THEN_END) {
        left = skip_last_gaps(lockstep, gap, lanes, checks_gap);
    }
    return left ? lanes ^ advance_any(lockstep, gap, left) : lanes;
}

static KERNEL uint64_t follow_lanes(const Gap *first, Lanes *lanes, Effort *effort) {
    Lockstep lockstep;
    lockstep.lanes = lanes;
    lockstep.waiting_count = 0;
    memcpy(lockstep.at, lanes->starts, sizeof lockstep.at);
    wait_at(&lockstep, first, first_lanes(lanes->count));
    uint64_t finished = 0;
    while (lockstep.waiting_count > 0) {
        Waiting next = lockstep.waiting[--lockstep.waiting_count];
        for (const Gap *gap = next.first; gap && next.lanes; gap = gap->alternative) {
            uint64_t advanced = advance(&lockstep, gap, next.lanes);
            next.lanes ^= advanced;
            effort->loops++;
            effort->values += (size_t)__builtin_popcountll(advanced);
            if (gap->sequel != THEN_END) {
                wait_at(&lockstep, gap->next, advanced);
                continue;
            }
            finished |= advanced;
            size_t margin = gap->margin;
            EACH_LANE (lane, advanced)
                lanes->records[lane] =
                    value_of_scanned(VALUE_OBJECT, VALUE_RAW, lanes->starts[lane], lockstep.at[lane] - margin);
        }
    }
    return finished;
}
