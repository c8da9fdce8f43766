#!/usr/bin/env bats
# bats file_tags=address,clang
# Zones, and where aligned windows fall in them.

load helpers

# bounds TIME ARGUMENT...: the windows that hold one record.
bounds() {
    aggr -t t -o 'from=window.start, to=window.end' "${@:2}" <<<"{\"t\":\"$1\"}"
}

# agrees_with_date ZONE YEAR: of a record every half hour for a year, each day and month has the count that GNU date
# gives it, and starts at the first of them.
agrees_with_date() {
    local first unit
    first=$(TZ=$1 date -d "$2-01-01" +%s)
    seq "$first" 1800 $((first + 365 * 86400)) >seconds
    sed 's/^/@/' seconds | TZ=$1 date -f - -Iseconds >readings
    for unit in 1d:10 1mo:7; do
        diff <(uniq -c -w "${unit#*:}" readings | awk '{ printf "{\"at\":\"%s\",\"n\":%d}\n", $2, $1 }') \
            <(aggr -t . -w "${unit%:*}" --tz "$1" -o 'at=window.start, n=count()' seconds) || return
    done
}

@test "cached offsets agree with the C library" {
    calendar zones
}

@test "children get the TZ that aggr found" {
    calendar environment
}

@test "windows start where a watched clock says" {
    calendar starts
}

@test "starts, ends and panes keep their promises around changes of the clock" {
    calendar promises
}

@test "sliding windows end by the calendar" {
    calendar ends
}

@test "days and months agree with GNU date in zones with odd rules" {
    agrees_with_date Australia/Lord_Howe 2024
    agrees_with_date Asia/Kathmandu 2024
    agrees_with_date America/Sao_Paulo 2018
    agrees_with_date America/Havana 2020
    agrees_with_date Pacific/Apia 2011
}

@test "an hour that happens twice is two windows" {
    try bounds 2024-10-27T00:30Z -w 1h --tz Europe/Berlin
    gives 0 '{"from":"2024-10-27T02:00:00+02:00","to":"2024-10-27T02:00:00+01:00"}'
    try bounds 2024-10-27T01:30Z -w 1h --tz Europe/Berlin
    gives 0 '{"from":"2024-10-27T02:00:00+01:00","to":"2024-10-27T03:00:00+01:00"}'
}

@test "weeks start on Monday, however they are written, and quarters in January" {
    for week in 1w 7d; do
        try bounds 2024-05-05T23:59Z -w $week
        gives 0 '{"from":"2024-04-29T00:00:00Z","to":"2024-05-06T00:00:00Z"}'
    done
    try bounds 1969-05-05 -w 3mo
    gives 0 '{"from":"1969-04-01T00:00:00Z","to":"1969-07-01T00:00:00Z"}'
}

@test "the first and the last year have windows" {
    try bounds 0001-01-01 -w 1y
    gives 0 '{"from":"0001-01-01T00:00:00Z","to":"0002-01-01T00:00:00Z"}'
    try bounds 9999-12-31 -w 1d --tz Europe/Berlin
    gives 0 '{"from":"9999-12-31T00:00:00+01:00","to":"10000-01-01T00:00:00+01:00"}'
}

@test "only the name of a zone file is a zone" {
    for zone in Europe/Berln Europe UTC+2 zone.tab localtime right/UTC Europe/../Japan /usr/share/zoneinfo/Japan; do
        refuses 'unknown time zone' -t t -w 1d --tz $zone
    done
}

@test "zones come from TZDIR, and UTC needs none" {
    cp "${TZDIR:-/usr/share/zoneinfo}/Asia/Tokyo" Office
    lines 'not a zone' >Notes
    export TZDIR=.
    try bounds 2024-05-01 -w 1d --tz Office
    gives 0 '{"from":"2024-05-01T00:00:00+09:00","to":"2024-05-02T00:00:00+09:00"}'
    try bounds 2024-05-01 -w 1d --tz UTC
    gives 0 '{"from":"2024-05-01T00:00:00Z","to":"2024-05-02T00:00:00Z"}'
    refuses 'unknown time zone' -t t -w 1d --tz Notes
    refuses 'unknown time zone' -t t -w 1d --tz Asia/Tokyo
}

@test "a slide that does not fit the window is refused" {
    refuses 'longer than the window' -t t -w 1m --slide 61s
    refuses '28 to 31 days' -t t -w 30d --slide 1mo
    refuses '1,000,000 windows' -t t -w 1d --slide 1ms
}

@test "--offset moves the bounds on the local clock" {
    try bounds 2024-03-31T05:00+02:00 -w 1d --offset 6h --tz Europe/Berlin
    gives 0 '{"from":"2024-03-30T06:00:00+01:00","to":"2024-03-31T06:00:00+02:00"}'
    try bounds 2024-03-14T23:59 -w 1mo --offset 14d
    gives 0 '{"from":"2024-02-15T00:00:00Z","to":"2024-03-15T00:00:00Z"}'
    try bounds 2024-03-01 -w 1y --offset 3mo
    gives 0 '{"from":"2023-04-01T00:00:00Z","to":"2024-04-01T00:00:00Z"}'
    try bounds 2024-03-01 -w 2mo --slide 1mo --offset 27d
    gives 0 '{"from":"2024-01-28T00:00:00Z","to":"2024-03-28T00:00:00Z"}' \
        '{"from":"2024-02-28T00:00:00Z","to":"2024-04-28T00:00:00Z"}'
    refuses '--offset: must be shorter' -t t -w 1h --offset 1h
    refuses '--offset: not every month' -t t -w 1mo --offset 28d
    refuses '--offset: months can only' -t t -w 90d --offset 1mo
    refuses '--offset' -t t --gap 1h --offset 1m
}
