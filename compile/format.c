// --format, --table and --refresh.
#include "sink/format.h"
#include "base/message.h"
#include "base/suggestion.h"
#include "compile/compiler.h"
#include "compile/values.h"

#include <stdlib.h>

static bool refuse_format(const Setting *setting) {
    Suggestion nearest = {.typed = text_of(setting->text)};
    Bytes names = {0};
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        suggestion_offer(&nearest, text_of(format_type(format)->name));
        bytes_format(&names, "%s%s", format ? ", " : "", format_type(format)->name);
    }
    if (nearest.best.data)
        refuse(setting, "unknown format \"%s\"; did you mean %s?", excerpt(nearest.typed).text, nearest.best.data);
    else
        refuse(setting, "unknown format \"%s\"; choose from: %s", excerpt(nearest.typed).text, bytes_text(&names).data);
    bytes_free(&names);
    return false;
}

bool read_format(const Settings *settings, Job *job) {
    const Setting *setting = given(settings, OPTION_FORMAT), *table = given(settings, OPTION_TABLE);
    // As for any option, the command line takes the place of a job file.
    if (!setting || (table && setting->file && !table->file)) {
        job->format = table ? FORMAT_TABLE : FORMAT_JSON;
        return true;
    }
    while (job->format < FORMAT_COUNT && strcmp(setting->text, format_type(job->format)->name) != 0)
        job->format++;
    if (job->format == FORMAT_COUNT) {
        job->format = FORMAT_JSON;
        return refuse_format(setting);
    }
    return !table || job->format == FORMAT_TABLE || (table->file && !setting->file) ||
           refuse(setting, "cannot go with %s: the rows have one format; leave one of them out", table->key);
}

bool compile_format(const Compiler *compiler) {
    Job *job = compiler->job;
    job->refreshes_unasked =
        !given(compiler->settings, OPTION_REFRESH) && !job_has_trigger(job) && !job->step && !job->batch.has_ports;
    const FormatType *type = format_type(job->format);
    char *why = type->why_unfit ? type->why_unfit(job) : NULL;
    return !why || refuse_with(given(compiler->settings, OPTION_FORMAT), why);
}
