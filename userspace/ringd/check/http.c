// SPDX-License-Identifier: GPL-2.0
#include "check/http.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>

#include "check/path.h"

#define FIRST_FINAL_STATUS	200
/* How long the authorities are used before they are read again. */
#define AUTHORITIES_SECONDS	60

struct transfer {
	CURL *curl;
	struct curl_slist *address;
	bool enough;		/* a callback has cut it short, having seen what decides */
	bool found;		/* the expected text */
	char error[CURL_ERROR_SIZE];
};

static CURLM *transfers;
static struct event *timer;

static unsigned int status_of(const struct transfer *transfer)
{
	long status = 0;

	curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
	return (unsigned int)status;
}

static void judge_response(struct attempt *attempt)
{
	const struct check *check = attempt_check(attempt);
	const struct transfer *transfer = attempt->state;
	unsigned int status = status_of(transfer);

	if (!statuses_have(&check->statuses, status))
		attempt_end(attempt, OUTCOME_FAILED, text_of("status %u", status).s);
	else if (check->expect.length && !transfer->found)
		attempt_end(attempt, OUTCOME_FAILED,
			    text_of("status %u, but the body lacks the expected text", status).s);
	else
		attempt_end(attempt, OUTCOME_PASSED, text_of("status %u", status).s);
}

static void judge(CURL *curl, CURLcode result)
{
	const struct transfer *transfer;
	struct attempt *attempt;
	long number = 0;

	curl_easy_getinfo(curl, CURLINFO_PRIVATE, &attempt);
	curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &number);
	transfer = attempt->state;

	if (result == CURLE_OK || transfer->enough)
		judge_response(attempt);
	else if (result == CURLE_SSL_CACERT_BADFILE)
		attempt_end(attempt, OUTCOME_UNKNOWN,
			    "cannot read the system's authorities; install ca-certificates");
	else if (result == CURLE_PEER_FAILED_VERIFICATION && *transfer->error)
		attempt_end(attempt, OUTCOME_FAILED, transfer->error);
	else if (result == CURLE_UNSUPPORTED_PROTOCOL)
		attempt_end(attempt, OUTCOME_FAILED, "the answer is not HTTP/1");
	else if (number)
		attempt_end_errno(attempt, (int)number);
	else
		attempt_end(attempt, OUTCOME_FAILED, curl_easy_strerror(result));
}

/* The timer's descriptor, -1, is CURL_SOCKET_TIMEOUT. */
static void on_activity(int descriptor, short events, void *context)
{
	const CURLMsg *message;
	int count;

	curl_multi_socket_action(transfers, descriptor,
				 (events & EV_READ ? CURL_CSELECT_IN : 0) |
				 (events & EV_WRITE ? CURL_CSELECT_OUT : 0), &count);
	while ((message = curl_multi_info_read(transfers, &count)))
		if (message->msg == CURLMSG_DONE)
			judge(message->easy_handle, message->data.result);
}

static int watch_socket(CURL *transfer, curl_socket_t descriptor, int what, void *context,
			void *event)
{
	if (event)
		event_free(event);
	if (what == CURL_POLL_REMOVE)
		return 0;
	event = loop_event(descriptor, EV_PERSIST | (what & CURL_POLL_IN ? EV_READ : 0) |
				       (what & CURL_POLL_OUT ? EV_WRITE : 0),
			   PRIORITY_INPUT, on_activity, NULL);
	event_add(event, NULL);
	curl_multi_assign(transfers, descriptor, event);
	return 0;
}

static int set_timer(CURLM *multi, long wait, void *context)
{
	if (wait < 0)
		event_del(timer);
	else
		timer_set(timer, now() + wait);
	return 0;
}

int http_init(struct error *err)
{
	CURLcode result = curl_global_init(CURL_GLOBAL_DEFAULT);

	if (result)
		return failure(err, 0, "cannot start libcurl: %s", curl_easy_strerror(result));
	transfers = must(curl_multi_init());
	timer = loop_event(CURL_SOCKET_TIMEOUT, 0, PRIORITY_INPUT, on_activity, NULL);
	curl_multi_setopt(transfers, CURLMOPT_SOCKETFUNCTION, watch_socket);
	curl_multi_setopt(transfers, CURLMOPT_TIMERFUNCTION, set_timer);
	return 0;
}

