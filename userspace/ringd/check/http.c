// SPDX-License-Identifier: GPL-2.0
#include "check/http.h"

#include <curl/curl.h>
#include <errno.h>

#define FIRST_PASSING	200
#define FIRST_FAILING	400

static CURLM *transfers;
static struct event *timer;

static void judge(CURL *transfer, CURLcode result)
{
	long status = 0, number = 0;
	void *attempt = NULL;

	curl_easy_getinfo(transfer, CURLINFO_PRIVATE, &attempt);
	curl_easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(transfer, CURLINFO_OS_ERRNO, &number);

	/* A write error only means that refuse_body() cut the transfer short. */
	if (result == CURLE_OK || result == CURLE_WRITE_ERROR)
		attempt_end(attempt, status >= FIRST_PASSING && status < FIRST_FAILING ?
				     OUTCOME_PASSED : OUTCOME_FAILED,
			    text_of("status %ld", status).s);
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

static curl_socket_t hand_over_socket(void *context, curlsocktype purpose,
				      struct curl_sockaddr *address)
{
	struct attempt *attempt = context;
	int descriptor = attempt->socket;

	attempt->socket = -1;
	return descriptor;
}

/* The status decides, and a body may never end. */
static size_t refuse_body(const char *data, size_t size, size_t count, void *context)
{
	return 0;
}

void http_start(struct attempt *attempt)
{
	const struct method *method = &attempt->service->options.check.method;
	char url[sizeof(struct text) + sizeof(method->request.data)];
	CURL *transfer = must(curl_easy_init());

	snprintf(url, sizeof(url), "%s://%.64s%s", check_kind_names[method->kind],
		 endpoint_text(&attempt->to).s, method->request.data);
	curl_easy_setopt(transfer, CURLOPT_URL, url);
	curl_easy_setopt(transfer, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(transfer, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(transfer, CURLOPT_USERAGENT, "ringd/" VERSION);
	curl_easy_setopt(transfer, CURLOPT_PRIVATE, attempt);
	curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, refuse_body);

	/* Only this socket leads to this backend: under direct return, all share a URL. */
	curl_easy_setopt(transfer, CURLOPT_OPENSOCKETFUNCTION, hand_over_socket);
	curl_easy_setopt(transfer, CURLOPT_OPENSOCKETDATA, attempt);
	curl_easy_setopt(transfer, CURLOPT_FRESH_CONNECT, 1L);
	curl_easy_setopt(transfer, CURLOPT_FORBID_REUSE, 1L);
	curl_easy_setopt(transfer, CURLOPT_PROXY, "");
	curl_easy_setopt(transfer, CURLOPT_FOLLOWLOCATION, 0L);

	/* A backend is known by its address, which its certificate does not name. */
	curl_easy_setopt(transfer, CURLOPT_SSL_VERIFYPEER, 0L);
	curl_easy_setopt(transfer, CURLOPT_SSL_VERIFYHOST, 0L);
	curl_easy_setopt(transfer, CURLOPT_CAINFO, NULL);
	curl_easy_setopt(transfer, CURLOPT_CAPATH, NULL);

	attempt->state = transfer;
	if (curl_multi_add_handle(transfers, transfer))
		attempt_end_errno(attempt, ENOMEM);
}

void http_stop(struct attempt *attempt)
{
	curl_multi_remove_handle(transfers, attempt->state);
	curl_easy_cleanup(attempt->state);
}
