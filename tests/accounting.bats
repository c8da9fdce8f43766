#!/usr/bin/env bats
# bats file_tags=address,portable,thread
# Nothing vanishes. Set SEED for other jobs and inputs.

load helpers

@test "over random jobs and dirty inputs, each record is counted, filtered, a duplicate or in the dead letter" {
    python3 "$ROOT/tests/support/accounting.py" "${SEED:-1}" 40
}

@test "over random mixtures of prefixes, arrays and indented values, workers make what the framer alone makes" {
    python3 "$ROOT/tests/support/forms.py" "${SEED:-1}" 80
}
