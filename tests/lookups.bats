#!/usr/bin/env bats
# bats file_tags=address,thread
# --lookup: tables of records, and single values.
# shellcheck disable=SC2016

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    lines '{"sku":"api","price":"0.002","tier":{"name":"a\"b"},"tags":[1,2]}' '{"sku":7,"price":1.5,"tier.name":"flat"}' >prices
    lines '{"usd": 1, "eur": 1.1, "by": {"de": {"vat": 19}}, "steps": [10, 100]}' >rates
    PRICES=(--lookup 'prices[sku]=prices')
}

@test "a table is joined by its key, which matches as == does" {
    try aggr "${PRICES[@]}" -g 'tier=prices[k].tier.name' -o 'due=sum(n * prices[k].price), tags=sum(prices[k].tags[])' \
        < <(lines '{"k":"api","n":1000}' '{"k":"7","n":2}' '{"k":7.0,"n":2}' '{"k":{"$numberInt":"7"},"n":2}' '{}')
    gives 0 '{"tier":"a\"b","due":2,"tags":3}' '{"tier":"flat","due":9,"tags":0}' '{"tier":null,"due":0,"tags":0}'
    says_nothing
    try aggr "${PRICES[@]}" -o 'a=prices.api.price, b=prices[7], c=first(prices["api"][f]), d=first([.prices, source.prices])' \
        <<<'{"f":"tags","prices":5}'
    gives 0 '{"a":"0.002","b":{"sku":7,"price":1.5,"tier.name":"flat"},"c":[1,2],"d":[5,5]}'
}

@test "a key that the table lacks is unusable, unless the job expects that" {
    try aggr "${PRICES[@]}" --stats -o 'due=sum(n * prices[k].price), first(prices[k].tier)' <<<'{"k":"gone","n":5}'
    same "status ${status?}" 'status 1'
    says '^aggr: stdin:1: k: "gone" is not in prices; .*\(prices\[k\]\.price \?\? 0\)'
    says '"unusable":1,'
    try aggr "${PRICES[@]}" -o 'a=sum(n * (prices[k].price ?? 2)), b=first(default(prices[k], "no")), c=count_if(k in prices),
        d=count_if(prices[k].price == null), e=count_if(contains(prices, 7))' <<<'{"k":"gone","n":5}'
    gives 0 '{"a":10,"b":"no","c":0,"d":1,"e":1}'
    says_nothing
    try aggr "${PRICES[@]}" -o 'x=first(prices[k].price ?? prices[n].price)' <<<'{"k":"gone","n":5}'
    gives 1 '{"x":null}'
}

@test "texts that equal one number are different keys, and that number is ambiguous" {
    lines '{"id":"7","v":1}' '{"id":"007","v":2}' '{"id":"true","v":3}' >codes
    try aggr --lookup 'codes[id]=codes' -o 'v=collect_field(codes[.].v)' < <(lines '"007"' '"7"' true 7)
    gives 1 '{"v":[2,1,3,null]}'
    says '^aggr: stdin:4: .*two keys'
}

@test "the key may be any expression" {
    lines '{"a":"x","b":1,"v":1}' '{"a":"X","b":2,"v":2}' >pairs
    try aggr --lookup 'pairs[[lowercase(a), b]]=pairs' -o 'v=first(pairs[["x", .]].v)' <<<2
    gives 0 '{"v":2}'
}

@test "a single value can be indexed, searched, and used as a constant" {
    lines '["a", 7]' >vip
    lines '["10.0.0.0/8"]' >nets
    try aggr --lookup rates=rates --lookup vip=vip --lookup nets=nets -o 'a=sum(n * rates[c]), b=rates.eur * 2,
        c=first(rates.by[land].vat), d=count_if(n in vip), e=count_if(ip in nets), f=vip[-1], g=histogram(n, rates.steps)[0].count' \
        <<<'{"n":"7","c":"eur","land":"de","ip":"10.1.1.1"}'
    gives 0 '{"a":7.7,"b":2.2,"c":19,"d":1,"e":1,"f":7,"g":1}'
    try aggr --lookup rates=rates -o 'a=first(rates[c]), b=first(rates.by[land].vat), c=rates.gbp ?? 3' <<<'{"c":"gbp","land":"fr"}'
    gives 1 '{"a":null,"b":null,"c":3}'
    says 'c: "gbp" is not in rates'
    says 'land: "fr" is not in rates'
    refuses 'rates has nothing there' --lookup rates=rates -o 'sum(n * rates.gbp)'
}

