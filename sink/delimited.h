// CSV, for spreadsheets, and TSV, for programs: a header, and a line for each row.
#pragma once

#include "sink/format.h"

extern const FormatType csv_format, tsv_format;
