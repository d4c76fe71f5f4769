# The usual commands. CMake does the building; docs/building.md describes each target.

TOKENIZER := gpt2
PREFIX := /usr/local
WERROR := OFF
JOBS := $(shell nproc)

BIN := $(CURDIR)/.venv/bin
OLD_DATASETS := $(CURDIR)/.venv-datasets2
OLDEST_HUB := $(CURDIR)/.venv-oldest-hub
export CMAKE_GENERATOR ?= Ninja
ifdef CONDA_PREFIX
export PKG_CONFIG_PATH := $(CONDA_PREFIX)/lib/pkgconfig$(PKG_CONFIG_PATH:%=:%)
export CMAKE_PREFIX_PATH := $(CONDA_PREFIX)$(CMAKE_PREFIX_PATH:%=:%)
endif

.DEFAULT_GOAL := release
.PHONY: release install demo clean test test-asan test-tsan test-python test-slow conformance \
        lint lint-json lint-c-format lint-c lint-python format asan tsan packages-build packages-python \
        packages-test packages-lint test-aarch64

# $(call configure,FOLDER,OPTIONS) and $(call compile,FOLDER,TARGET)
configure = cmake -S . -B $1 --log-level=WARNING -DTOKENMILL_WERROR=$(WERROR) $2 >/dev/null
compile = tools/timed "build of $1" cmake --build $1 --parallel $(JOBS) --target $2

# Building

# Plain `make` installs nothing: it only says what is missing.
release: | $(if $(filter-out release install clean,$(MAKECMDGOALS)),packages-build)
	@tools/system-packages check build
	@$(call configure,build)
	@$(call compile,build,all)

install: release
	cmake --install build --prefix "$(PREFIX)"

demo: release $(if $(or $(filter bytes,$(TOKENIZER)),$(shell command -v hf)),,.venv/hub.done)
	PATH="$$PATH:$(BIN)" build/tokenmill pack examples/sample.jsonl -t "$(TOKENIZER)" \
	    --length 64 --validation 2 --overwrite -o build/demo
	build/tokenmill inspect build/demo

clean:
	rm -rf build dist

# Setting up. Each waits for the one before, since apt and pip cannot run twice at once.

packages-build:
	@tools/system-packages install build
packages-python: packages-build
	@tools/system-packages install python
packages-test: packages-python
	@tools/system-packages install test
packages-lint: packages-test
	@tools/system-packages install lint

# $(call pip-install,ENVIRONMENT,ARGUMENTS)
define pip-install
@test -x "$1/bin/pip" || python3 -m venv "$1"
@tools/timed "pip install of $<" "$1/bin/pip" install --quiet --no-compile -r $< $2
@touch $@
endef

.venv/hub.done: requirements/hub.txt requirements/versions.txt | packages-python
	$(call pip-install,.venv,-c requirements/versions.txt)
.venv/dev.done: requirements/dev.txt requirements/versions.txt | .venv/hub.done
	$(call pip-install,.venv,-c requirements/versions.txt)
.venv-datasets2/done: requirements/datasets2.txt | packages-python
	$(call pip-install,.venv-datasets2,--no-deps)
.venv-curation/done: requirements/curation.txt | packages-python
	$(call pip-install,.venv-curation,--no-deps)
.venv-oldest-hub/done: requirements/oldest-hub.txt | packages-python
	$(call pip-install,.venv-oldest-hub,--no-deps)

# Debian has no S3 server. Without a conda program, the tests that need one are skipped.
CONDA := $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
.venv-s3/done:
	@tools/timed "install of MinIO" "$(CONDA)" create --quiet --yes --prefix "$(CURDIR)/.venv-s3" \
	    --override-channels --channel conda-forge minio-server >/dev/null
	@touch $@

# Testing

# GCC 12's sanitizers crash at start on kernels that randomize addresses widely.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)
CTEST = $(FIXED_ADDRESSES) ctest --parallel $(JOBS) --output-on-failure --no-tests=error
PYTEST = env -u PYTHONDONTWRITEBYTECODE PATH="$(BIN):$$PATH" OMP_NUM_THREADS=1 TOKENMILL_SANITIZED_BUILD="$(CURDIR)/build/asan" \
         TOKENMILL_OLD_DATASETS="$(OLD_DATASETS)" TOKENMILL_OLDEST_HUB="$(OLDEST_HUB)" \
         $(FIXED_ADDRESSES) pytest --quiet -n $(JOBS) --dist loadfile --durations 10
