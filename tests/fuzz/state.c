// State files, behind their checksum and fingerprint. One that is accepted can take more records, be saved again, and
// be flushed.
#include "tests/fuzz/jobs.h"

#include "base/hash.h"
#include "stream/state.h"

static Job jobs[JOB_COUNT];

static Bytes state_file(const Job *job, Text saved) {
    Bytes body = {0}, file = {0};
    put_text(&body, text_of(job->fingerprint));
    bytes_append(&body, saved.data, saved.size);
    bytes_format(&file, "{\"aggr_state\":1,\"size\":%zu,\"checksum\":\"%016jx\"}\n", body.size,
                 (uintmax_t)hash_stable(bytes_text(&body)));
    bytes_append(&file, body.data, body.size);
    bytes_free(&body);
    return file;
}

// False if the state is refused.
static bool load_and_use(Text input) {
    const Job *job = &jobs[(unsigned char)input.data[0] % JOB_COUNT];
    Bytes file = state_file(job, (Text){input.data + 1, input.size - 1});
    Run run;
    run_begin(&run, job);
    Windows *windows = fold_windows(run.fold);
    State state = {.job = job};
    char *refusal = state_decode(&state, windows, bytes_text(&file));
    bytes_free(&file);
    bool loaded = !refusal;
    if (loaded) {
        run_add_records(&run);
        windows_pause(windows, REASON_END);
        marks_save(&state.marks, &file);
        windows_save(windows, &file);
        windows_finish(windows, REASON_END);
    }
    free(refusal);
    bytes_free(&file);
    marks_free(&state.marks);
    run_end(&run);
    return loaded;
}

static void prepare(void) {
    for (size_t i = 0; i < JOB_COUNT; i++) {
        make_job(&jobs[i], i, "--state=unused");
        Run run;
        run_begin(&run, &jobs[i]);
        run_add_records(&run);
        Mark mark = {.name = "log", .seen = 9, .position = {.offset = 8, .line = 2}, .matched = true};
        bytes_push(&mark.leftover, '{');
        Bytes seed = {0};
        bytes_push(&seed, (char)i);
        marks_save(&(Marks){.items = (Mark *[]){&mark}, .count = 1}, &seed);
        windows_save(fold_windows(run.fold), &seed);
        CHECK(load_and_use(bytes_text(&seed)), "the seed of job %zu is refused", i);
        sow(bytes_text(&seed));
        bytes_free(&seed);
        bytes_free(&mark.leftover);
        run_end(&run);
    }
}

static void try_input(Text input) {
    if (input.size > 0)
        load_and_use(input);
}
