from collections.abc import Callable
from math import exp, factorial, inf, log

from scipy import integrate, special

from grader.authoring import (
    Edge,
    Expression,
    Function,
    Mistake,
    Prediction,
    Written,
    given,
    integers,
    log_uniform,
    uniform,
)

from . import closed_forms

Formula = Callable[[int, float, float], float]
P, Q = special.gammainc, special.gammaincc
m1, b10 = closed_forms.marginal_likelihood, closed_forms.bayes_factor

COUNTING = {"n": integers(1, 20), "b": uniform(0.5, 8), "s_max": log_uniform(2, 200)}
NO_EVENTS = Edge("An experiment can see no events at all.", n=0)


def m0(n: int, b: float) -> float:
    return b**n * exp(-b) / factorial(n)


def by_lower_gamma(n: int, b: float, s_max: float) -> float:
    return (P(n + 1, s_max + b) - P(n + 1, b)) / s_max


def by_poisson_cdf(n: int, b: float, s_max: float) -> float:
    return (special.pdtr(n, b) - special.pdtr(n, s_max + b)) / s_max


def by_quadrature(n: int, b: float, s_max: float) -> float:
    return integrate.quad(lambda s: m0(n, s + b), 0, s_max)[0] / s_max


WAYS_TO_M1 = [by_lower_gamma, by_poisson_cdf, by_quadrature]

ORDER = r"Check the first argument of $\gamma$. In its definition, which $a$ gives the power of $t$ that you have?"
SLIPS_IN_M1 = [
    Mistake(
        lambda n, b, s_max: m1(n, b, s_max) * s_max,
        r"That is too large by exactly `s_max`. Does your prior integrate to 1?",
        name="no 1/s_max",
    ),
    Mistake(
        lambda n, b, s_max: m1(n, b, s_max) / factorial(n),
        r"You have divided by $n!$ once too often. A regularised incomplete gamma function, such as SciPy's "
        r"`gammainc`, is already divided by $\Gamma(a)$.",
        name="regularised γ taken for plain γ",
    ),
    Mistake(
        lambda n, b, s_max: m1(n, b, s_max) * factorial(n),
        r"That is too large by $n!$. The Poisson probability has a factorial in it, and plain $\gamma$ has none.",
        name="no 1/n!",
    ),
    Mistake(lambda n, b, s_max: m1(n - 1, b, s_max) / n if n else float("nan"), ORDER, name="n for n+1"),
    Mistake(lambda n, b, s_max: m1(n - 1, b, s_max) if n else float("nan"), ORDER, name="n for n+1"),
    Mistake(
        lambda n, b, s_max: (P(n + 1, s_max) - P(n + 1, b)) / s_max,
        r"Check the upper limit. When you change variable from $s$ to the Poisson mean, both limits move.",
        name="upper limit without +b",
    ),
    Mistake(
        lambda n, b, s_max: P(n + 1, s_max + b) / s_max,
        r"The term from the lower limit is missing. At $s = 0$, is the Poisson mean zero?",
        name="lower term dropped",
    ),
    Mistake(
        lambda n, b, s_max: P(n + 1, s_max) / s_max,
        r"Your limits are still those of $s$. When you change variable to the Poisson mean, both of them move.",
        name="limits not moved",
    ),
]


def over_m0(formula: Formula) -> Formula:
    return lambda n, b, s_max: formula(n, b, s_max) / m0(n, b)


def likelihood_ratio_at(best: Formula) -> Mistake:
    return Mistake(
        lambda n, b, s_max: exp(closed_forms.log_likelihood_ratio(best(n, b, s_max), n, b)),
        "This is the maximum likelihood ratio. A Bayes factor averages over the signals that $H_1$ allows: "
        "it does not get to pick the best one after seeing the data.",
        name="maximum likelihood ratio",
    )


wider_prior = Prediction(
    r"You expect 2 events and see 8. Unsure how large a signal could be, you keep widening the prior: "
    r"$s_\mathrm{max} = 10$, then $100$, then $10\,000$. What does the evidence for a signal do?",
    {
        "It grows, since more signals get a chance to fit.": "**No.** Signals of 50 or 5000 fit 8 events terribly, "
        "and $H_1$ is judged by its average fit. Try it below.",
        "It settles, once the prior covers every plausible signal.": "**No,** although most people say so, and an "
        "estimate of $s$ would. The prior has a fixed total to share out. What is left for signals near 6?",
        "It falls, until the same 8 events favour background alone.": "**Yes.** The wider the prior, the more of "
        "its bet $H_1$ has placed on counts that did not occur. Find below where the balance tips.",
    },
)

marginal_likelihood = Expression(
    m1,
    points=2,
    inputs=COUNTING,
    edges=[NO_EVENTS],
    also_right=WAYS_TO_M1,
    mistakes=[
        *SLIPS_IN_M1,
        Mistake(b10, "This is already the Bayes factor. The question asks for $m_1$ alone.", name="B₁₀ for m₁"),
    ],
    hints=[
        r"Write the integral out with the Poisson probability and the prior's density. Which factors are free of $s$?",
        r"Substitute $t = s + b$, and keep track of both limits.",
        r"An integral between two limits is the difference of two that start at 0. Match each to $\gamma(a, x)$.",
    ],
)

