# make bench CORPUS=corpus.jsonl [BENCH="--suite pack --threads 8"]; see docs/performance.md.

.PHONY: bench
.venv/bench.done: requirements/bench.txt requirements/versions.txt | .venv/dev.done
	@tools/system-packages install bench
	$(call pip-install,.venv,-c requirements/versions.txt)
.venv/litdata.done: requirements/litdata.txt | .venv/bench.done
	$(call pip-install,.venv,--no-deps)
.venv-peers/done: requirements/peers.txt | packages-python
	$(call pip-install,.venv-peers,--compile)

# Without bytecode, a peer would be charged with compiling its imports. Some packages hold files
# that do not compile, which is no matter here.
bench: release .venv/bench.done .venv/litdata.done .venv-peers/done .venv-curation/done
	@"$(BIN)/python" -m compileall -qq -j0 .venv/lib build/python || true
	"$(BIN)/python" -m bench $(if $(CORPUS),--corpus "$(CORPUS)") $(BENCH)
