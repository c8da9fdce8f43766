// file() and prefix(). Their values come with the record, in slots that extraction fills.
#include "expr/families.h"

Value call_provenance(const Call *call) {
    return call->scope->slots[call->expr->literal.coefficient];
}

static char *bind_to_slot(Expr *call, Paths *paths, int32_t *slot) {
    if (*slot == NO_SLOT)
        *slot = (int32_t)paths->slot_count++;
    call->literal = value_of_small(*slot, 0);
    call->levels_read = 1;
    return NULL;
}

char *prepare_file(Expr *call, Binder *binder) {
    return bind_to_slot(call, binder->paths, &binder->paths->file_slot);
}

char *prepare_prefix(Expr *call, Binder *binder) {
    return bind_to_slot(call, binder->paths, &binder->paths->prefix_slot);
}