@test "it works wherever an expression does" {
    try aggr "${PRICES[@]}" --each 'tag=prices[k].tags' --where 'prices[k].price > 0' -g k -o 'n=sum(tag), p=prices[k].price' \
        --having 'k in prices' --map 'k, p, due=n * prices[k].price' <<<'{"k":"api"}'
    gives 0 '{"k":"api","p":"0.002","due":0.006}'
    lines '{"lookup": ["prices[sku]=prices"], "output": "p=sum(prices[k].price)"}' >job.json
    try aggr -f job.json <<<'{"k":7}'
    gives 0 '{"p":1.5}'
}

@test "the file may be compressed, an array, indented, or a pipe" {
    jq -s . prices | gzip >packed
    try aggr --lookup 'prices[sku]=packed' -o 'p=sum(prices[.].price)' <<<7
    gives 0 '{"p":1.5}'
    echo 7 >in
    try aggr --lookup 'prices[sku]=-' --lookup rates=<(gzip <rates) -o 'p=sum(prices[.].price * rates.eur)' in <packed
    gives 0 '{"p":1.65}'
    refuses 'standard input cannot be both' --lookup 'prices[sku]=-'
}

@test "a table may change between the runs of a state, and partial runs use it" {
    local job=("${PRICES[@]}" -o 'p=sum(prices[.].price)')
    aggr "${job[@]}" --state saved <<<7 >/dev/null
    aggr "${job[@]}" --partial <<<7 >part
    lines '{"sku":7,"price":2}' >prices
    try aggr "${job[@]}" --state saved <<<7
    gives 0 '{"p":3.5}'
    try aggr "${job[@]}" --merge part part
    gives 0 '{"p":3}'
    refuses 'different job, .*sum\(prices\[\.\]' "${PRICES[@]}" -o 'p=sum(prices[.].sku)' --state saved
    refuses 'different job, .*which of its names --lookup gives' -o 'p=sum(prices[.].price)' --state saved
}

@test "a large table gives each key its own record" {
    seq 40000 | awk '{ printf "{\"id\":\"k%d\",\"v\":%d,\"pad\":\"%300s\"}\n", $1, $1, $1 == 5 ? "x" : "" }' | sed 's/  *"}/"}/' >large
    seq 0 3 50000 | sed 's/.*/{"k":"k&","n":&}/' >in
    try aggr --lookup 'large[id]=large' -o 'right=count_if((large[k].v ?? 0) == n), lacking=count_if(k not in large), pad=length(large.k5.pad)' in
    gives 0 '{"right":13334,"lacking":3334,"pad":300}'
}

@test "a repeated record is harmless, however it is spelled, but a different one is refused" {
    lines '{"sku":"api","price":"0.002","tags":[1,2.0], "tier":{"name":"a\u0022b"}}' >>prices
    try aggr "${PRICES[@]}" -o 'p=prices.api.price' </dev/null
    gives 0 '{"p":"0.002"}'
    lines '{"sku":"7","price":1.5,"tier.name":"other"}' >>prices
    refuses '^aggr: prices:4: the key "7" has a different record in line 2' "${PRICES[@]}" -o 'prices.api.price'
    refuses ':4: the key "7" has a different record' --lookup 'prices[sku]='<(cat prices)
    lines '{"a": 1,' '"a": 2}' >twice
    refuses '^aggr: twice:2: the key "a" has a different record in line 1' --lookup t=twice -o 'sum(t[k])'
}

