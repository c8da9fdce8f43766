// --post: an HTTP request for each try, over a connection that is kept open between them.
//
// libcurl and the many libraries behind it take longer to load than a small job takes to run, so it is not linked,
// but loaded by the runs that need it.
#include "base/message.h"
#include "sink/carrier.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <strings.h>

enum {
    BODY_KEPT = 512,          // enough for an excerpt
    MOST_BODY_READ = 1 << 20, // past this, a new connection costs less than reading on
    TELLING_LENGTH = 6,       // so many bytes in a row from a secret count as showing it
};

#ifdef __APPLE__
#define LIBRARY "libcurl.4.dylib"
#else
#define LIBRARY "libcurl.so.4"
#endif

#define FUNCTIONS(X)                                                                                                   \
    X(easy_init)                                                                                                       \
    X(easy_setopt)                                                                                                     \
    X(easy_perform)                                                                                                    \
    X(easy_getinfo)                                                                                                    \
    X(easy_strerror)                                                                                                   \
    X(easy_cleanup)                                                                                                    \
    X(global_cleanup)                                                                                                  \
    X(url)                                                                                                             \
    X(url_set)                                                                                                         \
    X(url_cleanup)
#define DECLARE(name) __typeof__(curl_##name) *(name);
#define FIND(name) post->curl.name = (__typeof__(curl_##name) *)find_function(library, "curl_" #name);

typedef struct {
    const Job *job;
    struct {
        FUNCTIONS(DECLARE)
    } curl;
    CURL *handle;
    CURLU *url;
    LIST(struct curl_slist) headers; // the first is the row's key
    char error[CURL_ERROR_SIZE];
    Bytes body; // of the answer, up to BODY_KEPT bytes
    size_t body_size;
} Post;

static void *open_library(void) {
#ifdef AGGR_STATIC
    fatal("--post: this static aggr cannot load libcurl; deliver with --exec 'curl -f --json @- URL' instead");
#else
    return dlopen(LIBRARY, RTLD_LAZY);
#endif
}

static void *find_function(void *library, const char *name) {
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        fatal("--post needs libcurl, 7.66 or later: %s; install it (libcurl4 on Debian and Ubuntu)", dlerror());
    return function;
}

static void must(CURLcode code) {
    if (code == CURLE_OUT_OF_MEMORY)
        out_of_memory();
    if (code != CURLE_OK)
        fatal("--post needs libcurl, 7.66 or later and with HTTP; this one refuses an option (error %d)", code);
}

#define SET(option, value) must(post->curl.easy_setopt(post->handle, CURLOPT_##option, value))

static size_t take_body(char *data, size_t one, size_t size, void *context) {
    (void)one;
    Post *post = context;
    bytes_append(&post->body, data, LESSER(size, BODY_KEPT - post->body.size));
    post->body_size += size;
    return post->body_size <= MOST_BODY_READ ? size : 0;
}

static void add_header(Post *post, const char *header) {
    LIST_ADD(post->headers, (struct curl_slist){.data = (char *)header});
}

// Adds a header unless the user gave one of that name.
static void add_default_header(Post *post, const char *header) {
    for (size_t i = 0; i < post->job->headers.count; i++) {
        if (strncasecmp(post->job->headers.items[i], header, strcspn(header, ":") + 1) == 0)
            return;
    }
    add_header(post, header);
}

