"""LM1B: Parquet in, detokenized, BERT, rows of 128 ids"""

import numpy as np
import pyarrow.json
import pyarrow.parquet
import yaml

from bench.measure import measure, print_beside_script
from bench.outputs import dataset_ids
from bench.setting import ROOT, Setting, peer_command


def run(setting: Setting) -> None:
    corpus, out = setting.corpus("lm1b"), setting.scratch / "out"
    sentences, recipe = setting.scratch / "lm1b.parquet", setting.scratch / "lm1b.yaml"
    pyarrow.parquet.write_table(pyarrow.json.read_json(corpus), sentences)
    keys = yaml.safe_load((ROOT / "recipes" / "lm1b.yaml").read_bytes())
    recipe.write_text(yaml.safe_dump(keys | {"splits": None}))

    tokenizer = "bert-base-uncased"
    ours = measure(
        setting, setting.pack_command(sentences, tokenizer, out, "--recipe", recipe), out
    )
    ids = dataset_ids(out)
    script = peer_command("lm1b_script", sentences, setting.tokenizer(tokenizer), recipe, out)
    peer = measure(setting, script, out)
    same = np.array_equal(dataset_ids(out / "rows"), ids)
    print_beside_script(corpus, ours, "datasets and transformers", peer, same)
