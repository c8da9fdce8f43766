// Job files, from their text to settings. The first byte chooses the file's name, and so how it is read.
#include "tests/fuzz/fuzz.h"

#include "cli/settings.h"

static void prepare(void) {
    static const char *const seeds[] = {
        "0flow: a\nsource:\n  aggregate: &a\n    window: 5m\n    group_by: [k, 'b']\n    output: {no: count()}\n"
        "target: {connector: c, endpoint: /e, method: PUT}\nmapping:\n  t: \"x {{no}}\"\n"
        "on_error: {retry: 3x exponential(30s), then: dead-letter}\n",
        "0name: &n {fill: true, where: ~}\naggregate:\n  <<: [*n]\n  header:\n    - A: !!str b\n  exec: |\n    "
        "cat\n---\n",
        "1{\"triggerType\":\"Timeout\",\"timeoutType\":\"ProcessingTime\",\"timeoutDuration\":\"1h\",\"count\":1.5,"
        "\"eventTimeField\":\"t\",\"groupFields\":[\"a\"],\"language\":\"groovy\",\"discard\":\"\",\"step\":\"s.js\"}",
        "2{batch: a, batch_expr: '', map: {a: {{b}}}}",
    };
    SOW_ALL(seeds);
}

static void try_input(Text input) {
    static const char *const paths[] = {"jobs/flow.yaml", "job.json", "-"};
    if (input.size == 0)
        return;
    Settings settings = {0};
    Arena arena = {0};
    const char *path = paths[(unsigned char)input.data[0] % COUNT_OF(paths)];
    read_job_text(&settings, (Text){input.data + 1, input.size - 1}, path, &arena);
    for (OptionId id = 0; id < NO_OPTION; id++) {
        for (size_t i = 0; i < settings.of[id].count; i++) {
            const Setting *setting = &settings.of[id].items[i];
            CHECK(setting->file && *setting->key && !setting->text == (options[id].kind == TAKES_NOTHING),
                  "a setting of --%s is incomplete", options[id].name);
        }
    }
    settings_free(&settings);
    arena_free(&arena);
}
