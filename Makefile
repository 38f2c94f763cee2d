PYTHON ?= python3
PREFIX ?= /usr/local
DESTDIR ?=

BIN := .venv/bin
# One process more than there are processors, since many tests wait for a timeout.
PYTEST = $(BIN)/pytest --quiet --maxprocesses 8 --numprocesses $$(($$(nproc) + 1))
INSTALLED := $(PREFIX)/lib/clinfo-py

.PHONY: run test test-slow test-windows test-arm64 test-gpu-drivers miscompilations applications lint runtime generated install uninstall clean

run: runtime
	$(BIN)/clinfo-py list
	$(BIN)/clinfo-py bench

test: .venv/test runtime
	$(PYTEST) --dist worksteal -m 'not slow'

test-slow: .venv/test runtime
	$(PYTEST) --dist worksteal -m slow

test-windows test-arm64 test-gpu-drivers: test-%: .venv/test
	tools/legs/$*.sh

# The faults of a group share a process, so that its run without a fault is made once.
miscompilations: .venv/test
	$(PYTEST) --dist loadgroup tests/miscompilations/*.py

# It needs darktable and hashcat.
applications: .venv/test
	$(PYTEST) tests/applications/agreement.py

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	for platform in linux darwin win32; do $(BIN)/mypy --platform $$platform --cache-dir .mypy_cache/$$platform || exit; done
	$(BIN)/lint-imports

runtime: .venv/base
	@sh tools/provide-runtime.sh $(BIN)

generated: .venv/base
	$(BIN)/python tools/generate.py

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/test .venv/lint: .venv/%: .venv/base
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

# An environment of its own, so that the system's Python stays as it is. The launcher is written
# here because pip's would name the interpreter under DESTDIR.
install:
	$(PYTHON) -m venv "$(DESTDIR)$(INSTALLED)"
	"$(DESTDIR)$(INSTALLED)/bin/python" -m pip install --quiet .
	mkdir -p "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/share/man/man1"
	printf '#!/bin/sh\nexec "$$(dirname "$$(readlink -f "$$0")")/../lib/clinfo-py/bin/python" -P -m clinfo_py "$$@"\n' \
		> "$(DESTDIR)$(PREFIX)/bin/clinfo-py"
	chmod 755 "$(DESTDIR)$(PREFIX)/bin/clinfo-py"
	install -m 644 man/clinfo-py.1 "$(DESTDIR)$(PREFIX)/share/man/man1/"

uninstall:
	rm -rf "$(DESTDIR)$(INSTALLED)"
	rm -f "$(DESTDIR)$(PREFIX)/bin/clinfo-py" "$(DESTDIR)$(PREFIX)/share/man/man1/clinfo-py.1"

clean:
	rm -rf .venv .legs dist
