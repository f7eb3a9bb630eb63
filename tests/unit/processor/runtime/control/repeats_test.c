/* What a sink gets after a full refresh, a replay, a restore or a lost disk. */
#include "core/random.h"
#include "tests/unit/processor/runtime/control/fixture.h"

#define BRONZE "CREATE STREAMING TABLE bronze AS SELECT id FROM STREAM topics.src;"
#define SILVER(rest) "CREATE STREAMING TABLE silver AS SELECT id FROM STREAM bronze " rest ";"
#define SUMS(rest)                                                                                 \
    "CREATE MATERIALIZED VIEW sums AS SELECT id % 3 k, sum(id) s FROM bronze GROUP BY 1 " rest ";"

static void set_up(void) {
    driver = driver_new(BRONZE SILVER(""), "src.schema=id INT\nout.publish=silver");
    feed_ids(0, 1, 2);
    feed_ids(1, 3, 3);
}

TestSuite(repeats, .init = set_up, .fini = free_driver);

static void expect_ids_once(const char *topic, int last) {
    Buffer expected = {0};
    for (int id = 1; id <= last; id++)
        buffer_printf(&expected, "{'id':%d}\n", id);
    EXPECT_RECORDS(driver, topic, buffer_string(&expected));
    buffer_free(&expected);
}

static void publish_sums(const char *sql) {
    driver_set_sql(driver, sql);
    driver_set(driver, "topics.keyed.publish", "sums");
    driver_set(driver, "topics.keyed.envelope", "upsert");
    driver_set(driver, "topics.keyed.key", "k");
}

/* The last value of each of the keys 0 to 2, as a reader of the topic would have them. */
static void expect_topic_equals_sums(void) {
    Arena arena = {0};
    size_t count = 0;
    Bytes values[3] = {0};
    const KafkaRecord *records =
        memory_broker_committed(driver_broker(driver), &arena, "keyed", &count);
    for (size_t i = 0; i < count; i++)
        values[records[i].key.data[0] - '0'] = records[i].value;
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(values); i++)
        text =
            values[i].data ? arena_printf(&arena, "%s%.*s\n", text, BYTES_ARGS(values[i])) : text;
    EXPECT_ROWS(driver, "SELECT to_json(struct(k, s)) FROM sums", text);
    arena_free(&arena);
}

Test(repeats, a_refresh_waits_for_the_choice_and_suppress_sends_only_what_is_new) {
    ASSERT_RUNS(driver);
    feed_ids(1, 4, 5);
    RUN(RUN_FAILED, .refresh_all = true);
    EXPECT_PRINTED(driver, "--sinks suppress");
    RUN(RUN_DONE, .refresh_all = true, .sinks = SINKS_SUPPRESS);
    EXPECT_PRINTED(driver, "3 not sent again");
    EXPECT_NOT_PRINTED("OUTPUT_UNCERTAIN");
    expect_ids_once("out", 5);
    EXPECT_ROWS(driver, "SELECT count(*) FROM silver", "5\n");
}

Test(repeats, a_refresh_of_a_later_table_stops_where_it_had_read_the_earlier) {
    ASSERT_RUNS(driver);
    feed_ids(1, 4, 4);
    RUN(RUN_DONE, .selected = NAMES("bronze"), .selected_count = 1);
    feed_ids(0, 5, 5);
    driver_set(driver, "pipelines.reset.sinks", "suppress");
    RUN(RUN_DONE, FULL_REFRESH("silver"));
    expect_ids_once("out", 5);
}

Test(repeats, offsets_of_a_recreated_topic_suppress_nothing) {
    ASSERT_RUNS(driver);
    memory_broker_create_topic(driver_broker(driver), "src", 2);
    feed_ids(0, 4, 6);
    driver_lose_state(driver);
    RUN(RUN_DONE, .sinks = SINKS_SUPPRESS);
    expect_ids_once("out", 6);
}

Test(repeats, a_window_that_was_open_is_sent_and_one_that_had_closed_is_not) {
    driver_set_sql(
        driver,
        "CREATE STREAMING TABLE bronze AS SELECT timestamp_seconds(id) t FROM STREAM topics.src;"
        "CREATE STREAMING TABLE silver AS SELECT unix_seconds(window.end) DIV 10 id FROM STREAM "
        "bronze "
        "WATERMARK t DELAY OF INTERVAL 1 SECOND GROUP BY window(t, '10 seconds')");
    feed_ids(0, 15, 15);
    ASSERT_RUNS(driver);
    expect_ids_once("out", 1);
    feed_ids(0, 25, 25);
    RUN(RUN_DONE, .refresh_all = true, .sinks = SINKS_SUPPRESS);
    expect_ids_once("out", 2);
    feed_ids(0, 35, 35);
    driver_lose_state(driver);
    RUN(RUN_DONE, .sinks = SINKS_SUPPRESS);
    expect_ids_once("out", 3);
}

