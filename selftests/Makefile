# SPDX-License-Identifier: GPL-2.0
# The kselftest collection. KSELFTEST is a kernel's tools/testing/selftests.

FOLDERS := datapath control health failover tools stress

TEST_PROGS := $(sort $(wildcard $(FOLDERS:=/*.sh)))
TEST_FILES := $(wildcard lib/*.sh $(FOLDERS:=/*.py) unit/*.txt ../docs/examples)
TEST_FILES += $(KSELFTEST)/../../net/ynl
TEST_GEN_FILES := actor predict

CFLAGS += -O2 -g -Wall -Wextra -Werror -pthread -I../kmod
LDLIBS += -lmnl

include $(KSELFTEST)/lib.mk

SOURCES := $(wildcard lib/actor/*.c)
OBJECTS := $(SOURCES:lib/actor/%.c=$(OUTPUT)/%.o)
EXTRA_CLEAN := $(OBJECTS)

$(OUTPUT)/actor: $(OBJECTS)
	$(LINK.c) $^ $(LDLIBS) -o $@

$(OBJECTS): $(OUTPUT)/%.o: lib/actor/%.c $(wildcard lib/actor/*.h) ../kmod/uapi/ringlb.h
	$(COMPILE.c) $< -o $@

# It links the tools' library, so their Makefile knows when it is out of date.
.PHONY: $(OUTPUT)/predict
$(OUTPUT)/predict:
	+@env -u CFLAGS -u LDLIBS $(MAKE) -C ../userspace O=$(OUTPUT) $@

.PHONY: tidy $(SOURCES:=.tidy)
tidy: $(SOURCES:=.tidy)

$(SOURCES:=.tidy): %.tidy: %
	clang-tidy --quiet --warnings-as-errors='*' $< -- $(CFLAGS)
