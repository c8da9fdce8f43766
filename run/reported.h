// The unusable values that have been reported, so that none is reported twice for one record. A value is known by its
// *origin*, an address.
//
// As a rule only the record in hand matters. But one that has gone to disk may draw a complaint at any later time, so
// all that is reported of such a record is kept.
#pragma once

#include "base/arena.h"
#include "store/seen.h"

enum { ORIGINS_REMEMBERED = 16 };

// Empty when zeroed.
typedef struct {
    const char *record;    // the text of the one in hand
    uint64_t record_count; // of those that were asked about
    bool is_on_disk;
    const void *origins[ORIGINS_REMEMBERED];
    size_t origin_count;
    const Arena *computed; // of the items in hand
    uint64_t lot_count;
    Seen *lasting; // NULL until something is reported of a record on disk
} Reported;

void reported_free(Reported *reported);

// Whether the value is yet to be reported. From now on it is not.
bool reported_is_news(Reported *reported, const char *record, const void *origin);

// A record's items may come in several lots. The next puts other computed values at the addresses of these.
void reported_begin_lot(Reported *reported, const Arena *computed);
void reported_end_lot(Reported *reported);

void reported_end_record(Reported *reported);

// A value of a record that is no longer in hand.
typedef struct {
    uint64_t record;
    uint64_t lot; // 0 unless it was computed
    uint64_t origin;
} Mention;

// Call it for a record that goes to disk.
Mention reported_mention(Reported *reported, const char *record, const void *origin);

bool reported_mention_is_news(Reported *reported, Mention mention);

void mention_save(Bytes *out, Mention mention);
Mention mention_load(Decoder *in);
