from collections.abc import Callable
from math import comb, exp, factorial, inf, nan

import numpy as np
from numpy.random import Generator
from scipy import optimize, special, stats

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
    choice,
    given,
    integers,
    log_uniform,
    uniform,
)

from . import apparatus, closed_forms

Interval = tuple[float, float]

SWAPPED, RATIO, TRIALS, STRICT = "p and 1−p swapped", "μ/τ for p", "m taken for k", "> for ≥"
TAU = choice(log_uniform(0.3, 0.8), log_uniform(1.3, 8), log_uniform(1.3, 8))
RATES = {"mu": log_uniform(0.3, 8), "nu": log_uniform(0.3, 6), "tau": TAU}


def poisson(n: int, mean: float) -> float:
    return mean**n * exp(-mean) / factorial(n)


def binomial(n: int, m: int, p: float) -> float:
    return comb(m, n) * p**n * (1 - p) ** (m - n) if 0 <= p <= 1 else nan


def at_least(n: int, m: int, p: float) -> float:
    return sum(binomial(j, m, p) for j in range(n, m + 1)) if 0 <= p <= 1 else nan


more_luminosity = Prediction(
    r"Two laboratories repeat the experiment many times, and one has twice the $\nu$ of the other. Each keeps only "
    r"its runs with $N + K = 9$. How do their histograms of $N$ compare?",
    {
        r"The one with the larger $\nu$ lies further to the right.": "**No.** That is true before the selection. "
        "But $K$ grows as well, and the two counts have only nine events to share.",
        "They have the same mean, but different widths.": "**Half right.** Watch the width too as you drag. Is "
        "there anything in nine recorded events that says how long it took to collect them?",
        "They have the same shape.": r"**Yes.** $\nu$ decides how often the total is 9, so one laboratory keeps "
        "more runs than the other. It has no say in how the nine are shared.",
    },
)


def selecting(keep: Callable[[np.ndarray, np.ndarray, int], np.ndarray]) -> Callable[..., np.ndarray]:
    def simulate(m: int, mu: float, nu: float, tau: float, pairs: int, rng: Generator) -> np.ndarray:
        return keep(rng.poisson(mu * nu, pairs), rng.poisson(tau * nu, pairs), m)

    return simulate


on_the_line = selecting(lambda n, k, m: n[n + k == m])


def tallies(m: int, mu: float, nu: float, tau: float, pairs: int) -> dict[str, Statistic | Between]:
    """Pairs are independent, so the number of them in any fixed part of the line N + K = m is binomial."""
    chances = np.cumsum([poisson(n, mu * nu) * poisson(m - n, tau * nu) for n in range(m + 1)])
    number = "Draw exactly `pairs` pairs, with the means of the product model, and keep those whose sum is `m`."
    shape = "You keep about the right number of pairs. Check the mean of each count, and which count you return."
    return {
        apparatus.RETURNED: Statistic(stats.binom(pairs, chances[m]), number),
        apparatus.IMPOSSIBLE: Between(0, 0, "Return the counts themselves, which are whole numbers from 0 up."),
        # Not a demand that none exceeds m: some mistakes break that so rarely that their typical result is unknown.
        apparatus.at_most(m): Statistic(stats.binom(pairs, chances[m]), "Neither count can be larger than the sum."),
        **{apparatus.at_most(j): Statistic(stats.binom(pairs, chances[j]), shape) for j in range(m)},
    }


conditional_draws = Simulator(
    on_the_line,
    points=2,
    inputs={
        "m": given(lambda mu, nu, tau: round((mu + tau) * nu)),
        "mu": uniform(0.7, 1.4),
        "nu": choice(uniform(0.45, 0.6), uniform(1.6, 2.0)),
        "tau": uniform(2.6, 4.0),
        "pairs": 10_000,
    },
    where=lambda m, mu, nu, tau: m >= 2 and poisson(m, (mu + tau) * nu) >= 0.05,
    statistics=tallies,
    measure="tally",
    mistakes=[
        Mistake(
            selecting(lambda n, k, m: k[n + k == m]),
            r"These look like the values of $K$. Which count has the mean $\mu\nu$, and which did you return?",
            name=SWAPPED,
        ),
        Mistake(
            selecting(lambda n, k, m: n[k == m]),
            "You seem to keep the pairs with $K = m$. The condition is on the total of the two counts.",
            name=TRIALS,
        ),
        Mistake(
            selecting(lambda n, k, m: n),
            "You have returned $N$ from every pair. Conditioning throws away the pairs with another total.",
            name="no condition",
        ),
        Mistake(
            selecting(lambda n, k, m: n + k == m),
            "This looks like the mask that says which pairs to keep. Use it to pick out their values of $N$.",
            name="mask for values",
        ),
        Mistake(
            lambda m, mu, nu, tau, pairs, rng: rng.binomial(m, mu / (mu + tau), pairs),
            "`pairs` is the number of pairs to draw, not the number to keep. Most will have another total.",
            name="pairs taken for the number kept",
        ),
        Mistake(
            lambda m, mu, nu, tau, pairs, rng: on_the_line(m, mu, 1, tau, pairs, rng),
            r"Both means should have a factor $\nu$. It changes how many pairs have the right total.",
            name="ν left out",
        ),
    ],
    hints=[
        "To condition a simulation on something, run it as usual and discard the runs in which that did not happen.",
        "`rng.poisson(mean, size)` gives an array of counts, and `values[mask]` keeps those where `mask` is true.",
    ],
)

