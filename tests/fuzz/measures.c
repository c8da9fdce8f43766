// Text as an amount, an address or something to be ordered. Each of the input's first two lines is read in all those
// ways, without the padding that records have, and their order is the same from either side.
#include "tests/fuzz/fuzz.h"

#include "base/address.h"
#include "base/utf8.h"
#include "expr/remedy.h"
#include "json/amount.h"
#include "json/measure.h"

static void prepare(void) {
    static const char *const seeds[] = {
        "-US$1,200.00\n(1.200,5 \u20AC)", "15%\n1.5 GiB",  "[fe80::1%eth0]:80\n::ffff:10.0.0.0/104",
        "2024-05\n2024/05/01 10",         "1m30s\nPT1.5S", "1000000000000000000000000000000000000001\n1e39",
    };
    SOW_ALL(seeds);
}

static void read_in_all_ways(Text text) {
    Amount amount;
    if (amount_read(text, &amount))
        CHECK(amount.digits.size > 0 && amount.digits.size + amount.symbol.size <= text.size, "parts overlap");
    AddressBlock block;
    if (address_read(text, &block) || address_read_block(text, &block))
        CHECK(address_is_within(&block, &block), "a block is not within itself");
    read_start_of_period(text, &(Instant){0});
    free(why_no_number(&(Expr){.spelling = text_of("x")}, value_of_text(VALUE_STRING, text), "is not a number"));
}

static void try_input(Text input) {
    if (!utf8_valid(input.data, input.size))
        return;
    Value values[2];
    Measure measures[2];
    for (size_t i = 0; i < 2; i++) {
        Text line = take_line(&input), exact = {memcpy(allocate(line.size), line.data, line.size), line.size};
        read_in_all_ways(exact);
        values[i] = value_of_text(VALUE_STRING, exact);
        measures[i] = measure_of(values[i]);
    }
    if (measures[0].kind == measures[1].kind && measures[0].kind != MEASURE_NONE)
        CHECK(measure_compare(&measures[0], values[0], &measures[1], values[1]) ==
                  -measure_compare(&measures[1], values[1], &measures[0], values[0]),
              "the order depends on the side");
    free((char *)values[0].text);
    free((char *)values[1].text);
}
