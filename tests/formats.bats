#!/usr/bin/env bats
# bats file_tags=address
# --format, held to the programs that read each format, and --refresh where there is no terminal.

load helpers
load support/awkward

# guarded: the texts of `awkward` as a spreadsheet should get them.
guarded() {
    awkward | jq -c '.k | if test("^[-=+@\t\r]") and . != "-5" and . != "+1.5e3" then "\u0027" + . else . end'
}

@test "csv: Python and SQLite read back every text, with formulas disarmed" {
    awkward | aggr -g k --format csv >out.csv
    python3 -c '
import csv, json
for row in csv.DictReader(open("out.csv", newline="", encoding="utf-8"), strict=True):
    assert list(row) == ["k", "count"] and row["count"] == "1", row
    print(json.dumps(row["k"]))' | jq -c . | cmp - <(guarded)
    sqlite3 :memory: '.import --csv out.csv t' 'select json_quote(k) from t' | jq -c . | cmp - <(guarded)
}

@test "csv: null is empty, containers are JSON, and names are guarded too" {
    try aggr --format csv -o '"=n"=first(n), none=first(x ?? null), e=first(e), a=first(a), o=first(o), b=count() > 0' -q \
        <<<'{"n":-1.50,"e":"","a":[1,"x"],"o":{}}'
    gives 0 "'=n,none,e,a,o,b" '-1.50,,"","[1,""x""]",{},true'
    same "$(aggr --format csv -o 'n=max(n)' <<<'{"n":null}')" n '""'
}

@test "tsv escapes as PostgreSQL does, and changes nothing else" {
    try aggr --format tsv -g k -o 'v=first(v)' < <(lines '{"k":"=a\t\"\\N\r\n","v":["\t"]}' '{"k":""}')
    gives 0 $'k\tv' '=a\t"\\N\r\n'$'\t''["\\t"]' $'\t\\N'
}

@test "the header comes without rows too, and only once in a file that is added to" {
    same "$(aggr -g k --format csv </dev/null)" k,count
    aggr -g k --format tsv --replace empty </dev/null
    same "$(<empty)" $'k\tcount'
    for n in 1 2; do
        aggr -g n=. --format csv --append out <<<"$n"
    done
    same "$(<out)" n,count 1,1 2,1
}

@test "the mark has a column where marks are to be expected" {
    lines '{"t":1714557600}' '{"t":1714557700}' '{"t":1714557601}' >in
    job=(-q -t t -w 1m --map count --format csv)
    same "$(aggr "${job[@]}" in)" count 2 1
    same "$(aggr "${job[@]}" --lateness 0 in)" count,mark 1, 1,late 1,
    same "$(aggr "${job[@]}" < <(cat in))" count,mark 2, 1,
    same "$(aggr -c 3 --format csv < <(cat in))" count 3
    refuses 'column named "mark"' -t t -w 1m --lateness 0 -g mark --format csv
}

@test "the first row decides unknown columns, and a row with a further field is reported" {
    lines '{"a":1,"b":2}' '{"b":3,"a":4}' '{"a":5,"c":6}' '{"b":7}' >in
    try aggr -c 1 -o '...first(.)' --format csv --dead-letter dead --stats in
    gives 1 a,b 1,2 4,3 ,7
    says 'has no column "c"'
    says '"rows":3'
    same "$(jq -c '[.kind, .row]' dead)" '["format",{"a":5,"c":6}]'
}

@test "raw has bare values, and no format lets control characters reach a terminal" {
    lines '{"k":"a\u001b[2J \"b\"","v":[1,null]}' >in
    same "$(aggr -g k -o 'first(v), first(v)[1], count()' --format raw in)" $'a\e[2J "b" [1,null] null 1'
    for format in raw csv tsv prometheus; do
        python3 "$ROOT/tests/support/terminal.py" 80 aggr -g k --format "$format" in >out
        grep -Fq 'a\u001b[2J' out
    done
}

@test "prometheus: keys and constants are labels, results are metrics, and each metric stands together" {
    lines '{"code":200,"a-b":"x\"\\\n","ms":1}' '{"code":500,"ms":null}' >in
    try aggr -g 'code, ."a-b"' -o 'site="oslo", hits_total=count(), "1st"=max(ms), ok=count(ms) > 0' --format prometheus in
    first='{code="200",a_b="x\"\\\n",site="oslo"}' second='{code="500",a_b="null",site="oslo"}'
    gives 0 '# HELP hits_total count()' '# TYPE hits_total counter' "hits_total$first 1" "hits_total$second 1" \
        '# HELP _1st max(ms)' '# TYPE _1st gauge' "_1st$first 1" \
        '# HELP ok count(ms) > 0' '# TYPE ok gauge' "ok$first 1" "ok$second 0"
    same "$(aggr -o 'up=1, huge=sum(.)' --format prometheus <<<-1e400 | grep -v '^#')" 'up 1' 'huge -Inf'
}

