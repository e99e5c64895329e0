// SPDX-License-Identifier: GPL-2.0
/* The life of a namespace's state. */
#include "control/drain.h"
#include "core/stats.h"
#include "datapath/devices.h"
#include "datapath/hooks.h"
#include "datapath/sweep.h"
#include "flow/expire.h"
#include "flow/flow.h"
#include "flow/news.h"
#include "netns.h"
#include "service/routes.h"

#define REFUSALS_PER_SECOND	1000
#define ERRORS_PER_SECOND	1000
#define PROBES_PER_SECOND	10000

static void init_limit(struct ratelimit_state *limit, int per_second)
{
	ratelimit_state_init(limit, HZ, per_second);
	/* What is held back has a counter; it does not belong in the log. */
	ratelimit_set_flags(limit, RATELIMIT_MSG_ON_RELEASE);
}

static int __net_init ringlb_net_init(struct net *net)
{
	struct ringlb_net *rn = ringlb_pernet(net);

	rn->net = net;
	rn->max_flows = ringlb_max_flows(0);
	rn->generation = 1;
	rn->services = RB_ROOT;
	init_limit(&rn->refusal_limit, REFUSALS_PER_SECOND);
	init_limit(&rn->error_limit, ERRORS_PER_SECOND);
	init_limit(&rn->probe_limit, PROBES_PER_SECOND);
	mutex_init(&rn->lock);
	spin_lock_init(&rn->hosts_lock);
	spin_lock_init(&rn->news.lock);
	INIT_LIST_HEAD(&rn->news.items);
	INIT_LIST_HEAD(&rn->draining);
	INIT_LIST_HEAD(&rn->leaving);
	INIT_LIST_HEAD(&rn->ingress_hooks);
	INIT_LIST_HEAD(&rn->routed);
	INIT_WORK(&rn->routes_work, ringlb_routes_work);
	INIT_DELAYED_WORK(&rn->drain_work, ringlb_drain_work);
	INIT_DELAYED_WORK(&rn->expire_work, ringlb_sweep_work);
	return 0;
}

/* A grace period follows, after which no hook is running. */
static void __net_exit ringlb_net_pre_exit(struct net *net)
{
	struct ringlb_net *rn = ringlb_pernet(net);

	mutex_lock(&rn->lock);
	ringlb_ingress_set(rn, false);
	ringlb_hooks_unregister(rn);
	mutex_unlock(&rn->lock);
}

static void __net_exit ringlb_net_exit(struct net *net)
{
	struct ringlb_net *rn = ringlb_pernet(net);

	if (!rn->ready)
		return;

	cancel_delayed_work_sync(&rn->expire_work);
	mutex_lock(&rn->lock);
	ringlb_flows_flush(rn);
	ringlb_services_flush(rn);
	mutex_unlock(&rn->lock);
	cancel_delayed_work_sync(&rn->drain_work);

	/* The callbacks of flows and lineups release hosts. */
	rcu_barrier();
	cancel_work_sync(&rn->routes_work);
	ringlb_news_clear(rn);
	ringlb_flows_free(rn);
	ringlb_hosts_free(rn);
	ringlb_stats_free(rn);
}

static struct pernet_operations ringlb_net_ops = {
	.init		= ringlb_net_init,
	.pre_exit	= ringlb_net_pre_exit,
	.exit		= ringlb_net_exit,
	.id		= &ringlb_net_id,
	.size		= sizeof(struct ringlb_net),
};

int ringlb_netns_register(void)
{
	return register_pernet_subsys(&ringlb_net_ops);
}

void ringlb_netns_unregister(void)
{
	unregister_pernet_subsys(&ringlb_net_ops);
}
