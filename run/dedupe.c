#include "run/dedupe.h"

#include "window/event_clock.h"

// How many items ahead a look-up is prefetched. It is even, since identities are mostly every other item.
enum { PREFETCH_LEAD = 32 };

// The item that stands for the record whose identity is at `at`. The two always come in the same call.
static const Item *first_item_after(const Items *items, size_t at) {
    do
        at += items->stride;
    while (item_at(items, at)->kind == ITEM_FINDING);
    return item_at(items, at);
}

static Instant time_of(const Job *job, const Item *item, Instant now) {
    if (!job->time)
        return now;
    return item->kind == ITEM_RECORD || item->kind == ITEM_FILTERED_WITH_TIME ? item->record.time : LONG_AGO;
}

static bool is_duplicate(Dedupe *dedupe, const Items *items, size_t at, Instant now) {
    const Job *job = dedupe->job;
    const Item *first = first_item_after(items, at);
    const Record *record = &item_at(items, at)->record;
    Identity identity = {record->key, record->hash, time_of(job, first, now)};
    // One record with a wrong year must not make all identities old.
    if (job->dedupe_for && identity.time <= now + FURTHEST_AHEAD)
        seen_advance(dedupe->seen, identity.time);
    if (!identity.text.size)
        return false;
    if (seen_has(dedupe->seen, &identity))
        return true;
    // A record that a fault kept out must count when it is sent again, mended. With --each, a part may have counted.
    if (first->kind == ITEM_RECORD || !has_real_fault(first->faults) || job->paths.levels.count > 1)
        seen_add(dedupe->seen, &identity);
    return false;
}

void dedupe_items(Dedupe *dedupe, const Items *items, size_t from, size_t to, Instant now) {
    size_t stride = items->stride, lead = PREFETCH_LEAD * stride;
    for (size_t at = from; at < to; at += stride) {
        if (at + lead < to && item_at(items, at + lead)->kind == ITEM_IDENTITY)
            seen_prefetch(dedupe->seen, item_at(items, at + lead)->record.hash);
        Item *item = (Item *)(items->bytes.data + at);
        if (item->kind == ITEM_IDENTITY) {
            dedupe->in_duplicate = is_duplicate(dedupe, items, at, now);
            if (dedupe->in_duplicate)
                item->kind = ITEM_DUPLICATE;
        } else if (dedupe->in_duplicate && item->kind != ITEM_FINDING) {
            item->kind = ITEM_DROPPED;
            item->faults = NULL;
        }
    }
}
