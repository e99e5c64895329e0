# SPDX-License-Identifier: GPL-2.0

O ?= ../build
override O := $(abspath $(O))
OBJ := $(O)/userspace
UNIT := ../selftests/unit
SHARED := $(wildcard ../kmod/shared/*.c)
VERSION := 1.0.0

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Ilib -I../kmod
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Each directory here that is named ring* is a program. Its libraries, beyond
# those of lib/, are its _PACKAGES.
PROGRAMS := $(patsubst %/main.c,%,$(wildcard ring*/main.c))
lib_PACKAGES := libmnl libxxhash
ringctl_PACKAGES := json-c libbpf
ringd_PACKAGES := libevent libevent_openssl openssl libcurl

objects = $(patsubst %.c,$(OBJ)/%.o,$(wildcard $(1)/*.c $(1)/*/*.c))
libraries = $(shell $(PKG_CONFIG) --libs $(lib_PACKAGES) $(1)) -lm
LIB := $(OBJ)/libringlb.a

.PHONY: all check run-unit fuzz run-fuzzers tidy clean
.SECONDARY:
.SECONDEXPANSION:

all: $(addprefix $(O)/,$(PROGRAMS))

$(addprefix $(O)/,$(PROGRAMS)): $(O)/%: $$(call objects,%) $(LIB)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libraries,$($*_PACKAGES))

$(LIB): $(call objects,lib) $(SHARED:../%.c=$(OBJ)/%.o)
	rm -f $@
	$(AR) rcs $@ $^

# A program's own headers are named from its folder.
own_folder = -I$(firstword $(subst /, ,$(1)))

$(OBJ)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) $(call own_folder,$*)

$(OBJ)/kmod/%.o: ../kmod/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE)

# Tests and fuzzers are built apart, by this file again with other flags.
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all
AGAIN = $(MAKE) --no-print-directory

check:
	+@$(AGAIN) O=$(OBJ)/checked CFLAGS='-O1 -g $(SANITIZE)' run-unit

UNIT_SOURCES := $(wildcard $(UNIT)/*.c) $(UNIT)/fuzz/targets.c

$(OBJ)/unit/%.o: $(UNIT)/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE)

$(O)/unit: $(UNIT_SOURCES:$(UNIT)/%.c=$(OBJ)/unit/%.o) $(LIB)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libraries,cmocka json-c)

# ONLY is a pattern for the names of tests, such as '*ipvs*'.
run-unit: $(O)/unit $(O)/ringctl
	@RINGLB_FIXTURES=$(UNIT) RINGCTL=$(O)/ringctl $(O)/unit '$(or $(ONLY),*)'

# The selftests' own program that uses the library. Their Makefile asks for it.
PREDICT := ../selftests/control/predict.c

$(O)/predict: $(PREDICT) $(LIB)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libraries)

FUZZ_SECONDS ?= 60
FUZZ_TARGETS := config command ipvs keepalived flows messages
config_SAMPLE := sample.conf
command_SAMPLE := sample.command
ipvs_SAMPLE := sample.ipvs
keepalived_SAMPLE := sample.keepalived
flows_SAMPLE := sample.flows
messages_SAMPLE := sample.messages

fuzz:
	+@$(AGAIN) O=$(OBJ)/fuzzed CC=clang CFLAGS='-O1 -g $(SANITIZE) -fsanitize=fuzzer-no-link' \
		run-fuzzers

$(O)/fuzz-%: $(UNIT)/fuzz/libfuzzer.c $(OBJ)/unit/fuzz/targets.o $(LIB)
	$(CC) $(LANGUAGE) $(CFLAGS) -fsanitize=fuzzer -DFUZZ_TARGET=fuzz_$* -o $@ $^ $(call libraries)

run-fuzzers: $(FUZZ_TARGETS:%=run-fuzz-%)

run-fuzz-%: $(O)/fuzz-%
	@mkdir -p $(O)/corpus-$*
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -verbosity=0 -print_funcs=0 \
		-print_final_stats=1 -artifact_prefix=$(O)/$*- \
		-seed_inputs=$(UNIT)/$($*_SAMPLE) $(O)/corpus-$*

TIDY := $(addsuffix .tidy,$(wildcard */*.c */*/*.c $(UNIT)/*.c $(UNIT)/fuzz/*.c) $(PREDICT))
.PHONY: $(TIDY)

tidy: $(TIDY)

$(TIDY): %.tidy:
	@clang-tidy --quiet --warnings-as-errors='*' $* -- $(LANGUAGE) $(WARNINGS) $(call own_folder,$*) \
		-DFUZZ_TARGET=fuzz_config -fno-caret-diagnostics

clean:
	rm -rf $(OBJ) $(addprefix $(O)/,$(PROGRAMS))

-include $(wildcard $(OBJ)/*/*.d $(OBJ)/*/*/*.d)
