/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The generic netlink protocol of ringlb.
 *
 * State is per network namespace. Integers are in host byte order, ports
 * included; an address is 4 or 16 bytes in network byte order. Times are in
 * milliseconds. Every refusal carries an extended-ack sentence. Commands marked
 * "privileged" need CAP_NET_ADMIN in the initial user namespace. The others, and
 * the events, are open to any user unless the module was loaded with
 * restrict_reads=1; then they need CAP_NET_ADMIN over the network namespace.
 * What is marked with a version needs a family of at least that version.
 *
 * What a service matches
 * ----------------------
 * PROTOCOL, ADDR, PORT and PORT_END. Version 4: PROTOCOLS, PORTS and PREFIX_LEN
 * widen those. With FWMARK it matches every packet that has this mark and the
 * family of ADDR, which must be all zero. A service that needs any of these four,
 * or is of SCTP, is left out of what an earlier revision reads or replaces, and
 * such a client cannot name it in a change.
 *
 * An address comes before a prefix, a prefix before a shorter one, and a mark last.
 * Two services of one address or prefix may share a port only if the protocols and
 * ports of one lie inside the other's, and the inner one comes first.
 *
 * Reading
 * -------
 * RINGLB_CMD_GET_INFO
 *	Replies with GENERATION, LIMITS (as configured) and INFO.
 *
 * RINGLB_CMD_GET_SERVICES (dump) [NAME]
 *	Services in order of name. Each message has GENERATION, SERVICE and any
 *	number of BACKENDs, in order of identity. A service whose backends do
 *	not fit in one message goes on in the next, which repeats SERVICE. An
 *	unknown NAME gives an empty dump. NLM_F_DUMP_INTR marks a dump that a
 *	change has crossed.
 *
 * RINGLB_CMD_GET_CHANGES (dump, version 2) [SINCE] [NAME]
 *	The services that have changed after the generation SINCE, or else all
 *	of them, in order of their last change. NAME keeps to one. A service
 *	comes as in GET_SERVICES, and one that is deleted or renamed as a message
 *	with only its old NAME. Changes do not interrupt the dump: a service that
 *	changes meanwhile comes again from its start, with another
 *	RINGLB_A_SERVICE_GENERATION, and replaces what came before. The last
 *	message is GET_INFO's reply, and the result is the configuration at its
 *	GENERATION. Fails with ESTALE if the reader is more than 4096 deletions
 *	behind, or never catches up; read again without SINCE.
 *
 * RINGLB_CMD_GET_FLOWS (dump, privileged) [NAME] [SELECT] [FILTER] [MOST]
 *	Messages of FLOWs. While the table is resized a flow can appear twice.
 *	SELECT is of version 3, and FILTER and MOST of version 4. The order is
 *	random, so MOST gives a fair sample.
 *
 * RINGLB_CMD_GET_CLIENTS (privileged, version 4) [NAME] [FILTER]
 *	Replies with CLIENTS: the addresses that have the most open flows, in
 *	order, and at most RINGLB_MAX_CLIENTS. With AT_LEAST there were too many to
 *	count exactly: a count may be low, and a client with few flows missing.
 *
 * RINGLB_CMD_LOOKUP NAME CLIENT_ADDR CLIENT_PORT [VIRTUAL_PORT]
 *		     [VIRTUAL_ADDR] [PROTOCOL]
 *	Places a flow as a packet would, changing nothing. Replies with LOOKUP
 *	and, for a privileged caller, with FLOW if the table has that flow.
 *	Version 4: for a privileged caller, a tie that holds decides CHOSEN, and
 *	comes as TIE.
 *
 * RINGLB_CMD_GET_SHARE (privileged, version 3) NAME BACKEND
 *	Replies with the SHARE that a backend of this identity and weight would
 *	own, in place of any at its address, among those that take new flows.
 *
 * Changing (privileged)
 * ---------------------
 * A change is staged on the socket, then published whole or not at all.
 * Closing the socket discards it, and so may a message that is refused.
 *
 * RINGLB_CMD_BEGIN
 *	Starts an empty change, discarding an earlier one.
 *
 * RINGLB_CMD_PUT_SERVICE SERVICE [PARTIAL] [BACKEND]...
 *	Stages a service as it shall be: absent options take their defaults,
 *	and running backends that are not staged are deleted. The version in
 *	the message's header is the client's revision: an absent option that is
 *	newer than that keeps its running value. MAX_FLOWS is of revision 2, and
 *	what follows it of revision 3, as are a backend's BACKUP and LEAVING.
 *	An older client that leaves FASTPATH out turns it from on to off, and else
 *	leaves it; its ADOPT off leaves pass; and it keeps CHECK_MORE unless it
 *	changes the word that follows "check " at the start of CHECK.
 *	A LEAVING backend drains, and is deleted once it is empty or past its
 *	deadline. Staged with neither LEAVING nor STATE, it is active again. A
 *	LEAVING service is deleted with its last backend; it stops leaving if one
 *	of them does. Each such deletion is a change, with its generation.
 *	Version 3: with PARTIAL, SERVICE has the options that run, and the backends
 *	that are not staged stay as they are. One with DELETED is deleted.
 *	shared/succession.h in the source says which running service it
 *	continues, and what its backends inherit.
 *
 * RINGLB_CMD_PUT_BACKENDS BACKEND...
 *	Adds backends to the service that was put last.
 *
 * RINGLB_CMD_DEL_SERVICE NAME
 *	Stages a deletion. A change may name a service only once.
 *
 * RINGLB_CMD_COMMIT STAGED [GENERATION] [SINCE] [REPLACE] [LIMITS] [DRY_RUN]
 *	Ends the change, whatever the outcome. STAGED is the number of PUT and
 *	DEL messages sent since BEGIN, so that one that was refused or lost
 *	fails the whole change. Fails with ESTALE unless GENERATION, if given,
 *	is the running one. DRY_RUN stops short of publishing.
 *	Version 2: SINCE is a narrower condition than GENERATION. It fails with
 *	ESTALE only if a service that is staged, or the LIMITS if they are
 *	given, changed after that generation. REPLACE deletes every service that
 *	is not staged.
 *
 * Ending flows (privileged, version 4)
 * ------------------------------------
 * RINGLB_CMD_FLUSH NAME [FILTER] [DRY_RUN]
 *	Cuts the flows that GET_FLOWS would list, as deleting their backend does,
 *	and replies with how many of them were open, in ENDED. DRY_RUN only counts.
 *	The generation stays as it is.
 *
 * Health (privileged)
 * -------------------
 * Health is not configuration, and leaves the generation alone.
 *
 * RINGLB_CMD_SET_HEALTH [NAME BACKEND...] [CHECKS_AT_ONCE]
 *	Sets the HEALTH and REASON of each backend, named by ADDR and PORT.
 *	Backends that are gone, and services that have no CHECKER, are passed
 *	over. It is a heartbeat, which resets RINGLB_A_INFO_HEALTH_AGE, unless it
 *	is of revision 3 and has a NAME.
 *	Version 3: CHECKS_AT_ONCE promises, for RINGLB_HEALTH_STALE, that the
 *	daemon knows the health "checking". While that holds, a backend of its
 *	services that is added, or made active after a drain, is checking and has
 *	an EPOCH. Only a report with that EPOCH counts, so the daemon sends the one
 *	that it knew when it began the check. When the promise runs out, every
 *	backend that is checking is up. A report of checking sets only the REASON.
 *
 * RINGLB_CMD_PIN NAME BACKEND CLIENT_ADDR CLIENT_PORT [VIRTUAL_PORT] [PROTOCOL]
 *		  [VIRTUAL_ADDR]
 *	Sends the next connection from that client to that backend, whatever
 *	its state, so that a check can take the path of real traffic. It is
 *	not counted as open. In NAT mode it needs SNAT_RANGE: the connection goes
 *	to the backend's own address at VIRTUAL_PORT, by the service's protocol or
 *	PROTOCOL, and is given a source from that range.
 *
 * Flows as data (privileged, version 3)
 * -------------------------------------
 * A record is a FLOW. It names its service by PROTOCOL, VIRTUAL_ADDR and
 * VIRTUAL_PORT, or by FWMARK, and its backend by BACKEND_ADDR and BACKEND_PORT.
 * Version 4: one in state TIE says where PERSIST keeps a client. Its CLIENT_PORT
 * is 0, and older readers are not sent it in a dump. One whose HOST_BITS are not
 * its service's counts as expired.
 *
 * RINGLB_CMD_PUT_FLOWS FLOW...
 *	Enters records into the table, each by itself, and replies with OUTCOMES.
 *	If one is malformed, none is entered. SERVICE, EXPIRES and FAST are
 *	ignored. A record with HINT is another host's: it is not counted as open
 *	until a packet uses it, takes only free room, and lasts for a quarter more
 *	than the service's IDLE_TIMEOUT, less its IDLE. With ENDED too, it
 *	withdraws such a record, and in state CLOSED it closes a flow of this host
 *	that has been idle for longer.
 *
 * RINGLB_CMD_SET_SHARING [NAME] SHARING
 *	With no NAME, OFF or EXCEPTIONS for the namespace; either resets every
 *	service, and empties the news. With NAME, EXCEPTIONS or ALL. An exception
 *	is a flow that another host could not rebuild from its next packet.
 *
 * RINGLB_CMD_GET_NEWS (dump)
 *	Takes the FLOWs that have become shared since the last call, and with
 *	ENDED those that no longer are. A shared flow comes again every quarter
 *	of its service's IDLE_TIMEOUT. The queue is bounded: a flow that finds
 *	no room comes later, and a withdrawal may be lost.
 *
 * Events
 * ------
 * RINGLB_CMD_EVENT, sent to the group RINGLB_GENL_EVENTS
 *	Has EVENT and GENERATION; SERVICE unless it is about the limits; and
 *	one BACKEND if it is about a backend.
 */
