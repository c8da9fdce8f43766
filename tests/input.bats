#!/usr/bin/env bats
# bats file_tags=address,clang,portable,thread
# The forms that input takes, and what a bad line costs.

load helpers

# sum_of FORMAT [ARGUMENT]...: sums n over the bytes that printf makes, and checks that reading them singly is the same.
sum_of() {
    # shellcheck disable=SC2059 # the format is the input
    printf -- "$1" >in
    rm -f dead
    AGGR_BLOCK_SIZE=1 try aggr -o 'n=sum(n)' "${@:2}" <in
    local by_bytes="$output $status ${stderr-}"
    try aggr -o 'n=sum(n)' --dead-letter dead "${@:2}" <in
    same "$by_bytes" "$output $status $stderr"
}

# reads FORMAT SUM
reads() {
    sum_of "$1"
    gives 0 "{\"n\":$2}" && says_nothing
}

# loses FORMAT SUM LINE:TEXT...: the dead letter holds just these, with | for a line end in the text.
loses() {
    sum_of "$1"
    gives 1 "{\"n\":$2}" && same "$(jq -r '"\(.line):\(.text | gsub("\n"; "|"))"' dead)" "${@:3}"
}

@test "line ends, blank lines and spaces" {
    reads '{"n":1}\r\n{"n":2}\r\n{"n":4}\r\n' 7
    reads '{"n":1}\r{"n":2}\r{"n":4}\r' 7
    reads '\n\n{"n":1}\n \t\n\r\n  {"n":2}\t\n{ "n" : 4 }' 7
    reads '' 0
    reads ' \n\n' 0
}

@test "byte order marks and record separators" {
    reads '\xef\xbb\xbf{"n":1}\n\xef\xbb\xbf{"n":2}\xef\xbb\xbf{"n":4}\n' 7
    reads '\xef\xbb\xbf[{"n":1},\xef\xbb\xbf{"n":2}]' 3
    reads '\xef\xbb\xbf' 0
    reads '\x1e{"n":1}\n\x1e{\n  "n": 2\n}\n\x1e{"n":4}\x1e{"n":8}' 15
}

@test "values back to back, and over many lines" {
    reads '{"n":1}{"n":2} {"n":4}\n{"n":8}\n' 15
    reads '{\n  "n": 1,\n  "l": [\n    {"n": 100}\n  ]\n}\n{"n":2}\n' 3
    reads '{"n":1}\n{\n"l":[\n{"n":100}\n],\n"n":\n2\n}{\n\t"n": 4\n}' 7
    try aggr -o 'count(), sum(.)' < <(seq -s ' ' 100)
    gives 0 '{"count":100,"sum":5050}'
}

@test "a top-level array of objects, in any layout" {
    reads '[{"n":1},{"n":2}]' 3
    reads '[\n{"n":1},\n{"n":2}\n]\n' 3
    reads '\n [ \r\n {"n":1}\n, {\n  "n": 2\n}]' 3
    reads '{"n":1}\n[]\n[ ]\n[{"n":2}]\n[{"n":4}][{"n":8}]\n{"n":16}\n' 31
    try aggr -o 'all=collect()' <<<'[{"a":1},2,[{"b":3}],null]'
    gives 0 '{"all":[{"a":1},2,[{"b":3}],null]}'
}

@test "any other value is a record too" {
    try aggr -o 'all=collect()' < <(lines 1 '"a" true' '[1,{"a":2}]' '[[]]' null)
    gives 0 '{"all":[1,"a",true,[1,{"a":2}],[[]],null]}'
    try aggr -o 'sum(.[0])' < <(printf '[1,"a"]\n[\n  2\n]')
    gives 0 '{"sum_0":3}'
}

@test "a record that is no object is bad where the job reads a named field" {
    loses '5\n{"n":1}\n"n"\n[1]\nnull\n' 1 1:5 '3:"n"' '4:[1]' 5:null
    says '^aggr: stdin:1: .*no object'
}

