# SPDX-License-Identifier: GPL-2.0
# Unit tests of the module's own code, compiled for this machine against kernel.h.

O ?= ../../../build
OUT := $(abspath $(O))/unit-module
KMOD := ../../../kmod

TESTED := $(addprefix flow/,association evict evidence expire former ranking record retry sharing state tie track) \
	service/gauge service/place shared/ring
SOURCES := $(wildcard *.c)
HEADERS := $(wildcard *.h $(KMOD)/*/*.h)

# kernel.h stands in for all that the module includes, so those headers are empty here.
INCLUDED := $(shell sed -nE 's,^.include <((linux|net)/.*)>,\1,p' $(HEADERS) $(TESTED:%=$(KMOD)/%.c))
STUBS := $(addprefix $(OUT)/,$(filter-out linux/types.h,$(sort $(INCLUDED))))

LANGUAGE := -std=gnu11 -D_GNU_SOURCE -include kernel.h -I$(OUT) -I$(KMOD) -I../../../userspace/lib
WARNINGS := -Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wno-sign-compare
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: check tidy $(SOURCES:=.tidy)

check: $(OUT)/unit
	@$<

$(OUT)/unit: $(SOURCES) $(TESTED:%=$(KMOD)/%.c) $(HEADERS) Makefile | $(STUBS)
	$(CC) $(LANGUAGE) $(WARNINGS) -Og -g -fno-strict-aliasing $(SANITIZE) -o $@ \
		$(filter %.c,$^) -lcmocka

$(STUBS):
	@mkdir -p $(@D)
	@touch $@

tidy: $(SOURCES:=.tidy)

$(SOURCES:=.tidy): %.tidy: | $(STUBS)
	@clang-tidy --quiet --warnings-as-errors='*' $* -- $(LANGUAGE) -fno-caret-diagnostics
