// To add an aggregate: write its functions in a family's file, declare them in families.h, and give it a row here.
#include "agg/agg.h"

#include "agg/families.h"

const Aggregate aggregates[] = {
    {"count", "count()", 0, &records_accumulator, .finish = finish_records},
    {"count", "count(x)", 1, &count_accumulator, .finish = finish_count},
    {"count_if", "count_if(c)", 1, &count_if_accumulator, .finish = finish_count},
    {"sum", "sum(x)", 1, &sum_accumulator, .finish = finish_sum},
    {"avg", "avg(x)", 1, &average_accumulator, .finish = finish_average},
    {"variance", "variance(x)", 1, &moments_accumulator, .finish = finish_variance},
    {"stddev", "stddev(x)", 1, &moments_accumulator, .finish = finish_stddev},
    {"min", "min(x)", 1, &min_accumulator, .finish = finish_extreme},
    {"max", "max(x)", 1, &max_accumulator, .finish = finish_extreme},
    {"first", "first(x)", 1, &first_accumulator, .finish = finish_pick},
    {"last", "last(x)", 1, &last_accumulator, .finish = finish_pick},
    {"min_by", "min_by(x, y)", 2, &min_by_accumulator, .finish = finish_extreme_by},
    {"max_by", "max_by(x, y)", 2, &max_by_accumulator, .finish = finish_extreme_by},
    {"collect", "collect()", 0, &collect_accumulator, .takes_record = true, .piles_up = true, .finish = finish_collect},
    {"collect_field", "collect_field(x)", 1, &collect_accumulator, .piles_up = true, .finish = finish_collect},
    {"distinct", "distinct(x)", 1, &tally_accumulator, .finish = finish_distinct},
    {"count_distinct", "count_distinct(x)", 1, &key_set_accumulator, .finish = finish_count_distinct},
    {"top", "top(x, n)", 2, &tally_accumulator, PARAMETER_COUNT, .finish = finish_top},
    {"median", "median(x)", 1, &sample_accumulator, .finish = finish_median},
    {"percentile", "percentile(x, p)", 2, &sample_accumulator, PARAMETER_PERCENT, .finish = finish_percentile},
    {"approx_count_distinct", "approx_count_distinct(x)", 1, &hyperloglog_accumulator,
     .finish = finish_approx_count_distinct},
    {"approx_percentile", "approx_percentile(x, p)", 2, &histogram_accumulator, PARAMETER_PERCENT,
     .finish = finish_approx_percentile},
    {0},
};

const Aggregate *aggregate_find(Text name, size_t arity) {
    for (const Aggregate *row = aggregates; row->name; row++)
        if (row->arity == arity && text_equal(name, text_of(row->name)))
            return row;
    return NULL;
}
