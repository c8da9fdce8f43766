// Learned line shapes. The lines of a log repeat the same punctuation and names between their values, so the scanner
// keeps those *gaps* in a graph: check a gap with one vector compare, skip the value after it, go to the next gap.
//
// A node is a place in the record's structure ("after items[].price"), so optional fields are branches and arrays are
// loops. As each place fixes the brackets that are open, every way through the graph is valid JSON.
#pragma once

#include "json/wanted.h"

// How records lie in the text: each on a line of its own, or anyhow, with line ends counting as spaces.
typedef enum { ONE_LINE, ANY_LINES } LineLayout;

// What follows a gap.
typedef enum {
    THEN_STRING, // the gap includes the opening quote
    THEN_BARE,   // a number, true, false or null
    THEN_WANTED_STRING,
    THEN_WANTED_BARE,
    THEN_END,   // the gap closes the record, and with ONE_LINE includes the line end
    THEN_ENTER, // the gap opens an object with wanted fields, which replaces any earlier one of its name
    THEN_ANY,   // a value for the general scanner
} Sequel;

typedef struct Gap {
    struct Gap *next;        // the first to try after this one's value
    struct Gap *alternative; // the one to try if this one does not match
    const Wanted *wanted;
    uint32_t size;
    int32_t slot;
    uint32_t rank, ranked_in; // set by shapes_rank in the first gap of each place; the second counts its calls
    uint16_t depth;           // brackets open around the value
    uint16_t margin;          // for THEN_END, the bytes after the record
    uint8_t sequel, layout;
    char bytes[];
} Gap;

typedef struct {
    Gap *first;
    struct Node *root;
    Arena arena;
    uint32_t rankings;
    bool ranked;
} Shapes;

// Adds the gaps of a valid object, which with ONE_LINE starts its line. False if not all of them found room.
bool shapes_learn(Shapes *shapes, const Wanted *wanted, Value record, LineLayout layout);

// Numbers the places so that a record meets them in rising order, except where it goes back for another element.
void shapes_rank(Shapes *shapes);

void shapes_forget(Shapes *shapes);
