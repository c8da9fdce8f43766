#include "base/parallel.h"

#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    bool started = pthread_create(thread, &attributes, run, context) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

typedef struct {
    size_t parts;
    PartFunction *work, *finish;
    void *context;
    atomic_size_t next_part, next_worker;
    pthread_mutex_t lock;
    pthread_cond_t turn_changed;
    size_t turn; // the part that is to be finished next
} Team;

static void finish_in_turn(Team *team, size_t part, size_t worker) {
    pthread_mutex_lock(&team->lock);
    while (team->turn != part)
        pthread_cond_wait(&team->turn_changed, &team->lock);
    pthread_mutex_unlock(&team->lock);
    team->finish(team->context, part, worker);
    pthread_mutex_lock(&team->lock);
    team->turn++;
    pthread_cond_broadcast(&team->turn_changed);
    pthread_mutex_unlock(&team->lock);
}

static void *take_parts(void *context) {
    Team *team = context;
    size_t worker = team->next_worker++;
    for (size_t part; (part = team->next_part++) < team->parts;) {
        team->work(team->context, part, worker);
        if (team->finish)
            finish_in_turn(team, part, worker);
    }
    return NULL;
}

void parallel_for(size_t parts, size_t threads, PartFunction *work, PartFunction *finish, void *context) {
    Team team = {.parts = parts,
                 .work = work,
                 .finish = finish,
                 .context = context,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .turn_changed = PTHREAD_COND_INITIALIZER};
    pthread_t *others = allocate(threads * sizeof *others);
    size_t started = 0;
    while (started + 1 < LESSER(threads, parts) && thread_start(&others[started], take_parts, &team))
        started++;
    take_parts(&team);
    while (started > 0)
        pthread_join(others[--started], NULL);
    free(others);
}

static bool errands_get_threads;

void errands_allow_threads(bool allow) {
    errands_get_threads = allow;
}

bool errands_have_threads(void) {
    return errands_get_threads;
}

static void *run_errand(void *context) {
    const Errand *errand = context;
    errand->work(errand->context);
    return NULL;
}

void errand_start(Errand *errand, void (*work)(void *context), void *context) {
    errand->work = work;
    errand->context = context;
    errand->is_running = errands_get_threads && thread_start(&errand->thread, run_errand, errand);
    if (!errand->is_running)
        work(context);
}

void errand_finish(Errand *errand) {
    if (errand->is_running)
        pthread_join(errand->thread, NULL);
    errand->is_running = false;
}
