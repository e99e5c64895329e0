/* SPDX-License-Identifier: GPL-2.0 */
/* The forms of 'simulate' that study the ring itself, and no one service. */
#ifndef RINGCTL_STUDY_H
#define RINGCTL_STUDY_H

#include "cli.h"

int simulate_balance(struct cli *cli);
int simulate_hashes(struct cli *cli);

#endif
