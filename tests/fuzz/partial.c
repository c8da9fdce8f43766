// Partial lines, behind their checksum: the input is a run of saved buffers, each after its size. Those that are
// accepted can be merged with each other and flushed. The same bytes are also tried as a whole line, and as base64.
#include "tests/fuzz/jobs.h"

#include "store/partial.h"

static Job jobs[SPLIT_JOB_COUNT];

static void add_to_seed(void *seed, const Part *part) {
    put_text(seed, part->saved);
}

static void prepare(void) {
    for (size_t i = 0; i < SPLIT_JOB_COUNT; i++) {
        Job mapper;
        make_job(&mapper, i, "--partial");
        Run run;
        run_begin(&run, &mapper);
        run_add_records(&run);
        Bytes seed = {0};
        bytes_push(&seed, (char)i);
        windows_export(fold_windows(run.fold), add_to_seed, &seed);
        sow(bytes_text(&seed));
        bytes_free(&seed);
        run_end(&run);
        job_free(&mapper);
        make_job(&jobs[i], i, "--merge");
    }
    sow(text_of("{\"key\":\"[]\",\"aggr_partial\":1,\"job\":\"0\",\"state\":\"AQ==\",\"checksum\":\"0\"}"));
}

static void try_input(Text input) {
    if (input.size == 0)
        return;
    const Job *job = &jobs[(unsigned char)input.data[0] % SPLIT_JOB_COUNT];
    Run run;
    run_begin(&run, job);
    Windows *windows = fold_windows(run.fold);
    Merger merger = {.job = job, .faults = &run.faults};
    partial_merge(&merger, windows, input, "input", 1);
    Bytes decoded = {0};
    base64_decode(&decoded, input);
    bytes_free(&decoded);
    // Twice, so that each buffer meets one of its own key.
    for (int round = 0; round < 2; round++) {
        Decoder in = {.next = input.data + 1, .end = input.data + input.size};
        for (Text saved = take_text(&in); !in.failed; saved = take_text(&in))
            windows_import(windows, &merger.origin, saved, SAVED_FORMAT);
    }
    windows_finish(windows, REASON_END);
    run_end(&run);
}
