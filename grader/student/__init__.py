"""What a student sees: verdicts, hints, predictions, progress and explorers. Nothing here imports nbgrader."""
