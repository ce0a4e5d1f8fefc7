import math
from collections.abc import Callable
from itertools import accumulate

import numpy as np
from scipy import special, stats

from grader.authoring import (
    Between,
    Edge,
    Expression,
    Function,
    Mistake,
    Prediction,
    Simulator,
    Statistic,
    Written,
    drawn,
    given,
    integers,
    uniform,
)
from grader.authoring.domains import Domain

from . import closed_forms

Generator = np.random.Generator
Path = Callable[[np.ndarray], np.ndarray]  # from draws to significances, along the last axis

NO_ROOT, NO_ABS, FROM_ZERO = "n for √n", "no absolute value", "counting from 0"
ARGMAX, INDEPENDENT = "argmax gives 0 when nothing crosses", "looks treated as independent"


def counts(x: np.ndarray) -> np.ndarray:
    return np.arange(1, x.shape[-1] + 1)


def signed(x: np.ndarray) -> np.ndarray:
    return x.cumsum(axis=-1) / np.sqrt(counts(x))


def significance(x: np.ndarray) -> np.ndarray:
    return np.abs(signed(x))


def size_of_mean(x: np.ndarray) -> np.ndarray:
    return np.abs(x.cumsum(axis=-1)) / counts(x)


def over_root_of_index(x: np.ndarray) -> np.ndarray:
    return np.abs(x.cumsum(axis=-1)) / np.sqrt(counts(x) - 1)


def by_loop(x: np.ndarray) -> list[float]:
    return [abs(total) / math.sqrt(n) for n, total in enumerate(accumulate(x), 1)]


def by_mean(x: np.ndarray) -> list[float]:
    return [abs(x[:n].mean()) * math.sqrt(n) for n in counts(x)]


def draws(length: int) -> Domain:
    return drawn(lambda dice: [round(dice.gauss(0, 1), 2) for _ in range(length)])


SCALE = r"You have divided the sum by $n$, which gives the mean. What is the standard deviation of a sum of $n$ draws?"
SIGN = "A deficit counts as much as an excess: $Z_n$ is never negative."
FIRST_IS_ONE = "Python counts from 0, and $n$ from 1. How many draws have gone into the entry at index 0?"

running_significance = Function(
    closed_forms.running_significance,
    points=1,
    inputs={"x": draws(6)},  # as many as a verdict shows
    probes=5,
    edges=[Edge("An experiment can have any number of draws.", x=draws(length)) for length in (1, 40)],
    where=lambda x: significance(np.array(x)).min() > 1e-3,
    also_right=[by_loop, by_mean],
    mistakes=[
        Mistake(size_of_mean, SCALE, NO_ROOT),
        Mistake(lambda x: x.cumsum() / counts(x), SCALE, NO_ROOT),
        Mistake(signed, SIGN, NO_ABS),
        Mistake(over_root_of_index, FIRST_IS_ONE, FROM_ZERO),
        Mistake(lambda x: np.abs(x.cumsum() - x) / np.sqrt(counts(x)), FIRST_IS_ONE, FROM_ZERO),
        Mistake(
            lambda x: signed(np.abs(x)),
            "You have added up the sizes of the draws, so that none can cancel another. Where do the bars stand?",
            name="absolute value inside the sum",
        ),
        Mistake(
            lambda x: np.abs(x.cumsum()) / np.sqrt(len(x)),
            "Only the last entry is right. Each entry has its own $n$: the number of draws up to that point.",
            name="final n throughout",
        ),
        Mistake(
            lambda x: significance(x)[-1],
            "This is the significance after the last draw. The question asks for one after every draw.",
            name="last value only",
        ),
    ],
    hints=[
        "Work out $Z_1$, $Z_2$ and $Z_3$ by hand for the draws 1, −3, 2. What do you carry from each to the next?",
        "`np.cumsum` gives every partial sum at once. You then need an array of the values of $n$ that go with them.",
    ],
)

patience = Prediction(
    r"There is no signal. You look after every draw, and can go on for as long as you like. "
    r"What is the chance that you will ever see $Z_n \ge 3$?",
    {
        "0.27%, since that is what 3σ means.": "**No.** That is the chance at one $n$, fixed beforehand. "
        "You have given yourself many tries.",
        "A few per cent: more tries help, but the noise averages away.": "**No.** The mean settles, but its error "
        "shrinks just as fast, and $Z_n$ is their ratio. See below whether the paths calm down.",
        "100%.": "**Yes,** although nothing has been said about how long it takes. See below how often a million "
        "draws are enough.",
    },
)


