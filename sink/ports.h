// The events of --ports: their JSON, and the files that some of them go to.
#pragma once

#include "sink/output.h"
#include "window.h"

typedef struct {
    Output *of_port[PORT_COUNT]; // NULL for a port whose events go where rows go
    Output files[PORT_COUNT];
    size_t file_count;
} Ports;

// Fills zeroed ports. Names for one file share one output, which may be `standard`. A failure is fatal.
void ports_open(Ports *ports, const Job *job, Output *standard);

void event_write(Bytes *out, const BatchEvent *event, Text batch_field);
