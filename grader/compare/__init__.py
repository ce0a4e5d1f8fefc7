"""Comparing an answer with a key. The notebook and the autograder both use this code, and no other."""