#ifndef _UAPI_RINGLB_H
#define _UAPI_RINGLB_H

#include <linux/types.h>

#define RINGLB_GENL_NAME	"ringlb"
#define RINGLB_GENL_VERSION	4
#define RINGLB_GENL_EVENTS	"events"

#define RINGLB_NAME_SIZE	64	/* with the final NUL */
#define RINGLB_ID_SIZE		64	/* with the final NUL */
#define RINGLB_REASON_SIZE	128	/* with the final NUL */
#define RINGLB_MAX_CHECK	2048	/* CHECK and CHECK_MORE together */
#define RINGLB_HEALTH_STALE	5000	/* without a heartbeat */
#define RINGLB_MAX_SERVICES	65536
#define RINGLB_MAX_BACKENDS	16384
#define RINGLB_MAX_WEIGHT	65535
#define RINGLB_MAX_VNODES	16777216
#define RINGLB_MAX_FLOWS	268435456
#define RINGLB_MAX_RECORDS	16384		/* in one message */
#define RINGLB_MAX_CLIENTS	64		/* in one reply */
#define RINGLB_MAX_SNAT_ADDRS	256
#define RINGLB_MAX_PORT_RANGES	32
#define RINGLB_MAX_DURATION	604800000	/* seven days */
#define RINGLB_BOUND_UNIT	1000
#define RINGLB_MAX_BOUND	100000
#define RINGLB_WARM		65536
#define RINGLB_FAILURE_LASTS	60000

