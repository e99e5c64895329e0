# SPDX-License-Identifier: GPL-2.0

BUILD ?= build
override BUILD := $(abspath $(BUILD))
export BUILD

# The running kernel's headers, or else those of the default guest.
KDIR ?= $(wildcard /lib/modules/$(shell uname -r)/build)
MODULE_KERNEL = $(if $(KDIR),$(abspath $(KDIR)),$(or $(KERNEL),default))
MODULE_DIR = $(if $(filter $(CURDIR)/build,$(BUILD)),kmod,$(BUILD))

DEMO_GUEST = selftests/vm/run -k $(or $(KERNEL),default) -b module,programs -p nginx

.PHONY: all module programs install install-module install-tools uninstall deb deps
.PHONY: test test-debug test-cross test-packaging lint fuzz bench demo shell clean help

all: module programs

module:
	@scripts/build module $(MODULE_KERNEL) $(MODULE_DIR)

programs:
	@scripts/build programs

install: install-module install-tools

# A guest's module is of no use to this machine.
install-module:
	$(if $(KDIR)$(DESTDIR),,$(error this kernel's headers are not installed; install them, or set KDIR))
	@$(MAKE) --no-print-directory module
	@scripts/install module $(MODULE_DIR)/ringlb.ko

install-tools: programs
	@scripts/install tools

uninstall:
	@scripts/install --remove

deb:
	@scripts/deps build deb
	@scripts/deb

deps:
	@scripts/deps
	@scripts/fetch kernel default >/dev/null
	@scripts/fetch tools >/dev/null

test:
	@scripts/deps build guest net test
	@scripts/test

test-debug:
	@scripts/deps build guest net test
	@KERNEL=checked scripts/test

test-cross:
	@scripts/deps build cross
	@scripts/cross $(TARGETS)

test-packaging: deb
	@scripts/deps guest packaging
	@selftests/packaging/run

lint:
	@scripts/deps build lint
	@scripts/lint $(CHECKS)

fuzz:
	@scripts/deps build fuzz
	@$(MAKE) -C userspace O=$(BUILD) fuzz

bench:
	@scripts/deps build guest net bench
	@selftests/bench/run $(BENCH)

demo:
	@scripts/deps build guest
	@$(DEMO_GUEST) -- selftests/demo/tour

shell:
	@scripts/deps build guest
	@$(DEMO_GUEST) -i -- selftests/demo/shell

help:
	@echo 'make              the module and the programs; KDIR=headers, BUILD=directory'
	@echo 'make install      install them; PREFIX=/usr/local, DESTDIR=directory'
	@echo 'make uninstall'
	@echo 'make deb          Debian packages: ringlb-dkms and ringlb-tools'
	@echo 'make demo         watch it balance real connections, in a guest'
	@echo 'make shell        a shell in that guest'
	@echo 'make test         unit tests and selftests; TEST=name, KERNEL=6.1|6.12|newest|rt|all, GUESTS=n'
	@echo 'make test-debug   the same under KASAN, UBSAN, lockdep and kmemleak'
	@echo 'make test-cross   build for i386, s390x and arm64, and run the unit tests there'
	@echo 'make test-packaging  install the packages, and a clone, in guests; slow'
	@echo 'make lint         CHECKS="layout checkpatch module userspace selftests shell manual spec prometheus version"'
	@echo 'make fuzz         fuzz the parsers'
	@echo 'make bench        compare with IPVS and nftables; BENCH=--help for more'
	@echo 'make deps         install and download all that these need'
	@echo 'make clean'

clean:
ifeq ($(MODULE_DIR),kmod)
	rm -rf build kmod/ringlb.ko
else
	@echo '$(BUILD) may hold more than this build, so remove it yourself' >&2; exit 2
endif