def hits(z: np.ndarray, threshold: float, every: int, start: int) -> list[int]:
    """Those of the indices start, start + every, … at which z reaches the threshold."""
    return [index for index in range(start, len(z), every) if z[index] >= threshold]


def first_from(start: Callable[[int], int], shift: int) -> Callable[..., int | None]:
    return lambda z, threshold, every: next((i + shift for i in hits(z, threshold, every, start(every))), None)


def first_or(otherwise: Callable[[int], int], shift: int = 0) -> Callable[..., int]:
    def first(z: np.ndarray, threshold: float, every: int) -> int:
        n = closed_forms.first_crossing(z, threshold, every)
        return otherwise(every) if n is None else n + shift

    return first


def heights(length: int) -> Domain:
    return drawn(lambda dice: [round(dice.uniform(0, 3.6), 2) for _ in range(length)])


def peak_at(*places: int, excess: float = 0.5) -> Domain:
    """Six significances, which stay under the threshold except at these values of n."""
    return given(
        lambda threshold: drawn(
            lambda dice: [threshold + excess if n in places else round(dice.random(), 2) for n in range(1, 7)]
        )
    )


LOOKS_FALL = "The first look comes after `every` draws, and `z[0]` is $Z_1$. At which index is the first look?"
NOTHING = (
    "Here nothing crosses, and the answer is `None`. Beware of `np.argmax`: it gives 0 when every entry is false, "
    "just as when the first is true."
)

first_crossing = Function(
    closed_forms.first_crossing,
    points=2,
    inputs={"z": heights(6), "threshold": uniform(1.5, 3), "every": integers(1, 3)},
    edges=[
        Edge("A crossing at the very first look counts.", z=peak_at(1, 4), every=1),
        Edge("The last draw can be a look too.", z=peak_at(6), every=3),
        Edge("Nothing crosses, so the answer is `None`.", z=peak_at(), every=2),
        Edge("A peak between two looks is never seen.", z=peak_at(1, 5, 6), every=4),
        Edge("A value equal to the threshold counts.", z=peak_at(4, excess=0), every=2),
        Edge("`z` can be of any length.", z=heights(60), threshold=uniform(2.4, 2.9), every=integers(4, 7)),
    ],
    mistakes=[
        Mistake(first_from(lambda every: every - 1, 0), "This is the index. " + FIRST_IS_ONE, FROM_ZERO),
        Mistake(first_from(lambda every: 0, 1), LOOKS_FALL, FROM_ZERO),
        Mistake(first_from(lambda every: 0, 0), LOOKS_FALL, FROM_ZERO),
        Mistake(first_from(lambda every: every, 0), LOOKS_FALL, FROM_ZERO),
        Mistake(first_from(lambda every: every, 1), LOOKS_FALL, FROM_ZERO),
        Mistake(first_or(lambda every: every), NOTHING, ARGMAX),
        Mistake(first_or(lambda every: 0), NOTHING, ARGMAX),
        Mistake(first_or(lambda every: 1), NOTHING, ARGMAX),
        Mistake(
            lambda z, c, every: n // every if (n := closed_forms.first_crossing(z, c, every)) else None,
            "This counts looks. The question asks how many draws had been made.",
            name="looks for draws",
        ),
        Mistake(
            lambda z, c, every: closed_forms.first_crossing(z, c, 1),
            "You have looked after every draw. A peak between two looks is never seen.",
            name="every ignored",
        ),
        Mistake(
            lambda z, c, every: closed_forms.first_crossing(z, np.nextafter(c, np.inf), every),
            "A value equal to the threshold counts as a crossing.",
            name="> for ≥",
        ),
        Mistake(
            lambda z, c, every: max((i + 1 for i in hits(z, c, every, every - 1)), default=None),
            "This is the last crossing. The experiment stops at the first.",
            name="last crossing",
        ),
        Mistake(
            lambda z, c, every: closed_forms.first_crossing(z[:-1], c, every),
            "The last draw can be a look too, and yours stop short of it. `range` leaves out its upper end.",
            name="last look missed",
        ),
        Mistake(lambda z, c, every: None, "Your function gives `None` every time. Does it `return` $n$?", "no return"),
    ],
    hints=[
        "With `every=3` and seven draws, which values of $n$ are looked at? At which indices of `z` are they?",
        "Go through the values of $n$ that are looked at, rather than the indices, and leave as soon as one crosses.",
        "If you prefer arrays, `np.flatnonzero` lists where a condition holds, and is empty if it never does.",
    ],
)