/* The most microseconds that each bucket holds. The last one has no bound. */
#define RINGLB_HANDSHAKE_BUCKETS	10
#define RINGLB_HANDSHAKE_BOUNDS \
	{ 100, 300, 1000, 3000, 10000, 30000, 100000, 300000, 1000000 }

#define RINGLB_DEFAULT_VNODES	1024
#define RINGLB_DEFAULT_TCP_IDLE	10800000
#define RINGLB_DEFAULT_UDP_IDLE	60000
#define RINGLB_DEFAULT_GUE_PORT	6080

enum ringlb_cmd {
	RINGLB_CMD_UNSPEC,
	RINGLB_CMD_GET_INFO,
	RINGLB_CMD_GET_SERVICES,
	RINGLB_CMD_GET_FLOWS,
	RINGLB_CMD_LOOKUP,
	RINGLB_CMD_BEGIN,
	RINGLB_CMD_PUT_SERVICE,
	RINGLB_CMD_PUT_BACKENDS,
	RINGLB_CMD_DEL_SERVICE,
	RINGLB_CMD_COMMIT,
	RINGLB_CMD_SET_HEALTH,
	RINGLB_CMD_PIN,
	RINGLB_CMD_EVENT,
	RINGLB_CMD_GET_CHANGES,
	RINGLB_CMD_PUT_FLOWS,
	RINGLB_CMD_SET_SHARING,
	RINGLB_CMD_GET_NEWS,
	RINGLB_CMD_GET_SHARE,
	RINGLB_CMD_FLUSH,
	RINGLB_CMD_GET_CLIENTS,
};

enum ringlb_attr {
	RINGLB_A_UNSPEC,
	RINGLB_A_GENERATION,		/* u32 */
	RINGLB_A_NAME,			/* string */
	RINGLB_A_SERVICE,		/* nest */
	RINGLB_A_BACKEND,		/* nest, repeated */
	RINGLB_A_LIMITS,		/* nest */
	RINGLB_A_STAGED,		/* u32 */
	RINGLB_A_DRY_RUN,		/* flag */
	RINGLB_A_CLIENT_ADDR,		/* address */
	RINGLB_A_CLIENT_PORT,		/* u16 */
	RINGLB_A_VIRTUAL_PORT,		/* u16; the service's first port */
	RINGLB_A_INFO,			/* nest */
	RINGLB_A_FLOW,			/* nest, repeated */
	RINGLB_A_LOOKUP,		/* nest */
	RINGLB_A_EVENT,			/* u8, enum ringlb_event */
	RINGLB_A_SINCE,			/* u32, a generation */
	RINGLB_A_REPLACE,		/* flag */
	RINGLB_A_SELECT,		/* u8, enum ringlb_select; shown */
	RINGLB_A_OUTCOMES,		/* u8[], enum ringlb_outcome, for each FLOW */
	RINGLB_A_SHARING,		/* u8, enum ringlb_sharing */
	RINGLB_A_CHECKS_AT_ONCE,	/* flag */
	RINGLB_A_PARTIAL,		/* flag */
	RINGLB_A_PAD,
	RINGLB_A_SHARE,			/* u64, of 2^32 points */
	RINGLB_A_PROTOCOL,		/* u8, IPPROTO_TCP, _UDP or _SCTP */
	RINGLB_A_FILTER,		/* nest */
	RINGLB_A_ENDED,			/* u32 */
	RINGLB_A_CLIENTS,		/* tally, repeated */
	RINGLB_A_AT_LEAST,		/* flag */
	RINGLB_A_MOST,			/* u32, flows; 0, all */
	RINGLB_A_VIRTUAL_ADDR,		/* address; the service's first */
	RINGLB_A_TIE,			/* nest, as FLOW */
	__RINGLB_A_COUNT
};

