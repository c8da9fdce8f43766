// node reads the runner (step_runner.js) from its standard input, and then talks on a socket of its own. A request is
// the line [context, records]. An answer is a line with an array of rows, or with a string that says what failed. The
// first answer comes unasked and tells whether the script loaded.
//
// A request is kept until it is answered, since a failure must hand back its records. The socket never blocks and is
// polled both ways, so neither side can be stuck writing to the other.
#include "sink/step.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/message.h"
#include "report/progress.h"
#include "sink/child.h"
#include "json/walk.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RUNNER_SOCKET = 3,
    RUNNER_LIFELINE = 4,
    READ_SIZE = 64 << 10,
    WORTH_SENDING = 16 << 10,
    MOST_UNANSWERED = 1 << 20, // bytes of requests
    PROMPT_RESTARTS = 3,       // after this many deaths with no answer between, node is started at most once a second
    NO_WAIT = 0,
    WAIT = -1,
};

static const unsigned char runner[] = {
#include "step_runner.inc"
};

typedef struct {
    size_t size; // of its request
    size_t records_offset, records_size;
    Section section;
} Call;

struct Step {
    const char *script;
    AnswerHandler *on_answer;
    void *context;

    pid_t node; // 0 while none runs
    int socket;
    int lifeline; // node kills itself when this closes, as it does however aggr ends
    bool loaded;
    Bytes trouble; // why none runs
    unsigned deaths;
    Instant last_death;

    Bytes requests;
    size_t answered, sent; // offsets in `requests`
    LIST(Call) calls;
    Section latest; // of the last call that was made
    size_t oldest;  // the first call that is unanswered
    Bytes answers;  // read, and not yet a whole line
    Arena arena;
};

static const char *node_program(void) {
    const char *named = getenv("AGGR_NODE");
    return named && *named ? named : "node";
}

static bool has_unanswered(const Step *step) {
    return step->oldest < step->calls.count;
}

static void fail(Step *step, Section section, Text records, const char *why) {
    char *message = text_format("%s: %s (in %s)", step->script, why, excerpt(records).text);
    step->on_answer(step->context, section, NULL_VALUE,
                    &(Failure){.kind = FAILURE_STEP, .message = message, .json = records});
    free(message);
}

// Ends the oldest call, with its rows or else with `why`.
static void conclude(Step *step, Value rows, const char *why) {
    Call call = step->calls.items[step->oldest++];
    Text records = {step->requests.data + step->answered + call.records_offset, call.records_size};
    step->answered += call.size;
    if (why)
        fail(step, call.section, records, why);
    else
        step->on_answer(step->context, call.section, rows, NULL);
}

// Waiting until they are half of all keeps the cost of moving the rest in proportion.
static void forget_answered(Step *step) {
    if (step->answered == 0 || step->answered < step->requests.size / 2)
        return;
    step->requests.size -= step->answered;
    step->sent -= LESSER(step->sent, step->answered);
    step->calls.count -= step->oldest;
    memmove(step->requests.data, step->requests.data + step->answered, step->requests.size);
    memmove(step->calls.items, step->calls.items + step->oldest, step->calls.count * sizeof(Call));
    step->answered = step->oldest = 0;
    if (step->requests.size == 0)
        bytes_clear(&step->requests);
}

// Waits for node to end, and says in `trouble` how it did, unless a reason is there already. Returns its wait status.
static int reap(Step *step) {
    close(step->socket);
    int status = child_wait(CHILD_STEP, step->node);
    close(step->lifeline);
    step->node = 0;
    bytes_clear(&step->answers);
    if (step->trouble.size == 0) {
        bytes_format(&step->trouble, "%s ", node_program());
        child_describe_end(&step->trouble, status);
        bytes_append_string(&step->trouble, !step->loaded ? " before the script had loaded; is it Node.js 18 or later?"
                                            : has_unanswered(step) ? " before it answered"
                                                                   : " outside any call of step()");
    }
    return status;
}

static void fail_without_records(Step *step) {
    fail(step, step->latest, text_of("[]"), bytes_text(&step->trouble).data);
}

// The new node is sent every call that is unanswered. If it cannot be run, `trouble` says why.
static void spawn_node(Step *step) {
    step->loaded = false;
    step->trouble.size = 0;
    step->sent = step->answered;
    int ends[2], lifeline[2];
    child_open_sockets(ends);
    child_open_sockets(lifeline);
    set_nonblocking(ends[0]);
    // The function keeps the runner's names out of the globals, which the script shares.
    char *program = text_format("(function () {%.*s})();", (int)sizeof runner, (const char *)runner);
    const char *arguments[] = {node_program(), "-", step->script, NULL};
    Redirection redirections[] = {
        {STDERR_FILENO, STDOUT_FILENO}, {ends[1], RUNNER_SOCKET}, {lifeline[1], RUNNER_LIFELINE}};
    pid_t node = child_start(&(ChildPlan){.kind = CHILD_STEP,
                                          .program = node_program(),
                                          .arguments = arguments,
                                          .redirections = redirections,
                                          .redirection_count = COUNT_OF(redirections),
                                          .input = text_of(program)});
    if (node < 0) {
        bytes_format(&step->trouble, "cannot run %s: %s; --step needs Node.js: install it, or name it in AGGR_NODE",
                     node_program(), strerror(errno));
        close(ends[0]);
        close(lifeline[0]);
    } else {
        step->node = node;
        step->socket = ends[0];
        step->lifeline = lifeline[0];
    }
    close(ends[1]);
    close(lifeline[1]);
    free(program);
}

