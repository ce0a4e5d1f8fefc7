from collections.abc import Callable
from math import exp, factorial, gamma, inf, log, nan, sqrt
from typing import Any

import numpy as np
from scipy import integrate, optimize, special, stats

from grader.authoring import (
    Edge,
    Expression,
    Function,
    Mistake,
    Prediction,
    Simulator,
    Statistic,
    Written,
    apparatus,
    given,
    integers,
    log_uniform,
    uniform,
)

from . import closed_forms
from .apparatus import Rule

Ends = tuple[float, float]
Interval = Callable[[int, float, float], Ends]
P, QUANTILE = special.gammainc, special.gammaincinv
right_interval = closed_forms.lifetime_interval

LEVEL = uniform(0.55, 0.98)
TIME = log_uniform(0.2, 20)
RATE, SQUARED, SWAPPED = "rate taken for lifetime", "1/τ² as prior", "ends swapped"
NO_TIME, TAILS = "no factor t", "1−γ in each tail"
ASK_PRIOR = "Did you take the square root of the Fisher information?"
ASK_TAILS = r"You have left $1 - \gamma$ in each tail. That is what the two tails hold together."

how_far_up = Prediction(
    "Your one nucleus lived for 2 s, so 2 s is the lifetime that fits best. "
    "How far up does a 68% interval for the lifetime reach?",
    {
        "To about 3 s.": "**Further.** A nucleus with a lifetime of 3 s decays within 2 s half of the time, so "
        "nothing speaks against it. How long must the lifetime be before 2 s is a surprise?",
        "To about 4 s, the estimate plus one standard deviation.": "**Further.** That would suit a Gaussian "
        "likelihood. This one is lopsided: an early decay is quite possible for a long-lived nucleus.",
        "Beyond 10 s.": "**Yes.** A short-lived nucleus almost never lasts long, but a long-lived one often decays "
        "early. One decay bounds the lifetime well from below and poorly from above.",
    },
)

jeffreys_prior = Expression(
    closed_forms.jeffreys_prior,
    points=1,
    inputs={"tau": TIME},
    up_to_constant_in=["tau"],
    probes=8,
    mistakes=[
        Mistake(lambda tau: tau**-2, "This is the Fisher information itself. One step is left.", name=SQUARED),
        Mistake(
            lambda tau: tau,
            "This grows with the lifetime, as the spread of the decay times does. A wider spread means less "
            "information. Is $\\tau$ the mean of $t$ in your working, or the decay rate?",
            name=RATE,
        ),
        Mistake(
            lambda tau: 1 / sqrt(tau),
            "This is Jeffreys' prior for a Poisson mean. The prior depends on the experiment: start from the "
            "density of a decay time, and take the square root once.",
            name="the Poisson prior",
        ),
        Mistake(
            lambda tau: 1.0,
            "This is flat. Does one decay tell you the lifetime to the same number of seconds, whatever it is?",
            name="flat prior",
        ),
    ],
    hints=[
        r"Take the logarithm of $f(t \mid \tau)$ first. It has two terms, and each is easy to differentiate.",
        r"The second derivative still holds $t$, but only linearly. To average it, you need just the mean of $t$.",
    ],
)

