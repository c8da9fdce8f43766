// Prometheus's text format: the keys of a row are labels, and its results are metrics.
#pragma once

#include "sink/format.h"

extern const FormatType prometheus_format;
