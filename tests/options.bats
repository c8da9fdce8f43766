#!/usr/bin/env bats
# bats file_tags=address
# The command line: values, combinations, the names of a row's fields, --help and completions.

load helpers

# accepts ARGUMENT...: the job runs on empty input without a word.
accepts() {
    try aggr "$@" </dev/null
    says_nothing && same "status $status" "status 0"
}

# names EXPECTED ARGUMENT...: the fields of the row for one sample record, with commas between.
names() {
    local record='{"t":"2024-05-01T10:00:00Z","k":"a","ms":5,"ship":{"city":"Oslo"},"tags":[1,2],"source":{"ip":1}}'
    same "$(aggr "${@:2}" <<<"$record" | jq -r 'keys_unsorted | join(",")')" "$1"
}

long_options() {
    aggr --help | sed -n '/^Common/,/^Aggregates/p' | grep -oE '(  |  -., )--[a-z-]+' | sed 's/.* //' | sort
}

@test "--help starts with examples and fits 80 columns" {
    try aggr --help
    says_nothing
    [[ $status == 0 && $output == Usage:*Examples:*--output*--version*percentile* ]]
    same "$(awk 'length > 80' <<<"$output")" ""
    same "$(aggr -h)" "$output"
}

@test "--version prints the version, and a failed write is an error" {
    [[ $(aggr --version) =~ ^aggr\ [0-9]+\.[0-9]+\.[0-9]+$ && $(aggr -V) == "$(aggr --version)" ]]
    try bash -c 'aggr --help >&-'
    gives 2
    says 'cannot write to standard output'
}

@test "a mistyped option gets the nearest name" {
    refuses 'unknown option --windw; did you mean --window\?' --windw=5m
    refuses 'did you mean --group-by' --group_by k
    refuses '--max-b is ambiguous; write --max-buffer or --max-bytes or --max-bad' --max-b 1
    refuses 'unknown option --zzzzzzzz; aggr --help' --zzzzzzzz
    refuses 'unknown option -x' -qx
    refuses '--window needs a value' -w
    refuses '--fill takes no value' --fill=yes
    refuses '--dead-letter: needs a file, but -q looks like an option' --dead-letter -q
    refuses '--state: needs a file' --state -
    refuses '--exec: the value is empty' --exec ''
}

@test "options may follow files, and -- ends them" {
    lines 1 2 >in
    lines 4 >-c
    POSIXLY_CORRECT=1 try aggr in -o 'sum(.)' -- -c
    gives 0 '{"sum":7}'
}

@test "repeated options add up or are refused, but the last -j wins" {
    try aggr --where '. > 1 || . == 0' --where '. < 4' -o 'sum(.)' -o 'count()' -j 1 -j 3 < <(seq 5)
    gives 0 '{"sum":5,"count":2}'
    try aggr -g 'n=.' --having 'n > 1' --having 'n < 3' < <(seq 3)
    gives 0 '{"n":2,"count":1}'
    refuses '--where: ' --where 'a) || (b' --where c
    refuses '--window: given twice, as "1m" and as "5m"' -w 1m -w 5m
    accepts -w 1m -w 1m -q -q
}

@test "numbers, sizes and durations are checked" {
    refuses '--count: "0" will not do' -c 0
    refuses '--count: "1.5" will not do' -c 1.5
    refuses '--count: .*at most 18 digits' -c 99999999999999999999
    refuses '--max-buffer: "-1"' -b -1
    refuses '--threads: ' -j 0
    refuses '--limit: ' --limit 0
    refuses '--max-bad: ' --max-bad some
    refuses '--max-bytes: .*K, M or G' --max-bytes 5X
    refuses '--max-bytes: ' --max-bytes 0
    refuses '--max-record: 2G is too large' --max-record 2G
    refuses '--window: "5": .*ms, s, m, h' -w 5
    refuses '--window: must be longer than 0' -w 0
    refuses '--gap: must be longer than 0' --gap 0
    refuses '--slide: .*longer than the window' -w 1m --slide 2m
    refuses '--tz: unknown time zone "Europe/Berln"' --tz Europe/Berln
    refuses '--time-format: .*year' -t t -w 1m --time-format %H:%M
    accepts -j 100000 -b 0 --max-record 1G --max-bytes 1.5MiB --max-bad any -w '30 minutes'
}