static void set_headers(Post *post) {
    add_header(post, "");
    for (size_t i = 0; i < post->job->headers.count; i++)
        add_header(post, post->job->headers.items[i]);
    add_default_header(post, "Content-Type: application/json");
    add_default_header(post, "User-Agent: aggr/" AGGR_VERSION);
    add_default_header(post, "Expect:"); // or libcurl would wait for "100 Continue" before a large row
    for (size_t i = 1; i < post->headers.count; i++)
        post->headers.items[i - 1].next = &post->headers.items[i];
    SET(HTTPHEADER, post->headers.items);
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

// libcurl heeds the proxy variables by itself, but would send even a request for this machine to the proxy.
static void set_from_environment(Post *post) {
    const char *no_proxy = variable("no_proxy") ? variable("no_proxy") : variable("NO_PROXY");
    if (!no_proxy || strcmp(no_proxy, "*") != 0) {
        char *hosts = text_format("localhost,127.0.0.1,::1,%s", no_proxy ? no_proxy : "");
        SET(NOPROXY, hosts);
        free(hosts);
    }
    const char *authorities = variable("CURL_CA_BUNDLE") ? variable("CURL_CA_BUNDLE") : variable("SSL_CERT_FILE");
    if (authorities)
        SET(CAINFO, authorities);
}

static void *post_open(const Job *job) {
    Post *post = allocate(sizeof *post);
    *post = (Post){.job = job};
    void *library = open_library();
    FUNCTIONS(FIND)
    post->handle = post->curl.easy_init();
    post->url = post->curl.url();
    if (!post->handle || !post->url)
        out_of_memory();
    if (post->curl.url_set(post->url, CURLUPART_URL, job->post, 0) != CURLUE_OK)
        fatal("--post: the URL is malformed; write it like https://example.com:8443/rows");
    SET(CURLU, post->url);
    SET(NOSIGNAL, 1L);
    SET(TIMEOUT_MS, (long)LESSER((job->timeout + MILLISECOND - 1) / MILLISECOND, INT32_MAX));
    SET(ERRORBUFFER, post->error);
    SET(WRITEFUNCTION, take_body);
    SET(WRITEDATA, post);
    SET(CUSTOMREQUEST, job->target.method);
    set_headers(post);
    set_from_environment(post);
    return post;
}

static bool shows_part_of(Text text, const char *secret) {
    size_t size = strlen(secret), length = LESSER(size, TELLING_LENGTH);
    for (size_t i = 0; size > 0 && i + length <= size; i++) {
        if (memmem(text.data, text.size, secret + i, length))
            return true;
    }
    return false;
}

// Some servers quote the request that they refuse. Besides the headers, the URL may hold a token or a password.
static bool may_show_secret(const Job *job, Text body) {
    for (size_t i = 0; i < job->headers.count; i++) {
        const char *value = strchr(job->headers.items[i], ':') + 1;
        if (shows_part_of(body, value + strspn(value, " \t")))
            return true;
    }
    return strchr(job->post, '@') || shows_part_of(body, strstr(job->post, "//") + 2);
}

static Outcome judge_status(Post *post, long status, Answer *answer) {
    if (status / 100 == 2)
        return OUTCOME_DELIVERED;
    bytes_format(&answer->text, "the server answered %ld", status);
    Text body = bytes_text(&post->body);
    while (body.size && strchr(" \r\n", body.data[body.size - 1]))
        body.size--;
    if (status / 100 == 3)
        bytes_append_string(&answer->text, ", a redirect, which is not followed; give --post the final address");
    else if (body.size && !may_show_secret(post->job, body))
        bytes_format(&answer->text, ": %s", excerpt(body).text);
    if (status != 408 && status != 429 && status / 100 != 5)
        return OUTCOME_HOPELESS;
    curl_off_t seconds = 0;
    post->curl.easy_getinfo(post->handle, CURLINFO_RETRY_AFTER, &seconds);
    answer->retry_after = (Instant)seconds * SECOND;
    return OUTCOME_TRY_AGAIN;
}

static Outcome judge_fault(const Post *post, CURLcode code, Answer *answer) {
    bytes_format(&answer->text, "the request failed: %s", *post->error ? post->error : post->curl.easy_strerror(code));
    if (code != CURLE_PEER_FAILED_VERIFICATION && code != CURLE_SSL_CACERT_BADFILE)
        return OUTCOME_TRY_AGAIN;
    bytes_append_string(&answer->text, "; to trust an authority of your own, name its certificate in SSL_CERT_FILE");
    return OUTCOME_HOPELESS;
}

static Outcome post_send(void *carrier, Parcel parcel, Answer *answer) {
    Post *post = carrier;
    char *key = post->headers.items[0].data = text_format("Idempotency-Key: %s", parcel.key);
    post->body.size = post->body_size = 0;
    SET(POSTFIELDSIZE_LARGE, (curl_off_t)parcel.row.size);
    SET(POSTFIELDS, parcel.row.data);
    CURLcode code = post->curl.easy_perform(post->handle);
    free(key);
    // A final status stands, whatever became of the rest of the answer.
    long status = 0;
    post->curl.easy_getinfo(post->handle, CURLINFO_RESPONSE_CODE, &status);
    return status >= 200 ? judge_status(post, status, answer) : judge_fault(post, code, answer);
}

static void post_close(void *carrier) {
    Post *post = carrier;
    post->curl.easy_cleanup(post->handle);
    post->curl.url_cleanup(post->url);
    post->curl.global_cleanup();
    free(post->headers.items);
    bytes_free(&post->body);
    free(post);
}

const CarrierType post_carrier = {post_open, post_send, post_close};
