"""How long a check takes, the first time and later, with the master's answer and a wrong one."""

from functools import partial
from statistics import median

import grader
from common import CHOSEN, checkout, seconds

print("| question | kind | first, ms | later, ms | wrong, ms |\n|:--|:--|--:|--:|--:|")
for exercise in CHOSEN:
    answers = checkout.master_answers(exercise)
    grader.start(str(checkout.COURSE.notebooks / exercise))
    for question in checkout.practice_key(exercise).checked:
        answer = answers[question.id]
        first, *later = (seconds(partial(grader.check, question.id, answer)) for _ in range(4))
        # An answer that fits no diagnosis makes the check try them all.
        wrong = answer**2 + 3 if question.kind == "expression" else lambda *inputs: 0.123
        slow = seconds(partial(grader.check, question.id, wrong))
        print(f"| {question.id} | {question.kind} | {first * 1e3:.0f} | {median(later) * 1e3:.0f} | {slow * 1e3:.0f} |")
