// Tells which of a log's forms are mere copies. logrotate's `copy` leaves the lines in the log too, and so does
// `copytruncate` for a moment. But a log can also be emptied and then begin with the same lines again.
#pragma once

#include "input/lineup.h"

// Gives ROLE_COPY to the unread forms that are copies, and learns the family's habit from them.
void copies_find(const Lineup *lineup);

// A copy that has stayed one shows that the log is not truncated. Call it once the log's position is placed.
void copies_learn_habit(const Lineup *lineup);
