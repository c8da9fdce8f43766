#!/usr/bin/env bats
# bats file_tags=address,portable
# Lines that container tools and syslog have put something before, and lines of plain text.

load helpers

AT=2024-05-01T10:00:00.1Z

# both_ways ARGUMENT...: runs aggr on ./in, and checks that workers and the framer alone make the same of it. The lines
# before it bring the workers in, and are filtered out.
both_ways() {
    local job=(--where '!lead' --dead-letter dead "$@")
    { lines '{"lead":1,"n":0,"k":0,"msg":0}' "$AT "'{"lead":1}' && cat in; } >all
    AGGR_BLOCK_SIZE=7 try aggr "${job[@]}" all
    local by_framer
    by_framer="$output $status ${stderr-} $(<dead)"
    rm dead
    try aggr "${job[@]}" all
    same "$output $status $stderr $(<dead)" "$by_framer"
    mv dead letters
}

# prefix_of LINE PREFIX: the line is the record {"n":1}, with this for prefix().
prefix_of() {
    printf '%b\n' "$1" >in
    both_ways -o 'n=sum(n), p=first(prefix())' "${@:3}"
    gives 0 "{\"n\":1,\"p\":$2}" && says_nothing
}

@test "each known prefix is taken off, and prefix() has its parts" {
    prefix_of '{"n":1}' null
    prefix_of "$AT"' stdout F {"n":1}' "{\"time\":\"$AT\",\"stream\":\"stdout\",\"text\":\"$AT stdout F\"}"
    prefix_of '2024-05-01T12:00:00+02:00 {"n":1}\r' '{"time":"2024-05-01T12:00:00+02:00","text":"2024-05-01T12:00:00+02:00"}'
    prefix_of '[pod/api-7d/app] {"n":1}' '{"source":"pod/api-7d/app","text":"[pod/api-7d/app]"}'
    prefix_of 'web-1  | {"n":1}' '{"source":"web-1","text":"web-1  |"}'
    prefix_of 'web_1 | {"n":1}' '{"source":"web_1","text":"web_1 |"}'
    prefix_of 'postgres    |  {"n":1} ' '{"source":"postgres","text":"postgres    |"}'
}

@test "prefixes combine, with colours or without" {
    prefix_of "[pod/a/b] $AT"' {"n":1}' "{\"source\":\"pod/a/b\",\"time\":\"$AT\",\"text\":\"[pod/a/b] $AT\"}"
    prefix_of "\e[36mweb-1  | \e[0m$AT"' {"n":1}' "{\"source\":\"web-1\",\"time\":\"$AT\",\"text\":\"web-1  | $AT\"}"
    prefix_of '\e[33;1mweb_1  |\e[0m {"n":1}' '{"source":"web_1","text":"web_1  |"}'
    prefix_of '\r\e[2Kweb-1  | {"n":1}' '{"source":"web-1","text":"web-1  |"}'
    prefix_of '\e[36mweb-1  | {"n":1}\e[39m\e[0m' '{"source":"web-1","text":"web-1  |"}'
    prefix_of '\e[1mapp: {"n":1}\e[m' '{"text":"app:"}' --prefixed
}

@test "a banner is no record in colour either, nor behind a prefix" {
    printf '%b\n' '\e[1m==> a <==\e[0m' '{"n":1}' "$AT stdout F ==> b <==" "$AT"' stdout F {"n":2}' \
        'web-1  | ==> c <==' 'web-1  | {"n":4}' '{"n":8}' >in
    for option in --strict --prefixed --text=msg; do
        both_ways -g 'from=prefix().source' -o 'count(), sum(n)' "$option"
        gives 0 '{"from":"a","count":1,"sum_n":1}' '{"from":"b","count":2,"sum_n":10}' \
            '{"from":"web-1","count":1,"sum_n":4}'
    done
}

@test "tail's banners name the lines below them, until the file ends" {
    lines '{"n":1}' "$AT"' {"n":2}' >'a b'
    printf 'web-1  | {"n":4}\n{"n":8}' >c
    lines '{"n":16}' >d
    tail -n +1 'a b' c d >in
    both_ways -g 'from=prefix().source' -o 'sum(n)' d
    gives 0 '{"from":null,"sum_n":16}' '{"from":"a b","sum_n":3}' '{"from":"web-1","sum_n":4}' '{"from":"c","sum_n":8}' \
        '{"from":"d","sum_n":16}'
    try aggr -g 'from=prefix().source' in d
    same "${lines[-1]}" '{"from":null,"count":1}'
}

@test "a line that merely quotes an object is bad, and the message names the option that would read it" {
    lines 'failed to parse {"n":9}' "$AT"' ERROR bad body {"n":9}' 'INFO  | {"n":9}' 'request | {"n":9}' \
        '[main] {"n":9}' '2024-05-01 10:00:00 {"n":9}' "$AT" "$AT"' stdout X {"n":9}' 'starting up' 'got {"n":9} twice' >in
    both_ways -o 'sum(n)'
    gives 1 '{"sum_n":0}'
    same "$(jq -r .text letters)" "$(<in)"
    says '^aggr: all:3: .*--prefixed reads such lines'
    says '^aggr: all:11: .*--text NAME makes records'
    run ! says '^aggr: all:12: .*--prefixed'
}