bayes_factor = Function(
    b10,
    points=2,
    inputs=COUNTING,
    edges=[NO_EVENTS],
    also_right=[over_m0(way) for way in WAYS_TO_M1],
    mistakes=[
        Mistake(
            lambda n, b, s_max: 1 / b10(n, b, s_max),
            "This is $B_{01}$. Data that favour a signal should give a value above 1.",
            name="B₀₁ for B₁₀",
        ),
        *(Mistake(over_m0(slip.formula), slip.message, slip.name) for slip in SLIPS_IN_M1),
        likelihood_ratio_at(lambda n, b, s_max: n - b),
        likelihood_ratio_at(lambda n, b, s_max: max(n - b, 0)),
        likelihood_ratio_at(lambda n, b, s_max: min(max(n - b, 0), s_max)),
        Mistake(m1, "This is $m_1$ alone. What is it to be compared with?", name="no m₀"),
    ],
    hints=[
        r"$H_0$ has no free parameter, so there is nothing to average: $m_0$ is a single Poisson probability.",
        r"`special.gammainc(a, x)` is $\gamma(a, x)/\Gamma(a)$, and $\Gamma(n+1) = n!$.",
        r"Test a limit. As $s_\mathrm{max} \to 0$ the two hypotheses become one. What must $B_{10}$ do?",
    ],
)

two_answers = Prediction(
    r"Still 8 events on a background of 2. As the cut-off goes from $100$ to a million, which of these change?",
    {
        "Both the posterior of $s$ and the probability that there is a signal.": "**Half right.** One of them "
        "divides one average over the prior by another, and the prior's height drops out. See which.",
        "Only the probability that there is a signal.": "**Yes.** You can end up nearly sure that there is no "
        "signal, and just as sure as before of its size if there is one.",
        "Neither: the data ruled out such signals long ago.": "**Half right.** The data do rule them out. But they "
        "are part of $H_1$, and it is held to account for them.",
    },
)


def posterior_by(way: Formula) -> Callable[..., float]:
    return lambda s, n, b, s_max: (0 < s <= s_max) * m0(n, s + b) / (way(n, b, min(s_max, 500)) * min(s_max, 500))


signal_posterior = Function(
    closed_forms.signal_posterior,
    points=2,
    inputs={
        "s": given(lambda n, s_max: uniform(0.1, min(0.95 * s_max, n + 5))),
        **COUNTING,
        "s_max": log_uniform(2, 40),
    },
    density_of=["s"],
    edges=[
        Edge("The prior is zero above the cut-off.", s=given(lambda s_max: uniform(1.1 * s_max, 1.5 * s_max))),
        Edge("The prior is zero for a negative signal.", s=uniform(-0.4, -0.1)),
        Edge("With no cut-off the prior's density is 0, so cancel it on paper first.", s_max=inf),
        NO_EVENTS,
    ],
    where=lambda s, n, b, s_max: m0(n, s + b) > 1e-7,
    also_right=[posterior_by(way) for way in WAYS_TO_M1],
    mistakes=[
        Mistake(
            lambda s, n, b, s_max: (0 < s <= s_max) * m0(n, s + b),
            "This is the likelihood. It sums to 1 over $n$, but is not normalised over $s$.",
            name="likelihood taken for the posterior",
        ),
        Mistake(
            lambda s, n, b, s_max: (0 < s <= s_max) * m0(n, s + b) / s_max,
            "This is likelihood times prior, which is not normalised. What does Bayes' theorem divide it by?",
            name="not divided by m₁",
        ),
        Mistake(
            lambda s, n, b, s_max: (0 < s <= s_max) * m0(n, s + b) / Q(n + 1, b),
            "This is not normalised: you integrated to infinity, and the prior ends at the cut-off.",
            name="normalised without the cut-off",
        ),
        Mistake(
            lambda s, n, b, s_max: (0 < s <= s_max) * m0(n, s + b) / P(n + 1, s_max + b),
            "This is not normalised: the term from the lower limit of the integral is missing.",
            name="lower term dropped",
        ),
    ],
    hints=[
        r"The posterior is likelihood times prior, divided by the integral of that product. You have met the integral.",
        r"The prior's height appears above and below the line. Cancel it, and `s_max=np.inf` does no harm.",
        r"`np.where(condition, density, 0.0)` or a plain `if` deals with signals outside the prior.",
    ],
)

