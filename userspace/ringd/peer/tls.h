/* SPDX-License-Identifier: GPL-2.0 */
/* TLS 1.3 in which both ends prove that they have the peers' key. */
#ifndef RINGD_PEER_TLS_H
#define RINGD_PEER_TLS_H

#include <openssl/ssl.h>

#include "util/base.h"

int tls_init(const char *key_path, struct error *err);
/* For one end of a link. The listener has no certificate, so it too insists on the key. */
SSL *tls_new(bool dials);

#endif
