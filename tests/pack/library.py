"""The job interface of libtokenmill through ctypes, for what no flag of the command can say."""

import ctypes as c

from support import BUILD

TEXT, WORD, POINTER = c.c_char_p, c.c_uint64, c.c_void_p


def structure(**fields):
    return type("Structure", (c.Structure,), {"_fields_": list(fields.items())})


def fields(kind, names):
    return dict.fromkeys(names.split(), kind)


Input = structure(name=TEXT, kind=c.c_int, next=POINTER, context=POINTER)
Rule = structure(size=WORD, literal=TEXT, regex=TEXT, replacement=TEXT)
Source = structure(
    size=WORD,
    name=TEXT,
    corpus=POINTER,
    **fields(WORD, "expected_documents permute permutation_seed"),
)
Split = structure(
    size=WORD,
    name=TEXT,
    expected_documents=WORD,
    blend_tokens=WORD,
    shard_prefix=TEXT,
    first_shard=WORD,
)
Part = structure(size=WORD, split=TEXT, source=TEXT, slice=TEXT, weight=c.c_double)
Options = structure(
    size=WORD,
    packing=TEXT,
    length=WORD,
    **fields(TEXT, "format dtype document_tokens bos eos pad special_text on_error checksum"),
    shard_tokens=WORD,
    seed=WORD,
    shuffle=c.c_uint32,
    attention_mask=c.c_uint32,
    **fields(TEXT, "tokenizer_name tokenizer_revision tokenizer_subfolder"),
    **fields(WORD, "expected_vocabulary threads overwrite chunk_bytes checkpoint_bytes"),
)


class LibraryError(Exception):
    pass


def filled(kind, **values):
    encoded = {
        key: value.encode() if isinstance(value, str) else value for key, value in values.items()
    }
    return c.byref(kind(c.sizeof(kind), **encoded))


def run_job(output, sources, splits, rules=(), tokenizer="bytes", **options):
    """`sources` and `splits` map names to their structs' fields, with a `path` or `parts`."""
    library = c.CDLL(str(BUILD / "libtokenmill.so"))

    def call(name, *arguments):
        error = c.create_string_buffer(1024)
        if library[name](*arguments, error):
            raise LibraryError(error.value.decode())

    loaded, job, corpora = POINTER(), POINTER(), [POINTER() for _ in sources]
    try:
        call("tkm_tokenizer_load", str(tokenizer).encode(), None, c.byref(loaded))
        call("tkm_pack_new", loaded, filled(Options, **options), c.byref(job))
        for rule in rules:
            call("tkm_pack_add_rule", job, filled(Rule, **rule))
        for corpus, (name, source) in zip(corpora, sources.items(), strict=True):
            rest = dict(source)
            call(
                "tkm_corpus_open",
                c.byref(Input(bytes(rest.pop("path")))),
                WORD(1),
                None,
                c.byref(corpus),
            )
            call("tkm_pack_add_source", job, filled(Source, name=name, corpus=corpus, **rest))
        for name, split in splits.items():
            rest = dict(split)
            parts = rest.pop("parts")
            call("tkm_pack_add_split", job, filled(Split, name=name, **rest))
            for part in parts:
                call("tkm_pack_add_part", job, filled(Part, split=name, **part))
        call("tkm_pack_run", job, bytes(output), None)
    finally:
        library.tkm_pack_free(job)
        for corpus in corpora:
            library.tkm_corpus_free(corpus)
        library.tkm_tokenizer_free(loaded)
