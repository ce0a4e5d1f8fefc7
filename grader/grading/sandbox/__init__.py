"""Running a student's cells in a process of their own. Nothing here imports closed forms, keys or the secret."""
