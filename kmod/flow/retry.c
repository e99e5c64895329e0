// SPDX-License-Identifier: GPL-2.0
#include "flow/retry.h"
#include "flow/track.h"
#include "service/place.h"

static u32 data_flag(const struct ringlb_segment *syn)
{
	return syn->end - syn->seq > 1 ? RINGLB_CARRIED_DATA : 0;
}

/* For a flow that is not in the table yet. It takes over from @abandoned, if that is given. */
void ringlb_retry_start(struct ringlb_flow *flow, const struct ringlb_segment *syn,
			const struct ringlb_flow *abandoned)
{
	u32 before = abandoned ? ringlb_flow_flags(abandoned) : RINGLB_REFUSED;

	flow->flags |= RINGLB_MAY_MOVE | data_flag(syn);
	if (before & RINGLB_SILENCE_BEFORE || !(before & RINGLB_REFUSED))
		flow->flags |= RINGLB_SILENCE_BEFORE;
	if (abandoned)
		flow->moves = min(abandoned->moves + 1, RINGLB_MAX_MOVES);
}

/* Where the flow would go now, if it had these @flags. */
static struct ringlb_backend *next_backend(const struct ringlb_flow *flow,
					   const struct ringlb_lineup *lineup, u32 flags)
{
	u32 point = ringlb_point(lineup, ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST));
	bool out = READ_ONCE(flow->backend->down) || READ_ONCE(flow->backend->draining);
	struct ringlb_backend *next;
	bool untried;

	/* As without "retry", a SYN does not wait on a backend that is known to be out. */
	if ((flow->moves >= RINGLB_MAX_MOVES && !out) ||
	    (flags & RINGLB_CARRIED_DATA && !(flags & RINGLB_REFUSED)))
		return NULL;
	next = ringlb_place_after(lineup, point, flow->backend, flow->moves, &untried);
	/* A backend that was silent is a better hope than one that refuses. */
	if (untried || out || (flags & RINGLB_REFUSED && flags & RINGLB_SILENCE_BEFORE))
		return next;
	return NULL;
}

/* The client hears a refusal only if every backend that it can try has refused. */
static bool hides_refusal(struct ringlb_net *rn, struct ringlb_flow *flow,
			  const struct ringlb_lineup *lineup)
{
	u32 flags = ringlb_flow_flags(flow) | RINGLB_REFUSED;

	if (!(flags & RINGLB_SILENCE_BEFORE) && !next_backend(flow, lineup, flags))
		return false;
	ringlb_flow_update(rn, flow, RINGLB_REFUSED, 0);
	return true;
}

/* The client would ignore a reset with the wrong numbers, and so must the flow. */
bool ringlb_retry_hides_reset(struct ringlb_net *rn, struct ringlb_flow *flow,
			      const struct ringlb_lineup *lineup, const struct ringlb_segment *seg)
{
	return !ringlb_track_is_answer(flow, seg) || hides_refusal(rn, flow, lineup);
}

/* An ICMP error ends a handshake too. Anyone can send one, so it is no valid refusal. */
bool ringlb_retry_hides_error(struct ringlb_net *rn, struct ringlb_flow *flow,
			      const struct ringlb_lineup *lineup)
{
	return !(ringlb_flow_flags(flow) & RINGLB_CARRIED_DATA) && hides_refusal(rn, flow, lineup);
}

/**
 * ringlb_retry - decide on a SYN that its client has sent again
 * @rn: the namespace
 * @flow: one that ringlb_retry_applies() to
 * @lineup: the flow's
 * @syn: the segment
 *
 * Return: the next backend, which has counted a new flow, and then @flow has been
 * abandoned; or NULL, if the SYN is to go where the last one went.
 */
struct ringlb_backend *ringlb_retry(struct ringlb_net *rn, struct ringlb_flow *flow,
				    const struct ringlb_lineup *lineup,
				    const struct ringlb_segment *syn)
{
	struct ringlb_backend *next = next_backend(flow, lineup, ringlb_flow_flags(flow));

	if (!next || !ringlb_flow_abandon(rn, flow)) {
		/* This SYN may be accepted, so the last refusal no longer counts. */
		ringlb_flow_update(rn, flow, data_flag(syn), RINGLB_REFUSED);
		return NULL;
	}
	ringlb_stats_inc(flow->backend->stats, RINGLB_STAT_RETRIED);
	ringlb_count(rn, RINGLB_COUNT_RETRIED);
	ringlb_backend_open(next);
	return next;
}
