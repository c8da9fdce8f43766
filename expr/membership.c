#include "expr/membership.h"

#include "base/address.h"
#include "base/ascii.h"
#include "expr/compare.h"
#include "expr/contents.h"
#include "expr/families.h"
#include "expr/remedy.h"
#include "json/byte_array.h"
#include "json/walk.h"

typedef struct {
    const Expr *expr; // the operator or call
    const Expr *whole_expr, *part_expr;
    Value whole, part;
} Search;

static bool read_address_or_block(Value value, AddressBlock *out) {
    return value.kind == VALUE_STRING &&
           (may_be_block(value) ? address_read_block(value_text(value), out) : address_read(value_text(value), out));
}

static bool read_block(Value value, AddressBlock *out) {
    return may_be_block(value) && address_read_block(value_text(value), out);
}

// Returns false.
static Value report_no_address(const Expr *expr, Value value, Scope *scope) {
    if (!value_is_blank(value))
        report_unusable(scope, expr, value,
                        "is not an IP address, so no block holds it; test for it first, or leave it out");
    return value_of_bool(false);
}

static bool element_matches(Value element, Value part, Arena *arena) {
    AddressBlock block, address;
    return compare_equal(element, part, arena) ||
           (read_block(element, &block) && read_address_or_block(part, &address) &&
            address_is_within(&address, &block));
}

// What element_matches gives for any of them.
static bool is_among(const Contents *contents, Value part, Arena *arena) {
    AddressBlock address;
    return contents_find(contents, part, arena) ||
           (contents->blocks.count > 0 && read_address_or_block(part, &address) &&
            address_set_holds(contents->blocks, &address));
}

static bool has_substring(Value text, Value part) {
    return part.size == 0 || memmem(text.text, (size_t)text.size, part.text, (size_t)part.size);
}

static Value report_only_numbers(const Search *search, Scope *scope) {
    Text bytes;
    if (!byte_array_read(search->whole, scope->arena, &bytes))
        return report_unusable(scope, search->whole_expr, search->whole,
                               "has only numbers, so it cannot hold the text that is sought; seek a number");
    return report_phrase(scope, search->whole_expr, search->whole,
                         text_format("has only numbers, so it cannot hold the text that is sought; if they are bytes, "
                                     "from_bytes(%s) decodes them",
                                     bare_spelling(search->whole_expr).text));
}

static Value search_array(const Search *search, Scope *scope) {
    Value part = search->part, element;
    bool seeks_text = part.kind == VALUE_STRING && part.size > 0, nearly_found = false;
    const Contents *contents = contents_of(search->expr, search->whole, scope);
    if (contents && contents->count > 0 && seeks_text && contents->has_numbers &&
        value_is_null(try_number(part, scope->arena)))
        return report_only_numbers(search, scope);
    if (contents)
        return value_of_bool(is_among(contents, part, scope->arena));
    size_t count = 0, numbers = 0;
    for (Walk walk = walk_begin(search->whole); walk_element(&walk, &element); count++) {
        value_tidy(&element, scope->arena);
        if (element_matches(element, part, scope->arena))
            return value_of_bool(true);
        numbers += element.kind == VALUE_NUMERAL;
        nearly_found = nearly_found || (seeks_text && element.kind == VALUE_STRING && has_substring(element, part));
    }
    if (seeks_text && count > 0 && numbers == count && value_is_null(try_number(part, scope->arena)))
        return report_only_numbers(search, scope);
    if (nearly_found && search->expr->hint)
        give_hint(scope, search->expr);
    return value_of_bool(false);
}

// Text that was typed may be meant as a part of a block's spelling, as in `"/8" in net`. A field is meant as an
// address.
static Value search_text(const Search *search, Value whole, Value part, Scope *scope) {
    AddressBlock block, address;
    bool is_block = read_block(whole, &block);
    if (is_block && read_address_or_block(part, &address))
        return value_of_bool(address_is_within(&address, &block));
    if (is_block && search->part_expr->kind != EXPR_LITERAL)
        return report_no_address(search->part_expr, search->part, scope);
    return value_of_bool(has_substring(whole, part));
}

// True or false, and null if either side is null or unusable.
static Value search_whole(const Search *search, Scope *scope) {
    Value whole = search->whole, part = search->part;
    if (whole.kind == VALUE_ARRAY)
        return search_array(search, scope);
    if (whole.kind != VALUE_OBJECT)
        whole = as_text(whole, search->whole_expr, scope);
    if (value_is_null(whole) || value_is_null(part = as_text(part, search->part_expr, scope)))
        return NULL_VALUE;
    const Contents *contents = contents_of(search->expr, whole, scope);
    if (contents)
        return value_of_bool(contents_find(contents, part, scope->arena));
    if (whole.kind == VALUE_OBJECT) {
        Value member = walk_find_member(whole, value_text(part));
        return value_of_bool(member.kind != VALUE_MISSING);
    }
    return search_text(search, whole, part, scope);
}

