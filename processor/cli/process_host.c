#include "processor/cli/process_host.h"

#include "core/thread.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PROGRESS_INTERVAL_US = 200 * 1000 };

static const char erase_line[] = "\r\033[K";

static Broker *open_broker(Host *host, const BrokerConfig *config, Error *err) {
    (void)host;
    return kafka_broker_open(config, err);
}

static void print(Host *host, const char *text) {
    ProcessHost *process = (ProcessHost *)host;
    pthread_mutex_lock(&process->terminal_lock);
    fprintf(stderr, "%s%s", process->shows_progress ? erase_line : "", text);
    process->shows_progress = false;
    pthread_mutex_unlock(&process->terminal_lock);
}

static void show_progress(Host *host, const Progress *progress) {
    ProcessHost *process = (ProcessHost *)host;
    if (progress->elapsed_us - process->progress_shown_us < PROGRESS_INTERVAL_US)
        return;
    process->progress_shown_us = progress->elapsed_us;
    pthread_mutex_lock(&process->terminal_lock);
    fprintf(stderr, "%s%.0f s: %lu records read, %lu rows written, %lu to go", erase_line,
            (double)progress->elapsed_us / 1e6, progress->records_read, progress->rows_written,
            progress->backlog);
    process->shows_progress = true;
    pthread_mutex_unlock(&process->terminal_lock);
}

static size_t memory_bytes(Host *host) {
    (void)host;
    char text[128] = "";
    int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    (void)!read(fd, text, sizeof text - 1);
    close(fd);
    char *rest = text + strcspn(text, " ");
    size_t resident_pages = strtoul(rest, &rest, 10), file_pages = strtoul(rest, NULL, 10);
    return (resident_pages - file_pages) * (size_t)sysconf(_SC_PAGESIZE);
}

void process_host_init(ProcessHost *process) {
    *process = (ProcessHost){.host = {.clock = &system_clock,
                                      .files = &local_file_system,
                                      .open_broker = open_broker,
                                      .print = print,
                                      .memory_bytes = memory_bytes,
                                      .omits_counts = getenv("WEIR_BENCH_OMITS_COUNTS") != NULL,
                                      .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
                                      .wakeup = WAKEUP_INIT},
                             .terminal_lock = PTHREAD_MUTEX_INITIALIZER};
}

static sigset_t stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

static void *wait_for_stop(void *host) {
    sigset_t signals = stop_signals();
    int number = 0;
    sigwait(&signals, &number);
    host_request_stop(host);
    /* A second Ctrl-C does not wait. That is as safe as any crash. */
    do
        sigwait(&signals, &number);
    while (number != SIGINT);
    _exit(EXIT_FAILURE);
}

void process_host_catch_stop(ProcessHost *process) {
    sigset_t signals = stop_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    pthread_detach(thread_start("weir-signals", wait_for_stop, &process->host));
}

static void crash_when_due(Host *host, CommitStep step) {
    ProcessHost *process = (ProcessHost *)host;
    if (step == process->crash_step && atomic_fetch_sub(&process->steps_until_crash, 1) == 1)
        raise(SIGKILL);
}

bool process_host_crash_at(ProcessHost *process, const char *when, Error *err) {
    static const char *const steps[] = {
        [STEP_BEFORE_STORE_COMMIT] = "before-store-commit:",
        [STEP_AFTER_STORE_COMMIT] = "after-store-commit:",
        [STEP_MID_SEND] = "mid-send:",
        [STEP_BEFORE_KAFKA_COMMIT] = "before-kafka-commit:",
        [STEP_AFTER_KAFKA_COMMIT] = "after-kafka-commit:",
        [STEP_BEFORE_TRIM] = "before-trim:",
        [STEP_BEFORE_LEDGER] = "before-ledger:",
        [STEP_AFTER_LEDGER] = "after-ledger:",
    };
    for (CommitStep step = 0; step < COUNT_OF(steps); step++) {
        size_t size = strlen(steps[step]);
        long count = strncmp(when, steps[step], size) == 0 ? strtol(when + size, NULL, 10) : 0;
        if (count > 0) {
            process->crash_step = step;
            atomic_store(&process->steps_until_crash, count);
            process->host.reached = crash_when_due;
            return true;
        }
    }
    error_set(err, "INVALID_USAGE", NO_POS, "WEIR_CRASH_AT=%s names no step of a commit", when);
    return error_hint(err, "Write a step and a count, as in before-store-commit:3.");
}
