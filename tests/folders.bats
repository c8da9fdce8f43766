#!/usr/bin/env bats
# bats file_tags=address,clang
# Folders and patterns as input.

load helpers

# put FILE...: each holds one record with its own name.
put() {
    local file
    for file; do
        mkdir -p "$(dirname "$file")"
        printf '{"is":"%s"}\n' "$file" >"$file"
    done
}

# reads STATUS 'FILE...' ARGUMENT...: aggr reads those files, in that order.
reads() {
    try aggr -o 'files=join(collect_field(is), " ")' "${@:3}"
    gives "$1" "{\"files\":\"$2\"}"
}

@test "a folder stands for the files below it, in the order of their paths, hidden ones aside" {
    put d/b d/a/z d/a.json d/B d/a/deep/x d/.hidden d/.git/x first
    gzip d/b
    reads 0 'first d/B d/a.json d/a/deep/x d/a/z d/b' first d
    says_nothing
    try aggr -g 'file()' d/a/ first
    gives 0 '{"file":"d/a/deep/x","count":1}' '{"file":"d/a/z","count":1}' '{"file":"first","count":1}'
}

@test "a name that does not exist is a pattern, and ** goes to any depth" {
    put d/1.json d/2.log d/e/3.json d/e/f/4.json d/.5.json 'd/[x].log' d/x.log
    reads 0 'd/1.json' 'd/*.json'
    reads 0 'd/e/3.json d/e/f/4.json' 'd/[e]'
    reads 0 'd/[x].log' 'd/[x].log'
    reads 0 'd/1.json d/e/3.json d/e/f/4.json' 'd/**/*.json'
    reads 0 'd/e/f/4.json' '**/f/?.json'
    refuses '^aggr: d/\*.csv: no file has this name, or matches it' 'd/*.csv'
}

@test "links are followed, but no file counts twice for them" {
    put d/app.log outside/x
    ln -s app.log d/current
    ln -s ../outside d/more
    ln -s ../outside d/same
    reads 0 'd/app.log outside/x' d
    says_nothing
}

@test "a loop of links and a dangling link are reported, and the rest counts" {
    put d/a d/sub/z
    ln -s .. d/sub/up
    ln -s self d/self
    ln -s nowhere d/gone
    reads 1 'd/a d/sub/z' --dead-letter dead d
    says '^aggr: d/sub/up: cannot read it: .*[Ss]ymbolic link'
    same "$(jq -r '"\(.kind) \(.file)"' dead)" 'file d/gone' 'file d/self' 'file d/sub/up'
    refuses '^aggr: d/gone: cannot read it' --strict d
}

@test "a file or folder that is closed is reported, and the rest counts" {
    ((EUID != 0)) || skip 'root can read any file'
    put d/a d/b d/c/x d/d
    chmod 0 d/b d/c
    reads 1 'd/a d/d' d
    says '^aggr: d/b: cannot read it: Permission denied'
    says '^aggr: d/c: cannot read it: Permission denied'
    refuses '^aggr: d/c: cannot read it' d/c
    put d/e/f
    for pattern in 'd/*/f' 'd/*/[f]' 'd/?/**/f'; do
        reads 1 d/e/f "$pattern"
        says '^aggr: d/c/?: cannot read it: Permission denied'
    done
    chmod 700 d/c
}

@test "a pipe in a folder is skipped with a note, and an empty folder gets one too" {
    put d/a
    mkfifo d/pipe
    mkdir empty
    reads 0 d/a d empty
    says '^aggr: d/pipe: skipped, as it is no regular file'
    says '^aggr: empty: this folder has no files'
}

@test "the job's own files in a folder are no input" {
    put d/a
    lines '{"kind":"input"}' >d/dead
    aggr --state d/state --dead-letter d/dead d >d/rows 2>d/messages
    aggr --state d/state --dead-letter d/dead d >>d/rows 2>>d/messages
    same "$(cat d/rows d/messages)" '{"count":1}' '{"count":1}'
}

@test "any number of files works under a low limit on open ones" {
    mkdir d
    seq 300 | (cd d && split -l 1)
    try bash -c 'ulimit -n 16 && aggr -j 8 -o "sum(.)" d'
    gives 0 '{"sum":45150}'
}
