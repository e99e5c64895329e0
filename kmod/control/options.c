// SPDX-License-Identifier: GPL-2.0
/* A service's options, and a backend's, as netlink attributes: what is accepted, read and sent. */
#include "control/change.h"
#include "control/encode.h"
#include "control/match.h"
#include "control/options.h"
#include "shared/text.h"

#define PORTS_SIZE	sizeof_field(struct ringlb_match, range)
#define CHECK_WORD	"check "
#define NO_CHECK	"announce on"	/* the only words that older tools store without one */

int ringlb_nl_validate_addr(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	if (nla_len(attr) == sizeof(struct in_addr) || nla_len(attr) == sizeof(struct in6_addr))
		return 0;
	NL_SET_ERR_MSG_ATTR(extack, attr, "an address has 4 or 16 bytes");
	return -EINVAL;
}

int ringlb_nl_validate_word(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	const char *text = nla_data(attr);
	int err;

	/* What followed a NUL would be lost without a word. */
	if (strnlen(text, nla_len(attr)) + 1 != nla_len(attr))
		err = ringlb_fail(extack, -EINVAL, "a name or an id ends at its only NUL");
	else
		err = ringlb_check_name(text, extack);
	if (err)
		NL_SET_BAD_ATTR(extack, attr);
	return err;
}

int ringlb_nl_validate_line(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	const char *text = nla_data(attr);

	if (!text[ringlb_printable_length(text)])
		return 0;
	NL_SET_ERR_MSG_ATTR(extack, attr, "a reason is one line of printable UTF-8");
	return -EINVAL;
}

/* Each of these turns a row of RINGLB_OPTIONS into one line of code. */
#define ATTR(id)	RINGLB_A_SERVICE_##id

#define RANGE(id, revision, type, field, bits, min, max, ...) \
	[ATTR(id)] = { min, max },
