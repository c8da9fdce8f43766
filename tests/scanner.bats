#!/usr/bin/env bats
# bats file_tags=address,clang,portable
# The scanner's kernels and learned shapes.

load helpers

@test "every kernel, with and without shapes, agrees with the portable general scanner" {
    try scan_kernels
    says_nothing
    same "$status ${lines[0]}" "0 portable"
}

@test "the scanner agrees with jansson, but for the intended differences" {
    scan_jansson
}

@test "a repeated name wins also once the shapes of both orders are learned" {
    {
        yes '{"a":{"b":1},"c":0}' | head -n 50
        yes '{"c":0,"a":{"x":1}}' | head -n 50
        lines '{"a":{"b":1},"c":0,"a":{"x":1}}' '{"a":{"b":1},"c":0,"a":7}'
    } >in
    try aggr -o 'count(), sum(a.b)' in
    gives 0 '{"count":102,"sum_a_b":50}'
}

@test "a line of a learned shape is still checked in the fields that are not used" {
    {
        yes '{"n":1,"s":"text","x":10}' | head -n 50
        lines '{"n":1,"s":"te\xt","x":10}' '{"n":1,"s":"text","x":010}' '{"n":1,"s":"text","x":1.}' \
            '{"n":1,"s":"text","x":10}}' $'{"n":1,"s":"te\txt","x":10}'
    } >in
    try aggr -o 'sum(n)' --stats in
    gives 1 '{"sum_n":50}'
    says '"bad":5'
}