@test "a size counts in powers of 1024" {
    try aggr --max-bytes 1K < <(yes 1 | head -n 1025)
    gives 0 '{"count":1024}' '{"count":1}'
}

@test "settings in the environment are checked" {
    AGGR_VECTOR=mmx refuses 'AGGR_VECTOR: "mmx" is not available'
    AGGR_BLOCK_SIZE=lots refuses 'AGGR_BLOCK_SIZE: '
    AGGR_VECTOR=portable AGGR_BLOCK_SIZE=16 AGGR_SHAPES=0 accepts
}

@test "an option that lacks its partner is refused" {
    refuses '--time: needs --window or --gap' -t t
    refuses '--align: needs --window' --align
    refuses '--slide: needs --window' --slide 1m
    refuses '--fill: needs --window' --fill
    refuses '--lateness: needs --time' -w 1m --lateness end
    refuses '--time-format: needs --time' --time-format epoch_s
    refuses '--discard: needs --batch' --discard a
    refuses '--ports: needs --batch' --ports all
    refuses '--retry: needs --post or --exec' --retry 1
    refuses '--backoff: needs --retry' --exec cat --backoff 1s
    refuses '--drain: needs --follow or --state' --drain
}

@test "options that contradict each other are refused" {
    refuses '--gap: cannot go with --window' -t t -w 1m --gap 1m
    refuses '--gap: cannot go with --fill' --gap 1m -w 1h --fill
    refuses '--align: cannot go with --time' -t t -w 1m --align
    refuses '--fill: cannot go with --batch' -w 1m --fill --batch v
    refuses '--table: cannot go with --exec' --table --exec cat
    refuses '--strict: cannot go with --max-bad' --strict --max-bad 1
    refuses '--step: cannot go with --output' --step s.js -o 'count()'
    refuses '--ports: cannot go with --count' --batch v --ports all -c 5
    refuses '--map: acts on the ports that have no file' --batch v --ports start=f --map a
    [[ ! -e f ]]
}

@test "a job that depends on where the input was cut cannot be split" {
    refuses '--partial: cannot go with --count' --partial -c 10
    refuses '--merge: cannot go with --max-groups' --merge -g k --max-groups 10
    refuses '--merge: cannot go with --batch' --merge --batch v
    refuses '--partial: cannot go with --window.*add -t' --partial -w 1m --align
    refuses '--partial: cannot go with --lateness' --partial -t t -w 1m --lateness 5s
    refuses '--partial: cannot go with --state' --partial --state s
    refuses '--partial: cannot go with --table' --partial --table
    accepts --partial -t t -w 1m --lateness end -b 0 -g k --having 'count > 1' --sort -count --limit 1
}

@test "combinations that mean something are accepted" {
    accepts --gap 1m -w 1h
    accepts --batch v -t t -w 1h --slide 1m -c 5
    accepts --tz Asia/Tokyo --where 'time(t) > 0'
    accepts -w 1mo
    accepts --strict --dead-letter dead -q
    accepts --batch v --ports all --ports error=errors --having 'anything > 1'
}

@test "a zone is refused where it could change nothing" {
    refuses '--tz: .*--align' -w 1d --tz Asia/Tokyo
    refuses '--tz: .*change nothing' -g k -o 'sum(n)' --tz Asia/Tokyo
    accepts --tz Asia/Tokyo -w 1d --align
    accepts --tz Asia/Tokyo --gap 1m
    accepts --tz Asia/Tokyo -w 1d -o 'until=window.end'
    accepts --tz Asia/Tokyo -o 'latest="at {{t | max}}"'
    accepts --tz Asia/Tokyo -o 'count_if(t >= "2024-05-01")'
    accepts --tz Asia/Tokyo -g t --sort t
}

