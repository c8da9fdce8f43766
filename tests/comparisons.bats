#!/usr/bin/env bats
# bats file_tags=address
# What operators make of values that are not what they seem: times, durations, amounts, addresses, bytes and nulls.
# shellcheck disable=SC2016

load helpers
load evaluating

# unusable: for each line `RECORD => EXPR => REGEX`, the expression meets one unusable value, and its message matches.
unusable() {
    local line rest
    while IFS= read -r line; do
        rest=${line#* => }
        try aggr --stats -o "first(${rest%% => *})" <<<"${line%% => *}"
        same "status ${status?}" 'status 1' && says "^aggr: stdin:1: .*${rest#* => }" && says '"unusable":1,' && continue
        lines "in the case: $line"
        return 1
    done
}

@test "beside a timestamp, the other side is read as one" {
    evaluates '{"t":"2024-07-01T01:00:00+02:00","ms":1719835200000,"mongo":{"$date":1719835200000},"month":"2024-06","empty":"","nothing":null}' <<'END'
[t >= "2024-07", t >= "2024-06", t < "2024-06-30T23", t < "2024-06-30 23:01", t >= "2024"] => [false,true,false,true,true]
[ms >= "2024-07-01", ms < "2024-07-01T12:00:01Z", t < ms, time(t) < "2024-07"] => [true,true,true,true]
[mongo > t, mongo <= ms, mongo == "2024-07-01T14:00:00+02:00", mongo == {"$date": "2024-07-01T12:00:00Z"}] => [true,true,true,true]
[month < "2024-07", month >= "2024-06", month < t, substring(t, 0, 7) >= "2024-07"] => [true,true,true,true]
[mongo - t, t - "2024-06-30T22:59:58.5Z", ms - t, now() - t > 1d] => [46800,1.5,46800,true]
[ms > now() - 1h, ms < now(), time(t) - ms, ms - time(t) > 1h, ms > time(t) * 1000] => [false,true,-46800,true,true]
[empty < t, nothing < t, t - nothing, empty - t, time(empty)] => [false,false,null,null,null]
END
    says_nothing
    try aggr -t t -w 1d --time-format %d.%m.%Y --where 't >= "2024-07"' -o 'at=window.start' < <(printf '{"t":"%s.2024"}\n' 30.06 01.07)
    gives 0 '{"at":"2024-07-01T00:00:00Z"}'
}

@test "a date with its year last, or none, is ordered by --time-format, and never as text" {
    local date
    for date in 02/01/2024 '2/1/2024 10:00' 02.01.2024 02-01-1999 'July 1, 2024' 'Jul  1 12:00:00' 'Mon Jul  1 12:00:00 UTC 2024'; do
        try aggr -o 'max(.)' <<<"\"$date\""
        gives 1 '{"max":null}'
        says 'time\(\.\) reads it, given -t and a --time-format'
    done
    try aggr -o 'max(.)' <<<'"1.2.2024" "02/01/20245" "10/20/3000" "11/11/20"'
    gives 0 '{"max":"11/11/20"}'
    try aggr -o 'max(.)' <<<'"May 5 sale" "Jul  1 12:00:00 host app: up" "March 12"'
    gives 0 '{"max":"May 5 sale"}'
    try aggr -o 'max(.)' <<<'"Mon Jul 01 2024 12:00:00 GMT+0200" "Fri Jul 05 2024"'
    gives 0 '{"max":"Fri Jul 05 2024"}'
    try aggr -t t --time-format %d/%m/%Y -w 1y --where 't >= "03/12/2023"' -o 'last=max_by(t, time(t))' --map last \
        <<<'{"t":"01/02/2024"} {"t":"02/01/2024"} {"t":"04/11/2023"}'
    gives 0 '{"last":"01/02/2024"}'
}

@test "durations are ordered as durations" {
    evaluates '{"a":"900ms","b":"1.2s","iso":"PT1M30S","zero":0}' <<'END'
[a < b, b < iso, iso <= "1m30s", "85µs" < a, a > 100ms, b >= 1m, a > zero] => [true,true,true,true,true,false,true]
[iso == 90s, a != 0.9s, b == 1s, b != 1s, zero == 0s, iso == 90, iso == "90s"] => [true,false,false,true,true,false,false]
END
    try aggr -o 'lo=min(.), hi=max(.), top=max_by(., ., 2)' < <(lines '"900ms"' '"1m"' '"1.2s"' '"PT60S"' '"85µs"')
    gives 0 '{"lo":"85µs","hi":"1m","top":["1m","PT60S"]}'
    try aggr -g d=. --sort d --map d < <(lines '"fast"' '"1.2s"' '"900ms"' 5 '"2024-05-01"')
    gives 0 '{"d":'{5,'"2024-05-01"','"900ms"','"1.2s"','"fast"'}'}'
}

@test "a mismatch is unusable, with a remedy that fits it" {
    unusable <<'END'
{"t":"yesterday"} => t >= "2024-07" => t: "yesterday" is not a timestamp
{"t":"2024-07-01"} => t > 5 => 5 is no time since 1970.*time\(\)
{"t":"2024-07-01"} => t - 1h => time\(\)
{"t":"2024-07-01"} => t + 1h => time\(t\)
{"d":"1.2s"} => d > 100 => seconds\(d\)
{"d":"1.2s"} => d * 2 => seconds\(d\)
{"d":"n/a"} => d > "100ms" => d: "n/a" is not a duration
{"p":"$1,200.00"} => p > "95" => replace_all\(replace_all\(p, "\$", ""\), ",", ""\) reads it as 1200.00
{"p":"1.200,50 €"} => p < "x" => reads it as 1200.50
{"p":"15%"} => "9" < p => replace_all\(p, "%", ""\)
{"p":"1,5"} => p + 1 => replace_all\(p, ",", "."\) reads it as 1.5
{"p":"USD 5"} => p > "" => replace_all\(p, "USD ", ""\)
{"p":"($5.00)"} => p + 1 => write it as in -1200.5
{"size":"1.2GB"} => size > "x" => one unit
{"n":1} => n + "ms" => a template such as
{"ok":true} => ok + 1 => \(ok \? 1 : 0\)
{"ip":"10","net":"10.0.0.0/8"} => ip in net => is not an IP address
{"t":20240701} => t >= "2024-07" => t: 20240701 is not a timestamp.*write it as in
{"t":"02/01/2024"} => t >= "x" => t: "02/01/2024" is a date that aggr cannot read by itself
{"ip":"localhost"} => ip in "10.0.0.0/8" => is not an IP address
{"m":[101,114,114]} => contains(m, "err") => from_bytes\(m\)
{"m":[101,114,114]} => starts_with(m, "e") => from_bytes\(m\)
{"m":[1000]} => "err" in m => seek a number
{"m":[1000]} => from_bytes(m) => is not an array of bytes
{"n":1000000000000000000000000000000000000001} => n % 10 => more than 38 digits
{"n":1e40} => (n + 1) % 10 => more than 38 digits
END
}

@test "text that only resembles an amount is ordered as text" {
    try aggr -o 'min(.), max(.)' < <(printf '"%s"\n' 5xx 1.10.0 10.0.0.1 'GET 200' 'error 1,2' '$HOME' 12B '5 a%')
    gives 0 '{"min":"$HOME","max":"error 1,2"}'
    says_nothing
    try aggr -o 'max(.), at=max_by(1, .)' < <(lines '"$95.00"' '"$1,200.00"')
    gives 1 '{"max":null,"at":null}'
}

@test "numbers of over 38 digits keep all of them where they are only compared" {
    local long=10000000000000000000000000000000000000
    evaluates "{\"a\":${long}1,\"b\":\"${long}2\"}" <<END
[a < b, a == b, b == ${long}2, a > 1e38, to_number(b)] => [true,false,true,true,${long}2]
END
    local sorted=("-${long}2" "-${long}1" -1e38 "$(tr 01 99 <<<"$long")".{4,45,5} 1e38 "${long}0.5" "${long}1" "${long}9")
    same "$(lines "${sorted[@]}" | sort -r | aggr -g n=. -o 'typed=first(.)' --sort n |
        sed 's/.*"typed"://; s/}//')" "${sorted[@]}"
    lines "${long}1" "\"${long}3\"" 1e38 | aggr --state saved -o 'min(.), max(.)' >/dev/null
    try aggr --state saved -o 'min(.), max(.)' <<<"${long}2"
    gives 0 "{\"min\":1e38,\"max\":${long}3}"
}

