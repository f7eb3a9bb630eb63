#include "processor/config/webhook_settings.h"

#include "core/calendar.h"
#include "tests/unit/processor/config/pipeline_folder.h"

#include <criterion/criterion.h>

TestSuite(webhook_settings, .init = folder_create, .fini = folder_remove);

#define URL "webhook.h.url=http://127.0.0.1:1/s3cr3t-path\n"

static const WebhookSettings *load(const char *properties) {
    const Settings *settings = folder_load_with(properties);
    cr_assert_not_null(settings, "%s", folder_messages());
    cr_assert_eq(settings->webhook_count, 1);
    return settings->webhooks[0];
}

Test(webhook_settings, each_service_is_throttled_to_its_own_rate_unless_told) {
    static const struct {
        const char *properties;
        int64_t throttle_ms;
    } cases[] = {
        {URL, 0},
        {URL "webhook.h.format=Slack", 1000},
        {URL "webhook.h.format=pagerduty\nwebhook.h.routing.key=R0UTING", 500},
        {URL "webhook.h.format=slack\nwebhook.h.throttle=30/minute", 2000},
        {URL "webhook.h.throttle=4 / s", 250},
        {URL "webhook.h.throttle=10/minutes", 6000},
        {URL "webhook.H.Throttle=3 seconds", 3000},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_eq(load(cases[i].properties)->throttle_us, cases[i].throttle_ms * 1000, "%s",
                     cases[i].properties);
}

Test(webhook_settings, a_url_may_be_saved_as_editors_save_it) {
    folder_write("url.txt", "\xEF\xBB\xBFhttp://127.0.0.1:1/a\r\n");
    cr_expect_str_eq(load("webhook.h.url=${file:url.txt}")->receiver.url, "http://127.0.0.1:1/a");
    cr_expect_str_eq(load("webhook.h.url = http://127.0.0.1:1/a \r\n")->receiver.url,
                     "http://127.0.0.1:1/a");
}

Test(webhook_settings, one_that_is_not_enabled_needs_no_secret) {
    cr_expect_not(load("webhook.h.enabled=false\nwebhook.h.format=pagerduty")->is_enabled);
    cr_expect_not(load("webhook.h.enabled=false\nwebhook.h.url=${env:ONLY_IN_PRODUCTION}\n"
                       "webhook.h.header.Authorization=Bearer ${file:absent}")
                      ->is_enabled);
}

Test(webhook_settings, a_mistake_is_named_and_shows_no_secret) {
    static const char *const cases[][2] = {
        {"webhook.h.when=true", "webhook.h.url is not set"},
        {"webhook.h.url=file:///s3cr3t-path", "webhook.h.url is not a valid URL"},
        {"webhook.h.ulr=http://127.0.0.1:1/s3cr3t-path", "Did you mean \"webhook.h.url\"?"},
        {"webhook.url=http://127.0.0.1:1/s3cr3t-path", "is not a webhook's setting"},
        {URL "webhook.h.format=teams", "pagerduty"},
        {URL "webhook.h.format=pagerduty", "webhook.h.routing.key is not set"},
        {URL "webhook.h.secret=whsec_s3cr3t!", "is not a valid signing secret"},
        {URL "webhook.h.resolve.when=true", "needs webhook.h.when"},
        {URL "webhook.h.throttle=0/minute", "a rate such as 30/minute"},
        {URL "webhook.h.throttle=3/week", "a rate such as 30/minute"},
        {URL "webhook.h.timeout=0 seconds", "a time such as 10 seconds"},
        {URL "webhook.h.header.Webhook-Id=s3cr3t-id", "Weir sets the header"},
        {URL "webhook.h.header.X-Team=s3cr3t\\r\\nX-Other: 1", "line break"},
        {URL "webhook.h.ca.location=absent.pem", "PEM certificates"},
        {"event_log.name=a.b.c.d", "a name such as event_log_raw"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_null(folder_load_with(cases[i][0]), "%s", cases[i][0]);
        expect_message(cases[i][1]);
        cr_expect_null(strstr(folder_messages(), "s3cr3t"), "%s", folder_messages());
    }
}
