/* The pickle machine: a stack, marks on it, and a memo of values that are used again. */
#include <stdlib.h>

#include "store/pickle_objects.h"

/* The names are those of Python's pickletools. */
enum opcode {
    MARK = '(',
    EMPTY_TUPLE = ')',
    STOP = '.',
    POP = '0',
    POP_MARK = '1',
    BINBYTES = 'B',
    SHORT_BINBYTES = 'C',
    BINFLOAT = 'G',
    BININT = 'J',
    BININT1 = 'K',
    BININT2 = 'M',
    NONE = 'N',
    BINPERSID = 'Q',
    REDUCE = 'R',
    BINSTRING = 'T',
    SHORT_BINSTRING = 'U',
    BINUNICODE = 'X',
    EMPTY_LIST = ']',
    APPEND = 'a',
    BUILD = 'b',
    GLOBAL = 'c',
    APPENDS = 'e',
    BINGET = 'h',
    LONG_BINGET = 'j',
    BINPUT = 'q',
    LONG_BINPUT = 'r',
    SETITEM = 's',
    TUPLE = 't',
    SETITEMS = 'u',
    EMPTY_DICT = '}',
    PROTO = 0x80,
    NEWOBJ = 0x81,
    TUPLE1 = 0x85,
    TUPLE2 = 0x86,
    TUPLE3 = 0x87,
    NEWTRUE = 0x88,
    NEWFALSE = 0x89,
    LONG1 = 0x8a,
    LONG4 = 0x8b,
    SHORT_BINUNICODE = 0x8c,
    BINUNICODE8 = 0x8d,
    BINBYTES8 = 0x8e,
    EMPTY_SET = 0x8f,
    ADDITEMS = 0x90,
    FROZENSET = 0x91,
    NEWOBJ_EX = 0x92,
    STACK_GLOBAL = 0x93,
    MEMOIZE = 0x94,
    FRAME = 0x95,
    BYTEARRAY8 = 0x96
};

/* The bytes of the little-endian number that follows each opcode. */
static const uint8_t argument_size[256] = {
    [PROTO] = 1,    [BININT1] = 1,        [BINGET] = 1,           [BINPUT] = 1,
    [LONG1] = 1,    [SHORT_BINBYTES] = 1, [SHORT_BINUNICODE] = 1, [SHORT_BINSTRING] = 1,
    [BININT2] = 2,  [BININT] = 4,         [LONG_BINGET] = 4,      [LONG_BINPUT] = 4,
    [LONG4] = 4,    [BINBYTES] = 4,       [BINUNICODE] = 4,       [BINSTRING] = 4,
    [BINFLOAT] = 8, [BINUNICODE8] = 8,    [BINBYTES8] = 8,        [BYTEARRAY8] = 8,
    [FRAME] = 8,
};

typedef struct machine {
    tkm_pickle *pickle;
    tkm_bytes input;
    TKM_ARRAY(tkm_value) stack, memo;
    TKM_ARRAY(size_t) marks;
    tkm_error *error;
} machine;

static tkm_status damaged(const machine *m, const char *cause) {
    return tkm_fail(m->error, TKM_ERR_FORMAT, "byte %zu of the pickle: %s", m->pickle->size, cause);
}

static tkm_status take(machine *m, uint64_t size, tkm_bytes *out) {
    size_t at = m->pickle->size;
    *out = tkm_bytes_slice(m->input, at, at + TKM_MIN(size, m->input.size - at));
    m->pickle->size += out->size;
    if (out->size == size) return TKM_OK;
    return damaged(m, "it ends early; the file is truncated, so copy or record it again");
}

static tkm_status take_line(machine *m, tkm_bytes *out) {
    const char *at = m->input.data + m->pickle->size;
    const char *end = memchr(at, '\n', m->input.size - m->pickle->size);
    TKM_TRY(take(m, end ? (uint64_t)(end - at) + 1 : UINT64_MAX, out));
    out->size--;
    return TKM_OK;
}

static tkm_status push(machine *m, tkm_value value) {
    return TKM_PUSH(&m->stack, m->error, value);
}

/* Points at the top `count` values, which must lie above the last mark. */
static tkm_status peek(machine *m, size_t count, tkm_value **top) {
    size_t floor = m->marks.size ? m->marks.data[m->marks.size - 1] : 0;
    if (m->stack.size - floor < count) return damaged(m, "a value is missing; the file is damaged");
    *top = m->stack.data + m->stack.size - count;
    return TKM_OK;
}

/* The values stay readable until the next push. */
static tkm_status pop(machine *m, size_t count, tkm_value **popped) {
    TKM_TRY(peek(m, count, popped));
    m->stack.size -= count;
    return TKM_OK;
}

