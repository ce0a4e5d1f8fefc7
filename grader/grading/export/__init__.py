"""From the marks to the files in an out folder."""
