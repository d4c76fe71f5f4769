"""Starts the `tokenmill` command, a native program that is installed inside the package."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # `hf` and `tokenmill-storage` came with the package, in a folder that may not be on the PATH.
    scripts = [os.path.dirname(os.path.abspath(path)) for path in (sys.argv[0], sys.executable)]
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), *scripts])
    program = os.path.join(os.path.dirname(__file__), "bin", "tokenmill")
    # Slurm's scripts call the command by this name, so their tasks get that PATH too.
    name = sys.argv[0] if os.access(sys.argv[0], os.X_OK) else program
    os.execv(program, [name, *sys.argv[1:]])


if __name__ == "__main__":
    main()