@test "a torn line never swallows the next, wherever it is torn" {
    local whole='{"a":[1,{"b":"c\\\\\\"é"}],"t":true,"o":{"x":-1.5e3},"n":100}' size
    for ((size = 1; size < ${#whole}; size++)); do
        lines "${whole:0:size}" '{"n":1}'
    done >in
    try aggr --stats -q -o 'count(), sum(n)' in
    gives 1 "{\"count\":$((size - 1)),\"sum_n\":$((size - 1))}"
    says "\"bad\":$((size - 1)),"
}

@test "torn lines in a row, at the end, and between other separators" {
    loses '{"a":[\n{"a":[\n{"n":1}\n{"a":\n{"n":2}\n' 3 '1:{"a":[' '2:{"a":[' '4:{"a":'
    loses '{"n":1}\r\n{"n":"x\r\n\r\n{"n":2}\r\n{"n":12' 3 '2:{"n":"x' '5:{"n":12'
    loses '  {"n":1,\n  {"n":2}\n' 2 '1:{"n":1,'
    loses '{"n":1}\r{"n":\r{"n":2}\r' 3 '1:{"n":'
    sum_of '\x1e{"n":"x\x1e{"n":2}\n'
    gives 1 '{"n":2}'
}

@test "the syntax of unused fields is checked" {
    loses '{"n":1}\n{"n":9,"x":01}\n{"n":9,"x":"\\q"}\n{"n":9,"x":[1}}\n{"n":9,"x":tru}\n' 1 \
        '2:{"n":9,"x":01}' '3:{"n":9,"x":"\q"}' '4:{"n":9,"x":[1}}' '5:{"n":9,"x":tru}'
}

@test "a broken pretty-printed record is one bad record" {
    loses '{\n  "x": oops,\n  "o": {"n": 9}\n}\n{\n  "n": 1\n}\n' 1 '1:{|  "x": oops,|  "o": {"n": 9}|}'
    says '^aggr: stdin:1: .*mend line 2:'
    loses '{\n  "l": [\n    {"n": 9}\n{\n  "n": 1\n}\n' 1 '1:{|  "l": [|    {"n": 9}'
    loses 'oops\n  {"n":1}\n' 1 1:oops
}

@test "a value followed by junk is bad" {
    loses '{"n":9},"c":2}\n{"n":9}}\n{"n":9} x\n{"n":9},\n{"n":1}\n' 1 \
        '1:{"n":9},"c":2}' '2:{"n":9}}' '3:{"n":9} x' '4:{"n":9},'
    try aggr -o 'sum(.)' < <(lines '404 not found' 1 2024-05-01 '7 8 x' 12abc 1,5 2)
    gives 1 '{"sum":3}'
}

@test "a break in an array is reported, and the elements before it stay counted" {
    loses '[{"n":1},{"n":2},{"n":' 3 '1:{"n":'
    loses '[\n{"n":1},\n{"n":2}\n' 3 3:
    says 'ends inside the array'
    loses '[{"n":1},{"n":oops},{"n":9}]\n{"n":2}\n' 3 '1:{"n":oops},{"n":9}]'
    loses '[{"n":1},]' 1 1:
    says 'trailing comma'
}

@test "an array over many lines is read on after each break" {
    loses '[\n  {\n    "n": oops\n  },\n  {\n    "n": 1\n  }\n]\n' 1 '2:{|    "n": oops|  }'
    loses '[{"n":1}\n{"n":2},\n{"n":4}\n{"n":8},\n{"n":16}]\n' 31 2: 4:
    loses '[{"n":1},\n{"n":\n{"n":2},\n{"n":4}\n' 7 '2:{"n":' 4:
}

@test "a torn array costs the lines after it nothing" {
    loses '[{"n":\n{"n":1}\n{"n":2}\n[{"n":4}]\n' 7 '1:{"n":'
    loses '[{"n":1}\n{"n":2}\n{"n":4}\n' 7 2:
}

@test "a file ends its last record, and has its own line numbers" {
    printf '{"n":1}\n{"n":' >a
    printf '9}\n{"n":2}' >b
    try aggr -o 'sum(n)' a - b <<<'{"n":4}'
    gives 1 '{"sum_n":7}'
    says '^aggr: a:2: '
    says '^aggr: b:1: '
}

@test "the last of a repeated key wins, and keys match by meaning" {
    reads '{"n":9,"n":1}\n{"n":9,"\\u006e":2}\n{"n":4,"n\\u0000":9}\n' 7
    try aggr -g k < <(lines '{"k":"a\u0000b"}' '{"k":"a\u0000c"}')
    gives 0 '{"k":"a\u0000b","count":1}' '{"k":"a\u0000c","count":1}'
}

@test "NaN and Infinity are read, unusable as numbers, and written as null" {
    lines '{"v":NaN}' '{"v":Infinity}' '{"v":[-Infinity]}' >in
    try aggr -o 'v=collect_field(v)' in
    gives 0 '{"v":[null,null,[null]]}'
    try aggr -o 'count(), sum(v)' in
    gives 1 '{"count":3,"sum_v":0}'
    says '^aggr: in:2: v: Infinity '
}

@test "broken text matters only in a field that is used" {
    reads '{"n":1,"s":"caf\xe9","\xff":0}\n{"n":2,"s":"\\ud800 \xed\xa0\x80"}\n' 3
    printf '{"s":"caf\xe9"}\n{"s":"\\ud83d!"}\n' >in
    try aggr -g s in
    gives 1 '{"s":"caf�","count":1}' '{"s":"�!","count":1}'
    says '^aggr: in:1: .*UTF-8'
    says '^aggr: in:2: '
}

@test "input that is not UTF-8 text gets one message, with a command that mends it" {
    local converter command
    for converter in 'iconv -t UTF-'{16,16LE,16BE,32}; do
        lines '{"n":1}' '{"n":2}' | $converter >in
        AGGR_BLOCK_SIZE=1 try aggr -q <in
        gives 2
        [[ $stderr != *$'\n'* ]]
        command=$(cut -d '`' -f 2 <<<"$stderr")
        same "$($command <in | aggr)" '{"count":2}'
    done
}

@test "files as people save them get a message that names the cause" {
    local cause line
    while IFS='|' read -r cause line; do
        printf '{"n":1}\n%b\n{"n":2}\n' "$line" | aggr -o 'n=sum(n)' >out 2>&1 || true
        [[ $(<out) == 'aggr: stdin:2: '*"$cause"*$'\n{"n":3}' ]] || same "$(<out)" "$cause"
    done <<'END'
no comments|// exported today
no comments|{"n":9} # checked
code fence|```json
trailing comma|{"n":9,}
trailing comma|{"n":9,"l":[1,]}
comma follows a value|{"n":9},
straight double quotes|{'n':9}
straight double quotes|{“n”:9}
name in double quotes|{n:9}
true, false and null|{"n":None}
true, false and null|{"paid":True}
no-break|{"n":\xc2\xa09}
cannot hold a comma|{"n":19,90}
leading zero|{"n":007}
starts with a digit|{"n":.5}
plain hyphen|{"n":−9}
backslash|{"path":"C:\\Users"}
control character|{"s":"a\tb"}
colour codes|\033[1m{"n":9}
NUL byte|\0\0\0{"n":9}
gzip data|\x1f\x8b\x08
plain text|id,total
before the record|2024-05-01 stdout {"n":9}
other text follows|{"n":9};
cut short|{"n":9,
END
}

# wrap_cases KIND LEAD: a file for each such conformance case, with it as the field v of a record after the lead.
wrap_cases() {
    local cases=$ROOT/../shared/data/jsontestsuite/test_parsing
    [[ -d $cases ]] || skip "JSONTestSuite is not in ../shared/data"
    python3 - "$cases" "$1" "$2" <<'END'
import pathlib, sys
for case in pathlib.Path(sys.argv[1]).glob(sys.argv[2] + "_*.json"):
    start = f'{sys.argv[3]}{{"case":"{case.name}","v":'
    pathlib.Path(case.name).write_bytes(start.encode() + case.read_bytes() + b"}\n")
END
}

# The framer takes a file's first line, and the scanner those after it.
LEADS=('' $'{"case":null,"v":0}\n')

@test "conformance: what must parse does, and means what it means to jq" {
    local lead
    for lead in "${LEADS[@]}"; do
        wrap_cases y "$lead"
        try aggr --where case -o 'cases=collect_field(case)' y_*
        same "$(jq -r '.cases[]' <<<"$output")" y_*
        says_nothing
        try aggr --where case -g case -o 'v=first(v)' y_*
        same "$(jq -cS . <<<"$output")" "$(jq -cS 'select(.case)' y_*)"
        says_nothing
    done
}

@test "conformance: what must not parse is bad, but for NaN and Infinity" {
    local lead field
    for lead in "${LEADS[@]}"; do
        wrap_cases n "$lead"
        for field in case v; do
            rm -f dead
            try aggr --where case -g case -o "last($field)" --dead-letter dead n_*
            same "$(jq -r .case <<<"$output" | LC_ALL=C sort)" n_number_{NaN,infinity,minus_infinity}.json
            same "$({ jq -r .case <<<"$output" && jq -r .file dead; } | uniq | sort)" "$(lines n_* | sort)"
        done
    done
}

@test "conformance: what is left open is counted or reported, and written as valid JSON" {
    local lead field
    for lead in "${LEADS[@]}"; do
        wrap_cases i "$lead"
        for field in case v; do
            rm -f dead
            aggr -q --max-bad any --where case -g case -o "last($field)" --dead-letter dead i_* >out
            python3 -c 'import json; [json.dumps(json.loads(row), ensure_ascii=False).encode() for row in open("out", "rb")]'
            same "$({ cut -d '"' -f 4 out && jq -r 'select(.kind == "input").file' dead; } | sort)" "$(lines i_* | sort)"
        done
    done
}
