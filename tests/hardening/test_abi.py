"""Programs built against a released version keep working: the interface only grows."""

import shutil
import subprocess

import pytest
from hardening.abi import INCLUDE, breaks, name_of, pinned_lines
from support import BUILD


def test_the_headers_keep_every_released_declaration():
    assert len(pinned_lines()) > 100
    assert breaks(pinned_lines()) == ""


def test_every_released_function_is_exported():
    command = ["nm", "--dynamic", "--defined-only", BUILD / "libtokenmill.so"]
    exported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    released = {name_of(line) for line in pinned_lines() if line.startswith("function")}
    assert released - set(exported) == set()


@pytest.mark.parametrize(
    ("header", "old", "new", "blamed"),
    [
        ("base", "TKM_API void tkm_free(", "TKM_API int tkm_new(void);\nvoid tkm_free(", None),
        ("base", "} tkm_status;", ", TKM_ERR_NEW = 99} tkm_status;", None),
        ("base", "tkm_free(void *memory)", "tkm_free(void *renamed)", None),
        ("pack", "} tkm_pack_options;", "size_t more; } tkm_pack_options;", None),
        ("pack", "} tkm_pack_result;", "size_t more; } tkm_pack_result;", None),
        ("base", "TKM_API void tkm_free(void *memory);", "", "tkm_free"),
        ("base", "tkm_free(void *memory)", "tkm_free(char *memory)", "tkm_free"),
        ("base", "(void *context, const char *message)", "(void *context)", "tkm_warning_fn"),
        ("base", "TKM_ERR_IO = 3", "TKM_ERR_IO = 30", "TKM_ERR_IO"),
        ("base", "TKM_NO_ID UINT32_MAX", "TKM_NO_ID 0", "TKM_NO_ID"),
        ("base", "message[1024]", "message[2048]", "tkm_error.message"),
        ("corpus", "} tkm_input;", "size_t more; } tkm_input;", "tkm_input changed size"),
        ("pack", "uint64_t seed;", "double seed;", "tkm_pack_options.seed"),
        ("pack", "*bos, *eos, *pad;", "*eos, *bos, *pad;", "tkm_pack_options.bos"),
        ("tensor", "TKM_TENSOR_U8,", "TKM_TENSOR_NEW, TKM_TENSOR_U8,", "TKM_TENSOR_U8"),
    ],
)
def test_additions_pass_and_changes_fail(header, old, new, blamed, tmp_path):
    include = shutil.copytree(INCLUDE, tmp_path / "include")
    path = include / f"tokenmill/{header}.h"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    complaints = breaks(pinned_lines(), include)
    assert blamed in complaints if blamed else complaints == ""
