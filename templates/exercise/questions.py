"""One declaration a question. Its name here is its id, and the name of the student's answer."""

from grader.authoring import Function, Mistake, Prediction, Written, integers, uniform

from . import closed_forms

four_times = Prediction(
    "You take four times as many readings. What happens to the scatter of their mean?",
    {
        "It falls to a quarter.": "**No.** Errors cancel only in part. Try it below.",
        "It falls by less than that.": "**Yes.** Find by how much below.",
    },
)

standard_error = Function(
    closed_forms.standard_error,
    points=2,
    inputs={"sigma": uniform(0.5, 5), "n": integers(2, 50)},
    hints=["What adds when you sum independent readings?", "Find the variance of the sum, and then that of the mean."],
    mistakes=[
        Mistake(lambda sigma, n: sigma**2 / n, "This is the variance of the mean.", name="no square root"),
        Mistake(lambda sigma, n: sigma * n**0.5, "This is the scatter of the sum.", name="sum for mean"),
    ],
)

shared_error = Written(points=2)
