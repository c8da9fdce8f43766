// All that is wrong with a job file, told at once.
#pragma once

#include "cli/settings.h"

// Call it after a setting was refused. It changes the settings, which are then good for nothing.
void report_more_mistakes(Settings *settings, bool (*compiles)(const Settings *settings, void *context), void *context);
