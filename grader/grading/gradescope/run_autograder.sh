PATH="$root/venv/bin:$PATH"
cd "$root/source"
exec python3 -m grader.grading.gradescope.autograder "$root"