/* An absent limit is left as it is; 0 means "from the size of RAM". */
enum ringlb_limits_attr {
	RINGLB_A_LIMITS_UNSPEC,
	RINGLB_A_LIMITS_PAD,
	RINGLB_A_LIMITS_FLOWS,		/* u32 */
	RINGLB_A_LIMITS_RING_MEMORY,	/* u64, bytes */
	__RINGLB_A_LIMITS_COUNT
};

enum ringlb_info_attr {
	RINGLB_A_INFO_UNSPEC,
	RINGLB_A_INFO_PAD,
	RINGLB_A_INFO_MAX_FLOWS,	/* u32, in force */
	RINGLB_A_INFO_MAX_RING_MEMORY,	/* u64, in force */
	RINGLB_A_INFO_ENTRIES,		/* u32, table entries, closed flows too */
	RINGLB_A_INFO_RING_MEMORY,	/* u64 */
	RINGLB_A_INFO_HEALTH_AGE,	/* u64, since SET_HEALTH; absent if never */
	RINGLB_A_INFO_COUNTERS,		/* u64[], by enum ringlb_counter; may grow */
	RINGLB_A_INFO_SHARED,		/* u32, own flows that peers have been told of */
	RINGLB_A_INFO_HINTS,		/* u32, peers' records among the entries */
	RINGLB_A_INFO_DROP_AGES,	/* u32[], since each counter's last drop; ~0, none */
	__RINGLB_A_INFO_COUNT
};

