#!/usr/bin/env bats
# bats file_tags=address,clang,portable
# The scalar functions.
# shellcheck disable=SC2016

load helpers
load evaluating

@test "rounding" {
    evaluates '{}' <<'END'
[abs(-1.50), abs("2"), floor(-1.5), ceil(-1.5), ceil(1.01), to_integer(-1.9)] => [1.5,2,-2,-1,2,-1]
[round(2.5), round(-2.5), round(-0.4), round(1.005, 2), round(1250, -2)] => [3,-3,0,1.01,1300]
[round(1.5, 1e30), round(1.5, -1e30)] => [1.5,0]
[decimal(12.5, 2), decimal("2.675", 2), decimal(1.5, 0), decimal(-0.001, 2)] => [12.50,2.68,2,0.00]
decimal(12.5, 2) + 0 => 12.5
END
}

@test "roots, logarithms and powers, also with Math." {
    evaluates '{}' <<'END'
[sqrt(2), sqrt(144), log(1), log(10)] => [1.414213562373095,12,0,2.3025850929940457]
[pow(2, 100), pow(2, -2), pow(9, 0.5)] => [1267650600228229401496703205376,0.25,3]
[sqrt(-1), log(0), pow(0, -1), pow(-8, 0.5)] => [null,null,null,null]
[Math.abs(-1), Math.floor(1.5), Math.ceil(1.5), Math.round(1.25, 1)] => [1,1,2,1.3]
[Math.sqrt(4), Math.log(1), Math.pow(2, 3)] => [2,0,8]
END
}

@test "conversions" {
    evaluates '{"n":19.90,"nan":NaN,"o":{"a": [1, "x"]}}' <<'END'
[to_number(" 007 "), to_number("1e3"), to_number(n)] => [7,1000,19.9]
[to_number("n/a"), to_number(""), to_number(true), to_number(o), to_number(nan)] => [null,null,null,null,null]
[to_string(n), to_string(n * 2), to_string(true), to_string("x")] => ["19.90","39.8","true","x"]
to_string(o) => "{\"a\":[1,\"x\"]}"
[default(null, 1), default(false, 1), default(1, "n/a" + 1), default(null, null)] => [1,false,1,null]
END
    says_nothing
}

@test "null gives null" {
    local name
    evaluates '{}' < <(
        for name in abs floor ceil sqrt log round to_number to_integer to_string length lowercase uppercase trim time env; do
            lines "$name(null) => null"
        done
        for name in pow round decimal substring split contains starts_with ends_with matches capture; do
            lines "[$name(null, 1), $name(1, null)] => [null,null]"
        done
        lines '[join(null, ""), replace(null, "a", "b"), replace_all("a", "a", null)] => [null,null,null]'
    )
    says_nothing
}

@test "an argument of the wrong kind is reported" {
    local call
    for call in 'abs(s)' 'to_integer(s)' 'round(1, 0.5)' 'decimal(1, 39)' 'pow(10, 10000)' 'length(true)' 'trim(list)' \
        'join(s, ",")' 'substring(s, s)' 'time(s)'; do
        evaluates '{"s":"n/a","list":[]}' 1 <<<"$call => null"
        says '^aggr: stdin:1: '
    done
}

@test "text is counted in characters" {
    evaluates '{"s":"hé😀\u0000o"}' <<'END'
[length(s), length(""), length([1, [2, 3]]), length({a: 1, b: 2, a: 3}), length(12.50)] => [5,0,2,2,5]
[substring(s, 1, 3), substring(s, 3), substring(s, -1), substring(s, 0, -3)] => ["é😀","\u0000o","o","hé"]
[substring(s, 3, 1), substring(s, 99), substring(s, -99, 1), substring(s, 4, 1e30)] => ["","","h","o"]
split(s, "") => ["h","é","😀","\u0000","o"]
END
}

@test "case and spaces outside ASCII" {
    LC_ALL=C evaluates '{"s":"\u00a0\t Été Ωm \n"}' <<'END'
trim(s) => "Été Ωm"
s | trim | lowercase => "été ωm"
s | trim | uppercase => "ÉTÉ ΩM"
[trim("  "), trim("a")] => ["","a"]
END
}

@test "splitting, joining and replacing take plain text" {
    evaluates '{"path":"/a/\"b\"/","list":["x\ty",1.50,null,true,[1]]}' <<'END'
split(path, "/") => ["","a","\"b\"",""]
[split("a::b", "::"), split("", ","), split("", "")] => [["a","b"],[""],[]]
[join(list, "-"), join([], "-")] => ["x\ty-1.50--true-[1]",""]
[replace("a.a.a", ".", "$&"), replace_all("a.a.a", ".", "")] => ["a$&a.a","aaa"]
[replace_all("aaa", "aa", "a"), replace_all("ab", "", "x"), replace("ab", "c", "x")] => ["aa","ab","ab"]
END
}

