#include "stream/faults.h"

#include "base/io.h"
#include "base/report.h"
#include "base/signals.h"
#include "base/utf8.h"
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
    return (Faults){.job = job, .dead_letter = -1};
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
    if (!write_lines(faults->dead_letter, faults->letters.data, faults->letters.size) ||
        (durable && !make_durable(faults->dead_letter)))
        fail_dead_letter(faults->job);
    bytes_clear(&faults->letters);
}

// NULL if there is no dead letter.
static Bytes *begin_letter(Faults *faults, const char *kind, const char *error) {
    if (faults->dead_letter < 0)
        return NULL;
    bytes_format(&faults->letters, "{\"kind\":\"%s\",\"error\":", kind);
    json_write_string(&faults->letters, text_of(error));
    return &faults->letters;
}

static void end_letter(Faults *faults) {
    bytes_append_string(&faults->letters, "}\n");
    if (faults->letters.size > LETTERS_HELD)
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
    if (admit_message(faults, !(bad->unfinished && signals_ending())))
        report("%s:%ju: %s", file, (uintmax_t)bad->line, bad->why);
    write_input_letter(faults, kind, file, bad);
}

void faults_bad(Faults *faults, const char *file, const BadText *bad) {
    if (faults->halted)
        return;
    faults->bad++;
    report_input(faults, "input", file, bad);
}

void faults_unusable(Faults *faults, const char *file, const BadText *record, uint64_t values) {
    if (faults->halted)
        return;
    faults->unusable += values;
    report_input(faults, "value", file, record);
}

bool faults_from_sink(void *context, const Failure *failure) {
    static const char *const kinds[] = {
        [FAILURE_VALUE] = "value", [FAILURE_STEP] = "step", [FAILURE_DELIVERY] = "delivery"};
    Faults *faults = context;
    faults->unusable += failure->kind == FAILURE_VALUE ? failure->values : 0;
    faults->failed_steps += failure->kind == FAILURE_STEP;
    faults->failed_deliveries += failure->kind == FAILURE_DELIVERY;
    if (admit_message(faults, failure->kind == FAILURE_VALUE))
        report("%s", failure->message);
    Bytes *letter = begin_letter(faults, kinds[failure->kind], failure->message);
    if (letter) {
        bytes_append_string(letter, failure->kind == FAILURE_STEP ? ",\"records\":" : ",\"row\":");
        bytes_append(letter, failure->json.data, failure->json.size);
        end_letter(faults);
        // The next delivery may take minutes, and aggr may be killed in them.
        if (failure->kind == FAILURE_DELIVERY)
            faults_flush(faults, false);
    } else if (failure->kind == FAILURE_DELIVERY) {
        report_progress(NULL);
        if (!write_all(STDERR_FILENO, failure->json.data, failure->json.size) || !write_all(STDERR_FILENO, "\n", 1))
            faults->halted = true;
    }
    return !(faults->halted && failure->kind == FAILURE_VALUE);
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
        {faults->failed_steps, "failed step", "failed steps"},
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
    bool left_out = faults->omissions > 0 || faults->failed_steps > 0 || faults->failed_deliveries > 0 ||
                    faults->bad + faults->unusable > faults->job->max_bad;
    return left_out ? STATUS_INCOMPLETE : STATUS_OK;
}
