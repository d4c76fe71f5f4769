/* Made by tools/tokenizer_classes from transformers 5.17.0. */
#include "tokenizer/load/classes.h"

/* clang-format off */
static const char defaults_0[] =
     "{\"bos_token\": \"[CLS]\", \"eos_token\": \"[SEP]\", \"unk_token\": \"<unk>\", "
     "\"sep_token\": \"[SEP]\", \"pad_token\": \"<pad>\", \"cls_token\": \"[CLS]\", "
     "\"mask_token\": \"[MASK]\"}";
static const char normalizer_1[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"Lowercase\"}, \"$precompiled\"]}";
static const char normalizer_2[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"Lowercase\"}]}";
static const char normalizer_3[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"NFKD\"}, {\"type\": "
     "\"StripAccents\"}, {\"type\": \"Lowercase\"}, \"$precompiled\"]}";
static const char normalizer_4[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"NFKD\"}, {\"type\": "
     "\"StripAccents\"}, {\"type\": \"Lowercase\"}]}";
static const char normalizer_5[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, \"$precompiled\"]}";
static const char normalizer_6[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}]}";
static const char normalizer_7[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"NFKD\"}, {\"type\": "
     "\"StripAccents\"}, \"$precompiled\"]}";
static const char normalizer_8[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"NFKD\"}, {\"type\": "
     "\"StripAccents\"}]}";
static const char pre_tokenizer_9[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"WhitespaceSplit\"}, {\"type\":"
     " \"Metaspace\", \"replacement\": \"\\u2581\", \"prepend_scheme\": \"always\", \"split\": "
     "true}]}";
static const char pre_tokenizer_10[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"WhitespaceSplit\"}, {\"type\":"
     " \"Metaspace\", \"replacement\": \"\\u2581\", \"prepend_scheme\": \"never\", \"split\": "
     "true}]}";
static const char decoder_11[] =
     "{\"type\": \"Metaspace\", \"replacement\": \"\\u2581\", \"prepend_scheme\": \"always\", "
     "\"split\": true}";
static const char decoder_12[] =
     "{\"type\": \"Metaspace\", \"replacement\": \"\\u2581\", \"prepend_scheme\": \"never\", "
     "\"split\": true}";
static const char fallback_template_13[] =
     "{\"single\": \"00A010\", \"pair\": \"00A010B111\", \"tokens\": [\"$cls_token\", "
     "\"$sep_token\"]}";
static const char unk_id_14[] =
     "{\"by_spelling\": false, \"by_setting\": false, \"otherwise\": 1}";
static const char defaults_15[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\":"
     " \"</s>\", \"pad_token\": \"<pad>\", \"cls_token\": \"<s>\", \"mask_token\": \"<mask>\"}";
static const char role_flags_16[] =
     "{\"mask_token\": {\"lstrip\": true, \"rstrip\": false, \"single_word\": false, "
     "\"normalized\": false, \"special\": true}}";
static const char normalizer_17[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"Regex\": \"\\\\s{2,}|[\\\\n\\\\r\\\\t]\"}, \"content\": \" \"}, {\"type\": \"NFC\"}, {\"type\":"
     " \"Strip\", \"strip_left\": false, \"strip_right\": true}]}";
static const char unk_id_18[] =
     "{\"by_spelling\": false, \"by_setting\": false, \"otherwise\": 3}";
static const char defaults_19[] =
     "{\"unk_token\": \"[UNK]\", \"sep_token\": \"[SEP]\", \"pad_token\": \"[PAD]\", "
     "\"cls_token\": \"[CLS]\", \"mask_token\": \"[MASK]\", \"model_input_names\": "
     "[\"input_ids\", \"token_type_ids\", \"attention_mask\"]}";
static const char model_20[] =
     "{\"unk_token\": \"$unk_token\", \"continuing_subword_prefix\": \"##\", "
     "\"max_input_chars_per_word\": 100}";
static const char normalizer_21[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": true,"
     " \"strip_accents\": true, \"lowercase\": true}";
static const char normalizer_22[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": "
     "false, \"strip_accents\": true, \"lowercase\": true}";
static const char normalizer_23[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": true,"
     " \"strip_accents\": false, \"lowercase\": true}";
static const char normalizer_24[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": "
     "false, \"strip_accents\": false, \"lowercase\": true}";
static const char normalizer_25[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": true,"
     " \"strip_accents\": null, \"lowercase\": true}";
static const char normalizer_26[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": "
     "false, \"strip_accents\": null, \"lowercase\": true}";
static const char normalizer_27[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": true,"
     " \"strip_accents\": true, \"lowercase\": false}";
static const char normalizer_28[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": "
     "false, \"strip_accents\": true, \"lowercase\": false}";
static const char normalizer_29[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": true,"
     " \"strip_accents\": false, \"lowercase\": false}";
static const char normalizer_30[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": "
     "false, \"strip_accents\": false, \"lowercase\": false}";
static const char normalizer_31[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": true,"
     " \"strip_accents\": null, \"lowercase\": false}";
static const char normalizer_32[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": true, \"handle_chinese_chars\": "
     "false, \"strip_accents\": null, \"lowercase\": false}";
static const char pre_tokenizer_33[] =
     "{\"type\": \"BertPreTokenizer\"}";
static const char decoder_34[] =
     "{\"type\": \"WordPiece\", \"prefix\": \"##\", \"cleanup\": true}";
static const char defaults_35[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\":"
     " \"[SEP]\", \"pad_token\": \"<pad>\", \"cls_token\": \"[CLS]\", \"mask_token\": "
     "\"[MASK]\"}";
static const char normalizer_36[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Strip\", \"strip_left\": false, "
     "\"strip_right\": false}, {\"type\": \"Replace\", \"pattern\": {\"Regex\": \" {2,}\"}, "
     "\"content\": \"\\u2581\"}]}";
static const char unk_id_37[] =
     "{\"by_spelling\": true, \"by_setting\": false, \"otherwise\": 100}";
static const char model_38[] =
     "{\"continuing_subword_prefix\": \"\", \"end_of_word_suffix\": \"\"}";
static const char pre_tokenizer_39[] =
     "{\"type\": \"ByteLevel\", \"add_prefix_space\": true, \"trim_offsets\": true, "
     "\"use_regex\": true}";
static const char pre_tokenizer_40[] =
     "{\"type\": \"ByteLevel\", \"add_prefix_space\": false, \"trim_offsets\": true, "
     "\"use_regex\": true}";
static const char defaults_41[] =
     "{\"bos_token\": \"<|startoftext|>\", \"eos_token\": \"<|endoftext|>\", \"unk_token\": "
     "\"<|endoftext|>\", \"pad_token\": \"<|endoftext|>\"}";
static const char model_42[] =
     "{\"unk_token\": \"$unk_token\", \"continuing_subword_prefix\": \"\", "
     "\"end_of_word_suffix\": \"</w>\"}";
static const char normalizer_43[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"NFC\"}, {\"type\": \"Replace\", "
     "\"pattern\": {\"Regex\": \"\\\\s+\"}, \"content\": \" \"}, {\"type\": \"Lowercase\"}]}";
static const char pre_tokenizer_44[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Split\", \"pattern\": "
     "{\"Regex\": \"<\\\\|startoftext\\\\|>|<\\\\|endoftext\\\\|>|'s|'t|'re|'ve|'m|'ll|'d|[\\\\"
     "p{L}]+|[\\\\p{N}]|[^\\\\s\\\\p{L}\\\\p{N}]+\"}, \"behavior\": \"Removed\", \"invert\": "
     "true}, {\"type\": \"ByteLevel\", \"add_prefix_space\": false, \"trim_offsets\": "
     "true, \"use_regex\": true}]}";
static const char template_45[] =
     "{\"type\": \"RobertaProcessing\", \"sep\": \"$eos_token\", \"cls\": \"$bos_token\", "
     "\"trim_offsets\": false, \"add_prefix_space\": false}";
static const char normalizer_46[] =
     "\"$precompiled\"";
static const char template_47[] =
     "{\"single\": \"00A010\", \"pair\": \"00A01010B010\", \"tokens\": [\"$bos_token\", "
     "\"$eos_token\"]}";
static const char unk_id_48[] =
     "{\"by_spelling\": true, \"by_setting\": false, \"otherwise\": 0}";
static const char extra_tokens_49[] =
     "[\"<s>NOTUSED\", \"</s>NOTUSED\", \"<unk>NOTUSED\"]";
static const char pieces_50[] =
     "{\"first\": [[\"<s>NOTUSED\", 0.0], [\"<pad>\", 0.0, \"pad_token\"], [\"</s>NOTUSED\","
     " 0.0], [\"<unk>\", 0.0, \"unk_token\"], [\"<unk>NOTUSED\", -100.0]], \"dropped\": 1,"
     " \"last\": [[\"<mask>\", 0.0, \"mask_token\"]]}";
static const char defaults_51[] =
     "{\"bos_token\": \"<|endoftext|>\", \"eos_token\": \"<|endoftext|>\", \"unk_token\": "
     "\"<|endoftext|>\", \"pad_token\": null}";
static const char fallback_template_52[] =
     "{\"type\": \"ByteLevel\", \"add_prefix_space\": true, \"trim_offsets\": false, "
     "\"use_regex\": true}";
static const char defaults_53[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", "
     "\"prefix_token\": \"\\u2581<PRE>\", \"middle_token\": \"\\u2581<MID>\", "
     "\"suffix_token\": \"\\u2581<SUF>\", \"eot_token\": \"\\u2581<EOT>\", \"fill_token\": "
     "\"<FILL_ME>\", \"add_bos_token\": true}";
static const char model_54[] =
     "{\"unk_token\": \"$unk_token\", \"fuse_unk\": true, \"byte_fallback\": true}";
static const char pre_tokenizer_55[] =
     "{\"type\": \"Metaspace\", \"replacement\": \"\\u2581\", \"prepend_scheme\": \"first\", "
     "\"split\": false}";
static const char pre_tokenizer_56[] =
     "{\"type\": \"Metaspace\", \"replacement\": \"\\u2581\", \"prepend_scheme\": \"never\", "
     "\"split\": false}";
static const char decoder_57[] =
     "{\"type\": \"Sequence\", \"decoders\": [{\"type\": \"Replace\", \"pattern\": {\"String\": "
     "\"\\u2581\"}, \"content\": \" \"}, {\"type\": \"ByteFallback\"}, {\"type\": \"Fuse\"}, "
     "{\"type\": \"Strip\", \"content\": \" \", \"start\": 1, \"stop\": 0}]}";
static const char bos_eos_template_58[] =
     "true";
static const char extra_tokens_59[] =
     "[\"$given\", \"\\u2581<PRE>\", \"\\u2581<MID>\", \"\\u2581<SUF>\", \"\\u2581<EOT>\", "
     "\"<FILL_ME>\"]";
static const char extra_tokens_60[] =
     "[\"\\u2581<PRE>\", \"\\u2581<MID>\", \"\\u2581<SUF>\", \"\\u2581<EOT>\", \"<FILL_ME>\"]";
static const char defaults_61[] =
     "{\"bos_token\": \"<BOS_TOKEN>\", \"eos_token\": \"<|END_OF_TURN_TOKEN|>\", "
     "\"unk_token\": \"<UNK>\", \"sep_token\": \"<SEP>\", \"pad_token\": \"<PAD>\", "
     "\"cls_token\": \"<CLS>\", \"mask_token\": \"<MASK_TOKEN>\"}";
static const char normalizer_62[] =
     "{\"type\": \"NFC\"}";
static const char pre_tokenizer_63[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Digits\", "
     "\"individual_digits\": true}, {\"type\": \"ByteLevel\", \"add_prefix_space\": true, "
     "\"trim_offsets\": true, \"use_regex\": true}]}";
static const char pre_tokenizer_64[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Digits\", "
     "\"individual_digits\": true}, {\"type\": \"ByteLevel\", \"add_prefix_space\": false,"
     " \"trim_offsets\": true, \"use_regex\": true}]}";
static const char defaults_65[] =
     "{\"unk_token\": \"[UNK]\", \"sep_token\": \"[SEP]\", \"pad_token\": \"[PAD]\", "
     "\"cls_token\": \"[CLS]\", \"mask_token\": \"[MASK]\"}";
static const char defaults_66[] =
     "{\"bos_token\": \"[CLS]\", \"eos_token\": \"[SEP]\", \"unk_token\": \"[UNK]\", "
     "\"sep_token\": \"[SEP]\", \"pad_token\": \"[PAD]\", \"cls_token\": \"[CLS]\", "
     "\"mask_token\": \"[MASK]\", \"model_input_names\": [\"input_ids\", \"attention_mask\","
     " \"token_type_ids\"]}";
static const char template_67[] =
     "{\"single\": \"00A010\", \"pair\": \"00A01010B010\", \"tokens\": [\"$cls_token\", "
     "\"$sep_token\"]}";
static const char normalizer_68[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Lowercase\"}, {\"type\": "
     "\"Replace\", \"pattern\": {\"Regex\": \"\\\\s{2,}|[\\\\n\\\\r\\\\t]\"}, \"content\": \" \"}, "
     "{\"type\": \"NFC\"}, {\"type\": \"Strip\", \"strip_left\": false, \"strip_right\": "
     "true}]}";
static const char pre_tokenizer_69[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Punctuation\", \"behavior\": "
     "\"Isolated\"}, {\"type\": \"Metaspace\", \"replacement\": \"\\u2581\", "
     "\"prepend_scheme\": \"always\", \"split\": true}]}";
static const char pre_tokenizer_70[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Metaspace\", \"replacement\": "
     "\"\\u2581\", \"prepend_scheme\": \"always\", \"split\": true}]}";
static const char pre_tokenizer_71[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Punctuation\", \"behavior\": "
     "\"Isolated\"}, {\"type\": \"Metaspace\", \"replacement\": \"\\u2581\", "
     "\"prepend_scheme\": \"first\", \"split\": true}]}";
static const char pre_tokenizer_72[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Metaspace\", \"replacement\": "
     "\"\\u2581\", \"prepend_scheme\": \"first\", \"split\": true}]}";
static const char decoder_73[] =
     "{\"type\": \"Metaspace\", \"replacement\": \"\\u2581\", \"prepend_scheme\": \"first\", "
     "\"split\": true}";
static const char unk_id_74[] =
     "{\"by_spelling\": true, \"by_setting\": true, \"otherwise\": 1}";
static const char defaults_75[] =
     "{\"bos_token\": \"<cls>\", \"eos_token\": \"<eos>\", \"unk_token\": \"<unk>\", "
     "\"pad_token\": \"<pad>\", \"cls_token\": \"<cls>\", \"mask_token\": \"<mask>\", "
     "\"chain_break_token\": \"|\"}";
static const char model_76[] =
     "{\"unk_token\": \"$unk_token\"}";
static const char template_77[] =
     "{\"single\": \"00A010\", \"pair\": \"A0B1\", \"tokens\": [\"$cls_token\", \"$eos_token\"]}";
static const char extra_tokens_78[] =
     "[]";
static const char defaults_79[] =
     "{\"bos_token\": \"[CLS]\", \"eos_token\": \"[SEP]\", \"unk_token\": \"<unk>\", "
     "\"sep_token\": \"[SEP]\", \"pad_token\": \"<pad>\", \"cls_token\": \"[CLS]\", "
     "\"mask_token\": \"[MASK]\", \"model_input_names\": [\"input_ids\", "
     "\"token_type_ids\"]}";
static const char defaults_80[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\":"
     " \"<sep>\", \"pad_token\": \"<pad>\", \"cls_token\": \"<cls>\", \"mask_token\": "
     "\"<mask>\"}";
static const char normalizer_81[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "true, \"strip_accents\": true, \"lowercase\": true}";
static const char normalizer_82[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "false, \"strip_accents\": true, \"lowercase\": true}";
static const char normalizer_83[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "true, \"strip_accents\": false, \"lowercase\": true}";
static const char normalizer_84[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "false, \"strip_accents\": false, \"lowercase\": true}";
static const char normalizer_85[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "true, \"strip_accents\": null, \"lowercase\": true}";
static const char normalizer_86[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "false, \"strip_accents\": null, \"lowercase\": true}";
static const char normalizer_87[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "true, \"strip_accents\": true, \"lowercase\": false}";
static const char normalizer_88[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "false, \"strip_accents\": true, \"lowercase\": false}";
static const char normalizer_89[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "true, \"strip_accents\": false, \"lowercase\": false}";
static const char normalizer_90[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "false, \"strip_accents\": false, \"lowercase\": false}";
static const char normalizer_91[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "true, \"strip_accents\": null, \"lowercase\": false}";
static const char normalizer_92[] =
     "{\"type\": \"BertNormalizer\", \"clean_text\": false, \"handle_chinese_chars\": "
     "false, \"strip_accents\": null, \"lowercase\": false}";
static const char template_93[] =
     "{\"single\": \"02A010\", \"pair\": \"02A010B111\", \"tokens\": [\"$cls_token\", "
     "\"$sep_token\"]}";
static const char fixed_settings_94[] =
     "{\"wordpieces_prefix\": \"##\"}";
static const char defaults_95[] =
     "{\"bos_token\": \"<|endoftext|>\", \"eos_token\": \"<|endoftext|>\", \"unk_token\": "
     "\"<|endoftext|>\", \"pad_token\": \"<|padding|>\"}";
static const char pre_tokenizer_96[] =
     "{\"type\": \"ByteLevel\", \"add_prefix_space\": false, \"trim_offsets\": false, "
     "\"use_regex\": true}";
static const char defaults_97[] =
     "{\"bos_token\": \"<bos>\", \"eos_token\": \"<eos>\", \"unk_token\": \"<unk>\", "
     "\"pad_token\": \"<pad>\", \"mask_token\": \"<mask>\"}";
static const char normalizer_98[] =
     "{\"type\": \"Replace\", \"pattern\": {\"String\": \" \"}, \"content\": \"\\u2581\"}";
static const char pre_tokenizer_99[] =
     "{\"type\": \"Split\", \"pattern\": {\"String\": \" \"}, \"behavior\": "
     "\"MergedWithPrevious\", \"invert\": false}";
static const char decoder_100[] =
     "{\"type\": \"Sequence\", \"decoders\": [{\"type\": \"Replace\", \"pattern\": {\"String\": "
     "\"\\u2581\"}, \"content\": \" \"}, {\"type\": \"ByteFallback\"}, {\"type\": \"Fuse\"}]}";
static const char defaults_101[] =
     "{\"unk_token\": \"<unk>\", \"sep_token\": \"</s>\", \"pad_token\": \"<pad>\", "
     "\"cls_token\": \"<s>\", \"mask_token\": \"<mask>\"}";
static const char model_102[] =
     "{\"unk_token\": \"$unk_token\", \"end_of_word_suffix\": \"</w>\"}";
static const char decoder_103[] =
     "{\"type\": \"BPEDecoder\", \"suffix\": \"</w>\"}";
static const char template_104[] =
     "{\"type\": \"BertProcessing\", \"sep\": \"$sep_token\", \"cls\": \"$cls_token\"}";
static const char defaults_105[] =
     "{\"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"pad_token\": \"<pad>\"}";
static const char template_106[] =
     "{\"single\": \"A000\", \"pair\": \"A000B000\", \"tokens\": [\"$eos_token\"]}";
static const char defaults_107[] =
     "{\"unk_token\": \"[UNK]\", \"sep_token\": \"[SEP]\", \"pad_token\": \"[PAD]\", "
     "\"cls_token\": \"[CLS]\", \"mask_token\": \"[MASK]\", \"model_input_names\": "
     "[\"input_ids\", \"attention_mask\", \"token_type_ids\"], \"model_max_length\": 512}";
static const char defaults_108[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\":"
     " \"</s>\", \"pad_token\": \"<pad>\", \"cls_token\": \"<s>\", \"mask_token\": \"<mask>\", "
     "\"model_input_names\": [\"input_ids\", \"attention_mask\", \"bbox\"]}";
static const char template_109[] =
     "{\"type\": \"RobertaProcessing\", \"sep\": \"$sep_token\", \"cls\": \"$cls_token\", "
     "\"trim_offsets\": true, \"add_prefix_space\": true}";
static const char template_110[] =
     "{\"type\": \"RobertaProcessing\", \"sep\": \"$sep_token\", \"cls\": \"$cls_token\", "
     "\"trim_offsets\": true, \"add_prefix_space\": false}";
static const char normalizer_111[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Strip\", \"strip_left\": false, "
     "\"strip_right\": true}, {\"type\": \"Replace\", \"pattern\": {\"Regex\": \" {2,}\"}, "
     "\"content\": \"\\u2581\"}]}";
static const char pieces_112[] =
     "{\"first\": [[\"<s>\", 0.0, \"bos_token\"], [\"<pad>\", 0.0, \"pad_token\"], [\"</s>\", "
     "0.0, \"eos_token\"], [\"<unk>\", 0.0, \"unk_token\"]], \"dropped\": 3, \"last\": "
     "[[\"<mask>\", 0.0, \"mask_token\"]]}";
static const char defaults_113[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\"}";
static const char model_114[] =
     "{\"fuse_unk\": true, \"byte_fallback\": true}";
static const char pre_tokenizer_115[] =
     "{\"type\": \"Metaspace\", \"replacement\": \"\\u2581\", \"prepend_scheme\": \"always\", "
     "\"split\": false}";
static const char defaults_116[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\":"
     " \"</s>\", \"pad_token\": \"<pad>\", \"cls_token\": \"<s>\", \"mask_token\": \"<mask>\", "
     "\"entity_unk_token\": \"[UNK]\", \"entity_pad_token\": \"[PAD]\", "
     "\"entity_mask_token\": \"[MASK]\", \"entity_mask2_token\": \"[MASK2]\", "
     "\"clean_up_tokenization_spaces\": true}";
static const char extra_tokens_117[] =
     "[\"$given\", {\"content\": \"<ent>\", \"lstrip\": false, \"rstrip\": false, "
     "\"single_word\": false, \"normalized\": true, \"special\": false}, {\"content\": "
     "\"<ent2>\", \"lstrip\": false, \"rstrip\": false, \"single_word\": false, "
     "\"normalized\": true, \"special\": false}]";
static const char extra_tokens_118[] =
     "[{\"content\": \"<ent>\", \"lstrip\": false, \"rstrip\": false, \"single_word\": "
     "false, \"normalized\": true, \"special\": false}, {\"content\": \"<ent2>\", "
     "\"lstrip\": false, \"rstrip\": false, \"single_word\": false, \"normalized\": true, "
     "\"special\": false}]";
static const char fixed_settings_119[] =
     "{\"entity_token_1\": \"<ent>\", \"entity_token_2\": \"<ent2>\"}";
static const char defaults_120[] =
     "{\"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\": \"</s>\", "
     "\"pad_token\": \"<pad>\", \"cls_token\": \"<s>\", \"mask_token\": \"<mask>\", "
     "\"src_lang\": \"en_XX\"}";
static const char normalizer_121[] =
     "{\"type\": \"Sequence\", \"normalizers\": [\"$precompiled\", {\"type\": \"Replace\", "
     "\"pattern\": {\"Regex\": \" {2,}\"}, \"content\": \" \"}]}";
static const char normalizer_122[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"Regex\": \" {2,}\"}, \"content\": \" \"}]}";
static const char template_123[] =
     "{\"single\": \"00A010\", \"pair\": \"00A0B010\", \"tokens\": [\"$tgt_lang\", "
     "\"$eos_token\"]}";
static const char template_124[] =
     "{\"single\": \"00A010\", \"pair\": \"00A0B010\", \"tokens\": [\"$src_lang\", "
     "\"$eos_token\"]}";
static const char extra_tokens_125[] =
     "[\"$given\", \"ar_AR\", \"cs_CZ\", \"de_DE\", \"en_XX\", \"es_XX\", \"et_EE\", \"fi_FI\", "
     "\"fr_XX\", \"gu_IN\", \"hi_IN\", \"it_IT\", \"ja_XX\", \"kk_KZ\", \"ko_KR\", \"lt_LT\", "
     "\"lv_LV\", \"my_MM\", \"ne_NP\", \"nl_XX\", \"ro_RO\", \"ru_RU\", \"si_LK\", \"tr_TR\", "
     "\"vi_VN\", \"zh_CN\", \"af_ZA\", \"az_AZ\", \"bn_IN\", \"fa_IR\", \"he_IL\", \"hr_HR\", "
     "\"id_ID\", \"ka_GE\", \"km_KH\", \"mk_MK\", \"ml_IN\", \"mn_MN\", \"mr_IN\", \"pl_PL\", "
     "\"ps_AF\", \"pt_XX\", \"sv_SE\", \"sw_KE\", \"ta_IN\", \"te_IN\", \"th_TH\", \"tl_XX\", "
     "\"uk_UA\", \"ur_PK\", \"xh_ZA\", \"gl_ES\", \"sl_SI\"]";
static const char extra_tokens_126[] =
     "[\"ar_AR\", \"cs_CZ\", \"de_DE\", \"en_XX\", \"es_XX\", \"et_EE\", \"fi_FI\", \"fr_XX\", "
     "\"gu_IN\", \"hi_IN\", \"it_IT\", \"ja_XX\", \"kk_KZ\", \"ko_KR\", \"lt_LT\", \"lv_LV\", "
     "\"my_MM\", \"ne_NP\", \"nl_XX\", \"ro_RO\", \"ru_RU\", \"si_LK\", \"tr_TR\", \"vi_VN\", "
     "\"zh_CN\", \"af_ZA\", \"az_AZ\", \"bn_IN\", \"fa_IR\", \"he_IL\", \"hr_HR\", \"id_ID\", "
     "\"ka_GE\", \"km_KH\", \"mk_MK\", \"ml_IN\", \"mn_MN\", \"mr_IN\", \"pl_PL\", \"ps_AF\", "
     "\"pt_XX\", \"sv_SE\", \"sw_KE\", \"ta_IN\", \"te_IN\", \"th_TH\", \"tl_XX\", \"uk_UA\", "
     "\"ur_PK\", \"xh_ZA\", \"gl_ES\", \"sl_SI\"]";
static const char pieces_127[] =
     "{\"first\": [[\"<s>\", 0.0, \"cls_token\"], [\"<pad>\", 0.0, \"pad_token\"], [\"</s>\", "
     "0.0, \"eos_token\"], [\"<unk>\", 0.0, \"unk_token\"]], \"dropped\": 3, \"last\": "
     "[[\"ar_AR\", 0.0], [\"cs_CZ\", 0.0], [\"de_DE\", 0.0], [\"en_XX\", 0.0], [\"es_XX\", "
     "0.0], [\"et_EE\", 0.0], [\"fi_FI\", 0.0], [\"fr_XX\", 0.0], [\"gu_IN\", 0.0], "
     "[\"hi_IN\", 0.0], [\"it_IT\", 0.0], [\"ja_XX\", 0.0], [\"kk_KZ\", 0.0], [\"ko_KR\", "
     "0.0], [\"lt_LT\", 0.0], [\"lv_LV\", 0.0], [\"my_MM\", 0.0], [\"ne_NP\", 0.0], "
     "[\"nl_XX\", 0.0], [\"ro_RO\", 0.0], [\"ru_RU\", 0.0], [\"si_LK\", 0.0], [\"tr_TR\", "
     "0.0], [\"vi_VN\", 0.0], [\"zh_CN\", 0.0], [\"af_ZA\", 0.0], [\"az_AZ\", 0.0], "
     "[\"bn_IN\", 0.0], [\"fa_IR\", 0.0], [\"he_IL\", 0.0], [\"hr_HR\", 0.0], [\"id_ID\", "
     "0.0], [\"ka_GE\", 0.0], [\"km_KH\", 0.0], [\"mk_MK\", 0.0], [\"ml_IN\", 0.0], "
     "[\"mn_MN\", 0.0], [\"mr_IN\", 0.0], [\"pl_PL\", 0.0], [\"ps_AF\", 0.0], [\"pt_XX\", "
     "0.0], [\"sv_SE\", 0.0], [\"sw_KE\", 0.0], [\"ta_IN\", 0.0], [\"te_IN\", 0.0], "
     "[\"th_TH\", 0.0], [\"tl_XX\", 0.0], [\"uk_UA\", 0.0], [\"ur_PK\", 0.0], [\"xh_ZA\", "
     "0.0], [\"gl_ES\", 0.0], [\"sl_SI\", 0.0], [\"<mask>\", 0.0, \"mask_token\"]]}";
static const char defaults_128[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\":"
     " \"</s>\", \"pad_token\": \"<pad>\", \"cls_token\": \"<s>\", \"mask_token\": \"<mask>\", "
     "\"src_lang\": \"en_XX\"}";
static const char template_129[] =
     "{\"single\": \"A00010\", \"pair\": \"A0B00010\", \"tokens\": [\"$eos_token\", "
     "\"$tgt_lang\"]}";
static const char template_130[] =
     "{\"single\": \"A00010\", \"pair\": \"A0B00010\", \"tokens\": [\"$eos_token\", "
     "\"$src_lang\"]}";
static const char extra_tokens_131[] =
     "[\"ar_AR\", \"cs_CZ\", \"de_DE\", \"en_XX\", \"es_XX\", \"et_EE\", \"fi_FI\", \"fr_XX\", "
     "\"gu_IN\", \"hi_IN\", \"it_IT\", \"ja_XX\", \"kk_KZ\", \"ko_KR\", \"lt_LT\", \"lv_LV\", "
     "\"my_MM\", \"ne_NP\", \"nl_XX\", \"ro_RO\", \"ru_RU\", \"si_LK\", \"tr_TR\", \"vi_VN\", "
     "\"zh_CN\", \"$given\"]";
static const char extra_tokens_132[] =
     "[\"ar_AR\", \"cs_CZ\", \"de_DE\", \"en_XX\", \"es_XX\", \"et_EE\", \"fi_FI\", \"fr_XX\", "
     "\"gu_IN\", \"hi_IN\", \"it_IT\", \"ja_XX\", \"kk_KZ\", \"ko_KR\", \"lt_LT\", \"lv_LV\", "
     "\"my_MM\", \"ne_NP\", \"nl_XX\", \"ro_RO\", \"ru_RU\", \"si_LK\", \"tr_TR\", \"vi_VN\", "
     "\"zh_CN\"]";
static const char pieces_133[] =
     "{\"first\": [[\"<s>\", 0.0, \"bos_token\"], [\"<pad>\", 0.0, \"pad_token\"], [\"</s>\", "
     "0.0, \"eos_token\"], [\"<unk>\", 0.0, \"unk_token\"]], \"dropped\": 3, \"last\": "
     "[[\"ar_AR\", 0.0], [\"cs_CZ\", 0.0], [\"de_DE\", 0.0], [\"en_XX\", 0.0], [\"es_XX\", "
     "0.0], [\"et_EE\", 0.0], [\"fi_FI\", 0.0], [\"fr_XX\", 0.0], [\"gu_IN\", 0.0], "
     "[\"hi_IN\", 0.0], [\"it_IT\", 0.0], [\"ja_XX\", 0.0], [\"kk_KZ\", 0.0], [\"ko_KR\", "
     "0.0], [\"lt_LT\", 0.0], [\"lv_LV\", 0.0], [\"my_MM\", 0.0], [\"ne_NP\", 0.0], "
     "[\"nl_XX\", 0.0], [\"ro_RO\", 0.0], [\"ru_RU\", 0.0], [\"si_LK\", 0.0], [\"tr_TR\", "
     "0.0], [\"vi_VN\", 0.0], [\"zh_CN\", 0.0], [\"<mask>\", 0.0, \"mask_token\"]]}";
static const char defaults_134[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"[UNK]\", \"sep_token\":"
     " \"</s>\", \"pad_token\": \"<pad>\", \"cls_token\": \"<s>\", \"mask_token\": \"<mask>\"}";
static const char defaults_135[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\":"
     " \"</s>\", \"pad_token\": \"<pad>\", \"cls_token\": \"<s>\", \"mask_token\": \"<mask>\", "
     "\"model_input_names\": [\"input_ids\", \"token_type_ids\", \"attention_mask\"]}";
static const char template_136[] =
     "{\"single\": \"00A010\", \"pair\": \"00A010B010\", \"tokens\": [\"$cls_token\", "
     "\"$sep_token\"]}";
static const char defaults_137[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\":"
     " \"</s>\", \"pad_token\": \"<pad>\", \"cls_token\": \"<s>\", \"mask_token\": \"<mask>\", "
     "\"src_lang\": \"eng_Latn\"}";
static const char role_flags_138[] =
     "{\"mask_token\": {\"lstrip\": true, \"rstrip\": false, \"single_word\": false, "
     "\"normalized\": true, \"special\": true}}";
static const char model_139[] =
     "{\"unk_token\": \"$unk_token\", \"fuse_unk\": true}";
static const char extra_tokens_140[] =
     "[\"ace_Arab\", \"ace_Latn\", \"acm_Arab\", \"acq_Arab\", \"aeb_Arab\", \"afr_Latn\", "
     "\"ajp_Arab\", \"aka_Latn\", \"amh_Ethi\", \"apc_Arab\", \"arb_Arab\", \"ars_Arab\", "
     "\"ary_Arab\", \"arz_Arab\", \"asm_Beng\", \"ast_Latn\", \"awa_Deva\", \"ayr_Latn\", "
     "\"azb_Arab\", \"azj_Latn\", \"bak_Cyrl\", \"bam_Latn\", \"ban_Latn\", \"bel_Cyrl\", "
     "\"bem_Latn\", \"ben_Beng\", \"bho_Deva\", \"bjn_Arab\", \"bjn_Latn\", \"bod_Tibt\", "
     "\"bos_Latn\", \"bug_Latn\", \"bul_Cyrl\", \"cat_Latn\", \"ceb_Latn\", \"ces_Latn\", "
     "\"cjk_Latn\", \"ckb_Arab\", \"crh_Latn\", \"cym_Latn\", \"dan_Latn\", \"deu_Latn\", "
     "\"dik_Latn\", \"dyu_Latn\", \"dzo_Tibt\", \"ell_Grek\", \"eng_Latn\", \"epo_Latn\", "
     "\"est_Latn\", \"eus_Latn\", \"ewe_Latn\", \"fao_Latn\", \"pes_Arab\", \"fij_Latn\", "
     "\"fin_Latn\", \"fon_Latn\", \"fra_Latn\", \"fur_Latn\", \"fuv_Latn\", \"gla_Latn\", "
     "\"gle_Latn\", \"glg_Latn\", \"grn_Latn\", \"guj_Gujr\", \"hat_Latn\", \"hau_Latn\", "
     "\"heb_Hebr\", \"hin_Deva\", \"hne_Deva\", \"hrv_Latn\", \"hun_Latn\", \"hye_Armn\", "
     "\"ibo_Latn\", \"ilo_Latn\", \"ind_Latn\", \"isl_Latn\", \"ita_Latn\", \"jav_Latn\", "
     "\"jpn_Jpan\", \"kab_Latn\", \"kac_Latn\", \"kam_Latn\", \"kan_Knda\", \"kas_Arab\", "
     "\"kas_Deva\", \"kat_Geor\", \"knc_Arab\", \"knc_Latn\", \"kaz_Cyrl\", \"kbp_Latn\", "
     "\"kea_Latn\", \"khm_Khmr\", \"kik_Latn\", \"kin_Latn\", \"kir_Cyrl\", \"kmb_Latn\", "
     "\"kon_Latn\", \"kor_Hang\", \"kmr_Latn\", \"lao_Laoo\", \"lvs_Latn\", \"lij_Latn\", "
     "\"lim_Latn\", \"lin_Latn\", \"lit_Latn\", \"lmo_Latn\", \"ltg_Latn\", \"ltz_Latn\", "
     "\"lua_Latn\", \"lug_Latn\", \"luo_Latn\", \"lus_Latn\", \"mag_Deva\", \"mai_Deva\", "
     "\"mal_Mlym\", \"mar_Deva\", \"min_Latn\", \"mkd_Cyrl\", \"plt_Latn\", \"mlt_Latn\", "
     "\"mni_Beng\", \"khk_Cyrl\", \"mos_Latn\", \"mri_Latn\", \"zsm_Latn\", \"mya_Mymr\", "
     "\"nld_Latn\", \"nno_Latn\", \"nob_Latn\", \"npi_Deva\", \"nso_Latn\", \"nus_Latn\", "
     "\"nya_Latn\", \"oci_Latn\", \"gaz_Latn\", \"ory_Orya\", \"pag_Latn\", \"pan_Guru\", "
     "\"pap_Latn\", \"pol_Latn\", \"por_Latn\", \"prs_Arab\", \"pbt_Arab\", \"quy_Latn\", "
     "\"ron_Latn\", \"run_Latn\", \"rus_Cyrl\", \"sag_Latn\", \"san_Deva\", \"sat_Beng\", "
     "\"scn_Latn\", \"shn_Mymr\", \"sin_Sinh\", \"slk_Latn\", \"slv_Latn\", \"smo_Latn\", "
     "\"sna_Latn\", \"snd_Arab\", \"som_Latn\", \"sot_Latn\", \"spa_Latn\", \"als_Latn\", "
     "\"srd_Latn\", \"srp_Cyrl\", \"ssw_Latn\", \"sun_Latn\", \"swe_Latn\", \"swh_Latn\", "
     "\"szl_Latn\", \"tam_Taml\", \"tat_Cyrl\", \"tel_Telu\", \"tgk_Cyrl\", \"tgl_Latn\", "
     "\"tha_Thai\", \"tir_Ethi\", \"taq_Latn\", \"taq_Tfng\", \"tpi_Latn\", \"tsn_Latn\", "
     "\"tso_Latn\", \"tuk_Latn\", \"tum_Latn\", \"tur_Latn\", \"twi_Latn\", \"tzm_Tfng\", "
     "\"uig_Arab\", \"ukr_Cyrl\", \"umb_Latn\", \"urd_Arab\", \"uzn_Latn\", \"vec_Latn\", "
     "\"vie_Latn\", \"war_Latn\", \"wol_Latn\", \"xho_Latn\", \"ydd_Hebr\", \"yor_Latn\", "
     "\"yue_Hant\", \"zho_Hans\", \"zho_Hant\", \"zul_Latn\"]";
static const char pieces_141[] =
     "{\"first\": [[\"<s>\", 0], [\"<pad>\", 0, \"pad_token\"], [\"</s>\", 0], [\"<unk>\", "
     "0]], \"dropped\": 3, \"last\": []}";
static const char defaults_142[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"pad_token\":"
     " \"<pad>\"}";
static const char normalizer_143[] =
     "{\"type\": \"NFKC\"}";
static const char pre_tokenizer_144[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Split\", \"pattern\": "
     "{\"String\": \"SPL1T-TH1S-Pl3A5E\"}, \"behavior\": \"Removed\", \"invert\": false}, "
     "{\"type\": \"Digits\", \"individual_digits\": true}, {\"type\": \"Split\", \"pattern\": "
     "{\"String\": \"[\\\\(\\\\)\\\\[\\\\]\\\\{\\\\}]|([!\\\\\\\"#\\\\$%\\\\&'\\\\*\\\\+,\\\\-\\\\./:;<=>\\\\?\\\\\\\\\\"
     "\\^_`\\\\|\\\\~])\\\\1*\"}, \"behavior\": \"Isolated\", \"invert\": false}, {\"type\": "
     "\"Split\", \"pattern\": {\"String\": \"\\n\"}, \"behavior\": \"Isolated\", \"invert\": "
     "false}, {\"type\": \"ByteLevel\", \"add_prefix_space\": false, \"trim_offsets\": "
     "true, \"use_regex\": true}]}";
static const char template_145[] =
     "{\"single\": \"00A010\", \"pair\": \"A0B1\", \"tokens\": [\"$bos_token\", \"$eos_token\"]}";
static const char defaults_146[] =
     "{\"unk_token\": \"<unk>\"}";
static const char defaults_147[] =
     "{\"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"pad_token\": \"<pad>\", "
     "\"mask_token\": \"<mask_2>\"}";
static const char normalizer_148[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"Regex\": \"\\\\n\"}, \"content\": \" \"}, {\"type\": \"Replace\", \"pattern\": {\"Regex\": "
     "\" {2,}\"}, \"content\": \" \"}]}";
static const char template_149[] =
     "{\"single\": \"A000\", \"pair\": \"A0B000\", \"tokens\": [\"$eos_token\"]}";
static const char unk_id_150[] =
     "{\"by_spelling\": true, \"by_setting\": false, \"otherwise\": null}";
static const char extra_tokens_151[] =
     "[\"<mask_1>\", \"<unk_2>\", \"<unk_3>\", \"<unk_4>\", \"<unk_5>\", \"<unk_6>\", "
     "\"<unk_7>\", \"<unk_8>\", \"<unk_9>\", \"<unk_10>\", \"<unk_11>\", \"<unk_12>\", "
     "\"<unk_13>\", \"<unk_14>\", \"<unk_15>\", \"<unk_16>\", \"<unk_17>\", \"<unk_18>\", "
     "\"<unk_19>\", \"<unk_20>\", \"<unk_21>\", \"<unk_22>\", \"<unk_23>\", \"<unk_24>\", "
     "\"<unk_25>\", \"<unk_26>\", \"<unk_27>\", \"<unk_28>\", \"<unk_29>\", \"<unk_30>\", "
     "\"<unk_31>\", \"<unk_32>\", \"<unk_33>\", \"<unk_34>\", \"<unk_35>\", \"<unk_36>\", "
     "\"<unk_37>\", \"<unk_38>\", \"<unk_39>\", \"<unk_40>\", \"<unk_41>\", \"<unk_42>\", "
     "\"<unk_43>\", \"<unk_44>\", \"<unk_45>\", \"<unk_46>\", \"<unk_47>\", \"<unk_48>\", "
     "\"<unk_49>\", \"<unk_50>\", \"<unk_51>\", \"<unk_52>\", \"<unk_53>\", \"<unk_54>\", "
     "\"<unk_55>\", \"<unk_56>\", \"<unk_57>\", \"<unk_58>\", \"<unk_59>\", \"<unk_60>\", "
     "\"<unk_61>\", \"<unk_62>\", \"<unk_63>\", \"<unk_64>\", \"<unk_65>\", \"<unk_66>\", "
     "\"<unk_67>\", \"<unk_68>\", \"<unk_69>\", \"<unk_70>\", \"<unk_71>\", \"<unk_72>\", "
     "\"<unk_73>\", \"<unk_74>\", \"<unk_75>\", \"<unk_76>\", \"<unk_77>\", \"<unk_78>\", "
     "\"<unk_79>\", \"<unk_80>\", \"<unk_81>\", \"<unk_82>\", \"<unk_83>\", \"<unk_84>\", "
     "\"<unk_85>\", \"<unk_86>\", \"<unk_87>\", \"<unk_88>\", \"<unk_89>\", \"<unk_90>\", "
     "\"<unk_91>\", \"<unk_92>\", \"<unk_93>\", \"<unk_94>\", \"<unk_95>\", \"<unk_96>\", "
     "\"<unk_97>\", \"<unk_98>\", \"<unk_99>\", \"<unk_100>\", \"<unk_101>\", \"<unk_102>\"]";
static const char fixed_settings_152[] =
     "{\"mask_token_sent\": \"<mask_1>\", \"offset\": 103}";
static const char pieces_153[] =
     "{\"first\": [[\"<pad>\", 0.0, \"pad_token\"], [\"</s>\", 0.0, \"eos_token\"], "
     "[\"<mask_1>\", 0.0, \"mask_token\"], [\"<mask_2>\", 0.0, \"mask_token_sent\"], "
     "[\"<unk_2>\", -100.0], [\"<unk_3>\", -100.0], [\"<unk_4>\", -100.0], [\"<unk_5>\", "
     "-100.0], [\"<unk_6>\", -100.0], [\"<unk_7>\", -100.0], [\"<unk_8>\", -100.0], "
     "[\"<unk_9>\", -100.0], [\"<unk_10>\", -100.0], [\"<unk_11>\", -100.0], "
     "[\"<unk_12>\", -100.0], [\"<unk_13>\", -100.0], [\"<unk_14>\", -100.0], "
     "[\"<unk_15>\", -100.0], [\"<unk_16>\", -100.0], [\"<unk_17>\", -100.0], "
     "[\"<unk_18>\", -100.0], [\"<unk_19>\", -100.0], [\"<unk_20>\", -100.0], "
     "[\"<unk_21>\", -100.0], [\"<unk_22>\", -100.0], [\"<unk_23>\", -100.0], "
     "[\"<unk_24>\", -100.0], [\"<unk_25>\", -100.0], [\"<unk_26>\", -100.0], "
     "[\"<unk_27>\", -100.0], [\"<unk_28>\", -100.0], [\"<unk_29>\", -100.0], "
     "[\"<unk_30>\", -100.0], [\"<unk_31>\", -100.0], [\"<unk_32>\", -100.0], "
     "[\"<unk_33>\", -100.0], [\"<unk_34>\", -100.0], [\"<unk_35>\", -100.0], "
     "[\"<unk_36>\", -100.0], [\"<unk_37>\", -100.0], [\"<unk_38>\", -100.0], "
     "[\"<unk_39>\", -100.0], [\"<unk_40>\", -100.0], [\"<unk_41>\", -100.0], "
     "[\"<unk_42>\", -100.0], [\"<unk_43>\", -100.0], [\"<unk_44>\", -100.0], "
     "[\"<unk_45>\", -100.0], [\"<unk_46>\", -100.0], [\"<unk_47>\", -100.0], "
     "[\"<unk_48>\", -100.0], [\"<unk_49>\", -100.0], [\"<unk_50>\", -100.0], "
     "[\"<unk_51>\", -100.0], [\"<unk_52>\", -100.0], [\"<unk_53>\", -100.0], "
     "[\"<unk_54>\", -100.0], [\"<unk_55>\", -100.0], [\"<unk_56>\", -100.0], "
     "[\"<unk_57>\", -100.0], [\"<unk_58>\", -100.0], [\"<unk_59>\", -100.0], "
     "[\"<unk_60>\", -100.0], [\"<unk_61>\", -100.0], [\"<unk_62>\", -100.0], "
     "[\"<unk_63>\", -100.0], [\"<unk_64>\", -100.0], [\"<unk_65>\", -100.0], "
     "[\"<unk_66>\", -100.0], [\"<unk_67>\", -100.0], [\"<unk_68>\", -100.0], "
     "[\"<unk_69>\", -100.0], [\"<unk_70>\", -100.0], [\"<unk_71>\", -100.0], "
     "[\"<unk_72>\", -100.0], [\"<unk_73>\", -100.0], [\"<unk_74>\", -100.0], "
     "[\"<unk_75>\", -100.0], [\"<unk_76>\", -100.0], [\"<unk_77>\", -100.0], "
     "[\"<unk_78>\", -100.0], [\"<unk_79>\", -100.0], [\"<unk_80>\", -100.0], "
     "[\"<unk_81>\", -100.0], [\"<unk_82>\", -100.0], [\"<unk_83>\", -100.0], "
     "[\"<unk_84>\", -100.0], [\"<unk_85>\", -100.0], [\"<unk_86>\", -100.0], "
     "[\"<unk_87>\", -100.0], [\"<unk_88>\", -100.0], [\"<unk_89>\", -100.0], "
     "[\"<unk_90>\", -100.0], [\"<unk_91>\", -100.0], [\"<unk_92>\", -100.0], "
     "[\"<unk_93>\", -100.0], [\"<unk_94>\", -100.0], [\"<unk_95>\", -100.0], "
     "[\"<unk_96>\", -100.0], [\"<unk_97>\", -100.0], [\"<unk_98>\", -100.0], "
     "[\"<unk_99>\", -100.0], [\"<unk_100>\", -100.0], [\"<unk_101>\", -100.0], "
     "[\"<unk_102>\", -100.0]], \"dropped\": 2, \"last\": []}";
static const char defaults_154[] =
     "{\"eos_token\": \"<|endoftext|>\", \"unk_token\": \"<|endoftext|>\", \"pad_token\": "
     "\"<|endoftext|>\"}";
static const char pre_tokenizer_155[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Split\", \"pattern\": "
     "{\"Regex\": "
     "\"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\\\r\\\\n\\\\p{L}\\\\p{N}]?\\\\p{L}+|\\\\p{N}| "
     "?[^\\\\s\\\\p{L}\\\\p{N}]+[\\\\r\\\\n]*|\\\\s*[\\\\r\\\\n]+|\\\\s+(?!\\\\S)|\\\\s+\"}, \"behavior\": "
     "\"Isolated\", \"invert\": false}, {\"type\": \"ByteLevel\", \"add_prefix_space\": "
     "true, \"trim_offsets\": true, \"use_regex\": false}]}";
static const char pre_tokenizer_156[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Split\", \"pattern\": "
     "{\"Regex\": "
     "\"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\\\r\\\\n\\\\p{L}\\\\p{N}]?\\\\p{L}+|\\\\p{N}| "
     "?[^\\\\s\\\\p{L}\\\\p{N}]+[\\\\r\\\\n]*|\\\\s*[\\\\r\\\\n]+|\\\\s+(?!\\\\S)|\\\\s+\"}, \"behavior\": "
     "\"Isolated\", \"invert\": false}, {\"type\": \"ByteLevel\", \"add_prefix_space\": "
     "false, \"trim_offsets\": true, \"use_regex\": false}]}";
static const char pre_tokenizer_157[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Split\", \"pattern\": "
     "{\"Regex\": "
     "\"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\\\r\\\\n\\\\p{L}\\\\p{N}]?[\\\\p{L}\\\\p{M}]+|\\\\p{N}| "
     "?[^\\\\s\\\\p{L}\\\\p{M}\\\\p{N}]+[\\\\r\\\\n]*|\\\\s*[\\\\r\\\\n]+|\\\\s+(?!\\\\S)|\\\\s+\"}, "
     "\"behavior\": \"Isolated\", \"invert\": false}, {\"type\": \"ByteLevel\", "
     "\"add_prefix_space\": true, \"trim_offsets\": true, \"use_regex\": false}]}";
static const char pre_tokenizer_158[] =
     "{\"type\": \"Sequence\", \"pretokenizers\": [{\"type\": \"Split\", \"pattern\": "
     "{\"Regex\": "
     "\"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\\\r\\\\n\\\\p{L}\\\\p{N}]?[\\\\p{L}\\\\p{M}]+|\\\\p{N}| "
     "?[^\\\\s\\\\p{L}\\\\p{M}\\\\p{N}]+[\\\\r\\\\n]*|\\\\s*[\\\\r\\\\n]+|\\\\s+(?!\\\\S)|\\\\s+\"}, "
     "\"behavior\": \"Isolated\", \"invert\": false}, {\"type\": \"ByteLevel\", "
     "\"add_prefix_space\": false, \"trim_offsets\": true, \"use_regex\": false}]}";
static const char defaults_159[] =
     "{\"eos_token\": \"</s>\", \"unk_token\": \"<unk>\"}";
static const char normalizer_160[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": {\"Regex\":"
     " \" {2,}\"}, \"content\": \" \"}, {\"type\": \"Lowercase\"}, \"$precompiled\"]}";
static const char normalizer_161[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": {\"Regex\":"
     " \" {2,}\"}, \"content\": \" \"}, {\"type\": \"Lowercase\"}]}";
static const char normalizer_162[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": {\"Regex\":"
     " \" {2,}\"}, \"content\": \" \"}, {\"type\": \"NFKD\"}, {\"type\": \"StripAccents\"}, "
     "{\"type\": \"Lowercase\"}, \"$precompiled\"]}";
static const char normalizer_163[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": {\"Regex\":"
     " \" {2,}\"}, \"content\": \" \"}, {\"type\": \"NFKD\"}, {\"type\": \"StripAccents\"}, "
     "{\"type\": \"Lowercase\"}]}";
static const char normalizer_164[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": {\"Regex\":"
     " \" {2,}\"}, \"content\": \" \"}, \"$precompiled\"]}";
static const char normalizer_165[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": {\"Regex\":"
     " \" {2,}\"}, \"content\": \" \"}]}";
static const char normalizer_166[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": {\"Regex\":"
     " \" {2,}\"}, \"content\": \" \"}, {\"type\": \"NFKD\"}, {\"type\": \"StripAccents\"}, "
     "\"$precompiled\"]}";
static const char normalizer_167[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"``\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": "
     "{\"String\": \"''\"}, \"content\": \"\\\"\"}, {\"type\": \"Replace\", \"pattern\": {\"Regex\":"
     " \" {2,}\"}, \"content\": \" \"}, {\"type\": \"NFKD\"}, {\"type\": \"StripAccents\"}]}";
static const char unk_id_168[] =
     "{\"by_spelling\": false, \"by_setting\": false, \"otherwise\": 2}";
static const char template_169[] =
     "{\"type\": \"RobertaProcessing\", \"sep\": \"$sep_token\", \"cls\": \"$cls_token\", "
     "\"trim_offsets\": false, \"add_prefix_space\": true}";
static const char template_170[] =
     "{\"type\": \"RobertaProcessing\", \"sep\": \"$sep_token\", \"cls\": \"$cls_token\", "
     "\"trim_offsets\": false, \"add_prefix_space\": false}";
static const char defaults_171[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\":"
     " \"</s>\", \"pad_token\": \"<pad>\", \"cls_token\": \"<s>\", \"src_lang\": \"__eng__\", "
     "\"tgt_lang\": \"__fra__\"}";
static const char normalizer_172[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Replace\", \"pattern\": "
     "{\"Regex\": \"[\\\\n\\\\r\\\\t]\"}, \"content\": \" \"}, {\"type\": \"NFKC\"}, {\"type\": "
     "\"Strip\", \"strip_left\": false, \"strip_right\": true}, {\"type\": \"Replace\", "
     "\"pattern\": {\"Regex\": \" +\\u2581\"}, \"content\": \"\\u2581\"}, {\"type\": \"Replace\", "
     "\"pattern\": {\"Regex\": \"^\\u2581+$\"}, \"content\": \"\"}, {\"type\": \"Replace\", "
     "\"pattern\": {\"Regex\": \" {2,}\"}, \"content\": \"\\u2581\"}]}";
static const char template_173[] =
     "{\"single\": \"0010A000\", \"pair\": \"0010A0B000\", \"tokens\": [\"$eos_token\", "
     "\"$tgt_lang\"]}";
static const char pieces_174[] =
     "{\"first\": [[\"<pad>\", 0]], \"dropped\": 0, \"last\": []}";
static const char normalizer_175[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Lowercase\"}, {\"type\": "
     "\"Replace\", \"pattern\": {\"String\": \" \"}, \"content\": \"\\u2581\"}]}";
static const char defaults_176[] =
     "{\"unk_token\": \"[UNK]\", \"sep_token\": \"[SEP]\", \"pad_token\": \"[PAD]\", "
     "\"cls_token\": \"[CLS]\", \"mask_token\": \"[MASK]\", \"question_token\": "
     "\"[QUESTION]\"}";
static const char template_177[] =
     "{\"single\": \"00A010\", \"pair\": \"00A0203010B111\", \"tokens\": [\"$cls_token\", "
     "\"$sep_token\", \"$question_token\", \".\"]}";
static const char fixed_settings_178[] =
     "{\"padding_side\": \"right\"}";
static const char defaults_179[] =
     "{\"unk_token\": \"<unk>\", \"pad_token\": \"<pad>\", \"model_max_length\": 64}";
static const char normalizer_180[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Lowercase\"}, \"$precompiled\"]}";
static const char normalizer_181[] =
     "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"Lowercase\"}]}";
static const char normalizer_182[] =
     "{\"type\": \"Sequence\", \"normalizers\": [\"$precompiled\"]}";
static const char normalizer_183[] =
     "{\"type\": \"Sequence\", \"normalizers\": []}";
static const char decoder_184[] =
     "{\"type\": \"Sequence\", \"decoders\": [{\"type\": \"Metaspace\", \"replacement\": "
     "\"\\u2581\", \"prepend_scheme\": \"always\", \"split\": true}, {\"type\": "
     "\"ByteFallback\"}, {\"type\": \"Fuse\"}]}";
static const char defaults_185[] =
     "{\"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\": \"</s>\", "
     "\"pad_token\": \"<pad>\"}";
static const char unk_id_186[] =
     "{\"by_spelling\": true, \"by_setting\": false, \"otherwise\": 2}";
static const char defaults_187[] =
     "{\"bos_token\": \"<|endoftext|>\", \"eos_token\": \"<|endoftext|>\", \"unk_token\": "
     "\"<|endoftext|>\"}";
static const char template_188[] =
     "{\"single\": \"0010A020\", \"pair\": \"0010A0B121\", \"tokens\": "
     "[\"<|startoftranscript|>\", \"<|notimestamps|>\", \"$eos_token\"]}";
static const char defaults_189[] =
     "{\"bos_token\": \"<s>\", \"eos_token\": \"</s>\", \"unk_token\": \"<unk>\", \"sep_token\":"
     " \"</s>\", \"pad_token\": \"<pad>\", \"cls_token\": \"<s>\"}";
static const char template_190[] =
     "{\"single\": \"00A0\", \"pair\": \"00A00000B0\", \"tokens\": [\"$eos_token\"]}";
static const char extra_tokens_191[] =
     "[\"$given\", \"<madeupword0>\", \"<madeupword1>\", \"<madeupword2>\", "
     "\"<madeupword3>\", \"<madeupword4>\", \"<madeupword5>\", \"<madeupword6>\"]";
static const char extra_tokens_192[] =
     "[\"<madeupword0>\", \"<madeupword1>\", \"<madeupword2>\", \"<madeupword3>\", "
     "\"<madeupword4>\", \"<madeupword5>\", \"<madeupword6>\"]";
static const char template_193[] =
     "{\"single\": \"A00012\", \"pair\": \"A000B10112\", \"tokens\": [\"$sep_token\", "
     "\"$cls_token\"]}";
static const char unk_id_194[] =
     "{\"by_spelling\": false, \"by_setting\": true, \"otherwise\": 0}";
static const char extra_tokens_195[] =
     "[\"<eop>\", \"<eod>\"]";

static const tkm_class_rule AlbertTokenizer_rules[] = {
    {"defaults", "", defaults_0},
    {"normalizer", "do_lower_case=tu keep_accents=t precompiled=t", normalizer_1},
    {"normalizer", "do_lower_case=tu keep_accents=t precompiled=fu", normalizer_2},
    {"normalizer", "do_lower_case=tu keep_accents=fu precompiled=t", normalizer_3},
    {"normalizer", "do_lower_case=tu keep_accents=fu precompiled=fu", normalizer_4},
    {"normalizer", "do_lower_case=f keep_accents=t precompiled=t", normalizer_5},
    {"normalizer", "do_lower_case=f keep_accents=t precompiled=fu", normalizer_6},
    {"normalizer", "do_lower_case=f keep_accents=fu precompiled=t", normalizer_7},
    {"normalizer", "do_lower_case=f keep_accents=fu precompiled=fu", normalizer_8},
    {"pre_tokenizer", "add_prefix_space=tu", pre_tokenizer_9},
    {"pre_tokenizer", "add_prefix_space=f", pre_tokenizer_10},
    {"decoder", "add_prefix_space=tu", decoder_11},
    {"decoder", "add_prefix_space=f", decoder_12},
    {"fallback_template", "", fallback_template_13},
    {"unk_id", "", unk_id_14},
    {0},
};
static const tkm_class_rule BarthezTokenizer_rules[] = {
    {"defaults", "", defaults_15},
    {"role_flags", "", role_flags_16},
    {"normalizer", "", normalizer_17},
    {"pre_tokenizer", "add_prefix_space=tu", decoder_11},
    {"pre_tokenizer", "add_prefix_space=f", decoder_12},
    {"decoder", "add_prefix_space=tu", decoder_11},
    {"decoder", "add_prefix_space=f", decoder_12},
    {"unk_id", "", unk_id_18},
    {0},
};
static const tkm_class_rule BertTokenizer_rules[] = {
    {"defaults", "", defaults_19},
    {"model", "", model_20},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=tu", normalizer_21},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=f", normalizer_22},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=tu", normalizer_23},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=f", normalizer_24},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=tu", normalizer_25},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=f", normalizer_26},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=tu", normalizer_27},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=f", normalizer_28},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=tu", normalizer_29},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=f", normalizer_30},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=tu", normalizer_31},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=f", normalizer_32},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_34},
    {"template", "", fallback_template_13},
    {0},
};
static const tkm_class_rule BigBirdTokenizer_rules[] = {
    {"defaults", "", defaults_35},
    {"role_flags", "", role_flags_16},
    {"normalizer", "", normalizer_36},
    {"pre_tokenizer", "add_prefix_space=tu", decoder_11},
    {"pre_tokenizer", "add_prefix_space=f", decoder_12},
    {"decoder", "add_prefix_space=tu", decoder_11},
    {"decoder", "add_prefix_space=f", decoder_12},
    {"template", "", fallback_template_13},
    {"unk_id", "", unk_id_37},
    {0},
};
static const tkm_class_rule BlenderbotTokenizer_rules[] = {
    {"defaults", "", defaults_15},
    {"role_flags", "", role_flags_16},
    {"model", "", model_38},
    {"pre_tokenizer", "add_prefix_space=tu", pre_tokenizer_39},
    {"pre_tokenizer", "add_prefix_space=f", pre_tokenizer_40},
    {"decoder", "", pre_tokenizer_39},
    {0},
};
static const tkm_class_rule CLIPTokenizer_rules[] = {
    {"defaults", "", defaults_41},
    {"model", "", model_42},
    {"normalizer", "", normalizer_43},
    {"pre_tokenizer", "", pre_tokenizer_44},
    {"decoder", "", pre_tokenizer_39},
    {"template", "", template_45},
    {0},
};
static const tkm_class_rule CamembertTokenizer_rules[] = {
    {"defaults", "", defaults_15},
    {"role_flags", "", role_flags_16},
    {"normalizer", "precompiled=t", normalizer_46},
    {"pre_tokenizer", "add_prefix_space=tu", pre_tokenizer_9},
    {"pre_tokenizer", "add_prefix_space=f", pre_tokenizer_10},
    {"decoder", "add_prefix_space=tu", decoder_11},
    {"decoder", "add_prefix_space=f", decoder_12},
    {"template", "", template_47},
    {"unk_id", "", unk_id_48},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=fu", extra_tokens_49},
    {"pieces", "", pieces_50},
    {0},
};
static const tkm_class_rule CodeGenTokenizer_rules[] = {
    {"defaults", "", defaults_51},
    {"model", "", model_38},
    {"pre_tokenizer", "add_prefix_space=t", pre_tokenizer_39},
    {"pre_tokenizer", "add_prefix_space=fu", pre_tokenizer_40},
    {"decoder", "", pre_tokenizer_39},
    {"fallback_template", "", fallback_template_52},
    {0},
};
static const tkm_class_rule CodeLlamaTokenizer_rules[] = {
    {"defaults", "", defaults_53},
    {"model", "", model_54},
    {"pre_tokenizer", "add_prefix_space=tu", pre_tokenizer_55},
    {"pre_tokenizer", "add_prefix_space=f", pre_tokenizer_56},
    {"decoder", "", decoder_57},
    {"bos_eos_template", "", bos_eos_template_58},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=t", extra_tokens_59},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=fu", extra_tokens_60},
    {0},
};
static const tkm_class_rule CohereTokenizer_rules[] = {
    {"defaults", "", defaults_61},
    {"model", "", model_38},
    {"normalizer", "", normalizer_62},
    {"pre_tokenizer", "add_prefix_space=t", pre_tokenizer_63},
    {"pre_tokenizer", "add_prefix_space=fu", pre_tokenizer_64},
    {"decoder", "", pre_tokenizer_39},
    {"resets_extra_tokens", "", bos_eos_template_58},
    {0},
};
static const tkm_class_rule ConvBertTokenizer_rules[] = {
    {"defaults", "", defaults_19},
    {"model", "", model_20},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=tu", normalizer_21},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=f", normalizer_22},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=tu", normalizer_23},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=f", normalizer_24},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=tu", normalizer_25},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=f", normalizer_26},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=tu", normalizer_27},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=f", normalizer_28},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=tu", normalizer_29},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=f", normalizer_30},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=tu", normalizer_31},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=f", normalizer_32},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_34},
    {"template", "", fallback_template_13},
    {0},
};
static const tkm_class_rule DPRContextEncoderTokenizer_rules[] = {
    {"defaults", "", defaults_19},
    {"model", "", model_20},
    {"normalizer", "strip_accents=t tokenize_chinese_chars=tu", normalizer_21},
    {"normalizer", "strip_accents=t tokenize_chinese_chars=f", normalizer_22},
    {"normalizer", "strip_accents=f tokenize_chinese_chars=tu", normalizer_23},
    {"normalizer", "strip_accents=f tokenize_chinese_chars=f", normalizer_24},
    {"normalizer", "strip_accents=u tokenize_chinese_chars=tu", normalizer_25},
    {"normalizer", "strip_accents=u tokenize_chinese_chars=f", normalizer_26},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_34},
    {"template", "", fallback_template_13},
    {0},
};
static const tkm_class_rule DPRQuestionEncoderTokenizer_rules[] = {
    {"defaults", "", defaults_19},
    {"model", "", model_20},
    {"normalizer", "strip_accents=t tokenize_chinese_chars=tu", normalizer_21},
    {"normalizer", "strip_accents=t tokenize_chinese_chars=f", normalizer_22},
    {"normalizer", "strip_accents=f tokenize_chinese_chars=tu", normalizer_23},
    {"normalizer", "strip_accents=f tokenize_chinese_chars=f", normalizer_24},
    {"normalizer", "strip_accents=u tokenize_chinese_chars=tu", normalizer_25},
    {"normalizer", "strip_accents=u tokenize_chinese_chars=f", normalizer_26},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_34},
    {"template", "", fallback_template_13},
    {0},
};
static const tkm_class_rule DPRReaderTokenizer_rules[] = {
    {"defaults", "", defaults_65},
    {"model", "", model_20},
    {"normalizer", "strip_accents=t tokenize_chinese_chars=tu", normalizer_21},
    {"normalizer", "strip_accents=t tokenize_chinese_chars=f", normalizer_22},
    {"normalizer", "strip_accents=f tokenize_chinese_chars=tu", normalizer_23},
    {"normalizer", "strip_accents=f tokenize_chinese_chars=f", normalizer_24},
    {"normalizer", "strip_accents=u tokenize_chinese_chars=tu", normalizer_25},
    {"normalizer", "strip_accents=u tokenize_chinese_chars=f", normalizer_26},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_34},
    {"template", "", fallback_template_13},
    {0},
};
static const tkm_class_rule DebertaTokenizer_rules[] = {
    {"defaults", "", defaults_66},
    {"model", "", model_38},
    {"pre_tokenizer", "add_prefix_space=t", pre_tokenizer_39},
    {"pre_tokenizer", "add_prefix_space=fu", pre_tokenizer_40},
    {"decoder", "", pre_tokenizer_39},
    {"template", "", template_67},
    {0},
};
static const tkm_class_rule DebertaV2Tokenizer_rules[] = {
    {"defaults", "", defaults_66},
    {"normalizer", "do_lower_case=t", normalizer_68},
    {"normalizer", "do_lower_case=fu", normalizer_17},
    {"pre_tokenizer", "add_prefix_space=tu split_by_punct=t", pre_tokenizer_69},
    {"pre_tokenizer", "add_prefix_space=tu split_by_punct=fu", pre_tokenizer_70},
    {"pre_tokenizer", "add_prefix_space=f split_by_punct=t", pre_tokenizer_71},
    {"pre_tokenizer", "add_prefix_space=f split_by_punct=fu", pre_tokenizer_72},
    {"decoder", "add_prefix_space=tu", decoder_11},
    {"decoder", "add_prefix_space=f", decoder_73},
    {"template", "", fallback_template_13},
    {"unk_id", "", unk_id_74},
    {0},
};
static const tkm_class_rule DistilBertTokenizer_rules[] = {
    {"defaults", "", defaults_65},
    {"model", "", model_20},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=tu", normalizer_21},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=f", normalizer_22},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=tu", normalizer_23},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=f", normalizer_24},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=tu", normalizer_25},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=f", normalizer_26},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=tu", normalizer_27},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=f", normalizer_28},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=tu", normalizer_29},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=f", normalizer_30},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=tu", normalizer_31},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=f", normalizer_32},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_34},
    {"template", "", fallback_template_13},
    {0},
};
static const tkm_class_rule EsmcTokenizer_rules[] = {
    {"defaults", "", defaults_75},
    {"model", "", model_76},
    {"template", "", template_77},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=t", extra_tokens_78},
    {0},
};
static const tkm_class_rule FNetTokenizer_rules[] = {
    {"defaults", "", defaults_79},
    {"normalizer", "do_lower_case=tu keep_accents=t precompiled=t", normalizer_1},
    {"normalizer", "do_lower_case=tu keep_accents=t precompiled=fu", normalizer_2},
    {"normalizer", "do_lower_case=tu keep_accents=fu precompiled=t", normalizer_3},
    {"normalizer", "do_lower_case=tu keep_accents=fu precompiled=fu", normalizer_4},
    {"normalizer", "do_lower_case=f keep_accents=t precompiled=t", normalizer_5},
    {"normalizer", "do_lower_case=f keep_accents=t precompiled=fu", normalizer_6},
    {"normalizer", "do_lower_case=f keep_accents=fu precompiled=t", normalizer_7},
    {"normalizer", "do_lower_case=f keep_accents=fu precompiled=fu", normalizer_8},
    {"pre_tokenizer", "add_prefix_space=tu", pre_tokenizer_9},
    {"pre_tokenizer", "add_prefix_space=f", pre_tokenizer_10},
    {"decoder", "add_prefix_space=tu", decoder_11},
    {"decoder", "add_prefix_space=f", decoder_12},
    {"fallback_template", "", fallback_template_13},
    {"unk_id", "", unk_id_14},
    {0},
};
static const tkm_class_rule FunnelTokenizer_rules[] = {
    {"defaults", "", defaults_80},
    {"model", "", model_20},
    {"normalizer", "clean_text=tu do_lower_case=tu strip_accents=t tokenize_chinese_chars=tu", normalizer_21},
    {"normalizer", "clean_text=tu do_lower_case=tu strip_accents=t tokenize_chinese_chars=f", normalizer_22},
    {"normalizer", "clean_text=tu do_lower_case=tu strip_accents=f tokenize_chinese_chars=tu", normalizer_23},
    {"normalizer", "clean_text=tu do_lower_case=tu strip_accents=f tokenize_chinese_chars=f", normalizer_24},
    {"normalizer", "clean_text=tu do_lower_case=tu strip_accents=u tokenize_chinese_chars=tu", normalizer_25},
    {"normalizer", "clean_text=tu do_lower_case=tu strip_accents=u tokenize_chinese_chars=f", normalizer_26},
    {"normalizer", "clean_text=tu do_lower_case=f strip_accents=t tokenize_chinese_chars=tu", normalizer_27},
    {"normalizer", "clean_text=tu do_lower_case=f strip_accents=t tokenize_chinese_chars=f", normalizer_28},
    {"normalizer", "clean_text=tu do_lower_case=f strip_accents=f tokenize_chinese_chars=tu", normalizer_29},
    {"normalizer", "clean_text=tu do_lower_case=f strip_accents=f tokenize_chinese_chars=f", normalizer_30},
    {"normalizer", "clean_text=tu do_lower_case=f strip_accents=u tokenize_chinese_chars=tu", normalizer_31},
    {"normalizer", "clean_text=tu do_lower_case=f strip_accents=u tokenize_chinese_chars=f", normalizer_32},
    {"normalizer", "clean_text=f do_lower_case=tu strip_accents=t tokenize_chinese_chars=tu", normalizer_81},
    {"normalizer", "clean_text=f do_lower_case=tu strip_accents=t tokenize_chinese_chars=f", normalizer_82},
    {"normalizer", "clean_text=f do_lower_case=tu strip_accents=f tokenize_chinese_chars=tu", normalizer_83},
    {"normalizer", "clean_text=f do_lower_case=tu strip_accents=f tokenize_chinese_chars=f", normalizer_84},
    {"normalizer", "clean_text=f do_lower_case=tu strip_accents=u tokenize_chinese_chars=tu", normalizer_85},
    {"normalizer", "clean_text=f do_lower_case=tu strip_accents=u tokenize_chinese_chars=f", normalizer_86},
    {"normalizer", "clean_text=f do_lower_case=f strip_accents=t tokenize_chinese_chars=tu", normalizer_87},
    {"normalizer", "clean_text=f do_lower_case=f strip_accents=t tokenize_chinese_chars=f", normalizer_88},
    {"normalizer", "clean_text=f do_lower_case=f strip_accents=f tokenize_chinese_chars=tu", normalizer_89},
    {"normalizer", "clean_text=f do_lower_case=f strip_accents=f tokenize_chinese_chars=f", normalizer_90},
    {"normalizer", "clean_text=f do_lower_case=f strip_accents=u tokenize_chinese_chars=tu", normalizer_91},
    {"normalizer", "clean_text=f do_lower_case=f strip_accents=u tokenize_chinese_chars=f", normalizer_92},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_34},
    {"template", "", template_93},
    {"fixed_settings", "", fixed_settings_94},
    {0},
};
static const tkm_class_rule GPT2Tokenizer_rules[] = {
    {"defaults", "", defaults_51},
    {"model", "", model_38},
    {"pre_tokenizer", "add_prefix_space=t", pre_tokenizer_39},
    {"pre_tokenizer", "add_prefix_space=fu", pre_tokenizer_40},
    {"decoder", "", pre_tokenizer_39},
    {0},
};
static const tkm_class_rule GPTNeoXTokenizer_rules[] = {
    {"defaults", "", defaults_95},
    {"model", "", model_38},
    {"normalizer", "", normalizer_62},
    {"pre_tokenizer", "add_prefix_space=t trim_offsets=tu", pre_tokenizer_39},
    {"pre_tokenizer", "add_prefix_space=t trim_offsets=f", fallback_template_52},
    {"pre_tokenizer", "add_prefix_space=fu trim_offsets=tu", pre_tokenizer_40},
    {"pre_tokenizer", "add_prefix_space=fu trim_offsets=f", pre_tokenizer_96},
    {"decoder", "", pre_tokenizer_39},
    {"bos_eos_template", "", bos_eos_template_58},
    {0},
};
static const tkm_class_rule GemmaTokenizer_rules[] = {
    {"defaults", "", defaults_97},
    {"model", "", model_54},
    {"normalizer", "", normalizer_98},
    {"pre_tokenizer", "", pre_tokenizer_99},
    {"decoder", "", decoder_100},
    {0},
};
static const tkm_class_rule HerbertTokenizer_rules[] = {
    {"defaults", "", defaults_101},
    {"model", "", model_102},
    {"normalizer", "", normalizer_29},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_103},
    {"template", "", template_104},
    {0},
};
static const tkm_class_rule LasrTokenizer_rules[] = {
    {"defaults", "", defaults_105},
    {"normalizer", "precompiled=t", normalizer_46},
    {"pre_tokenizer", "", pre_tokenizer_9},
    {"decoder", "", decoder_11},
    {"template", "", template_106},
    {"unk_id", "", unk_id_18},
    {"has_sentinels", "", bos_eos_template_58},
    {0},
};
static const tkm_class_rule LayoutLMv2Tokenizer_rules[] = {
    {"defaults", "", defaults_107},
    {"model", "", model_20},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=tu", normalizer_21},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=f", normalizer_22},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=tu", normalizer_23},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=f", normalizer_24},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=tu", normalizer_25},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=f", normalizer_26},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=tu", normalizer_27},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=f", normalizer_28},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=tu", normalizer_29},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=f", normalizer_30},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=tu", normalizer_31},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=f", normalizer_32},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_34},
    {"template", "", fallback_template_13},
    {0},
};
static const tkm_class_rule LayoutLMv3Tokenizer_rules[] = {
    {"defaults", "", defaults_108},
    {"model", "", model_38},
    {"pre_tokenizer", "add_prefix_space=tu", pre_tokenizer_39},
    {"pre_tokenizer", "add_prefix_space=f", pre_tokenizer_40},
    {"decoder", "", pre_tokenizer_39},
    {"template", "add_prefix_space=tu", template_109},
    {"template", "add_prefix_space=f", template_110},
    {0},
};
static const tkm_class_rule LayoutXLMTokenizer_rules[] = {
    {"defaults", "", defaults_15},
    {"role_flags", "", role_flags_16},
    {"normalizer", "", normalizer_111},
    {"pre_tokenizer", "add_prefix_space=tu", decoder_11},
    {"pre_tokenizer", "add_prefix_space=f", decoder_12},
    {"decoder", "add_prefix_space=tu", decoder_11},
    {"decoder", "add_prefix_space=f", decoder_12},
    {"template", "", template_67},
    {"unk_id", "", unk_id_18},
    {"pieces", "", pieces_112},
    {0},
};
static const tkm_class_rule LlamaTokenizer_rules[] = {
    {"defaults", "", defaults_113},
    {"model", "", model_114},
    {"pre_tokenizer", "add_prefix_space=tu legacy=t", pre_tokenizer_115},
    {"pre_tokenizer", "add_prefix_space=tu legacy=fu", pre_tokenizer_55},
    {"pre_tokenizer", "add_prefix_space=f legacy=t", pre_tokenizer_56},
    {"pre_tokenizer", "add_prefix_space=f legacy=fu", pre_tokenizer_56},
    {"decoder", "add_prefix_space=tu", decoder_57},
    {"decoder", "add_prefix_space=f", decoder_100},
    {0},
};
static const tkm_class_rule LukeTokenizer_rules[] = {
    {"defaults", "", defaults_116},
    {"model", "", model_38},
    {"pre_tokenizer", "add_prefix_space=t", pre_tokenizer_39},
    {"pre_tokenizer", "add_prefix_space=fu", pre_tokenizer_40},
    {"decoder", "", pre_tokenizer_39},
    {"extra_tokens", "extra_special_tokens=t", extra_tokens_117},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=t", extra_tokens_117},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=fu", extra_tokens_118},
    {"fixed_settings", "", fixed_settings_119},
    {0},
};
static const tkm_class_rule MBart50Tokenizer_rules[] = {
    {"defaults", "", defaults_120},
    {"role_flags", "", role_flags_16},
    {"normalizer", "precompiled=t", normalizer_121},
    {"normalizer", "precompiled=fu", normalizer_122},
    {"pre_tokenizer", "", decoder_11},
    {"decoder", "", decoder_11},
    {"template", "as_target=t", template_123},
    {"template", "as_target=fu", template_124},
    {"unk_id", "", unk_id_18},
    {"extra_tokens", "extra_special_tokens=t", extra_tokens_125},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=t", extra_tokens_125},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=fu", extra_tokens_126},
    {"pieces", "", pieces_127},
    {0},
};
static const tkm_class_rule MBartTokenizer_rules[] = {
    {"defaults", "", defaults_128},
    {"role_flags", "", role_flags_16},
    {"pre_tokenizer", "", pre_tokenizer_9},
    {"decoder", "", decoder_11},
    {"template", "as_target=t", template_129},
    {"template", "as_target=fu", template_130},
    {"unk_id", "", unk_id_18},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=t", extra_tokens_131},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=fu", extra_tokens_132},
    {"pieces", "", pieces_133},
    {0},
};
static const tkm_class_rule MPNetTokenizer_rules[] = {
    {"defaults", "", defaults_134},
    {"role_flags", "", role_flags_16},
    {"model", "", model_20},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=tu", normalizer_21},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=f", normalizer_22},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=tu", normalizer_23},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=f", normalizer_24},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=tu", normalizer_25},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=f", normalizer_26},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=tu", normalizer_27},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=f", normalizer_28},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=tu", normalizer_29},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=f", normalizer_30},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=tu", normalizer_31},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=f", normalizer_32},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_34},
    {"template", "", template_110},
    {0},
};
static const tkm_class_rule MarkupLMTokenizer_rules[] = {
    {"defaults", "", defaults_135},
    {"role_flags", "", role_flags_16},
    {"model", "", model_38},
    {"pre_tokenizer", "add_prefix_space=t", pre_tokenizer_39},
    {"pre_tokenizer", "add_prefix_space=fu", pre_tokenizer_40},
    {"decoder", "", pre_tokenizer_39},
    {"template", "", template_136},
    {0},
};
static const tkm_class_rule NllbTokenizer_rules[] = {
    {"defaults", "", defaults_137},
    {"role_flags", "", role_flags_138},
    {"model", "", model_139},
    {"normalizer", "precompiled=t", normalizer_121},
    {"pre_tokenizer", "", decoder_11},
    {"decoder", "", decoder_11},
    {"template", "as_target=t legacy_behaviour=t", template_129},
    {"template", "as_target=t legacy_behaviour=fu", template_123},
    {"template", "as_target=fu legacy_behaviour=t", template_130},
    {"template", "as_target=fu legacy_behaviour=fu", template_124},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=fu", extra_tokens_140},
    {"pieces", "", pieces_141},
    {0},
};
static const tkm_class_rule NougatTokenizer_rules[] = {
    {"defaults", "", defaults_142},
    {"model", "", model_38},
    {"normalizer", "", normalizer_143},
    {"pre_tokenizer", "", pre_tokenizer_144},
    {"decoder", "", pre_tokenizer_39},
    {"template", "", template_145},
    {0},
};
static const tkm_class_rule OpenAIGPTTokenizer_rules[] = {
    {"defaults", "", defaults_146},
    {"model", "", model_42},
    {"normalizer", "", normalizer_25},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_103},
    {0},
};
static const tkm_class_rule PegasusTokenizer_rules[] = {
    {"defaults", "", defaults_147},
    {"normalizer", "precompiled=t", normalizer_121},
    {"normalizer", "precompiled=fu", normalizer_148},
    {"pre_tokenizer", "", decoder_11},
    {"decoder", "", decoder_11},
    {"template", "", template_149},
    {"unk_id", "", unk_id_150},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=t", extra_tokens_151},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=fu", extra_tokens_151},
    {"fixed_settings", "", fixed_settings_152},
    {"pieces", "", pieces_153},
    {0},
};
static const tkm_class_rule Qwen2Tokenizer_rules[] = {
    {"defaults", "", defaults_154},
    {"model", "", model_38},
    {"normalizer", "", normalizer_62},
    {"pre_tokenizer", "add_prefix_space=t", pre_tokenizer_155},
    {"pre_tokenizer", "add_prefix_space=fu", pre_tokenizer_156},
    {"decoder", "", pre_tokenizer_39},
    {"resets_roles", "", bos_eos_template_58},
    {"resets_extra_tokens", "", bos_eos_template_58},
    {0},
};
static const tkm_class_rule Qwen3_5Tokenizer_rules[] = {
    {"defaults", "", defaults_154},
    {"model", "", model_38},
    {"normalizer", "", normalizer_62},
    {"pre_tokenizer", "add_prefix_space=t", pre_tokenizer_157},
    {"pre_tokenizer", "add_prefix_space=fu", pre_tokenizer_158},
    {"decoder", "", pre_tokenizer_39},
    {0},
};
static const tkm_class_rule ReformerTokenizer_rules[] = {
    {"defaults", "", defaults_159},
    {"model", "", model_139},
    {"normalizer", "precompiled=t", normalizer_121},
    {"pre_tokenizer", "", decoder_11},
    {"decoder", "", decoder_11},
    {"resets_extra_tokens", "", bos_eos_template_58},
    {0},
};
static const tkm_class_rule RemBertTokenizer_rules[] = {
    {"defaults", "", defaults_0},
    {"normalizer", "do_lower_case=t keep_accents=tu precompiled=t", normalizer_160},
    {"normalizer", "do_lower_case=t keep_accents=tu precompiled=fu", normalizer_161},
    {"normalizer", "do_lower_case=t keep_accents=f precompiled=t", normalizer_162},
    {"normalizer", "do_lower_case=t keep_accents=f precompiled=fu", normalizer_163},
    {"normalizer", "do_lower_case=fu keep_accents=tu precompiled=t", normalizer_164},
    {"normalizer", "do_lower_case=fu keep_accents=tu precompiled=fu", normalizer_165},
    {"normalizer", "do_lower_case=fu keep_accents=f precompiled=t", normalizer_166},
    {"normalizer", "do_lower_case=fu keep_accents=f precompiled=fu", normalizer_167},
    {"pre_tokenizer", "add_prefix_space=tu", decoder_11},
    {"pre_tokenizer", "add_prefix_space=f", decoder_12},
    {"decoder", "add_prefix_space=tu", decoder_11},
    {"decoder", "add_prefix_space=f", decoder_12},
    {"template", "", fallback_template_13},
    {"unk_id", "", unk_id_168},
    {"resets_extra_tokens", "", bos_eos_template_58},
    {0},
};
static const tkm_class_rule RobertaTokenizer_rules[] = {
    {"defaults", "", defaults_15},
    {"model", "", model_38},
    {"pre_tokenizer", "add_prefix_space=t", pre_tokenizer_39},
    {"pre_tokenizer", "add_prefix_space=fu", pre_tokenizer_40},
    {"decoder", "", pre_tokenizer_39},
    {"template", "add_prefix_space=t trim_offsets=tu", template_109},
    {"template", "add_prefix_space=t trim_offsets=f", template_169},
    {"template", "add_prefix_space=fu trim_offsets=tu", template_110},
    {"template", "add_prefix_space=fu trim_offsets=f", template_170},
    {0},
};
static const tkm_class_rule SeamlessM4TTokenizer_rules[] = {
    {"defaults", "", defaults_171},
    {"model", "", model_139},
    {"normalizer", "", normalizer_172},
    {"pre_tokenizer", "", decoder_73},
    {"decoder", "", decoder_73},
    {"template", "as_target=t", template_173},
    {"template", "as_target=fu", template_124},
    {"pieces", "", pieces_174},
    {0},
};
static const tkm_class_rule Siglip2Tokenizer_rules[] = {
    {"defaults", "", defaults_97},
    {"model", "", model_54},
    {"normalizer", "", normalizer_175},
    {"pre_tokenizer", "", pre_tokenizer_99},
    {"decoder", "", decoder_100},
    {0},
};
static const tkm_class_rule SplinterTokenizer_rules[] = {
    {"defaults", "", defaults_176},
    {"model", "", model_20},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=tu", normalizer_21},
    {"normalizer", "do_lower_case=tu strip_accents=t tokenize_chinese_chars=f", normalizer_22},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=tu", normalizer_23},
    {"normalizer", "do_lower_case=tu strip_accents=f tokenize_chinese_chars=f", normalizer_24},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=tu", normalizer_25},
    {"normalizer", "do_lower_case=tu strip_accents=u tokenize_chinese_chars=f", normalizer_26},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=tu", normalizer_27},
    {"normalizer", "do_lower_case=f strip_accents=t tokenize_chinese_chars=f", normalizer_28},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=tu", normalizer_29},
    {"normalizer", "do_lower_case=f strip_accents=f tokenize_chinese_chars=f", normalizer_30},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=tu", normalizer_31},
    {"normalizer", "do_lower_case=f strip_accents=u tokenize_chinese_chars=f", normalizer_32},
    {"pre_tokenizer", "", pre_tokenizer_33},
    {"decoder", "", decoder_34},
    {"template", "", template_177},
    {"fixed_settings", "", fixed_settings_178},
    {0},
};
static const tkm_class_rule T5Tokenizer_rules[] = {
    {"defaults", "", defaults_105},
    {"normalizer", "precompiled=t", normalizer_46},
    {"pre_tokenizer", "", pre_tokenizer_9},
    {"decoder", "", decoder_11},
    {"template", "", template_106},
    {"unk_id", "", unk_id_168},
    {"has_sentinels", "", bos_eos_template_58},
    {"sentinel_pieces", "", bos_eos_template_58},
    {0},
};
static const tkm_class_rule Tipsv2Tokenizer_rules[] = {
    {"defaults", "", defaults_179},
    {"model", "", model_114},
    {"normalizer", "do_lower_case=tu precompiled=t", normalizer_180},
    {"normalizer", "do_lower_case=tu precompiled=fu", normalizer_181},
    {"normalizer", "do_lower_case=f precompiled=t", normalizer_182},
    {"normalizer", "do_lower_case=f precompiled=fu", normalizer_183},
    {"pre_tokenizer", "", pre_tokenizer_9},
    {"decoder", "", decoder_184},
    {0},
};
static const tkm_class_rule UdopTokenizer_rules[] = {
    {"defaults", "", defaults_185},
    {"pre_tokenizer", "", pre_tokenizer_9},
    {"decoder", "", decoder_11},
    {"template", "", template_106},
    {"unk_id", "", unk_id_186},
    {0},
};
static const tkm_class_rule VideoPrismTokenizer_rules[] = {
    {"defaults", "", defaults_105},
    {"normalizer", "precompiled=t", normalizer_46},
    {"pre_tokenizer", "", pre_tokenizer_9},
    {"decoder", "", decoder_11},
    {"unk_id", "", unk_id_168},
    {"has_sentinels", "", bos_eos_template_58},
    {"sentinel_pieces", "", bos_eos_template_58},
    {0},
};
static const tkm_class_rule WhisperTokenizer_rules[] = {
    {"defaults", "", defaults_187},
    {"model", "", model_38},
    {"pre_tokenizer", "add_prefix_space=t", pre_tokenizer_39},
    {"pre_tokenizer", "add_prefix_space=fu", pre_tokenizer_40},
    {"decoder", "", pre_tokenizer_39},
    {"template", "", template_188},
    {0},
};
static const tkm_class_rule XGLMTokenizer_rules[] = {
    {"defaults", "", defaults_189},
    {"normalizer", "precompiled=t", normalizer_121},
    {"normalizer", "precompiled=fu", normalizer_122},
    {"pre_tokenizer", "add_prefix_space=tu", decoder_11},
    {"pre_tokenizer", "add_prefix_space=f", decoder_12},
    {"decoder", "add_prefix_space=tu", decoder_11},
    {"decoder", "add_prefix_space=f", decoder_12},
    {"template", "", template_190},
    {"unk_id", "", unk_id_18},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=t", extra_tokens_191},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=fu", extra_tokens_192},
    {0},
};
static const tkm_class_rule XLMRobertaTokenizer_rules[] = {
    {"defaults", "", defaults_15},
    {"normalizer", "precompiled=t", normalizer_46},
    {"pre_tokenizer", "add_prefix_space=tu", pre_tokenizer_9},
    {"pre_tokenizer", "add_prefix_space=f", pre_tokenizer_10},
    {"decoder", "add_prefix_space=tu", decoder_11},
    {"decoder", "add_prefix_space=f", decoder_12},
    {"template", "", template_47},
    {"unk_id", "", unk_id_18},
    {"pieces", "", pieces_112},
    {0},
};
static const tkm_class_rule XLNetTokenizer_rules[] = {
    {"defaults", "", defaults_80},
    {"role_flags", "", role_flags_16},
    {"normalizer", "do_lower_case=t precompiled=t", normalizer_3},
    {"normalizer", "do_lower_case=t precompiled=fu", normalizer_4},
    {"normalizer", "do_lower_case=fu precompiled=t", normalizer_7},
    {"normalizer", "do_lower_case=fu precompiled=fu", normalizer_8},
    {"pre_tokenizer", "", pre_tokenizer_9},
    {"decoder", "", decoder_11},
    {"template", "", template_193},
    {"unk_id", "", unk_id_194},
    {"extra_tokens", "extra_special_tokens=fu additional_special_tokens=fu", extra_tokens_195},
    {0},
};

const tkm_tokenizer_class tkm_tokenizer_classes[] = {
    {"AlbertTokenizer", "", "albert yoso",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "spiece.model",
     .rules = AlbertTokenizer_rules},
    {"BarthezTokenizer", "", "barthez",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "sentencepiece.bpe.model",
     .rules = BarthezTokenizer_rules},
    {"BartphoTokenizer", "", "bartpho"},
    {"BasicTokenizer", "", ""},
    {"BertGenerationTokenizer", "", "bert-generation"},
    {"BertJapaneseTokenizer", "", "bert-japanese"},
    {"BertTokenizer",
     "LxmertTokenizer MobileBertTokenizer SqueezeBertTokenizer",
     "align bark bert blip bros chinese_clip convbert distilbert electra ernie "
     "flava git grounding-dino layoutlm lxmert megatron-bert mm-grounding-dino "
     "mobilebert nezha nomic_bert qdqbert realm retribert squeezebert tvp vilt "
     "visual_bert",
     .is_covered = true, .model = TKM_MODEL_WORDPIECE, .vocab_file = "vocab.txt",
     .rules = BertTokenizer_rules},
    {"BertweetTokenizer", "", "bertweet"},
    {"BigBirdTokenizer", "", "big_bird",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "spiece.model",
     .rules = BigBirdTokenizer_rules},
    {"BioGptTokenizer", "", "biogpt"},
    {"BlenderbotSmallTokenizer", "", "blenderbot-small"},
    {"BlenderbotTokenizer", "", "blenderbot",
     .is_covered = true, .model = TKM_MODEL_BPE, .byte_level = true,
     .vocab_file = "vocab.json", .rules = BlenderbotTokenizer_rules},
    {"ByT5Tokenizer", "", "byt5"},
    {"CLIPTokenizer",
     "",
     "aimv2 clip clipseg groupvit omdet-turbo oneformer owlv2 owlvit sam3 "
     "sam3_video xclip",
     .is_covered = true, .decode_finish = TKM_FINISH_CLIP, .model = TKM_MODEL_BPE,
     .byte_level = true, .vocab_file = "vocab.json", .rules = CLIPTokenizer_rules},
    {"CTRLTokenizer", "", "ctrl"},
    {"CamembertTokenizer", "", "camembert",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "sentencepiece.bpe.model",
     .rules = CamembertTokenizer_rules},
    {"CanineTokenizer", "", "canine"},
    {"CharacterTokenizer", "", ""},
    {"ClvpTokenizer", "", "clvp"},
    {"CodeGenTokenizer", "", "",
     .is_covered = true, .model = TKM_MODEL_BPE, .byte_level = true,
     .vocab_file = "vocab.json", .rules = CodeGenTokenizer_rules},
    {"CodeLlamaTokenizer", "", "code_llama",
     .is_covered = true, .model = TKM_MODEL_BPE, .pads_left = true,
     .vocab_file = "tokenizer.model", .rules = CodeLlamaTokenizer_rules},
    {"CohereTokenizer", "", "aya_vision cohere cohere2",
     .is_covered = true, .model = TKM_MODEL_BPE, .pads_left = true,
     .byte_level = true, .vocab_file = "vocab.json", .rules = CohereTokenizer_rules},
    {"ConvBertTokenizer", "", "",
     .is_covered = true, .keeps_file = true, .model = TKM_MODEL_WORDPIECE,
     .vocab_file = "vocab.txt", .rules = ConvBertTokenizer_rules},
    {"CpmAntTokenizer", "", "cpmant"},
    {"CpmTokenizer", "", "cpm"},
    {"DPRContextEncoderTokenizer", "", "",
     .is_covered = true, .model = TKM_MODEL_WORDPIECE, .vocab_file = "vocab.txt",
     .rules = DPRContextEncoderTokenizer_rules},
    {"DPRQuestionEncoderTokenizer", "", "dpr",
     .is_covered = true, .model = TKM_MODEL_WORDPIECE, .vocab_file = "vocab.txt",
     .rules = DPRQuestionEncoderTokenizer_rules},
    {"DPRReaderTokenizer", "", "",
     .is_covered = true, .model = TKM_MODEL_WORDPIECE, .vocab_file = "vocab.txt",
     .rules = DPRReaderTokenizer_rules},
    {"DebertaTokenizer", "", "deberta",
     .is_covered = true, .model = TKM_MODEL_BPE, .byte_level = true,
     .vocab_file = "vocab.json", .rules = DebertaTokenizer_rules},
    {"DebertaV2Tokenizer", "", "deberta-v2",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "spm.model",
     .rules = DebertaV2Tokenizer_rules},
    {"DiaTokenizer", "", "dia"},
    {"DistilBertTokenizer", "", "",
     .is_covered = true, .model = TKM_MODEL_WORDPIECE, .vocab_file = "vocab.txt",
     .rules = DistilBertTokenizer_rules},
    {"EsmTokenizer", "", "esm"},
    {"EsmcTokenizer", "", "esmc esmfold2",
     .is_covered = true, .model = TKM_MODEL_BPE, .rules = EsmcTokenizer_rules},
    {"FNetTokenizer", "", "fnet",
     .is_covered = true, .keeps_file = true, .model = TKM_MODEL_UNIGRAM,
     .vocab_file = "spiece.model", .rules = FNetTokenizer_rules},
    {"FSMTTokenizer", "", "fsmt"},
    {"FastSpeech2ConformerTokenizer", "", ""},
    {"FlaubertTokenizer", "", "flaubert"},
    {"FunnelTokenizer", "", "funnel",
     .is_covered = true, .model = TKM_MODEL_WORDPIECE, .vocab_file = "vocab.txt",
     .rules = FunnelTokenizer_rules},
    {"GPT2Tokenizer",
     "",
     "blip-2 codegen dbrx emu3 gpt2 gpt_neo gptj instructblip instructblipvideo "
     "jais2 opt phi starcoder2",
     .is_covered = true, .model = TKM_MODEL_BPE, .byte_level = true,
     .vocab_file = "vocab.json", .rules = GPT2Tokenizer_rules},
    {"GPTNeoXJapaneseTokenizer", "", "gpt_neox_japanese"},
    {"GPTNeoXTokenizer", "", "falcon_mamba gpt_neox mamba mamba2 mpt olmo olmoe rwkv xlstm",
     .is_covered = true, .model = TKM_MODEL_BPE, .byte_level = true,
     .vocab_file = "vocab.json", .rules = GPTNeoXTokenizer_rules},
    {"GPTSw3Tokenizer", "", "gpt-sw3"},
    {"GemmaTokenizer",
     "",
     "diffusion_gemma gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text "
     "recurrent_gemma shieldgemma2 t5gemma zaya",
     .is_covered = true, .model = TKM_MODEL_BPE, .pads_left = true,
     .rules = GemmaTokenizer_rules},
    {"HerbertTokenizer", "", "herbert",
     .is_covered = true, .model = TKM_MODEL_BPE, .vocab_file = "vocab.json",
     .rules = HerbertTokenizer_rules},
    {"LasrTokenizer", "", "lasr_ctc lasr_encoder",
     .is_covered = true, .decode_finish = TKM_FINISH_CTC, .model = TKM_MODEL_UNIGRAM,
     .vocab_file = "spiece.model", .rules = LasrTokenizer_rules},
    {"LayoutLMv2Tokenizer", "", "layoutlmv2",
     .is_covered = true, .model = TKM_MODEL_WORDPIECE, .vocab_file = "vocab.txt",
     .rules = LayoutLMv2Tokenizer_rules},
    {"LayoutLMv3Tokenizer", "", "layoutlmv3",
     .is_covered = true, .model = TKM_MODEL_BPE, .byte_level = true,
     .vocab_file = "vocab.json", .rules = LayoutLMv3Tokenizer_rules},
    {"LayoutXLMTokenizer", "", "layoutxlm",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "sentencepiece.bpe.model",
     .rules = LayoutXLMTokenizer_rules},
    {"LlamaTokenizer", "", "idefics idefics2",
     .is_covered = true, .model = TKM_MODEL_BPE, .pads_left = true,
     .vocab_file = "tokenizer.model", .rules = LlamaTokenizer_rules},
    {"LukeTokenizer", "", "luke",
     .is_covered = true, .decode_finish = TKM_FINISH_AS_DECODED, .model = TKM_MODEL_BPE,
     .byte_level = true, .vocab_file = "vocab.json", .rules = LukeTokenizer_rules},
    {"M2M100Tokenizer", "", "m2m_100"},
    {"MBart50Tokenizer", "", "mbart50",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "sentencepiece.bpe.model",
     .rules = MBart50Tokenizer_rules},
    {"MBartTokenizer", "", "mbart",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "sentencepiece.bpe.model",
     .rules = MBartTokenizer_rules},
    {"MLukeTokenizer", "", "mluke"},
    {"MPNetTokenizer", "", "mpnet",
     .is_covered = true, .model = TKM_MODEL_WORDPIECE, .vocab_file = "vocab.txt",
     .rules = MPNetTokenizer_rules},
    {"MarianTokenizer", "", "marian"},
    {"MarkupLMTokenizer", "", "markuplm",
     .is_covered = true, .model = TKM_MODEL_BPE, .byte_level = true,
     .vocab_file = "vocab.json", .rules = MarkupLMTokenizer_rules},
    {"MecabTokenizer", "", ""},
    {"MgpstrTokenizer", "", "mgp-str"},
    {"MyT5Tokenizer", "", "myt5"},
    {"NllbTokenizer", "", "nllb nllb-moe",
     .is_covered = true, .model = TKM_MODEL_BPE, .vocab_file = "sentencepiece.bpe.model",
     .rules = NllbTokenizer_rules},
    {"NougatTokenizer", "", "nougat pp_formulanet",
     .is_covered = true, .model = TKM_MODEL_BPE, .byte_level = true,
     .vocab_file = "vocab.json", .rules = NougatTokenizer_rules},
    {"OpenAIGPTTokenizer", "", "openai-gpt",
     .is_covered = true, .model = TKM_MODEL_BPE, .vocab_file = "vocab.json",
     .rules = OpenAIGPTTokenizer_rules},
    {"PLBartTokenizer", "", "plbart"},
    {"ParakeetTokenizer",
     "",
     "granite_speech5_ctc nemotron3_5_asr nemotron_asr_streaming parakeet_ctc "
     "parakeet_rnnt parakeet_tdt",
     .is_covered = true, .decode_finish = TKM_FINISH_CTC, .keeps_file = true},
    {"PegasusTokenizer", "", "pegasus",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "spiece.model",
     .rules = PegasusTokenizer_rules},
    {"PerceiverTokenizer", "", "perceiver"},
    {"PhobertTokenizer", "", "phobert"},
    {"Pop2PianoTokenizer", "", ""},
    {"ProphetNetTokenizer", "", "prophetnet"},
    {"Qwen2Tokenizer",
     "",
     "audioflamingo3 colqwen2 cosmos3_omni fun_asr_nano hunyuan_vl internvl "
     "lighton_ocr ovis2 qianfan_ocr qwen2 qwen2_5_omni qwen2_5_vl qwen2_audio "
     "qwen2_moe qwen2_vl qwen3 qwen3_asr qwen3_moe qwen3_next qwen3_omni_moe "
     "qwen3_vl qwen3_vl_moe vibevoice",
     .is_covered = true, .model = TKM_MODEL_BPE, .byte_level = true,
     .vocab_file = "vocab.json", .rules = Qwen2Tokenizer_rules},
    {"Qwen3_5Tokenizer", "", "qwen3_5 qwen3_5_moe qwen3_5_text qwen4_exp",
     .is_covered = true, .model = TKM_MODEL_BPE, .byte_level = true,
     .vocab_file = "tokenizer.model", .rules = Qwen3_5Tokenizer_rules},
    {"RagTokenizer", "", "rag"},
    {"ReformerTokenizer", "", "reformer",
     .is_covered = true, .model = TKM_MODEL_BPE, .vocab_file = "spiece.model",
     .rules = ReformerTokenizer_rules},
    {"RemBertTokenizer", "", "rembert",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "sentencepiece.model",
     .rules = RemBertTokenizer_rules},
    {"RoCBertTokenizer", "", "roc_bert"},
    {"RoFormerTokenizer", "", "roformer"},
    {"RobertaTokenizer",
     "BartTokenizer LEDTokenizer MvpTokenizer",
     "bart bridgetower clap data2vec-text florence2 ibert led lilt longformer mega"
     " mra mvp roberta roberta-prelayernorm",
     .is_covered = true, .model = TKM_MODEL_BPE, .byte_level = true,
     .vocab_file = "vocab.json", .rules = RobertaTokenizer_rules},
    {"SeamlessM4TTokenizer", "", "seamless_m4t seamless_m4t_v2",
     .is_covered = true, .model = TKM_MODEL_BPE, .vocab_file = "sentencepiece.bpe.model",
     .rules = SeamlessM4TTokenizer_rules},
    {"Siglip2Tokenizer", "", "siglip2",
     .is_covered = true, .model = TKM_MODEL_BPE, .pads_left = true,
     .rules = Siglip2Tokenizer_rules},
    {"SiglipTokenizer", "", "siglip"},
    {"Speech2TextTokenizer", "", "speech_to_text"},
    {"SpeechT5Tokenizer", "", "speecht5"},
    {"SplinterTokenizer", "", "splinter",
     .is_covered = true, .model = TKM_MODEL_WORDPIECE, .vocab_file = "vocab.txt",
     .rules = SplinterTokenizer_rules},
    {"T5Tokenizer", "", "mt5 musicgen musicgen_melody switch_transformers t5",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "spiece.model",
     .rules = T5Tokenizer_rules},
    {"TapasTokenizer", "", "tapas"},
    {"Tipsv2Tokenizer", "", "tipsv2",
     .is_covered = true, .model = TKM_MODEL_BPE, .vocab_file = "tokenizer.model",
     .rules = Tipsv2Tokenizer_rules},
    {"TokenizersBackend",
     "PreTrainedTokenizer",
     "EvollaModel arctic aria bigbird_pegasus camembertv2-base canary chameleon "
     "chatlm cohere_asr deepseek_ocr deepseek_ocr2 deepseek_v2 deepseek_v3 "
     "deepseek_v32 deepseek_v4 deepseek_vl deepseek_vl_hybrid deepseek_vl_v2 "
     "ernie4_5 ernie4_5_moe flex_olmo fuyu glm glm4 glm4_moe glm4_moe_lite glm4v "
     "glm4v_moe glm_image glmasr got_ocr2 gpt_bigcode granite granitemoe "
     "granitemoehybrid granitemoeshared h2ovl_chat hyperclovax hyperclovax_vlm "
     "internlm2 jamba janus kimi_k25 kimi_linear kosmos-2 llava llava_next "
     "mimo_v2_flash minicpm3 minicpmv minicpmv4_6 minimax_m2 ministral ministral3 "
     "mistral mistral3 mixtral modernbert molmo molmo2 nemotron nvfp4 "
     "nystromformer olmo2 olmo3 olmo_hybrid opencua openvla paddleocr_vl pegasus_x"
     " persimmon phi3 phi3_v phimoe pix2struct pixtral smolvlm stablelm step3_vl "
     "step3p5 umt5 vipllava vision-encoder-decoder voxtral voxtral_realtime "
     "xlm-roberta-xl",
     .is_covered = true},
    {"UdopTokenizer", "", "udop",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "spiece.model",
     .rules = UdopTokenizer_rules},
    {"VideoPrismTokenizer", "", "videoprism",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "spiece.model",
     .rules = VideoPrismTokenizer_rules},
    {"VitsTokenizer", "", "vits"},
    {"Wav2Vec2CTCTokenizer",
     "",
     "data2vec-audio hubert unispeech unispeech-sat wav2vec2 wav2vec2-bert "
     "wav2vec2-conformer"},
    {"Wav2Vec2PhonemeCTCTokenizer", "", "wav2vec2_phoneme"},
    {"WhisperTokenizer", "", "whisper",
     .is_covered = true, .decode_finish = TKM_FINISH_WHISPER, .model = TKM_MODEL_BPE,
     .byte_level = true, .vocab_file = "vocab.json", .rules = WhisperTokenizer_rules},
    {"WordpieceTokenizer", "", ""},
    {"XGLMTokenizer", "", "xglm",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .rules = XGLMTokenizer_rules},
    {"XLMRobertaTokenizer", "", "jina_embeddings_v3 metaclip_2 trocr xlm-roberta xmod",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .vocab_file = "sentencepiece.bpe.model",
     .rules = XLMRobertaTokenizer_rules},
    {"XLMTokenizer", "", "xlm"},
    {"XLNetTokenizer", "", "xlnet",
     .is_covered = true, .model = TKM_MODEL_UNIGRAM, .pads_left = true,
     .vocab_file = "spiece.model", .rules = XLNetTokenizer_rules},
    {0},
};

const char *const tkm_generic_repositories[] = {
    "deepseek-ai/deepseek-r1-distill-llama-*",
    "deepseek-ai/deepseek-coder-*",
    "allenai/dolma2-tokenizer",
    "google/umt5-small",
    "salesforce/blip2-opt-*",
    "salesforce/blip2-flan-t5-*",
    "salesforce/instructblip-flan-t5-*",
    "stepfun-ai/step-3.7-*",
    NULL,
};
/* clang-format on */