@test "a table that is missing, broken or no JSON stops the job before it reads" {
    local form
    lines '{"sku":1}' '{"sku":' >broken
    lines 'sku,price' 'a,1' >csv
    lines '// from billing' '{"sku":1}' >comment
    gzip <prices | head -c 40 >cut.gz
    for form in 't[sku]' t; do
        refuses '^aggr: comment:1: not JSON: JSON has no comments' --lookup "$form=comment"
        refuses '^aggr: absent: cannot read it: No such' --lookup "$form=absent"
        refuses '^aggr: \.: cannot read it: .*directory' --lookup "$form=."
        refuses '^aggr: broken:2: ' --lookup "$form=broken"
        refuses '^aggr: csv:1: this looks like CSV.*convert it with .mlr' --lookup "$form=csv"
        refuses '^aggr: cut.gz: ' --lookup "$form=cut.gz"
    done
    lines '{"sku":1}' 'and so on' >prose
    refuses '^aggr: prose:2: not JSON; mend or remove it: and so on$' --lookup 't[sku]=prose'
    refuses '^aggr: prices:2: more follows .*NAME\[KEY\]' --lookup t=prices
    refuses '^aggr: /dev/null: is empty' --lookup t=/dev/null
    refuses '^aggr: prices:1: this record has no id' --lookup 't[id]=prices'
    printf '{"sku":"caf\xe9"}\n' >latin
    refuses '^aggr: latin:1: .*UTF-8' --lookup 't[sku]=latin'
}

@test "a mistake in using a table is refused" {
    local spec
    for spec in prices 'prices[sku]' 'prices[sku=f' '=f' 'a b=f' 'prices='; do
        refuses 'write NAME\[KEY\]=FILE' --lookup "$spec"
    done
    refuses 'the name prices is taken' "${PRICES[@]}" "${PRICES[@]}"
    refuses 'taken by --each' "${PRICES[@]}" --each prices=a
    refuses 'the same for all records' --lookup 'p["sku"]=prices'
    refuses 'prices is a table, so give a key' "${PRICES[@]}" -g prices
    refuses 'no record of prices has prise; did you mean price' "${PRICES[@]}" -o 'sum(prices[k].prise)'
    try aggr "${PRICES[@]}" -o 'd=sum(prices[.].discount)' <<<7
    gives 0 '{"d":0}'
    says 'no record of prices has a value for prices\[\.\]\.discount'
    refuses 'write count_if\(k in prices\)' "${PRICES[@]}" -o 'count(k in prices)'
}

@test "a default does not hide a mistyped column" {
    try aggr "${PRICES[@]}" -o 'd=sum(prices[.].prise ?? 0)' <<<7
    gives 0 '{"d":0}'
    says 'no record of prices has prise; did you mean price'
    try aggr "${PRICES[@]}" -o 'd=sum(prices[.].discount ?? 0)' <<<7
    gives 0 '{"d":0}'
    says_nothing
}

@test "a default that the null never reaches does not excuse a key that the table lacks" {
    local item
    for item in 'total(prices[k].price)' 'least(prices[k].price, 1)' '"{{prices[k].price}}"' '[prices[k].price]'; do
        try aggr "${PRICES[@]}" -g k --map "x=$item ?? 0" <<<'{"k":"gone"}'
        same "status ${status?}" 'status 1'
        says '"gone" is not in prices'
    done
}

@test "a long list gives the same in the job and in a lookup as in each record" {
    jq -nc '[range(40) * 3, "a", "7.50", true, null, [1], "10.0.0.0/8", "10.1.0.0/16", "192.168.1.77/24", "192.168.3.0/25",
        "2001:db8::/32", (range(9) | "172.16.\(. * 2).0/24")] | {list: ., map: (map({key: tostring, value: .}) | from_entries)}' >big
    jq -c '. + {x: (range(12), "9", 7.5, "b", "a", "TRUE", false, null, [1], "10.200.0.1", "11.0.0.0", "10.0.0.0/7", "10.1.2.0/24",
        "192.168.1.0", "192.168.3.128", "192.168.0.0/16", "2001:db8:1::1", "::1", "::ffff:10.0.0.1", (range(19) | "172.16.\(.).9"))}' big >in
    local outputs='a=first(x in @list), b=first(contains(@list, x)), c=first("{{x}}" in keys(@map)), d=first(@map["{{x}}"] ?? 0),
        e=first(@list[length("{{x}}")]), f=first(length(entries(@map)))'
    aggr -c 1 -o "${outputs//@/}" in >expected
    aggr -c 1 --lookup big=big -o "${outputs//@/big.}" in | cmp - expected
    aggr -c 1 -o "a=first(x in $(jq -c .list big))" in | cmp - <(jq -c '{a}' expected)
    same "$(jq -s 'map(select(.a)) | length' expected)" 24
}
