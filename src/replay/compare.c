/* Comparing two recordings, and reporting where they part. */
#include <inttypes.h>

#include "replay/difference.h"
#include "replay/replay.h"
#include "unicode/utf8.h"

/* Where a sample or batch lies in one of the recordings. */
typedef struct origin {
    bool exists;
    size_t step, rank;
} origin;

typedef struct comparison {
    const tkm_replay *sides[2];
    bool by_sample, differs;
    size_t step; /* The step in hand, and then the first that was compared by sample. */
    uint64_t sample;
    origin origins[2];
    tkm_difference difference;
    tkm_value key; /* A copy, since a sample's keys end with it. */
} comparison;

static void compare_dicts(comparison *c, const tkm_value *first, const tkm_value *second) {
    c->differs = tkm_find_difference(first, second, &c->difference);
    if (c->difference.depth > 0) c->key = *c->difference.path[0].key;
}

static const tkm_recorded_batch *batch_at(const tkm_replay *replay, size_t step, size_t rank) {
    if (rank >= tkm_replay_rank_count(replay, step)) return NULL;
    return &replay->batches.data[replay->step_starts.data[step] + rank];
}

/* A step that only one side has is a difference, and not a layout of its own. */
static bool layouts_differ(const comparison *c) {
    for (size_t rank = 0;; rank++) {
        const tkm_recorded_batch *a = batch_at(c->sides[0], c->step, rank);
        const tkm_recorded_batch *b = batch_at(c->sides[1], c->step, rank);
        if (!a || !b) return rank > 0 && (a || b);
        if (a->size != b->size) return true;
    }
}

static void compare_batches(comparison *c) {
    size_t steps = TKM_MAX(tkm_replay_step_count(c->sides[0]), tkm_replay_step_count(c->sides[1]));
    for (size_t passed = 0; c->step < steps; c->step++) {
        c->by_sample = layouts_differ(c);
        if (c->by_sample) return;
        for (size_t rank = 0;; rank++, passed++) {
            const tkm_recorded_batch *a = batch_at(c->sides[0], c->step, rank);
            const tkm_recorded_batch *b = batch_at(c->sides[1], c->step, rank);
            if (!a && !b) break;
            c->origins[0] = (origin){a != NULL, c->step, rank};
            c->origins[1] = (origin){b != NULL, c->step, rank};
            compare_dicts(c, a ? a->dict : NULL, b ? b->dict : NULL);
            if (c->differs) return;
            for (size_t side = 0; side < 2; side++) tkm_replay_passed(c->sides[side], passed);
        }
    }
}

/* Leaves `*sample` NULL past the side's last. */
static tkm_status next_sample(comparison *c, size_t side, tkm_sample **sample, tkm_error *error) {
    const tkm_replay *replay = c->sides[side];
    origin before = c->origins[side];
    c->origins[side] = (origin){false};
    if (c->sample >= replay->sample_count) return TKM_OK;
    TKM_TRY(tkm_replay_sample(replay, c->sample, sample, error));
    origin now = {true, tkm_sample_step(*sample), tkm_sample_rank(*sample)};
    if (now.step != before.step || now.rank != before.rank)
        tkm_replay_passed(replay, replay->step_starts.data[now.step] + now.rank);
    c->origins[side] = now;
    return TKM_OK;
}

static tkm_status compare_samples(comparison *c, tkm_error *error) {
    uint64_t count = TKM_MAX(c->sides[0]->sample_count, c->sides[1]->sample_count);
    for (c->sample = batch_at(c->sides[0], c->step, 0)->first_sample; c->sample < count;
         c->sample++) {
        tkm_sample *a = NULL;
        tkm_sample *b = NULL;
        tkm_status status = next_sample(c, 0, &a, error);
        if (status == TKM_OK) status = next_sample(c, 1, &b, error);
        if (status == TKM_OK)
            compare_dicts(c, a ? tkm_sample_fields(a) : NULL, b ? tkm_sample_fields(b) : NULL);
        tkm_sample_free(a);
        tkm_sample_free(b);
        if (status != TKM_OK || c->differs) return status;
    }
    return TKM_OK;
}

