/* SPDX-License-Identifier: GPL-2.0 */
/* What each test starts with: one namespace, one service and its backends, and no flow. */
#ifndef UNIT_WORLD_H
#define UNIT_WORLD_H

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "flow/expire.h"
#include "flow/news.h"
#include "flow/track.h"

#define BACKENDS	8

#define TEST(name)							\
	static void name(void **state);					\
	__attribute__((constructor)) static void add_##name(void)	\
	{								\
		world_add_test(#name, name);				\
	}								\
	static void name(void **state)

/* The tests spell a segment's flags so. */
enum {
	A = TCPHDR_ACK,
	S = TCPHDR_SYN,
	SA = TCPHDR_SYN | TCPHDR_ACK,
	FA = TCPHDR_FIN | TCPHDR_ACK,
	R = TCPHDR_RST,
	RA = TCPHDR_RST | TCPHDR_ACK,
};

/* The first sequence numbers after a handshake. They wrap soon. */
#define CLIENT_SEQ	0xfffffff0U
#define BACKEND_SEQ	0x7ffffff0U

/* What the peers have been told. */
struct news {
	u32 room;
	u32 shared;
	u32 ended;
	struct ringlb_record last;
};

extern struct news news;
extern struct ringlb_net net;
extern struct ringlb_service service;
extern struct ringlb_lineup lineup;
extern struct ringlb_backend backends[BACKENDS];
extern u32 warmth;	/* of every backend that is warming */

void world_add_test(const char *name, CMUnitTestFunction function);
/* After a change to the members' weights or usability. */
void world_rebuild(void);
u64 counted(enum ringlb_counter counter);
/* Moves the clock on, and runs the sweep once. */
void wait_seconds(u32 seconds);

struct ringlb_segment segment(u8 flags, u32 seq, u32 ack, u32 length);
/* Flows are spread over two CPUs, unless this has chosen one. */
void run_on_cpu(u32 cpu);
/* An open flow on backend 0: of TCP if it has a @first segment, and otherwise of UDP. */
struct ringlb_flow *flow_of(enum ringlb_mode mode, const struct ringlb_segment *first);
/* A TCP flow after its handshake. */
struct ringlb_flow *connection(enum ringlb_mode mode);
void request(struct ringlb_flow *flow, struct ringlb_segment seg);
void reply(struct ringlb_flow *flow, struct ringlb_segment seg);
bool is_removed(const struct ringlb_flow *flow);

#endif
