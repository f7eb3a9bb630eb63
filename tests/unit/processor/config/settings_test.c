#include "processor/config/machine_limits.h"
#include "tests/unit/processor/config/pipeline_folder.h"

#include <criterion/criterion.h>

TestSuite(settings, .init = folder_create, .fini = folder_remove);

static const char *parameter(const Settings *settings, const char *key) {
    return options_get(&settings->parameters, key, "absent");
}

Test(settings, has_defaults_with_no_property_file) {
    const Settings *settings = folder_load((SettingsRequest){0});
    cr_assert(settings);
    cr_expect_str_eq(settings->id, "my_shop");
    cr_expect_str_eq(settings->catalog, "main");
    cr_expect_str_eq(settings->schema, "default");
    cr_expect_str_eq(settings->state_dir, folder_path(".weir/default"));
    cr_expect(settings->mode == MODE_TRIGGERED && settings->on_error == ON_ERROR_FAIL);
    cr_expect(settings->zone == time_zone_utc() &&
              settings->operation.flows.trigger_interval_us == 0);
    cr_expect(settings->threads == cpu_limit_cores() && settings->shards == 16);
}

Test(settings, needs_no_folder) {
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    const char *environment[] = {"WEIR_SPARK_SQL_SESSION_TIMEZONE=Asia/Tokyo", NULL};
    const Settings *settings =
        settings_load(&arena, &(SettingsRequest){.environment = environment}, &diagnostics);
    cr_assert(settings && !settings->folder);
    cr_expect_str_eq(time_zone_name(settings->zone), "Asia/Tokyo");
    arena_free(&arena);
}

Test(settings, reads_each_pipeline_key) {
    const Settings *settings = folder_load_with(
        "name=shop\nprefix=ana.\nmode=Continuous\npipelines.onerror=DEAD-LETTER\nthreads=3\n"
        "pipelines.trigger.interval=2 minutes\ncluster=false\ncluster.shards=4\nstate.dir=/var/s\n"
        "development=true\nspark.sql.shuffle.partitions=8\nspark.sql.ansi.enabled=TRUE\n"
        "kafka.bootstrap.servers=127.0.0.1:1\nkafka.ssl.ca.location=ca.pem\nsecrets.db.key=k");
    cr_expect_str_eq(folder_messages(), "");
    cr_assert(settings);
    cr_expect_str_eq(settings->id, "ana.shop");
    cr_expect(settings->mode == MODE_CONTINUOUS && settings->on_error == ON_ERROR_DEAD_LETTER);
    cr_expect(settings->threads == 3 && settings->shards == 4);
    cr_expect_eq(settings->operation.flows.trigger_interval_us, 120000000);
    cr_expect_str_eq(settings->state_dir, "/var/s/default");
    cr_expect_str_eq(options_get(&settings->kafka, "ssl.ca.location", ""), folder_path("ca.pem"));
    cr_expect_str_eq(options_get(&settings->secrets, "db.key", ""), "k");
}

Test(settings, lets_the_later_source_win) {
    folder_write("pipeline.properties", "a=file\nb=file\nc=file\nd=file\nall=${a} ${b} ${c} ${d}");
    folder_write("targets/prod.properties", "b=target\nc=target\nd=target");
    const char *environment[] = {"WEIR_C=environment", "WEIR_D=environment", NULL};
    Option override = {.key = "d", .value = "set"};
    const Settings *settings = folder_load((SettingsRequest){
        .target = "prod", .environment = environment, .overrides = {&override, 1}});
    cr_assert(settings);
    cr_expect_str_eq(parameter(settings, "all"), "file target environment set");
    cr_expect_str_eq(settings->id, "my_shop.prod");
    cr_expect_str_eq(settings->state_dir, folder_path(".weir/prod"));
}

