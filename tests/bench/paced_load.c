/* Sends COUNT bids to INPUT at RATE a second, and times the EXPECTED rows that they become in
 * OUTPUT.
 *
 * A bid is its number, as `auction`, and the next line of standard input, which repeats. Standard
 * output gets a double for the CPU seconds used, and an int32_t for each bid: the microseconds from
 * when it was due until a read_committed consumer had its row, or -1 if none came. */
#include "tests/bench/kafka_tool.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_TAILS = 100000, MAX_TAIL_BYTES = 256, TICK_US = 1000, LAST_WAIT_MS = 1000, NO_ROW = -1 };
static const char NUMBER_FIELD[] = "\"auction\":";

typedef struct {
    rd_kafka_t *producer;
    rd_kafka_topic_t *input;
    long partitions, rate, count;
    char (*tails)[MAX_TAIL_BYTES];
    long tail_count;
    int64_t started_us;
    int32_t *delays_us; /* this and `received` are the consuming thread's */
    long received;
} Load;

static int64_t due_us(const Load *load, long number) {
    return load->started_us + number * 1000000 / load->rate;
}

static void read_tails(Load *load) {
    while (load->tail_count < MAX_TAILS &&
           fgets(load->tails[load->tail_count], MAX_TAIL_BYTES, stdin)) {
        char *newline = strchr(load->tails[load->tail_count++], '\n');
        if (!newline)
            tool_fail("a line of standard input is too long");
        *newline = '\0';
    }
    if (load->tail_count == 0 || getchar() != EOF)
        tool_fail("standard input has no lines, or too many");
}

static void *send_bids(void *argument) {
    const Load *load = argument;
    char bid[MAX_TAIL_BYTES + 64];
    for (long number = 0; number < load->count; usleep(TICK_US)) {
        int64_t now_us = tool_monotonic_us();
        for (; number < load->count && due_us(load, number) <= now_us; number++) {
            int size = snprintf(bid, sizeof bid, "{%s%ld,%s", NUMBER_FIELD, number,
                                load->tails[number % load->tail_count]);
            tool_send(load->producer, load->input, (int32_t)(number % load->partitions), 0, bid,
                      (size_t)size);
        }
    }
    if (rd_kafka_flush(load->producer, TOOL_PATIENCE_MS))
        tool_fail("the broker did not take every bid");
    return NULL;
}

static long number_in(const Load *load, const char *row, size_t size) {
    const char *field = memmem(row, size, NUMBER_FIELD, strlen(NUMBER_FIELD));
    if (!field)
        tool_fail("a row has no number");
    long number = 0;
    for (const char *at = field + strlen(NUMBER_FIELD); at < row + size && isdigit(*at); at++)
        if ((number = number * 10 + (*at - '0')) >= load->count)
            tool_fail("a row has the number of no bid");
    return number;
}

static void time_row(rd_kafka_message_t *row, void *argument) {
    Load *load = argument;
    if (row->err)
        tool_fail(rd_kafka_message_errstr(row));
    long number = number_in(load, row->payload, row->len);
    if (load->delays_us[number] != NO_ROW)
        tool_fail("a row came twice");
    load->delays_us[number] = (int32_t)(tool_monotonic_us() - due_us(load, number));
    load->received++;
}

/* Reads on for a moment after the last, so that a row too many is seen. */
static void time_rows(Load *load, rd_kafka_queue_t *rows, long expected) {
    for (;;) {
        int wait_ms = load->received < expected ? TOOL_PATIENCE_MS : LAST_WAIT_MS;
        if (rd_kafka_consume_callback_queue(rows, wait_ms, time_row, load) <= 0)
            return;
    }
}

int main(int count, char **arguments) {
    if (count != 8)
        tool_fail("usage: paced_load SERVERS INPUT OUTPUT PARTITIONS RATE COUNT EXPECTED");
    Load load = {.partitions = tool_number(arguments[4]),
                 .rate = tool_number(arguments[5]),
                 .count = tool_number(arguments[6])};
    if (load.partitions == 0 || load.rate == 0 || load.count == 0)
        tool_fail("PARTITIONS, RATE and COUNT must be at least 1");
    load.tails = calloc(MAX_TAILS, sizeof *load.tails);
    load.delays_us = calloc((size_t)load.count, sizeof *load.delays_us);
    if (!load.tails || !load.delays_us)
        tool_fail("out of memory");
    for (long i = 0; i < load.count; i++)
        load.delays_us[i] = NO_ROW;
    read_tails(&load);

    // clang-format off
    load.producer = tool_open_client(RD_KAFKA_PRODUCER, arguments[1], (const char *[]){
        /* An idempotent producer spins while a batch waits for the answer to the one before. */
        "enable.idempotence", "false",
        "linger.ms", "5",
        "delivery.report.only.error", "true",
        NULL});
    rd_kafka_t *consumer = tool_open_client(RD_KAFKA_CONSUMER, arguments[1], (const char *[]){
        "isolation.level", "read_committed",
        "fetch.queue.backoff.ms", "2",
        NULL});
    // clang-format on
    load.input = rd_kafka_topic_new(load.producer, arguments[2], NULL);
    rd_kafka_queue_t *rows = tool_read_topic(consumer, arguments[3], 0, 1, (int)load.partitions);

    load.started_us = tool_monotonic_us();
    pthread_t sender;
    if (pthread_create(&sender, NULL, send_bids, &load))
        tool_fail("cannot start a thread");
    time_rows(&load, rows, tool_number(arguments[7]));
    pthread_join(sender, NULL);

    double cpu_s = tool_cpu_s();
    fwrite(&cpu_s, sizeof cpu_s, 1, stdout);
    fwrite(load.delays_us, sizeof *load.delays_us, (size_t)load.count, stdout);
    free(load.delays_us);
    free(load.tails);
    return fflush(stdout) != 0;
}
