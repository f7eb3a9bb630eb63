/* Writes Nexmark's events as JSON to the topics PREFIXperson, PREFIXauction and PREFIXbid. Of the
 * EVENTS that SEED gives, it sends those from FIRST to before END, so input can come in parts.
 *
 * README.md has the model. No two events share a time, so time breaks every tie. Events go to their
 * topic's partitions in turn. */
#include "tests/bench/kafka_tool.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define COUNT(array) ((long)(sizeof(array) / sizeof *(array)))

enum { FIRST_ID = 1000, CHANNELS = 10000, MS_PER_100_AUCTIONS = 1666, CLOSING_DELAY_MS = 60000 };
static const long START_MS = 1735714740000; /* 2025-01-01 06:59 UTC; events.py knows it too */

static const char *const FIRST_NAMES[] = {"Ada",   "Boris", "Chen", "Dara",  "Emil", "Farah",
                                          "Goran", "Hana",  "Ivo",  "Jonas", "Kiri"};
static const char *const LAST_NAMES[] = {"Abbott", "Brandt", "Costa", "Dunn", "Eze",
                                         "Fujita", "Garcia", "Holm",  "Ibsen"};
static const char *const CITIES[] = {"Tucson", "Mesa",   "Fresno", "San Diego", "Boise",
                                     "Salem",  "Eugene", "Tacoma", "Spokane",   "Laramie"};
static const char *const STATES[] = {"AZ", "CA", "ID", "OR", "WA", "WY"};
static const char *const HOT_CHANNELS[] = {"Google", "Facebook", "Baidu", "Apple"};

typedef struct {
    rd_kafka_topic_t *handle;
    long sent;
} Topic;

static rd_kafka_t *producer;
static long partitions;
static bool is_skipping; /* an event before FIRST still draws its random numbers */
static uint64_t random_state;
static char urls[CHANNELS + COUNT(HOT_CHANNELS)][96];
static char record[2048], *cursor = record;

/* A number in [0, bound), by SplitMix64. */
static long below(long bound) {
    uint64_t z = random_state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return (long)((z ^ (z >> 31)) % (uint64_t)bound);
}

static long price(void) {
    return lround(100 * pow(10, 6 * (double)below(1L << 53) / (double)(1L << 53)));
}

/* The hot index: the newest, rounded down to a hundred. */
static long hot(long newest) {
    return newest / 100 * 100;
}

/* One of the `span` newest indexes, or of the next ten. */
static long recent(long newest, long span) {
    long oldest = newest < span ? 0 : newest - span + 1;
    return oldest + below(newest - oldest + 11);
}

static char *letters(char *out, long count) {
    while (count-- > 0)
        *out++ = (char)('a' + below(26));
    return out;
}

static void put_name(const char *name) {
    char separator = cursor == record ? '{' : ',';
    cursor += sprintf(cursor, "%c\"%s\":", separator, name);
}

static void put_number(const char *name, long value) {
    put_name(name);
    cursor += sprintf(cursor, "%ld", value);
}

static void put_text(const char *name, const char *value) {
    put_name(name);
    cursor += sprintf(cursor, "\"%s\"", value);
}

static void put_letters(const char *name, long count) {
    char text[1024];
    *letters(text, count) = '\0';
    put_text(name, text);
}

static void put_time(const char *name, long ms) {
    char text[40];
    time_t seconds = ms / 1000;
    size_t length = strftime(text, 32, "%Y-%m-%dT%H:%M:%S", gmtime(&seconds));
    sprintf(text + length, ".%03ld", ms % 1000);
    put_text(name, text);
}

/* Ends the record with about `padding` letters of `extra`, and sends it. */
static void finish(Topic *topic, long ms, long padding) {
    long spread = lround(0.2 * (double)padding);
    put_time("dateTime", ms);
    put_letters("extra", padding - spread + below(2 * spread));
    *cursor++ = '}';
    int32_t partition = (int32_t)(topic->sent++ % partitions);
    if (!is_skipping)
        tool_send(producer, topic->handle, partition, ms, record, (size_t)(cursor - record));
    cursor = record;
}

static void send_person(Topic *topic, long ms, long id) {
    char text[64];
    put_number("id", id);
    const char *first_name = FIRST_NAMES[below(COUNT(FIRST_NAMES))];
    sprintf(text, "%s %s", first_name, LAST_NAMES[below(COUNT(LAST_NAMES))]);
    put_text("name", text);
    strcpy(letters(text, 3 + below(5)), "@example.com");
    put_text("emailAddress", text);
    for (int group = 0; group < 4; group++)
        sprintf(text + 5 * group, group < 3 ? "%04ld " : "%04ld", below(10000));
    put_text("creditCard", text);
    put_text("city", CITIES[below(COUNT(CITIES))]);
    put_text("state", STATES[below(COUNT(STATES))]);
    finish(topic, ms, 138);
}

