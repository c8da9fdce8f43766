#!/usr/bin/env bats
# bats file_tags=address,portable
# The grammar, the operators, and what a mistake looks like.
# shellcheck disable=SC2016

load helpers
load evaluating

# repeat TEXT N
repeat() {
    printf '%*s\n' "$2" '' | sed "s/ /$1/g"
}

# caret_under TEXT: in the last message, the caret is under the last place where the line above it has this text.
caret_under() {
    local shown caret
    shown=$(grep -B1 -E '^ +\^$' <<<"${stderr?}" | head -1)
    caret=$(grep -E '^ +\^$' <<<"$stderr")
    same "$((${#caret} - 1))" "$(lines "${shown%"$1"*}" | LC_ALL=C.UTF-8 wc -L | tr -d ' ')"
}

@test "operators bind as the manual says" {
    evaluates '{"a":2,"b":3}' <<'END'
1 + 2 * 3 => 7
(1 + 2) * 3 => 9
10 - 2 - 3 => 5
12 / 2 / 3 => 2
-a * -b => 6
- - a => 2
1 + 1 < 3 == true => true
true || false && false => true
null ?? false || true => true
false ?? 1 ? "y" : "n" => "n"
false ? 1 : true ? 2 : 3 => 2
true ? -1 : 2 | abs => 1
!a == false => true
not a == b => true
not a == a or b == b => true
not false and false => false
a + 1 in [3] => true
a === 2 && b !== 2 => true
a-1 => 1
a - b => -1
abs(a)-b => -1
a-abs(b) => -1
END
}

@test "a pipe passes its value as the first argument" {
    evaluates '{"s":" a/b ","n":2.345}' <<'END'
n | round(2) => 2.35
n | Math.floor => 2
n * 2 | floor | to_string => "4"
s | trim | split("/")[1] => "b"
s | length > 4 => true
[n | ceil, 1] => [3,1]
END
}

@test "false are false, null, zero and the empty string, also as databases export them" {
    evaluates '{"zero":0,"empty":"","list":[],"no":false,"nil":null,"long":{"$numberLong":"0"}}' <<'END'
[!zero, !empty, !no, !nil, !long, !-0.0e5, !(1 - 1), !(1 / 3 * 3 - 1)] => [true,true,true,true,true,true,true,true]
[!"0", !"0.00", !" -0 ", !"false", !"FALSE", !"False"] => [true,true,true,true,true,true]
[!list, !{}, !0.01, !-1, !1e-10000, !" ", !"0x", !"no", !"falsely"] => [false,false,false,false,false,false,false,false,false]
[zero && 1, nil || no, zero ? 1 : 2, zero != null] => [false,false,2,true]
[nil ?? 1, no ?? 1, zero ?? 1] => [1,false,0]
END
}

@test "an operand that is not needed is not evaluated" {
    evaluates '{"bad":"n/a"}' <<'END'
false && bad > 1 => false
true || bad > 1 => true
true ? 1 : bad + 1 => 1
1 ?? bad + 1 => 1
END
    says_nothing
}

@test "arithmetic is decimal and never wraps" {
    evaluates '{"price":19.90,"most":9223372036854775807}' <<'END'
0.1 + 0.2 => 0.3
price * 3 => 59.7
price => 19.90
price + 0 => 19.9
most + 1 => 9223372036854775808
-most - 2 => -9223372036854775809
-(-most - 1) => 9223372036854775808
most * most => 85070591730234615847396907784232501249
1 / 3 => 0.33333333333333333
-7 % 3 => -1
5.5 % 2 => 1.5
1e3 + 0 => 1000
1e20 * 1e20 => 1e40
[1 / 0, 1 % 0, null + 1, -null] => [null,null,null,null]
END
}

@test "a string that is wholly a number is that number" {
    evaluates '{"price":"19.90","padded":" -5 ","code":"007","empty":""}' <<'END'
price * 2 => 39.8
padded + code => 2
[code == 7, code == "7", code != "007"] => [true,false,false]
[code < 8, "9" < "10"] => [true,true]
[empty + 1, empty < 1, empty == 0] => [null,false,false]
END
}

@test "anything else is unusable as a number, and acts as null" {
    local value
    for value in '"n/a"' '"1,200.00"' true '{}' '[1]' NaN 1e10000; do
        evaluates "{\"v\":$value}" 1 <<'END'
[v + 1, -v, v < 1, v >= 1] => [null,null,false,false]
END
        says '^aggr: stdin:1: '
    done
}

@test "a result out of range is unusable" {
    evaluates '{"huge":1e9999}' 1 <<<'[huge * 10, 1 / huge / 10] => [null,null]'
    says 'out of range'
}

@test "== compares by meaning and never reports" {
    evaluates '{"o":{"a":1,"b":[1.0]},"id":1234567890123456789012345678901234567890123,"big":1e10000}' <<'END'
[12 == 12.0, 1.2e1 == 12, 0 == -0] => [true,true,true]
["n/a" == 1, true == 1, null == 0, null == false, {} == []] => [false,false,false,false,false]
null == null => true
o == {"b": [1], "a": 1} => true
id == 1234567890123456789012345678901234567890123 => true
id == 1234567890123456789012345678901234567890124 => false
big == 10e9999 => true
END
    says_nothing
}