// The hint is for text that the user typed. Where that comes from the data, as in `user in admins`, a longer element
// that happens to include it says nothing about what was meant.
static void prepare_hint(Expr *expr, const Expr *whole, const Expr *part, Arena *arena) {
    if (part->kind == EXPR_LITERAL)
        expr->hint = kept_format(arena,
                                 "%s asks for a whole element, but here the text is only part of one; "
                                 "matches(%s, PATTERN) looks inside each element",
                                 excerpt(expr->spelling).text, bare_spelling(whole).text);
}

Value call_contains(const Call *call) {
    Expr *const *operands = call->expr->operands;
    return search_whole(&(Search){call->expr, operands[0], operands[1], call->arguments[0], call->arguments[1]},
                        call->scope);
}

char *prepare_contains(Expr *call, Binder *binder) {
    prepare_hint(call, call->operands[0], call->operands[1], binder->arena);
    contents_prepare(call, call->operands[0], call->operands[1], binder);
    return NULL;
}

static Value evaluate_in(const Expr *expr, Scope *scope) {
    Value part = evaluate_operand(expr, 0, scope), whole = evaluate_operand(expr, 1, scope);
    Search search = {expr, expr->operands[1], expr->operands[0], whole, part};
    return value_of_bool(value_is_true(search_whole(&search, scope)));
}

// `status in [500, 503]` needs no array to be built.
static Value evaluate_in_list(const Expr *expr, Scope *scope) {
    Value wanted = evaluate_operand(expr, 0, scope);
    const Expr *list = expr->operands[1];
    if (expr->fixed_contents && is_among(expr->fixed_contents, wanted, scope->arena))
        return value_of_bool(true);
    for (size_t i = 0; !expr->fixed_contents && i < list->operand_count; i++) {
        if (element_matches(evaluate_operand(list, i, scope), wanted, scope->arena))
            return value_of_bool(true);
    }
    if (UNLIKELY(wanted.kind == VALUE_ARRAY) && expr->hint)
        give_hint(scope, expr);
    return value_of_bool(false);
}

static Value evaluate_in_blocks(const Expr *expr, Scope *scope) {
    Value value = evaluate_operand(expr, 0, scope);
    AddressBlock address;
    if (!read_address_or_block(value, &address))
        return report_no_address(expr->operands[0], value, scope);
    return value_of_bool(address_set_holds(*(const AddressSet *)expr->prepared, &address));
}

// Digits with at least two dots or colons, a slash and a number. "1.5/2" and "/api/2" are plain text.
static bool looks_like_block(Value value) {
    size_t separators = 0;
    int64_t i = 0;
    for (; i < value.size && (is_hex_digit(value.text[i]) || value.text[i] == '.' || value.text[i] == ':'); i++)
        separators += !is_hex_digit(value.text[i]);
    return separators >= 2 && i < value.size && value.text[i] == '/';
}

// Reads the literals among the expressions that are blocks. Returns the mistake in one that only looks like a block.
static char *read_blocks(Expr *const *exprs, size_t count, AddressSet *blocks) {
    blocks->count = 0;
    for (size_t i = 0; i < count; i++) {
        Value literal = exprs[i]->literal;
        if (exprs[i]->kind != EXPR_LITERAL || !may_be_block(literal) || !looks_like_block(literal))
            continue;
        if (!address_read_block(value_text(literal), &blocks->items[blocks->count]))
            return expr_error(exprs[i], "this is no block of addresses; write one as 10.0.0.0/8 or 2001:db8::/32");
        blocks->count++;
    }
    return NULL;
}

static bool lists_only_scalars(const Expr *list) {
    for (size_t i = 0; i < list->operand_count; i++) {
        if (list->operands[i]->kind != EXPR_LITERAL)
            return false;
    }
    return true;
}

char *bind_in(Expr *expr, Binder *binder) {
    Expr *part = expr->operands[0], *whole = expr->operands[1];
    bool is_list = expr_is_operator(whole, "array");
    size_t count = is_list ? whole->operand_count : 1;
    AddressSet *blocks = arena_allocate(binder->arena, sizeof *blocks);
    blocks->items = arena_allocate(binder->arena, count * sizeof(AddressBlock));
    char *error = read_blocks(is_list ? whole->operands : &whole, count, blocks);
    expr->prepared = blocks;
    contents_prepare(expr, whole, part, binder);
    expr->evaluate = count > 0 && blocks->count == count ? evaluate_in_blocks
                     : is_list                           ? evaluate_in_list
                                                         : evaluate_in;
    *blocks = address_set_of(blocks->items, blocks->count);
    for (size_t i = 0; is_list && i < count; i++)
        convert_literal(whole->operands[i], binder->arena);
    if (!is_list)
        prepare_hint(expr, whole, part, binder->arena);
    else if (lists_only_scalars(whole))
        expr->hint = kept_format(
            binder->arena, "%s is an array here, which equals nothing in the list; to look in it, write VALUE in %s",
            bare_spelling(part).text, bare_spelling(part).text);
    return error;
}