/* NAME, PROTOCOL, ADDR and PORT are required. After the ';' is the default. */
enum ringlb_service_attr {
	RINGLB_A_SERVICE_UNSPEC,
	RINGLB_A_SERVICE_PAD,
	RINGLB_A_SERVICE_NAME,		/* string */
	RINGLB_A_SERVICE_PROTOCOL,	/* u8, IPPROTO_TCP, _UDP or _SCTP */
	RINGLB_A_SERVICE_ADDR,		/* address */
	RINGLB_A_SERVICE_PORT,		/* u16, from 1 */
	RINGLB_A_SERVICE_PORT_END,	/* u16; PORT */
	RINGLB_A_SERVICE_VNODES,	/* u32; RINGLB_DEFAULT_VNODES */
	RINGLB_A_SERVICE_SEED,		/* u32; 0 */
	RINGLB_A_SERVICE_HASH,		/* u8, enum ringlb_hash; flow */
	RINGLB_A_SERVICE_FASTPATH,	/* u8, 1 if FASTPATH_MODE is on, else 0 */
	RINGLB_A_SERVICE_IDLE_TIMEOUT,	/* u32, from 1; RINGLB_DEFAULT_*_IDLE */
	RINGLB_A_SERVICE_SNAT,		/* u8, enum ringlb_snat; off */
	RINGLB_A_SERVICE_SNAT_FIRST,	/* address, only with RINGLB_SNAT_RANGE */
	RINGLB_A_SERVICE_SNAT_LAST,	/* address; SNAT_FIRST */
	RINGLB_A_SERVICE_MARK,		/* u32; 0, none */
	RINGLB_A_SERVICE_BOUND,		/* u32, in thousandths, from 1000; 0, off */
	RINGLB_A_SERVICE_SLOW_START,	/* u32; 0 */
	RINGLB_A_SERVICE_MODE,		/* u8, enum ringlb_mode; nat */
	RINGLB_A_SERVICE_GUE_PORT,	/* u16; RINGLB_DEFAULT_GUE_PORT */
	RINGLB_A_SERVICE_ADOPT,		/* u8, ADOPT_MODE, with off for pass */
	RINGLB_A_SERVICE_EXCLUSIVE,	/* u8, 0 or 1; 0 */
	RINGLB_A_SERVICE_CHECK,		/* bytes, stored for the checker; none */
	/* Only from the kernel: */
	RINGLB_A_SERVICE_FLOWS,		/* u32, open flows */
	RINGLB_A_SERVICE_OVERFLOWS,	/* u64, flows sent on by the bound */
	RINGLB_A_SERVICE_HEALTH_IGNORED,/* flag: checks marked every backend down */
	RINGLB_A_SERVICE_GENERATION,	/* u32, of the change that last named it */
	/* Options again: */
	RINGLB_A_SERVICE_MAX_FLOWS,	/* u32, open flows; 0, no limit */
	RINGLB_A_SERVICE_SHARES_ALL,	/* flag, only from the kernel; see SET_SHARING */
	RINGLB_A_SERVICE_FASTPATH_MODE,	/* u8, enum ringlb_fastpath; FASTPATH, else auto */
	RINGLB_A_SERVICE_ADOPT_MODE,	/* u8, enum ringlb_adopt; ADOPT, else hash */
	RINGLB_A_SERVICE_ALL_DOWN,	/* u8, enum ringlb_all_down; ignore */
	RINGLB_A_SERVICE_ON_DOWN,	/* u8, enum ringlb_on_down; keep */
	RINGLB_A_SERVICE_RETRY,		/* u8, 0 or 1; 0 */
	RINGLB_A_SERVICE_GROUP,		/* string; none */
	RINGLB_A_SERVICE_CHECK_MORE,	/* bytes of CHECK that older clients cannot read */
	RINGLB_A_SERVICE_CHECKER,	/* u8, enum ringlb_checker; as CHECK suggests */
	RINGLB_A_SERVICE_LEAVING,	/* flag */
	/* Only from the kernel: */
	RINGLB_A_SERVICE_ON_BACKUPS,	/* flag: new flows go to the backups */
	RINGLB_A_SERVICE_ON_CHECKING,	/* flag: they go to backends that are checking */
	RINGLB_A_SERVICE_OBSTACLE,	/* u8, enum ringlb_obstacle; none */
	/* Options of version 4: */
	RINGLB_A_SERVICE_PERSIST,	/* u32; 0, off */
	RINGLB_A_SERVICE_HOST_BITS,	/* u16, of a client to ignore: IPv4's + 256 * IPv6's; 0 */
	RINGLB_A_SERVICE_ONE_PACKET,	/* u8, 0 or 1; 0 */
	/* What it matches, in both directions: */
	RINGLB_A_SERVICE_PROTOCOLS,	/* u8[]; PROTOCOL */
	RINGLB_A_SERVICE_PORTS,		/* struct ringlb_port_range[]; PORT to PORT_END */
	RINGLB_A_SERVICE_PREFIX_LEN,	/* u8; all of ADDR */
	RINGLB_A_SERVICE_FWMARK,	/* u32, from 1; none */
	__RINGLB_A_SERVICE_COUNT
};

struct ringlb_port_range {
	__u16 first;
	__u16 last;
};

enum ringlb_backend_attr {
	RINGLB_A_BACKEND_UNSPEC,
	RINGLB_A_BACKEND_PAD,
	RINGLB_A_BACKEND_ADDR,		/* address, required */
	RINGLB_A_BACKEND_PORT,		/* u16; 0, keep the client's */
	RINGLB_A_BACKEND_ID,		/* string; none */
	RINGLB_A_BACKEND_WEIGHT,	/* u16; 1 */
	RINGLB_A_BACKEND_STATE,		/* u8, enum ringlb_state; as it runs */
	RINGLB_A_BACKEND_DEADLINE,	/* u32, time left to drain; as it runs */
	RINGLB_A_BACKEND_HEALTH,	/* u8, enum ringlb_health; as it runs */
	/* Only from the kernel: */
	RINGLB_A_BACKEND_WARMTH,	/* u32, 0 to RINGLB_WARM */
	RINGLB_A_BACKEND_FLOWS,		/* u32, open flows */
	RINGLB_A_BACKEND_PLACED,	/* u64, flows ever opened */
	RINGLB_A_BACKEND_PACKETS,	/* u64, to the backend */
	RINGLB_A_BACKEND_BYTES,		/* u64, from the IP header on */
	RINGLB_A_BACKEND_REPLY_PACKETS,	/* u64 */
	RINGLB_A_BACKEND_REPLY_BYTES,	/* u64 */
	RINGLB_A_BACKEND_RETRIED,	/* u64, SYNs that it failed and another got */
	/* In both directions again: */
	RINGLB_A_BACKEND_BACKUP,	/* flag */
	RINGLB_A_BACKEND_LEAVING,	/* flag */
	RINGLB_A_BACKEND_EPOCH,		/* u32, not 0: it is checking, and HEALTH reads up */
	RINGLB_A_BACKEND_REASON,	/* string, for its health; none */
	RINGLB_A_BACKEND_DELETED,	/* flag, only in a PARTIAL put */
	/* Evidence, only from the kernel. Each is absent while it is 0: */
	RINGLB_A_BACKEND_REFUSED,	/* u64, flows; see enum ringlb_failure */
	RINGLB_A_BACKEND_UNANSWERED,	/* u64, likewise */
	RINGLB_A_BACKEND_UNSENT,	/* u64, likewise */
	RINGLB_A_BACKEND_HANDSHAKE_TIME,/* u64, microseconds from SYN to SYN-ACK, in all */
	RINGLB_A_BACKEND_HANDSHAKES,	/* u64[RINGLB_HANDSHAKE_BUCKETS], not cumulative */
	RINGLB_A_BACKEND_FAILURE,	/* u8, the last, unless a new flow was answered since */
	RINGLB_A_BACKEND_FAILURE_AGE,	/* u32, up to RINGLB_FAILURE_LASTS */
	RINGLB_A_BACKEND_FAILURE_PROTOCOL,/* u8, of that flow */
	RINGLB_A_BACKEND_FAILURE_IFINDEX,/* u32, by which that flow came; 0, from this host */
	/* In both directions again: */
	RINGLB_A_BACKEND_MAX_FLOWS,	/* u32, open flows, of revision 4; 0, no limit */
	RINGLB_A_BACKEND_TIES,		/* u32, only from the kernel: clients tied to it; 0 */
	__RINGLB_A_BACKEND_COUNT
};