OTHER_COUNT = "You have the roles of the two counts exchanged. A success is an event that belongs to $N$."
NOT_A_SHARE = "You have used the ratio of the two means as a probability. That ratio can exceed 1: it is the odds."

success_probability_product = Expression(
    closed_forms.success_probability_product,
    points=2,
    inputs=RATES,
    mistakes=[
        Mistake(lambda mu, nu, tau: tau / (mu + tau), OTHER_COUNT, name=SWAPPED),
        Mistake(lambda mu, nu, tau: mu / tau, NOT_A_SHARE, name=RATIO),
    ],
    hints=[
        r"The event '$N = n$ and $M = m$' fixes $K$ too, and $N$ and $K$ are independent.",
        r"The sum of independent Poisson counts is Poisson. What is its mean?",
        r"The exponentials cancel. Split the $m$-th power below the line into an $n$-th and an $(m-n)$-th.",
    ],
)


def by_definition(n: int, m: int, mu: float, tau: float) -> float:
    return poisson(n, mu) * poisson(m - n, tau) / poisson(m, mu + tau)


def by_binomial(n: int, m: int, mu: float, tau: float) -> float:
    return binomial(n, m, mu / (mu + tau))


TOTAL = "Check where $m$ stands in your formula. It is the total of both counts, so the other count is not $m$."

conditional_pmf = Function(
    closed_forms.conditional_pmf_product,
    points=1,
    inputs={"n": given(lambda m: integers(1, m - 1)), "m": integers(3, 18), "mu": RATES["mu"], "tau": TAU},
    where=lambda n, m, mu, tau: 2 * n != m and by_binomial(n, m, mu, tau) > 1e-6,
    edges=[
        Edge("All the events can belong to $K$.", n=0),
        Edge("All the events can belong to $N$.", n=given(lambda m: m)),
    ],
    also_right=[by_definition, by_binomial],
    mistakes=[
        Mistake(lambda n, m, mu, tau: by_binomial(n, m, tau, mu), OTHER_COUNT, name=SWAPPED),
        Mistake(lambda n, m, mu, tau: binomial(n, m, mu / tau), NOT_A_SHARE, name=RATIO),
        Mistake(
            lambda n, m, mu, tau: by_binomial(n, m, mu, tau) / comb(m, n),
            "This is the probability of one particular order of the events. Where did the factorials go?",
            name="no binomial coefficient",
        ),
        Mistake(lambda n, m, mu, tau: by_binomial(n, n + m, mu, tau), TOTAL, name=TRIALS),
        Mistake(lambda n, m, mu, tau: by_binomial(n, m, mu, tau) * (tau / (mu + tau)) ** n, TOTAL, name=TRIALS),
        Mistake(
            lambda n, m, mu, tau: poisson(n, mu) * poisson(m - n, tau),
            "This is a joint probability, which does not sum to 1 over $n$. What must it be divided by?",
            name="not divided by P(M = m)",
        ),
    ],
    hints=[
        "Your derivation for the last question ended in this formula. How many trials are there?",
        "Test it: the values for $n = 0, 1, …, m$ must add up to 1.",
    ],
)

more_background = Prediction(
    r"Now $N$ has mean $\mu + \nu$, with a real source, $\mu = 4$. Again keep only the runs with $N + K = 9$. What "
    r"does the histogram of $N$ do as the background $\nu$ rises?",
    {
        "It stays where it is, as before.": r"**No.** Before, $\nu$ scaled both means alike. Does it now? There is "
        r"one value of $\mu$ for which you would be right: look for it below.",
        "It moves to the right, since $N$ gains background.": "**No.** $N$ does gain, but so does $K$, and the "
        "total is held at nine. Which count grows by the larger factor?",
        "It moves to the left.": "**Yes.** The source becomes a smaller part of all that is seen, and the nine "
        "events are shared more as background alone would share them.",
    },
)

