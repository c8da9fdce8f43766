// Completion scripts, from the option table. After an option they offer files, its choices or nothing; elsewhere they
// offer options and files.
#include "cli/help.h"
#include "cli/options.h"

static void write_bash_case(Bytes *out, const Option *option) {
    bytes_append_string(out, "    ");
    if (option->letter)
        bytes_format(out, "-%c | ", option->letter);
    bytes_format(out, "--%s) ", option->name);
    if (option->kind == TAKES_FILE)
        bytes_append_string(out, "return ;;\n");
    else
        bytes_format(out, "words='%s' ;;\n", option->choices ? option->choices : "");
}

static void write_bash(Bytes *out) {
    bytes_append_string(out, "# shellcheck shell=bash\n"
                             "_aggr() {\n"
                             "    local typed=$2 before=$3 words\n"
                             "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
                             "    case $before in\n");
    for (OptionId id = 0; id < NO_OPTION; id++)
        if (options[id].kind != TAKES_NOTHING)
            write_bash_case(out, &options[id]);
    bytes_append_string(out, "    *)\n"
                             "        [[ $typed == -* ]] || return\n"
                             "        words='");
    for (OptionId id = 0; id < NO_OPTION; id++)
        bytes_format(out, "%s--%s", id ? " " : "", options[id].name);
    bytes_append_string(out, "'\n"
                             "        ;;\n"
                             "    esac\n"
                             "    compopt +o default 2>/dev/null\n"
                             "    read -rd '' -a COMPREPLY < <(compgen -W \"$words\" -- \"$typed\") || true\n"
                             "}\n"
                             "complete -o default -F _aggr aggr\n");
}

static void write_zsh_option(Bytes *out, const Option *option) {
    bool takes_value = option->kind != TAKES_NOTHING;
    bytes_append_string(out, option->adds_up ? "    '*'" : "    ");
    if (option->letter)
        bytes_format(out, "{-%c%s,", option->letter, takes_value ? "+" : "");
    bytes_format(out, "--%s%s%s'[%s]", option->name, takes_value ? "=" : "", option->letter ? "}" : "", option->help);
    if (takes_value)
        bytes_format(out, ":%s:", option->placeholder);
    if (option->kind == TAKES_FILE)
        bytes_append_string(out, "_files");
    else if (option->choices)
        bytes_format(out, "(%s)", option->choices);
    bytes_append_string(out, "' \\\n");
}

static void write_zsh(Bytes *out) {
    bytes_append_string(out, "#compdef aggr\n_aggr() {\n  _arguments -s -S \\\n");
    for (OptionId id = 0; id < NO_OPTION; id++)
        write_zsh_option(out, &options[id]);
    // The last line lets it be either sourced or autoloaded.
    bytes_append_string(out, "    '*:file:_files'\n"
                             "}\n"
                             "if [[ $funcstack[1] == _aggr ]]; then _aggr \"$@\"; else compdef _aggr aggr; fi\n");
}

static void write_fish_option(Bytes *out, const Option *option) {
    bytes_format(out, "complete -c aggr -l %s", option->name);
    if (option->letter)
        bytes_format(out, " -s %c", option->letter);
    if (option->kind != TAKES_NOTHING)
        bytes_append_string(out, option->kind == TAKES_FILE ? " -r" : " -x");
    if (option->choices)
        bytes_format(out, " -a '%s'", option->choices);
    bytes_format(out, " -d '%s'\n", option->help);
}

bool write_completions(Bytes *out, const char *shell) {
    if (strcmp(shell, "bash") == 0)
        write_bash(out);
    else if (strcmp(shell, "zsh") == 0)
        write_zsh(out);
    else if (strcmp(shell, "fish") == 0)
        for (OptionId id = 0; id < NO_OPTION; id++)
            write_fish_option(out, &options[id]);
    else
        return false;
    return true;
}