jeffreys_posterior = Expression(
    closed_forms.jeffreys_posterior,
    points=2,
    inputs={"tau": given(lambda t: log_uniform(0.25 * t, 8 * t)), "t": TIME},
    density_of=["tau"],
    mistakes=[
        Mistake(
            lambda tau, t: exp(-t / tau) / tau**2,
            r"The shape is right, but it is not normalised. A density in $\tau$ has units of 1/time: has yours?",
            name=NO_TIME,
        ),
        *(
            Mistake(
                lambda tau, t, power=power: t**power * exp(-t / tau) / tau**3,
                rf"This falls too fast at large $\tau$, by one power. Look again at your prior. {ASK_PRIOR}",
                name=SQUARED,
            )
            for power in (0, 1, 2)
        ),
        *(
            Mistake(
                lambda tau, t, power=power: t**power * exp(-t * tau),
                r"This treats $\tau$ as the decay rate. It is the mean lifetime, and an exponent can have no units.",
                name=RATE,
            )
            for power in (0, 1)
        ),
        Mistake(
            lambda tau, t: exp(-t / tau) / tau,
            r"This is the likelihood, a density in $t$. Multiply by the prior, and normalise over $\tau$.",
            name="likelihood taken for the posterior",
        ),
    ],
    hints=[
        r"Multiply the likelihood by your prior. What must the product be divided by?",
        r"The normalising integral runs over $\tau$, at fixed $t$. Substitute $x = t/\tau$.",
    ],
)


def with_tails(shape: int, total_time: float, above: float, below: float) -> Ends:
    """The lifetimes that leave these probabilities outside, if total_time/tau is Gamma(shape)."""
    if shape < 1:
        return nan, nan
    return total_time / special.gammainccinv(shape, below), total_time / QUANTILE(shape, above)


def of_the_rate(n: int, total_time: float, level: float) -> Ends:
    low, high = right_interval(n, total_time, level)
    return 1 / high, 1 / low


def by_chi_squared(n: int, total_time: float, level: float) -> Ends:
    low, high = 2 * total_time / special.chdtri(2 * n, [(1 - level) / 2, (1 + level) / 2])
    return low, high


def by_root_finding(n: int, total_time: float, level: float) -> Ends:
    def end(probability: float) -> float:
        return optimize.brentq(lambda tau: special.gammaincc(n, total_time / tau) - probability, 1e-6, 1e6)

    return end((1 - level) / 2), end((1 + level) / 2)


def by_logarithms(t: float, level: float) -> Ends:
    return -t / log((1 - level) / 2), -t / log((1 + level) / 2)


def one_decay(interval: Interval) -> Callable[[float, float], Ends]:
    return lambda t, level: interval(1, t, level)


ASK_RATE = "This is an interval for the decay rate. If the nuclei live longer, both of your ends should grow."
ONE_SIDED = (
    "This is a one-sided limit. It holds the right probability, but the question asks for equal tails, "
    "and the check looks at both ends."
)
SLIPS_IN_INTERVAL = [
    Mistake(of_the_rate, ASK_RATE, name=RATE),
    Mistake(lambda n, total, level: of_the_rate(n, total, level)[::-1], ASK_RATE, name=RATE),
    Mistake(
        lambda n, total, level: right_interval(n + 1, total, level),
        rf"Both ends are too low, as they are when the prior falls too fast by one power of $\tau$. {ASK_PRIOR} "
        r"If you changed variable, check how $d\tau$ transforms.",
        name=SQUARED,
    ),
    Mistake(
        lambda n, total, level: right_interval(n, 1.0, level),
        "Your interval does not depend on the time that was measured. Its ends must have the units of a time.",
        name=NO_TIME,
    ),
    Mistake(
        lambda n, total, level: right_interval(n, total, level)[::-1],
        "The ends are swapped: the shorter lifetime comes first. Dividing by a quantity reverses its order.",
        name=SWAPPED,
    ),
    Mistake(lambda n, total, level: with_tails(n, total, 1 - level, 1 - level), ASK_TAILS, name=TAILS),
    Mistake(lambda n, total, level: with_tails(n, total, level, level), ASK_TAILS, name=TAILS),
    Mistake(lambda n, total, level: with_tails(n, total, 1 - level, 0), ONE_SIDED, name="one-sided limit"),
    Mistake(lambda n, total, level: with_tails(n, total, 0, 1 - level), ONE_SIDED, name="one-sided limit"),
]

