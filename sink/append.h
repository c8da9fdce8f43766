// --append: rows are added to a file, and with --state each of them exactly once.
#pragma once

#include "sink/destination.h"

extern const DestinationType append_destination;
