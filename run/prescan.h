// What a worker makes of a block ahead of its turn. It cannot know what came before the block, so it guesses where
// records begin. The sequencer uses the items only from a place where its framer agrees, which makes a wrong guess a
// waste of time and nothing worse.
#pragma once

#include "input/block.h"
#include "record/extract.h"

// What the sequencer knew when the block was handed out.
typedef struct {
    InputForm form;
    const SoughtPaths *sought;
    size_t banner_size; // 0 unless the job reads prefix()
    char banner[LONGEST_PREFIX];
} Expectation;

// Records that follow one another with nothing irregular between them.
typedef struct {
    size_t start, end;  // in the block
    size_t items_end;   // in Items.bytes
    uint64_t line_ends; // from start to end
    bool in_array;      // commas part them
} Stretch;

// Zero it to begin.
typedef struct {
    Expectation expected;
    Items items;
    LIST(Stretch) stretches;
    size_t end;       // of what was looked at
    bool overflowed;  // it ends early because the block has too many items
    bool needed_form; // some record would not have been found in the form of plain lines
    Provenance provenance;
    // The first stretch and item that the sequencer has not passed
    size_t next_stretch, next_item;
} Prescan;

void prescan_free(Prescan *prescan);

// Replaces the contents of `prescan` by those of the block from `from` on.
void prescan_block(Prescan *prescan, Extractor *extractor, const Block *block, size_t from,
                   const Expectation *expected);

// Passes over the records that begin before `at`, and returns where the next one begins, or else `end`.
size_t prescan_seek(Prescan *prescan, const Block *block, size_t at);