@test "ports are checked" {
    refuses 'unknown port "begin"' --batch v --ports start,begin
    refuses '"start" is named twice' --batch v --ports start=a,start=b
    refuses 'lacks its file' --batch v --ports start=
    refuses '--batch-field: .*_port' --batch v --ports all --batch-field _port
}

@test "a port that is named keeps its file beside all" {
    try aggr --batch v --ports 'start=starts, all' <<<'{"v":1}'
    gives 0 '{"v":1,"batch":1,"_port":"data"}' '{"v":1,"batch":1,"_port":"end"}'
    same "$(<starts)" '{"v":1,"batch":1,"_port":"start"}'
}

@test "--sort and --limit put arrival windows on the calendar" {
    names count -w 1h
    names window_start,window_end,count -w 1h --sort count
    names window_start,window_end,count -w 1h --limit 1
}

@test "unnamed items are named by their parts, or their text" {
    names 'ship_city,source_ip,tags_0,lowercase_k,ms + 1,count' \
        -g 'source.ship.city, .source.ip, tags[0], k | lowercase, ms + 1'
    names 'sum_ms,percentile_ms_99,max_by_k_ms,collect,key,window_reason,sum(ms * 2)' \
        -o 'sum(ms), percentile(ms, 99), max_by(k, ms), collect(), group.key, window.reason, sum(ms * 2)'
    names 'a b' -o '"a b"=count()'
}

@test "bounds, keys and the batch value lead the row unless an output has them" {
    local job=(-t t -w 1h -g 'k,city=ship.city' --batch ms)
    names window_start,window_end,k,city,batch,count "${job[@]}"
    names k,city,batch,to "${job[@]}" -o to=window.end
    names window_start,window_end,batch,x "${job[@]}" -o 'x=group.key[1]'
    names window_start,window_end,k,batch,x "${job[@]}" -o x=ship.city
    names window_start,window_end,k,city,batch,x "${job[@]}" -o 'x=uppercase(city)'
    names window_start,window_end,k,city,count,at "${job[@]}" --batch-field at -o 'count(), batch.value'
}

@test "outputs can compute with keys, and look inside them" {
    try aggr -g 'a, n % 2' -o 'x=(n%2) + count(), y=group.key[0].b, z=source.a' <<<'{"a":{"b":7},"n":3}'
    gives 0 '{"x":2,"y":7,"z":{"b":7}}'
}

@test "ip and source.ip stay apart where a record has both" {
    try aggr -q -g 'a=k, b=source.k' -o 'c=source.k, d=sum(n), e=sum(source.n)' <<<'{"source":{"k":1,"n":2}}'
    # No record has k or n, which is taken for a slip.
    gives 1 '{"a":null,"c":1,"d":0,"e":2}'
}

@test "batch expressions can look inside their values, and a leading dot means a field" {
    try aggr --batch v --batch-expr 'newValue.id + .newValue' <<<'{"v":{"id":1},"newValue":10}'
    gives 0 '{"batch":11,"count":1}'
    refuses '--batch: currentValue is not known yet' --batch 'currentValue + 1'
}

@test "two fields of one name are refused" {
    refuses '--output: two fields .* "sum_a"' -o 'sum(a), sum(source.a)'
    refuses 'two fields .* "count"' -g count
    refuses 'two fields .* "window_end"' -t t -w 1m -g window_end
    refuses '"batch".*--batch-field' -g batch --batch v
    refuses '--map: two fields' --map 'count, count=1'
    refuses 'marks late rows' -t t -w 1m -o 'late=count()'
    accepts -o 'late=count()' -g k
}

@test "misplaced paths and aggregates are refused with a hint" {
    refuses 'write first\(total\)' -o total
    refuses 'did you mean count\(\)' -o count
    refuses 'did you mean window.start' -o window.strat
    refuses 'batch.value needs --batch' -o batch.value
    refuses 'cannot stand inside another' -o 'sum(max(a))'
    refuses '--where: .*aggregate.*-o' --where 'count() > 1'
    refuses '--signal: .*aggregate.*-o' --batch v --signal 'sum(a)'
    refuses 'write count_if\(a > 1\)' -o 'count(a > 1)'
    refuses 'write count\(\) or count\(x\)' -o 'count(a, b)'
    refuses '--each: the elements of this need a name' --each '[a, b]'
}

