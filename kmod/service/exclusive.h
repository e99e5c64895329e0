/* SPDX-License-Identifier: GPL-2.0 */
/*
 * exclusive-backends. Each host has a sorted table of the ports that belong to
 * one backend alone. Building the table also proves that they do.
 */
#ifndef _RINGLB_EXCLUSIVE_H
#define _RINGLB_EXCLUSIVE_H

#include "service/backend.h"

/* @hosts collects those whose tables a change replaces. */
void ringlb_exclusive_note_staged(struct list_head *hosts, const struct ringlb_lineup *lineup);
void ringlb_exclusive_note_running(struct list_head *hosts, const struct ringlb_lineup *lineup);
int ringlb_exclusive_prepare(struct list_head *hosts);
void ringlb_exclusive_publish(struct list_head *hosts);
void ringlb_exclusive_release(struct list_head *hosts);

#endif /* _RINGLB_EXCLUSIVE_H */
