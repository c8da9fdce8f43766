# awkward: records whose text, under "k", needs care in some format.
awkward() {
    jq -nc '"plain", "a,b", "\"q\"", "two\nlines", "cr\r", "tab\t", "back\\N", "\\N", "\\.", " pad ", "", "東京é",
        "\u001b[2J", "-5", "+1.5e3", "=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "=a,\"b\"" | {k: .}'
}
