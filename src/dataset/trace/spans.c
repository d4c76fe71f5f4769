#include "dataset/trace/spans.h"

#include <stdlib.h>

/* A block can be decoded without those before it. Spans are written some blocks at a time. */
enum { BLOCK_SPANS = 128, SPANS_AT_ONCE = 16 * BLOCK_SPANS, MOST_SPAN_BYTES = 30 };

typedef struct spans_header {
    char magic[8];
    uint64_t count;
} spans_header;

static spans_header header_of(uint64_t count) {
    return (spans_header){{'T', 'K', 'M', 'S', 'P', 'A', 'N', '1'}, count};
}

static uint64_t block_count(uint64_t spans) {
    return spans / BLOCK_SPANS + (spans % BLOCK_SPANS != 0);
}

/* Where the file says at which byte this block begins. */
static uint64_t index_offset(uint64_t block) {
    return sizeof(spans_header) + block * sizeof(uint64_t);
}

tkm_status tkm_spans_store(const tkm_shard *shard, const tkm_placed_rows *run,
                           const tkm_stretch *stretch, tkm_error *error) {
    tkm_stored_span spans[SPANS_AT_ONCE];
    uint64_t tokens_before = stretch->at.tokens - stretch->at.shard_first_token;
    for (size_t done = 0; done < stretch->spans;) {
        size_t count = TKM_MIN(stretch->spans - done, TKM_COUNT(spans));
        for (size_t i = 0; i < count; i++) {
            spans[i] = run->spans[stretch->first_span + done + i];
            /* A shard's first span may have begun in the shard before. */
            spans[i].start = TKM_MAX(spans[i].start, stretch->first_token) - stretch->first_token +
                             tokens_before;
        }
        TKM_TRY(tkm_file_write_at(&shard->scratch[TKM_SCRATCH_SPANS],
                                  (stretch->at.shard_spans + done) * sizeof *spans, spans,
                                  count * sizeof *spans, error));
        done += count;
    }
    return TKM_OK;
}

static uint8_t *put_number(uint8_t *to, uint64_t number) {
    for (; number >= 0x80; number >>= 7) *to++ = (uint8_t)(number | 0x80);
    *to++ = (uint8_t)number;
    return to;
}

static uint8_t *encode_block(uint8_t *to, const tkm_stored_span *spans, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bool is_next_record = i > 0 && spans[i].input == spans[i - 1].input &&
                              spans[i].record == spans[i - 1].record + 1;
        uint64_t distance = spans[i].start - (i > 0 ? spans[i - 1].start : 0);
        to = put_number(to, 2 * distance + is_next_record);
        if (!is_next_record) to = put_number(put_number(to, spans[i].input), spans[i].record);
    }
    return to;
}

typedef struct span_encoding {
    tkm_stored_span spans[SPANS_AT_ONCE];
    uint64_t block_offsets[SPANS_AT_ONCE / BLOCK_SPANS];
    uint8_t bytes[SPANS_AT_ONCE * MOST_SPAN_BYTES];
} span_encoding;

static tkm_status write_blocks(const tkm_shard *shard, span_encoding *work, tkm_error *error) {
    spans_header header = header_of(shard->spans);
    TKM_TRY(tkm_output_write(shard->trace, 0, &header, sizeof header, error));
    uint64_t size = index_offset(block_count(shard->spans));
    for (uint64_t done = 0; done < shard->spans; done += SPANS_AT_ONCE) {
        size_t count = TKM_MIN(shard->spans - done, (uint64_t)SPANS_AT_ONCE);
        TKM_TRY(tkm_file_read_at(&shard->scratch[TKM_SCRATCH_SPANS], done * sizeof *work->spans,
                                 work->spans, count * sizeof *work->spans, error));
        uint8_t *end = work->bytes;
        for (size_t i = 0; i < count; i += BLOCK_SPANS) {
            work->block_offsets[i / BLOCK_SPANS] = size + (size_t)(end - work->bytes);
            end = encode_block(end, work->spans + i, TKM_MIN(count - i, (size_t)BLOCK_SPANS));
        }
        TKM_TRY(tkm_output_write(shard->trace, index_offset(done / BLOCK_SPANS),
                                 work->block_offsets, block_count(count) * sizeof(uint64_t),
                                 error));
        size_t encoded = (size_t)(end - work->bytes);
        TKM_TRY(tkm_output_write(shard->trace, size, work->bytes, encoded, error));
        size += encoded;
    }
    return tkm_output_end(shard->trace, size, error);
}

tkm_status tkm_spans_write(const tkm_shard *shard, tkm_error *error) {
    span_encoding *work = malloc(sizeof *work);
    tkm_status status = work ? write_blocks(shard, work, error) : tkm_fail_memory(error);
    free(work);
    return status;
}

static uint64_t take_number(tkm_span_reader *self) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && self->offset < self->file.size; shift += 7) {
        uint8_t byte = (uint8_t)*tkm_paged(self->pager, self->file.data + self->offset++, 1);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return number;
    }
    self->is_damaged = true;
    return 0;
}

static uint64_t block_offset(const tkm_span_reader *self, uint64_t block) {
    return tkm_load64(tkm_paged(self->pager, self->file.data + index_offset(block), 8));
}

static void go_to_block(tkm_span_reader *self, uint64_t block) {
    self->next = block * BLOCK_SPANS;
    self->offset = block_offset(self, block);
    self->span = (tkm_stored_span){0};
}

tkm_span_reader tkm_span_reader_at(tkm_bytes file, tkm_pager *pager, uint64_t token) {
    tkm_span_reader self = {file, .offset = sizeof(spans_header), .is_damaged = true, pager};
    if (file.size < sizeof(spans_header)) return self;
    (void)tkm_paged(pager, file.data, sizeof(spans_header));
    spans_header header = header_of(tkm_load64(file.data + offsetof(spans_header, count)));
    if (memcmp(file.data, &header, sizeof header) != 0 ||
        index_offset(block_count(header.count)) > file.size)
        return self;
    self.is_damaged = false;
    self.count = header.count;
    uint64_t low = 0, high = block_count(self.count);
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        go_to_block(&self, middle);
        if (take_number(&self) / 2 <= token)
            low = middle;
        else
            high = middle;
    }
    if (self.count > 0) go_to_block(&self, low);
    return self;
}

bool tkm_span_reader_next(tkm_span_reader *self) {
    if (self->is_damaged || self->next == self->count) return false;
    bool begins_block = self->next % BLOCK_SPANS == 0;
    if (begins_block)
        self->is_damaged = self->offset != block_offset(self, self->next / BLOCK_SPANS);
    uint64_t code = take_number(self), start = code / 2 + (begins_block ? 0 : self->span.start);
    self->is_damaged |= self->next++ == 0 ? start != 0 : start <= self->span.start;
    self->span.start = start;
    if (code % 2) {
        self->is_damaged |= begins_block;
        self->span.record++;
    } else {
        self->span.input = take_number(self);
        self->span.record = take_number(self);
    }
    return !self->is_damaged;
}

bool tkm_spans_are_sound(tkm_bytes file, uint64_t tokens, uint64_t inputs) {
    tkm_span_reader reader = tkm_span_reader_at(file, NULL, 0);
    if (reader.next != 0 || (reader.count == 0) != (tokens == 0)) return false;
    while (tkm_span_reader_next(&reader))
        if (reader.span.start >= tokens || reader.span.input >= inputs) return false;
    return !reader.is_damaged && reader.offset == file.size;
}
