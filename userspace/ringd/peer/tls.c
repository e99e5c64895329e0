// SPDX-License-Identifier: GPL-2.0
#include "peer/tls.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/sha.h>
#include <unistd.h>

#define MIN_KEY_SIZE	32
#define MAX_KEY_SIZE	65536
/* Of MIN_KEY_SIZE random bytes, a few may happen to be line ends. */
#define MIN_KEY_KEPT	24
#define IDENTITY	"ringlb"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
/* The suites whose hash is SHA-256, which the callbacks below imply. */
#define SUITES		"TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256"

static SSL_CTX *context;
static u8 secret[SHA256_DIGEST_LENGTH];

/* So that a key of text is the same however an editor has saved it. */
static size_t drop_line_ends(u8 *key, size_t size)
{
	size_t mark = strlen(BYTE_ORDER_MARK), kept = 0;

	for (size_t i = memcmp(key, BYTE_ORDER_MARK, mark) ? 0 : mark; i < size; i++)
		if (key[i] != '\r' && key[i] != '\n')
			key[kept++] = key[i];
	return kept;
}

static int read_key(const char *path, u8 key[MAX_KEY_SIZE + 1], struct error *err)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC), number;
	ssize_t got = -1;
	size_t size = 0, kept;

	while (descriptor >= 0 && (got = read(descriptor, key + size, MAX_KEY_SIZE + 1 - size)) > 0)
		size += got;
	number = errno;
	if (descriptor >= 0)
		close(descriptor);
	if (got < 0)
		return mistake(err, "cannot read the key '%s': %s", path, strerror(number));

	kept = drop_line_ends(key, size);
	if (size < MIN_KEY_SIZE || kept < MIN_KEY_KEPT || size > MAX_KEY_SIZE)
		return mistake(err, "the key '%s' is too %s; it must have from %d to %d bytes, as from 'head -c 32 /dev/urandom'",
			       path, size > MAX_KEY_SIZE ? "long" : "short", MIN_KEY_SIZE, MAX_KEY_SIZE);
	SHA256(key, kept, secret);
	return 0;
}

static unsigned int give_secret(SSL *ssl, const char *identity, u8 *out, unsigned int size)
{
	if (size < sizeof(secret))
		return 0;
	memcpy(out, secret, sizeof(secret));
	return sizeof(secret);
}

static unsigned int offer_secret(SSL *ssl, const char *hint, char *identity,
				 unsigned int identity_size, u8 *out, unsigned int size)
{
	snprintf(identity, identity_size, IDENTITY);
	return give_secret(ssl, identity, out, size);
}

int tls_init(const char *key_path, struct error *err)
{
	u8 key[MAX_KEY_SIZE + 1] = {};
	int result = read_key(key_path, key, err);

	explicit_bzero(key, sizeof(key));
	if (result)
		return -1;
	context = SSL_CTX_new(TLS_method());
	if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
	    !SSL_CTX_set_ciphersuites(context, SUITES))
		return failure(err, 0, "OpenSSL does not offer TLS 1.3; check its configuration");
	SSL_CTX_set_psk_client_callback(context, offer_secret);
	SSL_CTX_set_psk_server_callback(context, give_secret);
	SSL_CTX_set_num_tickets(context, 0);
	SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
	return 0;
}

SSL *tls_new(bool dials)
{
	SSL *ssl = must(SSL_new(context));

	/* No authority is trusted, so a server that shows a certificate instead is refused. */
	if (dials)
		SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
	return ssl;
}
