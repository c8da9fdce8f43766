#!/usr/bin/env bats
# bats file_tags=address,clang,portable
# Reading timestamps and durations.

load helpers

# starts ARGUMENT...: the second that each time on standard input falls in, in order of time.
starts() {
    aggr -t t -w 1s -o at=window.start "$@"
}

@test "every spelling is read, and every refusal names its cause" {
    timestamp spellings
}

@test "patterns read what the C library writes, and write what it does" {
    timestamp patterns
    timestamp writing
}

@test "date arithmetic agrees with the C library" {
    timestamp dates
}

@test "the fast paths agree with the general readers, on damaged text too" {
    timestamp fast-paths
}

@test "durations are read and written" {
    timestamp durations
}

@test "what GNU date writes is read as the same instant" {
    for format in -Iseconds -Ins -R --rfc-3339=ns +%s +%s%3N +%s.%N '+%d/%b/%Y:%T %z' '+%F %T %z %Z'; do
        echo "{\"t\":\"$(LC_ALL=C TZ=America/St_Johns date -d @1714557600.25 "$format")\"}"
    done >in
    try aggr -t t -w 1s -o 'at=window.start, count()' in
    gives 0 '{"at":"2024-05-01T10:00:00Z","count":9}'
}

@test "a time without a zone is in --tz, whatever TZ says, and a repeated one is the first" {
    TZ=Asia/Tokyo try starts --tz Europe/Berlin <<<'{"t":"2024-10-27 02:30"}'
    gives 0 '{"at":"2024-10-27T02:30:00+02:00"}'
}

@test "a local time that the clock skips is a bad line" {
    try starts --tz Europe/Berlin <<<'{"t":"2024-03-31 02:30"}'
    gives 1
    says 'stdin:1: .*clock skips it'
}

@test "a day that was skipped whole is a bad line, but one that lacks its midnight is not" {
    try starts --tz Pacific/Apia <<<'{"t":"2011-12-30"} {"t":"2010-09-26"}'
    gives 1 '{"at":"2010-09-26T01:00:00-10:00"}'
}

@test "an ambiguous time points to --time-format, which then reads it" {
    lines '{"t":20240501}' >in
    try starts in
    gives 1
    says 'in:1: .*ambiguous.*--time-format'
    try starts --time-format %Y%m%d in
    gives 0 '{"at":"2024-05-01T00:00:00Z"}'
}

@test "letters that --tz uses give its offset, also in the hour that comes twice" {
    lines '{"t":"2024-10-27 01:30 IST"}' '{"t":"2024-10-27 01:30 GMT"}' '{"t":"2024-12-01 12:00 IST"}' >in
    try starts --tz Europe/Dublin in
    gives 1 '{"at":"2024-10-27T01:30:00+01:00"}' '{"at":"2024-10-27T01:30:00Z"}'
    says '^aggr: in:3: .*abbreviation.*--tz'
    try starts --tz America/Chicago <<<'{"t":"2024-11-03 01:30 CST"} {"t":"2024-11-03 01:30 CDT"}'
    gives 0 '{"at":"2024-11-03T01:30:00-05:00"}' '{"at":"2024-11-03T01:30:00-06:00"}'
}

@test "letters that are read without --tz have that offset in every zone" {
    local zone month
    while read -r zone; do
        for month in 01 07; do
            TZ=$zone date -d "2024-$month-15T12:00:00Z" '+{"t":"%F %T %Z"}'
        done
    done < <(awk '!/^#/ { print $3 }' "${TZDIR:-/usr/share/zoneinfo}/zone1970.tab") | sort -u >in
    try starts -q --max-bad any in
    gives 0 '{"at":"2024-01-15T12:00:00Z"}' '{"at":"2024-07-15T12:00:00Z"}'
}

@test "a zone whose file is damaged is refused, and not taken for UTC" {
    local zone=${TZDIR:-/usr/share/zoneinfo}/Europe/Paris size
    for size in 0 4 50 $(($(wc -c <"$zone") - 1)); do
        head -c "$size" "$zone" >Paris
        TZDIR=$PWD refuses 'time zone "Paris" is damaged' -t t -w 1d --tz Paris
    done
    cp "$zone" Paris
    TZDIR=$PWD try starts --tz Paris <<<'{"t":1714557600}'
    gives 0 '{"at":"2024-05-01T12:00:00+02:00"}'
}

@test "a pattern that cannot give an instant is refused" {
    refuses 'no year' -t t -w 1s --time-format '%b %d %T'
    refuses 'has %Z' -t t -w 1s --time-format '%F %T %Z'
}

@test "a duration without a unit is refused with the units" {
    refuses '"60".* needs a unit: ms, s, m, h, d, w, mo or y' -w 60
}

@test "MongoDB's dates are read, and their numbers are always milliseconds" {
    # shellcheck disable=SC2016
    lines '{"t":{"$date":{"$numberLong":"-1000"}}}' '{"t":{"$date":0}}' '{"t":{ "$date": "2024-05-01T10:00:00Z" }}' \
        '{"t":{"$numberLong":"1714557601"}}' '{"t":{"$date":"soon"}}' '{"t":{"$date":0,"other":1}}' >in
    try starts in
    gives 1 '{"at":"'{1969-12-31T23:59:59,1970-01-01T00:00:00,2024-05-01T10:00:0{0,1}}'Z"}'
    same "$(cut -d : -f 3 <<<"${stderr?}" | xargs)" '5 6'
}
