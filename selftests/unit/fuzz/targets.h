/* SPDX-License-Identifier: GPL-2.0 */
/* Each feeds any bytes to a parser, and aborts if a promise about it is broken. */
#ifndef RINGLB_FUZZ_TARGETS_H
#define RINGLB_FUZZ_TARGETS_H

#include "util/base.h"

/* They return whether the input was accepted. */
bool fuzz_config(const u8 *data, size_t size);
bool fuzz_ipvs(const u8 *data, size_t size);
/* It follows no include. */
bool fuzz_keepalived(const u8 *data, size_t size);
bool fuzz_flows(const u8 *data, size_t size);
/* What a peer sends. */
bool fuzz_messages(const u8 *data, size_t size);
/* The arguments of 'service add', a line each: unlike a file's, they may hold anything. */
bool fuzz_command(const u8 *data, size_t size);

#endif
