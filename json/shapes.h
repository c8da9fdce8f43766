// Learned line shapes. The lines of a log repeat the same punctuation and names between their values, so the scanner
// keeps those *gaps* in a graph: check a gap with one vector compare, skip the value after it, go to the next gap.
//
// A node is a place in the record's structure ("after items[].price"), so optional fields are branches and arrays are
// loops. As each place fixes the brackets that are open, every way through the graph is valid JSON.
#pragma once

#include "json/wanted.h"

// What follows a gap.
typedef enum {
    THEN_STRING, // the gap includes the opening quote
    THEN_BARE,   // a number, true, false or null
    THEN_WANTED_STRING,
    THEN_WANTED_BARE,
    THEN_LINE_END, // the gap includes it
    THEN_ENTER,    // the gap opens an object with wanted fields, which replaces any earlier one of its name
    THEN_ANY,      // a value for the general scanner
} Sequel;

typedef struct Gap {
    struct Gap *next;        // the first to try after this one's value
    struct Gap *alternative; // the one to try if this one does not match
    const Wanted *wanted;
    uint32_t size;
    int32_t slot;
    uint16_t depth;  // brackets open around the value
    uint16_t margin; // for THEN_LINE_END, the bytes after the record
    uint8_t sequel;
    char bytes[];
} Gap;

typedef struct {
    Gap *first;
    struct Place *root;
    Arena arena;
} Shapes;

// Adds the gaps of a valid line that holds one object and starts with it. False if not all of them found room.
bool shapes_learn(Shapes *shapes, const Wanted *wanted, Value record);

void shapes_forget(Shapes *shapes);