jeffreys_interval = Function(
    closed_forms.jeffreys_interval,
    points=2,
    inputs={"t": TIME, "level": LEVEL},
    probes=8,
    also_right=[by_logarithms, one_decay(by_chi_squared), one_decay(by_root_finding)],
    mistakes=[
        *(Mistake(one_decay(slip.formula), slip.message, slip.name) for slip in SLIPS_IN_INTERVAL),
        Mistake(
            lambda t, level: (-t * log((1 + level) / 2), -t * log((1 - level) / 2)),
            r"This is where the next decay would fall if the lifetime were $t$. You need quantiles of the "
            r"posterior of $\tau$, not of the density of a decay time.",
            name="quantiles of t for those of τ",
        ),
    ],
    hints=[
        r"Find the posterior probability that the lifetime is below some value. The substitution that "
        r"normalised the posterior does this integral too.",
        r"How much probability lies below the lower end? And how much lies below the upper end?",
        r"Set the cumulative probability equal to each of these in turn, and solve for $\tau$.",
    ],
)

how_often = Prediction(
    "Many laboratories each see one decay of the same isotope, and each publishes its own 68% interval from "
    "Jeffreys' prior. What fraction of the intervals contain the true lifetime?",
    {
        "68%, as for any 68% credible interval.": "**The right number, for the wrong reason.** A credible interval "
        "makes no such promise, and you will meet some below that do not keep it.",
        "It depends on the true lifetime.": "**Usually so,** but not here. Move the true lifetime below, and "
        "watch the misses.",
        "Well under 68%: one decay is too few.": "**No,** though most guarantees do need a large sample. The "
        "intervals are wide enough to make up for it. Count the misses below.",
        "68%, through something special about this problem.": "**Yes.** As you work through the next two "
        "questions, look for what it is.",
    },
)

rule_coverage = Expression(
    lambda a, b, tau: closed_forms.rule_coverage(a, b),
    points=2,
    inputs={"a": uniform(0.2, 0.9), "b": log_uniform(1.3, 12), "tau": log_uniform(0.3, 4)},
    mistakes=[
        Mistake(
            lambda a, b, tau: -closed_forms.rule_coverage(a, b),
            "This is negative, so the limits are swapped. Which end of the interval sets the earliest decay time "
            "that still covers?",
            name=SWAPPED,
        ),
        Mistake(
            lambda a, b, tau: exp(-a) - exp(-b),
            r"This is the chance that $t$ lies between $a\tau$ and $b\tau$. You need $\tau$ between $at$ and $bt$.",
            name="t and τ exchanged",
        ),
        Mistake(
            lambda a, b, tau: exp(-tau / b) - exp(-tau / a),
            r"Your exponents have the units of a time. Did you integrate $e^{-t}$, where the density is "
            r"$f(t \mid \tau)$?",
            name="lifetime left out of the density",
        ),
        Mistake(
            lambda a, b, tau: exp(-(tau**2) / b) - exp(-(tau**2) / a),
            r"This treats $\tau$ as the decay rate. It is the mean lifetime, and an exponent can have no units.",
            name=RATE,
        ),
    ],
    hints=[
        r"Here $\tau$ is fixed and $t$ is random. For which decay times does the interval contain $\tau$?",
        r"Solve each of $at \le \tau$ and $\tau \le bt$ for $t$, and integrate $f(t \mid \tau)$ between the two.",
    ],
)


def simulator(
    counted: Callable[..., np.ndarray], mean: Callable[[float], float] = float
) -> Callable[[Rule, float, int, np.random.Generator], float]:
    def simulate(interval: Rule, tau: float, n_experiments: int, rng: np.random.Generator) -> float:
        t = rng.exponential(mean(tau), n_experiments)
        return float(np.mean(counted(*interval(t), tau, t)))

    return simulate


def covers(low: np.ndarray, high: np.ndarray, tau: float, t: np.ndarray) -> np.ndarray:
    return (low <= tau) & (tau <= high)