DOES_NOT_CANCEL = r"You have cancelled $\nu$. Is it a factor of every term, above and below the line?"

success_probability_sum = Expression(
    closed_forms.success_probability_sum,
    points=2,
    inputs=RATES,
    mistakes=[
        Mistake(lambda mu, nu, tau: tau * nu / (mu + nu + tau * nu), OTHER_COUNT, name=SWAPPED),
        Mistake(lambda mu, nu, tau: (mu + nu) / (tau * nu), NOT_A_SHARE, name=RATIO),
        *(
            Mistake(formula, DOES_NOT_CANCEL, name="ν cancelled in the sum model")
            for formula in (
                lambda mu, nu, tau: mu / (mu + tau),
                lambda mu, nu, tau: (mu + 1) / (mu + 1 + tau),
                lambda mu, nu, tau: 1 / (1 + tau),
            )
        ),
        Mistake(
            lambda mu, nu, tau: (mu + nu) / (mu + tau * nu),
            "The mean of the total lacks a term. Both counts have background in them.",
            name="background counted once",
        ),
        Mistake(
            lambda mu, nu, tau: mu / (mu + nu + tau * nu),
            "This is the chance that an event comes from the source. $N$ counts background events as well.",
            name="signal taken for N",
        ),
    ],
    hints=[
        "Which steps of your first derivation used the form of the two means?",
        r"Call the means $a$ and $b$, find the success probability in terms of them, and substitute last.",
    ],
)

plugging_in = Prediction(
    r"There is no source. You take $k/\tau$ as the known background, and claim a source whenever the Poisson p-value "
    r"of $n$ is at most 5%. With equal exposures, $\tau = 1$, and $\nu = 10$, how often do you make that false claim?",
    {
        "At most 5% of the time: that is what a p-value is for.": "**No.** That promise holds if the background is "
        "what you took it to be. In about half of the runs, your estimate is too low.",
        "Well over 5%, but more data would cure it.": r"**Half right.** Follow the curve to large $\nu$. The error "
        "of the estimate is as large as the scatter of $N$, however many events there are.",
        "Well over 5%, and more data would not cure it.": "**Yes.** The test allows for the scatter of one count, "
        r"and ignores that of the other. Only a larger $\tau$ helps.",
    },
)


def by_summing(n: int, k: int, tau: float) -> float:
    return at_least(n, n + k, 1 / (1 + tau))


def by_complement(n: int, k: int, tau: float) -> float:
    return 1 - sum(binomial(j, n + k, 1 / (1 + tau)) for j in range(n))


TRIALS_OF_TWO = "Check the number of trials. The argument `k` is the second count, not the total."

conditional_p_value = Function(
    closed_forms.conditional_p_value,
    points=2,
    inputs={"n": integers(1, 15), "k": integers(1, 20), "tau": TAU},
    where=lambda n, k, tau: n == 0 or 1e-6 < by_summing(n, k, tau) < 0.9,
    edges=[
        Edge("With no events on the source, every outcome is at least as extreme.", n=0),
        Edge("The empty sky can give no events at all.", k=0),
    ],
    also_right=[by_summing, by_complement],
    mistakes=[
        Mistake(
            lambda n, k, tau: at_least(n + 1, n + k, 1 / (1 + tau)),
            "This is $P(N > n)$, which leaves out the count that you saw. SciPy's `sf(x)` is $P(X > x)$.",
            name=STRICT,
        ),
        Mistake(lambda n, k, tau: by_summing(n, k, 1 / tau), OTHER_COUNT, name=SWAPPED),
        Mistake(lambda n, k, tau: at_least(n, n + k, 1 / tau), NOT_A_SHARE, name=RATIO),
        Mistake(lambda n, k, tau: at_least(n, k, 1 / (1 + tau)), TRIALS_OF_TWO, name=TRIALS),
        Mistake(
            lambda n, k, tau: binomial(n, n + k, 1 / (1 + tau)),
            "This is the probability of exactly $n$. A p-value also counts every more extreme outcome.",
            name="one term for the tail",
        ),
        Mistake(
            lambda n, k, tau: sum(binomial(j, n + k, 1 / (1 + tau)) for j in range(n, n + k)),
            "Your sum stops one term short: $N$ can take all the events. Python's `range` leaves out its end.",
            name="last term dropped",
        ),
        Mistake(
            lambda n, k, tau: 1 - at_least(n + 1, n + k, 1 / (1 + tau)),
            "This is the lower tail. A source makes $N$ larger.",
            name="lower tail",
        ),
        Mistake(
            lambda n, k, tau: special.pdtrc(n - 1, k / tau) if n else 1.0,
            r"This is the plug-in test, which treats $k/\tau$ as the true background. Condition on the total.",
            name="estimate plugged in",
        ),
    ],
    hints=[
        r"Put $\mu = 0$ in your success probability for the sum model. What is left?",
        "Given the total, which values of $N$ speak for a source at least as strongly as the one that you saw?",
        "If you use a library's tail function, read whether it includes its argument. For $n = 0$ you must get 1.",
    ],
)

