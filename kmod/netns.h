/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RINGLB_NETNS_H
#define _RINGLB_NETNS_H

int ringlb_netns_register(void);
void ringlb_netns_unregister(void);

#endif /* _RINGLB_NETNS_H */