@test "pieces are joined for each stream, and count where they end" {
    lines "$AT"' stdout P {"k":"a ' "$AT"' stderr P {"k":' "$AT"' stdout P  b' "$AT"' stderr F {"n":1}}' \
        "$AT"' stdout F "}' "$AT"' stdout F' "$AT"' stdout P {"k":"c"}' "$AT"' stdout F ' "$AT"' stdout F {"k":"d"}' >in
    both_ways -o 'k=collect_field(k), s=collect_field(prefix().stream)'
    gives 0 '{"k":[{"n":1},"a  b","c","d"],"s":["stderr","stdout","stdout","stdout"]}'
    says_nothing
}

@test "a piece that never ends, or grows too long, is one bad line" {
    lines "$AT"' stdout P {"n":9}' "$AT"' stderr F {"n":1}' >in
    both_ways -o 'sum(n)'
    gives 1 '{"sum_n":1}'
    says '^aggr: all:3: this line is in pieces, and the last one'
    same "$(jq -r .text letters)" "$AT"' stdout P {"n":9}'
    { yes "$AT stdout P 0123456789" | head -n 20 && lines "$AT stdout F 0" "$AT"' stdout F {"n":1}'; } >in
    both_ways -o 'sum(n)' --max-record 100
    gives 1 '{"sum_n":1}'
    same "$(jq -r '"\(.line) \(.truncated) \(.error[:22])"' letters)" '3 true the record is too long'
}

@test "the lines of other streams and sources count while a piece waits, with their own line numbers" {
    local other=("$AT"' stderr F {"n":1,"msg":"stdout"}' '{"n":2}' '' "[pod/b/app] $AT"' stdout F {"n":"x"}')
    lines "$AT"' stdout P {"n":4,"k":' "${other[@]}" "$AT"' stdout F {"n":8}}' "${other[@]}" >in
    both_ways -o 'sum(n), count()'
    gives 1 '{"sum_n":10,"count":7}'
    same "$(jq .line letters)" 7 12
    lines "$AT"' stdout P {"n":4,"k":' "$AT"' stderr P {"n":8,"k":' '{"n":1}' "$AT"' stdout F {"n":9}}' '{"n":2}' >in
    both_ways -o 'n=collect_field(n)'
    gives 1 '{"n":[1,4,2]}'
}

# docker_pieces STREAM: the line on standard input as Docker's json-file driver writes it, 16,384 bytes to a piece.
docker_pieces() {
    split -b 16384 --filter "jq -Rsc '{log: ., stream: \"$1\", time: \"$AT\"}'"
}

# long_line SIZE: an object of so many bytes, full of escapes.
long_line() {
    printf '{"level":"warn","é":"%s"}\n' "$(yes '\\\"' | tr -d '\n' | head -c 400)$(printf "%$(($1 - 424))s")"
}

@test "the pieces of a long line in Docker's file are one record" {
    long_line 40000 | docker_pieces stdout >out
    long_line 16384 | docker_pieces stderr >err
    docker_pieces stderr <<<'{"level":"info"}' >short
    { sed -n 1p out && cat short && paste -d '\n' <(sed 1d out) err && cat short; } >in
    both_ways -g log.level,stream -o 'n=count(), size=max(length(log))'
    gives 0 '{"log_level":"info","stream":"stderr","n":2,"size":17}' \
        '{"log_level":"warn","stream":"stdout","n":1,"size":40000}' '{"log_level":"warn","stream":"stderr","n":1,"size":16384}'
    same "$(aggr -o 'first(.)' --format raw out)" "$(long_line 40000 | jq -Rsc "{log: ., stream: \"stdout\", time: \"$AT\"}")"
    both_ways --max-record 30000
    gives 1 '{"count":3}'
    says '^aggr: all:3: the record is too long'
}

@test "Docker's pieces wait between runs, and count even if the last never comes" {
    long_line 40000 | docker_pieces stdout >all
    head -n 2 all >log
    try aggr -o 'n=max(length(log))' log
    gives 0 '{"n":32767}'
    aggr --state s -g log.level log
    tail -n 1 all >>log
    try aggr --state s -g log.level log
    gives 0 '{"log_level":"warn","count":1}'
}

@test "a piece's size is that before Docker escaped it, with one byte for each that was not UTF-8" {
    local end='","stream":"stdout","attrs":{"tag":"a"},"time":"'$AT'"}'
    printf '{"log":"\\u003c\\u2028\\t%16378s\\ufffd%s\n' '' "$end" >in
    lines '{"log":"\ufffd\r\n'"$end" >>in
    both_ways -o 'count(), size=max(length(log)), tag=first(attrs.tag)'
    gives 0 '{"count":1,"size":16385,"tag":"a"}'
}

