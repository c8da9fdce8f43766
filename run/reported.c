#include "run/reported.h"

#include "base/table.h"

void reported_free(Reported *reported) {
    if (reported->lasting)
        seen_free(reported->lasting);
}

void reported_end_record(Reported *reported) {
    reported->record = NULL;
}

static void take_in_hand(Reported *reported, const char *record) {
    if (reported->record == record)
        return;
    reported->record = record;
    reported->record_count++;
    reported->origin_count = 0;
    reported->is_on_disk = false;
}

static Mention mention_of(const Reported *reported, const void *origin) {
    uint64_t lot = arena_holds(reported->computed, origin) ? reported->lot_count : 0;
    return (Mention){reported->record_count, lot, (uintptr_t)origin};
}

bool reported_mention_is_news(Reported *reported, Mention mention) {
    if (!mention.origin)
        return true;
    reported->lasting = reported->lasting ?: seen_new(0);
    Text text = {(const char *)&mention, sizeof mention};
    Identity identity = {text, table_hash(text), LONG_AGO};
    bool is_news = !seen_has(reported->lasting, &identity);
    if (is_news)
        seen_add(reported->lasting, &identity);
    return is_news;
}

Mention reported_mention(Reported *reported, const char *record, const void *origin) {
    take_in_hand(reported, record);
    for (size_t i = 0; !reported->is_on_disk && i < reported->origin_count; i++)
        reported_mention_is_news(reported, mention_of(reported, reported->origins[i]));
    reported->is_on_disk = true;
    return mention_of(reported, origin);
}

// The latest comes first, so that a parent's value, met with each element of an --each, is never crowded out.
bool reported_is_news(Reported *reported, const char *record, const void *origin) {
    if (!origin)
        return true;
    take_in_hand(reported, record);
    if (reported->is_on_disk)
        return reported_mention_is_news(reported, mention_of(reported, origin));
    const void **origins = reported->origins;
    size_t place = 0;
    while (place < reported->origin_count && origins[place] != origin)
        place++;
    bool is_news = place == reported->origin_count;
    reported->origin_count = LESSER(reported->origin_count + is_news, ORIGINS_REMEMBERED);
    memmove(origins + 1, origins, LESSER(place, ORIGINS_REMEMBERED - 1) * sizeof *origins);
    origins[0] = origin;
    return is_news;
}

void reported_begin_lot(Reported *reported, const Arena *computed) {
    reported->computed = computed;
    reported->lot_count++;
}

void reported_end_lot(Reported *reported) {
    for (size_t i = 0; reported->record && i < reported->origin_count; i++) {
        if (arena_holds(reported->computed, reported->origins[i]))
            reported->origins[i] = NULL;
    }
}

void mention_save(Bytes *out, Mention mention) {
    put_unsigned(out, mention.record);
    put_unsigned(out, mention.lot);
    put_unsigned(out, mention.origin);
}

Mention mention_load(Decoder *in) {
    uint64_t record = take_unsigned(in), lot = take_unsigned(in);
    return (Mention){record, lot, take_unsigned(in)};
}
