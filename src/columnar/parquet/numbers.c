#include "columnar/parquet/numbers.h"

/* Gives the low 32 bits of each number. `packed` holds at least `count` of them. */
static void unpack(tkm_bytes packed, unsigned width, uint32_t *out, size_t count) {
    uint64_t mask = (UINT64_C(1) << TKM_MIN(width, 32U)) - 1;
    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        uint64_t word = 0;
        size_t byte = bit / 8;
        if (TKM_LIKELY(packed.size - byte >= sizeof word))
            word = tkm_load64(packed.data + byte);
        else
            memcpy(&word, packed.data + byte, packed.size - byte);
        out[i] = (uint32_t)((word >> bit % 8) & mask);
    }
}

/* Takes the room of `room` numbers, and unpacks the first `count`. Some writers leave out the
 * padding at the very end. */
static void read_packed(tkm_wire *wire, unsigned width, uint64_t room, uint32_t *out,
                        size_t count) {
    uint64_t needed = ((uint64_t)count * width + 7) / 8;
    uint64_t present = TKM_MIN(room * width / 8, wire->rest.size);
    tkm_bytes packed = tkm_wire_take(wire, TKM_MAX(needed, present));
    if (!wire->failed) unpack(packed, width, out, count);
}

void tkm_parquet_read_runs(tkm_wire *wire, unsigned width, uint32_t *out, size_t count) {
    if (width > 32) tkm_wire_fail(wire);
    while (count > 0 && !wire->failed) {
        uint64_t header = (uint32_t)tkm_wire_varint(wire);
        bool is_packed = header & 1;
        uint64_t length = is_packed ? (header >> 1) * 8 : header >> 1;
        size_t taken = TKM_MIN(length, count);
        if (is_packed) {
            read_packed(wire, width, length, out, taken);
        } else {
            uint32_t value = (uint32_t)tkm_wire_fixed(wire, (width + 7) / 8);
            for (size_t i = 0; i < taken; i++) out[i] = value;
        }
        out += taken;
        count -= taken;
    }
}

void tkm_parquet_read_deltas(tkm_wire *wire, uint32_t *out, size_t count) {
    uint64_t block_size = tkm_wire_varint(wire), miniblocks = tkm_wire_varint(wire);
    uint64_t total = tkm_wire_varint(wire);
    uint32_t value = (uint32_t)tkm_wire_zigzag(wire);
    uint64_t miniblock_size = miniblocks ? block_size / miniblocks : 0;
    if (total != count || miniblock_size == 0 || miniblock_size % 8 || block_size > UINT32_MAX)
        tkm_wire_fail(wire);
    if (wire->failed) return;
    out[0] = value;
    for (size_t done = 1; done < count && !wire->failed;) {
        uint32_t least = (uint32_t)tkm_wire_zigzag(wire);
        tkm_bytes widths = tkm_wire_take(wire, miniblocks);
        for (size_t k = 0; k < widths.size && done < count; k++) {
            unsigned width = (unsigned char)widths.data[k];
            size_t taken = TKM_MIN(miniblock_size, count - done);
            if (width > 64) tkm_wire_fail(wire);
            read_packed(wire, width, miniblock_size, out + done, taken);
            if (wire->failed) return;
            for (; taken > 0; taken--, done++) out[done] = value += least + out[done];
        }
    }
}
