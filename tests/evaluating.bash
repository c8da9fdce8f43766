# For the tests of expressions. Both helpers read a table from standard input, one case a line.

# evaluates RECORD [STATUS]: for each line `EXPR => JSON`, the expression gives that JSON for the record. One run of aggr
# does them all, and must end with the status, by default 0.
evaluates() {
    local line outputs=() expected=() actual=() rest
    while IFS= read -r line; do
        outputs+=(-o "'#${#expected[@]}'=first(${line% => *})")
        expected+=("$line")
    done
    try aggr "${outputs[@]}" <<<"$1"
    rest=${output?}
    rest=${rest%\}}
    for line in "${expected[@]}"; do
        rest=${rest#*\"#"${#actual[@]}"\":}
        actual+=("${line% => *} => ${rest%%,\"#*}")
    done
    same "status ${status?}" "status ${2:-0}" && same "$(lines "${actual[@]}")" "${expected[@]}" && return
    lines "standard error: ${stderr-}"
    return 1
}

# mistakes: for each line `EXPR => REGEX`, the expression is refused with a message that matches, and a caret.
mistakes() {
    local line
    while IFS= read -r line; do
        refuses "${line##* => }" --where "${line% => *}" && says '^ +\^$' && continue
        lines "in the case: $line"
        return 1
    done
}
