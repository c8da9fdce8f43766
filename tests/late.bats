#!/usr/bin/env bats
# bats file_tags=address
# --on-late: which way is the default, revised rows, and records that come too late for them.

load helpers
load support/timed

JOB=(-t t --lateness 0 -o "from=time(window.start) - $TEN, avg(s)")

@test "the last row of each window and key is the one that --lateness end gives" {
    window_revise
}

# late_way ARGUMENT...: the mark that a late record gets in this job.
late_way() {
    at 0 60 1 | aggr -t t -w 1m --lateness 0 -q "$@" | grep -Eo '"(late|revised)":true' | cut -d '"' -f 2
}

@test "rows that can be added up, or that pass records on, get a late row, and others are revised" {
    same "$(
        late_way -g k -o 'window.end, count(s), count_if(s), sum(s), min(s), max(s), first(s), last(s)' --sort k
        late_way --map n=count
        late_way -o 'avg(s), collect()'
        late_way -o 'avg(s)' -c 5
        late_way -o 'avg(s)' --batch k
        late_way -o 'avg(s)' --on-late add
    )" late late late late late late
    same "$(
        late_way -o 'avg(s)'
        late_way -o 'sum(s) / count()'
        late_way --having 'count > 0'
        late_way --limit 1
        late_way --map 'n=count * 2'
        late_way --on-late revise
    )" revised revised revised revised revised revised
    refuses 'no one row to revise' -t t -w 1m -c 5 --on-late revise
    refuses 'a field named "revised"' -t t -w 1m -o 'revised=avg(s)'
    refuses 'give add or revise' -t t -w 1m --on-late drop
    refuses '--on-late: needs --time' -w 1m --on-late add
}

@test "a revised row is whole, comes with the next window, and the note says so" {
    try aggr "${JOB[@]}" -w 1m -g k <<<"$(at 0 2:b 60 4 8 120)"
    gives 0 '{"k":"a","from":0,"avg_s":0}' '{"k":"b","from":0,"avg_s":2}' '{"k":"a","from":0,"avg_s":4,"revised":true}' \
        '{"k":"a","from":60,"avg_s":60}' '{"k":"a","from":120,"avg_s":120}'
    says 'stdin:4: .*marked revised; it needed --lateness 1s'
}

@test "--limit chooses among all the groups of a revised window" {
    try aggr -t t -w 1m --lateness 0 -g k --sort -count --limit 1 --map k,count <<<"$(at 0 1 2 60 3:b)"
    gives 0 '{"k":"a","count":3}' '{"k":"a","count":3,"revised":true}' '{"k":"a","count":1}'
}

@test "a late record unites closed sessions, or one that is closed with one that is open" {
    try aggr "${JOB[@]}" --gap 10s <<<"$(at 0 20 40 10)"
    gives 0 '{"from":0,"avg_s":0}' '{"from":20,"avg_s":20}' '{"from":0,"avg_s":10,"revised":true}' \
        '{"from":40,"avg_s":40}'
    try aggr "${JOB[@]}" --gap 10s <<<"$(at 0 20 10 30)"
    gives 0 '{"from":0,"avg_s":0}' '{"from":0,"avg_s":15,"revised":true}'
}

@test "a window is kept for 60 of its kind, an hour at most and one at least" {
    for each in 1s:61 10m:4200 2h:14400; do
        run -0 aggr "${JOB[@]}" -w "${each%:*}" <<<"$(at 0 $((${each#*:} - 1)) 0)"
        run -1 aggr "${JOB[@]}" -w "${each%:*}" <<<"$(at 0 "${each#*:}" 0)"
    done
}

@test "a record that is too late is reported, unless its window was never written" {
    try aggr "${JOB[@]}" -w 1m --dead-letter dead --max-bad any <<<"$(at 0 9000 1 -60 600)"
    gives 1 '{"from":0,"avg_s":0}' '{"from":-60,"avg_s":-60,"revised":true}' \
        '{"from":600,"avg_s":600,"revised":true}' '{"from":9000,"avg_s":9000}'
    says 'stdin:3: this record is left out.*--lateness 2h29m1s, or --on-late add'
    same "$(jq -c '[.kind, .line, (.text | fromjson.s)]' dead)" '["late",3,1]'
    try aggr "${JOB[@]}" -w 1m --strict <<<"$(at 0 9000 1)"
    gives 2 '{"from":0,"avg_s":0}'
}

@test "rows are revised across runs, and after a drain" {
    local job=(-t t -w 1m --state s -o "from=time(window.start) - $TEN, avg(s)")
    at 0 400 | aggr "${job[@]}"
    try aggr "${job[@]}" --drain <<<"$(at 2)"
    gives 0 '{"from":0,"avg_s":1,"revised":true}' '{"from":360,"avg_s":400}'
    try aggr "${job[@]}" <<<"$(at 410)"
    gives 0 '{"from":360,"avg_s":405,"revised":true}'
}

@test "a window that closed in a run with --on-late add is not revised from a part of its records" {
    at 0 60 | aggr "${JOB[@]}" -w 1m --state s --on-late add
    try aggr "${JOB[@]}" -w 1m --state s <<<"$(at 2 120 62)"
    gives 1 '{"from":60,"avg_s":60}' '{"from":60,"avg_s":61,"revised":true}'
    says 'stdin:1: this record is left out'
}
