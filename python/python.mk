# The Python package: its wheel, and the check that it installs.

.PHONY: wheel test-package
.venv/wheel.done: requirements/wheel.txt requirements/versions.txt | .venv/hub.done
	$(call pip-install,.venv,-c requirements/versions.txt)

# auditwheel copies the libraries that the system's build links to into the wheel.
wheel: .venv/wheel.done
	rm -rf build/wheel
	"$(BIN)/pip" wheel --quiet --no-deps --no-build-isolation --wheel-dir build/wheel .
	PATH="$(BIN):$$PATH" auditwheel repair --strip --wheel-dir dist build/wheel/*.whl

test: test-package
test-package: .venv/dev.done | packages-test
	@tools/timed "pip and wheel installs" nice env PATH="$(BIN):$$PATH" pytest --quiet \
	    -p no:cacheprovider tests/python/check_installing.py
