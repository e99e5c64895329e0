// SPDX-License-Identifier: GPL-2.0
/*
 * A steady writer whose changes show if a reader has seen half of one.
 *
 * stamp NS [backends N]
 *	One change. It gives the services "a" and "z" the next number as their seed,
 *	and renames the service "mOLD" to "mNEW". Each of the three has N backends,
 *	with that number in their weight. They are on ports 1 to 3 of 198.51.100.1.
 * interrupted NS
 *	Dumps the services, and answers 1 if the kernel said that a change crossed it.
 */
#include <arpa/inet.h>
#include <stdio.h>

#include "genl.h"

#define VIP		0xc6336401
#define FIRST_BACKEND	0x0a070001
#define WEIGHTS		7

static void put_stamped(const char *name, __u16 port, __u32 stamp, __u32 backends)
{
	struct nlmsghdr *message = genl_message(RINGLB_CMD_PUT_SERVICE, 0);
	struct nlattr *nest = mnl_attr_nest_start(message, RINGLB_A_SERVICE);

	mnl_attr_put_strz(message, RINGLB_A_SERVICE_NAME, name);
	mnl_attr_put_u8(message, RINGLB_A_SERVICE_PROTOCOL, IPPROTO_TCP);
	mnl_attr_put_u32(message, RINGLB_A_SERVICE_ADDR, htonl(VIP));
	mnl_attr_put_u16(message, RINGLB_A_SERVICE_PORT, port);
	mnl_attr_put_u32(message, RINGLB_A_SERVICE_VNODES, 1);
	mnl_attr_put_u32(message, RINGLB_A_SERVICE_SEED, stamp);
	mnl_attr_nest_end(message, nest);
	for (__u32 i = 0; i < backends; i++) {
		nest = mnl_attr_nest_start(message, RINGLB_A_BACKEND);
		mnl_attr_put_u32(message, RINGLB_A_BACKEND_ADDR, htonl(FIRST_BACKEND + i));
		mnl_attr_put_u16(message, RINGLB_A_BACKEND_WEIGHT, 2 + stamp % WEIGHTS);
		mnl_attr_nest_end(message, nest);
	}
	genl_call(NULL, NULL);
}

static void read_existence(const struct nlattr *attr, void *exists)
{
	*(bool *)exists |= mnl_attr_get_type(attr) == RINGLB_A_SERVICE;
}

COMMAND(stamp)
{
	static __u32 stamp;
	char old[RINGLB_NAME_SIZE], new[RINGLB_NAME_SIZE];
	bool renames = false;
	__u32 backends;

	genl_open(word());
	backends = keyword("backends") ? number() : 1;
	snprintf(old, sizeof(old), "m%u", stamp);
	snprintf(new, sizeof(new), "m%u", ++stamp);
	mnl_attr_put_strz(genl_message(RINGLB_CMD_GET_SERVICES, NLM_F_DUMP), RINGLB_A_NAME, old);
	genl_call(read_existence, &renames);

	genl_message(RINGLB_CMD_BEGIN, 0);
	genl_call(NULL, NULL);
	put_stamped("a", 1, stamp, backends);
	put_stamped(new, 2, stamp, backends);
	put_stamped("z", 3, stamp, backends);
	if (renames) {
		mnl_attr_put_strz(genl_message(RINGLB_CMD_DEL_SERVICE, 0), RINGLB_A_NAME, old);
		genl_call(NULL, NULL);
	}
	mnl_attr_put_u32(genl_message(RINGLB_CMD_COMMIT, 0), RINGLB_A_STAGED, 3 + renames);
	genl_call(NULL, NULL);
}

COMMAND(interrupted)
{
	genl_open(word());
	genl_message(RINGLB_CMD_GET_SERVICES, NLM_F_DUMP);
	genl_call(NULL, NULL);
	say("%d", genl_was_interrupted());
}