@test "MongoDB's numbers are numbers, and its dates are given as they were written" {
    evaluates '{"n":{"$numberLong":"12"},"d":{"$numberDecimal":"0.10"}}' <<'END'
[n + d, n == 12, n == "12", n > d, n in [12], round(d, 1), starts_with(n, "1")] => [12.1,true,true,true,true,0.1,true]
END
    try aggr -o 'sum(n), max(n), max(t)' < <(lines '{"n":{"$numberInt":"2"},"t":{"$date":1719835200000}}' '{"n":1,"t":"2024-01-01"}')
    gives 0 '{"sum_n":3,"max_n":2,"max_t":{"$date":1719835200000}}'
}

@test "a boolean equals the string that spells it" {
    evaluates '{"s":"False"}' <<<'[s == false, s != false, s == true, "true" in [true], 0 == false] => [true,false,false,true,false]'
}

@test "an address is in a block" {
    evaluates '{"ip":"10.1.2.3","v6":"2001:db8::1","net":"10.0.0.0/8","nets":["::1/128","10.1.0.0/17"],"nothing":null}' <<'END'
[ip in "10.0.0.0/8", ip in "10.1.2.0/31", ip in "10.1.2.2/31", ip in "0.0.0.0/0", ip in "10.1.2.30/32"] => [true,false,true,true,false]
[v6 in "2001:db8::/32", v6 in "2001:db9::/32", v6 in "0.0.0.0/0", ip in "::/0"] => [true,false,false,false]
[ip in net, ip in nets, contains(net, ip), ip not in ["192.168.0.0/16", net], v6 in ["10.0.0.0/8", "2001:db8::1"]] => [true,true,true,false,true]
["10.0.0.1:80" in net, "::ffff:10.0.0.1" in net, "[::1]:80" in nets, "fe80::1%eth0" in "fe80::/10"] => [true,true,true,true]
["10.1.0.0/16" in net, "10.0.0.0/7" in net, "/8" in net, nothing in "10.0.0.0/8", "" in "10.0.0.0/8"] => [true,false,true,false,false]
[trim(" ") in net, nothing in net] => [false,false]
END
    says_nothing
}

