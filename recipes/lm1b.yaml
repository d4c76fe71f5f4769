# One Billion Word for diffusion language models: detokenized sentences in rows of 128 BERT ids.
tokenizer:
  name: bert-base-uncased
  revision: 86b5e0934494bd15c9632b12f734a8a67f723594
expected_vocabulary: 30_522

packing: framed
length: 128
dtype: uint16
document_tokens: eos
special_text: token # The pipeline that this repeats lets [UNK] in a text be that token.

# The commit is the hub's conversion of the corpus to Parquet.
splits:
  train:
    inputs: hf://datasets/billion-word-benchmark/lm1b@8d52bfd3cc2819fc1166dbb8144c328e2690de3e/plain_text/train/*.parquet
    expected_documents: 30_301_028
  validation:
    inputs: hf://datasets/billion-word-benchmark/lm1b@8d52bfd3cc2819fc1166dbb8144c328e2690de3e/plain_text/test/*.parquet
    expected_documents: 306_688

# The corpus has spaces around its punctuation. These take them out as MDLM's loader does.
rules:
  - {literal: 'http : / / ', replacement: 'http://'}
  - {literal: 'https : / / ', replacement: 'https://'}
  - {regex: ' ''(\w+)', replacement: '''\1'}
  - {regex: ' (\w+) \. ', replacement: ' \1. '}
  - {regex: ' (\w+) \.$', replacement: ' \1.'}
  - {literal: ' ? ', replacement: '? '}
  - {regex: ' \?$', replacement: '?'}
  - {literal: ' ! ', replacement: '! '}
  - {regex: ' !$', replacement: '!'}
  - {literal: ' , ', replacement: ', '}
  - {literal: ' : ', replacement: ': '}
  - {literal: ' ; ', replacement: '; '}
  - {literal: ' / ', replacement: '/'}
  - {regex: '" ([^"]+) "', replacement: '"\1"'}
  - {regex: ''' ([^'']+) ''', replacement: '''\1'''}
  - {regex: '\( ([^()]+) \)', replacement: '(\1)'}
  - {regex: '\[ ([^\[\]]+) \]', replacement: '[\1]'}
  - {literal: '$ ', replacement: '$'}
  - {literal: '£ ', replacement: '£'}
