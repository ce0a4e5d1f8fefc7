"""From a download, whatever made it, to attempts.

download.py lists each student's files, read_submissions.py opens and keeps them, and sort_download.py says which
exercise each counts for.
"""
