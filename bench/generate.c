// generate KIND RECORDS: writes the benchmark's input, the same bytes every time. Strings and numbers vary in length
// and optional fields come at random, so that no parser can predict where a value ends.
#include "base/memory.h"
#include "tests/unit/unit.h"

#include <err.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

typedef struct {
    Random random;
    uint64_t number, records; // of this record, and of all
    uint64_t milliseconds;    // its time
} Source;

typedef struct {
    const char *const *items;
    size_t count;
} Choices;

#define CHOICES(...) ((Choices){(const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))})

static const char *const WORDS[] = {
    "a",      "to",      "of",     "the",      "for",     "with",    "not",       "cache",    "retry",  "order",
    "door",   "gift",    "leave",  "payment",  "request", "timeout", "upstream",  "shipping", "failed", "connection",
    "ok",     "user",    "queue",  "received", "invoice", "front",   "warehouse", "is",       "after",  "configuration",
    "update", "handler", "closed", "second",   "missing", "in",      "delivery",  "token",    "fix",    "index",
};

// As they stand in JSON: escapes, and text outside ASCII both raw and escaped.
static const char *const AWKWARD_WORDS[] = {
    "\\\"quoted\\\"",
    "C:\\\\temp\\\\app",
    "done.\\n",
    "\\tat",
    "caf\\u00e9",
    "\\ud83d\\ude80",
    "größe",
    "déjà",
    "注文",
    "ошибка",
    "👍",
    "{a:[1,2]}",
};

static uint64_t between(Source *source, uint64_t least, uint64_t most) {
    return least + random_below(&source->random, most - least + 1);
}

static bool one_in(Source *source, uint64_t times) {
    return random_below(&source->random, times) == 0;
}

// Each writer puts the constant text `before` and then one value.

static void put(const char *text) {
    fputs(text, stdout);
}

static void put_integer(const char *before, uint64_t integer) {
    printf("%s%llu", before, (unsigned long long)integer);
}

// Small numbers are as common as large ones.
static uint64_t skewed(Source *source, int most_bits) {
    return random_below(&source->random, UINT64_C(1) << between(source, most_bits / 3, most_bits));
}

static void put_money(Source *source, const char *before) {
    uint64_t cents = 99 + skewed(source, 18);
    put_integer(before, cents / 100);
    printf(".%02d", (int)(cents % 100));
}

static void put_choice(Source *source, const char *before, Choices choices) {
    put(before);
    put(choices.items[random_below(&source->random, choices.count)]);
}

static void put_word(Source *source, const char *before) {
    put_choice(source, before, (Choices){WORDS, COUNT_OF(WORDS)});
}

static void put_hex(Source *source, const char *before, int digits) {
    put(before);
    while (digits-- > 0)
        putchar("0123456789abcdef"[random_below(&source->random, 16)]);
}

// One word in `rarity` is awkward; 0 is none.
static void put_prose(Source *source, const char *before, uint64_t most_words, uint64_t rarity) {
    put_word(source, before);
    for (uint64_t left = between(source, most_words / 4, most_words - 1); left > 0; left--) {
        if (rarity && one_in(source, rarity))
            put_choice(source, " ", (Choices){AWKWARD_WORDS, COUNT_OF(AWKWARD_WORDS)});
        else
            put_word(source, " ");
    }
}

static void put_time(const Source *source, const char *before) {
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S",
             gmtime_r(&(time_t){(time_t)(source->milliseconds / 1000)}, &(struct tm){0}));
    printf("%s%s.%03dZ", before, text, (int)(source->milliseconds % 1000));
}

typedef enum { ID, TIME, CUSTOMER, CART, EMAIL, REGION, STATUS, QUANTITY, TOTAL, GIFT, NOTE, ORDER_MEMBERS } Member;

static void put_order_number(Source *source, Member member) {
    if (member == ID)
        put_integer("\"id\":", 8200000000 + source->number * 7 + between(source, 0, 6));
    else if (member == CUSTOMER)
        put_integer("\"customer_id\":", between(source, 1, 1000));
    else if (member == QUANTITY)
        put_integer("\"qty\":", between(source, 1, 12));
    else
        put_money(source, "\"total\":");
}

