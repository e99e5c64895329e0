/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels, by feature: version numbers mislead. */
#ifndef _RINGLB_COMPAT_H
#define _RINGLB_COMPAT_H

#include <linux/btf_ids.h>
#include <linux/crc32.h>
#include <net/genetlink.h>
#include <net/inet_dscp.h>
#include <net/route.h>
#include <net/xfrm.h>

#ifdef RINGLB_HAVE_NET_GSO_H
#include <net/gso.h>
#endif

#ifdef CONFIG_XFRM
static inline int ringlb_decode_session(struct net *net, struct sk_buff *skb, struct flowi *fl,
					unsigned int family)
{
#ifdef RINGLB_HAVE_DECODE_SESSION_NET
	return xfrm_decode_session(net, skb, fl, family);
#else
	return xfrm_decode_session(skb, fl, family);
#endif
}
#endif

static inline void ringlb_flowi4_set_tos(struct flowi4 *fl, u8 tos)
{
#if defined(RINGLB_HAVE_FLOWI4_DSCP)
	fl->flowi4_dscp = inet_dsfield_to_dscp(tos);
#elif defined(RINGLB_HAVE_DSCP_RULES)
	fl->flowi4_tos = tos & INET_DSCP_MASK;
#else
	fl->flowi4_tos = tos & IPTOS_RT_MASK;
#endif
}

/* In older kernels, crc32c() is in a module of its own. */
#ifdef RINGLB_HAVE_CRC32C_LE
#define ringlb_crc32c(crc, bytes, len)	__crc32c_le(crc, (const void *)(bytes), len)
#else
#define ringlb_crc32c			crc32c
#endif

#ifndef RINGLB_HAVE_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

/* Older kernels test the commands' flag on multicast groups too. */
#ifndef GENL_MCAST_CAP_NET_ADMIN
#define GENL_MCAST_CAP_NET_ADMIN GENL_UNS_ADMIN_PERM
#endif

/* From 6.9 on. XDP's frames have their IP headers at any address. */
#if defined(BTF_KFUNCS_START) && defined(CONFIG_DEBUG_INFO_BTF_MODULES) && \
	defined(CONFIG_NET_XGRESS) && defined(CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS)
#define RINGLB_HAVE_KFUNCS
#endif

#ifndef __uninitialized
#define __uninitialized
#endif

#ifndef __flatten
#define __flatten __attribute__((flatten))
#endif

#endif /* _RINGLB_COMPAT_H */