enum ringlb_flow_attr {
	RINGLB_A_FLOW_UNSPEC,
	RINGLB_A_FLOW_SERVICE,		/* string */
	RINGLB_A_FLOW_PROTOCOL,		/* u8 */
	RINGLB_A_FLOW_CLIENT_ADDR,	/* address */
	RINGLB_A_FLOW_CLIENT_PORT,	/* u16 */
	RINGLB_A_FLOW_VIRTUAL_ADDR,	/* address */
	RINGLB_A_FLOW_VIRTUAL_PORT,	/* u16 */
	RINGLB_A_FLOW_BACKEND_ADDR,	/* address */
	RINGLB_A_FLOW_BACKEND_PORT,	/* u16, where its packets go */
	RINGLB_A_FLOW_SOURCE_ADDR,	/* address, if the source is rewritten */
	RINGLB_A_FLOW_SOURCE_PORT,	/* u16, likewise */
	RINGLB_A_FLOW_STATE,		/* u8, enum ringlb_flow_state */
	RINGLB_A_FLOW_IDLE,		/* u32, since its last packet */
	RINGLB_A_FLOW_EXPIRES,		/* u32, time left */
	RINGLB_A_FLOW_FAST,		/* flag: a direction is on the fast path */
	RINGLB_A_FLOW_HINT,		/* flag: another host's record */
	RINGLB_A_FLOW_ENDED,		/* flag: the record is withdrawn */
	RINGLB_A_FLOW_FWMARK,		/* u32, if its service is that of a mark */
	RINGLB_A_FLOW_HOST_BITS,	/* u8, at the end of a tie's CLIENT_ADDR that are open; 0 */
	__RINGLB_A_FLOW_COUNT
};

/* A flow must match all that is given. */
enum ringlb_filter_attr {
	RINGLB_A_FILTER_UNSPEC,
	RINGLB_A_FILTER_CLIENT_ADDR,	/* address */
	RINGLB_A_FILTER_CLIENT_PREFIX,	/* u8, the bits of it that count; all */
	RINGLB_A_FILTER_CLIENT_PORT,	/* u16; 0, any */
	RINGLB_A_FILTER_BACKEND_ADDR,	/* address */
	RINGLB_A_FILTER_BACKEND_PORT,	/* u16, where its packets go; 0, any */
	RINGLB_A_FILTER_STATE,		/* u8, enum ringlb_flow_state, as it is shown */
	__RINGLB_A_FILTER_COUNT
};

enum ringlb_tally_attr {
	RINGLB_A_TALLY_UNSPEC,
	RINGLB_A_TALLY_ADDR,		/* address */
	RINGLB_A_TALLY_FLOWS,		/* u32 */
	__RINGLB_A_TALLY_COUNT
};

enum ringlb_lookup_attr {
	RINGLB_A_LOOKUP_UNSPEC,
	RINGLB_A_LOOKUP_POINT,		/* u32 */
	RINGLB_A_LOOKUP_CHOSEN,		/* choice; absent if it would be refused */
	RINGLB_A_LOOKUP_BEFORE,		/* choice: the vnode before the point */
	RINGLB_A_LOOKUP_PREFERENCE,	/* choice, repeated: the start of the list */
	__RINGLB_A_LOOKUP_COUNT
};

