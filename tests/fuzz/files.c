// What is known of files. As a name, the input is a rotated form only of shorter names in its folder. As content, it
// has the same digest in whatever chunks it comes, also if that is saved and loaded in between.
#include "tests/fuzz/fuzz.h"

#include "input/digest.h"
#include "input/rotated_name.h"

static void prepare(void) {
    static const char *const seeds[] = {"logs/app.log.2.gz", "app-2024-05-01T10-00-00.000.log", "app.log.old",
                                        "1\n2\n3\n{\"t\":\"10:00:01\"}\n5\n6\n7\n8\n9\n10\nhalf"};
    SOW_ALL(seeds);
}

static bool check_log(void *form, const char *log) {
    size_t folder_size = (size_t)(path_base(form) - (const char *)form);
    CHECK(strlen(log) < strlen(form) && path_base(log) == log + folder_size && log[folder_size], "a form of %s", log);
    return false;
}

static Bytes saved_digest(Text content, size_t chunk_size) {
    Bytes saved = {0};
    Digest digest = {0};
    for (size_t at = 0; at < content.size; at += chunk_size) {
        digest_add(&digest, (Text){content.data + at, LESSER(chunk_size, content.size - at)});
        saved.size = 0;
        digest_save(&digest, &saved);
        Decoder in = {.next = saved.data, .end = saved.data + saved.size};
        digest = (Digest){0};
        digest_load(&digest, &in);
        CHECK(!in.failed && in.next == in.end, "a saved digest is refused");
    }
    return saved;
}

static void try_input(Text input) {
    rotated_name_find_log(input.data, check_log, (void *)input.data, &(Label){0});
    // Several times over, so that it spans the points at which checksums are kept.
    Bytes content = {0};
    for (int i = 0; i < 5; i++)
        bytes_append(&content, input.data, input.size);
    Bytes whole = saved_digest(bytes_text(&content), content.size);
    Bytes in_chunks = saved_digest(bytes_text(&content), 1 + (unsigned char)input.data[0]);
    CHECK(text_equal(bytes_text(&whole), bytes_text(&in_chunks)), "the digest depends on the chunks");
    bytes_free(&content);
    bytes_free(&whole);
    bytes_free(&in_chunks);
}
