/* processor/runtime/stages/event_clock.h: works out a flow's watermark from the times that its
 * workers noted. For the update's own thread. */
#pragma once

#include "processor/plan/plan.h"
#include "processor/runtime/stages/backlog.h"
#include "state/stored_watermark.h"

typedef struct Flow Flow;

typedef struct {
    const Plan *plan;
    /* Of this epoch. */
    Backlog backlog;
    int64_t greatest_us; /* of the times seen */
    int64_t slowest_us;  /* that rows which are still to come have reached */
    int64_t heard_us;    /* by the wall clock: its last row, or the end of an outage */
} ClockTap;

typedef struct {
    StoredWatermark stored;
    ClockTap *taps;          /* as stored.inputs */
    int64_t due_us, held_us; /* of this epoch, for an idle timeout */
    int64_t idle_stride_us;
    int64_t ceiling_us; /* past it lie rows that a sink which is being rebuilt has not had */
    bool has_ceiling;
    bool has_changed; /* since it was saved */
} EventClock;

/* With `starts_over`, what the store holds is ignored. */
MUST_CHECK bool event_clock_open(Flow *flow, Arena *arena, Snapshot *snapshot, bool starts_over,
                                 int64_t now_us, Error *err);
/* Readies the workers for an epoch. */
void event_clock_begin(Flow *flow, int64_t now_us);
/* Takes the workers' notes, given the taps' backlog. */
void event_clock_read(Flow *flow, Arena *arena, int64_t now_us);
/* After that. Returns whether the watermark moved. */
bool event_clock_advance(Flow *flow, int64_t now_us);
/* Tells the flow's table the earliest time in the rows that it or its feeders have yet to write,
 * and will write by an idle timeout at the latest. The table's readers do not idle past that. */
void event_clock_note_held(const Flow *flow);
/* Whether a watermark after a keyed step has seen rows since then. */
bool event_clock_has_notes(const Flow *flow);
/* The least watermark at which a step has something to close or free, or NEVER_DUE. */
int64_t event_clock_next_due(const Flow *flow);
