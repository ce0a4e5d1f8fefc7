"""The class list that the instructor exports from the LMS: who is in it, and which columns take marks."""