@test "the elements of a path are not compared with one value" {
    refuses 'write "a" in items\[\]\.sku, or .*--each' --where 'items[].sku == "a"'
    refuses 'write 1 in items\[\]' -o 'count_if(1 != items[])'
    evaluates '{"items":[1,2]}' <<<'[items[] == [1, 2], items[] != null] => [true,true]'
}

@test "from_bytes decodes an array of bytes, and passes text on" {
    evaluates '{"m":[195,169,27,0],"java":[-61,-87]}' <<'END'
[from_bytes(m), from_bytes(java), from_bytes("x"), from_bytes([]), from_bytes(null)] => ["é\u001b\u0000","é","x","",null]
[27 in m, "27" in m, "" in m, "x" in [], "x" in [1, 2]] => [true,true,false,false,false]
END
    evaluates '{"m":[97,255]}' 1 <<<'from_bytes(m) => "a�"'
}

@test "what is probably meant otherwise draws one hint, and leaves the status alone" {
    local expression
    for expression in 'contains(a, "curl")=matches\(a, ' '"curl" in a=matches\(a, ' 'a in ["x"]=VALUE in a' \
        'a == "curl/8"="curl/8" in a' 't != "2024-05-01"=compare times' 't == "2024-05-01T12:00:00+02:00"=compare times' \
        'n - m ?? 0=\(m \?\? 0\)'; do
        try aggr -o "n=count_if(${expression%=*})" < <(lines '{"a":["curl/8"],"n":1,"t":"2024-05-01T10:00:00Z"}'{,} '{"a":["curl"],"n":1,"m":2}')
        same "status ${status?}" 'status 0'
        says "^aggr: stdin:1: .*${expression##*=}"
        same "$(wc -l <<<"${stderr?}" | tr -d ' ')" 1
    done
    try aggr -o 'a=count_if(s in a), b=sum((n - m) ?? 0), c=sum(m - m ?? 0), d=count_if(a == "x" || t == "2024-05-02")' \
        <<<'{"a":["curl/8"],"s":"curl","n":1,"m":null,"t":"2024-05-01T10:00:00Z"}'
    gives 0 '{"a":0,"b":0,"c":0,"d":0}'
    says_nothing
}

