#include "expr/unknown_function.h"

#include "agg/agg.h"
#include "base/message.h"
#include "base/suggestion.h"
#include "expr/functions.h"

#include <strings.h>

// What to write in aggr, and the names that the same thing has in SQL, jq, Miller or JavaScript.
static const struct {
    const char *own, *foreign;
} TRANSLATIONS[] = {
    {"avg()", "mean average"},
    {"sum()", "add"},
    {"percentile()", "quantile quantile_cont percentile_cont"},
    {"approx_percentile()", "approx_quantile"},
    {"distinct()", "unique"},
    {"count_distinct()", "distinct_count"},
    {"collect_field()", "array_agg list json_agg"},
    {"min_by()", "arg_min argmin"},
    {"max_by()", "arg_max argmax"},
    {"first()", "first_value any_value"},
    {"last()", "last_value"},
    {"stddev()", "stddev_samp stdev"},
    {"variance()", "var var_samp"},
    {"default()", "coalesce ifnull nvl"},
    {"ceil()", "ceiling"},
    {"log()", "ln"},
    {"pow()", "power"},
    {"to_number()", "float"},
    {"to_integer()", "int trunc Math.trunc"},
    {"to_string()", "tojson"},
    {"decimal()", "toFixed"},
    {"length()", "len strlen char_length array_length size"},
    {"lowercase()", "lower lcase tolower ascii_downcase"},
    {"uppercase()", "upper ucase toupper ascii_upcase"},
    {"trim()", "strip"},
    {"substring()", "substr slice"},
    {"split()", "splitax string_split string_to_array"},
    {"join()", "array_to_string joinv"},
    {"replace()", "ssub"},
    {"replace_all()", "gssub"},
    {"contains()", "has haskey list_contains"},
    {"matches()", "test regexp_like regexp_matches"},
    {"capture()", "regexp_extract regexp_substr regextract"},
    {"sub()", "regexp_replace"},
    {"keys()", "json_keys get_keys"},
    {"entries()", "to_entries"},
    {"from_json()", "json_decode"},
    {"time()", "epoch unix_timestamp fromdate fromdateiso8601 gmt2sec"},
    {"strftime()", "date_format to_char"},
    {"now()", "current_timestamp systime"},
    {"a template, such as \"{{a}}-{{b}}\"", "concat"},
    {"condition ? x : y", "if iif"},
};

static bool is_among(Text name, const char *words) {
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        size = strcspn(words, " ");
        if (size == name.size && strncasecmp(words, name.data, size) == 0)
            return true;
    }
    return false;
}

char *explain_unknown_function(const Expr *call) {
    Excerpt typed = excerpt(call->name);
    for (size_t i = 0; i < COUNT_OF(TRANSLATIONS); i++) {
        if (is_among(call->name, TRANSLATIONS[i].foreign))
            return expr_error(call, "unknown function %s(); did you mean %s?", typed.text, TRANSLATIONS[i].own);
    }
    Suggestion nearest = {.typed = call->name};
    for (const Aggregate *aggregate = aggregates; aggregate->name; aggregate++)
        suggestion_offer(&nearest, text_of(aggregate->name));
    for (const Function *function = functions; function->name; function++)
        suggestion_offer(&nearest, text_of(function->name));
    if (!nearest.best.data)
        return expr_error(call, "unknown function %s(); `man aggr` lists them all", typed.text);
    return expr_error(call, "unknown function %s(); did you mean %s()?", typed.text, nearest.best.data);
}
