// SPDX-License-Identifier: GPL-2.0
/* Telling listeners what has changed. */
#include "control/encode.h"
#include "control/event.h"

static void send_event(struct ringlb_net *rn, enum ringlb_event event,
		       const struct ringlb_lineup *lineup, const struct ringlb_member *member)
{
	struct sk_buff *skb;
	void *header = NULL;

	if (!genl_has_listeners(&ringlb_family, rn->net, 0))
		return;

	skb = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	if (skb)
		header = genlmsg_put(skb, 0, 0, &ringlb_family, 0, RINGLB_CMD_EVENT);
	if (!header || nla_put_u8(skb, RINGLB_A_EVENT, event) ||
	    nla_put_u32(skb, RINGLB_A_GENERATION, rn->generation) ||
	    (lineup && ringlb_nl_put_service(skb, lineup)) ||
	    (member && ringlb_nl_put_backend(skb, lineup, member))) {
		/* Listeners must know that they have missed one. */
		genl_set_err(&ringlb_family, rn->net, 0, 0, -ENOBUFS);
		nlmsg_free(skb);
		return;
	}
	genlmsg_end(skb, header);
	genlmsg_multicast_netns(&ringlb_family, rn->net, skb, 0, 0, GFP_KERNEL);
}

/* @member is NULL if the event is about the service. */
void ringlb_event(enum ringlb_event event, const struct ringlb_lineup *lineup,
		  const struct ringlb_member *member)
{
	send_event(lineup->service->rn, event, lineup, member);
}

void ringlb_event_limits(struct ringlb_net *rn)
{
	send_event(rn, RINGLB_EVENT_LIMITS, NULL, NULL);
}

static bool same_words(const struct ringlb_words *a, const struct ringlb_words *b)
{
	return a->length == b->length && (!a->length || !memcmp(a->bytes, b->bytes, a->length));
}

static bool same_options(const struct ringlb_lineup *a,
			 const struct ringlb_lineup *b)
{
	return !memcmp(&a->opts, &b->opts, sizeof(a->opts)) && a->leaving == b->leaving &&
	       same_words(&a->check, &b->check) && same_words(&a->check_more, &b->check_more);
}

/* @old is NULL if the service is new. */
void ringlb_event_service(const struct ringlb_lineup *old, const struct ringlb_lineup *lineup)
{
	if (!old)
		ringlb_event(RINGLB_EVENT_SERVICE_ADDED, lineup, NULL);
	else if (!same_options(old, lineup))
		ringlb_event(RINGLB_EVENT_SERVICE_CHANGED, lineup, NULL);
}

static bool same_settings(const struct ringlb_member *a,
			  const struct ringlb_member *b)
{
	return a->port == b->port && a->weight == b->weight && a->draining == b->draining &&
	       a->deadline == b->deadline && a->backup == b->backup && a->leaving == b->leaving &&
	       a->max_flows == b->max_flows && !strcmp(a->identity, b->identity);
}

/* Before the backend is settled, while it still points to its old member. */
void ringlb_event_member(const struct ringlb_lineup *lineup, const struct ringlb_member *member)
{
	const struct ringlb_member *old = member->backend->member;

	if (!old)
		ringlb_event(RINGLB_EVENT_BACKEND_ADDED, lineup, member);
	else if (!same_settings(old, member))
		ringlb_event(RINGLB_EVENT_BACKEND_CHANGED, lineup, member);
	if (old && (old->health != member->health || old->epoch != member->epoch))
		ringlb_event(RINGLB_EVENT_BACKEND_HEALTH, lineup, member);
}
