#!/usr/bin/env bats
# examples/spark, on a real Spark in local mode. `make check-spark` runs these.

load ../helpers
load ../support/saving
load ../support/transcripts

setup_file() {
    command -v spark-submit >/dev/null && return
    echo 'spark-submit is not on PATH; install Java and pyspark (from PyPI or conda-forge), and add its bin folder'
    return 1
}

# Spark listens on loopback only, and keeps its files with the test's.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SPARK_LOCAL_IP=127.0.0.1 SPARK_CONF_DIR=$PWD SPARK_LOCAL_DIRS=$PWD/scratch
    lines 'spark.driver.host 127.0.0.1' 'spark.ui.enabled false' >spark-defaults.conf
    # A task has no environment but PATH.
    mkdir bin
    ln -s "$AGGR_PROGRAM" bin/aggr
    PATH=$PWD/bin:$PATH
    cuts make 20000 25 >events
}

# on_spark OPTION...: two files of four splits each, and three reducers.
on_spark() {
    head -n 7000 events >one
    sed 1,7000d events >two
    spark-submit --master 'local[2]' "$ROOT/examples/spark/aggr_spark.py" \
        --input one --input two --splits 4 --reducers 3 --output rows -- aggr "$@"
}

# equals_one_run OPTION...: with rows from every reducer.
equals_one_run() {
    on_spark "$@"
    [[ -s rows/part-00000 && -s rows/part-00001 && -s rows/part-00002 ]]
    diff <(aggr "$@" events | sort) <(sort rows/part-*)
}

@test "every aggregate, by hour and group" {
    equals_one_run -t t -w 1h -g k -o "$EVERY_AGGREGATE"
}

@test "sliding windows" {
    equals_one_run -t t -w 1h --slide 20m -g word -o 'count(), first(id), collect_field(id)'
}

@test "gap windows" {
    equals_one_run -t t --gap 5m -g word -o 'count(), last(id), collect_field(id)'
}

@test "a job without groups gives one row" {
    on_spark -o 'count(), sum(n), collect_field(id)'
    cat rows/part-* | cmp - <(aggr -o 'count(), sum(n), collect_field(id)' events)
}

@test "a bad line fails the job" {
    lines oops >>events
    try on_spark -g k
    [[ $status -ne 0 && ! -e rows/_SUCCESS ]]
    says 'aggr: stdin:[0-9]+: .*oops'
}

@test "the commands in docs/scaling.md" {
    copy_examples
    is_true_to_life "$(markdown_transcript <(sed -n '/^## Spark/,$p' "$ROOT/docs/scaling.md"))"
}
