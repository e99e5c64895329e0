// SPDX-License-Identifier: GPL-2.0
/* The manual's tables: balance against vnodes, and jhash against xxHash. */
#include <math.h>
#include <xxhash.h>

#include "cmd/scenario.h"
#include "cmd/study.h"
#include "output/human.h"
#include "output/json.h"
#include "ring/mapping.h"
#include "syntax/value.h"

#define MAX_SEEDS	1000
#define MOST_VNODES	4096
#define BUCKET_BITS	10
#define BUCKETS		(1 << BUCKET_BITS)

struct size {
	const char *keyword;
	u32 max;
	u32 count;
	u32 seeds;
};

struct spread {
	double busiest;		/* over the mean, averaged over the seeds */
	double quietest;
	double worst;		/* the busiest under any seed */
	double deviation;
};

/* Key i is the client at @step * (i / ports), on port i % ports. */
struct pattern {
	const char *name;
	u32 words;
	u32 step;
	u32 ports;
	enum ringlb_hash hash;
};

static const struct pattern patterns[] = {
	{ "IPv4 addresses", RINGLB_IPV4_WORDS, 1, 1, RINGLB_HASH_FLOW },
	{ "IPv4 ports", RINGLB_IPV4_WORDS, 1, 64512, RINGLB_HASH_FLOW },
	{ "IPv4 addresses, 16 ports each", RINGLB_IPV4_WORDS, 1, 16, RINGLB_HASH_FLOW },
	{ "IPv4, one address a /24", RINGLB_IPV4_WORDS, 256, 1, RINGLB_HASH_FLOW },
	{ "IPv4 addresses, hash source", RINGLB_IPV4_WORDS, 1, 1, RINGLB_HASH_SOURCE },
	{ "IPv6 addresses", RINGLB_IPV6_WORDS, 1, 1, RINGLB_HASH_FLOW },
	{ "IPv6 ports", RINGLB_IPV6_WORDS, 1, 64512, RINGLB_HASH_FLOW },
	{ "IPv6 addresses, hash source", RINGLB_IPV6_WORDS, 1, 1, RINGLB_HASH_SOURCE },
};

static int parse_size_of_study(struct words *words, struct size *size)
{
	const char *const keywords[] = { size->keyword, "seeds", NULL };
	u64 seen = 0;

	while (words_peek(words)) {
		int choice = words_choose_once(words, "an option of this table", keywords, &seen);

		if (choice < 0 || parse_number(words, 1, choice ? MAX_SEEDS : size->max,
					       choice ? &size->seeds : &size->count))
			return -1;
	}
	return 0;
}

static struct spread measure_spread(struct service *service, u32 seeds)
{
	double count = (double)service->count;
	struct spread spread = {};

	for (service->options.seed = 0; service->options.seed < seeds; service->options.seed++) {
		double *shares = service_shares(service), most = 0, least = count, squares = 0;

		for (size_t i = 0; i < service->count; i++) {
			most = fmax(most, shares[i] * count);
			least = fmin(least, shares[i] * count);
			squares += pow(shares[i] * count - 1, 2);
		}
		spread.busiest += most / seeds;
		spread.quietest += least / seeds;
		spread.worst = fmax(spread.worst, most);
		spread.deviation += sqrt(squares / count) / seeds;
		free(shares);
	}
	return spread;
}

/* Prints the rows in one of their two forms, and frees both. */
static void finish(const struct cli *cli, json_object *top, struct table *table,
		   const struct size *size, const char *caption)
{
	put_count(top, size->keyword, size->count);
	put_count(top, "seeds", size->seeds);
	if (cli->json) {
		print_json(top, "\n");
		table_free(table);
		return;
	}
	json_object_put(top);
	printf("%s %s, %s: %s\n", grouped_text(size->count).s, size->keyword,
	       count_of(size->seeds, "seed").s, caption);
	table_print(table);
}

