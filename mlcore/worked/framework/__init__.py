"""Terms, the solution builder, layout and input validation."""
