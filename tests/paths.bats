#!/usr/bin/env bats
# bats file_tags=address,portable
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

@test "source.x is unusable where the record has two values for it" {
    try aggr -g source.ip < <(lines '{"ip":1,"source":{"ip":2}}' '{"ip":3,"source":{"ip":3.0}}')
    gives 1 '{"ip":null,"count":1}' '{"ip":3,"count":1}'
    says '^aggr: stdin:1: .* write \.ip for that one, or \.source\.ip for'
}

@test "in a job file with a source block, source.x is always x" {
    lines '{"source": {"aggregate": {"output": "v=collect_field([source.id, source.source.id, .source.id])"}}}' >job.json
    try aggr -f job.json < <(lines '{"id":1,"source":{"id":2}}' '{"source":{"id":3}}')
    gives 0 '{"v":[[1,2,2],[null,3,3]]}'
    says_nothing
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

@test "--each takes any expression, and [] after a path" {
    lines '{"tags":"a,b","use":{"cpu":2},"o":[{"n":[1,2]},{"n":[3]}],"s":"[4,5]"}' >in
    try aggr --each 'split(tags, ",")' --each 'e=entries(use)' -o 'v=collect_field([tags, e.key])' in
    gives 0 '{"v":[["a","cpu"],["b","cpu"]]}'
    try aggr --each 'o[]' --each 'x=o.n[]' --each 's[]' -o 'v=sum(x * s)' in
    gives 0 '{"v":54}'
    try aggr --each 'n=o[].n[]' --each 'k=[1, n]' -o 'v=collect_field(k)' in
    gives 0 '{"v":[1,1,1,2,1,3]}'
    refuses 'need a name; write x=o\[\]\.n' --each 'o[].n'
}

@test ".length is that of a string or an array, unless there is such a member" {
    evaluates '{"s":"Zo\u00eb","a":[1,[2,3],"xy"],"o":{"length":7,"s":"ab"},"n":123,"j":"{\"length\":9}","t":"{\"cut","k":"length"}' <<'END'
[s.length, a.length, a[1].length, a[-1].length, o.length, o.s.length, j.length, t.length] => [3,3,2,2,7,2,9,5]
[split(s, "o").length, "ab".length, a[].length, source.s.length] => [2,2,[null,2,2],3]
[n.length, s."length", s[k], {x: 1}.length] => [null,null,null,null]
END
    try aggr --each x=a -o 'n=sum(x.length)' <<<'{"a":["abc",[1]]}'
    gives 0 '{"n":4}'
    says_nothing
}

@test "[] gives the array of what each element has" {
    evaluates '{"a":[{"p":1,"q":[1,2],"r.s":5},{"q":[]},{"p":"x","q":3}],"none":[],"one":{"p":4},"nil":null}' <<'END'
[a[].p, a[].q[], a[].q[0], a[].r.s] => [[1,null,"x"],[1,2,3],[1,null,null],[5,null,null]]
[none[], one[].p, nil[], length(a[].p), (a[].p)[-1], 1 in a[].p] => [[],[4],null,3,"x",true]
[split("a,bc", ",")[].length, entries(one)[].key, {v: a}.v[].p] => [[1,2],["p"],[1,null,"x"]]
END
}

@test "a path goes on into a string that holds JSON" {
    evaluates '{"log":" {\"a\":{\"b\":\"q\\\"\\u00e9\u00e9\"},\"n\":1.50,\"in\":\"{\\\"x\\\":[7]}\",\"p.q\":2}\n","list":"[{\"k\":3}]","k":"n"}' <<'END'
[log.a.b, log.n, log.in.x[0], log.p.q, log.a, log.no, log[k]] => ["q\"éé",1.50,7,2,{"b":"q\"éé"},null,1.50]
[list[0].k, list[].k, list.k, trim(log).n, log.length > 50, starts_with(log, " {")] => [3,[3],null,1.50,true,true]
[from_json(list), from_json(log).n, from_json("12"), from_json("text"), from_json({a: 1})] => [[{"k":3}],1.50,12,null,{"a":1}]
END
    try aggr --each x=log.items --each y=x.tags -g log.id -o 'n=sum(x.n), tags=collect_field(y.t)' \
        <<<'{"log":"{\"id\":\"a\\nb\",\"items\":[\"{\\\"n\\\":2,\\\"tags\\\":[{\\\"t\\\":1},{\\\"t\\\":2}]}\"]}"}'
    gives 0 '{"log_id":"a\nb","n":4,"tags":[1,2]}'
    try aggr -o 'n=sum(log.n)' --map 'n, m="{\"x\":2}".x' < <(lines '{"log":"{\"n\":1}","log":{}}' '{"log":{"n":2},"log":"{}"}'{,,})
    gives 0 '{"n":0,"m":2}'
}

@test "a string that starts as JSON and is broken is unusable once, and plain text is null" {
    local job=(--stats -g log.level -o 'n=count(), ms=sum(log.ms)')
    lines '{"log":"{\"level\":\"info\",\"ms\":1}"}' >good
    printf '{"log":"%s"}\n' ready '[INFO] x' '[2024-05-01] x' '{a=1}' '{} not found' '' '\u001b[0m' >plain
    try aggr "${job[@]}" good plain
    gives 0 '{"log_level":"info","n":1,"ms":1}' '{"log_level":null,"n":7,"ms":0}'
    printf '{"log":"%s"}\n' '{\"level\":\"info\",\"ms\":1' '{\"ms\":1} and more' '{' '{\"ms\":1}\u0000' >broken
    try aggr "${job[@]}" good broken
    gives 1 '{"log_level":"info","n":1,"ms":1}' '{"log_level":null,"n":4,"ms":0}'
    says '^aggr: broken:1: log.level: .* starts as JSON does, but is broken'
    says '"unusable":4,'
    evaluates '{"a":"[1,","o":"{\"x\"","p":"{"}' 1 <<<'[a[0], from_json(o), trim(p).x] => [null,null,null]'
    same "$(grep -c broken <<<"${stderr?}")" 3
}

@test "a large record gives under --each what its elements give as records" {
    local job=(--where 'x.n % 7 != 3' -g 'k=x.n % 3' -o 'f=first(.).x, l=last(.).x, hi=max_by(., x.v).x, lo=min_by(., x.v, 2)[].x,
        id=last(id), a=sum(m[x.k]), b=sum(list[x.n - 50]), c=count_if(x.k in m), d=count_if("{{x.n * 2}}" in list)')
    jq -nc 'range(3) as $id | {$id, a: [range(100 + $id) | {n: ., k: "k\(. * 2)", v: ((. + $id) * 37 % 11)}],
        m: ([range(99) | {key: "k\(.)", value: (. + $id)}] | from_entries), list: [range(120) | . * 3 + $id]}' >in
    jq -c '. + {x: .a[]}' in | aggr "${job[@]}" >expected
    has_lines expected 3
    try aggr --each x=a "${job[@]}" in
    gives 0 "$(<expected)"
    local trigger
    for trigger in '-c 7' '--max-groups 2' '--batch floor(x.n/30)' '--batch list' '-t x.n+1e9 -w 20s' \
        '-t x.n+1e9 --until 2001-09-09T01:47:30Z'; do
        # shellcheck disable=SC2086 # an option and its value
        same "$(aggr --each x=a $trigger "${job[@]}" -o 'last(list)' in)" \
            "$(jq -c '. + {x: .a[]}' in | aggr $trigger "${job[@]}" -o 'last(list)')"
    done
}

@test "a large record is whole in each row and state that a count cuts out of its elements" {
    jq -n '{s: ("é\n" * 300), o: [range(3) as $o | {$o, s: ("x" * 600), i: [range(5)]}]}' >in
    local job=(--each o --each i=o.i -c 4 -o 'a=first(.), b=last(o), c=max_by(s, i)')
    jq -c '.o = .o[] | . + {i: .o.i[]}' in | aggr "${job[@]:4}" >expected
    { aggr "${job[@]}" --state s in && aggr "${job[@]}" --state s --drain </dev/null; } | cmp - expected
    printf '{"a":[1,2],"s":"\xff%600s"}' '' >in
    try aggr --each a -c 9 -o 'n=last(.).a' in
    gives 1 '{"n":2}'
    says UTF-8
}
