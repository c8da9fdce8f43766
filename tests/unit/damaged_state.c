// usage: damaged_state --state FILE OPTION...
// The state file opens for this job, but not if it is cut at any byte, or has any one bit changed.
#include "tests/unit/unit.h"

#include "base/io.h"
#include "compile/read_job.h"
#include "store/state.h"

#include <fcntl.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 16 };

static bool opens(const Job *job, const char *data, size_t size) {
    Bytes file = {0};
    bytes_append(&file, data, size);
    Windows *windows = windows_new(job, (WindowHooks){0}, (Moment){SECOND, SECOND}, false);
    Positions positions = {0};
    State state = {.job = job,
                   .positions = &positions,
                   .sink = sink_open(job, false, NULL, NULL),
                   .path_check = path_check_new(job, false)};
    char *refusal = state_decode(&state, windows, (Decoder){.next = file.data, .end = file.data + file.size});
    bool opened = !refusal;
    free(refusal);
    positions_free(&positions);
    sink_close(state.sink);
    path_check_free(state.path_check);
    windows_free(windows);
    bytes_free(&file);
    return opened;
}

int main(int argc, char **argv) {
    Job job = {0};
    CHECK(job_read(argc, argv, SECOND, &job) && job.state, "the job is refused");
    static char file[LARGEST_FILE];
    int fd = open(job.state, O_RDONLY);
    ssize_t size = read_at(fd, file, sizeof file, 0);
    CHECK(size > 0 && opens(&job, file, (size_t)size), "the whole file is refused");
    for (size_t at = 0; at < (size_t)size; at++) {
        CHECK(!opens(&job, file, at), "cut at %zu", at);
        char byte = file[at];
        for (int bit = 0; bit < 8; bit++) {
            file[at] = (char)(byte ^ 1 << bit);
            CHECK(!opens(&job, file, (size_t)size), "bit %d changed at %zu", bit, at);
        }
        file[at] = byte;
    }
    close(fd);
    job_free(&job);
    return 0;
}
