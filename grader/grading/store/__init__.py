"""What the course keeps: the attempts' files, the record of the term, and nbgrader's gradebook. All the SQL is here."""
