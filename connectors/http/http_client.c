#include "connectors/http/http_client.h"

#include <ctype.h>
#include <curl/curl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { CANCEL_POLL_MS = 50, RETRY_AFTER_MAX_S = 86400 };

struct HttpClient {
    CURLM *multi; /* owns the connections, and lets a wait be cut short */
    CURL *easy;
    Buffer body;
    size_t body_max_bytes;
    bool overflowed;
    char failure[CURL_ERROR_SIZE];
};

static void start_library(void) {
    ASSERT(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
}

HttpClient *http_client_new(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    HttpClient *client = heap_zeroed(1, sizeof *client);
    client->multi = curl_multi_init();
    client->easy = curl_easy_init();
    ASSERT(client->multi && client->easy);
    return client;
}

void http_client_free(HttpClient *client) {
    if (!client)
        return;
    curl_easy_cleanup(client->easy);
    curl_multi_cleanup(client->multi);
    buffer_free(&client->body);
    free(client);
}

bool http_status_is_transient(int status) {
    return status == 408 || status == 425 || status == 429 || status >= 500;
}

bool http_check_url(const char *url, Error *err) {
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        return error_set(err, "HTTP_INVALID_REQUEST", NO_POS,
                         "the URL does not start with http:// or https://");
    CURLU *parsed = curl_url();
    CURLUcode code = curl_url_set(parsed, CURLUPART_URL, url, 0);
    curl_url_cleanup(parsed);
    return code == CURLUE_OK || error_set(err, "HTTP_INVALID_REQUEST", NO_POS,
                                          "the URL is not valid: %s", curl_url_strerror(code));
}

bool http_check_header(HttpHeader header, Error *err) {
    bool is_token = header.name[0] != '\0';
    for (const char *at = header.name; *at; at++)
        is_token &= isalnum((unsigned char)*at) || strchr("!#$%&'*+-.^_`|~", *at);
    if (!is_token)
        return error_set(err, "HTTP_INVALID_REQUEST", NO_POS,
                         "a header's name is empty, or holds a character that HTTP forbids");
    for (const char *at = header.value; *at; at++) {
        if (iscntrl((unsigned char)*at) && *at != '\t')
            return error_set(err, "HTTP_INVALID_REQUEST", NO_POS,
                             "header \"%s\" holds a line break or another control character",
                             header.name);
    }
    return true;
}

static void append_part(Buffer *out, CURLU *url, CURLUPart part, const char *before) {
    char *text = NULL;
    if (curl_url_get(url, part, &text, 0) == CURLUE_OK)
        buffer_printf(out, "%s%s", before, text);
    curl_free(text);
}

void http_append_origin(Buffer *out, const char *url) {
    CURLU *parsed = curl_url();
    if (curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK) {
        append_part(out, parsed, CURLUPART_SCHEME, "");
        append_part(out, parsed, CURLUPART_HOST, "://");
        append_part(out, parsed, CURLUPART_PORT, ":");
    }
    curl_url_cleanup(parsed);
}

const char *http_url_user_info(Arena *arena, const char *url) {
    CURLU *parsed = curl_url();
    char *user = NULL, *password = NULL;
    if (curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK) {
        curl_url_get(parsed, CURLUPART_USER, &user, CURLU_URLDECODE);
        curl_url_get(parsed, CURLUPART_PASSWORD, &password, CURLU_URLDECODE);
    }
    const char *info = user ? arena_printf(arena, "%s:%s", user, password ? password : "") : NULL;
    curl_free(user);
    curl_free(password);
    curl_url_cleanup(parsed);
    return info;
}

void http_append_escaped(Buffer *out, const char *text) {
    char *escaped = curl_easy_escape(NULL, text, 0);
    ASSERT(escaped);
    buffer_puts(out, escaped);
    curl_free(escaped);
}

static size_t take_body(char *data, size_t size, size_t count, void *context) {
    HttpClient *client = context;
    size_t room = client->body_max_bytes - client->body.size;
    client->overflowed = size * count > room;
    size_t taken = client->overflowed ? room : size * count;
    buffer_append(&client->body, (Bytes){data, taken});
    return taken; /* less than was offered ends the transfer */
}

static void set_pem(CURL *easy, CURLoption option, Bytes pem) {
    struct curl_blob blob = {(void *)pem.data, pem.size, CURL_BLOB_COPY};
    if (pem.size)
        curl_easy_setopt(easy, option, &blob);
}

static void set_tls(CURL *easy, const HttpTls *tls) {
    if (tls->ca_file || tls->ca_pem.size) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, tls->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(easy, CURLOPT_SSLCERT, tls->certificate_file);
    curl_easy_setopt(easy, CURLOPT_SSLCERTTYPE, tls->certificate_is_pkcs12 ? "P12" : "PEM");
    curl_easy_setopt(easy, CURLOPT_SSLKEY, tls->key_file);
    /* With no password at all, OpenSSL would ask for one at the terminal. */
    curl_easy_setopt(easy, CURLOPT_KEYPASSWD, tls->key_password ? tls->key_password : "");
    set_pem(easy, CURLOPT_CAINFO_BLOB, tls->ca_pem);
    set_pem(easy, CURLOPT_SSLCERT_BLOB, tls->certificate_pem);
    set_pem(easy, CURLOPT_SSLKEY_BLOB, tls->key_pem);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, tls->skips_peer_check ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST,
                     tls->skips_peer_check || tls->skips_host_check ? 0L : 2L);
}