int simulate_balance(struct cli *cli)
{
	static const u32 counts[] = { 1, 16, 160, RINGLB_DEFAULT_VNODES, MOST_VNODES };
	struct size size = { "backends", RINGLB_MAX_VNODES / MOST_VNODES, 100, 100 };
	struct table table = { .indent = "  ", .align = "rrrrrr" };
	struct config config = {};
	struct service *service;
	json_object *top, *rows;

	if (parse_size_of_study(&cli->words, &size))
		return -1;
	service = scenario_invent(&config, size.count);
	top = new_object();
	rows = put_array(top, "rows");
	table_add(&table, "VNODES\tBUSIEST\tQUIETEST\tDEVIATION\tWORST\tRING");
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		json_object *row = append(rows, new_object());
		size_t bytes = ringlb_ring_size(counts[i] * size.count);
		struct spread spread;

		service->options.vnodes = counts[i];
		spread = measure_spread(service, size.seeds);
		table_add(&table, "%u\t%.3f\t%.3f\t%.3f\t%.3f\t%s", counts[i], spread.busiest,
			  spread.quietest, spread.deviation, spread.worst, bytes_text(bytes).s);
		put_count(row, "vnodes", counts[i]);
		put_real(row, "busiest", spread.busiest);
		put_real(row, "quietest", spread.quietest);
		put_real(row, "deviation", spread.deviation);
		put_real(row, "worst", spread.worst);
		put_count(row, "ring_bytes", bytes);
	}
	finish(cli, top, &table, &size, "exact shares over the mean");
	config_free(&config);
	return 0;
}

static u32 xxhash_point(const struct service *service, const struct endpoint *client, u16 port)
{
	u32 key[2 * RINGLB_IPV6_WORDS + 2], words = client->address.words, used = words;

	memcpy(key, client->address.word, words * sizeof(u32));
	if (service->options.hash == RINGLB_HASH_FLOW) {
		memcpy(key + used, service->match.addr.word, words * sizeof(u32));
		used += words;
		key[used++] = htonl((u32)client->port << 16 | port);
		key[used++] = htonl(service_protocol(service));
	}
	return (u32)XXH3_64bits_withSeed(key, used * sizeof(u32), service->options.seed);
}

/* Chi-square over its degrees of freedom, on the top bits, which pick the arc. */
static double unevenness(const struct pattern *pattern, const struct size *size,
			 u32 (*hash)(const struct service *, const struct endpoint *, u16))
{
	const struct endpoint vip = { { pattern->words, { htonl(0x20010db8) } }, 80 };
	struct service service = {
		.match = match_of(IPPROTO_TCP, &vip.address, vip.port, vip.port),
		.options.hash = pattern->hash,
	};
	double expected = (double)size->count / BUCKETS, sum = 0;
	struct endpoint client = vip;

	for (; service.options.seed < size->seeds; service.options.seed++) {
		u32 buckets[BUCKETS] = {};

		for (u32 key = 0; key < size->count; key++) {
			client.address.word[pattern->words - 1] =
				htonl(0x0a000000 + key / pattern->ports * pattern->step);
			client.port = 1024 + key % pattern->ports;
			buckets[hash(&service, &client, vip.port) >> (32 - BUCKET_BITS)]++;
		}
		for (int i = 0; i < BUCKETS; i++)
			sum += pow(buckets[i] - expected, 2) / expected;
	}
	return sum / (BUCKETS - 1) / size->seeds;
}

int simulate_hashes(struct cli *cli)
{
	struct size size = { "keys", 1 << 24, 1000000, 20 };
	struct table table = { .indent = "  ", .align = "lrr" };
	json_object *top, *rows;

	if (parse_size_of_study(&cli->words, &size))
		return -1;
	top = new_object();
	rows = put_array(top, "rows");
	table_add(&table, "IN SEQUENCE\tJHASH\tXXH3");
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		json_object *row = append(rows, new_object());
		double ours = unevenness(&patterns[i], &size, service_point);
		double theirs = unevenness(&patterns[i], &size, xxhash_point);

		table_add(&table, "%s\t%.3f\t%.3f", patterns[i].name, ours, theirs);
		put_text(row, "pattern", patterns[i].name);
		put_real(row, "jhash", ours);
		put_real(row, "xxh3", theirs);
	}
	finish(cli, top, &table, &size,
	       text_of("reduced chi-square over %d arcs; chance gives 1 +/- %.3f", BUCKETS,
		       sqrt(2.0 / (BUCKETS - 1) / size.seeds)).s);
	return 0;
}