@test "a sum does not lose a record for want of one term" {
    lines '{"a":100,"b":10}' '{"a":100}' '{"event":"login"}' >in
    local expression
    for expression in 'a - b' 'round(a * b, 2)' 'a > 0 ? -(a + b) : 0' '(a ?? 0) * 2 + b' 'greatest(a - b, 0)' \
        '2 * least(greatest(a - b, 0), 50)'; do
        try aggr --stats -o "x=sum($expression), y=avg($expression)" in
        same "status ${status?}" 'status 1'
        says '^aggr: in:2: b: null .*\(b \?\? 0\)'
        says '"unusable":1,'
    done
    try aggr -o 'v=sum(a - (b ?? 0)), w=sum((a - b) ?? 0), x=avg(a - b), y=sum(b * 2), z=sum(b ? a - b : null), u=sum((a ? 1 : 2) * b)' in
    gives 0 '{"v":190,"w":90,"x":90,"y":20,"z":90,"u":10}'
    says_nothing
    try aggr -o 'v=sum(least(a, b)), w=sum(greatest(b * 2, 1)), x=min(greatest(a - b, 1)), y=sum(least(a / 0, 1))' in
    gives 0 '{"v":110,"w":22,"x":1,"y":3}'
    says_nothing
}

@test "nor does a sum over rows lose one" {
    lines '{"k":1,"a":5,"b":2}' '{"k":2,"a":3}' '{"k":3}' >in
    try aggr -g k -o 'a=max(a), b=max(b)' --map 'all=total(a - b)' in
    gives 1 '{"all":3}'{,,}
    same "${stderr?}" "aggr: in a row, b: null makes a - b null, so the sum lacks this row; write (b ?? 0) if it counts as 0, or else --having 'b != null'"
    try aggr -g k -o 'a=max(a), b=max(b)' --map 'all=total(a - (b ?? 0)), only=total(b)' in
    gives 0 '{"all":6,"only":2}'{,,}
}

@test "the remedy for a null term is one that works" {
    try aggr -o 'x=sum(a / b), y=sum(end - start), z=sum(a * e)' <<<'{"a":1,"b":null,"start":"2024-05-01","end":null,"e":""}'
    gives 1 '{"x":0,"y":0,"z":0}'
    says "b: null .*; leave such records out with --where 'b != null'"
    says "end: null .*; leave such records out"
    says '\(to_number\(e\) \?\? 0\)'
    try aggr --stats -o 'sum(a * b)' <<<'{"a":1,"b":"n/a"}'
    says '"unusable":1,'
}
