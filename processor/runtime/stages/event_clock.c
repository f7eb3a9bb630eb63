#include "processor/runtime/stages/event_clock.h"

#include "processor/operators/watermark.h"
#include "processor/plan/event_time.h"
#include "processor/runtime/flows/flow_worker.h"
#include "processor/runtime/tables/table.h"

enum { MILLISECOND_US = 1000 };

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Stays within the type, where times and delays are extreme. */
static int64_t shifted(int64_t time_us, int64_t shift_us) {
    int64_t sum = 0;
    if (__builtin_add_overflow(time_us, shift_us, &sum))
        return shift_us > 0 ? INT64_MAX : INT64_MIN;
    return sum;
}

static int64_t whole_milliseconds(int64_t time_us) {
    return time_us - time_us % MILLISECOND_US;
}

bool event_clock_open(Flow *flow, Arena *arena, Snapshot *snapshot, bool starts_over,
                      int64_t now_us, Error *err) {
    const OperatorTree *tree = &flow->workers[0]->tree;
    StoredWatermark *stored = &flow->clock.stored;
    if (tree->tap_count && !starts_over &&
        !stored_watermark_load(arena, snapshot, flow->def->name, stored, err))
        return false;
    if (stored->input_count != tree->tap_count) {
        stored->input_count = tree->tap_count;
        stored->inputs = ARENA_ARRAY(arena, InputWatermark, tree->tap_count);
        for (size_t i = 0; i < tree->tap_count; i++)
            stored->inputs[i].last_row_us = now_us;
    }
    flow->clock.taps = ARENA_ARRAY(arena, ClockTap, tree->tap_count);
    for (size_t i = 0; i < tree->tap_count; i++)
        flow->clock.taps[i].plan = tree->taps[i]->step.plan;
    return true;
}

static int64_t seen_by(const Flow *flow, const FlowStep *step) {
    return flow->clock.stored.input_count && step->plan->streaming
               ? shifted(flow->clock.stored.watermark_us, -step->holdback_us)
               : NO_WATERMARK;
}

void event_clock_begin(Flow *flow, int64_t now_us) {
    int64_t skew_us = flow->def->watermark.max_future_skew_us;
    for (uint32_t i = 0; i < flow->worker_count; i++) {
        const OperatorTree *tree = &flow->workers[i]->tree;
        for (size_t j = 0; j < tree->tap_count && skew_us; j++)
            tree->taps[j]->ceiling_us = now_us + skew_us;
        for (size_t j = 0; j < tree->stage_count; j++) {
            int64_t watermark_us = seen_by(flow, &flow->steps[j]);
            tree->stages[j]->worker.watermark = (Watermark){watermark_us, watermark_us};
        }
    }
}