@test "searching" {
    evaluates '{"s":"a\u0000bc","status":503,"list":[1,"two",{"k":3}]}' <<'END'
[contains(s, "bc"), contains(s, "cb"), contains(s, "")] => [true,false,true]
[contains(list, "1"), contains(list, "tw"), contains(list, {k: 3.0})] => [true,false,true]
[starts_with(s, "a"), starts_with("a", s), ends_with(s, "bc"), ends_with("c", s)] => [true,false,true,false]
[starts_with(status, "5"), substring(status, 0, 1)] => [true,"5"]
END
}

@test "regular expressions" {
    evaluates '{"s":"GET /users/42?x=é-1","nul":"a\u0000b"}' <<'END'
[matches(s, "^(GET|PUT) "), matches(s, "^users"), matches(s, "x=.-1$"), matches(nul, "b$")] => [true,false,true,true]
[capture(s, "/(\d+)"), capture(s, "(\S+)\s"), capture(s, "\?(\w)"), capture(s, "(\D{3})\W")] => ["42","GET","x","GET"]
[capture(s, "=([\w\-]+)"), capture("[a] b", "\[([^\]]*)"), capture("v1.2!", "([\d.]+)")] => ["é-1","a","1.2"]
[capture(s, "POST (.*)"), capture(s, "(PUT)?GET"), capture(s, "GET"), capture(s, "GET()")] => [null,null,"GET",""]
[matches(s, "\busers\b"), matches(s, "\buser\b"), matches("d", "\d")] => [true,false,false]
[capture("да, yes", "([а-я]+)"), capture("Zürich!", "([A-ÿ]+)"), capture("é1", "([[:alpha:]])")] => ["да","Zürich","é"]
END
}

@test "patterns have flags, lazy repetition and look-around" {
    evaluates '{"s":"id=7 Été\nERROR <a><b>"}' <<'END'
[matches(s, "(?i)éTÉ"), matches(s, "^ERROR"), matches(s, "(?m)^ERROR"), matches(s, "7.*ERR"), matches(s, "(?s)7.*ERR")] => [true,false,true,false,true]
[capture(s, "<(.+?)>"), capture(s, "(?<=id=)\d+"), capture(s, "(\p{Lu}\w+)"), capture(s, "(R)\1")] => ["a","7","Été","R"]
[capture("abc", "(a|ab)"), capture("a", "\x{100}|a"), matches("a\u0000", "a\u0000"), matches("", "^$")] => ["a","a",true,true]
END
}

@test "matches tries each element of an array" {
    evaluates '{"agents":[null,"wget","curl\/8.1"],"codes":[200,503]}' <<'END'
[matches(agents, "^curl/"), matches(agents, "^8"), matches(codes, "^5\d"), matches([], "")] => [true,false,true,false]
END
    evaluates '{"bytes":[101,114,114]}' 1 <<<'matches(bytes, "err") => null'
    says 'from_bytes'
    evaluates '{}' 1 <<<'matches([{a: "x"}], "x") => null'
}

@test "sub and gsub" {
    evaluates '{"uri":"/orders/12/items/3"}' <<'END'
[sub(uri, "\d+", ":id"), gsub(uri, "/\d+", "/:id"), gsub(uri, "x", "y")] => ["/orders/:id/items/3","/orders/:id/items/:id","/orders/12/items/3"]
[gsub("ab cd", "(\w)(\w)", "$2$1"), sub("ab", "(?<first>a)(x)?", "${first}0$2$0$&"), sub("5 USD", " USD", "$$ or $")] => ["ba dc","a0aab","5$ or $"]
[gsub("é😀", "", "-"), gsub("baac", "a*", "-"), gsub("aaa", "^a", ""), gsub("a b", "\b", "|"), gsub("", "x*", "y")] => ["-é-😀-","-b--c-","aa","|a| |b|","y"]
END
    evaluates '{"new":"$2"}' 1 <<<'sub("a", "(a)", new) => null'
    says 'names a group that the pattern lacks'
}

@test "a pattern or a replacement that is wrong is refused" {
    mistakes <<'END'
matches(s, "(a") => missing closing parenthesis
matches(s, "[z-a]") => range out of order
matches(s, "a\C") => not a valid regular expression
sub(s, "a", "$1") => group that the pattern lacks
gsub(s, "(a)", "${name}") => group that the pattern lacks
gsub(s, "(a)", "\1") => written \$1
END
}

