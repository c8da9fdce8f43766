"""Runs an aggr job on Spark: `aggr --partial` on each split of the input, then `aggr --merge` on each reducer."""
import argparse
import json
import os
import shlex
import zlib
from typing import Iterable, Iterator

from pyspark import RDD, SparkContext

# The number of a line's split, its own number in that, and its key.
Place = tuple[int, int, str]

# The key of all the lines of a job that cannot be shared among reducers.
WHOLE_JOB = "[]"


def key_of(line: str) -> str:
    return str(json.loads(line)["key"])


def place_lines(split: int, lines: Iterable[str]) -> Iterator[tuple[Place, str]]:
    return (((split, number, key_of(line)), line) for number, line in enumerate(lines))


def hash_of_key(place: Place) -> int:
    return zlib.crc32(place[2].encode())


def through_aggr(lines: RDD[str], command: list[str]) -> RDD[str]:
    """Any status but 0 fails the task, so that no bad line goes unnoticed."""
    return lines.pipe(shlex.join(command), env={"PATH": os.environ["PATH"]}, checkCode=True)


def aggregate(records: RDD[str], job: list[str], reducers: int) -> RDD[str]:
    partial_lines = through_aggr(records, [*job, "--partial"]).cache()
    # Without groups or windows even empty input gives a row, so idle reducers would each add one.
    if all(key_of(line) == WHOLE_JOB for line in partial_lines.take(1)):
        reducers = 1
    # A shuffle delivers lines in any order. Sorting restores the one that first, last and collect need.
    placed = partial_lines.mapPartitionsWithIndex(place_lines)
    shuffled = placed.repartitionAndSortWithinPartitions(reducers, hash_of_key)
    return through_aggr(shuffled.values(), [*job, "--merge"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", action="append", required=True, help="a file of NDJSON; repeat it, in order")
    parser.add_argument("--output", required=True, help="a new folder, for a file of rows from each reducer")
    parser.add_argument("--splits", type=int, help="the least number of splits of each file")
    parser.add_argument("--reducers", type=int, default=4, help="default: 4")
    parser.add_argument("job", nargs="+", help="after --, the aggr command as it would run on one machine")
    arguments = parser.parse_args()
    with SparkContext(appName="aggr") as spark:
        records = spark.union([spark.textFile(name, arguments.splits) for name in arguments.input])
        aggregate(records, arguments.job, arguments.reducers).saveAsTextFile(arguments.output)


if __name__ == "__main__":
    main()
