// Keeps the promise that nothing vanishes: counts what was left out, says so, writes the dead letter, and gives the
// exit status. One thread uses it at a time, but for the sender of rows, which may report an undelivered one at any
// time.
#pragma once

#include "job.h"
#include "report/fault.h"

#include <pthread.h>

typedef struct {
    const Job *job;
    uint64_t bad, unusable, too_late, lost_files, failed_steps, unfit_rows;
    _Atomic uint64_t failed_deliveries;
    _Atomic uint64_t messages; // about all of these, shown or not
    uint64_t omissions;        // of other kinds, which have no dead letter
    // Of the latest file that is in some other notation
    const char *other_notation_file, *other_notation;
    bool found_no_record;
    bool halted;     // the job cannot go on: no more is read, written or saved
    int dead_letter; // -1 if there is none
    Bytes letters;
    pthread_mutex_t letters_lock; // guards them and the writing of them
} Faults;

Faults faults_new(const Job *job);

// Opens the job's dead letter, if it has one. One that cannot be opened, or later written, is fatal.
void faults_open_dead_letter(Faults *faults);

void faults_bad(Faults *faults, const char *file, const BadText *bad);

// The first line of a file is bad, and shows that all of it is CSV or the like. `explanation` is a constant, which
// stands for this line's message and for those of the file's further lines. `file` must last as long as the faults.
void faults_other_notation(Faults *faults, const char *file, const BadText *bad, const char *explanation);

// The input has ended without one good record. If it had bad lines, no option excuses or silences that.
void faults_no_record(Faults *faults);

// `record` was otherwise counted.
void faults_unusable(Faults *faults, const char *file, const BadText *record, uint64_t values);

// The rest of a file cannot be read, from this line on, which is 0 if none of it could. --max-bad does not excuse it.
void faults_lost(Faults *faults, const char *file, uint64_t line, const char *why);

// `record` came after its window had closed and been forgotten.
void faults_too_late(Faults *faults, const char *file, const BadText *record);

// The sink's FailureHandler.
bool faults_from_sink(void *context, const Failure *failure);

// Messages that leave the status as it is, that make it 1, and that halt the job with 2.
__attribute__((format(printf, 2, 3))) void faults_note(Faults *faults, const char *format, ...);
__attribute__((format(printf, 2, 3))) void faults_left_out(Faults *faults, const char *format, ...);
__attribute__((format(printf, 2, 3))) void faults_halt(Faults *faults, const char *format, ...);

// Halts for a file that cannot be read, with the reason that an errno value gives.
void faults_unreadable(Faults *faults, const char *file, int error);

// Whether the next fault will be shown or written anywhere, so that its place among others matters.
bool faults_are_visible(const Faults *faults);

// Writes out the dead letters so far, and with `durable` waits until they are on the disk.
void faults_flush(Faults *faults, bool durable);

// Gives the closing total, if not every message was shown, and returns the exit status.
int faults_close(Faults *faults);