@test "a search that would take minutes is an unusable value" {
    local run
    run=$(printf 'a%.0s' {1..40})
    evaluates "{\"s\":\"$run!\"}" 1 <<<'matches(s, "^(a+)+$") => null'
    says 'work limit'
    evaluates "{\"s\":\"$(printf 'xy%.0s' {1..200000}) !\"}" 1 <<<'gsub(s, "x\w+!", "") => null'
    says 'work limit'
}

@test "patterns may come from the data" {
    seq 600 | sed 's/.*/{"s":"x&y","p":"^x&y$"}/' >in
    lines '{"s":"a","p":"(a"}' >>in
    try aggr -o 'n=count_if(matches(s, p)), fives=count_if(matches(s, "5y"))' in
    gives 1 '{"n":600,"fives":60}'
    says 'in:601: .*missing closing'
}

@test "a long text gives the answers that a short one would" {
    local letters
    letters=$(head -c 200000 /dev/zero | tr '\0' a)
    evaluates "{\"s\":\"$letters\\u0000 b1\"}" <<'END'
[matches(s, "[a-z]+x"), matches(s, "^b|x"), matches(s, "x|b\d$"), matches(s, "^a")] => [false,false,true,true]
[capture(s, "(a+)x"), capture(s, " (b\d)"), capture(s, "(\w+)1"), matches(s, "^(a|b)*\W")] => [null,"b1","b",true]
[length(gsub(s, "a", "bc")), length(capture(s, "(a{2,3}+)\W"))] => [400004,3]
[length(split(s, "a")), length(replace_all(s, "a", "bc"))] => [200001,400004]
END
}

@test "time gives exact seconds since the epoch" {
    evaluates '{"t":"2024-05-01T12:00:00.000000001+02:00","ms":1714557600500}' <<'END'
[time(t), time(ms), time("1969-12-31T23:59:59.5Z")] => [1714557600.000000001,1714557600.5,-0.5]
END
    try aggr --tz Asia/Tokyo -t t -w 1d -o 'day=window.start, s=first(time(t))' <<<'{"t":"2024-05-01 09:00"}'
    gives 0 '{"day":"2024-05-01T00:00:00+09:00","s":1714521600}'
}

@test "time falls back on --time-format" {
    try aggr -t t --time-format '%d/%m/%Y %H:%M' -w 1d -o 'into_day=first(time(t)) - time(window.start)' \
        <<<'{"t":"03/04/2024 01:00"}'
    gives 0 '{"into_day":3600}'
    try aggr -t t --time-format epoch_ms -w 1d -o 'day=window.start, t=first(time(t)), s=first(time(s))' \
        <<<'{"t":5000,"s":1714557600}'
    gives 0 '{"day":"1970-01-01T00:00:00Z","t":5,"s":1714557600}'
}

@test "strftime writes any timestamp in the zone of --tz" {
    evaluates '{"t":"1969-12-31T23:59:59.25Z","ms":1714557600500,"mongo":{"$date":0}}' <<'END'
[strftime(t, "%s %f %3N %N"), strftime(ms, "%A %-d %b, Q%q%:z %Z"), strftime(mongo, " %F ")] => ["-1 250000 250 250000000","Wednesday 1 May, Q2+00:00 UTC"," 1970-01-01 "]
END
    try aggr --tz Europe/Paris -g 'h=strftime(t, "%a %H %Z")' <<<'{"t":"2024-07-01T22:30:00Z"} {"t":"soon"}'
    gives 1 '{"h":"Tue 00 CEST","count":1}' '{"h":null,"count":1}'
    mistakes <<'END'
strftime(t, "%Q") => unknown directive
strftime("%H", t) => time comes first
strftime(t, "100%") => unknown directive
strftime(t, "yyyy-MM-dd") => no directive
END
}

@test "durations become seconds" {
    evaluates '{"d":"1m30.5s","zero":0}' <<'END'
[seconds(d), seconds("900µs"), seconds("-PT1.5S"), seconds(""), seconds(zero), seconds(90s)] => [90.5,0.0009,-1.5,null,0,90]
[90s, 1h30m, 1.5h, -250ms, 2d / 1h, 1w-1d, 5µs, seconds(d) > 1m] => [90,5400,5400,-0.25,48,518400,0.000005,true]
END
    evaluates '{"d":1200}' 1 <<<'seconds(d) => null'
    says 'has no unit'
    evaluates '{"d":"1mo"}' 1 <<<'seconds(d) => null'
    mistakes <<<'d > 1mo => months and years vary'
}

