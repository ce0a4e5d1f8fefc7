"""nbgrader's gradebook.db, written in SQL so that a whole submission is one quick transaction."""
