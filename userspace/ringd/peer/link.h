/* SPDX-License-Identifier: GPL-2.0 */
/* One connection between two ringds: TLS, a greeting, and then messages both ways. */
#ifndef RINGD_PEER_LINK_H
#define RINGD_PEER_LINK_H

#include <event2/bufferevent.h>

#include "model/message.h"

/* Room for the digests of the most services that there can be. */
#define LINK_QUEUE_LIMIT	(8U << 20)

struct link;

struct link_ops {
	/* Gets the greeting too. Failing closes the link. */
	int (*message)(struct link *link, const struct message *message, struct error *err);
	/* All that has arrived has been passed on. May be NULL. */
	void (*read)(struct link *link);
	/* All that was queued has been sent. May be NULL. */
	void (*sent)(struct link *link);
	/* The link is closed, and may be opened again or freed. */
	void (*closed)(struct link *link, const char *reason);
};

struct link {
	const struct link_ops *ops;
	struct endpoint at;		/* the other end */
	struct bufferevent *stream;	/* NULL while it is closed */
	bool greeted;			/* the other end has the key, and has said hello */
	bool to_self;			/* the greeting was this ringd's own */
	u64 heard;			/* its last message, or the link's opening */
	u64 pinged;
};

void links_init(struct event_base *events);
/* These want @link's ops and at. */
void link_dial(struct link *link);
void link_accept(struct link *link, int descriptor);
void link_close(struct link *link, const char *reason);
/* Call it often for an open link: it pings, and closes one whose other end has stalled. */
void link_tend(struct link *link);

void link_send(struct link *link, const struct message *message);
void link_send_line(struct link *link, const char *line, size_t length);
size_t link_queued(const struct link *link);

#endif
