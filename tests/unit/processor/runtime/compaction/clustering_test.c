#include "core/calendar.h"
#include "tests/unit/processor/runtime/fixture.h"

#include <stdlib.h>

/* Each record is a commit, and gives a segment's worth of rows. */
#define SALES(clauses, rows_a_record)                                                              \
    "CREATE STREAMING TABLE sales " clauses " AS SELECT n, pmod(xxhash64(n), 1000) AS a, "         \
    "named_struct('b', concat('b', pmod(xxhash64(n, 1), 1000))) AS s FROM (SELECT explode("        \
    "sequence(id * " rows_a_record ", (id + 1) * " rows_a_record                                   \
    " - 1)) AS n FROM STREAM topics.src);"
#define SMALL(clauses)                                                                             \
    "CREATE STREAMING TABLE t " clauses " AS SELECT id % 5 AS k, id % 7 * 1.5 AS x, "              \
    "nullif(id % 3, 0) AS n FROM STREAM topics.src;"
#define CHOICES                                                                                    \
    "SELECT details:operation_progress.clustering_keys FROM event_log() WHERE message LIKE "       \
    "'%AUTO%'"

static Arena arena;
static int fed;

static void set_up(void) {
    driver = driver_new("", "src.schema=id INT");
    driver_set_batch_size(driver, 1);
}

static void tear_down(void) {
    free_driver();
    arena_free(&arena);
}

TestSuite(clustering, .init = set_up, .fini = tear_down);

static void feed(int count) {
    while (count-- > 0)
        driver_feed(driver, "src", 0, arena_printf(&arena, "{'id':%d}", fed++));
}

static void run_with(const char *sql, int record_count) {
    driver_set_sql(driver, sql);
    feed(record_count);
    ASSERT_RUNS(driver);
}

/* Also checks the rows against those of a condition that no bound can judge. */
static long segments_read(const char *table, const char *condition) {
    const char *query = arena_printf(&arena, "SELECT count(*), sum(hash(*)) FROM %s WHERE ", table);
    cr_expect_str_eq(
        driver_rows(driver, arena_printf(&arena, "%s%s", query, condition)),
        driver_rows(driver, arena_printf(&arena, "%sif(%s, 1, 0) = 1", query, condition)), "%s",
        condition);
    const char *plan = driver_rows(driver, arena_printf(&arena, "EXPLAIN %s%s", query, condition));
    cr_assert(strstr(plan, ": reads "), "%s", plan);
    return strtol(strstr(plan, ": reads ") + strlen(": reads "), NULL, 10);
}

Test(clustering, a_filter_on_either_key_skips_and_new_keys_rewrite_nothing) {
    run_with(SALES("CLUSTER BY (a, s.b)", "8192"), 32);
    cr_expect_eq(segments_read("sales", "n > -1"), 16);
    cr_expect_leq(segments_read("sales", "a = 100"), 8);
    cr_expect_leq(segments_read("sales", "s.b IN ('b100', 'b101')"), 8);
    cr_expect_leq(segments_read("sales", "a BETWEEN 10 AND 20 AND 'b12' > s.b"), 3);
    cr_expect_eq(segments_read("sales", "a = 100 OR n % 2 = 0"), 16);
    run_with(SALES("CLUSTER BY (n)", "8192"), 1);
    cr_expect_leq(segments_read("sales", "a = 100"), 9);
    cr_expect_geq(segments_read("sales", "n = 100000"), 16);
}

Test(clustering, no_condition_loses_a_row_at_a_bound) {
    static const char *const operators[] = {"=", "<", "<=", ">", ">=", "<=>"};
    static const char *const operands[][2] = {{"k", "0"},   {"k", "4L"},  {"k", "5"},
                                              {"x", "0.0"}, {"x", "9.0"}, {"x", "9.05"},
                                              {"n", "1"},   {"n", "NULL"}};
    run_with(SMALL("CLUSTER BY (x)"), 45);
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        for (size_t j = 0; j < COUNT_OF(operands); j++) {
            segments_read("t", arena_printf(&arena, "%s %s %s", operands[j][0], operators[i],
                                            operands[j][1]));
            segments_read("t", arena_printf(&arena, "%s %s %s", operands[j][1], operators[i],
                                            operands[j][0]));
        }
    }
    cr_expect_eq(segments_read("t", "k > 4"), 0);
}

Test(clustering, equal_rows_survive_merges_and_faults_for_later_readers) {
    driver_compact_eagerly(driver);
    driver_set_sql(
        driver,
        SMALL("CLUSTER BY (k, x)") "CREATE MATERIALIZED VIEW v CLUSTER BY (k) AS SELECT k FROM t;");
    for (uint64_t seed = 0; seed < 4; seed++) {
        feed(60);
        cr_assert_eq(driver_run_through_faults(driver, seed, &(size_t){0}), RUN_DONE);
    }
    cr_expect_lt(segments_read("t", "k >= 0"), 40);
    EXPECT_ROWS(driver, "SELECT count(*), sum(k) FROM v", "240|480\n");
    run_with(SMALL("CLUSTER BY (k, x)") "CREATE STREAMING TABLE late AS SELECT * FROM STREAM t "
                                        "WHERE k < 4",
             0);
    EXPECT_ROWS(driver, "SELECT count(*), sum(k) FROM late", "192|288\n");
}

Test(clustering, retention_still_frees_a_clustered_table) {
    for (int day = 0; day < 12; day++) {
        run_with(SMALL("CLUSTER BY (k) TBLPROPERTIES (pipelines.retention = '100 hours')"), 40);
        driver_advance_clock(driver, MICROS_PER_DAY);
    }
    EXPECT_ROWS(driver, "SELECT count(*) FROM t", "200\n");
}

Test(clustering, auto_follows_the_filters_and_joins_that_ran) {
    run_with(SMALL("CLUSTER BY AUTO"), 1);
    EXPECT_ROWS(driver, CHOICES, "");
    const char *joined = SMALL(
        "CLUSTER BY AUTO") "CREATE MATERIALIZED VIEW v AS SELECT x FROM t JOIN range(3) ON id = n";
    run_with(joined, 1);
    EXPECT_ROWS(driver, CHOICES, "[\"n\"]\n");
    for (int i = 0; i < 5; i++)
        driver_rows(driver, "SELECT * FROM t WHERE x > 3.0");
    run_with(joined, 1);
    run_with(joined, 1);
    EXPECT_ROWS(driver, CHOICES, "[\"n\"]\n[\"x\"]\n");
}

Test(clustering, state_disk_stops_reading_until_there_is_room) {
    driver_set(driver, "state.disk", "320k");
    driver_set_sql(driver, SALES("TBLPROPERTIES (pipelines.retention = '1 day')", "4096"));
    feed(14);
    cr_assert_eq(driver_run(driver), RUN_FAILED);
    EXPECT_PRINTED(driver, "STATE_DISK_LIMIT");
    driver_start_with(driver, (UpdateOptions){.mode = MODE_CONTINUOUS});
    EXPECT_PRINTED(driver, "STATE_DISK_LIMIT");
    EXPECT_ROWS(driver, "SELECT max(n) < 57343 FROM sales", "true\n");
    driver_advance_clock(driver, 2 * MICROS_PER_DAY);
    AWAIT_ROWS(driver, "SELECT max(n) FROM sales", "57343\n");
    EXPECT_PRINTED(driver, "below state.disk again");
}
