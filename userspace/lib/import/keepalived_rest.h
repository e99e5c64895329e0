/* SPDX-License-Identifier: GPL-2.0 */
/* Accounts for the directives of a keepalived.conf that are not carried over. */
#ifndef RINGLB_KEEPALIVED_REST_H
#define RINGLB_KEEPALIVED_REST_H

#include "import/keepalived_tree.h"

/* Notes each directive that nothing has used, with the reason or what to do instead. */
void keepalived_note_rest(struct tree *tree);

#endif
