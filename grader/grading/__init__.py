"""From what a class hands in to marks: intake, running, the gradebook and what is written from it."""
