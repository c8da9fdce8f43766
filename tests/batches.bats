#!/usr/bin/env bats
# bats file_tags=address,portable
# Runs of one value, and their ports.

load helpers

# values VALUE...: numbered records that have these as their v.
values() {
    local i=0 value
    for value; do
        lines "{\"i\":$((++i)),\"v\":$value}"
    done
}

IDS='i=collect_field(i), why=window.reason'

@test "a batch ends when its value changes in meaning" {
    try aggr --batch v -o "$IDS" < <(values 1 1.0 '"1"' false '{"a":1,"b":2}' '{"b":2,"a":1}' 1)
    gives 0 '{"batch":1,"i":[1,2],"why":"batch"}' '{"batch":"1","i":[3],"why":"batch"}' \
        '{"batch":false,"i":[4],"why":"batch"}' '{"batch":{"a":1,"b":2},"i":[5,6],"why":"batch"}' \
        '{"batch":1,"i":[7],"why":"end"}'
}

@test "each group has a batch of its own" {
    try aggr -g 'odd=i % 2' --batch v --batch-field at -o 'i=collect_field(i)' < <(values 5 6 5 7 8)
    gives 0 '{"odd":0,"at":6,"i":[2]}' '{"odd":1,"at":5,"i":[1,3]}' '{"odd":0,"at":7,"i":[4]}' \
        '{"odd":1,"at":8,"i":[5]}'
}

@test "a batch outlasts a flush by count or by timer" {
    try aggr --batch v -c 2 --discard 'newValue > currentValue' -o "$IDS" < <(values 5 5 9 5 4)
    gives 0 '{"batch":5,"i":[1,2],"why":"count"}' '{"batch":5,"i":[4],"why":"batch"}' '{"batch":4,"i":[5],"why":"end"}'
    start_stream --batch v -w 20ms --discard 'newValue > currentValue' -o 'i=collect_field(i)'
    send '{"i":1,"v":5}'
    eventually has_lines out 1
    send '{"i":2,"v":9}' '{"i":3,"v":5}'
    end_stream
    gives 0 '{"batch":5,"i":[1]}' '{"batch":5,"i":[3]}'
}

@test "a batch has a row for each window that it reaches" {
    try aggr --batch v -t '1714557600 + i * 30' -w 1m -o "at=window.start, $IDS" < <(values 1 1 2)
    gives 0 '{"batch":1,"at":"2024-05-01T10:00:00Z","i":[1],"why":"batch"}' \
        '{"batch":1,"at":"2024-05-01T10:01:00Z","i":[2],"why":"batch"}' \
        '{"batch":2,"at":"2024-05-01T10:01:00Z","i":[3],"why":"end"}'
}

@test "--discard needs an open batch, and what it drops counts as filtered" {
    try aggr --batch v --discard true -o "$IDS" --stats < <(values 1 1 2)
    gives 0 '{"batch":1,"i":[1],"why":"end"}'
    says '"records":3,"filtered":2,"bad":0'
}

@test "with --batch-expr, currentValue is its result and newValue is raw" {
    try aggr --batch v --batch-expr 'floor(newValue / 10)' --discard 'newValue == currentValue' \
        -o 'i=collect_field(i)' < <(values 21 29 2 31)
    gives 0 '{"batch":2,"i":[1,2]}' '{"batch":3,"i":[4]}'
}

@test "a signal ends and starts batches, but is not data" {
    try aggr --batch v --signal 'i in [2, 3]' -o "$IDS" < <(values 1 2 3 3)
    gives 0 '{"batch":1,"i":[1],"why":"batch"}' '{"batch":3,"i":[4],"why":"end"}'
}

@test "a null or an unusable value is a bad line that changes nothing" {
    values 1 null '"x"' 1 >in
    try aggr --batch v --discard 'newValue - currentValue > 5' -o "$IDS" --stats in
    gives 1 '{"batch":1,"i":[1,4],"why":"end"}'
    says 'in:2: '
    says 'in:3: .*"x"'
    says '"records":2,"filtered":0,"bad":2,"unusable":0'
}

@test "an aggregate finds values unusable only in the records that reach it" {
    lines '{"v":1,"n":1}' '{"v":99,"n":"x"}' '{"v":1,"tick":true,"n":"x"}' >in
    local job=(--batch v --discard 'v > 9' --signal tick -o 'sum(n)')
    try aggr "${job[@]}" --strict in
    gives 0 '{"batch":1,"sum_n":1}'
    says_nothing

    lines '{"n":"x"}' '{"v":1,"n":"y"}' >>in
    try aggr "${job[@]}" --stats in
    gives 1 '{"batch":1,"sum_n":1}'
    says 'in:5: n: "y"'
    says '"bad":1,"unusable":1'

    try aggr "${job[@]}" --where 'not (n > 5)' --strict in
    gives 2
    says 'in:2: n: "x"'
}

@test "events copy their records, and the end of input copies the last data or signal" {
    try aggr --batch v --discard 'newValue == 9' --signal 'i == 4' --ports all < <(values 1 9 2.50 2.5 9)
    gives 0 '{"i":1,"v":1,"batch":1,"_port":"start"}' '{"i":1,"v":1,"batch":1,"_port":"data"}' \
        '{"i":2,"v":9,"batch":1,"_port":"discarded"}' '{"i":3,"v":2.50,"batch":1,"_port":"end"}' \
        '{"i":3,"v":2.50,"batch":2.5,"_port":"start"}' '{"i":3,"v":2.50,"batch":2.5,"_port":"data"}' \
        '{"i":5,"v":9,"batch":2.5,"_port":"discarded"}' '{"i":4,"v":2.5,"batch":2.5,"_port":"end"}'
}

@test "an event's fields replace the record's" {
    try aggr --batch v --batch-field b --ports data <<<'{"_port":0,"b":0,"v":1}'
    gives 0 '{"v":1,"b":1,"_port":"data"}'
}

@test "errors are bad lines only while their port is not written" {
    values null 1 null >in
    try aggr --batch v --ports start,error=errors in
    gives 0 '{"i":2,"v":1,"batch":1,"_port":"start"}'
    says_nothing
    same "$(jq -c '[.i, .batch, ._port, (._error | type)]' errors)" '[1,null,"error","string"]' '[3,1,"error","string"]'
    try aggr --batch v --ports start in
    gives 1 '{"i":2,"v":1,"batch":1,"_port":"start"}'
    says 'in:3: '
}

@test "open batches end in the order in which they started" {
    try aggr -g 'i % 2' --batch v --ports end --map i < <(values 1 1 2)
    gives 0 '{"i":3}' '{"i":2}' '{"i":3}'
}

@test "events do not wait for more input, in a file either" {
    start_stream --batch v --ports start,data=data
    send '{"v":1}'
    eventually has_lines out 1
    eventually has_lines data 1
    end_stream
    gives 0 '{"v":1,"batch":1,"_port":"start"}'
}
