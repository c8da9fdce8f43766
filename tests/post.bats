#!/usr/bin/env bats
# bats file_tags=address,thread
# --post and --header, against a server on loopback.

load helpers
load support/receiving

# Each record becomes one row.
AS_THEY_ARE=(-c 1 -o 'answers=first(answers), echo=first(echo)')

@test "rows arrive in order as JSON, over one connection, each with a key of its own" {
    start_server
    jq -nc '{text: "é\"$x"}, {text: "same"}, {text: "same"}, {text: ("x" * 3000000)}' >in
    try aggr -c 1 -o 'text=first(text)' --post "$URL/rows?a=1" --stats in
    gives 0
    says '"rows":4,'
    jq -r .body requests | cmp - in
    same "$(jq -r '[.method, .url, .headers["content-type"], .connection] | @tsv' requests | uniq | cut -f 1-3)" \
        $'POST\t/rows?a=1\tapplication/json'
    aggr -c 1 -o 'text=first(text)' --post "$URL" in
    same "$(jq -r .key requests | sort -u | grep -Ec '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')" 8
}

@test "passing faults are tried again under the same key, and other answers are not" {
    start_server
    jq -nc '{answers: ([503, "reset", 408], [500, 502, 429, 504], [400], [302], [404], [201])}' >in
    try aggr "${AS_THEY_ARE[@]}" --post "$URL" --backoff 1ms --dead-letter dead --stats in
    gives 1
    same "$(jq -c '[.key, .url]' requests | uniq -c | awk '{ print $1 }')" 4 4 1 1 1 1
    same "$(jq -r .url requests | uniq)" /
    says 'in 4 tries: the server answered 504'
    says 'in 1 try: the server answered 400: no\\u001b$'
    says '302, a redirect'
    says '"rows":2,'
    same "$(jq -c '[.kind, .tries, .answer[:23], (now - (.at[:19] + "Z" | fromdate) < 600), .row.answers[0]]' dead)" \
        '["delivery",4,"the server answered 504",true,500]' '["delivery",1,"the server answered 400",true,400]' \
        '["delivery",1,"the server answered 302",true,302]' '["delivery",1,"the server answered 404",true,404]'
    same "$(jq -r .key dead)" "$(jq -r .key requests | uniq | sed -n 2,5p)"
}

@test "Retry-After is waited for, by the next row too" {
    start_server
    try aggr "${AS_THEY_ARE[@]}" --post "$URL" --backoff 1ms <<<'{"answers":["wait"]}'
    gives 0
    try aggr "${AS_THEY_ARE[@]}" --post "$URL" --retry 0 <<<'{"answers":["wait"]} {"echo":false}'
    gives 1
    same "$(jq -sc '[.[1].at - .[0].at, .[3].at - .[2].at] | map(. >= 990)' requests)" '[true,true]'
}

@test "a hang ends at --timeout" {
    start_server
    try aggr "${AS_THEY_ARE[@]}" --post "$URL" --timeout 100ms --retry 1 --backoff 1ms <<<'{"answers":["hang","hang"]}'
    gives 1
    says 'in 2 tries: the request failed: .*(timed out|[Tt]imeout)'
    says '^\{"answers":\["hang","hang"\],"echo":null\}$'
}

@test "a certificate is checked, against SSL_CERT_FILE if that is set" {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
    start_server certificate.pem key.pem
    unset SSL_CERT_FILE CURL_CA_BUNDLE
    try aggr --post "$URL" <<<1
    gives 1
    says 'in 1 try: .*certificate.*SSL_CERT_FILE'
    [[ ! -s requests ]]
    SSL_CERT_FILE=certificate.pem try aggr --post "$URL" <<<1
    gives 0
    same "$(jq -r .body requests)" '{"count":1}'
}

@test "a request for this machine does not go to a proxy" {
    start_server
    http_proxy=$URL aggr --post "$URL/direct" <<<1
    same "$(jq -r .url requests)" /direct
}

@test "headers come from flags and files, and are shown nowhere, even if the server quotes them" {
    start_server
    printf '\xef\xbb\xbf# the token\r\nAuthorization: Bearer s3cret-token \r\n \r\n  content-type: text/json\n' >headers
    try aggr "${AS_THEY_ARE[@]}" --post "$URL/?key=s3cret" --header @headers --header 'X-One: 1' --dead-letter dead \
        <<<'{"answers":[401],"echo":true}'
    gives 1
    same "$(jq -c '.headers | [.authorization, .["content-type"], .["x-one"]]' requests)" \
        '["Bearer s3cret-token","text/json","1"]'
    says 'answered 401$'
    [[ $(<dead) != *s3cret* ]]

    lines 'A: 1' 'Bearer s3cret' >headers
    for header in @headers 'Bearer s3cret' $'A: s3cret\r\nB: 1' 'A:' 'Idempotency-Key: s3cret' @missing; do
        refuses '^aggr: --header: ' --post "$URL" --header "$header"
        [[ ${stderr?} != *s3cret* ]]
    done
}

@test "what cannot be posted is refused" {
    refuses 'must start with https:// or http://' --post "file://$PWD/rows"
    refuses 'given twice; keep one$' --post "$URL/?token=a" --post "$URL/?token=b"
    refuses 'must have a host' --post http:///rows
    start_server
    refuses 'malformed' --post "${URL}x/"
    refuses 'cannot go with --exec' --post "$URL" --exec cat
    refuses 'needs --post' --header 'A: 1' --exec cat
    refuses 'needs --post or --exec' --timeout 1s
    refuses 'longer than 0' --post "$URL" --timeout 0s
}

@test "a flow's endpoint is added to the URL, and its method and headers are used" {
    start_server
    lines 'target: {connector: crm, endpoint: "/totals?b=2", method: put}' 'header: {X-One: 010}' >flow.yaml
    aggr -f flow.yaml --post "$URL/v1/?a=1" <<<1
    same "$(jq -c '[.method, .url, .headers["x-one"]]' requests)" '["PUT","/v1/totals?a=1&b=2","010"]'
    lines 'target: {method: GET}' >flow.yaml
    refuses 'target.method: .*POST, PUT' -f flow.yaml --post "$URL"
    lines 'target: {endpoint: "/customers/{{source.id}}"}' >flow.yaml
    refuses 'target.endpoint: must be a plain path' -f flow.yaml --post "$URL"
}

@test "after a kill, only the row that was on its way is sent again, with the same key" {
    start_server
    jq -nc '{answers: ([], ["hang"], [])}' >log
    local job=("${AS_THEY_ARE[@]}" --post "$URL" --state s log)
    aggr "${job[@]}" 3>&- &
    eventually has_lines requests 2
    kill -KILL $!
    wait $! || true
    try aggr "${job[@]}"
    gives 0
    aggr "${job[@]}"
    same "$(jq -r .key requests | uniq -c | awk '{ print $1 }')" 1 2 1
    [[ ! -e s.aggr-rows ]]
}
