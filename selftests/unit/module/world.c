// SPDX-License-Identifier: GPL-2.0
#include "world.h"

#define MAX_TESTS	64
#define MAX_FLOWS	4096
#define SHARDS		8
#define VNODES		64

unsigned long jiffies;
struct ringlb_net net;
struct ringlb_service service;
struct ringlb_lineup lineup;
struct ringlb_backend backends[BACKENDS];
u32 warmth;
struct news news;

static struct CMUnitTest tests[MAX_TESTS];
static size_t test_count;
static struct ringlb_shard shards[SHARDS];
static u32 first_shard, shards_in_use;
static struct ringlb_member members[BACKENDS];
static atomic_t unsent[BIT(RINGLB_UNSENT_BITS)];
static struct ringlb_flow *flows[MAX_FLOWS];
static size_t flow_count;
static u32 seed, draws;

/* In place of the files that are not under test. */
u32 get_random_u32(void)
{
	return jhash_3words(draws++, 0, 0, seed);
}

void ringlb_backend_close(struct ringlb_backend *backend)
{
	assert_true(backend->open-- > 0);
	ringlb_gauge_add(&backend->service->open, -1);
}

void ringlb_backend_untie(struct ringlb_backend *backend)
{
	assert_true(backend->ties-- > 0);
}

struct ringlb_key *ringlb_key_find(struct ringlb_net *rn, const struct ringlb_tuple *t)
{
	return NULL;
}

u32 ringlb_backend_warmth(const struct ringlb_lineup *lineup, struct ringlb_backend *backend)
{
	return warmth;
}

struct ringlb_key *ringlb_key_insert(struct ringlb_net *rn, struct ringlb_key *key)
{
	return NULL;
}

void ringlb_key_remove(struct ringlb_net *rn, struct ringlb_key *key)
{
}

/* Flows last until the test ends, so that it can ask what became of them. */
void ringlb_flow_free(struct ringlb_flow *flow)
{
}

void ringlb_table_fit(struct ringlb_net *rn)
{
}

bool ringlb_walk_batch(struct ringlb_net *rn, struct ringlb_walk *walk, ringlb_visit_fn *visit,
		       void *arg)
{
	for (size_t i = 0; i < flow_count; i++)
		if (!is_removed(flows[i]))
			visit(rn, flows[i], arg);
	return false;
}

bool ringlb_news_post(struct ringlb_net *rn, const struct ringlb_record *record)
{
	if (!news.room)
		return false;
	news.room--;
	news.ended += record->ended;
	news.shared += !record->ended;
	news.last = *record;
	return true;
}

bool is_removed(const struct ringlb_flow *flow)
{
	return flow->flags & RINGLB_REMOVED;
}

u64 counted(enum ringlb_counter counter)
{
	return net.stats->value[counter];
}

static bool age(struct ringlb_net *rn, struct ringlb_flow *flow, void *arg)
{
	return ringlb_flow_age(rn, flow);
}

void wait_seconds(u32 seconds)
{
	jiffies += (unsigned long)seconds * HZ;
	ringlb_flows_sweep(&net, age);
}

struct ringlb_segment segment(u8 flags, u32 seq, u32 ack, u32 length)
{
	return (struct ringlb_segment){
		seq, seq + length + !!(flags & (TCPHDR_SYN | TCPHDR_FIN)), ack, flags
	};
}

void run_on_cpu(u32 cpu)
{
	first_shard = cpu * RINGLB_SHARDS_PER_CPU;
	shards_in_use = RINGLB_SHARDS_PER_CPU;
}

struct ringlb_flow *flow_of(enum ringlb_mode mode, const struct ringlb_segment *first)
{
	struct ringlb_flow *flow = calloc(1, sizeof(*flow) + 2 * sizeof(struct ringlb_key));
	__be32 client = get_random_u32(), vip = 1;
	struct ringlb_shard *shard;

	assert_true(flow_count < MAX_FLOWS);
	flows[flow_count++] = flow;
	flow->backend = &backends[0];
	flow->used = jiffies & ~RINGLB_REFERENCED;
	flow->flags = RINGLB_OPEN;
	flow->is_direct = mode != RINGLB_MODE_NAT;
	flow->is_connection = first != NULL;
	flow->is_adopted = first && !ringlb_segment_is_syn(first);
	flow->nr_keys = flow->is_direct ? 1 : 2;
	ringlb_tuple_make(ringlb_flow_tuple(flow, RINGLB_KEY_REQUEST),
			  first ? IPPROTO_TCP : IPPROTO_UDP, RINGLB_IPV4_WORDS, &client, 1, &vip, 1);
	if (first)
		ringlb_track_start(flow->sender, first, RINGLB_REQUEST);