look_correlation = Expression(
    closed_forms.look_correlation,
    points=1,
    inputs={"m": integers(2, 30), "n": given(lambda m: integers(m + 1, 200))},
    probes=8,
    mistakes=[
        Mistake(lambda m, n: 0, "The draws are independent, but the two sums have some in common.", INDEPENDENT),
        Mistake(lambda m, n: m, "This is the covariance of the two sums. A correlation is at most 1.", "covariance"),
        Mistake(
            lambda m, n: 1 / n,
            "This is the covariance of the two means. What is each mean's standard deviation?",
            NO_ROOT,
        ),
        Mistake(
            lambda m, n: m / n,
            "This is the share of the later sum's *variance* that the earlier one explains. Divide the covariance "
            "by the two standard deviations.",
            name="squared",
        ),
    ],
    hints=[
        "Split the later sum into the draws that the earlier one has, and the rest.",
        "Independent terms have no covariance, and the covariance of a quantity with itself is its variance.",
    ],
)

fewer_looks = Prediction(
    r"Over 1000 draws with a look after each, half of all experiments reach $Z_n \ge 2$. Now look only after every "
    r"100th draw, but take 100,000 draws. How many reach it?",
    {
        "Far fewer, since each look has far better data.": "**No.** Better data do not make $Z_n$ any smaller: "
        "it is already measured in units of its own error.",
        "Half, as before.": "**Yes,** exactly as many. Drag the spacing below, and watch the curve's shape.",
        "Nearly all, since looks so far apart are independent.": "**No.** The last two looks share 99,900 of their "
        "100,000 draws. Compare the two cases with your correlation.",
    },
)


def fraction_by(
    path: Path = significance,
    looked_at: Callable[[int], slice] = lambda every: slice(every - 1, None, every),
    crossed: Callable[[np.ndarray], np.ndarray | np.bool_] = lambda above: above.any(axis=1),
) -> Callable[..., float]:
    def crossing_fraction(threshold: float, every: int, n_max: int, runs: int, rng: Generator) -> float:
        z = path(rng.standard_normal((runs, n_max)))
        return float(crossed(z[:, looked_at(every)] >= threshold).mean())

    return crossing_fraction


