"""The interactive figures. Students get this file, so it simulates and holds no closed form."""

import numpy as np

from grader.student.explorer import BLUE, GREY, SKY, Draw, Scene, Slider, explorer

LENGTH, PERIOD = 1.0, 2.006
TRUE_G = 4 * np.pi**2 * LENGTH / PERIOD**2
PERCENTS = np.linspace(0.1, 15, 30)
TAILS = [2.275, 97.725]  # The percentiles of a Gaussian at two standard deviations.
EDGES = np.linspace(2, 22, 101)


@explorer(
    "Left, a histogram of g from simulated experiments. Right, the ends of its central 95% against the error on the "
    "period. Both show linear propagation too, once you have answered.",
    {
        "length_error": Slider("error on L (%)", 0.5, 10.0, 1.0, step=0.5),
        "period_error": Slider("error on T (%)", 0.5, 15.0, 10.0, step=0.5),
    },
    answers=["sigma_g"],
)
def pendulum(scene: Scene) -> Draw:
    left, right = scene.figure.subplots(1, 2)
    left.set(xlim=(2, 22), ylim=(0, 1.15), xlabel="measured $g$ (m/s²)", ylabel="density / simulated peak")
    right.set(xlim=(0, 15), ylim=(2, 22), xlabel="error on $T$ (%)", ylabel="central 95% of $g$ (m/s²)")
    left.axvline(TRUE_G, color=GREY, linewidth=0.8)
    right.axhline(TRUE_G, color=GREY, linewidth=0.8)
    histogram = scene.area(left, color=SKY)
    gaussian = scene.student_line(left)
    gaussian.set_marker("")
    simulated = scene.line(right, color=BLUE, label="simulation")
    linear = scene.student_line(right)
    marker = scene.line(right, color=GREY, linestyle=":")
    right.legend(loc="upper left")
    noise = scene.random(lambda rng: rng.normal(size=(2, 20_000)))
    centres = (EDGES[1:] + EDGES[:-1]) / 2
    there_and_back = np.r_[PERCENTS[::-1], np.nan, PERCENTS]

    def measure(length_error: float, period_error: float) -> np.ndarray:
        lengths = LENGTH * (1 + length_error / 100 * noise()[0])
        periods = PERIOD * (1 + period_error / 100 * noise()[1])
        return 4 * np.pi**2 * lengths / periods**2

    def draw(length_error: float, period_error: float) -> str:
        g = measure(length_error, period_error)
        density = np.histogram(g, EDGES)[0] / (g.size * (EDGES[1] - EDGES[0]))
        histogram(centres, density / density.max())
        lows, highs = np.transpose([np.percentile(measure(length_error, percent), TAILS) for percent in PERCENTS])
        simulated.set_data(there_and_back, np.r_[lows[::-1], np.nan, highs])
        marker.set_data([period_error] * 2, [2, 22])

        sigmas = scene.answers["sigma_g"].curve(
            L=LENGTH, T=PERIOD, sigma_L=LENGTH * length_error / 100, sigma_T=PERIOD * PERCENTS / 100
        )
        linear.set_data(there_and_back, TRUE_G + 2 * np.r_[-sigmas[::-1], np.nan, sigmas])
        sigma = np.interp(period_error, PERCENTS, sigmas)
        bell = np.exp(-0.5 * ((centres - TRUE_G) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
        gaussian.set_data(centres, bell / density.max())

        low, high = np.percentile(g, TAILS)
        below, above = TRUE_G - low, high - TRUE_G
        return f"The central 95% runs from **{below:.2f}** m/s² below the true value to **{above:.2f}** m/s² above it."

    return draw
