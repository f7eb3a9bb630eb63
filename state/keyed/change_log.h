/* state/keyed/change_log.h: the records that each save of a map changed, as compressed blocks.
 * Starts zeroed; one thread at a time. */
#pragma once

#include "state/compression_odds.h"
#include "state/keyed/record.h"
#include "state/keyed/shelf.h"

/* A place in the log: just after a save, with the totals of all that was written up to there. */
typedef struct {
    uint64_t save, block_count, stored_bytes;
    uint64_t weight; /* about the memory that replaying the records would write */
} LogMark;

typedef struct {
    Buffer bytes;
    size_t plain_size; /* 0 if they are packed; otherwise they still need block_plain_head */
} LogBlock;

typedef struct {
    LogMark start, end; /* of what the store holds */
    Buffer records;     /* of the block being filled */
    LogBlock *blocks;   /* for the next save */
    size_t block_count;
    uint64_t unsaved_weight;
    CompressionOdds odds;
} ChangeLog;

void log_mark_put(Buffer *out, LogMark mark);
LogMark log_mark_read(WireReader *reader);

void change_log_add(ChangeLog *log, const KeyedRecord *record);
/* Writes what was added as the next save. */
void change_log_save(ChangeLog *log, const Shelf *shelf, Changes *changes);
/* Deletes what comes before the mark. */
void change_log_cut(ChangeLog *log, const Shelf *shelf, LogMark mark, Changes *changes);
void change_log_free(ChangeLog *log);

/* Visits the saved blocks in order. The visitor reads all the records. */
typedef void LogVisitor(void *context, uint64_t save, WireReader *records);
MUST_CHECK bool change_log_replay(const ChangeLog *log, const Shelf *shelf, Snapshot *snapshot,
                                  LogVisitor *visit, void *context, Error *err);