@test "the parameters of aggregates are constants in range" {
    refuses 'write 95, or "0.95%"' -o 'percentile(a, 0.95)'
    refuses 'from 0 to 100' -o 'percentile(a, 101)'
    refuses 'from 0 to 100' -o 'approx_percentile(a, "high")'
    refuses 'write a constant' -o 'percentile(a, b)'
    refuses 'whole number' -o 'top(a, 0)'
    try aggr -o 'a=percentile(., "0.5%"), b=percentile(., 1), c=percentile(., 100 / 4)' < <(seq 0 200)
    gives 0 '{"a":1,"b":2,"c":50}'
}

@test "shaping may only name what the row has" {
    refuses '--having: the row has no field "cuont"; did you mean "count"' --having 'cuont > 1'
    refuses '--map: .*choose from: k, count' -g k --map zzzzzz
    refuses '--sort: the row has no field "sum\(a\)"; did you mean "sum_a"' -o 'sum(a)' --sort '-sum(a)'
    refuses '--sort: after --map, the row has no field "count"' --map n=count --sort count
    refuses '--sort: a name is missing' --sort count,
    refuses '--having: .*name this in -o' --having 'count() > 1'
    refuses 'no field "late"' --having late
    accepts -t t -w 1m --having 'not late'
    accepts -g k -o '"a, b"=count(), round(avg(x), 2), percentile(x, 99.9)' \
        --sort '-"a, b", +round(avg(x), 2)' --having '."percentile_x_99.9" > source.k.deeper'
}

@test "a saved job is recognised in any spelling, and no other is" {
    aggr --state s -t t -w 1m -g k -o 'count(), sum(a*b)' --where 'x and y' </dev/null
    accepts --state s -t source.t -w 60s -g k=.k -o 'count=count()' -o 'sum(a * b)' --where 'x && y' \
        --tz UTC --slide 1m --lateness 1h --having 'count > 1' --max-bad 3
    local change
    for change in '--tz Asia/Tokyo' '-c 5' '--fill' '--where z' '-g j' '--each e' '--batch v' '--slide 1s'; do
        # shellcheck disable=SC2086
        refuses 'job' --state s -t t -w 1m -g k -o 'count(), sum(a*b)' --where 'x and y' $change
    done
}

@test "bash completes every option, and their choices" {
    aggr --completions bash >script
    offer() {
        bash -c 'source ./script; _aggr aggr "$2" "$1"; printf "%s\n" "${COMPREPLY[@]}"' - "$@"
    }
    same "$(offer aggr -- | sort)" "$(long_options)"
    same "$(offer --time-format epoch_m)" epoch_ms
    refuses 'choose bash, zsh or fish' --completions csh
}

@test "zsh is told of every option" {
    command -v zsh || skip "zsh is not installed"
    aggr --completions zsh >_aggr
    zsh -fc '_arguments() { print -l -- "$@" }; fpath=(.); autoload _aggr; _aggr' >specifications
    same "$(sed -nE 's/^\*?(--[a-z-]+)=?\[.*/\1/p' specifications | sort)" "$(long_options)"
}

@test "fish completes every option" {
    command -v fish || skip "fish is not installed"
    aggr --completions fish >script
    same "$(HOME=$PWD fish --no-config -c 'source ./script; complete -C "aggr --"' | cut -f1 | sort)" "$(long_options)"
}

@test "an output that uses another is told how to" {
    refuses 'cannot use another.*--map' -o 'n=count(), half=n / 2'
}

@test "a name that is cut short, or comes from another tool, gets the right suggestion" {
    refuses 'did you mean --group-by' --grop k
    refuses 'did you mean avg' -o 'mean(x)'
}
