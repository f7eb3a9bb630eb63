/* connectors/http/http_client.h: HTTP and HTTPS requests, on libcurl. Follows no redirect.
 * A client keeps its connections open between requests, and serves one thread at a time. */
#pragma once

#include "core/arena.h"
#include "core/buffer.h"
#include "core/error.h"

#include <stdatomic.h>

enum {
    HTTP_CONNECT_TIMEOUT_MS = 10000,
    HTTP_TIMEOUT_MS = 30000,
    HTTP_REPLY_MAX_BYTES = 16 << 20,
};

/* Zeroed, it checks the server against the system's authorities. */
typedef struct {
    const char *ca_file;                     /* PEM; in place of the system's */
    const char *certificate_file, *key_file; /* PEM, for mutual TLS */
    const char *key_password;
    bool certificate_is_pkcs12;             /* and holds the key too */
    Bytes ca_pem, certificate_pem, key_pem; /* in place of those files */
    bool skips_peer_check, skips_host_check;
} HttpTls;

typedef struct {
    const char *name, *value;
} HttpHeader;

typedef struct {
    const char *method; /* NULL for GET */
    const char *url;
    const HttpHeader *headers;
    size_t header_count;
    Bytes body;
    const char *basic_user_info; /* "user:password", or NULL */
    const HttpTls *tls;          /* may be NULL */
    /* 0 stands for the constants above. `timeout_ms` bounds the whole exchange. */
    int64_t connect_timeout_ms, timeout_ms;
    size_t reply_max_bytes;
    bool cuts_long_reply;         /* keeps the start of a longer body, instead of failing */
    const atomic_bool *cancelled; /* may be NULL; noticed within 50 ms */
} HttpRequest;

/* Borrowed until the client's next request. */
typedef struct {
    int status;
    Bytes body;
    int64_t retry_after_ms; /* from Retry-After, as seconds or as a date; else 0 */
} HttpReply;

typedef struct HttpClient HttpClient;

HttpClient *http_client_new(void);
void http_client_free(HttpClient *client); /* accepts NULL */

/* True when a reply came, whatever its status. No message holds the URL's path or a header's
 * value, which may be secrets. The error's class is one of:
 *   HTTP_UNREACHABLE      no connection, or a broken one: worth another try, as are
 *   HTTP_HOST_UNKNOWN and HTTP_TIMEOUT
 *   HTTP_TLS_FAILED       a certificate or key was refused, or cannot be read
 *   HTTP_INVALID_REQUEST  the URL or a header
 *   HTTP_REPLY_TOO_LARGE
 *   HTTP_CANCELLED */
MUST_CHECK bool http_send(HttpClient *client, const HttpRequest *request, HttpReply *reply,
                          Error *err);

/* Whether the same request may succeed later: 408, 425, 429 and 5xx. */
bool http_status_is_transient(int status);
/* These fail as http_send would, with HTTP_INVALID_REQUEST. */
MUST_CHECK bool http_check_url(const char *url, Error *err);
MUST_CHECK bool http_check_header(HttpHeader header, Error *err);
/* Appends "https://host:port": the part of a valid URL that is safe to show. */
void http_append_origin(Buffer *out, const char *url);
/* The "user:password" in a valid URL, unescaped, or NULL. */
const char *http_url_user_info(Arena *arena, const char *url);
/* Appends text as one segment of a path, or one value of a form. */
void http_append_escaped(Buffer *out, const char *text);
