#include "report/notices.h"

#include "base/ascii.h"
#include "base/message.h"
#include "time/timestamp.h"

#include <stdlib.h>
#include <unistd.h>

void notices_free(Notices *notices) {
    free(notices->hints.items);
}

static void write_lateness_needed(Bytes *out, Span missed_by) {
    duration_write(out, (GREATER(missed_by.end - missed_by.start, 0) / SECOND + 1) * SECOND);
}

void notices_tell(Faults *faults, Notice notice, Span span, const char *file, BadText record) {
    char *why = NULL;
    Bytes detail = {0};
    switch (notice) {
    case NOTICE_DEFAULT_BUFFER:
        faults_note(faults,
                    "a buffer was flushed early at %ju collected records; --max-buffer sets that, 0 for no limit",
                    (uintmax_t)faults->job->max_buffer);
        break;
    case NOTICE_LATE:
        write_lateness_needed(&detail, span);
        faults_note(faults, "%s:%ju: this record's window had closed, so %s; it needed --lateness %s", file,
                    (uintmax_t)record.line,
                    faults->job->on_late == ON_LATE_ADD ? "it goes into a further row marked late"
                                                        : "its row is written again, marked revised",
                    bytes_text(&detail).data);
        break;
    case NOTICE_TOO_LATE:
        write_lateness_needed(&detail, span);
        record.why = why =
            text_format("this record is left out, as it came too late to go into its row; it needed --lateness %s%s",
                        bytes_text(&detail).data, faults->job->timelines.count ? "" : ", or --on-late add");
        faults_too_late(faults, file, &record);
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
    free(why);
}

bool notices_first_of(Notices *notices, const char *hint) {
    for (size_t i = 0; i < notices->hints.count; i++) {
        if (notices->hints.items[i] == hint || strcmp(notices->hints.items[i], hint) == 0)
            return false;
    }
    LIST_ADD(notices->hints, hint);
    return true;
}