static void put_order_member(Source *source, Member member) {
    switch (member) {
    case TIME:
        put_time(source, "\"ts\":\"");
        break;
    case CART:
        // Drawing from five eighths as many leaves half as many different carts as there are orders.
        put_integer("\"cart\":\"c", between(source, 0, source->records * 5 / 8) * 37);
        break;
    case EMAIL:
        put_word(source, "\"email\":\"");
        put_integer("", skewed(source, 12));
        put_choice(source, "@example.", CHOICES("com", "org", "net"));
        break;
    case REGION:
        put_choice(source, "\"region\":\"",
                   CHOICES("us-east", "us-west", "eu-central", "eu-north", "uk", "apac", "latam", "africa"));
        break;
    case STATUS:
        put_choice(source, "\"status\":\"",
                   one_in(source, 100) ? CHOICES("refunded") : CHOICES("paid", "shipped", "pending", "delivered"));
        break;
    case NOTE:
        put_prose(source, "\"note\":\"", 4, 0);
        break;
    case GIFT:
        put_choice(source, "\"gift\":", CHOICES("true", "false", "false"));
        return;
    default:
        put_order_number(source, member);
        return;
    }
    put("\"");
}

static void put_order_as(Source *source, bool shuffled) {
    Member members[ORDER_MEMBERS];
    for (Member member = ID; member < ORDER_MEMBERS; member++) {
        uint64_t place = shuffled ? between(source, 0, member) : member;
        members[member] = place == member ? member : members[place];
        members[place] = member;
    }
    for (int i = 0; i < ORDER_MEMBERS; i++) {
        put(i == 0 ? "{" : ",");
        put_order_member(source, members[i]);
    }
    put("}\n");
}

static void put_order(Source *source) {
    put_order_as(source, false);
}

static void put_shuffled_order(Source *source) {
    put_order_as(source, true);
}

static void put_log(Source *source) {
    put_time(source, "{\"time\": \"");
    put_choice(source, "\", \"level\": \"", CHOICES("INFO", "INFO", "INFO", "DEBUG", "WARNING", "ERROR"));
    put_word(source, "\", \"service\": \"");
    put_prose(source, "\", \"message\": \"", 14, 10);
    if (!one_in(source, 3))
        put_hex(source, "\", \"trace_id\": \"", 32);
    put_choice(source, "\", \"http\": {\"method\": \"", CHOICES("GET", "GET", "GET", "POST", "PUT", "DELETE"));
    put_word(source, "\", \"path\": \"/api/");
    put_integer("/", skewed(source, 24));
    put_choice(source,
               "\", \"status\": ", CHOICES("200", "200", "200", "200", "201", "304", "400", "404", "500", "503"));
    if (one_in(source, 4))
        put("}, \"user\": null");
    else
        put_integer("}, \"user\": ", skewed(source, 24));
    if (one_in(source, 20))
        put(", \"bytes\": null");
    else
        put_integer(", \"bytes\": ", skewed(source, 21));
    if (!one_in(source, 10)) {
        put_integer(", \"ms\": ", skewed(source, 12));
        put_integer(".", between(source, 0, 999));
    }
    if (one_in(source, 12)) {
        put_prose(source, ", \"error\": {\"retry\": true, \"detail\": \"", 12, 4);
        put("\"}");
    }
    put("}\n");
}

static void put_tags(Source *source, const char *before) {
    put(before);
    put("[");
    for (uint64_t i = 0, count = between(source, 0, 5); i < count; i++) {
        put_word(source, i ? ",\"" : "\"");
        put("\"");
    }
    put("]");
}

static void put_commit(Source *source) {
    put_hex(source, "{\"sha\":\"", 40);
    put_word(source, "\",\"author\":{\"login\":\"");
    put_integer("\",\"id\":", skewed(source, 27));
    put_prose(source, "},\"message\":\"", 36, 25);
    put_tags(source, "\",\"files\":");
    put("}");
}

static void put_line_item(Source *source) {
    put_hex(source, "{\"sku\":\"", (int)between(source, 6, 12));
    put_prose(source, "\",\"title\":\"", 8, 25);
    put_money(source, "\",\"price\":");
    put_money(source, ",\"taxes\":[{\"rate\":0.19,\"amount\":");
    put_tags(source, "}],\"tags\":");
    put("}");
}

static void put_sample(Source *source) {
    put_integer("[", skewed(source, 30));
    put_money(source, ",-");
    put_choice(source, ",", CHOICES("true]", "false]", "null]", "1.5e-3]"));
}

static void put_array(Source *source, const char *before, uint64_t most, void (*put_element)(Source *)) {
    put(before);
    for (uint64_t i = 0, count = between(source, 1, most); i < count; i++) {
        put(i ? "," : "[");
        put_element(source);
    }
    put("]");
}

