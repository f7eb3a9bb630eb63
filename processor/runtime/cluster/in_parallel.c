#include "processor/runtime/cluster/in_parallel.h"

#include "core/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    ParallelTask *task;
    void *context;
    uint32_t count;
    _Atomic uint32_t next;
    atomic_bool has_failed;
    Error *failure;
} Tasks;

static void *serve(void *argument) {
    Tasks *tasks = argument;
    Error err;
    for (uint32_t number; !tasks->has_failed && (number = tasks->next++) < tasks->count;)
        if (!tasks->task(tasks->context, number, &err) &&
            !atomic_exchange(&tasks->has_failed, true))
            *tasks->failure = err;
    return NULL;
}

bool in_parallel(uint32_t task_count, uint32_t thread_limit, ParallelTask *task, void *context,
                 Error *err) {
    Tasks tasks = {task, context, task_count, .failure = err};
    uint32_t count = task_count < thread_limit ? task_count : thread_limit;
    pthread_t *threads = heap_zeroed(count + 1, sizeof *threads);
    for (uint32_t i = 0; i < count; i++)
        threads[i] = thread_start("weir-task", serve, &tasks);
    for (uint32_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return !tasks.has_failed;
}