/* libcurl closes what it is given, so a clean close needs a second descriptor. */
static curl_socket_t hand_over_socket(void *context, curlsocktype purpose,
				      struct curl_sockaddr *address)
{
	struct attempt *attempt = context;
	int descriptor = attempt->socket, copy = -1;

	if (descriptor >= 0 && path_closes_cleanly(attempt->service))
		copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
	attempt->socket = copy;
	return descriptor;
}

/* A body may come late or never end, so it is awaited only if it decides. */
static size_t on_header(const char *line, size_t size, size_t count, void *context)
{
	struct attempt *attempt = context;
	const struct check *check = attempt_check(attempt);
	struct transfer *transfer = attempt->state;
	unsigned int status = status_of(transfer);

	transfer->enough = (*line == '\r' || *line == '\n') && status >= FIRST_FINAL_STATUS &&
			   (!check->expect.length || !statuses_have(&check->statuses, status));
	return transfer->enough ? 0 : count;
}

static size_t on_body(const char *data, size_t size, size_t count, void *context)
{
	struct attempt *attempt = context;
	struct transfer *transfer = attempt->state;

	answer_add(&attempt->answer, data, count);
	transfer->found = answer_has(&attempt->answer, &attempt_check(attempt)->expect);
	transfer->enough = transfer->found || attempt->answer.length == ANSWER_MAX;
	return transfer->enough ? 0 : count;
}

/* The URL gives the Host header and the server name. Its host is never looked up. */
static void set_url(struct transfer *transfer, const struct attempt *attempt)
{
	const struct check *check = attempt_check(attempt);
	struct text to = endpoint_text(&attempt->to);
	char url[sizeof(to) + sizeof(check->host) + sizeof(check->method.request)];
	FILE *out = must(fmemopen(url, sizeof(url), "w"));

	fprintf(out, "%s://", check_kind_names[check->method.kind]);
	if (*check->host.name)
		check_host_form.write(out, &check->host);
	else
		fputs(to.s, out);
	fputs(check->method.request.data, out);
	fclose(out);
	transfer->address = must(curl_slist_append(NULL, text_of("::%s", to.s).s));
	curl_easy_setopt(transfer->curl, CURLOPT_URL, url);
	curl_easy_setopt(transfer->curl, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(transfer->curl, CURLOPT_CONNECT_TO, transfer->address);
}

static void set_tls(CURL *curl, bool verify)
{
	curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, verify ? 1L : 0L);
	curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, verify ? 2L : 0L);
	/* A resumed session would skip the certificate, and may be another backend's. */
	curl_easy_setopt(curl, CURLOPT_SSL_SESSIONID_CACHE, 0L);
	/* With a folder as well as the bundle, libcurl would parse the bundle for each check. */
	curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	curl_easy_setopt(curl, CURLOPT_CA_CACHE_TIMEOUT, (long)AUTHORITIES_SECONDS);
	if (!verify)
		curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
}

void http_start(struct attempt *attempt)
{
	struct transfer *transfer = allocate(1, sizeof(*transfer));
	CURL *curl = must(curl_easy_init());

	transfer->curl = curl;
	set_url(transfer, attempt);
	set_tls(curl, attempt_check(attempt)->verify);
	curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "ringd/" VERSION);
	curl_easy_setopt(curl, CURLOPT_PRIVATE, attempt);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->error);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, attempt);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, attempt);

	/* Only this socket leads to this backend: under direct return, all share a URL. */
	curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, hand_over_socket);
	curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, attempt);
	curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
	curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 0L);

	attempt->state = transfer;
	if (curl_multi_add_handle(transfers, curl))
		attempt_end_errno(attempt, ENOMEM);
}

void http_stop(struct attempt *attempt)
{
	struct transfer *transfer = attempt->state;

	curl_multi_remove_handle(transfers, transfer->curl);
	curl_easy_cleanup(transfer->curl);
	curl_slist_free_all(transfer->address);
	free(transfer);
}