interval_or_test = Written(
    3,
    hints=[
        r"To make an interval you must test every value of $\mu$. What do you need to know to test $\mu = 3$?",
        r"The conditional distribution depends on the two means in one way only. Can you solve that for $\mu$?",
    ],
)


def ends_in_p(n: int, k: int, level: float, lower: int = 0, upper: int = 0) -> Interval:
    """Where P(N ≥ n + lower) and P(N ≤ n − upper) equal the tail."""
    tail = (1 - level) / 2
    low = special.betaincinv(n + lower, k + 1 - lower, tail) if n else 0.0
    high = special.betaincinv(n + 1 - upper, k + upper, 1 - tail) if k else 1.0
    return low, high


def by_beta_quantiles(n: int, k: int, tau: float, level: float, lower: int = 0, upper: int = 0) -> Interval:
    low, high = ends_in_p(n, k, level, lower, upper)
    if min(n + 1 - upper, k + 1 - lower) == 0:
        return nan, nan
    return tau * low / (1 - low), tau * high / (1 - high) if k else inf


def by_root_finding(n: int, k: int, tau: float, level: float) -> Interval:
    def root(count: int, chance: float) -> float:
        return optimize.brentq(lambda mu: at_least(count, n + k, mu / (mu + tau)) - chance, 1e-9, 1e6)

    return root(n, (1 - level) / 2) if n else 0.0, root(n + 1, (1 + level) / 2) if k else inf


def scaled_ends(n: int, k: int, tau: float, level: float) -> Interval:
    """The ends for p times tau, but with the `inf` at k = 0 that the question prescribes."""
    low, high = ends_in_p(n, k, level)
    return tau * low, tau * high if k else inf


interval = closed_forms.clopper_pearson_interval
STILL_P = r"This is the interval for the success probability. Turn each end into a value of $\mu$."
INCLUDE = "Each of the two tails must include the count that you saw. SciPy's `sf(x)` is $P(X > x)$."

clopper_pearson_interval = Function(
    interval,
    points=3,
    inputs={"n": integers(1, 12), "k": integers(1, 15), "tau": TAU, "level": uniform(0.6, 0.96)},
    probes=6,
    rtol=1e-4,
    edges=[
        Edge(r"With $n = 0$ no $\mu$ is too small, and the upper end keeps its usual tail.", n=0),
        Edge(r"With $k = 0$ no $\mu$ is too large: return `np.inf`. The lower end keeps its usual tail.", k=0),
    ],
    also_right=[by_beta_quantiles, by_root_finding],
    mistakes=[
        Mistake(lambda n, k, tau, level: ends_in_p(n, k, level), STILL_P, name="interval for p"),
        Mistake(lambda n, k, tau, level: scaled_ends(n, k, 1, level), STILL_P, name="interval for p"),
        Mistake(scaled_ends, NOT_A_SHARE, name=RATIO),
        Mistake(lambda n, k, tau, level: [tau * p for p in ends_in_p(n, k, level)], NOT_A_SHARE, name=RATIO),
        Mistake(lambda n, k, tau, level: interval(k, n, tau, level), OTHER_COUNT, name=SWAPPED),
        Mistake(lambda n, k, tau, level: interval(n, k - n, tau, level) if k > n else nan, TRIALS_OF_TWO, name=TRIALS),
        Mistake(
            lambda n, k, tau, level: interval(n, k, tau, 2 * level - 1),
            "You have put all of `1 - level` in each tail. The two tails share it.",
            name="1−level in each tail",
        ),
        Mistake(lambda n, k, tau, level: by_beta_quantiles(n, k, tau, level, lower=1), INCLUDE, name=STRICT),
        Mistake(lambda n, k, tau, level: by_beta_quantiles(n, k, tau, level, upper=1), INCLUDE, name=STRICT),
        Mistake(lambda n, k, tau, level: by_beta_quantiles(n, k, tau, level, 1, 1), INCLUDE, name=STRICT),
    ],
    hints=[
        r"Solve the two equations for the success probability first. It rises with $\mu$, so ends map to ends.",
        r"`optimize.brentq` can find each root: a probability is always bracketed by 0 and 1.",
        r"At $n = 0$ one of the tails is 1 for every $\mu$, and has no root. So is the other at $k = 0$.",
    ],
)
