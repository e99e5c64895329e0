/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the kernel as the tested files need, for one thread and a clock that tests set. */
#ifndef UNIT_KERNEL_H
#define UNIT_KERNEL_H

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

#include "util/kernel_shim.h"

typedef int32_t s32;

/* What differs between kernels is of no matter here. */
#define _RINGLB_COMPAT_H

#define __rcu
#define __percpu
#define __force
#define __acquires(lock)
#define __aligned(bytes)	__attribute__((aligned(bytes)))
#define noinline
#define ____cacheline_aligned_in_smp
#define likely(truth)		(truth)
#define unlikely(truth)		(truth)

#define BITS_PER_BYTE		8
#define DECLARE_BITMAP(name, bits)	unsigned long name[1]
#define BIT(n)			(1U << (n))
#define ALIGN(n, to)		(((n) + (to) - 1) / (to) * (to))
#define min(a, b)		((a) < (b) ? (a) : (b))
#define max(a, b)		((a) > (b) ? (a) : (b))
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define container_of(at, type, field)	((type *)((char *)(at) - offsetof(type, field)))
#define __hash_32(key)		((u32)(key) * 2654435761U)
#define hash_32(key, bits)	(__hash_32(key) >> (32 - (bits)))
#define kzalloc(size, how)	calloc(1, size)
#define jhash_2words(a, b, seed)	jhash_3words(a, b, 0, seed)

#define READ_ONCE(place)		(place)
#define WRITE_ONCE(place, value)	((place) = (value))
#define smp_store_mb			WRITE_ONCE
#define smp_rmb()
#define smp_load_acquire(at)		(*(at))
#define cmpxchg(at, old, value)		(*(at) = (value))
#define rcu_dereference(pointer)	(pointer)
#define rcu_access_pointer(pointer)	(pointer)
#define rcu_dereference_check(pointer, why)	(pointer)
#define local_bh_disable()
#define local_bh_enable()

#define clamp(value, low, high)		min(max(value, low), high)
#define roundup_pow_of_two(n)		(2U << (31 - __builtin_clz((n) - 1)))
#define struct_size(at, array, count)	(sizeof(*(at)) + (count) * sizeof(*(at)->array))
#define kvzalloc(size, flags)		calloc(1, size)

#define HZ			100
#define time_after_eq(a, b)	((long)((a) - (b)) >= 0)
#define get_jiffies_64()	jiffies
#define div_u64(a, b)		((a) / (b))
#define MSEC_PER_SEC		1000
#define NSEC_PER_USEC		1000
#define local_clock()		(jiffies * (1000000000ULL / HZ))
extern unsigned long jiffies;
u32 get_random_u32(void);

typedef int atomic_t, refcount_t;
#define atomic_read(at)		(*(at))
#define atomic_inc(at)		(++*(at))
#define atomic_dec(at)		(--*(at))
#define atomic_add(n, at)	(*(at) += (n))
#define atomic_add_return	atomic_add
#define atomic_sub(n, at)	(*(at) -= (n))
#define atomic_xchg(at, value)	({ int was = *(at); *(at) = (value); was; })
#define atomic_dec_if_positive(at)	(*(at) > 0 ? --*(at) : -1)
#define refcount_inc(at)	(++*(at))
#define atomic_try_cmpxchg(at, old, value)	(*(at) = (value), true)

/* A lock that is taken twice, or missing, fails the test. */
typedef bool spinlock_t;
#define spin_lock(lock)			(assert(!*(lock)), *(lock) = true)
#define spin_unlock(lock)		(assert(*(lock)), *(lock) = false)
#define lockdep_assert_held(lock)	assert(*(lock))

typedef u64 u64_stats_t;
#define DEFINE_PER_CPU(type, name)	type name
#define DECLARE_PER_CPU(type, name)	extern type name
#define this_cpu_ptr(pointer)		(pointer)
#define per_cpu_ptr(pointer, cpu)	(pointer)
#define num_possible_cpus()		1
#define for_each_possible_cpu(cpu)	for ((cpu) = 0; (cpu) < 1; (cpu)++)
#define alloc_percpu_gfp(type, gfp)	calloc(1, sizeof(type))
#define free_percpu			free
#define u64_stats_update_begin(sync)
#define u64_stats_update_end(sync)
#define u64_stats_add(at, amount)	(*(at) += (amount))
#define u64_stats_set(at, value)	(*(at) = (value))

#define TCPHDR_FIN	0x01
#define TCPHDR_SYN	0x02
#define TCPHDR_RST	0x04
#define TCPHDR_ACK	0x10
#define after(a, b)	((s32)((b) - (a)) < 0)

struct list_head {
	struct list_head *next, *prev;
};

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	*node = (struct list_head){ head, head->prev };
	head->prev->next = node;
	head->prev = node;
}

static inline void list_del(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	*node = (struct list_head){};
}

#define list_move_tail(node, head)		(list_del(node), list_add_tail(node, head))
#define list_first_entry(head, type, field)	container_of((head)->next, type, field)
#define list_for_each_entry_reverse(item, head, field)			\
	for (struct list_head *at = (head)->prev;			\
	     at != (head) && ((item) = container_of(at, typeof(*(item)), field)); at = at->prev)

/* The tested code holds these and never looks inside. Only a flow's must have its real size. */
#define OPAQUE(name)	struct name { void *unused; }
OPAQUE(delayed_work);
OPAQUE(dst_cache);
OPAQUE(hlist_head);
OPAQUE(hlist_node);
OPAQUE(mutex);
OPAQUE(nf_hook_ops);
OPAQUE(ratelimit_state);
OPAQUE(rb_node);
OPAQUE(rb_root);
OPAQUE(rcu_head);
OPAQUE(u64_stats_sync);
OPAQUE(work_struct);
struct net;

#define net_generic(net, id)		NULL
#define hlist_for_each_entry_rcu(item, ...)	for ((item) = NULL; (item);)
#define queue_delayed_work(queue, work, delay)	((void)(delay))
#define mod_delayed_work(...)

#endif
