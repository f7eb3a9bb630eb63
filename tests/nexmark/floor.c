/* The least that an engine takes on librdkafka's stock API, which has a message for each record:
 * read a topic and do nothing with it, or also write the first BYTES of each record in a
 * transaction. Prints wall and CPU seconds, and the records read. */
#include "tests/bench/kafka_tool.h"

#include <pthread.h>
#include <stdio.h>

enum { BATCH = 256, FLUSH_BYTES = 900000, MAX_WORKERS = 64 };

typedef struct {
    const char *servers, *input, *output; /* no output is NULL */
    int partitions, workers;
    size_t bytes;
} Job;

typedef struct {
    const Job *job;
    int number;
    pthread_t thread;
    rd_kafka_t *producer;
    rd_kafka_topic_t *sink;
    size_t records, unflushed_bytes;
} Worker;

static void begin_output(Worker *worker) {
    char id[300];
    snprintf(id, sizeof id, "%s-%d", worker->job->output, worker->number);
    // clang-format off
    worker->producer = tool_open_client(RD_KAFKA_PRODUCER, worker->job->servers, (const char *[]){
        "transactional.id", id,
        "linger.ms", "100",
        "retry.backoff.ms", "5",
        NULL});
    // clang-format on
    worker->sink = rd_kafka_topic_new(worker->producer, worker->job->output, NULL);
    tool_check(rd_kafka_init_transactions(worker->producer, TOOL_PATIENCE_MS));
    tool_check(rd_kafka_begin_transaction(worker->producer));
}

/* Returns how many partitions have ended. */
static int take_batch(Worker *worker, rd_kafka_queue_t *queue) {
    rd_kafka_message_t *batch[BATCH], copies[BATCH];
    size_t bytes = worker->job->bytes;
    int ended = 0, copied = 0;
    ssize_t count = rd_kafka_consume_batch_queue(queue, 10, batch, BATCH);
    for (ssize_t i = 0; i < count; i++) {
        const rd_kafka_message_t *record = batch[i];
        if (record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)
            ended++;
        else if (record->err)
            tool_fail(rd_kafka_message_errstr(record));
        else if (worker->producer)
            copies[copied++] = (rd_kafka_message_t){
                .payload = record->payload, .len = record->len < bytes ? record->len : bytes};
    }
    if (copied && rd_kafka_produce_batch(worker->sink, worker->number, RD_KAFKA_MSG_F_COPY, copies,
                                         copied) != copied)
        tool_fail("the producer's queue is full");
    for (ssize_t i = 0; i < count; i++)
        rd_kafka_message_destroy(batch[i]);
    worker->records += count > 0 ? (size_t)(count - ended) : 0;
    worker->unflushed_bytes += (size_t)copied * bytes;
    if (worker->unflushed_bytes > FLUSH_BYTES) {
        if (rd_kafka_flush(worker->producer, TOOL_PATIENCE_MS))
            tool_fail("the broker does not answer");
        worker->unflushed_bytes = 0;
    }
    return ended;
}

static void *work(void *argument) {
    Worker *worker = argument;
    const Job *job = worker->job;
    // clang-format off
    rd_kafka_t *consumer = tool_open_client(RD_KAFKA_CONSUMER, job->servers, (const char *[]){
        "enable.partition.eof", "true",
        "fetch.wait.max.ms", "10",
        "fetch.queue.backoff.ms", "2",
        "queued.min.messages", "20000",
        NULL});
    // clang-format on
    rd_kafka_queue_t *queue =
        tool_read_topic(consumer, job->input, worker->number, job->workers, job->partitions);
    if (job->output)
        begin_output(worker);
    int unfinished = (job->partitions - worker->number + job->workers - 1) / job->workers;
    while (unfinished > 0)
        unfinished -= take_batch(worker, queue);
    if (job->output)
        tool_check(rd_kafka_commit_transaction(worker->producer, TOOL_PATIENCE_MS));
    return NULL;
}

int main(int count, char **arguments) {
    if (count != 5 && count != 7)
        tool_fail("usage: nexmark_floor SERVERS INPUT PARTITIONS WORKERS [OUTPUT BYTES]");
    Job job = {.servers = arguments[1],
               .input = arguments[2],
               .partitions = (int)tool_number(arguments[3]),
               .workers = (int)tool_number(arguments[4]),
               .output = arguments[5],
               .bytes = count == 7 ? (size_t)tool_number(arguments[6]) : 0};
    if (job.workers < 1 || job.workers > job.partitions || job.workers > MAX_WORKERS)
        tool_fail("WORKERS must be between 1 and PARTITIONS");

    int64_t started_us = tool_monotonic_us();
    Worker workers[MAX_WORKERS];
    for (int i = 0; i < job.workers; i++) {
        workers[i] = (Worker){.job = &job, .number = i};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
            tool_fail("cannot start a thread");
    }
    size_t records = 0;
    for (int i = 0; i < job.workers; i++) {
        pthread_join(workers[i].thread, NULL);
        records += workers[i].records;
    }
    printf("%.2f %.2f %zu\n", (double)(tool_monotonic_us() - started_us) / 1e6, tool_cpu_s(),
           records);
    return 0;
}