#define POLICY(id, revision, type, field, bits, ...) \
	[ATTR(id)] = NLA_POLICY_FULL_RANGE(NLA_U##bits, &ranges[ATTR(id)]),
#define GET(id, revision, type, field, bits, min, max, otherwise, ...) \
	opts->field = ringlb_nl_get_uint(tb[ATTR(id)], otherwise);
#define PUT(id, revision, type, field, bits, ...) \
	err |= nla_put_u##bits(skb, ATTR(id), opts->field);
#define NOTE(id, since, ...) \
	lineup->unspoken |= (u64)((since) > lineup->revision && !tb[ATTR(id)]) << ATTR(id);
#define KEEP(id, revision, type, field, ...) \
	opts->field = (lineup->unspoken & BIT_ULL(ATTR(id)) ? was : opts)->field;

static_assert(sizeof_field(struct ringlb_lineup, unspoken) * 8 >= __RINGLB_A_SERVICE_COUNT);

/* Not const: 6.1's policies point to them without it. */
static struct netlink_range_validation ranges[] = { RINGLB_OPTIONS(RANGE) };
static struct netlink_range_validation fwmark_range = { 1, U32_MAX };
struct netlink_range_validation ringlb_flows_range = { 0, RINGLB_MAX_FLOWS };
struct netlink_range_validation ringlb_duration_range = { 0, RINGLB_MAX_DURATION };

const struct nla_policy ringlb_service_policy[__RINGLB_A_SERVICE_COUNT] = {
	[RINGLB_A_SERVICE_NAME]		= POLICY_NAME,
	[RINGLB_A_SERVICE_PROTOCOL]	= { .type = NLA_U8 },
	[RINGLB_A_SERVICE_ADDR]		= POLICY_ADDR,
	[RINGLB_A_SERVICE_PORT]		= NLA_POLICY_MIN(NLA_U16, 1),
	[RINGLB_A_SERVICE_PORT_END]	= NLA_POLICY_MIN(NLA_U16, 1),
	[RINGLB_A_SERVICE_PROTOCOLS]	= NLA_POLICY_RANGE(NLA_BINARY, 1, U8_MAX),
	[RINGLB_A_SERVICE_PORTS]	= NLA_POLICY_RANGE(NLA_BINARY, 1, PORTS_SIZE),
	[RINGLB_A_SERVICE_PREFIX_LEN]	= { .type = NLA_U8 },
	[RINGLB_A_SERVICE_FWMARK]	= NLA_POLICY_FULL_RANGE(NLA_U32, &fwmark_range),
	[RINGLB_A_SERVICE_SNAT_FIRST]	= POLICY_ADDR,
	[RINGLB_A_SERVICE_SNAT_LAST]	= POLICY_ADDR,
	[RINGLB_A_SERVICE_CHECK]	= NLA_POLICY_MAX(NLA_BINARY, RINGLB_MAX_CHECK),
	[RINGLB_A_SERVICE_CHECK_MORE]	= NLA_POLICY_MAX(NLA_BINARY, RINGLB_MAX_CHECK),
	[RINGLB_A_SERVICE_CHECKER]	= NLA_POLICY_MAX(NLA_U8, RINGLB_CHECKER_EXTERNAL),
	[RINGLB_A_SERVICE_GROUP]	= POLICY_NAME,
	[RINGLB_A_SERVICE_LEAVING]	= { .type = NLA_FLAG },
	[RINGLB_A_SERVICE_FASTPATH]	= NLA_POLICY_MAX(NLA_U8, RINGLB_FASTPATH_ON),
	[RINGLB_A_SERVICE_ADOPT]	= NLA_POLICY_MAX(NLA_U8, RINGLB_ADOPT_OFF),
	RINGLB_OPTIONS(POLICY)
};

u32 ringlb_nl_get_uint(const struct nlattr *attr, u32 otherwise)
{
	if (!attr)
		return otherwise;
	if (nla_len(attr) == sizeof(u8))
		return nla_get_u8(attr);
	return nla_len(attr) == sizeof(u16) ? nla_get_u16(attr) : nla_get_u32(attr);
}

/* @opts has its match, and is otherwise zero. */
static void get_values(struct ringlb_options *opts, struct nlattr **tb)
{
	u8 protocol = ringlb_match_protocol(&opts->match);

	nla_strscpy(opts->name, tb[RINGLB_A_SERVICE_NAME], sizeof(opts->name));
	ringlb_nl_get_addr(&opts->snat_first, tb[RINGLB_A_SERVICE_SNAT_FIRST]);
	opts->snat_last = opts->snat_first;
	ringlb_nl_get_addr(&opts->snat_last, tb[RINGLB_A_SERVICE_SNAT_LAST]);
	if (tb[RINGLB_A_SERVICE_GROUP])
		nla_strscpy(opts->group, tb[RINGLB_A_SERVICE_GROUP], sizeof(opts->group));
	RINGLB_OPTIONS(GET)
}

static int get_words(struct ringlb_words *words, const struct nlattr *attr)
{
	return attr ? ringlb_words_set(words, nla_data(attr), nla_len(attr)) : 0;
}

/* The length of the "check KIND" that @check starts with; 0 if it does not. */
static u16 kind_length(const struct ringlb_words *check)
{
	u16 length = strlen(CHECK_WORD);

	if (check->length < length || memcmp(check->bytes, CHECK_WORD, length))
		return 0;
	while (length < check->length && check->bytes[length] != ' ')
		length++;
	return length;
}

static enum ringlb_checker suggested_checker(const struct ringlb_words *check)
{
	if (!check->length ||
	    (check->length == strlen(NO_CHECK) && !memcmp(check->bytes, NO_CHECK, check->length)))
		return RINGLB_CHECKER_NONE;
	return kind_length(check) ? RINGLB_CHECKER_DAEMON : RINGLB_CHECKER_EXTERNAL;
}

static int check_lineup(const struct ringlb_lineup *lineup, struct netlink_ext_ack *extack)
{
	if (lineup->check.length + lineup->check_more.length > RINGLB_MAX_CHECK)
		return ringlb_fail(extack, -E2BIG, "the words of a check have at most 2048 bytes");
	return ringlb_check_options(&lineup->opts, extack);
}

/* Notes which options are absent because a client of this revision does not know them. */
static void note_unspoken(struct ringlb_lineup *lineup, struct nlattr **tb, u8 revision)
{
	/* The first release ignored the version, so its clients may send 0. */
	lineup->revision = revision ?: 1;
	RINGLB_OPTIONS(NOTE)
	NOTE(GROUP, 3)
	NOTE(CHECK_MORE, 3)
	NOTE(LEAVING, 3)
}

/* A lineup with the options in @tb, and no members yet. */
struct ringlb_lineup *ringlb_nl_get_lineup(struct nlattr **tb, u8 revision,
					   struct netlink_ext_ack *extack)
{
	struct ringlb_lineup *lineup;
	struct ringlb_options opts;
	int err;

	memset(&opts, 0, sizeof(opts));
	err = ringlb_nl_get_match(&opts.match, tb, extack);
	if (err)
		return ERR_PTR(err);
	tb[ATTR(FASTPATH_MODE)] = tb[ATTR(FASTPATH_MODE)] ?: tb[ATTR(FASTPATH)];
	get_values(&opts, tb);
	/* An older client's "adopt off" may stand for pass, so it does not count as spoken. */
	if (!tb[ATTR(ADOPT_MODE)])
		opts.adopt = ringlb_nl_get_uint(tb[ATTR(ADOPT)], opts.adopt);
	lineup = ringlb_lineup_alloc(&opts);
	if (!lineup)
		return ERR_PTR(ringlb_no_memory(extack));

	note_unspoken(lineup, tb, revision);
	lineup->leaving = tb[ATTR(LEAVING)];
	if (get_words(&lineup->check, tb[ATTR(CHECK)]) ||
	    get_words(&lineup->check_more, tb[ATTR(CHECK_MORE)]))
		err = ringlb_no_memory(extack);
	else
		err = check_lineup(lineup, extack);
	if (err) {
		ringlb_lineup_free(lineup);
		return ERR_PTR(err);
	}
	lineup->opts.checker = ringlb_nl_get_uint(tb[ATTR(CHECKER)],
						  suggested_checker(&lineup->check));
	return lineup;
}

/* What clients before revision 3 read. */
static bool former_fastpath(const struct ringlb_options *opts)
{
	return opts->fastpath == RINGLB_FASTPATH_ON;
}

static enum ringlb_adopt former_adopt(const struct ringlb_options *opts)
{
	return opts->adopt == RINGLB_ADOPT_PASS ? RINGLB_ADOPT_OFF : opts->adopt;
}

static bool is_unspoken(const struct ringlb_lineup *lineup, enum ringlb_service_attr attr)
{
	return lineup->unspoken & BIT_ULL(attr);
}

/* The newer words are settings of the kind of check that runs, and go when that does. */
static int keep_check_more(struct ringlb_lineup *lineup, const struct ringlb_lineup *running)
{
	const struct ringlb_words *more = &running->check_more;
	u16 length = kind_length(&lineup->check);

	if (!is_unspoken(lineup, ATTR(CHECK_MORE)) || length != kind_length(&running->check) ||
	    (length && memcmp(lineup->check.bytes, running->check.bytes, length)))
		return 0;
	if (more->length)
		lineup->opts.checker = running->opts.checker;
	return ringlb_words_set(&lineup->check_more, more->bytes, more->length);
}

/* Options that the client does not know keep their running values, not their defaults. */
int ringlb_options_keep_unspoken(struct ringlb_lineup *lineup, const struct ringlb_lineup *running,
				 struct netlink_ext_ack *extack)
{
	const struct ringlb_options *was = &running->opts;
	struct ringlb_options *opts = &lineup->opts;

	if (!lineup->unspoken)
		return 0;
	/* Of these two it knows some values, and may have changed the one that it read. */
	if (opts->adopt != former_adopt(was))
		lineup->unspoken &= ~BIT_ULL(ATTR(ADOPT_MODE));
	RINGLB_OPTIONS(KEEP)
	if (is_unspoken(lineup, ATTR(FASTPATH_MODE)) && former_fastpath(was))
		opts->fastpath = RINGLB_FASTPATH_OFF;
	ringlb_lineup_digest(lineup);

	if (is_unspoken(lineup, ATTR(GROUP)))
		memcpy(opts->group, was->group, sizeof(opts->group));
	if (is_unspoken(lineup, ATTR(LEAVING)))
		lineup->leaving = running->leaving;
	if (keep_check_more(lineup, running))
		return ringlb_no_memory(extack);
	return check_lineup(lineup, extack);
}

static int put_words(struct sk_buff *skb, int type, const struct ringlb_words *words)
{
	return words->length ? nla_put(skb, type, words->length, words->bytes) : 0;
}

/* Returns true if they did not fit. */
bool ringlb_nl_put_options(struct sk_buff *skb, const struct ringlb_lineup *lineup)
{
	const struct ringlb_options *opts = &lineup->opts;
	int err = nla_put_string(skb, ATTR(NAME), opts->name) ||
		  ringlb_nl_put_match(skb, &opts->match) ||
		  ringlb_nl_put_addr(skb, ATTR(SNAT_FIRST), opts->snat_first.word,
				     opts->snat_first.words) ||
		  ringlb_nl_put_addr(skb, ATTR(SNAT_LAST), opts->snat_last.word,
				     opts->snat_last.words) ||
		  nla_put_u8(skb, ATTR(FASTPATH), former_fastpath(opts)) ||
		  nla_put_u8(skb, ATTR(ADOPT), former_adopt(opts)) ||
		  nla_put_u8(skb, ATTR(CHECKER), opts->checker) ||
		  put_words(skb, ATTR(CHECK), &lineup->check) ||
		  put_words(skb, ATTR(CHECK_MORE), &lineup->check_more) ||
		  (*opts->group && nla_put_string(skb, ATTR(GROUP), opts->group)) ||
		  (lineup->leaving && nla_put_flag(skb, ATTR(LEAVING)));

	RINGLB_OPTIONS(PUT)
	return err;
}

static void get_state(struct ringlb_member *member, struct nlattr **tb)
{
	const struct nlattr *state = tb[RINGLB_A_BACKEND_STATE];
	const struct nlattr *deadline = tb[RINGLB_A_BACKEND_DEADLINE];

	member->leaving = tb[RINGLB_A_BACKEND_LEAVING];
	member->state_given = state;
	member->draining = state ? nla_get_u8(state) == RINGLB_STATE_DRAINING : member->leaving;
	member->deadline_given = deadline;
	if (deadline)
		member->deadline = get_jiffies_64() + msecs_to_jiffies(nla_get_u32(deadline));
	member->health_given = tb[RINGLB_A_BACKEND_HEALTH];
	member->health = ringlb_nl_get_uint(tb[RINGLB_A_BACKEND_HEALTH], RINGLB_HEALTH_UP);
}

/* Parses a BACKEND of a service with these options into a zeroed @member. */
int ringlb_nl_get_member(struct ringlb_member *member, const struct ringlb_options *opts,
			 const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	struct nlattr *tb[__RINGLB_A_BACKEND_COUNT];
	int err = ringlb_nl_get_backend(tb, member, nest, extack);

	if (err)
		return err;
	get_state(member, tb);
	member->backup = tb[RINGLB_A_BACKEND_BACKUP];
	member->max_flows = ringlb_nl_get_uint(tb[RINGLB_A_BACKEND_MAX_FLOWS], 0);
	member->deleted = tb[RINGLB_A_BACKEND_DELETED];
	member->weight = member->deleted ? 0 : ringlb_nl_get_uint(tb[RINGLB_A_BACKEND_WEIGHT], 1);
	member->has_id = tb[RINGLB_A_BACKEND_ID];
	if (member->has_id)
		nla_strscpy(member->identity, tb[RINGLB_A_BACKEND_ID], sizeof(member->identity));
	else
		ringlb_identity(member->identity, member->addr.word, member->addr.words,
				member->port);
	/* The product can overflow. The caller checks it with ringlb_check_size(). */
	ringlb_claim_init(&member->claim, member->identity, opts->seed,
			  member->weight * opts->vnodes);
	return 0;
}
