/* SPDX-License-Identifier: GPL-2.0 */
/* What a check's program is denied. Each acts on the calling process, for good. */
#ifndef RINGD_CONFINE_H
#define RINGD_CONFINE_H

/* These return 0, or -1 with errno set. */

/* No capability, and no way to gain one by running a program, even for root. */
int confine_privileges(void);
/* It can read whatever it could, except the file @path, which is absolute and has no links. */
int confine_reading(const char *path);

#endif
