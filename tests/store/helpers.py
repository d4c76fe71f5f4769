"""Making model files, and reading them through the library's public functions."""

import ctypes as c
import functools
import json
import struct

from support import BUILD, run_tokenmill

TINY_TOKENIZER = json.dumps(
    {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {"[UNK]": 0, "red": 1, "fox": 2},
        },
    }
).encode()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        is_raw = isinstance(content, bytes)
        (folder / name).write_bytes(content if is_raw else json.dumps(content).encode())
    return folder


def read_files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def raw_safetensors(header, data=b""):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def record(shape, begin, end, dtype="U8"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def one_tensor(name="w", data=b"1234"):
    return raw_safetensors({name: record([len(data)], 0, len(data))}, data)


def inspect(*arguments, **options):
    return json.loads(run_tokenmill("inspect", "--json", *arguments, **options).stdout)


def encode(text, *source):
    line = json.dumps({"text": text})
    return json.loads(run_tokenmill("encode", "--jsonl", "-t", *source, input=line).stdout)["ids"]


def structure(**fields):
    return type("Structure", (c.Structure,), {"_fields_": list(fields.items())})


Tensor = structure(
    name=c.c_char_p,
    type=c.c_int,
    rank=c.c_size_t,
    shape=c.POINTER(c.c_uint64),
    strides=c.c_void_p,
    data=c.c_void_p,
    size=c.c_size_t,
    encoding=c.c_char_p,
)
Buffer = structure(data=c.c_void_p, size=c.c_size_t, capacity=c.c_size_t)
StoreOptions = structure(
    struct_size=c.c_size_t, subfolder=c.c_char_p, revision=c.c_char_p, cache_dir=c.c_char_p
)
WeightsOptions = structure(struct_size=c.c_size_t, variant=c.c_char_p, adapter=c.c_size_t)


class Refusal(Exception):
    pass


@functools.cache
def library():
    loaded = c.CDLL(str(BUILD / "libtokenmill.so"))
    loaded.tkm_weights_at.restype = c.POINTER(Tensor)
    loaded.tkm_tensor_type_name.restype = c.c_char_p
    return loaded


def call(name, *arguments):
    error = c.create_string_buffer(1024)
    if getattr(library(), name)(*arguments, error) != 0:
        raise Refusal(error.value.decode())


def open_store(source, subfolder="", cache_dir=""):
    store = c.c_void_p()
    options = StoreOptions(
        c.sizeof(StoreOptions), subfolder.encode(), None, str(cache_dir).encode()
    )
    call("tkm_store_open", str(source).encode(), c.byref(options), c.byref(store))
    return store


def read_tensors(source, variant="", adapter=False, **where):
    """Maps each name to (dtype, shape, bytes)."""
    store, weights = open_store(source, **where), c.c_void_p()
    options = WeightsOptions(c.sizeof(WeightsOptions), variant.encode(), adapter)
    try:
        call("tkm_weights_open", store, c.byref(options), c.byref(weights))
    finally:
        library().tkm_store_free(store)
    tensors = {}
    while pointer := library().tkm_weights_at(weights, c.c_size_t(len(tensors))):
        view = pointer.contents
        dtype = view.encoding or library().tkm_tensor_type_name(view.type)
        content = c.string_at(view.data, view.size)
        tensors[view.name.decode()] = dtype.decode(), view.shape[: view.rank], content
    library().tkm_weights_free(weights)
    return tensors


def read_config(source, kind="model", **where):
    store, text = open_store(source, **where), Buffer()
    try:
        call(
            "tkm_model_config", store, ["model", "generation", "adapter"].index(kind), c.byref(text)
        )
        return json.loads(c.string_at(text.data, text.size))
    finally:
        library().tkm_buffer_free(c.byref(text))
        library().tkm_store_free(store)


def reference_tensors(*paths):
    """read_tensors() by the safetensors package."""
    from safetensors import deserialize

    return {
        name: (view["dtype"], view["shape"], bytes(view["data"]))
        for path in paths
        for name, view in deserialize(path.read_bytes())
    }