def fraction_covered(interval: dict[str, Any], tau: float, n_experiments: int) -> dict[str, Statistic]:
    rule = interval["with"]
    if interval["apparatus"] == "multiples":
        coverage = closed_forms.rule_coverage(**rule)
    else:
        coverage = exp(-max(tau - rule["above"], 0) / tau) - exp(-(tau + rule["below"]) / tau)
    advice = (
        "Return a fraction between 0 and 1. Each experiment needs a decay time of its own, and its interval from "
        "the rule that is passed in, which need not cover 68% of the time."
    )
    return {"the coverage": Statistic(stats.binom(n_experiments, coverage), advice, lambda k: k / n_experiments)}


# Multiples of t cover equally at every lifetime, and an error bar of fixed length does not. None covers 68%.
simulated_coverage = Simulator(
    simulator(covers),
    points=2,
    inputs={
        "interval": apparatus("multiples", a=uniform(0.55, 0.8), b=uniform(1.5, 2.2)),
        "tau": uniform(2, 4),
        "n_experiments": 10_000,
    },
    probes=1,
    edges=[
        Edge(
            interval=apparatus("error_bar", below=uniform(0.3, 0.5), above=uniform(0.6, 0.9)),
            tau=uniform(0.2, 0.35),
        ),
        Edge(interval=apparatus("error_bar", below=uniform(0.8, 1.2), above=uniform(1.5, 2)), tau=uniform(4, 7)),
    ],
    statistics=fraction_covered,
    mistakes=[
        Mistake(
            simulator(covers, mean=lambda tau: 1 / tau),
            "Your decay times have the mean `1 / tau`. NumPy's `exponential` takes the mean, not the rate.",
            name=RATE,
        ),
        Mistake(
            simulator(covers, mean=lambda tau: 1.0),
            "Your decay times have a mean of 1 s, whatever `tau` is.",
            name="lifetime left out of the draws",
        ),
        Mistake(
            simulator(lambda low, high, tau, t: covers(high, low, tau, t)),
            "None of your experiments counts as covered. Are the ends swapped? The rule returns `(low, high)`.",
            name=SWAPPED,
        ),
        Mistake(
            simulator(lambda low, high, tau, t: covers(low, high, t, t)),
            "Every experiment counts as covered. Do you ask whether the interval holds `tau`, or the measured time? "
            "Must both ends pass, or either? Does each experiment draw a time of its own?",
            name="always covered",
        ),
        Mistake(
            simulator(lambda low, high, tau, t: ~covers(low, high, tau, t)),
            "This is the fraction of the intervals that miss.",
            name="misses counted",
        ),
        *(
            Mistake(
                simulator(counted),
                "You test only one end. An interval can miss by lying too low or too high.",
                name="one end tested",
            )
            for counted in (lambda low, high, tau, t: low <= tau, lambda low, high, tau, t: tau <= high)
        ),
    ],
    hints=[
        "One experiment is one decay time. What do you do with it, and what counts as a success?",
        "`rng.exponential(scale, size)` draws times whose mean is `scale`. The rule takes the whole array at once.",
        "Join two comparisons of arrays with `&`, each in brackets. The mean of an array of booleans is a fraction.",
    ],
)

flat_instead = Prediction(
    r"A colleague prefers to assume nothing, and takes a prior that is flat on $0 < \tau < \infty$. "
    "What happens to the 68% interval from your one decay?",
    {
        "It hardly changes: both priors are vague.": "**No.** With one decay the prior matters a great deal. "
        "Look at how slowly the likelihood falls in the first figure.",
        "It moves up by a factor of a few.": "**The right direction,** since long lifetimes gain weight. To learn "
        "how far it moves, you must first normalise the posterior. Try it.",
        "Something worse.": "**Yes.** An improper prior is safe only if the likelihood tames it. The next question "
        "asks when it does.",
    },
)


