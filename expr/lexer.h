// The text of an expression as tokens, with one of them in hand.
//
// The first mistake is kept, and from then on every token is TOKEN_END. So the parser runs to its end without checking
// for failure at each step, and its result is thrown away.
#pragma once

#include "base/arena.h"

typedef enum {
    TOKEN_END,
    TOKEN_NAME,   // also a keyword: what a word means depends on where it stands
    TOKEN_NUMBER, // a digit and whatever clings to it, not yet checked
    TOKEN_STRING, // up to the next quote of its kind; a template may reach further
    TOKEN_SYMBOL, // an operator, a bracket, or any other character
} TokenKind;

typedef struct {
    TokenKind kind;
    Text text;
    bool spaced; // from the token before
} Token;

typedef struct {
    const char *source, *end;
    Token token;
    const char *passed; // the end of what was read before the token
    Arena *arena;
    char *error;
} Lexer;

// Whether the text is one name, and so needs no quotes in a path.
bool lexer_is_name(Text text);

// Works on a copy of the text, in the arena.
Lexer lexer_start(const char *text, Arena *arena);

// Takes in hand the first token at or after `at`.
void lexer_resume(Lexer *lexer, const char *at);

Token lexer_after(const Lexer *lexer, Token token);

static inline Token lexer_peek(const Lexer *lexer) {
    return lexer_after(lexer, lexer->token);
}

static inline bool token_is(Token token, const char *spelling) {
    return text_equal(token.text, text_of(spelling));
}

static inline const char *token_end(Token token) {
    return token.text.data + token.text.size;
}

// Returns the text of the token in hand, and moves on.
Text lexer_take(Lexer *lexer);

// Moves on if the token in hand is spelled so.
bool lexer_accept(Lexer *lexer, const char *spelling);

// The same, but anything else is a mistake. `expected` says what would have been right.
void lexer_expect(Lexer *lexer, const char *spelling, const char *expected);
void lexer_unexpected(Lexer *lexer, const char *expected);
__attribute__((format(printf, 3, 4))) void lexer_fail(Lexer *lexer, const char *at, const char *format, ...);

// Takes a string token as it is, never as a template, and returns it decoded.
Text lexer_take_string(Lexer *lexer);

// Decodes a template from *cursor up to its next {{ or its closing quote, and leaves *cursor there. `opening` is where
// its opening quote is; NULL stands for a template without quotes, which has no escapes either.
Text lexer_read_template(Lexer *lexer, const char *opening, const char **cursor);
