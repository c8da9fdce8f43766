// Between drawings of a frame, the cursor rests on an empty line above it. So the next frame or message knows where to
// start however a resize has rewrapped the lines, and a line that another program writes lands above the
// frame. No mode of the terminal stays changed, so even SIGKILL leaves nothing to put back.
#include "report/progress.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/message.h"

#include <stdatomic.h>
#include <unistd.h>

#define FIRST_DRAWN_AFTER (2 * SECOND)
#define REDRAWN_EVERY (200 * MILLISECOND)

#define ERASE_LINE_END "\033[K"
#define ERASE_BELOW "\033[J"
#define HIDE_CURSOR_AND_CLIP "\033[?25l\033[?7l"
#define WRAP_AND_SHOW_CURSOR "\033[?7h\033[?25h"

enum { NO_FRAME = -1 };

static atomic_int frame_fd = NO_FRAME;
static uint64_t frame_hash;

static atomic_bool on_screen;
static Instant next_drawing = NEVER;
static Progress drawn;
static bool up_to_date;

bool input_is_typed(const Job *job) {
    return strcmp(job->files.items[0], "-") == 0 && isatty(STDIN_FILENO);
}

void progress_begin(const Job *job, Instant started) {
    if (job->quiet || input_is_typed(job) || !isatty(STDERR_FILENO))
        return;
    next_drawing = started + FIRST_DRAWN_AFTER;
    message_call_first(progress_erase);
}

static void draw(Progress progress) {
    Bytes line = {0};
    bytes_format(&line, "aggr: read %ju records, %.1f MB; ", (uintmax_t)progress.records, (double)progress.bytes / 1e6);
    if (progress.held_windows > 0)
        bytes_format(&line, "%ju old window%s; see --lateness", (uintmax_t)progress.held_windows,
                     progress.held_windows == 1 ? " waits" : "s wait");
    else
        bytes_append_string(&line, "no row yet");
    progress_erase();
    on_screen = true;
    write_all(STDERR_FILENO, line.data, line.size);
    bytes_free(&line);
}

bool progress_is_due(Instant now) {
    return now >= next_drawing;
}

void progress_update(Instant now, Progress progress) {
    up_to_date &= progress.bytes == drawn.bytes;
    if (!progress_is_due(now))
        return;
    draw(progress);
    drawn = progress;
    up_to_date = true;
    next_drawing = now + REDRAWN_EVERY;
}

Instant progress_due(void) {
    return up_to_date ? NEVER : next_drawing;
}

void progress_draw_frame(int fd, Text lines) {
    uint64_t hash = hash_stable(lines);
    if (frame_fd == fd && hash == frame_hash)
        return;
    frame_hash = hash;
    Bytes out = {0};
    size_t count = 0;
    bytes_append_string(&out, HIDE_CURSOR_AND_CLIP "\r" ERASE_LINE_END);
    for (const char *line = lines.data, *end = line + lines.size; line < end; count++) {
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        bytes_append_string(&out, "\r\n");
        bytes_append(&out, line, (size_t)(line_end - line));
        bytes_append_string(&out, ERASE_LINE_END);
        line = line_end + 1;
    }
    if (count > 0)
        bytes_format(&out, ERASE_BELOW "\033[%zuA\r", count);
    bytes_append_string(&out, WRAP_AND_SHOW_CURSOR);
    message_call_first(progress_erase);
    write_all(fd, out.data, out.size);
    frame_fd = fd;
    bytes_free(&out);
}

static void write_digits(Bytes *out, uint64_t number) {
    if (number >= 1000)
        write_digits(out, number / 1000);
    bytes_format(out, number >= 1000 ? ",%03u" : "%u", (unsigned)(number % 1000));
}

void write_count(Bytes *out, uint64_t count, const char *noun) {
    write_digits(out, count);
    if (noun)
        bytes_format(out, " %s%s", noun, count == 1 ? "" : "s");
}

static void erase_line(void) {
    static const char erase[] = "\r" ERASE_LINE_END;
    if (atomic_exchange(&on_screen, false))
        write_all(STDERR_FILENO, erase, sizeof erase - 1);
}

void progress_erase(void) {
    // Some terminals copy the screen to their history if it is erased from the top, so the first line is done apart.
    static const char erase[] = "\r" ERASE_LINE_END "\n" ERASE_BELOW "\033[A";
    erase_line();
    int fd = atomic_exchange(&frame_fd, NO_FRAME);
    if (fd != NO_FRAME)
        write_all(fd, erase, sizeof erase - 1);
}

void progress_end(void) {
    erase_line();
    next_drawing = NEVER;
}