@test "prometheus: no series comes twice" {
    refuses 'come twice' --format prometheus -t t -w 1m
    refuses 'come twice' --format prometheus -c 5
    refuses 'come twice' --format prometheus --refresh 1s
    refuses 'come twice' --format prometheus --append file
    refuses 'do not show the key b' --format prometheus -g a,b --map 'a, count'
    refuses 'under the name a_b' --format prometheus -o '"a-b"=count(), a_b=count()'
    refuses 'no metric' --format prometheus -g a --map a
    try aggr --format prometheus -g k < <(lines '{"k":200}' '{"k":"200"}')
    gives 1 '# HELP count count()' '# TYPE count gauge' 'count{k="200"} 1'
    says 'same labels'
}

@test "prometheus: a result that is no number is reported" {
    try aggr --format prometheus -o 'who=first(.)' <<<'"ann"'
    gives 1
    says 'who is no number'
}

@test "a format must be known, be the only one, and suit the destination" {
    refuses 'did you mean prometheus' --format prometeus
    refuses 'choose from: json, csv' --format xml
    refuses 'one format' --format csv --table
    refuses 'as JSON' --format csv --exec cat
    refuses 'not rows' --format csv --partial
    refuses 'only the rows of -o' --refresh 1s --step any.js
    same "$(aggr --format json --exec cat <<<1)" '{"count":1}'
    lines '{"table":true}' >job.json
    same "$(aggr -f job.json --format raw <<<1)" 1
}

@test "--refresh shows open buffers as partial, and neither flushes them nor reports their faults" {
    start_stream --refresh 20ms -c 2 -o 'n=sum(n), bad=first(s) + 1' --map 'n, so_far=running(n)'
    send '{"n":1}' '{"n":2}' '{"n":4,"s":"x"}'
    eventually has_lines out 4
    send '{"n":8}'
    end_stream
    same "$(uniq out | grep -v '"n":1,')" '{"n":3,"so_far":3}' '{"n":4,"so_far":7,"partial":true}' '{"n":12,"so_far":15}'
    same "$status $(wc -l <err)" '1 1'
}

@test "with --refresh, standard output gets one header, and --replace a whole file each time" {
    start_stream --refresh 20ms -g k=. --format csv
    send 7
    eventually has_lines out 4
    end_stream
    same "$(uniq out)" k,count,mark 7,1,partial 7,1,
    for format in csv prometheus table; do
        start_stream --refresh 20ms -g k=. --format "$format" --replace "$format"
        send 7
        eventually grep -qs 7 "$format"
        send 8
        eventually grep -q 8 "$format"
        same "$(grep -c 7 "$format")" 1
        end_stream
    done
    same "$(<csv)" k,count,mark 7,1, 8,1,
    same "$(grep -v '^#' prometheus)" 'count{k="7"} 1' 'count{k="8"} 1'
    same "$(wc -l <table)" 3
}

@test "a view with --sort and --limit has the rows that a flush would have" {
    job=(-g id -o 'avg(v), rank=sum(v) % 101, max(v)' --sort '-rank,max_v' --limit 3)
    seq 2000 | jq -c '{id: (. % 700), v: (. * 7919 % 1009)}' >in
    aggr "${job[@]}" in | jq -c '. + {partial: true}' >wanted
    start_stream "${job[@]}" --refresh 20ms
    cat in >&"$STREAM_FD"
    eventually eval 'tail -n 3 out | cmp -s - wanted'
    end_stream
}

@test "prometheus: a histogram has cumulative buckets, a sum and a count, after --map too" {
    try aggr -o 'h=histogram(., [1, 2.5])' --map 'ms=h' --format prometheus < <(lines 1 2 2.5 7)
    gives 0 '# HELP ms histogram(., [1, 2.5])' '# TYPE ms histogram' 'ms_bucket{le="1"} 1' 'ms_bucket{le="2.5"} 3' \
        'ms_bucket{le="+Inf"} 4' 'ms_sum 12.5' 'ms_count 4'
    refuses 'under the name ms_count' -o 'ms=histogram(., [1]), ms_count=count()' --format prometheus
    refuses 'under the name le' -g le -o 'histogram(ms, [1])' --format prometheus
}

@test "SIGUSR1 does not spend the one line that a Prometheus series has" {
    start_stream --format prometheus -o 'n=count()'
    send 1 oops
    eventually has_lines err 1
    kill -USR1 "$STREAM_PID"
    eventually has_lines err 2
    send 2
    end_stream
    same "$(grep -v '^#' out)" 'n 2'
    says 'SIGUSR1 flushes nothing here'
}
