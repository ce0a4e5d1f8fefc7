"""From the gradebook's marks to the files in an out folder."""
