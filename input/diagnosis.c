// The syntax check says what it expected. What it found often says more, since most bad lines are written in some
// other notation, by a habit that can be named.
#include "input/diagnosis.h"

#include "base/ascii.h"
#include "base/message.h"
#include "input/magic.h"

enum { CONTEXT_BEFORE_FAULT = 30 };

static const struct {
    const char *spellings[5], *cause;
} habits[] = {
    {{"#", "//", "/*"}, "JSON has no comments"},
    {{"```"}, "a Markdown code fence stands around the data"},
    {{"'", "“", "”", "‘", "„"}, "strings need straight double quotes"},
    {{"True", "False", "None", "NULL", "undefined"}, "the words of JSON are true, false and null"},
    {{"\xC2\xA0", "\xE2\x80\x8B", "\xEF\xBB\xBF"}, "a no-break or invisible space stands outside any string"},
    {{"−", "–"}, "a number needs a plain hyphen as its minus"},
    {{"\033["}, "it holds a terminal's colour codes"},
};

static const char *habit_at(Text text, size_t fault) {
    const char *start = text.data + fault;
    if (*start == '\0')
        return "it holds a NUL byte";
    if (fault >= 2 && is_digit(start[-2]) && start[-1] == ',' && is_digit(start[0]))
        return "a number cannot hold a comma";
    if (fault > 0 && is_ascii_letter(*start) && start[-1] == 'N') // which might have begun NaN
        start--;
    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        for (size_t j = 0; j < COUNT_OF(habits[i].spellings) && habits[i].spellings[j]; j++) {
            if (text_starts_with((Text){start, (size_t)(text.data + text.size - start)},
                                 text_of(habits[i].spellings[j])))
                return habits[i].cause;
        }
    }
    return NULL;
}

typedef struct {
    const char *cause, *remedy; // the second is NULL unless an option would make the line a record
} Diagnosis;

static Diagnosis likeliest_cause(const Breakage *breakage, Text text) {
    if (breakage->fault_in_string || breakage->fault_offset >= text.size)
        return (Diagnosis){breakage->cause, NULL};
    const char *habit = habit_at(text, breakage->fault_offset);
    if (habit || breakage->start.array != ARRAY_NONE || starts_like_record(text))
        return (Diagnosis){habit ? habit : breakage->cause, NULL};
    bool ends_in_object;
    if (find_last_object(text, &ends_in_object) < text.size)
        return (Diagnosis){"other text stands before the record",
                           ends_in_object ? "--prefixed reads such lines" : NULL};
    if (is_ascii_letter(text.data[0]) || (is_digit(text.data[0]) && memchr(text.data, ' ', text.size)))
        return (Diagnosis){"it is plain text", "--text NAME makes records of such lines"};
    return (Diagnosis){breakage->cause, NULL};
}

// The line of the text that holds the fault, from a little before it.
static Excerpt excerpt_around(Text text, size_t fault) {
    size_t start = fault = LESSER(fault, text.size);
    while (start > 0 && text.data[start - 1] != '\n' &&
           (fault - start < CONTEXT_BEFORE_FAULT || (text.data[start] & 0xC0) == 0x80))
        start--;
    Bytes shown = {0};
    bytes_append_string(&shown, start > 0 && text.data[start - 1] != '\n' ? "..." : "");
    size_t size = LESSER(text.size - start, sizeof(Excerpt));
    const char *line_end = memchr(text.data + start, '\n', size);
    if (line_end)
        size = (size_t)(line_end - text.data) - start;
    bytes_append(&shown, text.data + start, size - (size > 0 && text.data[start + size - 1] == '\r'));
    Excerpt result = excerpt(bytes_text(&shown));
    bytes_free(&shown);
    return result;
}

char *diagnose(const Breakage *breakage, const BadText *bad) {
    Text text = bad->text;
    // A torn line takes the next ones for its continuation, and so seems to go wrong only there.
    if (breakage->unfinished || (breakage->fault_offset > text.size && !bad->truncated))
        return text_format("the record is cut short; complete or remove it: %s", excerpt_around(text, 0).text);
    if (!breakage->cause)
        return text_format("%s: %s", breakage->limit, excerpt_around(text, 0).text);
    Foreign foreign = foreign_by_magic(text);
    if (foreign.format)
        return text_format("not JSON: %s begins here; pass that part through `%s`", foreign.format, foreign.converter);
    Diagnosis diagnosis = likeliest_cause(breakage, text);
    Excerpt shown = excerpt_around(text, breakage->fault_offset);
    if (breakage->fault_line > breakage->start.line)
        return text_format("not JSON: %s; mend line %ju: %s", diagnosis.cause, (uintmax_t)breakage->fault_line,
                           shown.text);
    return text_format("not JSON: %s; %s: %s", diagnosis.cause,
                       diagnosis.remedy ? diagnosis.remedy : "mend or remove it", shown.text);
}

const char *diagnose_syntax(Text text, const Syntax *syntax) {
    const char *habit =
        syntax->position < text.size && !syntax_in_string(syntax) ? habit_at(text, syntax->position) : NULL;
    return habit ? habit : syntax->error;
}