static void word_equality(const comparison *c, tkm_error *line) {
    if (!c->by_sample) {
        tkm_error_format(line, "the same in every key of every batch");
        return;
    }
    tkm_error_format(line, "the same samples, batched differently from step %zu on", c->step);
    for (size_t side = 0; side < 2; side++) {
        tkm_error keys = {""};
        tkm_replay_list_left_out(c->sides[side], &keys);
        if (keys.message[0])
            tkm_error_append(line, "; not compared from there in the %s: %s",
                             side ? "second" : "first", keys.message);
    }
}

static void word_difference(const comparison *c, origin at, tkm_error *line) {
    const tkm_difference *found = &c->difference;
    const origin *other = &c->origins[1];
    if (c->by_sample) tkm_error_append(line, "sample %" PRIu64 " at ", c->sample);
    tkm_error_append(line, "step %zu, rank %zu", at.step, at.rank);
    if (found->depth == 0) {
        tkm_error_append(line, ": the %s recording has ended", other->exists ? "first" : "second");
        return;
    }
    if (c->by_sample)
        tkm_error_append(line, " (in the second, step %zu, rank %zu)", other->step, other->rank);
    tkm_error_append(line, ", key %s", tkm_phrase_of_value(&c->key).text);
    for (size_t i = 1; i < found->depth; i++) {
        tkm_error_append(line, i == 1 ? ", position [" : ", ");
        if (found->path[i].key)
            tkm_error_append(line, "%s", tkm_phrase_of_value(found->path[i].key).text);
        else
            tkm_error_append(line, "%" PRIu64, found->path[i].index);
    }
    tkm_error_append(line, "%s: %s in the first, %s in the second", found->depth > 1 ? "]" : "",
                     found->first.text, found->second.text);
}

static tkm_status add_details(const comparison *c, origin at, json_t *report, tkm_error *error) {
    const tkm_difference *found = &c->difference;
    TKM_TRY(tkm_json_put(report, "step", json_integer((json_int_t)at.step), error));
    TKM_TRY(tkm_json_put(report, "rank", json_integer((json_int_t)at.rank), error));
    if (c->by_sample)
        TKM_TRY(tkm_json_put(report, "sample", json_integer((json_int_t)c->sample), error));
    if (found->depth == 0) return TKM_OK;
    TKM_TRY(tkm_json_put(report, "key", tkm_replay_key_name(&c->key), error));
    json_t *position = json_array();
    TKM_TRY(tkm_json_put(report, "position", position, error));
    for (const tkm_step_down *step = found->path + 1; step < found->path + found->depth; step++) {
        json_t *part =
            step->key ? tkm_replay_key_name(step->key) : json_integer((json_int_t)step->index);
        TKM_TRY(tkm_json_push(position, part, error));
    }
    TKM_TRY(tkm_json_put(report, "first", json_string(found->first.text), error));
    return tkm_json_put(report, "second", json_string(found->second.text), error);
}

static tkm_status write_report(const comparison *c, tkm_buffer *json, tkm_error *error) {
    origin at = c->origins[c->origins[0].exists ? 0 : 1];
    tkm_error line = {""};
    if (c->differs)
        word_difference(c, at, &line);
    else
        word_equality(c, &line);
    /* A line that was cut to fit may end inside a character. */
    size_t size = tkm_utf8_valid_prefix(TKM_ISA_SCALAR, tkm_bytes_of(line.message));
    json_t *report = json_pack("{s:b, s:s%, s:s}", "equal", !c->differs, "message", line.message,
                               size, "by", c->by_sample ? "sample" : "batch");
    if (!report) return tkm_fail_memory(error);
    return tkm_json_emit(c->differs ? add_details(c, at, report, error) : TKM_OK, report, json,
                         error);
}

tkm_status tkm_replay_compare(const tkm_replay *first, const tkm_replay *second, bool *equal,
                              tkm_buffer *json, tkm_error *error) {
    *equal = false;
    comparison c = {{first, second}};
    compare_batches(&c);
    if (c.by_sample) TKM_TRY(compare_samples(&c, error));
    TKM_TRY(write_report(&c, json, error));
    *equal = !c.differs;
    return TKM_OK;
}
