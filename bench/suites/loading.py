"""Loading: our whole process, encoding one word, beside Tokenizer.from_file alone"""

from bench.measure import measure, print_header, print_row
from bench.setting import TOKENMILL, Setting, peer_command


def run(setting: Setting) -> None:
    word = setting.scratch / "word.txt"
    word.write_text("mill")
    print_header("tokenizer", "tokenmill ms", "from_file ms", "share")
    for name in ("gpt2", "llama3", "gemma3"):
        folder = setting.tokenizer(name)
        ours = measure(setting, [TOKENMILL, "encode", "-t", folder, word]).seconds
        command = peer_command("load_tokenizers", folder / "tokenizer.json")
        peer = float(measure(setting, command).stdout)
        print_row(name, f"{ours * 1e3:.0f}", f"{peer * 1e3:.0f}", f"{ours / peer:.2f}")
