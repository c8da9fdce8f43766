#!/usr/bin/env bats
# bats file_tags=address,portable,thread
# Compressed files and streams, whole and damaged, and the archives that aggr does not read.

load helpers

COMPRESSORS=(gzip zstd xz bzip2)

# records FIRST LAST
records() {
    seq "$1" "$2" | sed 's/.*/{"n":&}/'
}

# overwrite FILE OFFSET: spoils eight bytes.
overwrite() {
    printf 'XXXXXXXX' | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "each format is read from a file, a redirection and a pipe, whatever its name" {
    local compressor job=(-o 'count(), sum(n), last(n)') row='{"count":40000,"sum_n":800020000,"last_n":40000}'
    for compressor in "${COMPRESSORS[@]}"; do
        records 1 40000 | $compressor -1 >log
        try aggr "${job[@]}" log
        gives 0 "$row"
        says_nothing
        same "$(aggr "${job[@]}" <log)" "$row"
        same "$(aggr "${job[@]}" < <(cat log))" "$row"
    done
}

@test "members follow one another, also empty ones, padded ones and those of other formats" {
    local compressor
    for compressor in "${COMPRESSORS[@]}" pzstd; do
        printf '' | $compressor -c
        printf '{"n":1}\n{"n"' | $compressor -c
        head -c 4 /dev/zero
        printf ':2}\n' | $compressor -c
    done >log
    try aggr -o 'count(), sum(n)' log
    gives 0 '{"count":10,"sum_n":15}'
    says_nothing
}

@test "a stream may be cut anywhere, also in a header with a name" {
    local compressor
    records 1 20 >'a rather long name.json'
    for compressor in "${COMPRESSORS[@]}"; do
        $compressor -c 'a rather long name.json' 'a rather long name.json' >log
        FAULTY_IO=1 try faulty_aggr -o 'sum(n)' < <(cat log)
        gives 0 '{"sum_n":420}'
    done
}

@test "a last line needs no line end" {
    printf '{"n":1}\n{"n":2}' | gzip >log
    printf '{"n":4}' | gzip >one
    printf '{"n":8}\n{"n":' | gzip >torn
    try aggr -o 'sum(n)' log one torn
    gives 1 '{"sum_n":15}'
    says '^aggr: torn:2: the record is cut short'
}

@test "a cut archive keeps what came before, and says where it ends, whatever --max-bad allows" {
    local compressor
    for compressor in "${COMPRESSORS[@]}"; do
        records 1 40000 | $compressor -1 >log
        truncate -s -100 log
        rm -f dead
        try aggr --max-bad any --dead-letter dead -o 'count(), last(n)' log <(records 0 0)
        same "$status" 1
        says "^aggr: log:[0-9]+: the $compressor data is cut short"
        local line
        line=$(jq 'select(.kind == "file").line' dead)
        ((line > 20000))
        # The cut may fall just before a line end.
        [[ $output == "{\"count\":$line,\"last_n\":0}" || $output == "{\"count\":$((line + 1)),\"last_n\":0}" ]]
    done
    refuses 'data is cut short' --strict log
}

@test "damage keeps the members before it, and the files after it" {
    local compressor size
    for compressor in "${COMPRESSORS[@]}"; do
        records 1 1000 | $compressor >log
        size=$(wc -c <log)
        records 1001 2000 | $compressor >>log
        overwrite log $((size + 40))
        try aggr -o 'first=count_if(n >= 1 and n <= 1000) >= 1000, after=last(n)' log <(records 0 0)
        gives 1 '{"first":true,"after":0}'
        try aggr -q --dead-letter dead log
        jq -r 'select(.kind == "file").error' dead | tail -n 1 | grep -E "^the $compressor data is (damaged|cut short)"
    done
}

@test "a wrong checksum is reported, and costs no line" {
    local compressor
    for compressor in gzip zstd; do
        records 1 1000 | $compressor >log
        truncate -s -4 log
        printf XXXX >>log
        try aggr log
        gives 1 '{"count":1000}'
        says "^aggr: log:1001: the $compressor data is damaged"
    done
}

@test "plain lines after an archive are reported" {
    local compressor
    for compressor in "${COMPRESSORS[@]}"; do
        { records 1 3 | $compressor && records 4 9; } >log
        try aggr log
        gives 1 '{"count":3}'
        says "^aggr: log:4: the $compressor data ends here, and what follows"
    done
}

@test "a line that unpacks to far more than a record may have is one bad line" {
    { printf '{"s":"' && head -c 30000000 /dev/zero | tr '\0' x && printf '"}\n{"n":1}\n'; } | zstd >log
    try aggr --max-record 1M log
    gives 1 '{"count":1}'
    says '^aggr: log:1: the record is too long'
}

@test "many files keep their order at any thread count, and under a low limit on open files" {
    local file threads
    for file in {10..69}; do
        records $((file * 100)) $((file * 100 + file % 3 * 15000)) | ${COMPRESSORS[file % 2]} -1 >"$file"
    done
    records 7 7 >./45
    for threads in 1 2 8; do
        aggr -j $threads -c 5000 -o 'first(n), last(n), sum(n)' {10..69} >"out$threads"
    done
    (ulimit -n 24 && aggr -j 8 -c 5000 -o 'first(n), last(n), sum(n)' {10..69}) >low
    zstd -dcf {10..69} | aggr -c 5000 -o 'first(n), last(n), sum(n)' >expected
    for file in out1 out2 out8 low; do
        cmp expected "$file"
    done
}

@test "a slow compressed pipe gives its rows as they come, and a signal takes what is in it" {
    start_stream -c 2 -o 'sum(n)'
    records 1 3 | gzip >&"$STREAM_FD"
    eventually has_lines out 1
    python3 -c '
import sys, zlib
packer = zlib.compressobj(wbits=31)
sys.stdout.buffer.write(packer.compress(b"{\"n\":4}\n{\"n\":5}\n") + packer.flush(zlib.Z_SYNC_FLUSH))' >&"$STREAM_FD"
    kill -TERM "$STREAM_PID"
    await_stream
    gives 143 '{"sum_n":3}' '{"sum_n":7}' '{"sum_n":5}'
    says_nothing
}

@test "text that only starts like an archive is text" {
    try aggr < <(printf 'BZ')
    gives 1 '{"count":0}'
    says '^aggr: stdin:1: .*BZ'
}

@test "other archives are named, also inside a compressed file, with a command that opens them" {
    records 1 2 >log.json
    tar -cf log.tar log.json
    tar -czf log.tgz log.json
    python3 -m zipfile -c log.zip log.json
    gzip <log.json | gzip >twice.gz
    refuses '^aggr: log.tar: this is a tar archive; put .tar -xOf. in front' log.tar
    refuses '^aggr: log.tgz: this is a tar archive' log.tgz
    refuses '^aggr: log.zip: this is a zip archive; put .unzip -p. in front' log.zip
    refuses '^aggr: twice.gz: this is gzip data' twice.gz
    same "$(tar -xOf log.tgz | aggr)" '{"count":2}'
}
