#include "tokenizer/load/piece_proto.h"

enum { VARINT = 0, FIXED64 = 1, SIZED = 2, FIXED32 = 5 };

#define TAG(number, wire_type) ((number) << 3 | (wire_type))

typedef struct field {
    uint64_t tag, number; /* `number` for a varint, `bytes` for the others. */
    tkm_bytes bytes;
} field;

typedef struct reader {
    tkm_bytes file;
    tkm_piece_proto *proto;
    bool has_trainer, has_normalizer;
    tkm_error *error;
} reader;

static bool take_varint(tkm_bytes *rest, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; shift < 64 && rest->size > 0; shift += 7) {
        unsigned char byte = (unsigned char)rest->data[0];
        *rest = tkm_bytes_slice(*rest, 1, rest->size);
        *value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return true;
    }
    return false;
}

static bool take_field(tkm_bytes *rest, field *out) {
    if (!take_varint(rest, &out->tag)) return false;
    uint64_t size;
    switch (out->tag & 7) {
    case VARINT: return take_varint(rest, &out->number);
    case FIXED64: size = 8; break;
    case FIXED32: size = 4; break;
    case SIZED:
        if (!take_varint(rest, &size)) return false;
        break;
    default: return false;
    }
    if (size > rest->size) return false;
    out->bytes = tkm_bytes_slice(*rest, 0, size);
    *rest = tkm_bytes_slice(*rest, size, rest->size);
    return true;
}

static tkm_status read_message(reader *in, tkm_bytes message, tkm_status (*read)(reader *, field)) {
    while (message.size > 0) {
        size_t offset = (size_t)(message.data - in->file.data);
        field next = {0};
        if (!take_field(&message, &next))
            return tkm_fail(
                in->error, TKM_ERR_FORMAT,
                "byte %zu: the SentencePiece model is cut short or damaged; fetch it again",
                offset);
        TKM_TRY(read(in, next));
    }
    return TKM_OK;
}

static tkm_status read_piece_field(reader *in, field next) {
    tkm_scored_piece *piece = &in->proto->pieces.data[in->proto->pieces.size - 1];
    if (next.tag == TAG(1, SIZED)) piece->spelling = next.bytes;
    if (next.tag == TAG(2, FIXED32) && next.bytes.data)
        memcpy(&piece->score, next.bytes.data, sizeof piece->score);
    if (next.tag == TAG(3, VARINT)) piece->type = (int32_t)next.number;
    return TKM_OK;
}

static tkm_status read_trainer_field(reader *in, field next) {
    tkm_piece_proto *proto = in->proto;
    int32_t number = (int32_t)next.number;
    switch (next.tag) {
    case TAG(3, VARINT): proto->model_type = number; break;
    case TAG(24, VARINT): proto->space_is_suffix = number; break;
    case TAG(35, VARINT): proto->byte_fallback = number; break;
    case TAG(40, VARINT): proto->unk_id = number; break;
    case TAG(41, VARINT): proto->bos_id = number; break;
    case TAG(42, VARINT): proto->eos_id = number; break;
    case TAG(43, VARINT): proto->pad_id = number; break;
    default: break;
    }
    return TKM_OK;
}

static tkm_status read_normalizer_field(reader *in, field next) {
    if (next.tag == TAG(2, SIZED)) in->proto->charsmap = next.bytes;
    if (next.tag == TAG(3, VARINT)) in->proto->add_dummy_prefix = next.number;
    if (next.tag == TAG(4, VARINT)) in->proto->remove_extra_spaces = next.number;
    if (next.tag == TAG(5, VARINT)) in->proto->escape_spaces = next.number;
    return TKM_OK;
}

static tkm_status read_model_field(reader *in, field next) {
    switch (next.tag) {
    case TAG(1, SIZED):
        TKM_TRY(TKM_PUSH(&in->proto->pieces, in->error, (tkm_scored_piece){{"", 0}, .type = 1}));
        return read_message(in, next.bytes, read_piece_field);
    case TAG(2, SIZED):
        in->has_trainer = true;
        return read_message(in, next.bytes, read_trainer_field);
    case TAG(3, SIZED):
        in->has_normalizer = true;
        return read_message(in, next.bytes, read_normalizer_field);
    default: return TKM_OK;
    }
}

tkm_status tkm_piece_proto_read(tkm_bytes file, tkm_piece_proto *out, tkm_error *error) {
    *out = (tkm_piece_proto){.model_type = TKM_PROTO_UNIGRAM,
                             .bos_id = 1,
                             .eos_id = 2,
                             .pad_id = -1,
                             .add_dummy_prefix = true,
                             .remove_extra_spaces = true,
                             .escape_spaces = true};
    reader in = {file, out, .error = error};
    TKM_TRY(read_message(&in, file, read_model_field));
    /* They follow the pieces, so a file that was cut between two fields lacks them. */
    if (in.has_trainer && in.has_normalizer) return TKM_OK;
    return tkm_fail(
        error, TKM_ERR_FORMAT,
        "the SentencePiece model is cut short: no settings follow its pieces; fetch it again");
}
