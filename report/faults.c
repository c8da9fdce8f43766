#include "report/faults.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/message.h"
#include "base/signals.h"
#include "base/utf8.h"
#include "report/progress.h"
#include "time/timestamp.h"
#include "json/write.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { MESSAGES_SHOWN = 10, LETTERS_HELD = 256 << 10, TRUNCATED_TEXT_WRITTEN = 1 << 20 };

static _Noreturn void fail_dead_letter(const Job *job) {
    fatal("%s: cannot write the dead letter: %s", job->dead_letter, strerror(errno));
}

Faults faults_new(const Job *job) {
    return (Faults){.job = job, .dead_letter = -1, .letters_lock = PTHREAD_MUTEX_INITIALIZER};
}

void faults_open_dead_letter(Faults *faults) {
    if (!faults->job->dead_letter)
        return;
    faults->dead_letter = open_to_append(faults->job->dead_letter);
    if (faults->dead_letter < 0)
        fail_dead_letter(faults->job);
}

void faults_flush(Faults *faults, bool durable) {
    if (faults->dead_letter < 0)
        return;
    pthread_mutex_lock(&faults->letters_lock);
    if (!write_lines(faults->dead_letter, faults->letters.data, faults->letters.size) ||
        (durable && !make_durable(faults->dead_letter)))
        fail_dead_letter(faults->job);
    bytes_clear(&faults->letters);
    pthread_mutex_unlock(&faults->letters_lock);
}

// NULL if there is no dead letter. Otherwise the lock is held until end_letter().
static Bytes *begin_letter(Faults *faults, const char *kind, const char *error) {
    if (faults->dead_letter < 0)
        return NULL;
    pthread_mutex_lock(&faults->letters_lock);
    bytes_format(&faults->letters, "{\"kind\":\"%s\",\"error\":", kind);
    json_write_string(&faults->letters, text_of(error));
    return &faults->letters;
}

static void end_letter(Faults *faults) {
    bytes_append_string(&faults->letters, "}\n");
    bool holds_enough = faults->letters.size > LETTERS_HELD;
    pthread_mutex_unlock(&faults->letters_lock);
    if (holds_enough)
        faults_flush(faults, false);
}

static void write_input_letter(Faults *faults, const char *kind, const char *file, const BadText *bad) {
    Bytes *letter = begin_letter(faults, kind, bad->why);
    if (!letter)
        return;
    bytes_append_string(letter, ",\"file\":");
    json_write_string(letter, text_of(file));
    bytes_format(letter, ",\"line\":%ju,\"text\":", (uintmax_t)bad->line);
    // What is not whole cannot be mended and read again, so enough to know it by will do.
    Text text = {bad->text.data, bad->truncated ? LESSER(bad->text.size, TRUNCATED_TEXT_WRITTEN) : bad->text.size};
    json_write_string(letter, text);
    if (!utf8_valid(text.data, text.size)) {
        bytes_append_string(letter, ",\"base64\":\"");
        base64_encode(letter, text);
        bytes_push(letter, '"');
    }
    if (bad->truncated)
        bytes_append_string(letter, ",\"truncated\":true");
    end_letter(faults);
}

// Counts a message and says whether to show it. Under --strict a fault in the data halts the job, and is always shown.
static bool admit_message(Faults *faults, bool about_data) {
    faults->halted |= about_data && faults->job->strict;
    return (++faults->messages <= MESSAGES_SHOWN && !faults->job->quiet) || faults->halted;
}

static void report_input(Faults *faults, const char *kind, const char *file, const BadText *bad) {
    // A record that a signal cut short is not the data's fault, and must not cost --strict the flush that was asked
    // for.
    bool shown = admit_message(faults, !(bad->unfinished && signals_ending()));
    if (shown && bad->line > 0)
        report("%s:%ju: %s", file, (uintmax_t)bad->line, bad->why);
    else if (shown)
        report("%s: %s", file, bad->why);
    write_input_letter(faults, kind, file, bad);
}

void faults_bad(Faults *faults, const char *file, const BadText *bad) {
    if (faults->halted)
        return;
    faults->bad++;
    bool is_explained = file == faults->other_notation_file && !text_starts_with(bad->text, text_of("{"));
    if (is_explained)
        write_input_letter(faults, "input", file, bad);
    else
        report_input(faults, "input", file, bad);
}

void faults_other_notation(Faults *faults, const char *file, const BadText *bad, const char *explanation) {
    BadText explained = *bad;
    explained.why = explanation;
    faults_bad(faults, file, &explained);
    faults->other_notation_file = file;
    faults->other_notation = explanation;
}

void faults_no_record(Faults *faults) {
    faults->found_no_record = faults->bad > 0 && !faults->halted;
    bool is_told = !faults->job->quiet && (faults->bad > faults->job->max_bad || faults->other_notation);
    if (!faults->found_no_record || is_told)
        return;
    if (faults->other_notation)
        report("%s: no line is a good record: %s", faults->other_notation_file, faults->other_notation);
    else
        report("the input has %ju bad line%s and not one good record; %s", (uintmax_t)faults->bad,
               faults->bad == 1 ? "" : "s",
               faults->job->quiet ? "leave out -q to see why" : "--max-bad does not excuse that");
}

void faults_unusable(Faults *faults, const char *file, const BadText *record, uint64_t values) {
    if (faults->halted)
        return;
    faults->unusable += values;
    report_input(faults, "value", file, record);
}

void faults_lost(Faults *faults, const char *file, uint64_t line, const char *why) {
    if (faults->halted)
        return;
    faults->lost_files++;
    report_input(faults, "file", file, &(BadText){.line = line, .why = why, .text = text_of("")});
}

