"""Prints datatrove's verdict on each page of a JSONL file, by each filter alone."""

import json
import sys

from datatrove.data import Document
from datatrove.pipeline import filters

FILTERS = {
    "gopher-repetition": filters.GopherRepetitionFilter(),
    "gopher-quality": filters.GopherQualityFilter(),
    "fineweb": filters.FineWebQualityFilter(),
    "c4": filters.C4QualityFilter(),
}

with open(sys.argv[1], "rb") as pages:
    for line in pages:
        verdicts = {}
        for name, step in FILTERS.items():
            document = Document(json.loads(line)["text"], "")
            verdict = step.filter(document)
            verdicts[name] = ["kept", document.text] if verdict is True else ["removed", verdict[1]]
        print(json.dumps(verdicts))