static struct curl_slist *header_list(const HttpRequest *request) {
    struct curl_slist *list = curl_slist_append(NULL, "Expect:");
    Buffer line = {0};
    for (size_t i = 0; i < request->header_count; i++) {
        HttpHeader header = request->headers[i];
        line.size = 0;
        /* "Name;" is libcurl's spelling of an empty value. */
        buffer_printf(&line, "%s%s%s", header.name, *header.value ? ": " : ";", header.value);
        list = curl_slist_append(list, buffer_string(&line));
    }
    buffer_free(&line);
    return list;
}

static long or_default(int64_t value, long fallback) {
    return value > 0 ? (long)value : fallback;
}

static void prepare(HttpClient *client, const HttpRequest *request, struct curl_slist *headers) {
    CURL *easy = client->easy;
    client->body.size = 0;
    client->body_max_bytes =
        request->reply_max_bytes ? request->reply_max_bytes : HTTP_REPLY_MAX_BYTES;
    client->overflowed = false;
    client->failure[0] = '\0';

    curl_easy_reset(easy);
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "weir");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, client->failure);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, client);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS,
                     or_default(request->connect_timeout_ms, HTTP_CONNECT_TIMEOUT_MS));
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, or_default(request->timeout_ms, HTTP_TIMEOUT_MS));
    if (request->method && strcmp(request->method, "GET") != 0) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.size ? request->body.data : "");
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    }
    if (request->basic_user_info)
        curl_easy_setopt(easy, CURLOPT_USERPWD, request->basic_user_info);
    if (request->tls)
        set_tls(easy, request->tls);
}

static CURLcode transfer(HttpClient *client, const atomic_bool *cancelled) {
    CURLcode code = CURLE_ABORTED_BY_CALLBACK;
    ASSERT(curl_multi_add_handle(client->multi, client->easy) == CURLM_OK);
    while (!(cancelled && atomic_load(cancelled))) {
        int count = 0;
        if (curl_multi_perform(client->multi, &count) != CURLM_OK) {
            code = CURLE_RECV_ERROR;
            break;
        }
        const CURLMsg *message = curl_multi_info_read(client->multi, &count);
        if (message && message->msg == CURLMSG_DONE) {
            code = message->data.result;
            break;
        }
        curl_multi_poll(client->multi, NULL, 0, CANCEL_POLL_MS, NULL);
    }
    curl_multi_remove_handle(client->multi, client->easy);
    return code;
}

static ErrorClass class_of(CURLcode code, const char *failure) {
    switch (code) {
    case CURLE_ABORTED_BY_CALLBACK:
        return "HTTP_CANCELLED";
    case CURLE_COULDNT_RESOLVE_HOST:
        return "HTTP_HOST_UNKNOWN";
    case CURLE_OPERATION_TIMEDOUT:
        return "HTTP_TIMEOUT";
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CLIENTCERT:
    case CURLE_SSL_CIPHER:
    case CURLE_BAD_FUNCTION_ARGUMENT: /* a key that cannot be opened */
        return "HTTP_TLS_FAILED";
    default:
        /* A server refuses a client's certificate with an alert, on a connection that works. */
        return strstr(failure, " alert ") && !strstr(failure, "internal error")
                   ? "HTTP_TLS_FAILED"
                   : "HTTP_UNREACHABLE";
    }
}

bool http_send(HttpClient *client, const HttpRequest *request, HttpReply *reply, Error *err) {
    if (!http_check_url(request->url, err))
        return false;
    for (size_t i = 0; i < request->header_count; i++) {
        if (!http_check_header(request->headers[i], err))
            return false;
    }
    struct curl_slist *headers = header_list(request);
    prepare(client, request, headers);
    CURLcode code = transfer(client, request->cancelled);
    curl_easy_setopt(client->easy, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);

    if (client->overflowed && !request->cuts_long_reply)
        return error_set(err, "HTTP_REPLY_TOO_LARGE", NO_POS, "the reply is longer than %zu bytes",
                         client->body_max_bytes);
    if (code != CURLE_OK && !client->overflowed)
        return error_set(err, class_of(code, client->failure), NO_POS, "%s",
                         client->failure[0] ? client->failure : curl_easy_strerror(code));

    long status = 0;
    curl_off_t wait_s = 0;
    curl_easy_getinfo(client->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(client->easy, CURLINFO_RETRY_AFTER, &wait_s);
    wait_s = wait_s > RETRY_AFTER_MAX_S ? RETRY_AFTER_MAX_S : wait_s;
    buffer_string(&client->body);
    *reply = (HttpReply){(int)status, buffer_view(&client->body), wait_s > 0 ? wait_s * 1000 : 0};
    return true;
}