static bool may_restart(const Step *step) {
    return step->deaths < PROMPT_RESTARTS || clock_monotonic() - step->last_death >= SECOND;
}

// The runner begins a call only once the answer before it is out, so a death costs just the oldest one.
static void on_hang_up(Step *step) {
    kill(-step->node, SIGKILL); // in case it has only closed the socket
    reap(step);
    step->deaths++;
    step->last_death = clock_monotonic();
    if (step->loaded && has_unanswered(step))
        conclude(step, NULL_VALUE, bytes_text(&step->trouble).data);
    else if (step->loaded)
        fail_without_records(step);
    if (step->loaded && has_unanswered(step) && may_restart(step))
        spawn_node(step);
    while (!step->node && has_unanswered(step))
        conclude(step, NULL_VALUE, bytes_text(&step->trouble).data);
}

static bool is_array_of_objects(Value rows) {
    if (rows.kind != VALUE_ARRAY)
        return false;
    Value row;
    for (Walk walk = walk_begin(rows); walk_element(&walk, &row);) {
        if (row.kind != VALUE_OBJECT)
            return false;
    }
    return true;
}

static void take_answer(Step *step, Text line) {
    Value answer;
    const char *why = NULL;
    if (!value_parse(line, &step->arena, &answer))
        why = "the result is nested too deeply, or is not valid JSON";
    else if (answer.kind == VALUE_STRING)
        why = arena_copy(&step->arena, value_text(answer)).data;
    else if (!is_array_of_objects(answer))
        why = "the result is not a row as JSON; return a plain object, an array of them, or null";

    if (step->loaded && has_unanswered(step)) {
        step->deaths = 0;
        conclude(step, answer, why);
    } else if (why) {
        bytes_append_string(&step->trouble, why);
    } else {
        step->loaded = true;
    }
    arena_reset(&step->arena);
}

static void receive(Step *step) {
    Bytes *answers = &step->answers;
    char *fresh = bytes_reserve(answers, READ_SIZE);
    ssize_t got = read(step->socket, fresh, READ_SIZE);
    if (got <= 0) {
        if (got == 0 || (errno != EAGAIN && errno != EINTR))
            on_hang_up(step);
        return;
    }
    char *line = answers->data, *end = fresh + got;
    for (char *stop; (stop = memchr(fresh, '\n', (size_t)(end - fresh))); line = fresh = stop + 1)
        take_answer(step, (Text){line, (size_t)(stop - line)});
    answers->size = (size_t)(end - line);
    if (answers->size == 0)
        bytes_clear(answers);
    else if (line != answers->data)
        memmove(answers->data, line, answers->size);
}

// One turn of sending and receiving whatever can be.
static void exchange(Step *step, int timeout) {
    size_t unsent = step->requests.size - step->sent;
    struct pollfd socket = {.fd = step->socket, .events = unsent ? POLLIN | POLLOUT : POLLIN};
    if (poll(&socket, 1, timeout) <= 0)
        return;
    if (socket.revents & POLLOUT) {
        // If node is gone this fails, and reading finds that out after the answers that it left.
        ssize_t written = write(step->socket, step->requests.data + step->sent, unsent);
        step->sent += (size_t)GREATER(written, 0);
    }
    if (socket.revents & ~POLLOUT)
        receive(step);
    forget_answered(step);
}

// No call is unanswered. If it fails, no node runs and `trouble` says why.
static void start(Step *step) {
    spawn_node(step);
    while (step->node && !step->loaded)
        exchange(step, WAIT);
}

Step *step_open(const char *script, AnswerHandler *on_answer, void *context) {
    Step *step = allocate(sizeof *step);
    *step = (Step){.script = script, .on_answer = on_answer, .context = context};
    start(step);
    if (!step->node)
        fatal("%s: %s", script, bytes_text(&step->trouble).data);
    return step;
}

static void add_request(Step *step, StepArguments arguments, Section section) {
    Bytes *out = &step->requests;
    size_t start = out->size;
    bytes_push(out, '[');
    bytes_append(out, arguments.context.data, arguments.context.size);
    bytes_push(out, ',');
    size_t records_offset = out->size - start;
    bytes_append(out, arguments.records.data, arguments.records.size);
    bytes_append_string(out, "]\n");
    LIST_ADD(step->calls, (Call){out->size - start, records_offset, arguments.records.size, section});
}

void step_call(Step *step, StepArguments arguments, Section section) {
    // A node that died while it was idle must not cost this buffer.
    if (step->node && !has_unanswered(step))
        exchange(step, NO_WAIT);
    if (!step->node && may_restart(step))
        start(step);
    step->latest = section;
    if (!step->node) {
        fail(step, section, arguments.records, bytes_text(&step->trouble).data);
        return;
    }
    progress_erase(); // the script may log
    add_request(step, arguments, section);
    if (step->requests.size - step->sent >= WORTH_SENDING)
        exchange(step, NO_WAIT);
    while (step->requests.size - step->answered > MOST_UNANSWERED)
        exchange(step, WAIT);
}

void step_settle(Step *step) {
    while (has_unanswered(step))
        exchange(step, WAIT);
}

void step_close(Step *step) {
    if (step->node && has_unanswered(step)) {
        kill(-step->node, SIGKILL);
        reap(step);
    } else if (step->node && reap(step) != 0) {
        fail_without_records(step);
    }
    bytes_free(&step->trouble);
    bytes_free(&step->requests);
    bytes_free(&step->answers);
    free(step->calls.items);
    arena_free(&step->arena);
    free(step);
}
