/* core/calendar.h: the Gregorian calendar, for all years. */
#pragma once

#include "core/base.h"

#define MICROS_PER_MILLI INT64_C(1000)
#define MICROS_PER_SECOND INT64_C(1000000)
#define MICROS_PER_MINUTE (60 * MICROS_PER_SECOND)
#define MICROS_PER_HOUR (60 * MICROS_PER_MINUTE)
#define MICROS_PER_DAY (24 * MICROS_PER_HOUR)

enum { SECONDS_PER_DAY = 86400 };

typedef struct {
    int32_t year, month, day; /* month and day from 1 */
} CivilDate;

/* A date and a time of day with no zone. Unlike one number, it holds any timestamp in any zone. */
typedef struct {
    int64_t days;   /* since 1970 */
    int64_t micros; /* since midnight */
} WallTime;

extern const char *const calendar_month_names[12];
extern const char *const calendar_weekday_names[7]; /* from Monday */

/* For a positive divisor. */
static inline int64_t floor_div(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

static inline int64_t floor_mod(int64_t value, int64_t divisor) {
    int64_t rest = value % divisor;
    return rest < 0 ? rest + divisor : rest;
}

static inline bool fits_int32(Int128 value) {
    return value >= INT32_MIN && value <= INT32_MAX;
}

static inline bool fits_int64(Int128 value) {
    return value >= INT64_MIN && value <= INT64_MAX;
}

static inline WallTime wall_time_of(int64_t micros) {
    return (WallTime){floor_div(micros, MICROS_PER_DAY), floor_mod(micros, MICROS_PER_DAY)};
}

static inline int32_t calendar_month_length(int32_t year, int32_t month) {
    if (month == 2)
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

static inline bool calendar_is_valid(CivilDate date) {
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           (date.day <= 28 || date.day <= calendar_month_length(date.year, date.month));
}

/* Both conversions count years from March, which puts the leap day last, and start from a year so
 * far back that every division is unsigned. */
#define CALENDAR_FIRST_YEAR (-400 * INT64_C(6000000))
#define CALENDAR_FIRST_DAY (-146097 * INT64_C(6000000) - 719468)
#define CALENDAR_MAX_DAYS INT64_C(700000000000)

/* Days since 1970. */
static inline int64_t calendar_days(CivilDate date) {
    bool is_early = date.month <= 2;
    uint64_t year = (uint64_t)(date.year - CALENDAR_FIRST_YEAR - is_early);
    uint32_t month = (uint32_t)date.month + (is_early ? 9U : -3U);
    uint64_t century = year / 100;
    uint64_t days = year * 1461 / 4 - century + century / 4 + (153 * month + 2) / 5;
    return (int64_t)days + CALENDAR_FIRST_DAY + date.day - 1;
}

/* Days past CALENDAR_MAX_DAYS either way, which no date or timestamp reaches, are clamped. */
static inline CivilDate calendar_date(int64_t days) {
    days = days > CALENDAR_MAX_DAYS ? CALENDAR_MAX_DAYS : days;
    days = days < -CALENDAR_MAX_DAYS ? -CALENDAR_MAX_DAYS : days;
    uint64_t quarters = (uint64_t)(days - CALENDAR_FIRST_DAY) * 4 + 3;
    uint32_t in_century = (uint32_t)(quarters % 146097) | 3;
    uint32_t in_year = in_century % 1461 / 4;
    uint32_t month = (5 * in_year + 2) / 153;
    bool is_early = month >= 10;
    int64_t year = (int64_t)(quarters / 146097 * 100 + in_century / 1461) + CALENDAR_FIRST_YEAR;
    return (CivilDate){(int32_t)(year + is_early), (int32_t)month + (is_early ? -9 : 3),
                       (int32_t)(in_year - (153 * month + 2) / 5 + 1)};
}

/* 0 for Monday to 6 for Sunday. */
static inline int32_t calendar_weekday(int64_t days) {
    return (int32_t)((days % 7 + 10) % 7);
}

int32_t calendar_day_of_year(int64_t days); /* from 1 */
/* ISO 8601's week number, and the year that the week belongs to. */
int32_t calendar_week(int64_t days);
int32_t calendar_week_year(int64_t days);
/* The same day of another month, or that month's last day if it is shorter. */
int64_t calendar_add_months(int64_t days, int32_t months);