static void put_wide_event(Source *source) {
    put_hex(source, "{\"id\":\"", 24);
    put_time(source, "\",\"created_at\":\"");
    uint64_t kind = between(source, 0, 3);
    if (kind == 0) {
        put_array(source, "\",\"type\":\"push\",\"payload\":{\"commits\":", 9, put_commit);
    } else if (kind == 1) {
        put_array(source, "\",\"type\":\"checkout\",\"payload\":{\"currency\":\"EUR\",\"items\":", 18, put_line_item);
    } else if (kind == 2) {
        put_array(source, "\",\"type\":\"metrics\",\"payload\":{\"samples\":", 130, put_sample);
    } else {
        put_prose(source, "\",\"type\":\"comment\",\"payload\":{\"body\":\"", 360, 25);
        put_tags(source, "\",\"labels\":");
    }
    put_prose(source, "},\"summary\":\"", 80, 25);
    put_word(source, "\",\"account\":{\"name\":\"");
    put_integer("\",\"id\":\"acct-", between(source, 1, 5000));
    put_money(source, "\"},\"cost\":");
    put("}\n");
}

static void put_visit(Source *source) {
    put_time(source, "{\"ts\":\"");
    put_integer("\",\"user\":", skewed(source, 10));
    put_word(source, ",\"page\":\"/");
    put_integer("\",\"ms\":", skewed(source, 12));
    put("}\n");
}

// A table for that many orders, with each cart that they can have.
static void put_cart(Source *source) {
    if (source->number > source->records * 5 / 8)
        return;
    put_integer("{\"cart\":\"c", source->number * 37);
    put_word(source, "\",\"channel\":\"");
    put_money(source, "\",\"fee\":");
    put("}\n");
}

// Versions vary, so that most user agents are rare.
static void put_user_agent(Source *source, const char *before) {
    uint64_t kind = between(source, 0, 9);
    if (kind == 0) {
        put_choice(source, before, CHOICES("curl/8.", "python-requests/2.", "Go-http-client/1.", "okhttp/4."));
        put_integer("", between(source, 0, 32));
        return;
    }
    put_choice(source, before,
               CHOICES("Mozilla/5.0 (Windows NT 10.0; Win64; x64", "Mozilla/5.0 (X11; Linux x86_64",
                       "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7", "Mozilla/5.0 (Linux; Android 14; Pixel 8"));
    if (kind < 3) {
        put_integer("; rv:109.0) Gecko/20100101 Firefox/", between(source, 100, 130));
        put(".0");
        return;
    }
    put_integer(kind < 5 ? ") AppleWebKit/605.1.15 (KHTML, like Gecko) Version/"
                         : ") AppleWebKit/537.36 (KHTML, like Gecko) Chrome/",
                kind < 5 ? between(source, 14, 18) : between(source, 100, 130));
    put_integer(".0.", between(source, 4000, 6800));
    put_integer(".", between(source, 0, 200));
    put(" Safari/537.36");
}

static void put_request(Source *source) {
    put_time(source, "{\"ts\":\"");
    put_word(source, "\",\"path\":\"/");
    put_integer("/", skewed(source, 24));
    put_choice(source, "\",\"status\":", CHOICES("200", "200", "200", "304", "404", "500"));
    put_integer(",\"bytes\":", skewed(source, 21));
    put_user_agent(source, ",\"agent\":\"");
    put("\"}\n");
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*put_record)(Source *);
        uint64_t milliseconds_apart; // on average
    } KINDS[] = {
        {"carts", put_cart, 0},
        {"orders", put_order, 100},
        {"shuffled", put_shuffled_order, 100},
        {"logs", put_log, 10},
        {"wide", put_wide_event, 500},
        {"visits", put_visit, 15768}, // two million make a year
        {"requests", put_request, 10},
    };

    for (size_t i = 0; count == 3 && i < COUNT_OF(KINDS); i++) {
        if (strcmp(arguments[1], KINDS[i].name) != 0)
            continue;
        Source source = {.random = {1}, .records = strtoull(arguments[2], NULL, 10), .milliseconds = 1672531200000};
        for (; source.number < source.records; source.number++) {
            source.milliseconds += between(&source, 0, 2 * KINDS[i].milliseconds_apart);
            KINDS[i].put_record(&source);
        }
        if (fflush(stdout) != 0 || ferror(stdout))
            err(2, "standard output");
        return 0;
    }
    errx(2, "usage: generate orders|carts|shuffled|logs|wide|visits|requests RECORDS");
}
