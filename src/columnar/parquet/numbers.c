#include "columnar/parquet/numbers.h"

/* The number of `width` bits, up to 64, that begins at `bit`. */
static inline uint64_t unpack(tkm_bytes packed, size_t bit, unsigned width) {
    uint64_t word = 0;
    size_t byte = bit / 8;
    if (TKM_LIKELY(packed.size - byte >= sizeof word))
        word = tkm_load64(packed.data + byte);
    else
        memcpy(&word, packed.data + byte, packed.size - byte);
    word >>= bit % 8;
    if (TKM_UNLIKELY(bit % 8 + width > 64))
        word |= (uint64_t)(uint8_t)packed.data[byte + 8] << (64 - bit % 8);
    return width < 64 ? word & ((UINT64_C(1) << width) - 1) : word;
}

/* Takes the bytes of `room` numbers, of which `count` are needed. Some writers leave out the
 * padding at the very end. */
static tkm_bytes take_packed(tkm_wire *wire, unsigned width, uint64_t room, size_t count) {
    uint64_t needed = ((uint64_t)count * width + 7) / 8;
    uint64_t present = TKM_MIN(room * width / 8, wire->rest.size);
    return tkm_wire_take(wire, TKM_MAX(needed, present));
}

void tkm_parquet_read_runs(tkm_wire *wire, unsigned width, uint32_t *out, size_t count) {
    if (width > 32) tkm_wire_fail(wire);
    while (count > 0 && !wire->failed) {
        uint64_t header = (uint32_t)tkm_wire_varint(wire);
        bool is_packed = header & 1;
        uint64_t length = is_packed ? (header >> 1) * 8 : header >> 1;
        size_t taken = TKM_MIN(length, count);
        if (is_packed) {
            tkm_bytes packed = take_packed(wire, width, length, taken);
            if (wire->failed) return;
            for (size_t i = 0; i < taken; i++) out[i] = (uint32_t)unpack(packed, i * width, width);
        } else {
            uint32_t value = (uint32_t)tkm_wire_fixed(wire, (width + 7) / 8);
            for (size_t i = 0; i < taken; i++) out[i] = value;
        }
        out += taken;
        count -= taken;
    }
}

void tkm_parquet_read_deltas(tkm_wire *wire, void *out, size_t size, size_t count) {
    uint64_t block_size = tkm_wire_varint(wire), miniblocks = tkm_wire_varint(wire);
    uint64_t total = tkm_wire_varint(wire);
    uint64_t value = (uint64_t)tkm_wire_zigzag(wire);
    uint64_t miniblock_size = miniblocks ? block_size / miniblocks : 0;
    if (total != count || miniblock_size == 0 || miniblock_size % 8 || block_size > UINT32_MAX)
        tkm_wire_fail(wire);
    if (wire->failed) return;
    memcpy(out, &value, size);
    for (size_t done = 1; done < count && !wire->failed;) {
        uint64_t least = (uint64_t)tkm_wire_zigzag(wire);
        tkm_bytes widths = tkm_wire_take(wire, miniblocks);
        for (size_t k = 0; k < widths.size && done < count; k++) {
            unsigned width = (unsigned char)widths.data[k];
            size_t taken = TKM_MIN(miniblock_size, count - done);
            if (width > 64) tkm_wire_fail(wire);
            tkm_bytes packed = take_packed(wire, width, miniblock_size, taken);
            if (wire->failed) return;
            for (size_t i = 0; i < taken; i++, done++) {
                value += least + unpack(packed, i * width, width);
                memcpy((char *)out + done * size, &value, size == 4 ? 4 : 8);
            }
        }
    }
}
