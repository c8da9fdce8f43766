#include "sink/output.h"

#include "base/io.h"
#include "base/message.h"
#include "base/signals.h"
#include "report/progress.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum { WORTH_A_WRITE = 64 << 10 };

static _Noreturn void fail(const Output *output, int error) {
    if (error == EPIPE && output->fd == STDOUT_FILENO)
        signals_die_by(SIGPIPE);
    fatal("cannot write to %s: %s", output->name, strerror(error));
}

void output_line(Output *output, Text line) {
    char *end = bytes_reserve(&output->pending, line.size + 1);
    memcpy(end, line.data, line.size);
    end[line.size] = '\n';
    output->pending.size += line.size + 1;
    if (output->pending.size >= WORTH_A_WRITE)
        output_flush(output);
}

void output_flush(Output *output) {
    if (output->pending.size == 0)
        return;
    progress_erase();
    if (!write_lines(output->fd, output->pending.data, output->pending.size))
        fail(output, errno);
    bytes_clear(&output->pending);
}

void output_sync(Output *output) {
    output_flush(output);
    if (!make_durable(output->fd))
        fail(output, errno);
}

void output_close(Output *output) {
    output_flush(output);
    bytes_free(&output->pending);
    if (output->fd != STDOUT_FILENO && close(output->fd) != 0)
        fail(output, errno);
}
