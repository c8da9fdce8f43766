// Expressions: the input's first line is parsed, bound and evaluated, with the rest as the record if that is JSON.
// A mistake comes with a message, and a result can be written as JSON.
#include "tests/fuzz/fuzz.h"

#include "expr.h"
#include "expr/retype.h"
#include "json/write.h"

static const char usual_record[] = "{\"a\":1.50,\"b\":\"-7\",\"s\":\"Zo\\u00eb /x/y\",\"l\":[1,\"z\",{\"k\":null}],"
                                   "\"t\":\"2024-05-01T10:00:00Z\",\"o\":{\"p.q\":1e30},\"n\":NaN}";

static void prepare(void) {
    static const char *const seeds[] = {
        "x = a * (b - 1) / 3 % 2, \"y z\" = -source.o.p.q ?? .\"s\"",
        "not a in [1, 2.5] and b <= t || !l[-1][\"k\"] ? {\"k\": [true]} : '{{s}} {{a | decimal(2)}}'",
        "round(pow(a, b), 2), Math.sqrt(abs(b)), log(floor(a)), ceil(n), to_integer(to_number(s)), time(t) - now()",
        "split(trim(s), \"/\")[1] | uppercase | lowercase | substring(0, -1), join(l, ','), length(o) === 1",
        "replace(s, 'x', 'y'), replace_all(s, '/', ''), contains(l, 1), starts_with(s, 'Z'), ends_with(s, 'y')",
        "matches(s, '^\\\\w+ [a-z/]{1,4}$'), capture(s, '/(x|y)'), default(env('NONE'), to_string(.))",
        "gsub(s, '(?<n>/)(.)', '${n}$2'), s.sub('x*', '$0').toUpperCase() ?: 90s, least(a, b, t), parseInt(s, 36)",
        "strftime(t, '%c %-d %3N %:z'), seconds('PT1S'), cidr('::1', 8, 9), from_entries(entries(o)), keys(.)",
        "l[].k, split(s, '/')[].length, (l[])[0], from_json(j).x[], j.x[0], from_bytes(l), t - '2024-05'",
        "a > now() - 1h",
        "s in ['10.0.0.0/8', '::1/128'], s in '10.0.0.0/8', t == '2024-05-01', a - b ?? 0, a || 'x', '1s' < s",
        "a + b, a < b, a == b, pow(a, b), a % b\n{\"a\":12345678901234567890123456789012345678,\"b\":\"1e-9999\"}",
    };
    SOW_ALL(seeds);
}

static void on_unusable(Scope *scope, const Expr *expr, Value value, const char *why) {
    CHECK(why && *why && expr->spelling.data, "an unusable value has no reason");
    json_write(scope->context, value);
}

static void evaluate(const ExprList *list, const Paths *paths, Text json, Arena *arena) {
    Value record, reread;
    if (!value_parse(json, arena, &record))
        record = value_of_json(arena_copy(arena, text_of(usual_record)));
    else
        record = value_of_json(arena_copy(arena, text_of(json.data + strspn(json.data, " \t\r\n"))));
    Bytes written = {0};
    Scope scope = {.slots = arena_zeroed(arena, paths->slot_count * sizeof(Value)),
                   .arena = arena,
                   .unusable = on_unusable,
                   .context = &written};
    wanted_fill(paths->levels.items[0].wanted, record, scope.slots);
    for (size_t i = 0; i < list->count; i++) {
        Value result = expr_evaluate(list->items[i].expr, &scope);
        written.size = 0;
        json_write(&written, result);
        CHECK(value_parse(bytes_text(&written), arena, &reread), "wrote %s", written.data);
    }
    scope_free(&scope);
    bytes_free(&written);
}

static void try_input(Text input) {
    Arena arena = {0};
    Paths paths;
    paths_init(&paths);
    ExprList list = {0};
    char *error = NULL;
    bool sound = expr_parse_list(arena_copy(&arena, take_line(&input)).data, &arena, &list, &error);
    Bytes description = {0};
    for (size_t i = 0; sound && i < list.count; i++) {
        description.size = 0;
        expr_describe(&description, list.items[i].expr);
        retype_description(&arena.draft, bytes_text(&description));
        retype_description(&arena.draft, input);
        if (expr_is_spread(list.items[i].expr))
            list.items[i].expr = list.items[i].expr->operands[0];
        sound = expr_bind(list.items[i].expr, &(Binder){.arena = &arena, .paths = &paths}, &error);
    }
    CHECK(sound == !error, "a mistake and its message must come together");
    if (sound)
        evaluate(&list, &paths, input, &arena);
    free(error);
    free(list.items);
    bytes_free(&description);
    paths_free(&paths);
    arena_free(&arena);
}
