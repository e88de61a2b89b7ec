"""What every layer uses: array types, threads, compiling, progress, warnings and wording."""
