#!/usr/bin/env bats
# bats file_tags=address,clang
# Decimal arithmetic. `decimal` is the calculator in tests/unit/decimal.c.

load helpers
load evaluating

# calculate LINE...
calculate() {
    try decimal < <(lines "$@")
}

# repeated CHARACTER N
repeated() {
    head -c "$2" /dev/zero | tr '\0' "$1"
}

@test "every operation agrees with Python's decimal module" {
    python3 "$ROOT/tests/decimal_oracle.py" 1500
}

@test "a number may be spelled more freely than in JSON" {
    calculate 'parse  -5 ' 'parse +007' 'parse .5' 'parse 5.' 'parse -0.0' 'parse 1E+02' 'parse 0e999999999999'
    gives 0 -5 7 0.5 5 0 100 0
}

@test "text that is only partly a number is none" {
    calculate 'parse '{,' ',-,.,-.,1e,1e+,e5,1.2.3,'1 2','- 1',--1,0x10,1\,200,1_000,NaN,Infinity,5%}
    same "$(uniq -c <<<"$output" | tr -d ' ')" 18notanumber
}

@test "exponents end at 9,999, counted from the leading digit" {
    calculate 'parse '{9.9e9999,10e9999,0.1e10000,1e-9999,0.9e-9999,1e999999999999,1e-99999999999999999999999} \
        "parse 9.$(repeated 9 40)e9999"
    gives 0 9.9e9999 'out of range' 1e9999 1e-9999 'out of range'{,,,}
}

@test "numbers far apart are no more work than others" {
    calculate 'add 1e9999 1e-9999' 'subtract 1e9999 1e-9999' 'remainder 1e9999 7' 'divide 1e-9999 1e9999' \
        'power 2 1e9999' 'power -1 1e9999' 'power 1.5 9223372036854775807' 'floor -1 -2147483648'
    gives 0 1e9999 1e9999 6 1e-19998 none 1 none -1e29997
}

@test "a numeral of a million digits is read, and its last digit can break a tie" {
    local tie
    tie=1.$(repeated 0 37)5$(repeated 0 1000000)
    calculate "parse $tie" "parse ${tie}1" "parse $(repeated 7 1000000)" "parse 1$(repeated 0 1000000)e-1000000"
    gives 0 1 "1.$(repeated 0 36)1" 'out of range' 1
}

@test "equal numerals have one canonical spelling, however long their exponents" {
    calculate 'canonical '{1e1000000000000000000,10e999999999999999999,0.01e1000000000000000002} \
        'canonical '{-250e-1000000000000000000001,10e99999999999999999999,-0e99999999999999999999}
    gives 0 1e1000000000000000000{,,} -2.5e-999999999999999999999 1e100000000000000000000 0
}

@test "sums are exact, and do not wrap" {
    try aggr -o 'sum(.)' < <(lines 0.1 0.2)
    gives 0 '{"sum":0.3}'
    try aggr -o 'sum(.)' < <(lines 9223372036854775807 9223372036854775807 18446744073709551616 0.01)
    gives 0 '{"sum":36893488147419103230.01}'
}

@test "trailing zeros do not use up the 38 digits of a sum" {
    try aggr -o 'sum(.)' < <(lines 1.000000000000000 "$(repeated 8 38)" 1.000)
    gives 0 "{\"sum\":$(repeated 8 36)90}"
}

@test "a sum past 38 digits is rounded, and written with an exponent" {
    try aggr -o 'sum(.)' < <(lines "$(repeated 9 38)" 6)
    gives 0 '{"sum":1e38}'
}

@test "a quotient has 17 digits, or all those of its whole part" {
    try aggr -o 'third=sum(.) / 3, large=sum(.) * 1e20 / 3, root=sqrt(sum(.)), log=log(sum(.))' <<<2
    gives 0 '{"third":0.66666666666666667,"large":66666666666666666667,"root":1.414213562373095,"log":0.69314718055994531}'
}

@test "the error of a quotient, root or logarithm shows in nothing that is computed from it" {
    evaluates '{"ns":1719835200999999999}' <<'END'
[floor(100 / 3 * 3), ceil(2 / 3 * 3), to_integer(-1 / 3 * 3), round(1 / 6 * 3)] => [100,2,-1,1]
[1 / 3 * 3 - 1, ceil(2 / 3 * 3 - 2), 100 / 3 * 3 % 10, log(1 / 3 * 3)] => [0,0,0,0]
[sqrt(2) * sqrt(2), pow(8, 1 / 3), pow(-2, 2 / 3 * 3), log(1000) / log(10), 1 / (1 / 7)] => [2,2,4,3,7]
[1 / 3 * 3 == 1, 2 / 3 * 3 > 2, 1 / 3 == 0.33333333333333333, [5, 6][1 / 3 * 3]] => [true,false,true,6]
[round(2 / 3, 20), decimal(2 / 3, 20), "{{2 / 3}}"] => [0.66666666666666667,0.66666666666666667000,"0.66666666666666667"]
[floor(ns / 1e9), ns + 1 / 4, 1e20 + 1 / 3 - 1e20] => [1719835200,1719835200999999999.25,0.33333333333333333]
END
}

@test "a quotient keeps its digits through aggregates, keys, states and partial lines" {
    local job=(-g 'k=s / 60 * 3' -o 'a=ceil(sum(s / 60)), b=ceil(avg(s / 60) * 3), c=ceil(max(s / 60) * 3),
        d=ceil(median(s / 60) * 3), e=ceil(first(s / 60) * 3), f=ceil(min_by(s / 60, s) * 3), g=sum(s / 90)')
    local row='{"k":2,"a":2,"b":2,"c":2,"d":2,"e":2,"f":2,"g":1.3333333333333333}'
    lines '{"s":40}' >one
    try aggr "${job[@]}" one one one
    gives 0 "$row"
    cat one one | aggr --state saved "${job[@]}" >/dev/null
    try aggr --state saved "${job[@]}" <one
    gives 0 "$row"
    aggr --partial "${job[@]}" one >part
    try aggr --merge "${job[@]}" part part part
    gives 0 "$row"
}

@test "a number out of range is reported, and the others are summed" {
    try aggr -o 'count(), sum(.)' < <(lines 1 1e999999999999 2)
    gives 1 '{"count":3,"sum":3}'
    says 'stdin:2: .*9,999'
}

@test "what is no number gets the advice that fits it" {
    try aggr -o 'sum(.)' < <(lines '[1,2]' '"1,200"' '"none"')
    gives 1 '{"sum":0}'
    says 'stdin:1: .*--each'
    says 'stdin:2: .*replace_all'
    says 'stdin:3: .*to_number'
}
