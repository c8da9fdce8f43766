// A job is made in these steps, and none of them reads any input:
//
//   cli/            collects the settings: the text of each option that was given, and where it came from
//   values.c        reads the numbers, durations and names
//   combinations.c  refuses options that do not go together
//   compile.c       parses, binds and fingerprints the expressions, with the parts listed in compiler.h
#include "compile/read_job.h"

#include "base/budget.h"
#include "compile/compiler.h"
#include "compile/more_mistakes.h"
#include "compile/values.h"

#include <stdlib.h>

static void job_init(Job *job, Instant started) {
    *job = (Job){.started = started};
    paths_init(&job->paths);
    paths_init(&job->row_paths);
}

static bool make_job(const Settings *settings, Job *job) {
    if (!read_values(settings, job) || !check_combinations(settings, job))
        return false;
    budget_set(job->memory, job->threads); // before the tables of --lookup are read
    return compile_job(settings, job);
}

// Makes a job with the input of the one in `context`, only to see whether that can be done.
static bool can_make_job(const Settings *settings, void *context) {
    const Job *original = context;
    Job job;
    job_init(&job, original->started);
    for (size_t i = 0; i < original->files.count; i++)
        LIST_ADD(job.files, original->files.items[i]);
    bool made = make_job(settings, &job);
    job_free(&job);
    return made;
}

bool job_read(int argc, char **argv, Instant started, Job *job) {
    job_init(job, started);
    Settings settings = {0};
    bool is_read = read_flags(argc, argv, &settings, job) && read_job_file(&settings, job);
    bool made = is_read && make_job(&settings, job);
    if (is_read && !made && given(&settings, OPTION_JOB))
        report_more_mistakes(&settings, can_make_job, job);
    settings_free(&settings);
    return made && !settings.has_mistakes;
}

void job_free(Job *job) {
    free(job->files.items);
    free(job->dedupe.items);
    free(job->keys.items);
    free(job->arguments.items);
    free(job->stores.items);
    free(job->timelines.items);
    free(job->results.items);
    free(job->fields.items);
    free(job->map.items);
    free(job->row_calls.items);
    free(job->sort.items);
    free(job->headers.items);
    free(job->per.items);
    lookups_free(&job->lookups);
    paths_free(&job->paths);
    paths_free(&job->row_paths);
    arena_free(&job->arena);
}
