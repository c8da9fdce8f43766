// The work behind windows_save, windows_load, windows_export and windows_import. `batches` is NULL without --batch.
#pragma once

#include "window/batch.h"

void save_schedule(Schedule *schedule, Batches *batches, bool with_shelf, Bytes *out);
void load_schedule(Schedule *schedule, Batches *batches, Decoder *in);

void export_parts(Schedule *schedule, PartTaker *take, void *context);
bool import_part(Schedule *schedule, PartOrigin *origin, Text saved, int format);