def by_factorial(n: int, total_time: float) -> float:
    return factorial(n - 2) / total_time ** (n - 1) if n > 1 else inf


def by_quadrature(n: int, total_time: float) -> float:
    return integrate.quad(lambda tau: tau**-n * exp(-total_time / tau), 0, inf)[0] if n > 1 else inf


def beyond_one(formula: Callable[[int, float], float]) -> Callable[[int, float], float]:
    """A slip is the same slip, whatever the student does about a single decay."""
    return lambda n, total_time: formula(n, total_time) if n > 1 else nan


flat_prior_integral = Function(
    closed_forms.flat_prior_integral,
    points=2,
    inputs={"n_decays": integers(3, 9), "total_time": log_uniform(0.5, 10)},
    probes=8,
    edges=[
        Edge(r"How does the integrand behave at large $\tau$ here, and what is its integral out there?", n_decays=1),
        Edge(r"Does the integrand fall fast enough at large $\tau$ here?", n_decays=2),
    ],
    also_right=[by_factorial, by_quadrature],
    mistakes=[
        Mistake(
            lambda n, total: inf,
            r"An improper prior need not give an improper posterior. How does the fall of the integrand at large "
            r"$\tau$ depend on $N$?",
            name="improper for every N",
        ),
        Mistake(
            beyond_one(lambda n, total: gamma(n + 1) / total ** (n + 1)),
            r"This is the integral over the decay rate, $1/\tau$. If you changed variable, what became of $d\tau$?",
            name=RATE,
        ),
        Mistake(
            beyond_one(lambda n, total: gamma(n) / total**n),
            r"Your integrand has one power of $\tau$ too few. The prior is flat here, and $\Gamma(a)$ goes with "
            r"the power $a - 1$.",
            name="Jeffreys' prior for the flat one",
        ),
        Mistake(
            beyond_one(lambda n, total: gamma(n) / total ** (n - 1)),
            r"The power of $T$ is right, but the factor in front is off by one step. $\Gamma(a)$ is $(a-1)!$.",
            name="Γ(a) taken for a!",
        ),
        Mistake(
            beyond_one(lambda n, total: gamma(n - 1)),
            "Your result does not depend on the total time. What units must the integral have?",
            name=NO_TIME,
        ),
    ],
    hints=[
        r"Look at the two ends first. What does the exponential do as $\tau \to 0$, and as $\tau \to \infty$?",
        r"Substitute $x = T/\tau$, with its $d\tau$, and compare with the definition of $\Gamma(a)$.",
        r"`quad` returns a finite number even for a divergent integral. Settle convergence on paper.",
    ],
)

lifetime_interval = Function(
    right_interval,
    points=2,
    inputs={
        "n_decays": integers(2, 20),
        "total_time": given(lambda n_decays: log_uniform(0.3 * n_decays, 5 * n_decays)),
        "level": LEVEL,
    },
    probes=8,
    edges=[Edge("For one decay it should agree with your `jeffreys_interval`.", n_decays=1)],
    also_right=[by_chi_squared, by_root_finding],
    mistakes=[
        *SLIPS_IN_INTERVAL,
        Mistake(
            lambda n, total, level: with_tails(n - 1, total, (1 - level) / 2, (1 - level) / 2),
            r"Both ends are too high: this is the interval from a flat prior. Count the powers of $\tau$ again.",
            name="flat prior for Jeffreys'",
        ),
        Mistake(
            lambda n, total, level: right_interval(n, total / n, level),
            "Both ends are too low by a factor of `n_decays`. Do you use the mean time where the total belongs?",
            name="mean time for total",
        ),
        Mistake(
            lambda n, total, level: right_interval(1, total / n, level),
            "This is the interval from one decay at the mean time. More decays should make it narrower.",
            name="one decay at the mean time",
        ),
        Mistake(
            lambda n, total, level: np.add(total, right_interval(n, 1.0, level)),
            "The total time shifts your interval, and should stretch it. SciPy reads the number after the shape as "
            "`loc`: write `scale=` if you mean a scale.",
            name="loc for scale",
        ),
    ],
    hints=[
        r"Information from independent decays adds up. Does that change the shape of Jeffreys' prior?",
        r"Write the posterior as a density of $x = T/\tau$. It is a standard one, whose quantiles SciPy knows.",
        r"A large $x$ is a short lifetime. Test your function at $N = 1$ against `jeffreys_interval`.",
    ],
)

