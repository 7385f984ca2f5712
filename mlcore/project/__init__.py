"""A book's configuration and files, `init`, `upgrade` and the toolchain."""
