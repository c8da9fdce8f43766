#!/usr/bin/env bats
# bats file_tags=address,clang,thread
# --step: JavaScript accumulators.
# shellcheck disable=SC2016 # template literals

load helpers
load support/receiving

# script LINE...: writes step.js.
script() {
    lines "$@" >step.js
}

@test "a script gets the records in order, and the context" {
    script 'exports.step = (events, context) => ({ ...context, ns: events.map((event) => event.n) });'
    try aggr -t t -w 1m -g k,j --step step.js < <(lines '{"t":1714557601,"k":"é","j":null,"n":2}' '{"t":1714557600,"k":"é","n":1}')
    gives 0 '{"windowStart":"2024-05-01T10:00:00Z","windowEnd":"2024-05-01T10:01:00Z","groupKey":["é",null],"reason":"end","ns":[2,1]}'
    says_nothing
}

@test "a result is one row, several or none, and promises are awaited" {
    script 'const later = (value) => new Promise((resolve) => setTimeout(resolve, 5, value));' \
        'const results = [later({ a: 1 }), [{ b: 1 }, null, later({ b: 2 })], null, undefined, [], {}];' \
        'module.exports = { step: ([n]) => results[n] };'
    try aggr -c 1 --step step.js < <(seq 0 5)
    gives 0 '{"a":1}' '{"b":1}' '{"b":2}' '{}'
}

@test "its rows are shaped like any others" {
    script 'exports.step = (events) => events.map((n) => ({ n }));'
    try aggr -c 4 --step step.js --having 'n != 4' --map 'm=n * 2' --sort -m --limit 2 < <(seq 8)
    gives 0 '{"m":6}' '{"m":4}' '{"m":16}' '{"m":14}'
}

@test "only the reason tells a script of a late row" {
    script 'exports.step = (events, { reason }) => ({ reason });'
    try aggr -q -t . -w 1m --lateness 0 --step step.js < <(lines 1714557600 1714557900 1714557601)
    gives 0 '{"reason":"window"}' '{"reason":"late"}' '{"reason":"end"}'
}

@test "integers beyond 2^53 are BigInt, and keep their digits" {
    script 'exports.step = ([event], { groupKey }) =>' \
        '    ({ ...event, kinds: [...event.all, groupKey].map((n) => typeof n).join(), next: groupKey + 1n });'
    record='"id":18446744073709551615,"all":[9007199254740992,-9007199254740993,0.12345678901234568,"\":12345678901234567890"]'
    try aggr -g id --step step.js <<<"{$record}"
    gives 0 "{$record"',"kinds":"number,bigint,number,string,bigint","next":18446744073709551616}'
}

@test "__proto__ stays data, and half a surrogate pair becomes U+FFFD" {
    script 'exports.step = ([event]) => ({ ...event, leaked: event.x, half: "😀"[0] + "\\ud83d" });'
    try aggr -c 1 --step step.js < <(lines '{"__proto__":{"x":1}}' '{"__proto__":12345678901234567890}')
    gives 0 '{"__proto__":{"x":1},"half":"�\\ud83d"}' '{"__proto__":12345678901234567890,"half":"�\\ud83d"}'
}

@test "require starts from the script's folder, whatever its package.json says" {
    mkdir -p job/node_modules/half
    lines '{"type":"module"}' >job/package.json
    lines 'module.exports = (n) => n / 2;' >job/node_modules/half/index.js
    lines '{"base":10}' >job/settings.json
    lines 'const half = require("half"), { base } = require("./settings.json");' \
        'exports.step = async () => ({ n: half(base), in: (await import("node:path")).basename(__dirname) });' >job/step.js
    try aggr --step job/step.js <<<1
    gives 0 '{"n":5,"in":"job"}'
    says_nothing
}

@test "a script's output goes to standard error, and it cannot take aggr's input" {
    script 'const fs = require("fs"), stolen = fs.readFileSync(0, "utf8");' \
        'exports.step = (events) => { console.log("one"); process.stdout.write("two\n"); fs.writeSync(1, "three\n");' \
        '    return { stolen, events }; };'
    try aggr --step step.js < <(seq 2)
    gives 0 '{"stolen":"","events":[1,2]}'
    same "${stderr?}" one two three
}

