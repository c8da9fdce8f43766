// What --gap must remember between runs, beyond the buffers: which groups have just had a session closed.
#pragma once

#include "window/kind.h"

void gap_save_tracks(const Windows *windows, Bytes *out);
void gap_load_tracks(Windows *windows, Decoder *in);