/* The index of the first lane that is not below `lane`. */
static size_t lane_place(const InputWatermark *input, uint32_t lane) {
    size_t low = 0, high = input->lane_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (input->lanes[middle].lane < lane)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void note_time(InputWatermark *input, Arena *arena, LaneTime time) {
    size_t place = lane_place(input, time.lane);
    if (place < input->lane_count && input->lanes[place].lane == time.lane) {
        input->lanes[place].greatest_us = later(input->lanes[place].greatest_us, time.greatest_us);
        return;
    }
    ARENA_PUSH(arena, input->lanes, input->lane_count, time);
    memmove(input->lanes + place + 1, input->lanes + place,
            (input->lane_count - 1 - place) * sizeof time);
    input->lanes[place] = time;
}

static void take_notes(Flow *flow, size_t tap, Arena *arena, int64_t now_us) {
    InputWatermark *input = &flow->clock.stored.inputs[tap];
    for (uint32_t i = 0; i < flow->worker_count; i++) {
        Buffer *times = &flow->workers[i]->tree.taps[tap]->times;
        for (size_t j = 0; j < times->size / sizeof(LaneTime); j++) {
            note_time(input, arena, ((const LaneTime *)times->data)[j]);
            input->last_row_us = now_us;
            flow->clock.has_changed = true;
        }
        times->size = 0;
    }
}

/* The time of the slowest lane with a backlog, or else the greatest seen. */
static int64_t reached_time(const InputWatermark *input, const Backlog *backlog) {
    int64_t time_us = input_watermark_greatest(input);
    for (size_t i = 0; i < backlog->lane_count; i++) {
        size_t place = lane_place(input, backlog->lanes[i]);
        if (place == input->lane_count || input->lanes[place].lane != backlog->lanes[i])
            return NO_EVENT_TIME;
        time_us = earlier(time_us, input->lanes[place].greatest_us);
    }
    return time_us;
}

int64_t event_clock_next_due(const Flow *flow) {
    int64_t due_us = NEVER_DUE;
    for (size_t i = 0; i < flow->workers[0]->tree.stage_count; i++) {
        const FlowStep *step = &flow->steps[i];
        for (size_t j = 0; j < step->stored.state_count && step->stored.role == STEP_OF_STREAM; j++)
            for (uint32_t shard = 0; shard < step->op->shard_count; shard++) {
                KeyedMap *map = keyed_state_shard(step->states[j], shard);
                due_us = earlier(due_us, shifted(keyed_map_next_due(map), step->holdback_us));
            }
    }
    return due_us;
}

static int64_t held_by_feeders(const Flow *flow) {
    int64_t held_us = NEVER_DUE;
    for (size_t i = 0; i < flow->input_count; i++)
        if (flow->inputs[i].table && flow->inputs[i].leaf->streaming)
            held_us = earlier(held_us, flow->inputs[i].table->held_from_us);
    return held_us;
}

void event_clock_note_held(const Flow *flow) {
    int64_t held_us = held_by_feeders(flow);
    if (flow->def->watermark.idle_timeout_us && flow->clock.stored.input_count)
        held_us = earlier(held_us, event_clock_next_due(flow));
    if (held_us != NEVER_DUE)
        flow->table->held_from_us = earlier(flow->table->held_from_us,
                                            shifted(held_us, -plan_lookback_us(flow->def->plan)));
}

/* A table that is quiet because its feeder's window is still open has more to come. */
static int64_t idle_ceiling(const Flow *flow) {
    return shifted(flow->clock.held_us, -MILLISECOND_US);
}

/* On a silent stream it goes only as far as closes what is open, so that it makes few later rows
 * late, and never past what the clock would give. Doubling the stride keeps the steps few. */
static int64_t idle_watermark(Flow *flow, int64_t now_us) {
    EventClock *clock = &flow->clock;
    int64_t due_us = clock->due_us, limit_us = earlier(now_us, idle_ceiling(flow));
    for (size_t i = 0; i < clock->stored.input_count; i++)
        limit_us = earlier(limit_us, shifted(now_us, -clock->taps[i].plan->delay_us));
    /* What it has passed already is only waiting to be freed. */
    if (due_us > limit_us || due_us <= clock->stored.watermark_us) {
        clock->idle_stride_us = 0;
        return clock->stored.watermark_us;
    }
    clock->idle_stride_us = later(MILLISECOND_US, earlier(2 * clock->idle_stride_us, limit_us));
    int64_t step_us =
        later(due_us + MILLISECOND_US - 1, clock->stored.watermark_us + clock->idle_stride_us);
    return whole_milliseconds(earlier(step_us, limit_us));
}

void event_clock_read(Flow *flow, Arena *arena, int64_t now_us) {
    EventClock *clock = &flow->clock;
    for (size_t i = 0; i < clock->stored.input_count; i++) {
        const InputWatermark *input = &clock->stored.inputs[i];
        ClockTap *tap = &clock->taps[i];
        take_notes(flow, i, arena, now_us);
        tap->greatest_us = input_watermark_greatest(input);
        tap->slowest_us = tap->backlog.is_behind ? reached_time(input, &tap->backlog) : INT64_MAX;
        /* Producers need time to come back too, so an outage is no silence. */
        tap->heard_us = later(input->last_row_us, tap->backlog.outage_end_us);
    }
    if (clock->stored.input_count && flow->def->watermark.idle_timeout_us) {
        clock->due_us = event_clock_next_due(flow);
        clock->held_us = held_by_feeders(flow);
    }
}

bool event_clock_advance(Flow *flow, int64_t now_us) {
    EventClock *clock = &flow->clock;
    int64_t timeout_us = flow->def->watermark.idle_timeout_us, least_us = INT64_MAX;
    bool all_idle = true;
    for (size_t i = 0; i < clock->stored.input_count; i++) {
        InputWatermark *input = &clock->stored.inputs[i];
        const ClockTap *tap = &clock->taps[i];
        int64_t reached_us = whole_milliseconds(earlier(tap->greatest_us, tap->slowest_us));
        input->watermark_us = later(input->watermark_us, shifted(reached_us, -tap->plan->delay_us));
        if (timeout_us && !tap->backlog.is_behind && now_us - tap->heard_us >= timeout_us) {
            least_us = earlier(least_us, later(input->watermark_us, idle_ceiling(flow)));
            continue;
        }
        all_idle = false;
        least_us = earlier(least_us, input->watermark_us);
    }
    if (clock->stored.input_count == 0)
        return false;
    if (all_idle)
        least_us = idle_watermark(flow, now_us);
    else
        clock->idle_stride_us = 0;
    if (clock->has_ceiling && least_us > clock->ceiling_us) {
        least_us = clock->ceiling_us;
        clock->idle_stride_us = 0;
    }
    if (least_us <= clock->stored.watermark_us)
        return false;
    clock->stored.watermark_us = least_us;
    clock->has_changed = true;
    for (uint32_t i = 0; i < flow->worker_count; i++) {
        const OperatorTree *tree = &flow->workers[i]->tree;
        for (size_t j = 0; j < tree->stage_count; j++)
            tree->stages[j]->worker.watermark.close_us = seen_by(flow, &flow->steps[j]);
    }
    return true;
}

bool event_clock_has_notes(const Flow *flow) {
    for (uint32_t i = 0; i < flow->worker_count; i++)
        for (size_t j = 0; j < flow->clock.stored.input_count; j++)
            if (flow->workers[i]->tree.taps[j]->times.size)
                return true;
    return false;
}
