"""The interactive figures. Students get this file, so it simulates and holds no closed form."""

import numpy as np

from grader.student.explorer import BLUE, Draw, Scene, Slider, explorer

SIZES = np.arange(1, 41)


@explorer(
    "The scatter of the mean in simulated experiments, against the number of readings.",
    {"sigma": Slider("one reading's σ", 0.5, 5.0, 2.0)},
    answers=["standard_error"],
)
def scatter(scene: Scene) -> Draw:
    axes = scene.figure.subplots()
    axes.set(xlim=(0, 41), ylim=(0, 5.5), xlabel="readings, $n$", ylabel="scatter of the mean (mV)")
    simulated = scene.line(axes, color=BLUE, label="500 simulated experiments")
    student = scene.student_line(axes)
    axes.legend()
    noise = scene.random(lambda rng: rng.normal(size=(500, SIZES.size)))

    def draw(sigma: float) -> str:
        scatters = ((sigma * noise()).cumsum(axis=1) / SIZES).std(axis=0)
        simulated.set_data(SIZES, scatters)
        student.set_data(SIZES, scene.answers["standard_error"].curve(sigma=sigma, n=SIZES))
        return f"The mean of 10 readings scatters by **{scatters[9]:.2f}** mV, and of 40 by **{scatters[39]:.2f}** mV."

    return draw
