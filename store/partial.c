#include "store/partial.h"

#include "time/timestamp.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

enum { OLDEST_FORMAT = 1, HASH_TEXT_SIZE = 17 };

typedef struct {
    Sink *sink;
    char job[HASH_TEXT_SIZE];
    Bytes key, state;
} Writer;

static void write_hash(char *out, uint64_t hash) {
    snprintf(out, HASH_TEXT_SIZE, "%016jx", (uintmax_t)hash);
}

// It covers the job too, so that damage there is not taken for another job.
static void write_checksum(char *out, Text key, const char *job, Text state) {
    uint64_t hash = hash_stable(key);
    hash = hash * 31 + hash_stable(text_of(job));
    write_hash(out, hash * 31 + hash_stable(state));
}

// A line without a state stands for a cut.
static void write_line(Sink *sink, const char *job, Text key, Text state) {
    char checksum[HASH_TEXT_SIZE];
    write_checksum(checksum, key, job, state);
    json_t *envelope = json_pack("{s:s%, s:i, s:s, s:s%, s:s}", "key", key.data, key.size, "aggr_partial", SAVED_FORMAT,
                                 "job", job, "state", state.data, state.size, "checksum", checksum);
    char *line = json_dumps(envelope, JSON_COMPACT);
    sink_line(sink, text_of(line));
    free(line);
    json_decref(envelope);
}

static void write_part(void *context, const Part *part) {
    Writer *writer = context;
    writer->key.size = writer->state.size = 0;
    if (part->has_window) {
        timestamp_write(&writer->key, part->start);
        bytes_push(&writer->key, ' ');
    }
    bytes_push(&writer->key, '[');
    bytes_append(&writer->key, part->key.data, part->key.size);
    bytes_push(&writer->key, ']');
    base64_encode(&writer->state, part->saved);
    write_line(writer->sink, writer->job, bytes_text(&writer->key), bytes_text(&writer->state));
}

void partial_write(const Job *job, Windows *windows, Sink *sink) {
    Writer writer = {.sink = sink};
    write_hash(writer.job, hash_stable(text_of(job->fingerprint)));
    windows_export(windows, write_part, &writer);
    bytes_free(&writer.key);
    bytes_free(&writer.state);
}

void partial_write_cut(const Job *job, Sink *sink) {
    char job_hash[HASH_TEXT_SIZE];
    write_hash(job_hash, hash_stable(text_of(job->fingerprint)));
    write_line(sink, job_hash, text_of("cut short"), text_of(""));
}

typedef enum { MERGED, CUT, NOT_PARTIAL, DAMAGED, OTHER_JOB, NEWER_FORMAT } Outcome;

static Outcome merge_envelope(Merger *merger, Windows *windows, json_t *envelope) {
    json_int_t format = json_integer_value(json_object_get(envelope, "aggr_partial"));
    if (format < OLDEST_FORMAT || format > SAVED_FORMAT)
        return format > SAVED_FORMAT ? NEWER_FORMAT : NOT_PARTIAL;
    Text key, state;
    const char *job, *checksum;
    if (json_unpack(envelope, "{s:s%, s:s, s:s%, s:s}", "key", &key.data, &key.size, "job", &job, "state", &state.data,
                    &state.size, "checksum", &checksum) != 0)
        return DAMAGED;
    char expected[HASH_TEXT_SIZE];
    write_checksum(expected, key, job, state);
    if (strcmp(checksum, expected) != 0)
        return DAMAGED;
    write_hash(expected, hash_stable(text_of(merger->job->fingerprint)));
    if (strcmp(job, expected) != 0)
        return OTHER_JOB;
    if (state.size == 0)
        return CUT;
    Bytes saved = {0};
    bool merged =
        base64_decode(&saved, state) && windows_import(windows, &merger->origin, bytes_text(&saved), (int)format);
    bytes_free(&saved);
    return merged ? MERGED : DAMAGED;
}

bool partial_merge(Merger *merger, Windows *windows, Text json, const char *file, uint64_t line) {
    static const char *const explanations[] = {
        [CUT] = "a signal cut this piece's --partial run short, so the rows may lack records; run that piece again",
        [NOT_PARTIAL] = "this is no partial line; --merge reads what --partial writes",
        [DAMAGED] = "this partial line is damaged; make it again with --partial",
        [OTHER_JOB] = "this partial line is from a different job; give --partial and --merge the same options",
        [NEWER_FORMAT] = "this partial line is damaged or from a newer aggr; use one release on all machines",
    };
    json_t *envelope = json_loadb(json.data, json.size, 0, NULL);
    Outcome outcome = merge_envelope(merger, windows, envelope);
    json_decref(envelope);
    merger->met_cut |= outcome == CUT;
    if (outcome == CUT)
        faults_left_out(merger->faults, "%s:%ju: %s", file, (uintmax_t)line, explanations[outcome]);
    else if (outcome == OTHER_JOB)
        faults_halt(merger->faults, "%s:%ju: %s", file, (uintmax_t)line, explanations[outcome]);
    else if (outcome != MERGED)
        faults_bad(merger->faults, file, &(BadText){.line = line, .why = explanations[outcome], .text = json});
    return outcome == MERGED;
}
