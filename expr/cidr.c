// cidr(), which groups addresses by the block that they lie in.
#include "expr/families.h"

#include "base/address.h"

enum { USUAL_IPV6_BITS = 64 };

static const char *check_bits(int64_t bits, bool is_ipv6) {
    if (is_ipv6)
        return bits < 0 || bits > IPV6_BITS ? "is not a number of bits from 0 to 128" : NULL;
    return bits < 0 || bits > IPV4_BITS ? "is not a number of bits from 0 to 32; those for IPv6 come third" : NULL;
}

char *prepare_cidr(Expr *call, Binder *binder) {
    (void)binder;
    for (size_t i = 1; i < call->operand_count; i++) {
        const Expr *operand = call->operands[i];
        int64_t bits;
        bool is_known = operand->kind == EXPR_LITERAL && value_is_computed(operand->literal) &&
                        decimal_to_integer(value_decimal(operand->literal), &bits);
        const char *why = is_known ? check_bits(bits, i == 2) : NULL;
        if (why)
            return expr_error(operand, "%lld %s", (long long)bits, why);
    }
    return NULL;
}

Value call_cidr(const Call *call) {
    AddressBlock block;
    if (text_argument(call, 0).size == 0)
        return NULL_VALUE;
    if (!address_read(text_argument(call, 0), &block))
        return unusable_argument(call, 0, "is not an IP address");
    size_t index = block.is_ipv6 ? 2 : 1;
    int64_t bits = call->arguments[index].kind == VALUE_MISSING ? USUAL_IPV6_BITS : call->arguments[index].coefficient;
    const char *why = check_bits(bits, block.is_ipv6);
    if (why)
        return unusable_argument(call, index, why);
    block.bits = (uint8_t)bits;
    Arena *arena = call->scope->arena;
    size_t start = arena->draft.size;
    address_write_block(&arena->draft, block);
    return keep_draft(VALUE_STRING, arena, start);
}
