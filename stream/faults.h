// Keeps the promise that nothing vanishes: counts what was left out, says so, writes the dead letter, and gives the
// exit status.
#pragma once

#include "sink/sink.h"
#include "stream/framer.h"

typedef struct {
    const Job *job;
    uint64_t bad, unusable, failed_steps, failed_deliveries;
    uint64_t messages;  // about all of these, shown or not
    uint64_t omissions; // of other kinds, which have no dead letter
    bool halted;        // the job cannot go on: no more is read, written or saved
    int dead_letter;    // -1 if there is none
    Bytes letters;
} Faults;

Faults faults_new(const Job *job);

// Opens the job's dead letter, if it has one. One that cannot be opened, or later written, is fatal.
void faults_open_dead_letter(Faults *faults);

void faults_bad(Faults *faults, const char *file, const BadText *bad);

// `record` was otherwise counted.
void faults_unusable(Faults *faults, const char *file, const BadText *record, uint64_t values);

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