@test "< orders strings as instants if both are timestamps, else as text" {
    evaluates '{"t":"2024-05-01T12:00:00+02:00"}' <<'END'
t < "2024-05-01T11:00:00Z" => true
t <= "2024-05-01 10:00" && t >= "2024-05-01 10:00" => true
["a" < "b", "B" < "a", "z" < "é", "10" < "9a", "" < "a"] => [true,true,true,true,true]
[null < 1, null >= null, "a" > null] => [false,false,false]
END
}

@test "in looks in a list, a string or the keys of an object" {
    evaluates '{"status":"503","tags":["a\u0062",2.0],"o":{"k":null}}' <<'END'
[status in [500, 503], status in ["500"], status in []] => [true,false,false]
status not in [500, 503] => false
["ab" in tags, 2 in tags, "a" in tags] => [true,true,false]
["0" in status, "k" in o, "x" in o] => [true,true,false]
[null in [null], 1 in null] => [true,false]
END
}

@test "literals are JSON's, with expressions inside" {
    evaluates '{"a":1}' <<'END'
[1.50, -1e3, true, null, [], {}] => [1.50,-1e3,true,null,[],{}]
{"x": a + 1, y: {'z': [a]}} => {"x":2,"y":{"z":[1]}}
'it\'s "so"' => "it's \"so\""
"\u00e9\ud83d\ude00\n\\\/\u0000" => "é😀\n\\/\u0000"
"\d\.\users" => "\\d\\.\\users"
END
}

@test "a string is a template" {
    evaluates '{"n":1.50,"s":"a/\"b","o":{"k": [1]},"nil":null}' <<'END'
"{{n}} - {{ n * 2 }}" => "1.50 - 3"
"{{n}}" => "1.50"
'{{s}}|{{o}}|{{nil}}|{{n > 1}}' => "a/\"b|{\"k\":[1]}|null|true"
"{{split(s, "/")[0]}}{{split(s, '/')[0]}}{{split(s, \"/\")[0]}}" => "aaa"
"{{"<{{n}}>"}}" => "<1.50>"
"{{{n}}} }} {\u007b" => "{1.50} }} {{"
"{{ {k: n}.k }}" => "1.50"
END
}

@test "an item of a list may be named in several ways" {
    try aggr -o 'p99=count(), été = count(), "a, b"=count(), 5xx=count(), a-b.c=count(), in=count()==1' <<<1
    gives 0 '{"p99":1,"été":1,"a, b":1,"5xx":1,"a-b.c":1,"in":true}'
    try aggr -g 'a==b' <<<'{"a":1,"b":1}'
    gives 0 '{"a==b":true,"count":1}'
    refuses 'ends too soon' -o 'count(),'
}

@test "a mistake is shown with a way to mend it" {
    mistakes <<'END'
a = 1 => write ==
a <> 1 => write !=
a AND b => write &&
a || "none" => write a \?\? "none"
a?.b ?: 1 => write a plain dot
a?.trim() => write a plain dot
a ** 2 => pow\(
a == “x” => straight quotes
a == "x => never closed
a == "{{x" => has no \}\}
a == "{{x y}}" => expected an operator or \}\}
a == "\ud800" => surrogate
a + => ends too soon
(a => expected an operator or \)
[a b] => expected a comma or \]
{a 1} => a colon
a ? b => c \? a : b
a | 1 => a function after \|
a > 007 => 007 is not a number
t > 2024-11-11 => a date needs quotes, as in "2024-11-11"
a > .5 => 0\.5
a.0 => \[0\]
a[][i] => --each
ip in "10.0.0.0/33" => no block of addresses
ip in ["::1/128", "10.0.0/8"] => no block of addresses
status == 500 || 503 => write status in \[500, 503\]
..a => expected a name
.trim() => write trim\(\.\)
user-agent => user - agent .*\."user-agent"
h.x-forwarded-for => \."x-forwarded-for"
lowercas(a) => did you mean lowercase\(
summ(a) => did you mean sum\(
Math.trim(a) => unknown function Math\.trim
round() => round\(x, places\?\)
a | trim(1) => trim\(s\)
END
    refuses 'not valid UTF-8' --where $'a == "caf\xe9"'
}

@test "the caret is under the mistake, whatever is before it" {
    refuses '==' --where $'名前 == "東京" &&\tb = 1'
    caret_under '= 1'
    refuses 'trimm' --where $'a &&\n  b | trimm &&\nc'
    caret_under 'trimm'
    refuses '^ +\.\.\..*#.*\.\.\.$' --where "$(repeat 'a+' 200) # $(repeat '+a' 200)"
    caret_under '#'
}

@test "deep and huge expressions are refused" {
    local opener
    for opener in '(' '[' '!' '-' 'not ' 'abs(' 'a?b:' '{a:' '"{{' 'a+' 'a|abs|abs+' 'a.'; do
        refuses 'nested too deeply' --where "$(repeat "$opener" 5000)a}}"
    done
    lines "{\"where\": \"a in [$(repeat '1,' 140000)1]\"}" >job.json
    refuses 'too long' -f job.json
}

@test "long lists and deep nesting within the limits work" {
    evaluates '{"a":7}' <<END
a in [$(seq -s, 10000 -1 7)] => true
$(repeat '(' 400)a$(repeat ')' 400) => 7
$(repeat 'a+' 400)a => 2807
END
}
