#!/usr/bin/env bats
# bats file_tags=clang
# Installing, and what the build says when it cannot work.

load helpers

run_make() {
    make -s -C "$ROOT" BUILD="$PWD" PROGRAM="$AGGR_PROGRAM" -o "$AGGR_PROGRAM" "$@"
}

@test "install and uninstall honour DESTDIR and PREFIX" {
    run_make install DESTDIR="$PWD/a root" PREFIX=/opt/aggr
    same "$(cd 'a root/opt/aggr' && find . -type f | LC_ALL=C sort)" ./bin/aggr \
        ./share/bash-completion/completions/aggr ./share/fish/vendor_completions.d/aggr.fish ./share/man/man1/aggr.1 \
        ./share/zsh/site-functions/_aggr
    same "$(seq 3 | 'a root/opt/aggr/bin/aggr')" '{"count":3}'
    run_make uninstall DESTDIR="$PWD/a root" PREFIX=/opt/aggr
    same "$(find 'a root' -type f)" ''
}

@test "each missing library is named with its package" {
    mkdir include
    touch include/stdio.h include/xxhash.h
    try make -s -C "$ROOT" BUILD="$PWD/build" PROGRAM="$PWD/aggr" CPPFLAGS="-nostdinc -I$PWD/include"
    gives 2
    says 'needs jansson.*make deps.*libjansson-dev.*jansson-devel'
    same "$(grep -o 'lib[a-z0-9]*-dev ' <<<"${stderr?}" | xargs)" \
        'libjansson-dev libpcre2-dev libutf8proc-dev libisal-dev libzstd-dev liblzma-dev libbz2-dev libyaml-dev'
}

@test "includes only point down the layout" {
    local layers=(base number time json agg expr job group window report row sink record input store run cli compile aggr) layer above found=
    for ((layer = 0; layer < ${#layers[@]} - 1; layer++)); do
        above=$(IFS='|' && echo "${layers[*]:layer+1}")
        found+=$(cd "$ROOT" && grep -rsE "#include \"($above)[./]" "${layers[layer]}"{,.c,.h} --include='*.[ch]') || true
    done
    same "$found" ''
}

@test "no source file is over 600 lines" {
    same "$(find "$ROOT" -path "$ROOT/build" -prune -o -name '*.[ch]' -exec awk 'FNR == 601 { print FILENAME }' {} +)" ''
}

@test "every tag of a test names a pass of CI" {
    local tags
    tags=$(sed -n 's/^# bats [a-z]*_tags=//p' "$ROOT"/tests/*.bats | tr , '\n' | sort -u)
    same "$tags" address check clang portable thread
}

@test "no source files call each other in a circle" {
    try "$ROOT/tests/support/circles" "$AGGR_BUILD"
    gives 0
}