@test "a record that only resembles Docker's piece stays a record of its own" {
    long_line 40000 | docker_pieces stdout | head -n 1 >piece
    local change
    for change in '.log += "x"' '.log |= .[1:]' '.log |= .[1:] + "\n"' '.stream = "app"' 'del(.time)' '{log, k: "", stream, time}'; do
        jq -c "$change" piece
    done >in
    docker_pieces stdout <<<end >>in
    both_ways
    gives 0 '{"count":7}'
}

@test "indented JSON behind prefixes is put together for each source" {
    lines 'a-1  | {' 'b-1  | {' 'a-1  |   "n": 1' 'b-1  |   "n": 2,' 'a-1  | }' 'b-1  | {"n":4}' 'b-1  | [{"n":8},{"n":16}]' >in
    both_ways -o 'sum(n)'
    gives 1 '{"sum_n":29}'
    says '^aggr: all:4: the record is cut short'
}

@test "a torn line does not take the prefixed line or the banner after it" {
    lines '{"n":' 'web-1  | {"n":1}' 'web-1  | {"n":' 'web-1  | {"n":2}' '{"n":[' '==> x <==' '{"n":4}' >in
    both_ways -g 'from=prefix().source' -o 'sum(n)'
    gives 1 '{"from":"web-1","sum_n":3}' '{"from":"x","sum_n":4}'
    same "$(jq -r .text letters)" '{"n":' 'web-1  | {"n":' '{"n":['
}

@test "--prefixed takes any text before an object that ends the line" {
    prefix_of 'May  1 10:00:00 host app[7]:  {"n":1}' '{"text":"May  1 10:00:00 host app[7]:"}' --prefixed
    prefix_of '[INFO] {id} {"ctx":2} done {"n":1}' '{"text":"[INFO] {id} {\"ctx\":2} done"}' --prefixed
    prefix_of 'web-1  | 42 {"n":1}' '{"source":"web-1","text":"web-1  | 42"}' --prefixed
    prefix_of 'caf\xe9 {"n":1}' '{"text":"caf�"}' --prefixed
    lines 'app: {"a":1,"b":{"n":9}' 'app: {"n":9} and more' 'no object' '{' ' "n":1' '}' >in
    both_ways -o 'sum(n)' --prefixed
    gives 1 '{"sum_n":1}'
    same "$(jq -r .line letters)" 3 4 5
}

@test "--text makes records of plain lines, but not of broken objects" {
    printf '%b\n' 'panic: "x" \\ é' '\tat main.go:7' '' 42 '[INFO] up' '[] x' "$AT stderr P part " "$AT stderr F two" \
        '{"msg":' '{' '  "msg": "json"' '}' '[{"msg":"element"}]' 'web-1  | crlf\r' '\e[1mbold' >in
    both_ways --text msg -o 'all=collect_field(msg)'
    gives 1 '{"all":["panic: \"x\" \\ é","\tat main.go:7","42","[INFO] up","[] x","part two","json","element","crlf","\u001b[1mbold"]}'
    same "$(jq -r .text letters)" '{"msg":'
}

@test "--text reports bytes that are not UTF-8 only if they are used, and keeps to --max-record" {
    printf 'caf\xe9\n' >in
    both_ways --text msg
    gives 0 '{"count":1}'
    both_ways --text msg -g msg
    gives 1 '{"msg":"caf�","count":1}'
    same "$(jq -r .base64 letters)" Y2Fm6Q==
    printf '%0101d\n%02000d\nok\n' 0 0 >in
    both_ways --text msg -g msg --max-record 100
    gives 1 '{"msg":"ok","count":1}'
    same "$(jq -r '"\(.line) \(.error[:22])"' letters)" '3 the record is too long' '4 the record is too long'
}

@test "a prefix can give the time, and belongs to every element of its record" {
    lines "$AT"' {"k":[1,2]}' '2024-05-01T10:01:00Z {"k":[3]}' >in
    both_ways --each k -t 'prefix().time' -w 1m -o 'at=window.start, sum(k), f=first(file())'
    gives 0 '{"at":"2024-05-01T10:00:00Z","sum_k":3,"f":"all"}' '{"at":"2024-05-01T10:01:00Z","sum_k":3,"f":"all"}'
}

@test "file() and prefix() need a record" {
    try aggr --batch 'file()' -o 'p=first(prefix())' - <(seq 2) <<<1
    same "${lines[0]}" '{"batch":"stdin","p":null}'
    refuses 'file\(\) may differ from record to record' -o 'file()'
    refuses 'belongs to a record' --map 'p=prefix()'
    refuses 'no such part; choose from: source, ' -g 'prefix().pod'
    refuses 'the same for all records' -o 'top(x, file())'
}

@test "a prefixed stream gives its rows as its lines come" {
    start_stream -c 1 -o 'sum(n)'
    send 'web-1  | {"n":1}'
    eventually has_lines out 1
    send "$AT"' stdout P {"n"' "$AT"' stdout F :2}'
    eventually has_lines out 2
    end_stream
    gives 0 '{"sum_n":1}' '{"sum_n":2}'
}