enum ringlb_choice_attr {
	RINGLB_A_CHOICE_UNSPEC,
	RINGLB_A_CHOICE_ADDR,		/* address */
	RINGLB_A_CHOICE_PORT,		/* u16, as configured */
	RINGLB_A_CHOICE_ID,		/* string, if it has one */
	RINGLB_A_CHOICE_POSITION,	/* u32, of the vnode; not in CHOSEN */
	RINGLB_A_CHOICE_VERDICT,	/* u8, enum ringlb_verdict */
	__RINGLB_A_CHOICE_COUNT
};

enum ringlb_hash {
	RINGLB_HASH_FLOW,
	RINGLB_HASH_SOURCE,
};

enum ringlb_snat {
	RINGLB_SNAT_OFF,
	RINGLB_SNAT_HAIRPIN,
	RINGLB_SNAT_MASQUERADE,
	RINGLB_SNAT_RANGE,
};

enum ringlb_mode {
	RINGLB_MODE_NAT,
	RINGLB_MODE_DR,
	RINGLB_MODE_IPIP,
	RINGLB_MODE_GUE,
};

enum ringlb_adopt {
	RINGLB_ADOPT_HASH,
	RINGLB_ADOPT_PROBE,
	RINGLB_ADOPT_OFF,
	RINGLB_ADOPT_PASS,
};

enum ringlb_fastpath {
	RINGLB_FASTPATH_OFF,
	RINGLB_FASTPATH_ON,
	RINGLB_FASTPATH_AUTO,
};

/* Why the fast path has stepped aside. Only IPsec stops RINGLB_FASTPATH_ON. */
enum ringlb_obstacle {
	RINGLB_OBSTACLE_NONE,
	RINGLB_OBSTACLE_FIREWALL,	/* any other netfilter hook on the packets' way */
	RINGLB_OBSTACLE_CONNTRACK,
	RINGLB_OBSTACLE_IPSEC,
	RINGLB_OBSTACLE_RULE,		/* a routing rule, or a VRF */
};

enum ringlb_all_down {
	RINGLB_ALL_DOWN_IGNORE,
	RINGLB_ALL_DOWN_REFUSE,
	RINGLB_ALL_DOWN_BACKUP,		/* since revision 4: only the backups' checks are ignored */
};

enum ringlb_on_down {
	RINGLB_ON_DOWN_KEEP,
	RINGLB_ON_DOWN_RESET,
};

/* Who sets the health of a service's backends, and the CHECK that suggests it. */
enum ringlb_checker {
	RINGLB_CHECKER_NONE,		/* nobody, so they are up: no CHECK, or "announce on" */
	RINGLB_CHECKER_DAEMON,		/* a CHECK that starts with "check " */
	RINGLB_CHECKER_EXTERNAL,	/* any other */
};

enum ringlb_state {
	RINGLB_STATE_ACTIVE,
	RINGLB_STATE_DRAINING,
};

enum ringlb_health {
	RINGLB_HEALTH_UP,
	RINGLB_HEALTH_DOWN,
	RINGLB_HEALTH_CHECKING,		/* the kernel sends it as an EPOCH */
};

enum ringlb_flow_state {
	RINGLB_FLOW_UNANSWERED,
	RINGLB_FLOW_ANSWERED,
	RINGLB_FLOW_ESTABLISHED,
	RINGLB_FLOW_CLOSING,
	RINGLB_FLOW_CLOSED,
	RINGLB_FLOW_TIE,		/* version 4: no flow, but a client's tie to a backend */
};

/* How a new flow came to nothing. The direct modes can tell only of an unanswered connection. */
enum ringlb_failure {
	RINGLB_FAILURE_NONE,
	RINGLB_FAILURE_REFUSED,		/* by a reset or an ICMP error from the backend */
	RINGLB_FAILURE_UNANSWERED,	/* for about a second */
	RINGLB_FAILURE_UNSENT,		/* this host did not let it through */
};

/* Which flows a dump has. */
enum ringlb_select {
	RINGLB_SELECT_SHOWN,		/* this host's clients' */
	RINGLB_SELECT_RECORDS,		/* those that can still carry data, and hints */
	RINGLB_SELECT_SHARED,		/* those that peers should have, and hints */
};

enum ringlb_sharing {
	RINGLB_SHARING_OFF,
	RINGLB_SHARING_EXCEPTIONS,
	RINGLB_SHARING_ALL,
};

/* What became of a record. */
enum ringlb_outcome {
	RINGLB_OUTCOME_ENTERED,		/* or renewed, or withdrawn */
	RINGLB_OUTCOME_KNOWN,		/* this host has the flow, and keeps its own */
	RINGLB_OUTCOME_NO_SERVICE,
	RINGLB_OUTCOME_NO_BACKEND,
	RINGLB_OUTCOME_NO_ROOM,
	RINGLB_OUTCOME_CLASH,		/* its source is another flow's, or cannot be used here */
	RINGLB_OUTCOME_EXPIRED,
};

