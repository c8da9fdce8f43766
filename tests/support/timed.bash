# Records at given times, for the tests of -t.

TEN=1714557600 # 2024-05-01T10:00:00Z

# at SECOND[:KEY]...: records so many seconds after ten o'clock.
at() {
    local each
    for each; do
        [[ $each == *:* ]] || each+=:a
        lines "{\"t\":$((TEN + ${each%:*})),\"k\":\"${each#*:}\",\"s\":${each%:*}}"
    done
}
