/* SPDX-License-Identifier: GPL-2.0 */
/* Structures to netlink attributes and back. An absent nest reads as all 0. */
#ifndef RINGLB_ATTR_H
#define RINGLB_ATTR_H

#include "client/flows.h"

#define VERSION_CHANGES	2	/* brought GET_CHANGES, SINCE and REPLACE */
#define VERSION_TIERS	3	/* brought backups, checking, leaving and partial puts */
#define VERSION_CAPS	4	/* brought a backend's max-flows */
#include "client/netlink.h"
#include "model/record.h"

/* Fails if @service uses an option that a module of this revision does not have. */
int attr_check_revision(const struct service *service, u32 revision, struct error *err);
void attr_put_service(struct nlmsghdr *message, const struct service *service, u32 revision);
void attr_put_backend(struct nlmsghdr *message, const struct backend *backend);
/* With no @health, it only names the backend. */
/* Names a backend, and says nothing of it. */
void attr_put_endpoint(struct nlmsghdr *message, const struct endpoint *at);
void attr_put_deletion(struct nlmsghdr *message, const struct endpoint *at);
void attr_put_health(struct nlmsghdr *message, const struct backend *backend, u32 revision);
void attr_put_limits(struct nlmsghdr *message, const struct limits *limits);
void attr_put_query(struct nlmsghdr *message, const struct query *query);
void attr_put_filter(struct nlmsghdr *message, const struct filter *filter);
void attr_put_record(struct nlmsghdr *message, const struct record *record);

void attr_get_service(const struct nlattr *nest, struct service *service);
void attr_get_backend(const struct nlattr *nest, struct backend *backend);
void attr_get_limits(const struct nlattr *nest, struct limits *limits);
void attr_get_info(const struct nlattr *nest, struct info *info);
void attr_get_flow(const struct nlattr *nest, struct flow *flow);
void attr_get_record(const struct nlattr *nest, struct record *record);
void attr_get_tally(const struct nlattr *nest, struct tally *tally);
void attr_get_lookup(const struct nlattr *nest, struct lookup *lookup);

#endif
