"""From the record of the term to marks and flags. Nothing here opens a file, runs a notebook or reads a clock."""
