import shlex
import subprocess
from pathlib import Path

import pytest
from support import BUILD, ROOT
from text.stages import Stages


@pytest.fixture(scope="session")
def stages(tmp_path_factory):
    program = tmp_path_factory.mktemp("stages") / "run_stages"
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "jansson", "libpcre2-8", "libcrypto"], text=True
    )
    source = Path(__file__).with_name("run_stages.c")
    folders = [f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}"]
    subprocess.run(
        ["cc", *folders, source, BUILD / "libtokenmill.a", *shlex.split(flags), "-o", program],
        check=True,
    )
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Stages(process)
    assert process.returncode == 0