static tkm_status push_text(machine *m, int kind, uint64_t size) {
    tkm_bytes text;
    TKM_TRY(take(m, size, &text));
    if (size > UINT32_MAX)
        return push(m, tkm_pickle_refuse(m->pickle, TKM_ERR_LIMIT, "a string is over 4 GiB"));
    return push(m, (tkm_value){kind, (uint32_t)size, .text = text.data});
}

static tkm_status push_long(machine *m, uint64_t size) {
    tkm_bytes digits;
    TKM_TRY(take(m, size, &digits));
    int64_t integer = size > 0 && (digits.data[size - 1] & 0x80) ? -1 : 0;
    if (size > sizeof integer)
        return push(m,
                    tkm_pickle_refuse(m->pickle, TKM_ERR_LIMIT,
                                      "an integer does not fit in 64 bits; save it as a string"));
    memcpy(&integer, digits.data, size);
    return push(m, (tkm_value){TKM_VALUE_INTEGER, .integer = integer});
}

static tkm_status push_real(machine *m, uint64_t big_endian) {
    uint64_t bits = __builtin_bswap64(big_endian);
    tkm_value value = {TKM_VALUE_REAL};
    memcpy(&value.real, &bits, sizeof bits);
    return push(m, value);
}

static tkm_status push_container(machine *m, int kind) {
    tkm_value value;
    TKM_TRY(tkm_pickle_container(m->pickle, kind, &value, m->error));
    return push(m, value);
}

static tkm_status push_set(machine *m) {
    tkm_bytes module = tkm_bytes_of("builtins");
    return push(m, tkm_pickle_refuse_class(m->pickle, module, tkm_bytes_of("set")));
}

static tkm_status make_tuple(machine *m, size_t count) {
    tkm_value *items;
    TKM_TRY(pop(m, count, &items));
    if (count > UINT32_MAX) return damaged(m, "a tuple has over 2^32 items");
    tkm_value *copy = tkm_arena_alloc(m->pickle->arena, count, sizeof *copy);
    if (!copy) return tkm_fail_memory(m->error);
    memcpy(copy, items, count * sizeof *copy);
    return push(m, (tkm_value){TKM_VALUE_TUPLE, (uint32_t)count, .items = copy});
}

/* Moves the top `count` values into the list or dict beneath them. */
static tkm_status add_items(machine *m, int kind, size_t count) {
    tkm_value *target;
    TKM_TRY(peek(m, count + 1, &target));
    m->stack.size -= count;
    if (target->kind == TKM_VALUE_REFUSED) return TKM_OK;
    if (target->kind != kind || (kind == TKM_VALUE_DICT && count % 2 != 0))
        return damaged(m,
                       "items are added to something that cannot take them; the file is damaged");
    return tkm_pickle_extend(m->pickle, target->container, target + 1, count, m->error);
}

static tkm_status close_mark(machine *m, enum opcode opcode) {
    if (m->marks.size == 0) return damaged(m, "a mark is missing; the file is damaged");
    size_t count = m->stack.size - m->marks.data[--m->marks.size];
    switch (opcode) {
    case TUPLE: return make_tuple(m, count);
    case APPENDS: return add_items(m, TKM_VALUE_LIST, count);
    case SETITEMS: return add_items(m, TKM_VALUE_DICT, count);
    default: m->stack.size -= count; return opcode == FROZENSET ? push_set(m) : TKM_OK;
    }
}

static tkm_status remember(machine *m, uint64_t index) {
    tkm_value *top;
    TKM_TRY(peek(m, 1, &top));
    /* Picklers count upwards, so a larger index could only be a way to ask for memory. */
    if (index > m->pickle->size) return damaged(m, "a memo index is wrong; the file is damaged");
    while (m->memo.size <= index) TKM_TRY(TKM_PUSH(&m->memo, m->error, (tkm_value){0}));
    m->memo.data[index] = *top;
    return TKM_OK;
}

static tkm_status recall(machine *m, uint64_t index) {
    if (index >= m->memo.size) return damaged(m, "a memo index is wrong; the file is damaged");
    return push(m, m->memo.data[index]);
}

static tkm_status push_global(machine *m) {
    tkm_bytes module;
    tkm_bytes name;
    TKM_TRY(take_line(m, &module));
    TKM_TRY(take_line(m, &name));
    return push(m, tkm_pickle_global(m->pickle, module, name));
}

