// A job is made in these steps, and none of them reads any input:
//
//   flags.c, jobfile.c  collect settings: the text of each option of options.c, with where it came from
//   values.c            reads the numbers, durations and names
//   combinations.c      refuses options that do not go together
//   compile.c           parses, binds and fingerprints the expressions, with the parts listed in compiler.h
#include "cli/cli.h"

#include "cli/compiler.h"
#include "cli/values.h"

#include <stdlib.h>

bool cli_read_job(int argc, char **argv, Instant started, Job *job) {
    *job = (Job){.started = started};
    paths_init(&job->paths);
    paths_init(&job->row_paths);
    Settings settings = {0};
    bool read = read_flags(argc, argv, &settings, job) && read_job_file(&settings, job) &&
                read_values(&settings, job) && check_combinations(&settings, job) && compile_job(&settings, job);
    settings_free(&settings);
    return read;
}

void cli_free_job(Job *job) {
    free(job->files.items);
    free(job->keys.items);
    free(job->arguments.items);
    free(job->stores.items);
    free(job->results.items);
    free(job->fields.items);
    free(job->map.items);
    free(job->sort.items);
    paths_free(&job->paths);
    paths_free(&job->row_paths);
    arena_free(&job->arena);
}
