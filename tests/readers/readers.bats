#!/usr/bin/env bats
# The formats whose real readers are too large for the usual tests. `make check-readers` runs these.

load ../helpers
load ../support/awkward

# PostgreSQL will not run as root. In single-user mode it needs no port or socket.
as_user() {
    if ((EUID == 0)); then
        setpriv --reuid nobody --regid nogroup --clear-groups "$@"
    else
        "$@"
    fi
}

teardown() {
    [[ -z ${folder-} ]] || rm -rf "$folder"
}

@test "PostgreSQL's COPY gets every value of tsv as it was" {
    PATH=$(printf '%s:' /usr/lib/postgresql/*/bin)$PATH
    folder=$(mktemp -d -p /tmp)
    chmod 777 "$folder"
    { awkward && lines '{"k":null}'; } >in
    aggr -g k -o 'record=first(.), n=count() / 8' --format tsv in >"$folder/rows"
    cd "$folder"
    as_user initdb --no-sync -E UTF8 --locale C data >/dev/null
    as_user postgres --single -D data postgres <<END
create table t (k text, record json, n numeric)
copy t from '$folder/rows' with (header match)
copy (select encode(convert_to(json_agg(json_build_array(k, record, n))::text, 'UTF8'), 'hex') from t) to '$folder/back'
END
    python3 -c 'print(bytes.fromhex(input()).decode())' <back | jq -c '.[]' |
        cmp - <(jq -c '[.k, ., 0.125]' "$BATS_TEST_TMPDIR/in")
}

@test "promtool accepts every label, and each kind of metric" {
    awkward | jq -c '. + {seconds: 0.25}' >in
    aggr -g 'k, "9 é"=1' --format prometheus in >out \
        -o 'requests_total=count(), error_count=count_if(false), huge=sum(1e400), tiny=sum(1e-400),
            "mean seconds"=avg(seconds) /
                3, latency_seconds=histogram(seconds, [0.1, 1])'
    promtool check metrics <out
    same "$(grep -c '^latency_seconds_bucket' out)" $((3 * $(wc -l <in)))
}
