#!/usr/bin/env bats
# bats file_tags=address,thread
# Input from which the job cannot have meant to get nothing: mistyped paths, and files without one good record.

load helpers

@test "a likely slip makes the status 1, and a path that is merely absent does not" {
    lines '{"total":1,"ship":{"city":"Oslo"},"items":[{"price":2}],"log":"{\"level\":1}","http":{"code":1}}' >in
    local path
    for path in totl:total Total:total city:ship.city ship.cty:ship.city level:log.level 'items.price:items[].price'; do
        try aggr -o "n=count(${path%:*})" in
        gives 1 '{"n":0}'
        same "${stderr?}" "aggr: no record has ${path%:*}; did you mean ${path#*:}?"
    done
    for path in refund error.code; do
        try aggr -o "n=count($path)" in
        gives 0 '{"n":0}'
        says "^aggr: no record has $path"
    done
}

@test "an absent path that the row shows as null needs no warning, unless it may be a slip" {
    try aggr -o 'last(error)' <<<'{"total":1}'
    gives 0 '{"last_error":null}'
    says_nothing
    try aggr -o 'last(totl)' <<<'{"total":1}'
    gives 1 '{"last_totl":null}'
    says 'did you mean total'
}

@test "a slip is excused by ??, and by a job that reads both names" {
    try aggr -o 'n=sum(totl ?? 0)' <<<'{"total":1}'
    gives 0 '{"n":0}'
    try aggr -o 'n=sum(totl ?? 0), m=sum(totl)' <<<'{"total":1}'
    gives 1 '{"n":0,"m":0}'
    try aggr -o 'a=sum(errors), b=sum(error)' <<<'{"errors":1}'
    gives 0 '{"a":1,"b":0}'
}

@test "a word that was meant as text or as a literal is recognised" {
    local pair
    for pair in 'error=if that is text, write "error"$' 'True=did you mean true' 'undefined=did you mean null'; do
        try aggr --where "level == ${pair%=*}" <<<'{"level":"error"}'
        gives 0 '{"count":0}'
        says "^aggr: no record has ${pair%=*}; ${pair#*=}"
    done
}

@test "where the names of rows are not known beforehand, they are checked at the end" {
    local job=(-g k -o '...last(.)')
    lines '{"k":1}' '{"k":2,"total":5}' >in
    try aggr "${job[@]}" --sort -totl in
    gives 1 '{"k":1}' '{"k":2,"total":5}'
    says '^aggr: no row has totl; did you mean total\?$'
    try aggr "${job[@]}" --having 'Total > 1' in
    gives 1
    says 'no row has Total'
    try aggr "${job[@]}" --map refund in
    gives 0 '{"refund":null}' '{"refund":null}'
    says 'no row has refund'
    try aggr "${job[@]}" --having '!partial && total' --map 'a=total + (totl ?? 1), b=a * 2' --sort b in
    gives 0 '{"a":6,"b":12}'
    says_nothing
}

@test "a member of the record's own source is suggested with its dot" {
    lines '{"source": {"connector": "http", "aggregate": {"group_by": "source.id"}}}' >job.json
    try aggr -f job.json <<<'{"source":{"id":2}}'
    gives 1 '{"id":null,"count":1}'
    says 'no record has source\.id; did you mean \.source\.id\?'
}

@test "the field of --text is not missed where all lines are JSON" {
    try aggr --strict --text line -o 'count(line)' <<<'{"lines":1}'
    gives 0 '{"count_line":0}'
    says_nothing
}

@test "one record that has the path clears it, however late it comes" {
    { yes '{"errors":0}' | head -n 30000 && lines '{"error":1}' && yes '{"errors":0}' | head -n 100; } >in
    try aggr -o 'sum(error)' in
    gives 0 '{"sum_error":1}'
    says_nothing
    try aggr -o 'sum(error)' < <(cat in)
    gives 0 '{"sum_error":1}'
    same "$stderr" 'aggr: no record of the first 10,000 has error; did you mean errors?'
    try aggr -o 'sum(eror ?? 0), sum(errrors)' in
    same "$status" 1
    says '^aggr: no record has errrors'
}

@test "a path that an earlier run of the state found is no slip" {
    lines '{"error":1}' >log
    aggr --state s -o 'sum(error)' log
    lines '{"errors":0}' >>log
    try aggr --state s -o 'sum(error)' log
    gives 0 '{"sum_error":1}'
    says_nothing
}

@test "input without one good record is reported, whatever -q and --max-bad say" {
    try aggr -q --max-bad any < <(lines 'no json' 'here')
    gives 1 '{"count":0}'
    same "$stderr" 'aggr: the input has 2 bad lines and not one good record; leave out -q to see why'
    try aggr -q --max-bad any -t t -w 1m <<<'{"t":"soon"}'
    gives 1
    says 'not one good record'
    try aggr -q --max-bad any --where false < <(lines 'no json' 1)
    gives 0 '{"count":0}'
    says_nothing
}

@test "with --state, a run may bring only a bad line once there have been records" {
    lines oops >log
    run -1 aggr -q --max-bad any --state s log
    lines 1 >>log
    aggr -q --max-bad any --state s log
    lines oops >>log
    try aggr -q --max-bad any --state s log
    gives 0 '{"count":1}'
    says_nothing
}

@test "CSV, TSV and logfmt get one message, with a command that converts them" {
    local name content command quiet
    while IFS='|' read -r name content; do
        printf '%b' "$content" >in
        for quiet in --stats -q; do
            try aggr "$quiet" --max-bad any -o 'sum(qty)' in
            gives 1 '{"sum_qty":0}'
            same "$(grep -c "^aggr: " <<<"$stderr")" 1
            says "^aggr: in.* looks like $name, not JSON"
        done
        command=$(cut -d '`' -f 2 <<<"$stderr")
        same "$(eval "$command" in | aggr -o 'sum(qty)')" '{"sum_qty":3}'
    done <<'END'
CSV|sku,qty\na,1\nb,2\n
CSV|\xef\xbb\xbf"item name","qty"\r\n"a, large","1"\r\n"b","2"\r\n
CSV|sku;qty\na;1\nb;2\n
TSV|id\tqty\n7\t1\n8\t2\n
logfmt|level=info msg="a qty=9" qty=1 note="x \\" qty=7"\nlevel=warn qty=2\n
END
}

@test "prose is not taken for CSV, and a torn record after a header is still shown" {
    try aggr < <(lines 'Hello, world' '{"n":1}')
    says 'it is plain text'
    try aggr < <(lines 'a,b' '{"n":1}' '{"n":')
    says '^aggr: stdin:3: the record is cut short'
}