static void send_auction(Topic *topic, long ms, long id, long seller) {
    long name_length = 3 + below(17), description_length = 3 + below(97), initial_bid = price();
    put_number("id", id);
    put_letters("itemName", name_length);
    put_letters("description", description_length);
    put_number("initialBid", initial_bid);
    put_number("reserve", initial_bid + price());
    put_time("expires", ms + 1 + below(2 * MS_PER_100_AUCTIONS));
    put_number("seller", seller);
    put_number("category", 10 + below(5));
    finish(topic, ms, 500 - 48 - name_length - description_length);
}

static void send_bid(Topic *topic, long ms, long auction, long bidder) {
    char name[32];
    long channel = below(2) ? below(CHANNELS) : CHANNELS + below(COUNT(HOT_CHANNELS));
    sprintf(name, "channel-%ld", channel);
    put_number("auction", auction);
    put_number("bidder", bidder);
    put_number("price", price());
    put_text("channel", channel < CHANNELS ? name : HOT_CHANNELS[channel - CHANNELS]);
    put_text("url", urls[channel]);
    finish(topic, ms, 68);
}

static void make_urls(void) {
    for (long channel = 0; channel < COUNT(urls); channel++) {
        char *end = stpcpy(urls[channel], "https://www.example.com");
        for (int depth = 0; depth < 3; depth++)
            end = letters(stpcpy(end, "/"), 3 + below(2));
        end = stpcpy(end, "/item.htm?query=1");
        if (channel < CHANNELS && below(10))
            sprintf(end, "&channel_id=%ld", below(INT32_MAX));
    }
}

static Topic open_topic(const char *prefix, const char *name) {
    char full_name[256];
    snprintf(full_name, sizeof full_name, "%s%s", prefix, name);
    return (Topic){.handle = rd_kafka_topic_new(producer, full_name, NULL)};
}

int main(int count, char **arguments) {
    if (count != 8)
        tool_fail("usage: nexmark_generate SERVERS PREFIX PARTITIONS SEED EVENTS FIRST END");
    partitions = tool_number(arguments[3]);
    random_state = (uint64_t)tool_number(arguments[4]);
    long events = tool_number(arguments[5]);
    long first = tool_number(arguments[6]), end = tool_number(arguments[7]);
    if (partitions == 0 || first >= end || end > events)
        tool_fail("PARTITIONS must be at least 1, and FIRST < END <= EVENTS");
    // clang-format off
    producer = tool_open_client(RD_KAFKA_PRODUCER, arguments[1], (const char *[]){
        "enable.idempotence", "true",
        "linger.ms", "500",
        "batch.size", "262144",
        "log_level", "3",
        "delivery.report.only.error", "true",
        NULL});
    // clang-format on
    Topic person = open_topic(arguments[2], "person");
    Topic auction = open_topic(arguments[2], "auction");
    Topic bid = open_topic(arguments[2], "bid");
    make_urls();

    for (long n = 0; n < end; n++) {
        long ms = START_MS + n, last_person = person.sent - 1, last_auction = auction.sent - 1;
        is_skipping = n < first;
        if (n % 50 == 0) {
            send_person(&person, ms, FIRST_ID + person.sent);
        } else if (n % 50 <= 3) {
            long seller = below(4) ? hot(last_person) : recent(last_person, 1000);
            send_auction(&auction, ms, FIRST_ID + auction.sent, FIRST_ID + seller);
        } else {
            long item = below(2) ? hot(last_auction) : recent(last_auction, 101);
            long bidder = below(4) ? hot(last_person) + 1 : recent(last_person, 1000);
            send_bid(&bid, ms, FIRST_ID + item, 2 * FIRST_ID + bidder);
        }
    }
    /* A closing event on each partition ends every real window. Their ids join with nothing. */
    for (long n = 0; end == events && n < partitions; n++) {
        long ms = START_MS + events + CLOSING_DELAY_MS + n;
        send_person(&person, ms, -1 - n);
        send_auction(&auction, ms, -1 - n, 0);
        send_bid(&bid, ms, 0, 0);
    }
    if (rd_kafka_flush(producer, 2 * TOOL_PATIENCE_MS))
        tool_fail("the broker did not take every event");
    return 0;
}