Test(repeats, files_are_suppressed_after_a_refresh_and_after_a_lost_disk) {
    driver_set_sql(driver, "CREATE STREAMING TABLE silver AS SELECT id FROM STREAM "
                           "read_files('landing', format => 'json', schema => 'id INT')");
    driver_feed_file(driver, "landing/b.json", "{'id':1}");
    ASSERT_RUNS(driver);
    driver_feed_file(driver, "landing/a.json", "{'id':2}");
    RUN(RUN_DONE, .refresh_all = true, .sinks = SINKS_SUPPRESS);
    driver_feed_file(driver, "landing/c.json", "{'id':3}");
    driver_lose_state(driver);
    RUN(RUN_DONE, .sinks = SINKS_SUPPRESS);
    EXPECT_PRINTED(driver, "files have no offsets");
    expect_ids_once("out", 3);
}

Test(repeats, a_backfill_is_not_sent_again_and_loses_no_rows) {
    driver_set_sql(
        driver, BRONZE SILVER("") "CREATE FLOW old AS INSERT INTO ONCE bronze BY NAME SELECT id "
                                  "FROM read_files('old', format => 'json', schema => 'id INT')");
    driver_feed_file(driver, "old/1.json", "{'id':4}");
    ASSERT_RUNS(driver);
    RUN(RUN_DONE, .refresh_all = true, .sinks = SINKS_SUPPRESS);
    driver_lose_state(driver);
    feed_ids(0, 5, 5);
    RUN(RUN_DONE, .sinks = SINKS_SUPPRESS);
    expect_ids_once("out", 5);
    EXPECT_ROWS(driver, "SELECT count(*) FROM silver", "5\n");
}

Test(repeats, a_change_feed_is_suppressed_too) {
    driver_set_sql(
        driver, BRONZE
        "CREATE STREAMING TABLE silver AS SELECT id FROM STREAM bronze WITH (SKIPCHANGECOMMITS)");
    ASSERT_RUNS(driver);
    feed_ids(0, 4, 4);
    RUN(RUN_DONE, FULL_REFRESH("silver"), .sinks = SINKS_SUPPRESS);
    feed_ids(0, 5, 5);
    driver_lose_state(driver);
    RUN(RUN_DONE, .sinks = SINKS_SUPPRESS);
    expect_ids_once("out", 5);
}

Test(repeats, topics_that_had_come_to_different_places_each_resume_from_their_own) {
    driver_set(driver, "topics.raw.publish", "bronze");
    ASSERT_RUNS(driver);
    feed_ids(0, 4, 4);
    RUN(RUN_DONE, .selected = NAMES("bronze"), .selected_count = 1);
    expect_ids_once("raw", 4);
    expect_ids_once("out", 3);
    feed_ids(1, 5, 5);
    driver_lose_state(driver);
    RUN(RUN_DONE, .sinks = SINKS_SUPPRESS);
    expect_ids_once("raw", 5);
    expect_ids_once("out", 5);
}

Test(repeats, the_same_backup_is_refused_again_though_nothing_was_sent_since) {
    ASSERT_RUNS(driver);
    driver_back_up_state(driver);
    feed_ids(0, 4, 4);
    ASSERT_RUNS(driver);
    for (int round = 0; round < 2; round++) {
        driver_restore_state(driver);
        RUN(RUN_FAILED, 0);
        RUN(RUN_DONE, .sinks = SINKS_SUPPRESS);
        ASSERT_RUNS(driver);
        expect_ids_once("out", 4);
    }
}

Test(repeats, a_keyed_topic_loses_the_keys_that_the_restored_table_never_gets) {
    publish_sums(BRONZE SILVER("") SUMS("HAVING sum(id) BETWEEN 2 AND 6"));
    ASSERT_RUNS(driver);
    driver_back_up_state(driver);
    feed_ids(0, 4, 5); /* key 1 comes, and key 2 goes */
    ASSERT_RUNS(driver);
    driver_restore_state(driver);
    feed_ids(0, 6, 7); /* then all have gone */
    RUN(RUN_DONE, .sinks = SINKS_SUPPRESS);
    EXPECT_ROWS(driver, "SELECT * FROM sums", "");
    expect_topic_equals_sums();
    expect_ids_once("out", 7);
}

Test(repeats, a_keyed_topic_is_repaired_after_a_restore_though_the_commits_topic_is_gone) {
    publish_sums(BRONZE SILVER("") SUMS("HAVING sum(id) BETWEEN 2 AND 6"));
    ASSERT_RUNS(driver);
    driver_back_up_state(driver);
    feed_ids(0, 4, 5);
    ASSERT_RUNS(driver);
    driver_restore_state(driver);
    memory_broker_delete_topic(driver_broker(driver), "test.weir-commits");
    feed_ids(0, 6, 7);
    RUN(RUN_DONE, .sinks = SINKS_RESEND);
    EXPECT_ROWS(driver, "SELECT * FROM sums", "");
    expect_topic_equals_sums();
}

Test(repeats, a_keyed_topic_is_repaired_after_a_lost_disk_with_either_choice) {
    publish_sums(BRONZE SILVER("") SUMS(""));
    ASSERT_RUNS(driver);
    driver_lose_state(driver);
    driver_set_sql(driver, BRONZE SILVER("") SUMS("HAVING k > 0"));
    RUN(RUN_DONE, .sinks = SINKS_RESEND);
    EXPECT_PRINTED(driver, "Deleting 1 key");
    expect_topic_equals_sums();
}

