"""datatrove's Megatron step. CORPUS TOKENIZER_JSON OUT. Prints the seconds after the imports."""

import sys
import time
from pathlib import Path

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.tokens import MegatronDocumentTokenizer

started = time.perf_counter()
corpus, tokenizer_json, output = sys.argv[1:]
steps = [
    JsonlReader(str(Path(corpus).parent), glob_pattern=Path(corpus).name, recursive=False),
    MegatronDocumentTokenizer(
        output, tokenizer_name_or_path=tokenizer_json, eos_token="<|endoftext|>"
    ),
]
# One file is one task; the tokenizer spreads each batch over the threads.
LocalPipelineExecutor(steps, logging_dir=f"{output}/logs").run()
print(time.perf_counter() - started)
