# The steps of .ci/run. They overlap, since many of them wait for the network, the disk or a timer.
# A step's output appears when it ends. The long ones are listed first, so that none of them runs alone at the end.
CONFORM := ../shared/tools/conform
STEPS := tests editors container minimum newest lint windows $(if $(wildcard $(CONFORM)),conformance) compat

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.ONESHELL:
.PHONY: all venv programs actionlint $(STEPS)
unexport MAKEFLAGS MFLAGS MAKELEVEL
export PATH := $(WORK)/bin:$(PATH)

define step
printf '\n== %s\n' $@
trap '[ $$? = 0 ] && result=passed || result=FAILED; printf "%-12s %s %4d s\n" $@ $$result $$SECONDS >>"$(WORK)/summary"' EXIT
endef

# The suites yield to the steps that have short deadlines.
SUITE := nice -n 5 make test
CONTAINER_TEST := tests/packaging/test_container.py
# These install the pinned versions into an environment of their own, so the lowest versions never reach them.
PINNED_TESTS := tests/packaging/test_installed.py tests/cli/test_ci.py::test_pre_commit_runs_the_hook

all: $(STEPS)

venv:
	$(step)
	make --silent .venv/.installed-dev

programs:
	$(step)
	.ci/apt nvim:neovim node:nodejs git socat jq systemd-socket-activate:systemd

actionlint:
	$(step)
	.ci/conda "$(WORK)/tools" actionlint
	mkdir "$(WORK)/bin"
	ln -s "$(WORK)/tools/bin/actionlint" "$(WORK)/bin/"

lint: venv
	$(step)
	make lint

tests: venv programs actionlint
	$(step)
	$(SUITE) ARGS="--deselect $(CONTAINER_TEST)"

# At the lowest versions that pyproject.toml allows, Python's too.
minimum: programs actionlint
	$(step)
	{ .ci/minimum-versions && grep '^pytest' .constraints.txt; } >"$(WORK)/minimum.txt"
	.ci/conda "$(WORK)/oldest" python=3.11
	$(SUITE) PYTHON="$(WORK)/oldest/bin/python3" VENV="$(WORK)/minimum" CONSTRAINTS="$(WORK)/minimum.txt" \
	  ARGS="$(addprefix --deselect=,$(CONTAINER_TEST) $(PINNED_TESTS))"

# On the newest Python and Neovim.
newest: programs actionlint
	$(step)
	.ci/conda "$(WORK)/newest" python=3.15 nvim
	mkdir "$(WORK)/nvim"
	ln -s "$(WORK)/newest/bin/nvim" "$(WORK)/nvim/"
	PATH="$(WORK)/nvim:$$PATH" $(SUITE) PYTHON="$(WORK)/newest/bin/python3" VENV="$(WORK)/venv" \
	  ARGS="--deselect $(CONTAINER_TEST)"

# The image is built with versions of its own, so its test runs once.
container: venv programs
	$(step)
	.ci/apt buildah podman runc debootstrap
	if [ "$$(id -u)" = 0 ]; then
	  export CONTAINERS_CONF="$(CURDIR)/.ci/containers.conf" SUBAGENTD_BASE_IMAGE=localhost/subagentd-base
	  .ci/base-image "$$SUBAGENTD_BASE_IMAGE"
	fi
	.venv/bin/python -m pytest $(CONTAINER_TEST)

editors: venv programs
	$(step)
	.ci/editors

windows: venv programs
	$(step)
	.ci/windows

# One real tool, to keep the rig working.
compat: venv programs
	$(step)
	make compat ARGS="--tool deepagents --files 200"

conformance: venv programs
	$(step)
	status=0
	$(CONFORM) .venv/bin/subagentd --all || status=1
	$(CONFORM) .venv/bin/subagentd defaults verdict next review || status=1
	for seed in 2 3 4; do
	  CONFORM_SEED=$$seed $(CONFORM) .venv/bin/subagentd faults || status=1
	done
	exit $$status
