# make fuzz [TARGETS="parquet pickle"] [CPU_SECONDS=180]; see CONTRIBUTING.md.

TARGETS := $(basename $(notdir $(wildcard fuzz/targets/*.c)))
CPU_SECONDS := 180

.PHONY: fuzz fuzz-seeds
fuzz: packages-build
	@tools/system-packages install fuzz
	@$(call configure,build/fuzz,-DCMAKE_C_COMPILER=clang -DTOKENMILL_FUZZ=ON)
	@$(call compile,build/fuzz,fuzzers)
	@$(FIXED_ADDRESSES) fuzz/run build/fuzz $(CPU_SECONDS) $(TARGETS)

fuzz-seeds: .venv/dev.done
	PYTHONPATH=tests "$(BIN)/python" -m hardening.fuzz_seeds