/* Replaces the top `count` values by the object that `opcode` makes of them. */
static tkm_status make_object(machine *m, enum opcode opcode, size_t count) {
    tkm_value *top;
    TKM_TRY(peek(m, count, &top));
    m->stack.size -= count - 1;
    switch (opcode) {
    case BINPERSID: return tkm_pickle_storage(m->pickle, top[0], top, m->error);
    case BUILD: *top = tkm_pickle_build(m->pickle, top[0], top[1]); return TKM_OK;
    case STACK_GLOBAL:
        *top = tkm_pickle_global(m->pickle, tkm_value_bytes(&top[0]), tkm_value_bytes(&top[1]));
        return TKM_OK;
    default: return tkm_pickle_call(m->pickle, top[0], top[1], top, m->error);
    }
}

static tkm_status execute(machine *m, enum opcode opcode, uint64_t argument) {
    tkm_value *unused;
    switch (opcode) {
    case PROTO: return argument <= 5 ? TKM_OK : damaged(m, "its protocol is newer than 5");
    case FRAME: return TKM_OK;
    case NONE: return push(m, (tkm_value){TKM_VALUE_NONE});
    case NEWTRUE:
    case NEWFALSE: return push(m, (tkm_value){TKM_VALUE_BOOL, .integer = opcode == NEWTRUE});
    case BININT:
    case BININT1:
    case BININT2: return push(m, (tkm_value){TKM_VALUE_INTEGER, .integer = (int32_t)argument});
    case LONG1:
    case LONG4: return push_long(m, argument);
    case BINFLOAT: return push_real(m, argument);
    case BINSTRING:
    case SHORT_BINSTRING:
    case BINUNICODE:
    case BINUNICODE8:
    case SHORT_BINUNICODE: return push_text(m, TKM_VALUE_STRING, argument);
    case BINBYTES:
    case BINBYTES8:
    case BYTEARRAY8:
    case SHORT_BINBYTES: return push_text(m, TKM_VALUE_BYTES, argument);
    case EMPTY_LIST: return push_container(m, TKM_VALUE_LIST);
    case EMPTY_DICT: return push_container(m, TKM_VALUE_DICT);
    case EMPTY_SET: return push_set(m);
    case EMPTY_TUPLE: return push(m, (tkm_value){TKM_VALUE_TUPLE});
    case TUPLE1:
    case TUPLE2:
    case TUPLE3: return make_tuple(m, (size_t)opcode - TUPLE1 + 1);
    case APPEND: return add_items(m, TKM_VALUE_LIST, 1);
    case SETITEM: return add_items(m, TKM_VALUE_DICT, 2);
    case MARK: return TKM_PUSH(&m->marks, m->error, m->stack.size);
    case TUPLE:
    case APPENDS:
    case SETITEMS:
    case ADDITEMS:
    case FROZENSET:
    case POP_MARK: return close_mark(m, opcode);
    case POP: return pop(m, 1, &unused);
    case BINPUT:
    case LONG_BINPUT: return remember(m, argument);
    case MEMOIZE: return remember(m, m->memo.size);
    case BINGET:
    case LONG_BINGET: return recall(m, argument);
    case GLOBAL: return push_global(m);
    case BINPERSID: return make_object(m, opcode, 1);
    case STACK_GLOBAL:
    case REDUCE:
    case NEWOBJ:
    case BUILD: return make_object(m, opcode, 2);
    case NEWOBJ_EX: return make_object(m, opcode, 3);
    default: return damaged(m, "an opcode is not one that torch.save writes in protocols 2 to 5");
    }
}

static tkm_status run(machine *m) {
    TKM_TRY(TKM_RESERVE(&m->stack, 64, m->error));
    for (;;) {
        tkm_bytes bytes;
        TKM_TRY(take(m, 1, &bytes));
        enum opcode opcode = (unsigned char)bytes.data[0];
        if (opcode == STOP) break;
        uint64_t argument = 0;
        TKM_TRY(take(m, argument_size[opcode], &bytes));
        memcpy(&argument, bytes.data, bytes.size);
        TKM_TRY(execute(m, opcode, argument));
    }
    tkm_value *root;
    TKM_TRY(pop(m, 1, &root));
    m->pickle->root = *root;
    return TKM_OK;
}

tkm_status tkm_pickle_read(tkm_pickle *pickle, tkm_bytes input, tkm_error *error) {
    machine m = {pickle, input, .error = error};
    tkm_status status = run(&m);
    free(m.stack.data);
    free(m.memo.data);
    free(m.marks.data);
    return status;
}

void tkm_pickle_free(tkm_pickle *pickle) {
    free(pickle->storages.data);
    *pickle = (tkm_pickle){pickle->arena};
}