@test "each way to fail costs only its own buffer" {
    script 'const ways = [' \
        '    () => { throw new RangeError("too far"); },' \
        '    () => { throw Object.create(null); },' \
        '    () => Promise.reject("refused"),' \
        '    () => 42,' \
        '    () => [{ fine: true }, "text"],' \
        '    () => new Date(0),' \
        '    () => { const loop = {}; loop.loop = loop; return loop; },' \
        '    () => new Promise(() => {}),' \
        '    () => new Promise(() => {}),' \
        '    () => new Promise(() => setTimeout(() => { throw new Error("in a callback"); })),' \
        '    () => ({ fine: true }),' \
        '];' \
        'exports.step = ([n]) => ways[n]();'
    try aggr -c 1 --step step.js --dead-letter dead < <(seq 0 10)
    gives 1 '{"fine":true}'
    same "$(jq -sc 'map(select(.kind == "step") | .records[])' dead)" '[0,1,2,3,4,5,6,7,8,9]'
    says 'step.js: line 2: RangeError: too far'
    says "threw 'refused'"
    says 'gave 42 for a row'
    says 'never settle'
    says 'in a callback'
}

@test "a script that does not load, or no node, stops the job" {
    refuses 'absent.js' --step absent.js
    script '// fine' 'exports.step = (;'
    refuses 'step.js: line 2: SyntaxError' --step step.js
    script 'exports.stop = () => null;'
    refuses 'exports no step function' --step step.js
    script 'process.exit(3);'
    refuses 'status 3 before the script had loaded' --step step.js
    lines 'Object.defineProperty(process.versions, "node", { value: "12.22.9" });' >old.js
    NODE_OPTIONS='--require ./old.js' refuses '^aggr: step.js: --step needs Node.js 18 or later' --step step.js
    AGGR_NODE=./no-node refuses 'cannot run ./no-node.*AGGR_NODE' --step step.js
}

@test "when node dies its buffers are kept, and later ones get a new node" {
    script 'exports.step = ([n]) => (n === 2 ? process.kill(process.pid, "SIGKILL") : { n });'
    start_stream -c 1 --step step.js --dead-letter dead
    send 1 2
    eventually has_lines err 1
    send 3
    end_stream
    gives 1 '{"n":1}' '{"n":3}'
    says 'killed by signal 9'
    same "$(jq -c .records dead)" '[2]'
}

@test "a death costs only the buffer in hand, however many wait behind it" {
    script 'exports.step = ([n]) => (n % 3 === 2 ? process.exit(3) : { n });'
    try aggr -c 1 --step step.js --dead-letter dead < <(seq 6)
    gives 1 '{"n":1}' '{"n":3}' '{"n":4}' '{"n":6}'
    same "$(jq -c .records dead)" '[2]' '[5]'
}

@test "buffers that wait for a new node are kept if the script no longer loads" {
    script 'exports.step = () => { require("fs").writeFileSync(__filename, "("); process.exit(3); };'
    try aggr -c 1 --step step.js --dead-letter dead < <(seq 3)
    gives 1
    says SyntaxError
    same "$(jq -c .records dead)" '[1]' '[2]' '[3]'
}

@test "nothing vanishes when node dies on every call" {
    script 'exports.step = () => process.exit(0);'
    try aggr -c 1 --step step.js --dead-letter dead < <(seq 300)
    gives 1
    jq '.records[]' dead | cmp - <(seq 300)
}

@test "an error outside any call is reported" {
    script 'exports.step = () => { setTimeout(() => { throw new Error("stray"); }); return {}; };'
    try aggr --step step.js <<<1
    gives 1 '{}'
    says stray
    says 'outside any call'
}

@test "work that a script leaves behind is finished, but a timer does not keep aggr waiting for ever" {
    script 'setInterval(() => {}, 1e6);' 'exports.step = () => void require("fs").promises.writeFile("left", "done\n");'
    try aggr --step step.js <<<1
    gives 0
    same "$(<left)" 'done'
}

@test "large buffers, large results and many small ones do not deadlock" {
    script 'exports.step = (events) => events;'
    jq -nc 'range(4) | {n: ., text: ("é" * 400000)}' >in
    jq -nc 'range(5000) | {n: .}' >>in
    aggr -c 1 --step step.js in | cmp - in
}

@test "Ctrl-C flushes through the script" {
    script 'exports.step = (events, { reason }) => ({ events, reason });'
    start_stream -c 2 -g '. > 1' --step step.js
    send 1 2 3
    eventually has_lines out 1
    kill -INT -- "-$STREAM_PID"
    await_stream
    gives 130 '{"events":[2,3],"reason":"count"}' '{"events":[1],"reason":"signal"}'
}

@test "--partial needs no node" {
    script 'exports.step = (events) => ({ events });'
    seq 2 | AGGR_NODE=./no-node aggr --step step.js --partial >part
    try aggr --step step.js --merge part
    gives 0 '{"events":[1,2]}'
}

@test "node ends when aggr is killed, also in the middle of an endless loop" {
    lines 'exports.step = () => { require("fs").writeFileSync("pid", process.pid + "\n"); for (;;); };' >s.js
    start_stream -c 1 --step s.js
    send 1
    eventually has_lines pid 1
    kill -KILL "$STREAM_PID"
    eventually is_gone "$(<pid)"
}