@test "least and greatest pass over null, and order as < does" {
    evaluates '{"n":"10","t":"2024-05-01T12:00:00+02:00"}' <<'END'
[least(3, n, null, 2.50), greatest(3, n, absent), least(null, null), least(7), Math.min(1, 2), Math.max(1, 2)] => [2.50,"10",null,7,1,2]
[greatest("900ms", "1.2s"), least(t, "2024-05-01T11:00:00Z"), least("b", "a"), least("", 1)] => ["1.2s","2024-05-01T12:00:00+02:00","a",1]
END
    evaluates '{"n":"n/a"}' 1 <<<'least(n, 1000) => null'
    evaluates '{"n":[1,2]}' 1 <<<'greatest(n) => null'
    mistakes <<<'least() => wrong number'
}

@test "cidr gives the block of an address" {
    evaluates '{"v4":"10.1.255.3","v6":"2001:DB8:0:1:2::ff"}' <<'END'
[cidr(v4, 24), cidr(v4, 20), cidr(v4, 32), cidr(v4, 0), cidr("::ffff:10.1.2.3", 8), cidr("", 8)] => ["10.1.255.0/24","10.1.240.0/20","10.1.255.3/32","0.0.0.0/0","10.0.0.0/8",null]
[cidr(v6, 24), cidr(v6, 24, 33), cidr(v6, 24, 128), v4 in cidr(v4, 9)] => ["2001:db8:0:1::/64","2001:db8::/33","2001:db8:0:1:2::ff/128",true]
END
    evaluates '{"ip":"10.1.2"}' 1 <<<'cidr(ip, 24) => null'
    mistakes <<<'cidr(ip, 64) => from 0 to 32'
}

@test "objects come apart into entries, and back" {
    evaluates '{"o":{"b": 1,"a\"":[null],"\u0062":2.50},"tags":[{"Key":"env","Value":"prod"},{"name":7},{"Name":"env","value":false}]}' <<'END'
[keys(o), keys({}), entries({}), from_entries([])] => [["b","a\""],[],[],{}]
entries(o) => [{"key":"b","value":2.50},{"key":"a\"","value":[null]}]
[from_entries(entries(o)), from_entries(tags), from_entries(tags).env] => [{"b":2.50,"a\"":[null]},{"env":false,"7":null},false]
END
    evaluates '{}' 1 <<<'[keys([1]), entries("x"), from_entries([{value: 1}]), from_entries([1])] => [null,null,null,null]'
}

@test "JavaScript's and Groovy's spellings" {
    evaluates '{"user":{"name":" Ann "},"n":"19.90","zero":0,"tags":["a"]}' <<'END'
[user.name.trim().toUpperCase(), source.user.name.toLowerCase(), "a/b".split("/")[1].length(), (1.25).round(1)] => ["ANN"," ann ",1,1.3]
[n.startsWith("19"), n.endsWith("9"), n.includes(".9"), tags.includes("a"), String(zero), zero.toString()] => [true,false,true,true,"0","0"]
[Number(n), Number(true), parseFloat("1.5e3 ms"), parseInt(n), parseInt("-12px", 10), parseInt("0xFf", 16), parseInt(absent)] => [19.9,1,1500,19,-12,255,null]
[zero ?: 5, absent ?: "" ?: "x", n ?: 1, zero ?: true ? "y" : "n", zero ?? 5] => [5,"x","19.90","y",0]
END
    evaluates '{}' 1 <<<'[Number("n/a"), parseFloat("1,200.00"), parseInt("px"), parseInt("12", 2)] => [null,null,null,null]'
    says ' "1,200.00" is not'
}

@test "now is the start of the run" {
    local before
    before=$(date +%s)
    try aggr -o "n=count_distinct(now()), late_enough=now() >= $before, s=floor(now())" < <(seq 3)
    same "$(jq -c "[.n, .late_enough, .s <= $(date +%s)]" <<<"$output")" '[1,true,true]'
}

@test "env gives text in valid UTF-8" {
    PLACE='café "x"' TZ=Asia/Tokyo evaluates '{}' <<'END'
[env("PLACE"), env("TZ"), env("NO_SUCH_VARIABLE"), env("PLACE\u0000")] => ["café \"x\"","Asia/Tokyo",null,null]
END
    PLACE=$'caf\xe9' evaluates '{}' 1 <<<'env("PLACE") => "caf�"'
    says 'UTF-8'
}
