"""Source extraction, lexer, grammar and AST."""
