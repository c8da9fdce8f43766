#include "stream/notices.h"

#include "base/ascii.h"
#include "base/report.h"
#include "base/timestamp.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PROGRESS_AFTER (2 * SECOND)
#define PROGRESS_INTERVAL (200 * MILLISECOND)

Notices notices_new(const Job *job, Instant started) {
    // The line would overwrite what a person is typing.
    bool typed = strcmp(job->files.items[0], "-") == 0 && isatty(STDIN_FILENO);
    return (Notices){.next_progress =
                         !job->quiet && !typed && isatty(STDERR_FILENO) ? started + PROGRESS_AFTER : NEVER};
}

void notices_free(Notices *notices) {
    free(notices->ambiguous_paths.items);
}

void notices_tell(Faults *faults, Notice notice, Span span, const char *file, uint64_t line) {
    Bytes detail = {0};
    switch (notice) {
    case NOTICE_DEFAULT_BUFFER:
        faults_note(faults,
                    "a buffer was flushed early at %ju collected records; --max-buffer sets that, 0 for no limit",
                    (uintmax_t)faults->job->max_buffer);
        break;
    case NOTICE_LATE:
        duration_write(&detail, (GREATER(span.end - span.start, 0) / SECOND + 1) * SECOND);
        faults_note(faults,
                    "%s:%ju: this record's window had closed, so it goes into a further row marked late; "
                    "it needed --lateness %s",
                    file, (uintmax_t)line, bytes_text(&detail).data);
        break;
    case NOTICE_HOLE:
        timestamp_write(&detail, span.start);
        bytes_append_string(&detail, " to ");
        timestamp_write(&detail, span.end);
        faults_left_out(faults,
                        "--fill left out over 100,000 empty windows, from %s; look for a wrong timestamp, "
                        "or use longer windows",
                        bytes_text(&detail).data);
        break;
    case NOTICE_NEVER_ELAPSED:
        if (isatty(STDERR_FILENO))
            faults_note(faults, "the input ended before -w elapsed: -w alone means arrival time, and -t FIELD takes "
                                "the time from the records");
        break;
    }
    bytes_free(&detail);
}

bool notices_first_of(Notices *notices, const Expr *path) {
    for (size_t i = 0; i < notices->ambiguous_paths.count; i++) {
        if (text_equal(notices->ambiguous_paths.items[i]->spelling, path->spelling))
            return false;
    }
    LIST_ADD(notices->ambiguous_paths, path);
    return true;
}

// A path's spelling takes in the brackets and spaces of `( source.x )`.
static Text without_brackets(Text spelling) {
    while (spelling.data[0] == '(' || is_ascii_space(spelling.data[0]))
        spelling = (Text){spelling.data + 1, spelling.size - 1};
    while (spelling.data[spelling.size - 1] == ')' || is_ascii_space(spelling.data[spelling.size - 1]))
        spelling.size--;
    return spelling;
}

void notices_tell_ambiguous(Faults *faults, const Expr *path, const char *file, uint64_t line) {
    Excerpt typed = excerpt(without_brackets(path->spelling));
    const char *rest = typed.text + strlen("source");
    faults_note(faults, "%s:%ju: %s could mean two fields of this record, and reads %s; write %s or .%s to say which",
                file, (uintmax_t)line, typed.text, rest, rest, typed.text);
}

void notices_show_progress(Notices *notices, Instant now, uint64_t records, uint64_t bytes, bool over) {
    if (notices->next_progress == NEVER)
        return;
    notices->progress_stale = bytes != notices->bytes_shown;
    if (over) {
        report_progress(NULL);
        notices->next_progress = NEVER;
    } else if (now >= notices->next_progress) {
        char line[96];
        snprintf(line, sizeof line, "aggr: read %ju records, %.1f MB; no row yet", (uintmax_t)records,
                 (double)bytes / 1e6);
        report_progress(line);
        notices->next_progress = now + PROGRESS_INTERVAL;
        notices->bytes_shown = bytes;
        notices->progress_drawn = true;
        notices->progress_stale = false;
    }
}

Instant notices_progress_due(const Notices *notices) {
    return !notices->progress_drawn || notices->progress_stale ? notices->next_progress : NEVER;
}