	ringlb_backend_open(flow->backend);
	net.entries++;
	flow->shard = first_shard + get_random_u32() % shards_in_use;
	shard = ringlb_flow_shard(&net, flow);
	spin_lock(&shard->lock);
	ringlb_flow_enter_locked(&net, flow);
	spin_unlock(&shard->lock);
	return flow;
}

void request(struct ringlb_flow *flow, struct ringlb_segment seg)
{
	ringlb_track(&net, flow, &seg, RINGLB_REQUEST, 1, 0);
}

void reply(struct ringlb_flow *flow, struct ringlb_segment seg)
{
	ringlb_track(&net, flow, &seg, RINGLB_REPLY, 1, 0);
}

struct ringlb_flow *connection(enum ringlb_mode mode)
{
	struct ringlb_segment syn = segment(S, CLIENT_SEQ - 1, 0, 0);
	struct ringlb_flow *flow = flow_of(mode, &syn);

	if (mode == RINGLB_MODE_NAT)
		reply(flow, segment(SA, BACKEND_SEQ - 1, CLIENT_SEQ, 0));
	request(flow, segment(A, CLIENT_SEQ, BACKEND_SEQ, 0));
	return flow;
}

void world_rebuild(void)
{
	struct ringlb_claim claims[BACKENDS];
	u32 *scratch;

	lineup.usable_weight = 0;
	lineup.claimants = 0;
	lineup.vnodes = 0;
	for (u32 i = 0; i < BACKENDS; i++) {
		members[i].claim = (struct ringlb_claim){ { i, seed }, members[i].weight * VNODES };
		claims[i] = members[i].claim;
		lineup.vnodes += claims[i].vnodes;
		lineup.claimants += !!members[i].weight;
		lineup.usable_weight += members[i].usable ? members[i].weight : 0;
	}
	free(lineup.ring);
	lineup.ring = malloc(ringlb_ring_size(lineup.vnodes));
	scratch = calloc(lineup.vnodes + 1, sizeof(*scratch));
	ringlb_ring_build(lineup.ring, claims, BACKENDS, scratch);
	free(scratch);
}

u64 ringlb_stats_max(const struct ringlb_stats *stats, unsigned int i)
{
	return stats->value[i];
}

static struct ringlb_stats *stats_of(size_t count)
{
	return calloc(1, sizeof(struct ringlb_stats) + count * sizeof(u64_stats_t));
}

static int start_test(void **state)
{
	draws = 0;
	news = (struct news){ .room = UINT32_MAX };
	/* Its low 32 bits wrap within the test's first minute. */
	jiffies = 0U - 30U * HZ;
	net = (struct ringlb_net){
		.stats = stats_of(__RINGLB_COUNT_MAX), .shards = shards, .shard_mask = SHARDS - 1,
		.unsent = unsent, .max_flows = MAX_FLOWS, .service_count = 1,
	};
	first_shard = 0;
	shards_in_use = SHARDS;
	for (size_t i = 0; i < SHARDS; i++) {
		shards[i] = (struct ringlb_shard){};
		for (size_t rank = 0; rank < RINGLB_RANK_PROTECTED; rank++)
			shards[i].oldest[rank].next = shards[i].oldest[rank].prev =
				&shards[i].oldest[rank];
	}
	ringlb_gauge_free(&service.open);
	service = (struct ringlb_service){ .lineup = &lineup };
	ringlb_gauge_init(&service.open);
	lineup = (struct ringlb_lineup){
		.service = &service, .members = members, .count = BACKENDS,
		.session = RINGLB_DEFAULT_TCP_IDLE / 1000 * HZ,
		.idle = { RINGLB_DEFAULT_TCP_IDLE / 1000 * HZ, RINGLB_DEFAULT_TCP_IDLE / 1000 * HZ },
	};
	for (size_t i = 0; i < BACKENDS; i++) {
		backends[i] = (struct ringlb_backend){
			.service = &service, .stats = stats_of(__RINGLB_STAT_COUNT),
			.phase = RINGLB_PHASE_SERVING,
		};
		members[i] = (struct ringlb_member){
			.backend = &backends[i], .weight = 1, .usable = true,
		};
	}
	world_rebuild();
	return 0;
}

static int end_test(void **state)
{
	while (flow_count)
		free(flows[--flow_count]);
	for (size_t i = 0; i < BACKENDS; i++)
		free(backends[i].stats);
	free(lineup.ring);
	free(net.stats);
	return 0;
}

void world_add_test(const char *name, CMUnitTestFunction function)
{
	assert(test_count < MAX_TESTS);
	tests[test_count++] = (struct CMUnitTest){ name, function, start_test, end_test };
}

int main(void)
{
	seed = strtoul(getenv("RINGLB_SEED") ?: "1", NULL, 0);
	cmocka_set_message_output(CM_OUTPUT_TAP);
	return _cmocka_run_group_tests("module", tests, test_count, NULL, NULL) != 0;
}
