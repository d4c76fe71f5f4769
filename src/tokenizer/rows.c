/* A batch's rows: windows of its texts, inside the template, with padding. */
#include <stdlib.h>

#include "base/pages.h"
#include "base/thread.h"
#include "tokenizer/batch.h"
#include "tokenizer/truncate.h"

#define TOKENS_PER_TASK (256 * TKM_KIB)

/* Far more than any memory holds, and low enough that no size overflows. */
#define MAX_TOKENS ((size_t)1 << 40)

typedef struct planned_row {
    size_t input;
    size_t size; /* Before padding. */
    tkm_truncation_window windows[2];
    bool overflows[2];
} planned_row;

typedef struct layout {
    const tkm_text_batch *batch;
    const tkm_template *template;
    bool adds_tokens;
    size_t template_size;
    size_t leader; /* The text that comes first in the template. */
    uint32_t pad_id;
    TKM_ARRAY(planned_row) rows;
    size_t longest; /* Of the rows that are no overflow. */
    size_t tasks;
    tkm_encoding *out;
} layout;

static tkm_status plan_row(layout *self, size_t input, const tkm_windows windows[2],
                           const size_t index[2], tkm_error *error) {
    planned_row row = {.input = input, .size = self->template_size};
    for (size_t side = 0; side < 2; side++) {
        row.windows[side] = tkm_window_at(&windows[side], index[side]);
        row.overflows[side] = index[side] > 0;
    }
    for (size_t i = 0; i < self->template->pieces.size; i++) {
        int8_t sequence = self->template->pieces.data[i].sequence;
        if (sequence != TKM_PIECE_TOKEN) row.size += row.windows[sequence].size;
    }
    if (index[0] == 0 && index[1] == 0) self->longest = TKM_MAX(self->longest, row.size);
    return TKM_PUSH(&self->rows, error, row);
}

/* Every pairing of windows is a row. The reference lists the leader's first window last. */
static tkm_status plan_input(layout *self, size_t input, tkm_error *error) {
    const tkm_text_batch *batch = self->batch;
    tkm_windows windows[2];
    TKM_TRY(tkm_truncate(&batch->options, self->template_size, batch->items[input].size,
                         batch->side_count == 2, windows, error));
    size_t index[2] = {0, 0};
    TKM_TRY(plan_row(self, input, windows, index, error));
    if (!(batch->options.want & TKM_WANT_OVERFLOW)) return TKM_OK;
    size_t leader = self->leader;
    size_t follower = !leader;
    for (size_t i = 1; i <= windows[leader].count; i++) {
        index[leader] = i % windows[leader].count;
        for (index[follower] = !index[leader]; index[follower] < windows[follower].count;
             index[follower]++)
            TKM_TRY(plan_row(self, input, windows, index, error));
    }
    return TKM_OK;
}

static tkm_status choose_template(layout *self, tkm_error *error) {
    const tkm_text_batch *batch = self->batch;
    const tkm_post_processor *processor = &batch->tokenizer->post_processor;
    self->template = batch->side_count == 2 ? &processor->pair : &processor->single;
    self->adds_tokens = !(batch->options.flags & TKM_ENCODE_NO_TEMPLATE);
    self->template_size = self->adds_tokens ? self->template->token_count : 0;
    size_t uses[2] = {0, 0};
    for (size_t i = self->template->pieces.size; i-- > 0;) {
        int8_t sequence = self->template->pieces.data[i].sequence;
        if (sequence == TKM_PIECE_TOKEN) continue;
        self->leader = (size_t)sequence;
        uses[sequence]++;
    }
    if (batch->options.want & TKM_WANT_OVERFLOW &&
        (uses[0] != 1 || uses[1] != batch->side_count - 1))
        return tkm_fail(error, TKM_ERR_UNSUPPORTED,
                        "overflowing rows need a template that holds each text once");
    return TKM_OK;
}

static size_t padded_length(const layout *self) {
    const tkm_encode_options *options = &self->batch->options;
    if (options->padding == TKM_PAD_NONE) return 0;
    size_t length = options->padding == TKM_PAD_LONGEST ? self->longest : options->max_length;
    size_t multiple = TKM_MIN(TKM_MAX(options->pad_multiple, 1), MAX_TOKENS);
    return (TKM_MIN(length, MAX_TOKENS) + multiple - 1) / multiple * multiple;
}

