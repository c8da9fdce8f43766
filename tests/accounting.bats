#!/usr/bin/env bats
# Nothing vanishes. Set SEED for other jobs and inputs.

load helpers

@test "over random jobs and dirty inputs, each record is counted, filtered or in the dead letter" {
    python3 "$ROOT/tests/support/accounting.py" "${SEED:-1}" 40
}
