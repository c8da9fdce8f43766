// What --fill must remember between runs, beyond the buffers: the groups, and how far they are filled.
#pragma once

#include "window/kind.h"

void aligned_save_fill(const Windows *windows, Bytes *out);
void aligned_load_fill(Windows *windows, Decoder *in);