posterior_probability_signal = Function(
    closed_forms.posterior_probability_signal,
    points=1,
    inputs={**COUNTING, "n": integers(0, 12), "prior_signal": uniform(0.02, 0.9)},
    where=lambda n, b, s_max, prior_signal: 0.01 < b10(n, b, s_max) < 300 and abs(prior_signal - 0.5) > 0.05,
    mistakes=[
        Mistake(
            lambda n, b, s_max, p: b10(n, b, s_max) * p / (1 - p),
            "These are the posterior odds. A probability cannot exceed 1.",
            name="odds for probability",
        ),
        Mistake(
            lambda n, b, s_max, p: b10(n, b, s_max) * p,
            "A Bayes factor multiplies odds, not probabilities. This product can exceed 1.",
            name="probability times B₁₀",
        ),
        Mistake(
            lambda n, b, s_max, p: closed_forms.posterior_probability_signal(n, b, s_max, 0.5),
            "This would be right for even prior odds. Where does `prior_signal` come in?",
            name="prior ignored",
        ),
        Mistake(
            lambda n, b, s_max, p: 1 / (1 + 1 / (b10(n, b, s_max) * p)),
            "You have used the prior probability as if it were the prior odds. What is $P(H_0)$?",
            name="prior probability taken for odds",
        ),
        Mistake(
            lambda n, b, s_max, p: 1 - closed_forms.posterior_probability_signal(n, b, s_max, p),
            r"This is $P(H_0 \mid n)$.",
            name="H₀ for H₁",
        ),
    ],
    hints=[
        r"$P(n)$ has one term for each hypothesis: how likely it was, times how well it predicted $n$.",
        r"Divide above and below by $m_0$, and you can use your `bayes_factor`.",
    ],
)

what_to_publish = Written(
    3,
    hints=[
        r"Follow the factor $1/s_\mathrm{max}$ through both calculations.",
        "Imagine a reader whose theory predicts another range of signals than yours. What do they need from you?",
    ],
)

best_cutoff = Function(
    closed_forms.best_cutoff,
    points=2,
    inputs={"n": given(lambda b: integers(int(b) + 3, 20)), "b": uniform(0.5, 8)},
    probes=6,
    rtol=1e-3,
    mistakes=[
        Mistake(
            lambda n, b: n - b,
            "This is where the likelihood peaks. Just beyond, it is still above its own average so far. "
            "What does that do to the average?",
            name="peak of the likelihood",
        ),
        Mistake(
            lambda n, b: b10(n, b, closed_forms.best_cutoff(n, b)),
            "This is the height of the peak. The question asks where it is.",
            name="height for position",
        ),
        Mistake(
            lambda n, b: closed_forms.best_cutoff(n, b) + b,
            "This is the Poisson mean at the best cut-off. The cut-off is on the signal alone.",
            name="mean for signal",
        ),
        Mistake(
            lambda n, b: 0.0,
            "Your condition may well hold at zero too, but the peak is not there. Start the search further out.",
            name="root at zero",
        ),
    ],
    hints=[
        r"$B_{10}$ is a running average. When does one more term raise an average?",
        r"Differentiate with respect to $s_\mathrm{max}$, which appears both in the prior and as a limit.",
        r"`optimize.brentq` needs a bracket. Can the peak come before that of the likelihood?",
    ],
)

log_bayes_factor = Function(
    closed_forms.log_bayes_factor,
    points=2,
    inputs=COUNTING,
    probes=6,
    atol=1e-6,
    edges=[
        Edge("Two numbers that both round to 1 have no difference left.", n=0, b=uniform(45, 60), s_max=uniform(8, 12)),
        Edge(
            "With so large a background, $m_0$ and $m_1$ both underflow, although their ratio is ordinary.",
            n=integers(3, 8),
            b=uniform(900, 1100),
            s_max=uniform(15, 25),
        ),
        Edge(
            "Here $B_{10}$ itself is too large for a float. Stay with logarithms throughout.",
            n=integers(480, 520),
            b=uniform(1.6, 2.2),
            s_max=uniform(9, 12),
        ),
        Edge(
            "Subtracting two nearly equal numbers loses most of their digits.",
            n=integers(6, 10),
            b=uniform(1.5, 2.5),
            s_max=log_uniform(5e-13, 2e-12),
        ),
    ],
    mistakes=[
        Mistake(
            lambda n, b, s_max: closed_forms.log_bayes_factor(n, b, s_max) / log(10),
            "This is the logarithm to base 10. The question asks for the natural one.",
            name="log₁₀ for ln",
        ),
        Mistake(
            lambda n, b, s_max: closed_forms.log_bayes_factor(n, b, s_max) + log(s_max),
            r"That is too large by $\ln s_\mathrm{max}$. Does your prior integrate to 1?",
            name="no 1/s_max",
        ),
        Mistake(
            lambda n, b, s_max: -closed_forms.log_bayes_factor(n, b, s_max),
            r"This is $\ln B_{01}$.",
            name="B₀₁ for B₁₀",
        ),
    ],
    hints=[
        r"Go back to the integral, and divide by $m_0$ inside it. Much cancels, and nothing need be subtracted.",
        r"For any constant $c$, $\ln \int e^{f} = c + \ln \int e^{f - c}$. Which $c$ keeps the integrand below 1?",
        r"Find where the integrand peaks within the prior, scale by its value there, and use `integrate.quad`.",
    ],
)
