// SPDX-License-Identifier: GPL-2.0
/*
 * The vnodes that come or go cut the circle into gaps. Of the others, only the
 * first and the last in each gap bound an arc that can move. They are nearly
 * always close to a cut, so the rest are hashed and at once forgotten.
 */
#include "ring/nearby.h"

#include <sys/param.h>

#include "ring/mapping.h"

/* In mean distances between vnodes. A stretch this long is empty once in e^16. */
#define REACH		16
#define CELL_VNODES	4
#define BATCH		256

/* A claim, and the backend that holds it on either side of the change, or NULL. */
struct holder {
	const struct backend *before;
	const struct backend *after;
	struct ringlb_claim claim;
};

struct holders {
	struct holder *all;
	size_t count;
	u32 vnodes;
};

struct vnode {
	u32 position;
	const struct holder *holder;	/* NULL for none */
};

struct gap {
	struct vnode first;
	struct vnode last;
};

struct search {
	struct holders staying;
	struct holders changing;
	struct ringlb_ring *cuts;	/* of the changing holders */
	struct gap *gaps;		/* before each cut, and after the last */
	u64 reach;			/* in points */
	bool *near;			/* by cell: is a cut within reach? */
	u32 shift;			/* of a point, to give its cell */
};

static struct text identity_of(const struct holder *holder)
{
	return backend_identity(holder->before ?: holder->after);
}

static int compare_holders(const void *a, const void *b)
{
	return strcmp(identity_of(a).s, identity_of(b).s);
}

static bool precedes(struct vnode a, struct vnode b)
{
	if (a.position != b.position)
		return a.position < b.position;
	return compare_holders(a.holder, b.holder) < 0;
}

static void add_holder(struct holders *holders, const struct service *service,
		       const struct backend *before, const struct backend *after)
{
	const struct backend *backend = before ?: after;
	struct holder *holder;

	if (!backend || !service_takes(service, backend))
		return;
	holders->all = grow(holders->all, holders->count, sizeof(*holder));
	holder = &holders->all[holders->count++];
	*holder = (struct holder){ .before = before, .after = after };
	holder->claim = backend_claim(service, backend);
	holders->vnodes += holder->claim.vnodes;
}

static void list_holders(struct search *search, const struct change *change, const bool *unchanged)
{
	for_each_pair(pair, change) {
		if (pair.before && unchanged[pair.from]) {
			add_holder(&search->staying, change->before, pair.before, pair.after);
		} else {
			add_holder(&search->changing, change->before, pair.before, NULL);
			add_holder(&search->changing, change->after, NULL, pair.after);
		}
	}
}

static void make_cuts(struct search *search)
{
	const struct holders *changing = &search->changing;
	struct ringlb_claim *claims = allocate(changing->count, sizeof(*claims));

	sort(changing->all, changing->count, sizeof(struct holder), compare_holders);
	for (size_t i = 0; i < changing->count; i++)
		claims[i] = changing->all[i].claim;
	search->cuts = ring_of_claims(claims, changing->count);
	search->gaps = allocate(changing->vnodes + 1, sizeof(struct gap));
	free(claims);
}

static struct vnode cut_at(const struct search *search, u32 i)
{
	return (struct vnode){ search->cuts->position[i],
			       &search->changing.all[search->cuts->owner[i]] };
}

/* Where gap @i starts, and the one before it ends. The circle is cut at 0 too. */
static u64 edge(const struct search *search, u32 i)
{
	if (i > search->cuts->count)
		return UINT32_MAX;
	return i ? search->cuts->position[i - 1] : 0;
}

static void mark_cells(struct search *search)
{
	u64 distance = HASH_SPACE / search->staying.vnodes;

	search->reach = REACH * distance;
	while (2ULL << search->shift <= CELL_VNODES * distance)
		search->shift++;
	search->near = allocate(HASH_SPACE >> search->shift, sizeof(bool));

	for (u32 i = 0; i <= search->cuts->count + 1; i++) {
		u64 at = edge(search, i);
		u64 first = (at - MIN(at, search->reach)) >> search->shift;
		u64 last = MIN(at + search->reach, UINT32_MAX) >> search->shift;

		memset(search->near + first, true, last - first + 1);
	}
}

static void offer(struct search *search, struct vnode vnode)
{
	u32 i = ringlb_ring_rank(search->cuts, vnode.position);
	struct gap *gap;

	while (i < search->cuts->count && precedes(cut_at(search, i), vnode))
		i++;
	gap = &search->gaps[i];
	if (!gap->first.holder || precedes(vnode, gap->first))
		gap->first = vnode;
	if (!gap->last.holder || precedes(gap->last, vnode))
		gap->last = vnode;
}

/* The compiler hashes a batch of a fixed size several vnodes at a time. */
static void sift(struct search *search, const struct holder *holder)
{
	const struct ringlb_claim claim = holder->claim;
	const bool *near = search->near;
	u32 positions[BATCH], shift = search->shift;

	for (u32 first = 0; first < claim.vnodes; first += BATCH) {
		for (u32 i = 0; i < BATCH; i++)
			positions[i] = ringlb_claim_position(&claim, first + i);
		for (u32 i = MIN(BATCH, claim.vnodes - first); i--;)
			if (near[positions[i] >> shift])
				offer(search, (struct vnode){ positions[i], holder });
	}
}

/* A vnode that was out of reach might otherwise be a gap's first or last. */
static bool gaps_are_certain(const struct search *search)
{
	for (u32 i = 0; i <= search->cuts->count; i++) {
		u64 start = edge(search, i), end = edge(search, i + 1);
		const struct gap *gap = &search->gaps[i];

		if (end - start > 2 * search->reach &&
		    (!gap->first.holder || gap->first.position - start > search->reach ||
		     end - gap->last.position > search->reach))
			return false;
	}
	return true;
}

/* Anticlockwise, so that the owners of an arc are the last ones passed. */
struct sweep {
	const struct backend *before;
	const struct backend *after;
	u64 end;
	arc_fn *visit;
	void *context;
};

static void pass(struct sweep *sweep, struct vnode vnode)
{
	if (!vnode.holder)
		return;
	if (sweep->visit && sweep->end > vnode.position)
		sweep->visit(sweep->before, sweep->after, sweep->end - vnode.position, sweep->context);
	sweep->before = vnode.holder->before ?: sweep->before;
	sweep->after = vnode.holder->after ?: sweep->after;
	sweep->end = vnode.position;
}

static void go_round(const struct search *search, struct sweep *sweep)
{
	for (u32 i = search->cuts->count + 1; i--;) {
		pass(sweep, search->gaps[i].last);
		pass(sweep, search->gaps[i].first);
		if (i)
			pass(sweep, cut_at(search, i - 1));
	}
	sweep->end += HASH_SPACE;
}

bool nearby_arcs(const struct change *change, const bool *unchanged, arc_fn *visit, void *context)
{
	struct search search = {};
	struct sweep sweep = { .context = context };
	bool certain = false;

	list_holders(&search, change, unchanged);
	if (search.changing.vnodes < search.staying.vnodes / REACH) {
		make_cuts(&search);
		mark_cells(&search);
		for (size_t i = 0; i < search.staying.count; i++)
			sift(&search, &search.staying.all[i]);
		certain = gaps_are_certain(&search);
	}
	if (certain) {
		/* The first round only finds who owns the arc that wraps. */
		go_round(&search, &sweep);
		sweep.visit = visit;
		go_round(&search, &sweep);
	}
	free(search.staying.all);
	free(search.changing.all);
	free(search.cuts);
	free(search.gaps);
	free(search.near);
	return certain;
}
