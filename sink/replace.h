// --replace: the rows of a run, or of one view, become the whole of a file in one step.
#pragma once

#include "sink/destination.h"

extern const DestinationType replace_destination;
