"""The C interface to .pt files and recordings, called directly."""

import ctypes as c
import functools
import json

import torch
from support import BUILD

TYPES = {
    "BOOL": torch.bool,
    "U8": torch.uint8,
    "I8": torch.int8,
    "U16": torch.uint16,
    "I16": torch.int16,
    "U32": torch.uint32,
    "I32": torch.int32,
    "U64": torch.uint64,
    "I64": torch.int64,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "F32": torch.float32,
    "F64": torch.float64,
    "C64": torch.complex64,
    "C128": torch.complex128,
    "F8_E4M3": torch.float8_e4m3fn,
    "F8_E5M2": torch.float8_e5m2,
}
NONE, BOOL, INTEGER, REAL, STRING, BYTES, LIST, TUPLE, DICT, TENSOR = range(10)
STACK, STACK_SECOND, CONCATENATE, SUM = range(4)
Handle = c.c_void_p
OnWarning = c.CFUNCTYPE(None, Handle, c.c_char_p)


class Bytes(c.Structure):
    _fields_ = (("data", Handle), ("size", c.c_size_t))


class Buffer(c.Structure):
    _fields_ = (("data", Handle), ("size", c.c_size_t), ("capacity", c.c_size_t))


class Tensor(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("type", c.c_int),
        ("rank", c.c_size_t),
        ("shape", c.POINTER(c.c_uint64)),
        ("strides", c.POINTER(c.c_uint64)),
        ("data", Handle),
        ("size", c.c_size_t),
    )


class Options(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("image_token_id", c.c_uint32),
        ("video_token_id", c.c_uint32),
        ("position_layout", c.c_int),
        ("batches_suffice", c.c_uint32),
        ("warn", OnWarning),
        ("warn_context", Handle),
    )


class RefusedError(Exception):
    pass


@functools.cache
def library():
    return c.CDLL(BUILD / "libtokenmill.so")


def call(name, *arguments, returns=Handle):
    function = getattr(library(), f"tkm_{name}")
    function.restype = returns
    return function(*(c.c_size_t(a) if isinstance(a, int) else a for a in arguments))


def checked(name, *arguments, makes=Handle):
    out, error = makes(), c.create_string_buffer(1024)
    if call(name, *arguments, c.byref(out), error, returns=c.c_int) != 0:
        raise RefusedError(error.value.decode(errors="replace"))
    return out


def to_tensor(view):
    dtype = TYPES[call("tensor_type_name", view.type, returns=c.c_char_p).decode()]
    shape = view.shape[: view.rank]
    if view.size == 0:
        return torch.empty(shape, dtype=dtype)
    flat = torch.frombuffer(bytearray(c.string_at(view.data, view.size)), dtype=dtype)
    return flat.as_strided(shape, view.strides[: view.rank]) if view.strides else flat.view(shape)


def to_python(value):
    kind = call("value_kind_of", value, returns=c.c_int)
    indices = range(call("value_count", value, returns=c.c_size_t))
    items = [to_python(call("value_item", value, i)) for i in indices]
    if kind == DICT:
        return {to_python(call("value_key", value, i)): items[i] for i in indices}
    if kind == TENSOR:
        return to_tensor(call("value_tensor", value, returns=c.POINTER(Tensor)).contents)
    text = call("value_bytes", value, returns=Bytes)
    text = c.string_at(text.data, text.size)
    integer = call("value_integer", value, returns=c.c_int64)
    real = call("value_real", value, returns=c.c_double)
    string = text.decode(errors="surrogatepass") if kind == STRING else None
    return [None, bool(integer), integer, real, string, text, items, tuple(items)][kind]


def load(path):
    file = checked("torch_file_open", bytes(path))
    try:
        return to_python(call("torch_file_root", file))
    finally:
        call("torch_file_free", file)


class Replay:
    def __init__(self, path, **options):
        self.handle, self.warnings = None, []
        warn = OnWarning(lambda _, message: self.warnings.append(message.decode()))
        options = Options(struct_size=c.sizeof(Options), warn=warn, **options)
        self.handle = checked("replay_open", bytes(path), c.byref(options))

    def __del__(self):
        call("replay_free", self.handle)

    def sample(self, index):
        sample = checked("replay_sample", self.handle, index)
        fields = to_python(call("sample_fields", sample))
        call("sample_free", sample)
        return fields

    def samples(self):
        count = call("replay_sample_count", self.handle, returns=c.c_uint64)
        return [self.sample(index) for index in range(count)]

    def batch(self, step, rank=0):
        return to_python(checked("replay_batch", self.handle, step, rank))

    def describe(self):
        text = checked("replay_describe", self.handle, makes=Buffer)
        summary = json.loads(c.string_at(text.data, text.size))
        call("buffer_free", c.byref(text))
        return summary

    def collate(self, samples):
        joins = {
            STACK: torch.stack,
            STACK_SECOND: functools.partial(torch.stack, dim=1),
            CONCATENATE: torch.cat,
            SUM: sum,
        }
        batch = {}
        for key in {key for sample in samples for key in sample}:
            values = [sample[key] for sample in samples if key in sample]
            about = (key.encode(), getattr(values[0], "ndim", 0), len(samples))
            batch[key] = joins[call("replay_collation", self.handle, *about, returns=c.c_int)](
                values
            )
        return batch
