/* SPDX-License-Identifier: GPL-2.0 */
/* The configuration, as a file describes it or as the kernel runs it. */
#ifndef RINGLB_CONFIG_H
#define RINGLB_CONFIG_H

#include "model/check.h"
#include "model/match.h"
#include "shared/options.h"

#define for_each_of(type, item, array, count) \
	for (typeof(type) *(item) = (array); (item) && (item) < (array) + (count); (item)++)
#define for_each_service(item, config) \
	for_each_of(struct service, item, (config)->services, (config)->count)
#define for_each_backend(item, service) \
	for_each_of(struct backend, item, (service)->backends, (service)->count)

/* What became of a backend's new flows. */
struct evidence {
	u64 refused;
	u64 unanswered;
	u64 unsent;
	u64 handshakes[RINGLB_HANDSHAKE_BUCKETS];	/* by handshake_bounds[]; not cumulative */
	u64 handshake_time;				/* microseconds, of them all */
	enum ringlb_failure failure;	/* the last, if recent, and nothing was answered since */
	u32 failure_age;		/* ms */
	u8 failure_protocol;
	u32 failure_device;		/* by which that flow came; 0 for a client on this host */
};

/* The most microseconds in each bucket but the last. */
extern const u32 handshake_bounds[RINGLB_HANDSHAKE_BUCKETS - 1];

/* Reported by the kernel; all 0 for a backend that does not run. */
struct backend_status {
	enum ringlb_health health;
	u32 epoch;			/* not 0 while it is checking; a verdict must echo it */
	u32 warmth;
	u32 flows;
	u32 ties;			/* clients that "persist" keeps on it */
	u64 placed;
	u64 packets;
	u64 bytes;
	u64 reply_packets;
	u64 reply_bytes;
	u64 retried;
	struct evidence evidence;
	char reason[RINGLB_REASON_SIZE];	/* for its health; may be empty */
};

struct backend {
	struct endpoint at;
	char id[RINGLB_ID_SIZE];	/* empty for none */
	u16 weight;
	u32 max_flows;			/* 0 for no limit */
	bool backup;
	bool leaving;			/* it drains, and then the kernel deletes it */
	bool has_deadline;
	bool sets_deadline;		/* or else a change keeps the running one */
	bool sets_state;		/* likewise */
	bool sets_health;		/* likewise, of status.health */
	bool restates;			/* a version 1 module would inherit the wrong state */
	bool respelled;			/* in a plan: it runs with former_port */
	u16 former_port;
	enum ringlb_state state;
	u32 deadline;			/* ms left */
	unsigned int line;
	struct backend_status status;
};

struct options {
	RINGLB_OPTIONS(RINGLB_OPTION_FIELD)
	struct address snat_first;	/* these only for RINGLB_SNAT_RANGE */
	struct address snat_last;
	char group[RINGLB_NAME_SIZE];	/* empty for none */
	/* The kernel stores these two as words, for ringd. */
	struct check check;
	bool announce;
};

struct service_status {
	u32 generation;			/* of the change that last named it */
	u32 flows;
	u64 overflows;
	bool health_ignored;		/* new flows go to backends that are down */
	bool on_checking;		/* they go to backends that are checking */
	bool on_backups;
	enum ringlb_obstacle obstacle;	/* why the fast path has stepped aside */
	bool unreadable_check;		/* another program stored those bytes */
	bool shares_all;		/* a peer would adopt its flows differently */
};

struct service {
	char name[RINGLB_NAME_SIZE];
	struct ringlb_match match;
	struct options options;
	bool leaving;			/* the kernel deletes it with its last backend */
	struct backend *backends;	/* by address and port, once sorted */
	size_t count;
	unsigned int line;
	const char *file;		/* that has the line, if it is one of several */
	struct service_status status;
};

/* 0 is "from the size of RAM". */
struct limits {
	u32 max_flows;
	u64 max_ring_memory;
};

/* All zero is an empty configuration. */
struct config {
	struct limits limits;
	struct service *services;	/* by name, once sorted */
	size_t count;
};

u64 evidence_handshakes(const struct evidence *evidence);

struct text backend_identity(const struct backend *backend);
/* Its address, and its id if it has one. */
struct text backend_label(const struct backend *backend);

/* Adding and removing move the other elements. */
struct backend *service_add(struct service *service, const struct backend *backend);
void service_remove(struct service *service, struct backend *backend);
void service_sort(struct service *service);
struct backend *service_find(const struct service *service, const struct endpoint *at);
/* The backend of a flow that goes to @target. It may have no port of its own. */
struct backend *service_find_target(const struct service *service, const struct endpoint *target);
/* The backends in order of identity, in an array for the caller to free. */
const struct backend **service_by_identity(const struct service *service);
u64 service_weight(const struct service *service);
u64 service_vnodes(const struct service *service);
bool service_takes(const struct service *service, const struct backend *backend);
/* Whether 'on-down reset' ends the flows of @backend. */
bool service_resets(const struct service *service, const struct backend *backend);
/* The backends that take new flows; none while the checks are ignored. */
size_t service_usable_count(const struct service *service);
/* Those that are up, whatever their state. */
size_t service_healthy_count(const struct service *service);
/* Works out which backends take new flows, in the service's status. */
void service_judge_health(struct service *service);
/* Its first address and port. The address of a mark is all zero. */
struct endpoint service_vip(const struct service *service);
/* Its first protocol. */
u8 service_protocol(const struct service *service);
/* A mark that does not name its family has that of the first backend that is added. */
void service_follow_backend(struct service *service, const struct backend *backend);
/* As the rules in kmod/shared/ take it. It has no name or group. */
struct ringlb_options service_shared(const struct service *service);
/* "192.0.2.1:80-89", or the mark */
struct text service_address_text(const struct service *service);

/* Takes over the backends of @service. */
struct service *config_add(struct config *config, const struct service *service);
struct service *config_add_copy(struct config *config, const struct service *service);
void config_remove(struct config *config, struct service *service);
void config_sort(struct config *config);
struct service *config_find(const struct config *config, const char *name);
/* Open flows, over all its services. */
u64 config_flows(const struct config *config);
void config_copy(struct config *copy, const struct config *config);
void config_free(struct config *config);

/* Whether the kernel stores words for ringd: see struct options. */
bool options_need_ringd(const struct options *options);
enum ringlb_checker options_checker(const struct options *options);
bool limits_equal(const struct limits *a, const struct limits *b);

#endif