static tkm_status place_rows(layout *self, tkm_error *error) {
    tkm_encoding *out = self->out;
    out->rows = self->rows.size;
    out->row_offsets = calloc(out->rows + 1, sizeof *out->row_offsets);
    out->row_inputs = calloc(out->rows + 1, sizeof *out->row_inputs);
    if (!out->row_offsets || !out->row_inputs) return tkm_fail_memory(error);
    size_t length = padded_length(self);
    for (size_t i = 0; i < out->rows; i++) {
        out->size += TKM_MAX(self->rows.data[i].size, length);
        if (out->size >= MAX_TOKENS)
            return tkm_fail(error, TKM_ERR_LIMIT, "the batch would hold 2^40 tokens or more");
        out->row_offsets[i + 1] = out->size;
        out->row_inputs[i] = self->rows.data[i].input;
    }
    return TKM_OK;
}

static void *column(const layout *self, bool wanted, size_t item_size, bool *failed) {
    if (!wanted) return NULL;
    void *items = malloc((self->out->size + 1) * item_size);
    *failed |= !items;
    return items;
}

static tkm_status allocate_columns(const layout *self, tkm_error *error) {
    tkm_encoding *out = self->out;
    uint32_t want = self->batch->options.want;
    bool failed = false;
    out->ids = column(self, true, sizeof *out->ids, &failed);
    out->type_ids = column(self, want & TKM_WANT_TYPE_IDS, sizeof *out->type_ids, &failed);
    out->attention_mask = column(self, want & TKM_WANT_ATTENTION_MASK, 1, &failed);
    out->special_mask = column(self, want & TKM_WANT_SPECIAL_MASK, 1, &failed);
    out->sequence_ids = column(self, want & TKM_WANT_SEQUENCE_IDS, 1, &failed);
    out->word_ids = column(self, want & TKM_WANT_WORD_IDS, sizeof *out->word_ids, &failed);
    out->offsets = column(self, want & TKM_WANT_OFFSETS, 2 * sizeof *out->offsets, &failed);
    return failed ? tkm_fail_memory(error) : TKM_OK;
}

/* Fills the columns that are the same for all `count` tokens of a piece. */
static void fill_columns(const tkm_encoding *out, size_t at, size_t count, tkm_template_piece piece,
                         bool attends) {
    for (size_t i = 0; out->type_ids && i < count; i++) out->type_ids[at + i] = piece.type_id;
    if (out->attention_mask) memset(out->attention_mask + at, attends, count);
    if (out->special_mask) memset(out->special_mask + at, piece.sequence == TKM_PIECE_TOKEN, count);
    if (out->sequence_ids) memset(out->sequence_ids + at, piece.sequence, count);
}

static size_t put_tokens(const tkm_encoding *out, size_t at, size_t count, tkm_template_piece piece,
                         bool attends) {
    fill_columns(out, at, count, piece, attends);
    for (size_t i = 0; i < count; i++) out->ids[at + i] = piece.id;
    if (out->word_ids) memset(out->word_ids + at, -1, count * sizeof *out->word_ids);
    if (out->offsets) memset(out->offsets + 2 * at, 0, 2 * count * sizeof *out->offsets);
    return at + count;
}

/* The reference keeps one space at the start, taking it for one that the pre-tokenizer added. */
static void trim(tkm_origin *origin, tkm_outer_spaces spaces, bool keeps_prefix_space,
                 bool is_first) {
    bool keeps = keeps_prefix_space & (spaces.leading == 1) & (is_first | (origin->begin == 0));
    uint32_t begin = TKM_MIN(origin->begin + (keeps ? 0 : spaces.leading), origin->end);
    origin->begin = spaces.leading > 0 ? begin : origin->begin;
    if (spaces.trailing > 0 && origin->end >= spaces.trailing)
        origin->end = TKM_MAX(origin->end - spaces.trailing, origin->begin);
}

static void put_origins(const layout *self, size_t at, const tkm_origins *all, size_t first,
                        size_t count, size_t side) {
    const tkm_post_processor *processor = &self->batch->tokenizer->post_processor;
    const tkm_encoding *out = self->out;
    const tkm_origin *origins = all->data + first;
    for (size_t i = 0; out->word_ids && i < count; i++) out->word_ids[at + i] = origins[i].word;
    if (!out->offsets) return;
    bool follows_token =
        self->adds_tokens && (side == 0 || processor->kind == TKM_TEMPLATE_ROBERTA);
    uint64_t *restrict offsets = out->offsets + 2 * at;
    size_t stages = processor->trim_count;
    for (size_t i = 0; stages == 0 && i < count; i++) {
        offsets[2 * i] = origins[i].begin;
        offsets[2 * i + 1] = origins[i].end;
    }
    for (size_t i = 0; stages > 0 && i < count; i++) {
        tkm_origin origin = origins[i];
        for (size_t stage = 0; stage < stages; stage++) {
            tkm_trim rule = processor->trims[stage];
            trim(&origin, all->spaces.data[first + i], rule.keeps_prefix_space,
                 i == 0 && !(rule.sees_template && follows_token));
        }
        offsets[2 * i] = origin.begin;
        offsets[2 * i + 1] = origin.end;
    }
}

