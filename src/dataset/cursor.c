#include "dataset/cursor.h"

#include "dataset/format.h"

static size_t row_count(const tkm_run_walk *walk) {
    uint64_t length = walk->layout->row_length;
    return length ? walk->run->count / length : walk->run->row_count;
}

static uint64_t row_end(const tkm_run_walk *walk, size_t row) {
    uint64_t length = walk->layout->row_length;
    return length ? (row + 1) * length : walk->run->row_ends[row];
}

static size_t sequences_before(const tkm_run_walk *walk, size_t row) {
    return walk->layout->seq_lengths && row > 0 ? walk->run->row_sequences[row - 1] : 0;
}

/* The first row ahead that ends `room` or more tokens from here; the row count if there is none. */
static size_t row_that_fills(const tkm_run_walk *walk, uint64_t room) {
    size_t low = walk->rows, high = row_count(walk);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (row_end(walk, middle) - walk->tokens >= room)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static size_t spans_before(const tkm_placed_rows *run, uint64_t token) {
    size_t low = 0, high = run->span_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (run->spans[middle].start < token)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A stretch stores the spans that begin in it. The first stretch of a shard also stores the one
 * that it begins in, so that each shard can be traced alone. */
static void find_spans(const tkm_run_walk *walk, tkm_stretch *out) {
    const tkm_placed_rows *run = walk->run;
    if (walk->layout->seq_lengths) {
        out->first_span = out->first_sequence;
        out->spans = out->sequences;
    } else if (out->tokens > 0 && run->span_count > 0) {
        out->first_span = out->at.tokens == out->at.shard_first_token
                              ? spans_before(run, out->first_token + 1) - 1
                              : TKM_MAX(spans_before(run, out->first_token), run->continues_span);
        out->spans = spans_before(run, out->first_token + out->tokens) - out->first_span;
    }
}

static uint64_t room_left(uint64_t limit, uint64_t used) {
    return limit > used ? limit - used : 0;
}

static void end_batch(const tkm_dataset_layout *layout, tkm_write_cursor *cursor, bool ends_shard) {
    if (ends_shard) {
        cursor->shard++;
        cursor->shard_first_token = cursor->tokens;
        cursor->shard_first_row = cursor->rows;
        cursor->shard_first_sequence = cursor->sequences;
        cursor->batch_offset = cursor->shard_spans = 0;
    } else {
        cursor->batch_offset +=
            tkm_format_of(layout)->batch_size(layout, cursor->rows - cursor->batch_first_row,
                                              cursor->tokens - cursor->batch_first_token,
                                              cursor->sequences - cursor->batch_first_sequence);
    }
    cursor->batch_first_token = cursor->tokens;
    cursor->batch_first_row = cursor->rows;
    cursor->batch_first_sequence = cursor->sequences;
}

bool tkm_run_walk_next(tkm_run_walk *walk, tkm_stretch *out) {
    const tkm_dataset_layout *layout = walk->layout;
    const tkm_format_ops *format = tkm_format_of(layout);
    tkm_write_cursor *cursor = &walk->cursor;
    size_t rows = row_count(walk);
    *out = (tkm_stretch){*cursor, walk->tokens, walk->run->count - walk->tokens, walk->rows,
                         rows - walk->rows};
    if (out->tokens == 0 && out->rows == 0) return false;

    uint64_t shard_room = room_left(layout->shard_tokens ? layout->shard_tokens : UINT64_MAX,
                                    cursor->tokens - cursor->shard_first_token);
    size_t last = row_that_fills(walk, shard_room);
    if (format->batch_size) {
        uint64_t room = room_left(TKM_BATCH_TOKENS, cursor->tokens - cursor->batch_first_token);
        size_t by_tokens = row_that_fills(walk, room);
        size_t by_rows = walk->rows + TKM_BATCH_ROWS - 1 - (cursor->rows - cursor->batch_first_row);
        last = TKM_MIN(last, TKM_MIN(by_tokens, by_rows));
    }
    /* A row is cut only once a token is seen that does not fit: until then, it may yet end here. */
    uint64_t reach = last < rows ? row_end(walk, last) - walk->tokens : out->tokens;
    if (format->cuts_rows && reach > shard_room) {
        out->tokens = shard_room;
        out->rows = last - walk->rows;
        out->cuts_row = out->ends_shard = true;
    } else if (last < rows) {
        out->tokens = reach;
        out->rows = last + 1 - walk->rows;
        out->ends_shard = reach >= shard_room;
    }
    out->first_sequence = sequences_before(walk, walk->rows);
    out->sequences = sequences_before(walk, walk->rows + out->rows) - out->first_sequence;
    cursor->sequences += out->sequences;
    if (layout->trace) find_spans(walk, out);
    cursor->shard_spans += out->spans;
    walk->tokens += out->tokens;
    walk->rows += out->rows;
    cursor->tokens += out->tokens;
    cursor->rows += out->rows + out->cuts_row;
    out->ends_batch = out->ends_shard || last < rows;
    if (out->ends_batch) end_batch(layout, cursor, out->ends_shard);
    return true;
}
