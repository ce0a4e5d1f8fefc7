"""Grading one notebook: a pure function of the file, the exercise and the secret."""