Test(settings, matches_variables_to_keys_in_any_spelling) {
    folder_write("main.sql", "SELECT '${startDate}'");
    folder_write("pipeline.properties", "secrets.db.api-key=");
    folder_write("topics.properties", "Web-Clicks.format=string");
    const char *environment[] = {"WEIR_KAFKA_BOOTSTRAP_SERVERS=127.0.0.1:1",
                                 "WEIR_PIPELINES_ON_ERROR=dead-letter",
                                 "WEIR_START_DATE=2025",
                                 "WEIR_SECRETS_DB_API_KEY=hidden",
                                 "WEIR_TOPICS_WEB_CLICKS_FAIL_ON_DATA_LOSS=false",
                                 "WEIR_TOPICS_NEW_ONE_KEY_FORMAT=bytes",
                                 "WEIR_TOPICS_NEW_ONE_CONFIG_RETENTION_MS=5",
                                 "WEIR_KAFKA_PORT=tcp://127.0.0.1:1",
                                 "WEIR_KAFKA_SERVICE_HOST=127.0.0.1",
                                 "WEIR_KAFKA_PORT_9092_TCP_PROTO=tcp",
                                 NULL};
    const Settings *settings = folder_load((SettingsRequest){.environment = environment});
    cr_assert(settings, "%s", folder_messages());
    cr_assert(settings->kafka.count == 1 && settings->topic_count == 2);
    cr_expect_str_eq(settings->kafka.items[0].key, "bootstrap.servers");
    cr_expect_eq(settings->on_error, ON_ERROR_DEAD_LETTER);
    cr_expect_str_eq(parameter(settings, "startDate"), "2025");
    cr_expect_str_eq(options_get(&settings->secrets, "db.api-key", ""), "hidden");
    cr_expect_not(settings->topics[0].fail_on_data_loss);
    cr_expect_str_eq(settings->topics[1].name, "new_one");
    cr_expect_eq(settings->topics[1].key_format, FORMAT_BYTES);
    cr_expect_str_eq(options_get(&settings->topics[1].config, "retention.ms", ""), "5");
}

Test(settings, names_the_variable_that_is_wrong) {
    const char *environment[] = {"WEIR_THREADS=many", "WEIR_PIPELINES_TRIGGER=RealTime", NULL};
    cr_expect_null(folder_load((SettingsRequest){.environment = environment}));
    expect_message("environment variable WEIR_THREADS: error");
    expect_message("pipelines.trigger is not supported");
}

Test(settings, expands_references_once) {
    folder_write("value.txt", "from ${file}\r\n");
    folder_write("pipeline.properties", "a=${env:X}/${file:value.txt}/$${b}/${pipeline.catalog}");
    const char *environment[] = {"X=${y}", NULL};
    const Settings *settings = folder_load((SettingsRequest){.environment = environment});
    cr_assert(settings);
    cr_expect_str_eq(parameter(settings, "a"), "${y}/from ${file}/${b}/main");
}

Test(settings, skips_what_it_cannot_know_offline) {
    folder_write("pipeline.properties",
                 "t=${env:T}\nthreads=${t}\nkafka.bootstrap.servers=${env:B}\n"
                 "kafka.security.protocol=${env:P}\nsecrets.a.b=${file:absent}");
    cr_expect(folder_load((SettingsRequest){.offline = true}), "%s", folder_messages());
    cr_expect_null(folder_load((SettingsRequest){0}));
    expect_message("environment variable T, which is not set");
    expect_message(":5: error [PATH_NOT_FOUND]: cannot read \"absent\"");
}

Test(settings, bounds_references) {
    Buffer wide = {0}, deep = {0};
    buffer_puts(&wide, "k0=0123456789\n");
    for (int i = 1; i < 40; i++) {
        buffer_printf(&wide, "k%d=${k%d}${k%d}\n", i, i - 1, i - 1);
        buffer_printf(&deep, "k%d=${k%d}\n", i, i + 1);
    }
    cr_expect_null(folder_load_with(buffer_string(&wide)));
    expect_message("limit of 1 MB");
    cr_expect_null(folder_load_with(buffer_string(&deep)));
    expect_message("limit of 32 keys");
    buffer_free(&wide);
    buffer_free(&deep);
}

