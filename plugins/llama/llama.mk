# make llama [LLAMA=FOLDER]: the optional llama.cpp plug-in; see docs/generate.md.

LLAMA_PACKAGE := llama.cpp=9222=cpu*
LLAMA_ENVIRONMENT := $(CURDIR)/.venv-llama
CONDA := $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))

# An installed llama.cpp, or a source tree with shared libraries in build/bin.
LLAMA ?= $(LLAMA_ENVIRONMENT)
LLAMA_FOLDER = $(abspath $(patsubst ~/%,$(HOME)/%,$(LLAMA)))
LLAMA_LIBRARIES = $(dir $(firstword $(shell ls -d $(foreach folder,lib lib64 build/bin, \
                  "$(LLAMA_FOLDER)/$(folder)/libllama.so") 2>/dev/null)))
LLAMA_FLAGS = -std=c11 -D_GNU_SOURCE -O3 -Wall -Wextra $(if $(filter ON,$(WERROR)),-Werror) \
              -Iinclude -Isrc -isystem "$(LLAMA_FOLDER)/include" \
              -isystem "$(LLAMA_FOLDER)/ggml/include"
LLAMA_LINK = -L"$(LLAMA_LIBRARIES)" -Wl,-rpath,"$(LLAMA_LIBRARIES)" -lllama -pthread

# These include llama.cpp's headers, so they are built and linted apart from the rest.
LLAMA_SOURCES := plugins/llama/plugin.c bench/peers/llama_samplers.c

.PHONY: llama llama-files llama-plugin llama-if-possible lint-llama

$(LLAMA_ENVIRONMENT)/done:
	@test -n "$(CONDA)" || { echo "This needs micromamba, mamba or conda. Install one, or name" \
	    "your own llama.cpp: make llama LLAMA=FOLDER" >&2; exit 1; }
	@rm -rf "$(LLAMA_ENVIRONMENT)"
	@tools/timed "install of llama.cpp" "$(CONDA)" create --yes --quiet \
	    --prefix "$(LLAMA_ENVIRONMENT)" --override-channels --channel conda-forge '$(LLAMA_PACKAGE)'
	@touch "$@"

llama-files: $(if $(filter $(LLAMA_ENVIRONMENT),$(LLAMA)),$(LLAMA_ENVIRONMENT)/done)

llama-plugin: llama-files packages-build
	@test -n "$(LLAMA_LIBRARIES)" || { echo "$(LLAMA) has no libllama.so in lib, lib64 or" \
	    "build/bin. Build llama.cpp there with -DBUILD_SHARED_LIBS=ON." >&2; exit 1; }
	@mkdir -p build
	@tools/timed "build of build/libtokenmill-llama.so" $(CC) $(LLAMA_FLAGS) -shared -fPIC \
	    plugins/llama/plugin.c -o build/libtokenmill-llama.so $(LLAMA_LINK)

llama: release llama-plugin

# The tests, the linter and the benchmark use llama.cpp where it can be had: conda-forge has it for
# x86-64. LLAMA= leaves it out.
CAN_HAVE_LLAMA := $(if $(filter $(LLAMA_ENVIRONMENT),$(LLAMA)), \
                  $(and $(CONDA),$(filter x86_64,$(shell uname -m))),$(LLAMA))
ifneq ($(strip $(CAN_HAVE_LLAMA)),)
llama-if-possible: llama-plugin
lint-llama: llama-files packages-lint
	@tools/timed "clang-tidy of the plug-in" clang-tidy --quiet $(LLAMA_SOURCES) -- $(LLAMA_FLAGS)
build/llama-samplers: bench/peers/llama_samplers.c llama-files release
	@$(CC) $(LLAMA_FLAGS) $< -o $@ $(LLAMA_LINK) -Wl,-rpath-link,"$(LLAMA_LIBRARIES)"
bench: build/llama-samplers
else
llama-if-possible lint-llama:
	@echo "== $@: SKIPPED, since llama.cpp takes micromamba, mamba, conda or LLAMA=FOLDER"
	@test "$(CI)" != true || { echo "With CI=true nothing may be skipped." >&2; exit 1; }
endif

test-python test-slow: llama-if-possible
lint: lint-llama
