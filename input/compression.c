#include "input/compression.h"

#include "base/io.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

static void move_on(Flow *flow, size_t unread, size_t room) {
    flow->in = (Text){flow->in.data + flow->in.size - unread, unread};
    flow->out += flow->room - room;
    flow->room = room;
}

// gzip

// isal_inflate can read the header too, but forgets its flags if the input ends inside it.
typedef struct {
    struct inflate_state inflate;
    struct isal_gzip_header header;
    bool has_header;
} Gzip;

static void *begin_gzip(void *state) {
    Gzip *gzip = state ? state : allocate(sizeof *gzip);
    isal_inflate_init(&gzip->inflate);
    gzip->inflate.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&gzip->header);
    gzip->has_header = false;
    return gzip;
}

static MemberStatus decode_gzip(void *state, Flow *flow) {
    Gzip *gzip = state;
    struct inflate_state *inflate = &gzip->inflate;
    inflate->next_in = (uint8_t *)flow->in.data;
    inflate->avail_in = (uint32_t)flow->in.size;
    inflate->next_out = (uint8_t *)flow->out;
    inflate->avail_out = (uint32_t)flow->room;
    int result = gzip->has_header ? isal_inflate(inflate) : isal_read_gzip_header(inflate, &gzip->header);
    gzip->has_header |= result == ISAL_DECOMP_OK;
    move_on(flow, inflate->avail_in, inflate->avail_out);
    return result < 0 ? MEMBER_DAMAGED : inflate->block_state == ISAL_BLOCK_FINISH ? MEMBER_ENDED : MEMBER_GOES_ON;
}

// zstd

typedef struct {
    ZSTD_DCtx *context;
    size_t wanted; // bytes to give it next
} Zstd;

static void *begin_zstd(void *state) {
    Zstd *zstd = state ? state : allocate_zeroed(1, sizeof *zstd);
    if (!zstd->context && !(zstd->context = ZSTD_createDCtx()))
        out_of_memory();
    // What `zstd --long=31` wrote is read without a flag.
    ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax, ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    zstd->wanted = 1;
    return zstd;
}

// A call that fails does not say what it wrote first. So no call gets more than one block: the library asks for a block
// together with the header of the next, and that header is held back.
static MemberStatus decode_zstd(void *state, Flow *flow) {
    enum { BLOCK_HEADER_SIZE = 3 };
    Zstd *zstd = state;
    ZSTD_inBuffer in = {flow->in.data, LESSER(flow->in.size, zstd->wanted), 0};
    ZSTD_outBuffer out = {flow->out, flow->room, 0};
    size_t result = ZSTD_decompressStream(zstd->context, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        out_of_memory();
    move_on(flow, flow->in.size - in.pos, flow->room - out.pos);
    zstd->wanted = flow->room == 0 ? 1 : result > BLOCK_HEADER_SIZE ? result - BLOCK_HEADER_SIZE : result;
    return ZSTD_isError(result) ? MEMBER_DAMAGED : result == 0 ? MEMBER_ENDED : MEMBER_GOES_ON;
}

static void release_zstd(void *state) {
    ZSTD_freeDCtx(((Zstd *)state)->context);
    free(state);
}

// xz

static void *begin_xz(void *state) {
    lzma_stream *stream = state ? state : allocate_zeroed(1, sizeof *stream);
    if (lzma_stream_decoder(stream, UINT64_MAX, 0) != LZMA_OK)
        out_of_memory();
    return stream;
}

static MemberStatus decode_xz(void *state, Flow *flow) {
    lzma_stream *stream = state;
    stream->next_in = (const uint8_t *)flow->in.data;
    stream->avail_in = flow->in.size;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = flow->room;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    if (result == LZMA_MEM_ERROR)
        out_of_memory();
    move_on(flow, stream->avail_in, stream->avail_out);
    // LZMA_BUF_ERROR only says that it could do nothing without more input.
    if (result == LZMA_OK || result == LZMA_BUF_ERROR)
        return MEMBER_GOES_ON;
    return result == LZMA_STREAM_END ? MEMBER_ENDED : MEMBER_DAMAGED;
}

static void release_xz(void *state) {
    lzma_end(state);
    free(state);
}

// bzip2

static void release_bzip2(void *state) {
    BZ2_bzDecompressEnd(state);
    free(state);
}

static void *begin_bzip2(void *state) {
    if (state)
        release_bzip2(state);
    bz_stream *stream = allocate_zeroed(1, sizeof *stream);
    if (BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
        out_of_memory();
    return stream;
}

static MemberStatus decode_bzip2(void *state, Flow *flow) {
    bz_stream *stream = state;
    stream->next_in = (char *)flow->in.data;
    stream->avail_in = (unsigned)flow->in.size;
    stream->next_out = flow->out;
    stream->avail_out = (unsigned)flow->room;
    int result = BZ2_bzDecompress(stream);
    if (result == BZ_MEM_ERROR)
        out_of_memory();
    move_on(flow, stream->avail_in, stream->avail_out);
    return result == BZ_OK ? MEMBER_GOES_ON : result == BZ_STREAM_END ? MEMBER_ENDED : MEMBER_DAMAGED;
}

// zstd's second magic is the frame that pzstd puts first, and bzip2's is that of an empty member.
static const Compression compressions[] = {
    {"gzip", {LITERAL_TEXT("\x1F\x8B")}, begin_gzip, decode_gzip, free},
    {"zstd", {LITERAL_TEXT("\x28\xB5\x2F\xFD"), LITERAL_TEXT("P*M\x18")}, begin_zstd, decode_zstd, release_zstd},
    {"xz", {LITERAL_TEXT("\xFD\x37zXZ\0")}, begin_xz, decode_xz, release_xz},
    {"bzip2", {LITERAL_TEXT("BZh?1AY&SY"), LITERAL_TEXT("BZh?\x17rE8P\x90")}, begin_bzip2, decode_bzip2, release_bzip2},
};

static bool agrees_with(Text start, Text magic) {
    for (size_t i = 0; i < LESSER(start.size, magic.size); i++) {
        if (magic.data[i] != '?' && magic.data[i] != start.data[i])
            return false;
    }
    return magic.size > 0;
}

const Compression *compression_of(Text start, bool *undecided) {
    *undecided = false;
    for (const Compression *row = compressions; row < compressions + COUNT_OF(compressions); row++) {
        for (const Text *magic = row->magics; magic < row->magics + COUNT_OF(row->magics); magic++) {
            if (agrees_with(start, *magic) && start.size >= magic->size)
                return row;
            *undecided |= agrees_with(start, *magic);
        }
    }
    return NULL;
}

const Compression *compression_of_file(int fd, int64_t offset) {
    char start[LONGEST_MAGIC];
    ssize_t size = read_at(fd, start, sizeof start, offset);
    return compression_of((Text){start, (size_t)GREATER(size, 0)}, &(bool){false});
}
