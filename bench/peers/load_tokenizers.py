"""Prints the seconds that Tokenizer.from_file takes, imports left out: TOKENIZER_JSON."""

import sys
import time

from tokenizers import Tokenizer

start = time.perf_counter()
tokenizer = Tokenizer.from_file(sys.argv[1])
print(time.perf_counter() - start)
