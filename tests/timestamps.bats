#!/usr/bin/env bats
# Reading timestamps and durations.

load helpers

# starts ARGUMENT...: the second that each time on standard input falls in, in order of time.
starts() {
    aggr -t t -w 1s -o at=window.start "$@"
}

@test "every spelling is read, and every refusal names its cause" {
    timestamp spellings
}

@test "patterns read what strftime writes" {
    timestamp patterns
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

@test "a pattern that cannot give an instant is refused" {
    refuses 'no year' -t t -w 1s --time-format '%b %d %T'
    refuses 'has %Z' -t t -w 1s --time-format '%F %T %Z'
}

@test "a duration without a unit is refused with the units" {
    refuses '"60".* needs a unit: ms, s, m, h, d, w, mo or y' -w 60
}
