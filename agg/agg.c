// To add an aggregate: write its functions in a family's file, declare them in families.h, and give it a row here.
#include "agg/agg.h"

#include "agg/families.h"
#include "agg/timeline.h"
#include "base/ascii.h"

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
    {"min_by", "min_by(x, y, n)", 3, &least_leaders_accumulator, PARAMETER_COUNT, .finish = finish_least_leaders},
    {"max_by", "max_by(x, y, n)", 3, &greatest_leaders_accumulator, PARAMETER_COUNT, .finish = finish_greatest_leaders},
    {"collect", "collect()", 0, &collect_accumulator, .takes_record = true, .piles_up = true, .finish = finish_collect},
    {"collect_field", "collect_field(x)", 1, &collect_accumulator, .piles_up = true, .finish = finish_collect},
    {"distinct", "distinct(x)", 1, &tally_accumulator, .finish = finish_distinct, .admit = admit_distinct},
    {"count_distinct", "count_distinct(x)", 1, &key_set_accumulator, .finish = finish_count_distinct},
    {"top", "top(x, n)", 2, &tally_accumulator, PARAMETER_COUNT, .finish = finish_top},
    {"median", "median(x)", 1, &sample_accumulator, .finish = finish_median},
    {"percentile", "percentile(x, p)", 2, &sample_accumulator, PARAMETER_PERCENT, .finish = finish_percentile},
    {"p99", "p99(x)", 1, &sample_accumulator, PARAMETER_PERCENT_IN_NAME, .finish = finish_percentile},
    {"histogram", "histogram(x, bounds)", 2, &buckets_accumulator, PARAMETER_BOUNDS, .finish = finish_histogram},
    {"increase", "increase(x)", 1, &timeline_accumulator, .finish = finish_increase},
    {"time_avg", "time_avg(x)", 1, &timeline_accumulator, .finish = finish_time_avg},
    {"approx_count_distinct", "approx_count_distinct(x)", 1, &hyperloglog_accumulator,
     .finish = finish_approx_count_distinct},
    {"approx_percentile", "approx_percentile(x, p)", 2, &quantile_sketch_accumulator, PARAMETER_PERCENT,
     .finish = finish_approx_percentile},
    {0},
};

// The point comes after two digits. A longer name that ends in 0 is refused, since p1000 might be meant as 100.
bool percent_in_name(Text name, Decimal *percent) {
    enum { WHOLE_DIGITS = 2, MOST_DIGITS = 9 };
    if (name.size < 2 || name.size > 1 + MOST_DIGITS || name.data[0] != 'p')
        return false;
    int digits = (int)name.size - 1;
    *percent = decimal_of(0);
    for (int i = 1; i <= digits; i++) {
        if (!is_digit(name.data[i]))
            return false;
        percent->coefficient = percent->coefficient * 10 + (name.data[i] - '0');
    }
    if (digits <= WHOLE_DIGITS || text_equal(name, text_of("p100")))
        return true;
    percent->exponent = WHOLE_DIGITS - digits;
    return name.data[digits] != '0';
}

bool aggregate_has_name(const Aggregate *aggregate, Text name) {
    return aggregate->parameter == PARAMETER_PERCENT_IN_NAME ? percent_in_name(name, &(Decimal){0})
                                                             : text_equal(name, text_of(aggregate->name));
}

const Aggregate *aggregate_find(Text name, size_t arity) {
    for (const Aggregate *row = aggregates; row->name; row++)
        if (row->arity == arity && aggregate_has_name(row, name))
            return row;
    return NULL;
}
