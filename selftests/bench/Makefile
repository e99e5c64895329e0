# SPDX-License-Identifier: GPL-2.0

O ?= ../../build/bench
PROGRAMS := traffic inject katran stall mark
CFLAGS ?= -O2
override CFLAGS += -D_GNU_SOURCE -Wall -Wextra
BPF_FLAGS := -O2 -g -target bpf -mcpu=v3 -D__x86_64__ -I/usr/include/x86_64-linux-gnu

.PHONY: all tidy

all: $(addprefix $(O)/,$(PROGRAMS) sharing.so rig.bpf.o $(if $(KATRAN),katran.bpf.o))

$(O)/traffic $(O)/inject: frame.c
$(O)/inject $(O)/katran: LDLIBS := -lbpf

$(O)/%: %.c $(wildcard *.h)
	@mkdir -p $(O)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) $(LDLIBS)

$(O)/%.so: %.c $(wildcard *.h)
	@mkdir -p $(O)
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<

$(O)/rig.bpf.o: rig.bpf.c inject.h
	@mkdir -p $(O)
	clang $(BPF_FLAGS) -Wall -c -o $@ $<

# Built every time, since it may be of another checkout than the last.
.PHONY: $(O)/katran.bpf.o
$(O)/katran.bpf.o:
	@mkdir -p $(O)
	clang $(BPF_FLAGS) -w -I'$(KATRAN)' -c -o $@ '$(KATRAN)/katran/lib/bpf/balancer.bpf.c'

tidy:
	clang-tidy --quiet --warnings-as-errors='*' $(filter-out %.bpf.c,$(wildcard *.c)) -- $(CFLAGS)