def fraction_that_cross(threshold: float, every: int, n_max: int, runs: int) -> dict[str, Statistic]:
    law = stats.binom(runs, closed_forms.crossing_probability(threshold, n_max // every))
    advice = (
        "Return a fraction between 0 and 1, and give every run new draws. "
        "Then try `every=n_max`: that is a single look, for which you know the answer."
    )
    return {"the fraction": Statistic(law, advice, lambda count: count / runs)}


SAME_DATA = "Each look adds to the data of the last, so it is not a fresh try."

# Where the looks fall shows only when they are few, and how they are correlated when they are many.
crossing_fraction = Simulator(
    fraction_by(),
    points=3,
    inputs={"threshold": uniform(1.8, 2.1), "every": 1, "n_max": integers(25, 35), "runs": 2000},
    probes=1,
    edges=[
        Edge("`n_max` need not be a multiple of `every`.", threshold=uniform(1.1, 1.3), every=4, n_max=11, runs=5000),
        Edge("The last draw can be a look too.", threshold=uniform(1.1, 1.3), every=3, n_max=6, runs=7000),
    ],
    statistics=fraction_that_cross,
    mistakes=[
        Mistake(fraction_by(size_of_mean), SCALE, NO_ROOT),
        Mistake(fraction_by(signed), "You have about half the crossings. " + SIGN, NO_ABS),
        Mistake(fraction_by(over_root_of_index), FIRST_IS_ONE, FROM_ZERO),
        Mistake(fraction_by(looked_at=lambda every: slice(0, None, every)), LOOKS_FALL, FROM_ZERO),
        Mistake(fraction_by(looked_at=lambda every: slice(every, None, every)), LOOKS_FALL, FROM_ZERO),
        Mistake(fraction_by(np.abs), SAME_DATA + " Keep one running sum through each run.", INDEPENDENT),
        Mistake(
            lambda threshold, every, n_max, runs, rng: 1.0,
            "Every run that you counted has crossed. Those that reach the cap without crossing belong in the "
            "denominator, and not in the numerator. If you used `np.argmax`, it gives 0 for them.",
            name="runs that never cross left out",
        ),
        Mistake(
            fraction_by(crossed=lambda above: above.argmax(axis=1) > 0),
            "You lose the runs that cross at the first look. `np.argmax` gives 0 for those, and for no crossing too.",
            ARGMAX,
        ),
        Mistake(
            fraction_by(looked_at=lambda every: slice(None)),
            "You have looked after every draw. A peak between two looks is never seen.",
            name="every ignored",
        ),
        Mistake(
            fraction_by(crossed=lambda above: above[:, -1]),
            "This is the chance at a single look. A run counts if *any* of its looks crosses.",
            name="one look only",
        ),
    ],
    hints=[
        "Write one run first: `rng.normal(size=n_max)` gives its draws, and you have functions for the rest.",
        "Every run needs new draws, and ends in one of two ways. Count one of them, and divide by all the runs.",
        "Test it with `every=n_max`. That is a single look, for which you know the answer.",
    ],
)

bayesian_patience = Prediction(
    r"There is still no signal. You look after every draw for as long as you like, and stop when $B_{10} \ge 20$. "
    r"What is the chance that you ever stop?",
    {
        "100% again: any threshold is reached in the end.": "**No.** $Z_n$ has the same distribution at every $n$, "
        "but $B_{10}$ does not. Watch where its paths head.",
        "At most 5%.": "**Yes,** however often you look and however long you wait. The reason follows the figure.",
        "Zero: a Bayes factor cannot be fooled.": "**No.** Noise can look like a signal, and then it is evidence for "
        "one. The question is how often.",
    },
)

until_three_sigma = Written(
    3,
    hints=[
        "Suppose that there is nothing to find. In what ways can your colleague's experiment end?",
        "For each remedy, ask what must be fixed before the first draw, and what is guaranteed in return.",
    ],
)


def threshold_by(path: Path = significance, below: Callable[[float], float] = lambda a: 1 - a) -> Callable[..., float]:
    def pocock_threshold(alpha: float, looks: int, runs: int, rng: Generator) -> float:
        return float(np.quantile(path(rng.standard_normal((runs, looks))).max(axis=1), below(alpha)))

    return pocock_threshold


def sample_quantile(alpha: float, looks: int, runs: int) -> dict[str, Between]:
    """The chance of exceeding the k-th largest of the runs' maxima is Beta(k, runs + 1 − k).

    Every convention for a quantile falls within two places of k = alpha × runs. The four tails of a check
    (two probes) share 5e-7.
    """
    k, tail = round(alpha * runs), 5e-7 / 4
    rates = stats.beta.isf(tail, k + 2, runs - k - 1), stats.beta.ppf(tail, k - 2, runs - k + 3)
    low, high = (closed_forms.pocock_threshold(rate, looks) for rate in rates)
    return {"the threshold": Between(low, high)}


TOO_STRICT = (
    "That is stricter than it need be: it is the threshold for independent looks. " + SAME_DATA + " Halving "
    r"$\alpha$ gives much the same number, and is not needed either, since $Z_n$ already takes in both signs."
)

pocock_threshold = Simulator(
    threshold_by(),
    points=2,
    inputs={"alpha": uniform(0.04, 0.06), "looks": integers(8, 12), "runs": 10_000},
    probes=1,
    edges=[Edge(alpha=uniform(0.25, 0.3))],  # at small alpha, n for √n gives the threshold of a single look
    statistics=sample_quantile,
    mistakes=[
        Mistake(threshold_by(np.abs), TOO_STRICT, INDEPENDENT),
        Mistake(lambda alpha, looks, runs, rng: -special.ndtri(alpha / (2 * looks)), TOO_STRICT, INDEPENDENT),
        Mistake(threshold_by(below=lambda alpha: 1 - alpha / 2), TOO_STRICT, INDEPENDENT),
        Mistake(threshold_by(signed), SIGN, NO_ABS),
        Mistake(threshold_by(size_of_mean), SCALE, NO_ROOT),
        Mistake(
            lambda alpha, looks, runs, rng: -special.ndtri(alpha / 2),
            r"This holds each look at $\alpha$. It is the whole run that may raise an alarm with probability $\alpha$.",
            name="one look only",
        ),
        Mistake(
            threshold_by(below=lambda alpha: alpha),
            r"Most runs cross this threshold. A fraction $\alpha$ should lie above it, not below.",
            name="wrong tail",
        ),
        Mistake(
            threshold_by(below=lambda alpha: (1 - alpha) / 100),
            "Nearly every run crosses this. `np.percentile` takes a percentage, and `np.quantile` a fraction.",
            name="fraction for percentage",
        ),
    ],
    hints=[
        "You need not try thresholds one by one. Which single number from a run tells you every threshold it crosses?",
        "The spacing of the looks does not matter, so one draw a look will do.",
        r"Collect that number from each run. `np.quantile` finds the value that a given fraction of them lie below.",
    ],
)
