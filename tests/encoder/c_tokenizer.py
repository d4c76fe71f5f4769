"""The C interface of a tokenizer, through ctypes."""

import ctypes as c
import functools
import json

from support import BUILD

NO_TEMPLATE, SPECIAL_AS_TEXT, SPECIAL_AS_TOKEN, CONTINUES = 1, 2, 4, 8
SKIP_SPECIAL, CLEAN_UP, NO_CLEAN_UP = 1, 2, 4
COLUMNS = {
    "type_ids": 1,
    "attention_mask": 2,
    "special_mask": 4,
    "sequence_ids": 8,
    "word_ids": 16,
}
BYTE_OFFSETS, CHAR_OFFSETS, OVERFLOW = 32, 64, 128
TOKEN_FLAGS = {"special": 1, "normalized": 2, "single_word": 4, "lstrip": 8, "rstrip": 16}


def structure(**fields):
    return type("Structure", (c.Structure,), {"_fields_": list(fields.items())})


size, pointer, u32 = c.c_size_t, c.POINTER, c.c_uint32
Bytes = structure(data=pointer(c.c_char), size=size)
Buffer = structure(data=pointer(c.c_char), size=size, capacity=size)
Ids = structure(data=pointer(u32), size=size, capacity=size)
Texts = structure(texts=pointer(Bytes), word_starts=pointer(size))
AddedToken = structure(content=Bytes, id=u32, flags=u32)
LoadOptions = structure(struct_size=size, flags=size)
Options = structure(
    struct_size=size,
    flags=u32,
    want=u32,
    **dict.fromkeys(["threads", "max_length", "stride", "pad_multiple"], size),
    **dict.fromkeys(["truncation", "truncation_side", "padding", "padding_side"], c.c_int),
)
Encoding = structure(
    rows=size,
    size=size,
    row_offsets=pointer(c.c_uint64),
    row_inputs=pointer(c.c_uint64),
    ids=pointer(u32),
    type_ids=pointer(u32),
    attention_mask=pointer(c.c_uint8),
    special_mask=pointer(c.c_uint8),
    sequence_ids=pointer(c.c_int8),
    word_ids=pointer(c.c_int32),
    offsets=pointer(c.c_uint64),
)


class LibraryError(Exception):
    pass


@functools.cache
def library():
    loaded = c.CDLL(str(BUILD / "libtokenmill.so"))
    loaded.tkm_tokenizer_find_cut.restype = size
    loaded.tkm_tokenizer_id_to_token.restype = Bytes
    return loaded


def call(name, *arguments):
    error = c.create_string_buffer(1024)
    if getattr(library(), name)(*arguments, error):
        raise LibraryError(error.value.decode(errors="replace"))


def as_bytes(text):
    data = text.encode() if isinstance(text, str) else text
    return Bytes(c.create_string_buffer(data), len(data))


def array(kind, items):
    return (kind * len(items))(*items)


def call_for_text(name, *arguments):
    buffer = Buffer()
    call(name, *arguments, c.byref(buffer))
    text = buffer.data[: buffer.size].decode() if buffer.size else ""
    library().tkm_buffer_free(c.byref(buffer))
    return text


def as_texts(inputs):
    if all(isinstance(item, (str, bytes)) for item in inputs):
        return c.pointer(Texts(array(Bytes, [as_bytes(text) for text in inputs])))
    starts = [sum(map(len, inputs[:i])) for i in range(len(inputs) + 1)]
    words = [as_bytes(word) for item in inputs for word in item]
    return c.pointer(Texts(array(Bytes, words), array(size, starts)))


def read_row(encoding, row):
    begin, end = encoding.row_offsets[row : row + 2]
    found = {"input": encoding.row_inputs[row]}
    for name in ["ids", *COLUMNS]:
        if getattr(encoding, name):
            found[name] = getattr(encoding, name)[begin:end]
    if encoding.offsets:
        flat = encoding.offsets[2 * begin : 2 * end]
        found["offsets"] = list(zip(flat[::2], flat[1::2], strict=True))
    return found


class CTokenizer:
    def __init__(self, source, as_written=False):
        self.handle = c.c_void_p()
        self.free = library().tkm_tokenizer_free
        options = LoadOptions(c.sizeof(LoadOptions), as_written)
        call("tkm_tokenizer_load", str(source).encode(), c.byref(options), c.byref(self.handle))

    def __del__(self):
        self.free(self.handle)

    def describe(self):
        return json.loads(call_for_text("tkm_tokenizer_describe", self.handle))

    def configure(self, **settings):
        call("tkm_tokenizer_configure", self.handle, as_bytes(json.dumps(settings)))

    def add_tokens(self, tokens):
        """Takes AddedToken objects of the reference."""
        items = [
            AddedToken(
                as_bytes(token.content),
                flags=sum(bit for name, bit in TOKEN_FLAGS.items() if getattr(token, name)),
            )
            for token in tokens
        ]
        changed = size()
        arguments = array(AddedToken, items), size(len(items)), c.byref(changed)
        call("tkm_tokenizer_add_tokens", self.handle, *arguments)
        return changed.value

    def id_to_token(self, token_id):
        token = library().tkm_tokenizer_id_to_token(self.handle, token_id)
        return token.data[: token.size].decode() if token.data else None

    def encode(self, text, flags=0):
        ids = Ids()
        call("tkm_tokenizer_encode", self.handle, as_bytes(text), flags, c.byref(ids))
        found = ids.data[: ids.size] if ids.size else []
        library().tkm_ids_free(c.byref(ids))
        return found

    def find_cut(self, window, start):
        return library().tkm_tokenizer_find_cut(self.handle, as_bytes(window), size(start))

    def encode_batch(self, first, second=None, **options):
        result = pointer(Encoding)()
        call(
            "tkm_tokenizer_encode_batch",
            self.handle,
            as_texts(first),
            None if second is None else as_texts(second),
            size(len(first)),
            c.byref(Options(c.sizeof(Options), **options)),
            c.byref(result),
        )
        rows = [read_row(result.contents, row) for row in range(result.contents.rows)]
        library().tkm_encoding_free(result)
        return rows

    def decode(self, ids, flags=0):
        arguments = array(u32, ids), size(len(ids)), flags
        return call_for_text("tkm_tokenizer_decode", self.handle, *arguments)

    def join_tokens(self, tokens):
        arguments = array(Bytes, [as_bytes(token) for token in tokens]), size(len(tokens))
        return call_for_text("tkm_tokenizer_join_tokens", self.handle, *arguments)

    def stream(self, ids, flags=0, prompt=()):
        """The piece that each id gives, and then what was held back."""
        stream = c.c_void_p()
        arguments = array(u32, prompt), size(len(prompt)), flags, c.byref(stream)
        call("tkm_decode_stream_create", self.handle, *arguments)
        pieces = [
            call_for_text("tkm_decode_stream_push", stream, array(u32, [token_id]), size(1))
            for token_id in ids
        ]
        pieces.append(call_for_text("tkm_decode_stream_finish", stream))
        library().tkm_decode_stream_free(stream)
        return pieces