static size_t put_text(const layout *self, size_t at, const planned_row *row,
                       tkm_template_piece piece) {
    size_t side = (size_t)piece.sequence;
    const tkm_batch_item *item = &self->batch->items[row->input];
    size_t begin = item->begin[side] + row->windows[side].begin;
    size_t count = row->windows[side].size;
    if (count == 0) return at;
    /* Of the reference's templates, only RoBERTa's sets the type of tokens that overflow. */
    bool is_roberta = self->batch->tokenizer->post_processor.kind == TKM_TEMPLATE_ROBERTA;
    if (row->overflows[side] && !(is_roberta && self->adds_tokens)) piece.type_id = (uint32_t)side;
    fill_columns(self->out, at, count, piece, true);
    memcpy(self->out->ids + at, item->worker->ids.data + begin, count * sizeof *self->out->ids);
    if (item->worker->origins.data)
        put_origins(self, at, &item->worker->origins, begin, count, side);
    return at + count;
}

static void fill_row(const layout *self, size_t index) {
    const tkm_encoding *out = self->out;
    const planned_row *row = &self->rows.data[index];
    tkm_template_piece pad = {TKM_PIECE_TOKEN, self->pad_id, 0};
    size_t at = out->row_offsets[index];
    size_t end = out->row_offsets[index + 1];
    if (self->batch->options.padding_side == TKM_SIDE_LEFT)
        at = put_tokens(out, at, end - at - row->size, pad, false);
    for (size_t i = 0; i < self->template->pieces.size; i++) {
        tkm_template_piece piece = self->template->pieces.data[i];
        if (piece.sequence != TKM_PIECE_TOKEN) {
            at = put_text(self, at, row, piece);
        } else if (self->adds_tokens) {
            at = put_tokens(out, at, 1, piece, true);
        }
    }
    if (at < end) put_tokens(out, at, end - at, pad, false);
}

void tkm_batch_populate(void *memory, size_t size) {
    const size_t page = 4 * TKM_KIB, before = -(uintptr_t)memory % page;
    if (size >= 16 * page)
        tkm_pages_populate((char *)memory + before, (size - before) / page * page);
}

static tkm_status fill_rows(void *context, size_t worker, size_t task, tkm_error *error) {
    (void)worker;
    (void)error;
    const layout *self = context;
    size_t share = (self->rows.size + self->tasks - 1) / self->tasks;
    size_t end = TKM_MIN((task + 1) * share, self->rows.size);
    const tkm_encoding *out = self->out;
    size_t first = out->row_offsets[TKM_MIN(task * share, end)];
    if (out->offsets)
        tkm_batch_populate(out->offsets + 2 * first,
                           (out->row_offsets[end] - first) * 2 * sizeof *out->offsets);
    for (size_t index = task * share; index < end; index++) fill_row(self, index);
    return TKM_OK;
}

static tkm_status lay_out(layout *self, tkm_error *error) {
    const tkm_text_batch *batch = self->batch;
    TKM_TRY(choose_template(self, error));
    if (batch->options.padding) self->pad_id = tkm_tokenizer_role_id(batch->tokenizer, "pad_token");
    TKM_TRY(TKM_RESERVE(&self->rows, batch->count, error));
    for (size_t i = 0; i < batch->count; i++) {
        tkm_status status = plan_input(self, i, error);
        if (status == TKM_OK) continue;
        if (batch->count > 1) tkm_error_prefix(error, "input %zu", i);
        return status;
    }
    TKM_TRY(place_rows(self, error));
    TKM_TRY(allocate_columns(self, error));
    self->tasks = 1 + self->out->size / TOKENS_PER_TASK;
    return tkm_parallel_for(batch->options.threads, self->tasks, fill_rows, self, error);
}

tkm_status tkm_batch_lay_out(const tkm_text_batch *batch, tkm_encoding *encoding,
                             tkm_error *error) {
    layout self = {.batch = batch, .out = encoding};
    tkm_status status = lay_out(&self, error);
    free(self.rows.data);
    return status;
}

void tkm_encoding_free(tkm_encoding *encoding) {
    if (!encoding) return;
    free(encoding->row_offsets);
    free(encoding->row_inputs);
    free(encoding->ids);
    free(encoding->type_ids);
    free(encoding->attention_mask);
    free(encoding->special_mask);
    free(encoding->sequence_ids);
    free(encoding->word_ids);
    free(encoding->offsets);
    free(encoding);
}