Test(settings, explains_each_wrong_value) {
    static const char *const cases[][2] = {
        {"mode=stream", "\"mode\" must be triggered, continuous or realtime, not \"stream\""},
        {"mode=\"continuous\"", "is in quotes"},
        {"kafka.bootstrap.servers='127.0.0.1:1'", "is in quotes"},
        {"threads=2 # cores", "A comment needs a line of its own"},
        {"threads=257", "from 1 to 256"},
        {"development=yes", "false or true"},
        {"name=a b", "ASCII letters"},
        {"pipelines.trigger.interval=1 month", "such as 10 seconds"},
        {"spark.sql.session.timeZone=Mars", "a time zone"},
        {"kafka.bootstrap.servers=127.0.0.1:1\nkafka.nonsense=1", "pipeline.properties:2: error"},
        {"a=${b}\nb=${a}", "refers to itself"},
        {"a=${b}", "${b}, which is not set"},
        {"a=${b", "no closing }"},
        {"a=${file:.}", "not a regular file"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_null(folder_load_with(cases[i][0]), "%s", cases[i][0]);
        expect_message(cases[i][1]);
    }
}

Test(settings, refuses_by_name_what_it_cannot_honour) {
    static const char *const cases[] = {"pipelines.trigger=RealTime",
                                        "spark.sql.ansi.enabled=false",
                                        "spark.sql.legacy.timeParserPolicy=LEGACY"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_null(folder_load_with(cases[i]), "%s", cases[i]);
        expect_message(":1: error [UNSUPPORTED_FEATURE]");
        cr_expect_null(strstr(folder_messages(), "INVALID_SETTING"), "%s", folder_messages());
    }
}

Test(settings, warns_of_near_misses_only) {
    static const char *const cases[][2] = {
        {"mdoe=x", "\"mode\""},
        {"state_dir=x", "\"state.dir\""},
        {"pipeline.onError=x", "\"pipelines.onError\""},
        {"timezone=x", "\"spark.sql.session.timeZone\""},
        {"kafak.client.id=x", "\"kafka.client.id\""},
        {"bootstrap.servers=x", "\"kafka.bootstrap.servers\""},
        {"orders.on.error=dead-letter", "\"topics.orders.on.error\""},
        {"continuous=true", "\"mode=continuous\""},
        {"target=sales", "\"schema\""},
        {"pipelines.autoOptimize.managed=true", "no effect"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect(folder_load_with(cases[i][0]));
        expect_message(cases[i][1]);
    }
    folder_write("main.sql", "SELECT '${code}'");
    cr_expect(
        folder_load_with("code=1\ndate=2\ninput=3\nsource.path=4\nspark.a.b.format=5\ninterval=5"));
    cr_expect_str_eq(folder_messages(), "");
}

Test(settings, lists_the_targets_when_one_is_missing) {
    folder_write("targets/dev.properties", "");
    folder_write("targets/prod.properties", "");
    cr_expect_null(folder_load((SettingsRequest){.target = "prd"}));
    expect_message("The targets are: dev, prod");
    cr_expect_null(folder_load((SettingsRequest){.target = "../prod"}));
    expect_message("not a valid name for a target");
}

Test(settings, takes_the_tightest_cpu_limit_above_its_group) {
    folder_write("groups/cpu.max", "max 100000\n");
    folder_write("groups/pod/cpu.max", "250000 100000\n");
    folder_write("groups/pod/weir/cpu.max", "800000 100000\n");
    cr_expect_eq(cpu_limit_of_group(folder_path("groups"), "/pod/weir"), 3);
    cr_expect_eq(cpu_limit_of_group(folder_path("groups"), "/"), UINT32_MAX);
}