void faults_too_late(Faults *faults, const char *file, const BadText *record) {
    if (faults->halted)
        return;
    faults->too_late++;
    report_input(faults, "late", file, record);
}

static void write_delivery_details(Bytes *letter, const Undelivered *undelivered) {
    Clock clock = clock_start();
    Instant now = clock_read(&clock).wall;
    bytes_append_string(letter, ",\"at\":\"");
    timestamp_write(letter, now - now % MILLISECOND);
    bytes_format(letter, "\",\"key\":\"%s\",\"tries\":%ju,\"answer\":", undelivered->key,
                 (uintmax_t)undelivered->tries);
    if (undelivered->answer)
        json_write_string(letter, text_of(undelivered->answer));
    else
        bytes_append_string(letter, "null");
}

// The letter is written out at once, unless more follow, since whoever held the row then forgets it. This may run on
// the sender's thread, so it leaves `halted` alone.
static void report_undelivered(Faults *faults, const Failure *failure) {
    const Undelivered *undelivered = failure->undelivered;
    faults->failed_deliveries++;
    if (++faults->messages <= MESSAGES_SHOWN && !faults->job->quiet)
        report("%s", failure->message);
    Bytes *letter = begin_letter(faults, "delivery", failure->message);
    if (letter) {
        if (undelivered)
            write_delivery_details(letter, undelivered);
        bytes_append_string(letter, ",\"row\":");
        bytes_append(letter, failure->json.data, failure->json.size);
        end_letter(faults);
        if (!undelivered || !undelivered->more_follow)
            faults_flush(faults, faults->job->state && undelivered);
        return;
    }
    Bytes line = {0};
    bytes_append(&line, failure->json.data, failure->json.size);
    bytes_push(&line, '\n');
    progress_erase();
    if (!write_all(STDERR_FILENO, line.data, line.size))
        fatal("cannot write an undelivered row to standard error: %s", strerror(errno));
    bytes_free(&line);
}

bool faults_from_sink(void *context, const Failure *failure) {
    Faults *faults = context;
    if (failure->kind == FAILURE_DELIVERY) {
        report_undelivered(faults, failure);
        return true;
    }
    static const char *const kinds[] = {
        [FAILURE_VALUE] = "value", [FAILURE_STEP] = "step", [FAILURE_FORMAT] = "format"};
    bool in_step = failure->kind == FAILURE_STEP, is_value = failure->kind == FAILURE_VALUE;
    faults->unusable += is_value ? failure->values : 0;
    faults->failed_steps += in_step;
    faults->unfit_rows += failure->kind == FAILURE_FORMAT;
    if (admit_message(faults, is_value))
        report("%s", failure->message);
    Bytes *letter = begin_letter(faults, kinds[failure->kind], failure->message);
    if (letter) {
        bytes_append_string(letter, in_step ? ",\"records\":" : ",\"row\":");
        bytes_append(letter, failure->json.data, failure->json.size);
        end_letter(faults);
    }
    return !is_value || !faults->halted;
}

void faults_note(Faults *faults, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!faults->job->quiet && !faults->halted)
        report_list(format, arguments);
    va_end(arguments);
}

void faults_left_out(Faults *faults, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (++faults->omissions <= MESSAGES_SHOWN && !faults->job->quiet && !faults->halted)
        report_list(format, arguments);
    va_end(arguments);
}

void faults_halt(Faults *faults, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!faults->halted)
        report_list(format, arguments);
    faults->halted = true;
    va_end(arguments);
}

void faults_unreadable(Faults *faults, const char *file, int error) {
    faults_halt(faults, "%s: cannot read it: %s", file, strerror(error));
}

bool faults_are_visible(const Faults *faults) {
    return faults->dead_letter >= 0 || faults->messages <= MESSAGES_SHOWN;
}

static void report_total(Faults *faults) {
    const struct {
        uint64_t count;
        const char *one, *many;
    } totals[] = {
        {faults->bad, "bad line", "bad lines"},
        {faults->unusable, "unusable value", "unusable values"},
        {faults->lost_files, "file not read to its end", "files not read to their ends"},
        {faults->too_late, "record too late", "records too late"},
        {faults->failed_steps, "failed step", "failed steps"},
        {faults->unfit_rows, "row that does not fit the format", "rows that do not fit the format"},
        {faults->failed_deliveries, "failed delivery", "failed deliveries"},
    };
    Bytes text = {0};
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        if (totals[i].count > 0)
            bytes_format(&text, "%s%ju %s", text.size ? ", " : "", (uintmax_t)totals[i].count,
                         totals[i].count == 1 ? totals[i].one : totals[i].many);
    }
    if (faults->job->dead_letter)
        faults_note(faults, "%s in all; they are in %s", bytes_text(&text).data, faults->job->dead_letter);
    else
        faults_note(faults, "%s in all; --dead-letter FILE keeps every one", bytes_text(&text).data);
    bytes_free(&text);
}

int faults_close(Faults *faults) {
    if (faults->messages > MESSAGES_SHOWN)
        report_total(faults);
    if (faults->omissions > MESSAGES_SHOWN)
        faults_note(faults, "%ju such omissions in all", (uintmax_t)faults->omissions);
    faults_flush(faults, false);
    bytes_free(&faults->letters);
    if (faults->dead_letter >= 0 && close(faults->dead_letter) != 0)
        fail_dead_letter(faults->job);
    if (faults->halted)
        return STATUS_FAILED;
    bool left_out = faults->omissions > 0 || faults->found_no_record || faults->too_late > 0 ||
                    faults->lost_files > 0 || faults->failed_steps > 0 || faults->unfit_rows > 0 ||
                    faults->failed_deliveries > 0 || faults->bad + faults->unusable > faults->job->max_bad;
    return left_out ? STATUS_INCOMPLETE : STATUS_OK;
}