a_cutoff = Prediction(
    r"Your colleague cuts the flat prior off at $\tau_\mathrm{max}$, a million times the true lifetime, "
    "to be on the safe side. How often does their 68% interval from one decay cover?",
    {
        "About 68% of the time: so distant a cut-off cannot matter.": "**No.** That holds when the likelihood has "
        "died away long before the cut-off. Has it? See below where the intervals lie.",
        "Nearly always: the intervals are enormous.": "**No.** They are enormous, but they have a lower end as "
        "well. Watch it as you move the cut-off away.",
        "Hardly ever.": "**Yes,** 4% of the time, and a safer cut-off makes it worse. See below on which side "
        "the intervals miss.",
    },
)

why_coverage = Written(
    4,
    hints=[
        r"Under the flat prior, how much posterior probability does each factor of ten in $\tau$ get, well above $t$?",
        r"Write down the density of $x = t/\tau$ twice: over repeated experiments at fixed $\tau$, and in the "
        r"posterior at fixed $t$.",
    ],
)


def probability_of(true_shape: int, posterior_shape: int, tail: float) -> float:
    return P(true_shape, QUANTILE(posterior_shape, 1 - tail)) - P(true_shape, QUANTILE(posterior_shape, tail))


def by_distribution_function(n: int, level: float) -> float:
    return probability_of(n, n - 1, (1 - level) / 2)


def by_integrating_the_density(n: int, level: float) -> float:
    return integrate.quad(lambda x: x ** (n - 1) * exp(-x) / gamma(n), *closed_forms.gamma_interval(n - 1, level))[0]


flat_prior_coverage = Function(
    closed_forms.flat_prior_coverage,
    points=3,
    inputs={"n_decays": integers(3, 20), "level": LEVEL},
    probes=8,
    edges=[Edge("The question includes two decays.", n_decays=2)],
    also_right=[by_distribution_function, by_integrating_the_density],
    mistakes=[
        Mistake(
            lambda n, level: level,
            "This is the credibility. The ends come from the posterior, but the probability of covering comes from "
            "the distribution of the data. With a flat prior, are the two the same?",
            name="credibility for coverage",
        ),
        Mistake(
            lambda n, level: probability_of(n - 1, n, (1 - level) / 2),
            "You have the two distributions the wrong way round. Which sets the ends, and which describes repeated "
            "experiments?",
            name="posterior and sampling distribution exchanged",
        ),
        Mistake(
            lambda n, level: probability_of(n, n + 1, (1 - level) / 2),
            r"This is the coverage for a prior that is flat in the decay rate. If you changed variable, what became "
            r"of $d\tau$?",
            name=RATE,
        ),
        Mistake(lambda n, level: probability_of(n, n - 1, 1 - level), ASK_TAILS, name=TAILS),
        Mistake(
            lambda n, level: -closed_forms.flat_prior_coverage(n, level),
            "This is negative, so the ends are swapped. Dividing by a quantity reverses its order.",
            name=SWAPPED,
        ),
    ],
    hints=[
        r"Work with $x = T/\tau$ throughout. Between which two values must it fall for the interval to cover?",
        r"Those values are quantiles of the flat prior's posterior for $x$. You met its integrand in "
        r"`flat_prior_integral`.",
        r"Over repeated experiments, $x$ is a sum of $N$ exponential variables of mean 1. What is its distribution?",
    ],
)
