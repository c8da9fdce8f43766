# What the tests of rotation and of --follow share.

# rotate DIRECTIVE...: has logrotate rotate ./log.
rotate() {
    lines "\"$PWD/log\" {" 'rotate 9' "$@" '}' >.logrotate.conf
    chmod 644 .logrotate.conf
    PATH=$PATH:/usr/sbin logrotate --force --state .logrotate.status .logrotate.conf
}

# records FROM TO
records() {
    seq "$1" "$2" | sed 's/.*/{"n":&}/'
}

rotations() {
    python3 "$ROOT/tests/support/rotations.py" "$@"
}
