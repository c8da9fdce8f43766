// State files, behind their checksum and fingerprint. One that is accepted can take more records, be saved again, and
// be flushed.
#include "tests/fuzz/jobs.h"

#include "base/hash.h"
#include "store/state.h"

static Job jobs[JOB_COUNT];

static Bytes state_file(const Job *job, Text saved) {
    Bytes body = {0}, file = {0};
    put_text(&body, text_of(job->fingerprint));
    bytes_append(&body, saved.data, saved.size);
    bytes_format(&file, "{\"aggr_state\":%d,\"size\":%zu,\"checksum\":\"%016jx\"}\n", SAVED_FORMAT, body.size,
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
    Positions positions = {0};
    State state = {.job = job,
                   .positions = &positions,
                   .seen = fold_seen(run.fold),
                   .sink = run.sink,
                   .path_check = run.path_check};
    char *refusal = state_decode(&state, windows, (Decoder){.next = file.data, .end = file.data + file.size});
    bytes_free(&file);
    bool loaded = !refusal;
    if (loaded) {
        run_add_records(&run);
        windows_pause(windows, REASON_END);
        positions_save(&positions, &file);
        windows_save(windows, &file);
        windows_finish(windows, REASON_END);
    }
    free(refusal);
    bytes_free(&file);
    positions_free(&positions);
    run_end(&run);
    return loaded;
}

static void prepare(void) {
    for (size_t i = 0; i < JOB_COUNT; i++) {
        make_job(&jobs[i], i, "--state=unused");
        Run run;
        run_begin(&run, &jobs[i]);
        run_add_records(&run);
        Positions positions = {0};
        Position *position = positions_add(&positions, text_of("log"));
        digest_add(&position->digest, text_of("{\"n\":1}\n{"));
        bytes_push(&position->leftover, '{');
        Bytes seed = {0};
        bytes_push(&seed, (char)i);
        positions_save(&positions, &seed);
        windows_save(fold_windows(run.fold), &seed);
        if (fold_seen(run.fold))
            seen_save(fold_seen(run.fold), &seed);
        sink_save(run.sink, &seed);
        path_check_save(run.path_check, &seed);
        CHECK(load_and_use(bytes_text(&seed)), "the seed of job %zu is refused", i);
        sow(bytes_text(&seed));
        bytes_free(&seed);
        positions_free(&positions);
        run_end(&run);
    }
}

static void try_input(Text input) {
    if (input.size > 0)
        load_and_use(input);
}