#define COUNTS(rest)                                                                               \
    BRONZE SILVER("") "CREATE FLOW f AS INSERT INTO topics.counts BY NAME SELECT id, count(*) n "  \
                      "FROM STREAM bronze " rest " GROUP BY id"

Test(repeats, a_refreshed_stream_into_a_keyed_topic_deletes_the_keys_that_it_no_longer_gives) {
    driver_set_sql(driver, COUNTS(""));
    driver_set(driver, "topics.counts.envelope", "upsert");
    driver_set(driver, "topics.counts.key", "id");
    ASSERT_RUNS(driver);
    driver_set_sql(driver, COUNTS("WHERE id < 3"));
    RUN(RUN_DONE, FULL_REFRESH("f"), .sinks = SINKS_SUPPRESS);
    const char *records = driver_records(driver, "counts");
    cr_expect(strstr(records, "3|NULL") && !strstr(records, "2|NULL"), "%s", records);
}

/* Crashes once at each place in turn, and then runs as a user would: with the same choice. */
static void sweep_crashes(bool refreshes) {
    publish_sums(BRONZE SILVER("") SUMS("HAVING sum(id) % 2 = 0"));
    driver_set_batch_size(driver, 16);
    Random random = random_seeded(7);
    int last = 3, crashes = 0;
    for (int round = 0; round < 24; round++) {
        if (round % 8 == 0) {
            ASSERT_RUNS(driver);
            driver_back_up_state(driver);
        }
        feed_ids(round % 2, last + 1, last + 1);
        ASSERT_RUNS(driver);
        feed_ids(0, last + 2, last + 2);
        last += 2;
        char token[16];
        snprintf(token, sizeof token, "%d", round);
        if (refreshes)
            driver_set(driver, "pipelines.reset.token", token);
        else if (round % 3)
            driver_restore_state(driver);
        else
            driver_lose_state(driver);
        driver_crash_at(driver, (CommitStep)(round % (STEP_BEFORE_TRIM + 1)),
                        1 + (int)(random_next(&random) % (round % 6 < 2 ? 9 : 3)));
        crashes += driver_run_with(driver, (UpdateOptions){.sinks = SINKS_SUPPRESS}) == RUN_CRASHED;
        RUN(RUN_DONE, .sinks = SINKS_SUPPRESS);
        expect_ids_once("out", last);
        expect_topic_equals_sums();
    }
    cr_expect_gt(crashes, 12);
}

Test(repeats, a_crash_while_resuming_loses_and_doubles_nothing) {
    sweep_crashes(false);
}

Test(repeats, a_crash_during_a_silent_refresh_loses_and_doubles_nothing) {
    sweep_crashes(true);
}

Test(repeats, a_replay_adds_to_the_table_and_waits_for_the_choice) {
    ASSERT_RUNS(driver);
    RESET(RUN_DONE, .flow = "bronze", .to_us = 0);
    EXPECT_PRINTED(driver, "3 offsets");
    feed_ids(0, 4, 4);
    RUN(RUN_FAILED, 0);
    EXPECT_PRINTED(driver, "OUTPUT_ALREADY_SENT");
    RUN(RUN_DONE, .sinks = SINKS_SUPPRESS);
    EXPECT_ROWS(driver, "SELECT id FROM silver", "1\n1\n2\n2\n3\n3\n4\n");
    expect_ids_once("out", 4);
}

Test(repeats, a_replay_of_a_table_sends_again_what_was_committed_since_that_time) {
    ASSERT_RUNS(driver);
    driver_advance_clock(driver, MICROS_PER_DAY);
    feed_ids(0, 4, 4);
    ASSERT_RUNS(driver);
    RESET(RUN_DONE, .flow = "topics.out",
          .to_us = system_clock.wall_us(&system_clock) + MICROS_PER_HOUR, .sinks = SINKS_RESEND);
    ASSERT_RUNS(driver);
    EXPECT_RECORDS(driver, "out", "{'id':1}\n{'id':2}\n{'id':3}\n{'id':4}\n{'id':4}\n");
}

Test(repeats, a_replay_is_refused_for_a_view_and_unasked_for_a_flow_with_state) {
    driver_set_sql(
        driver,
        BRONZE SUMS("") "CREATE STREAMING TABLE silver AS SELECT DISTINCT id FROM STREAM bronze");
    ASSERT_RUNS(driver);
    RESET(RUN_FAILED, .flow = "sums");
    EXPECT_PRINTED(driver, "FLOW_NOT_REPLAYABLE");
    RESET(RUN_FAILED, .flow = "silver");
    EXPECT_PRINTED(driver, "--allow-data-loss");
    RESET(RUN_DONE, .flow = "silver", .allow_data_loss = true, .sinks = SINKS_SUPPRESS);
    ASSERT_RUNS(driver);
    EXPECT_ROWS(driver, "SELECT count(*) FROM silver", "6\n");
    expect_ids_once("out", 3);
}
