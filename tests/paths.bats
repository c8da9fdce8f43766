#!/usr/bin/env bats
# How a path finds its value, in the record and in the elements of --each.
# shellcheck disable=SC2016

load helpers
load evaluating

@test "the spellings of a path" {
    evaluates '{"a":{"b":1,"x y":2},"user-agent":3,"@t":4,"$id":5,"été":6,"":7,"{{a}}":8}' <<'END'
[source.a.b, a.b, .a.b, a."b", a['b'], .["a"].b, source["a"].b] => [1,1,1,1,1,1,1]
[a["x y"], ."user-agent", source."user-agent", @t, $id, été, .""] => [2,3,3,4,5,6,7]
[."{{a}}", .["{{a}}"], ."\u0061".b] => [8,8,1]
[nothing, a.b.c, a[0]] => [null,null,null]
END
}

@test "a keyword is a field where it cannot be anything else" {
    evaluates '{"in":1,"not":{"or":2},"true":3,"and":4,"sum":5,"Math":{"abs":6}}' <<'END'
[.in, in, not.or, .not.or, .true, true, sum, Math.abs] => [1,1,2,2,3,true,5,6]
[in in [1], and and in, not == null, not not] => [true,true,false,false]
END
}

@test "indexes" {
    evaluates '{"a":[10, [20, 21], {"b": "\u0041"}],"i":1,"k":"b"}' <<'END'
[a[0], a[1][-1], a[-1].b, a.[0], a[3], a[-4], a[0.5], a["0"][0]] => [10,21,"A",10,null,null,null,null]
[a[i][i - 1], a[2][k], a[null], a[k]] => [20,"A",null,null]
[[1, 2][1], {k: {j: 3}}.k.j, (null ?? a)[0], "text"[0]] => [2,3,10,null]
END
    evaluates '[1,"a"]' <<<'[.[1], ., . == [1, "a"]] => ["a",[1,"a"],true]'
}

@test "an unquoted path also finds keys with dots" {
    evaluates '{"id.orig_h":1,"attrs":{"http.code":2},"x.y":{"z":3},"list":[{"p.q":4}],"m.n":[5]}' <<'END'
[id.orig_h, attrs.http.code, x.y.z, list[0].p.q, m.n[0], ."attrs".http.code] => [1,2,3,4,5,2]
[id."orig_h", ."id".orig_h, ."attrs.http".code, list[0].p["q"]] => [null,null,null,null]
END
}

@test "the most nested spelling that is present wins, even if it is null" {
    lines '{"a.b.c":4,"a.b":{"c":3},"a":{"b.c":2,"b":{"c":1}}}' '{"a.b.c":4,"a.b":{"c":3},"a":{"b.c":2,"b":{}}}' \
        '{"a.b.c":4,"a.b":{"c":3},"a":5}' '{"a.b.c":4}' '{"a.b.c":4,"a":{"b":{"c":null}}}' >in
    try aggr -o 'v=collect_field(a.b.c)' in
    gives 0 '{"v":[1,2,3,4,null]}'
    try aggr -o 'v=collect_field(list[0].a.b.c)' < <(sed 's/.*/{"list":[&]}/' in)
    gives 0 '{"v":[1,2,3,4,null]}'
}

@test "a long path finds every spelling too" {
    lines '{"a":{"b":{"c":{"d":{"e":{"f":{"g":{"h":1}}}}}}}}' '{"a.b":{"c":{"d.e.f":{"g.h":2}}}}' \
        '{"a.b.c.d.e.f.g.h":3}' >in
    try aggr -o 'v=collect_field(a.b.c.d.e.f.g.h)' in
    gives 0 '{"v":[1,2,3]}'
}

@test "source.x also finds the record's own source" {
    evaluates '{"source":{"ip":"own"},"source.port":80}' <<'END'
[source.ip, .source.ip, source.port, source, source.source.ip] => ["own","own",80,{"ip":"own"},"own"]
END
    says_nothing
    evaluates '{"ip":"plain"}' <<<'[source.ip, .source.ip, source] => ["plain",null,null]'
}

@test "a record with both x and source.x gets one warning" {
    try aggr -g source.ip < <(lines '{"ip":1,"source":{"ip":2}}' '{"ip":1,"source":{"ip":3}}')
    gives 0 '{"ip":1,"count":2}'
    says '\.source\.ip'
    same "$(grep -c '\.source\.ip' <<<"${stderr?}")" 1
}

@test "a stray byte is reported once, and only in the value that is used" {
    printf '{"a":["ok","caf\xe9"],"o":{"good":1,"bad":"\\ud800"}}\n' >in
    try aggr -o 'x=first(a[0]), y=first(o.good)' in
    gives 0 '{"x":"ok","y":1}'
    says_nothing
    try aggr -o 'x=first(a[1]), y=first(length(a[1])), z=first(o.bad), w=first(length(o.bad))' in
    gives 1 '{"x":"caf�","y":4,"z":"�","w":1}'
    same "$(grep -c 'in:1: .*UTF-8' <<<"${stderr?}")" 2
}

@test "a named element stands beside its parent's fields" {
    lines '{"id":1, "items":[{"n":1},{"n":2}], "item":"old"}' '{"id":2,"items":"one" }' >in
    try aggr --each item=items -o 'v=collect_field([id, item.n, source.item, items[0].n])' in
    gives 0 '{"v":[[1,1,{"n":1},1],[1,2,{"n":2},1],[2,null,"one",null]]}'
    try aggr --each item=items -c 1 -o 'r=first(.)' in
    gives 0 '{"r":{"id":1,"items":[{"n":1},{"n":2}],"item":{"n":1}}}' \
        '{"r":{"id":1,"items":[{"n":1},{"n":2}],"item":{"n":2}}}' '{"r":{"id":2,"items":"one","item":"one"}}'
}

@test "an element without a name stands in the array's place" {
    lines '{"o":{"tags":["a\n", "b"],"k":1}}' '{"o.tags":[{"x":3}]}' >in
    try aggr --each o.tags -o 't=collect_field(o.tags), x=sum(o.tags.x), o=collect_field(o), all=collect()' in
    gives 0 '{"t":["a\n","b",{"x":3}],"x":3,"o":[{"tags":"a\n","k":1},{"tags":"b","k":1},null],"all":[{"o":{"tags":"a\n","k":1}},{"o":{"tags":"b","k":1}},{"o.tags":{"x":3}}]}'
}

@test "--each source.x unnests the record's own source too" {
    try aggr --each source.ips -o 'v=collect_field(source.ips), all=collect()' <<<'{"source":{"ips":[1,2]}}'
    gives 0 '{"v":[1,2],"all":[{"source":{"ips":1}},{"source":{"ips":2}}]}'
    says_nothing
}

@test "arrays within arrays" {
    lines '{"a":[{"b":[1,2]},{"b":[3]}]}' >in
    try aggr --each a --each a.b -o 'sum(a.b), all=collect()' in
    gives 0 '{"sum_a_b":6,"all":[{"a":{"b":1}},{"a":{"b":2}},{"a":{"b":3}}]}'
    try aggr --each x=a --each x.b -o 'x=collect_field(x), last=last(.)' in
    gives 0 '{"x":[{"b":1},{"b":2},{"b":3}],"last":{"a":[{"b":[1,2]},{"b":[3]}],"x":{"b":3}}}'
    try aggr --each m --each m -o 'v=collect_field(m)' <<<'{"m":[[1,2],[3]]}'
    gives 0 '{"v":[1,2,3]}'
    try aggr --each . -o 'sum(.)' <<<'[1,2,3]'
    gives 0 '{"sum":6}'
}