PYTEST_NEEDS := release asan .venv/dev.done .venv-curation/done .venv-datasets2/done .venv-oldest-hub/done \
                $(if $(CONDA),.venv-s3/done)

test: test-python test-asan test-tsan

asan: packages-test
	@$(call configure,build/asan,-DTOKENMILL_TESTS=ON -DTOKENMILL_SANITIZE=address$(comma)undefined)
	@$(call compile,build/asan,all)
tsan: packages-test
	@$(call configure,build/tsan,-DTOKENMILL_TESTS=ON -DTOKENMILL_SANITIZE=thread)
	@nice $(call compile,build/tsan,threads_tests)
comma := ,

test-asan: asan
	@tools/timed "C tests under ASan and UBSan" $(CTEST) --test-dir build/asan
test-tsan: tsan
	@tools/timed "C tests under TSan" $(CTEST) --test-dir build/tsan --label-regex threads
test-python: $(PYTEST_NEEDS)
	@tools/timed "Python tests" $(PYTEST) -m "not slow"
test-slow: $(PYTEST_NEEDS)
	@tools/system-packages install slurm
	@tools/timed "slow Python tests" $(PYTEST) -m slow
conformance: $(PYTEST_NEEDS)
	@tools/timed "conformance tests" $(PYTEST) tests/conformance

test-aarch64: packages-test
	@tools/system-packages install aarch64
	@test -f build/aarch64-libraries/done || tools/aarch64-libraries build/aarch64-libraries
	@$(call configure,build/aarch64,-DTOKENMILL_TESTS=ON --toolchain cmake/aarch64.cmake)
	@$(call compile,build/aarch64,all)
	@tools/timed "C tests on AArch64" $(CTEST) --test-dir build/aarch64

# What is committed but made from the sources; CONTRIBUTING.md says when to run it.
.PHONY: generated
generated: release .venv/dev.done
	build/tokenmill manual > docs/commands.md
	PYTHONPATH=tests "$(BIN)/python" -m hardening.abi
	PYTHONPATH=tests "$(BIN)/python" -m hardening.old_datasets

# Linting

SOURCE_FOLDERS = $(filter-out build% dist/ out/ shared/,$(wildcard */))
C_FILES = $(shell find $(SOURCE_FOLDERS) -name '*.[ch]')
TIDIED_FILES = $(filter-out $(LLAMA_SOURCES),$(filter %.c,$(C_FILES)))
TYPED_FILES = $(shell find $(filter-out tests/,$(SOURCE_FOLDERS)) -name '*.py' -o -name '*.pyi')

lint: lint-c lint-c-format lint-json lint-python

# Jansson's parsers misbehave when an allocation fails. cli/json.c guards the one call of them.
lint-json:
	@! grep -rnE '\bjson_load(s|b|f|fd|_file|_callback) *\(' --include='*.[ch]' \
	    src include cli python plugins | grep -v '^cli/json.c:' || \
	    { echo "Parse JSON with store/json_tree.h, or in the command with cli_parse_json." >&2; exit 1; }

lint-c-format: packages-lint
	@tools/timed clang-format clang-format --dry-run --Werror $(C_FILES)
lint-c: packages-lint
	@$(call configure,build/lint,-DTOKENMILL_TESTS=ON $(LINT_OPTIONS))
	@printf '%s\n' $(TIDIED_FILES) | tools/timed clang-tidy nice xargs -P $(JOBS) -n 8 \
	    clang-tidy -p build/lint --quiet --extra-arg=-fno-caret-diagnostics
lint-python: .venv/dev.done
	@tools/timed "ruff check" "$(BIN)/ruff" check --quiet
	@tools/timed "ruff format" "$(BIN)/ruff" format --check --quiet
	@tools/timed mypy "$(BIN)/mypy" --strict $(TYPED_FILES)

format: packages-lint .venv/dev.done
	@clang-format -i $(C_FILES)
	@"$(BIN)/ruff" format --quiet

-include bench/bench.mk fuzz/fuzz.mk plugins/llama/llama.mk python/python.mk