/* What a backend says to one new flow. */
enum ringlb_verdict {
	RINGLB_VERDICT_TAKES,
	RINGLB_VERDICT_DRAINING,
	RINGLB_VERDICT_DOWN,
	RINGLB_VERDICT_WARMING,
	RINGLB_VERDICT_FULL,
	RINGLB_VERDICT_CHECKING,
	RINGLB_VERDICT_STANDBY,		/* a backup that is not needed */
};

enum ringlb_event {
	RINGLB_EVENT_SERVICE_ADDED,
	RINGLB_EVENT_SERVICE_CHANGED,	/* its own options, not its backends */
	RINGLB_EVENT_SERVICE_DELETED,	/* with no event for each backend */
	RINGLB_EVENT_BACKEND_ADDED,
	RINGLB_EVENT_BACKEND_CHANGED,	/* any of its settings */
	RINGLB_EVENT_BACKEND_DELETED,
	RINGLB_EVENT_BACKEND_HEALTH,
	RINGLB_EVENT_BACKEND_DRAINED,
	RINGLB_EVENT_LIMITS,
};

/* Each counter: its name here, its name for users, and what it counts. Add at the end. */
#define RINGLB_COUNTERS(X) \
	X(PLACED, placed, "new flows") \
	X(ADOPTED, adopted, "flows picked up in mid-stream") \
	X(LEARNED, learned, "flows made from a reply") \
	X(PROBED, probed, "packets copied by 'adopt probe'") \
	X(EXPIRED, expired, "flows that timed out") \
	X(REMAPPED, remapped, "flows given another source port") \
	X(STATELESS, stateless, "packets sent by hash alone") \
	X(FASTPATH, fastpath, "packets on the fast path") \
	X(ICMP, icmp, "ICMP errors passed on") \
	X(REFUSALS, refusals, "resets and port-unreachables sent") \
	X(REFUSALS_LIMITED, refusals_limited, "refusals held back by the rate limit") \
	X(EVICT_UNANSWERED, evict_unanswered, "unanswered flows evicted from a full table") \
	X(EVICT_ANSWERED, evict_answered, "answered or closed flows evicted") \
	X(EVICT_ACTIVE, evict_active, "UDP exchanges and one-way TCP flows evicted") \
	X(DROP_NO_BACKEND, drop_no_backend, "packets for a service with no backend to offer") \
	X(DROP_BACKEND_GONE, drop_backend_gone, \
	  "packets for a backend that is deleted or past its deadline") \
	X(DROP_LATE_REPLY, drop_late_reply, "replies from a backend that is gone") \
	X(DROP_TABLE_FULL, drop_table_full, "new flows that found the table full") \
	X(DROP_NO_PORT, drop_no_port, "new flows that found no free source port") \
	X(DROP_NO_MEMORY, drop_no_memory, "packets dropped for lack of memory") \
	X(DROP_NO_ROUTE, drop_no_route, "packets with no route to their backend") \
	X(DROP_NOT_ADOPTED, drop_not_adopted, "mid-stream packets that were not adopted") \
	X(DROP_MALFORMED, drop_malformed, "malformed packets") \
	X(DROP_TOO_BIG, drop_too_big, "packets too big for the path to their backend") \
	X(DROP_TTL, drop_ttl, "packets whose TTL ran out") \
	X(DROP_PROBE_LIMIT, drop_probe_limit, "probes held back by the rate limit") \
	X(DROP_PROBE_ANSWER, drop_probe_answer, "answers from a backend that lost a probe") \
	X(DROP_REDIRECT, drop_redirect, "ICMP redirects that name a backend") \
	X(EVICT_IDLE, evict_idle, "idle flows evicted from a full table") \
	X(DROP_SERVICE_FULL, drop_service_full, "new flows of a service at its max-flows") \
	X(DROP_SOURCE, drop_source, "packets from a source that routing rejects") \
	X(DROP_IPSEC, drop_ipsec, "packets that IPsec policy forbids") \
	X(RETRIED, retried, "connections that 'retry' sent to another backend") \
	X(DROP_REFUSAL, drop_refusal, "refusals that 'retry' kept from a client") \
	X(RESTORED, restored, "flows made from a record of a file or a peer") \
	X(EVICT_HINT, evict_hint, "peers' records evicted from a full table") \
	X(XDP, xdp, "packets on the fast path that XDP forwarded")

#define __RINGLB_COUNTER_ID(id, name, meaning)	RINGLB_COUNT_##id,

enum ringlb_counter {
	RINGLB_COUNTERS(__RINGLB_COUNTER_ID)
	__RINGLB_COUNT_MAX
};

#endif /* _UAPI_RINGLB_H */
