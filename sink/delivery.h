// --post and --exec: rows wait in a queue, and a thread of its own delivers them in order, trying again if need be.
#pragma once

#include "sink/destination.h"

extern const DestinationType delivery_destination;
