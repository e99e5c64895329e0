/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_INGRESS_H
#define _RINGLB_INGRESS_H

#include <linux/netfilter.h>

unsigned int ringlb_ingress(void *priv, struct sk_buff *skb, const struct nf_hook_state *state);

#endif /* _RINGLB_INGRESS_H */
