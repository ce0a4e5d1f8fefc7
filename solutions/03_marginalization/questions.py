from collections.abc import Callable
from math import exp, gamma, inf, nan, sqrt
from typing import NamedTuple

from scipy import integrate, optimize, special

from grader.authoring import (
    Edge,
    Expression,
    Function,
    Mistake,
    Prediction,
    Written,
    choice,
    given,
    integers,
    log_uniform,
    uniform,
)

from . import closed_forms

Interval = tuple[float, float]

NO_ROOT, DROPPED, SCALE, JACOBIAN = "no square root", "√ν dropped", "rate taken for scale", "no Jacobian from p to μ"
MU, NU = log_uniform(0.2, 8), log_uniform(0.2, 4)
TAU = choice(log_uniform(0.4, 0.8), log_uniform(1.3, 5))
DATA = {"n": integers(1, 8), "k": integers(1, 9), "tau": TAU}
NO_SIGNAL = Edge("The signal process can give no events at all.", n=0)
DIVERGES = (
    r"If your posterior cannot be normalised at $k = 0$, a power of $\nu$ is too low. Look in your priors for a lost "
    r"square root, or a factor of $\nu$ that you dropped."
)
NO_REFERENCE = Edge(f"The reference process can give no events at all. {DIVERGES}", k=0)

ROOT = "Jeffreys' prior is the square root of the Fisher information, not the information itself."
AVERAGE = "Did you replace the count by its expectation before taking the root? A prior cannot depend on the data."
RATE = r"You have $1/\tau$ where $\tau$ belongs. The `scale` of SciPy's gamma distribution is one over its rate."

empty_reference = Prediction(
    r"Suppose that the reference process had given no events at all. With Jeffreys' prior, what could you say about "
    r"$\nu$?",
    {
        r"That $\nu = 0$, since the estimate is $k/\tau$.": "**No.** That is the best fit, but a mean of half an "
        "event also gives an empty run more often than not. Set $k = 0$ below.",
        "Nothing: an improper prior and no events leave an improper posterior.": "**No,** although that does happen "
        "with some priors. It depends on how fast the prior grows towards zero. Set $k = 0$ below.",
        r"That it is probably below $1/\tau$, perhaps by orders of magnitude.": "**Yes.** The posterior is proper, "
        r"with a sharp upper edge and a long tail towards small $\nu$. Remember that tail.",
    },
)

nuisance_prior = Expression(
    closed_forms.nuisance_prior,
    points=1,
    inputs={"nu": NU, "tau": TAU},
    up_to_constant_in=["nu"],
    mistakes=[
        Mistake(lambda nu, tau: 1 / nu, rf"This is $1/\nu$. {ROOT} {AVERAGE}", name=NO_ROOT),
        Mistake(
            lambda nu, tau: sqrt(nu),
            "This is the standard deviation of the count. The information is large where an error is small.",
            name="variance for information",
        ),
        Mistake(lambda nu, tau: 1.0, r"This is flat. Is $\nu$ measured equally well at every value?", name="flat"),
    ],
    hints=[
        r"Write $\ln P(k \mid \nu)$, and drop the terms that are free of $\nu$.",
        r"The second derivative still holds $k$. The expectation replaces it by the mean of $K$.",
    ],
)


def gamma_density(nu: float, shape: float, rate: float) -> float:
    return rate**shape * nu ** (shape - 1) * exp(-rate * nu) / gamma(shape) if shape > 0 else nan


def by_gamma_density(nu: float, k: int, tau: float) -> float:
    return gamma_density(nu, k + 0.5, tau)


def by_normalising_in_nu(nu: float, k: int, tau: float) -> float:
    def height(x: float) -> float:
        return (tau * x) ** k * exp(-tau * x) / sqrt(x)

    return height(nu) / integrate.quad(height, 0, inf)[0]


nuisance_posterior = Function(
    closed_forms.nuisance_posterior,
    points=2,
    inputs={
        "nu": given(lambda k, tau: uniform(0.3 * (k + 1) / tau, 2 * (k + 1) / tau)),
        "k": integers(1, 12),
        "tau": TAU,
    },
    density_of=["nu"],
    edges=[NO_REFERENCE],
    also_right=[by_gamma_density, by_normalising_in_nu],
    mistakes=[
        Mistake(
            lambda nu, k, tau: gamma_density(nu, k + 1, tau),
            r"This is the posterior for a flat prior. Your answer to Question 1 changes the power of $\nu$.",
            name="shape k+1",
        ),
        Mistake(
            lambda nu, k, tau: gamma_density(nu, k, tau),
            rf"This is the posterior for a prior $1/\nu$. {ROOT}",
            name="1/ν",
        ),
        Mistake(
            lambda nu, k, tau: gamma_density(nu, k - 0.5, tau),
            r"The power of $\nu$ is too low by one. A gamma density of shape $a$ has the power $a - 1$.",
            name="power taken for shape",
        ),
        Mistake(lambda nu, k, tau: by_gamma_density(nu, k, 1 / tau), RATE, name=SCALE),
        Mistake(
            lambda nu, k, tau: by_gamma_density(nu, k, tau) / tau,
            r"This is the density of $\tau\nu$, so it is not normalised over $\nu$. A change of variable has a factor.",
            name="density of τν",
        ),
    ],
    hints=[
        r"Multiply the Poisson probability of $k$ by your prior, and keep only the factors that hold $\nu$.",
        r"Match the product to the gamma integral in the text. Which $a$ and which $c$ do you have?",
    ],
)

signal_prior = Expression(
    closed_forms.signal_prior,
    points=1,
    inputs={"mu": MU, "nu": NU},
    up_to_constant_in=["mu", "nu"],
    mistakes=[
        Mistake(lambda mu, nu: nu / mu, ROOT, name=NO_ROOT),
        Mistake(
            lambda mu, nu: 1 / sqrt(mu),
            r"The dependence on $\mu$ is right, but this question asks you to keep every factor of $\nu$.",
            name=DROPPED,
        ),
        Mistake(lambda mu, nu: 1 / mu, rf"This is $1/\mu$, with no $\nu$ in it. {ROOT} {AVERAGE}", name=NO_ROOT),
        Mistake(
            lambda mu, nu: 1 / sqrt(mu * nu),
            r"This is the prior for the mean $\mu\nu$. Differentiate with respect to $\mu$ itself.",
            name="prior of the mean",
        ),
    ],
    hints=[
        r"Hold $\nu$ fixed, and differentiate $\ln P(n \mid \mu, \nu)$ twice with respect to $\mu$.",
        r"Compare with Question 1. What plays the part that $\tau$ played there, before you dropped it as a constant?",
    ],
)

long_tail = Prediction(
    r"You could simply fix $\nu$ at its estimate, 1 fb⁻¹. Compared with that, what does integrating over $\nu$ do to "
    r"the range of plausible cross sections?",
    {
        "Nothing: too high and too low average out.": r"**No.** Each $\nu$ gives a posterior for $\mu$ in another "
        "place, and a mixture of those is wider than any one.",
        "It adds about as many femtobarns at each end.": r"**Half right.** It does widen it. But $\nu$ divides: "
        r"halving it adds 4 fb to the estimate, and doubling it takes off only 2.",
        "It widens it, mostly upwards.": "**Yes.** A large cross section can hide behind a small luminosity. "
        "Lower $k$ below, and see how far that goes.",
    },
)


class Slip(NamedTuple):
    """An error that multiplies the joint posterior by powers of mu and nu, and so reaches every later answer."""

    name: str
    message: str
    mu: float = 0
    nu: float = 0


SLIPS = [
    Slip(
        DROPPED,
        r"Half a power of $\nu$ is missing from the joint posterior. Did you drop it from the prior for $\mu$, or "
        r"take $1/\nu$ as the prior for $\nu$?",
        nu=-0.5,
    ),
    Slip(
        "shape k+1",
        r"The joint posterior has half a power of $\nu$ too many, as if the prior for $\nu$ had been flat.",
        nu=0.5,
    ),
    Slip(NO_ROOT, rf"Check the prior for $\mu$. {ROOT}", mu=-0.5, nu=0.5),
    Slip(NO_ROOT, rf"Check both priors. {ROOT}", mu=-0.5),
    Slip(NO_ROOT, rf"This comes from a prior $1/\mu$, with no $\nu$ in it. {ROOT}", mu=-0.5, nu=-0.5),
    Slip(NO_ROOT, rf"This comes from the priors $1/\mu$ and $1/\nu$. {ROOT}", mu=-0.5, nu=-1),
    Slip("flat priors", "This comes from the two likelihoods alone, as if both priors were flat.", mu=0.5),
    Slip("no prior for μ", r"The prior for $\mu$ is missing. The joint posterior has three factors.", mu=0.5, nu=-0.5),
]


def listed(formula_with: Callable[[Slip], Callable[..., object]]) -> list[Mistake]:
    return [Mistake(formula_with(slip), slip.message, slip.name) for slip in SLIPS]


joint, shape = closed_forms.joint_posterior, closed_forms.marginal_shape

joint_posterior = Expression(
    joint,
    points=1,
    inputs={"mu": MU, "nu": NU, **DATA},
    up_to_constant_in=["mu", "nu"],
    probes=8,
    mistakes=[
        *listed(lambda slip: lambda mu, nu, n, k, tau: joint(mu, nu, n, k, tau) * mu**slip.mu * nu**slip.nu),
        Mistake(lambda mu, nu, n, k, tau: joint(mu, nu, n, k, 1 / tau), RATE, name=SCALE),
        Mistake(
            lambda mu, nu, n, k, tau: joint(mu, nu, n, 2 * k, 2 * tau),
            r"You have used $k$ twice. Its likelihood is already inside the posterior of $\nu$.",
            name="k used twice",
        ),
        Mistake(
            lambda mu, nu, n, k, tau: joint(mu, nu, n, 0, 0),
            r"The calibration is missing. The prior for $\nu$ is now its posterior after the reference count.",
            name="k not used",
        ),
    ],
    hints=[
        r"There are three factors: the probability of $n$, and one prior for each parameter.",
        r"The prior for $\nu$ is now your answer to Question 2. Collect the powers of $\mu$, and those of $\nu$.",
    ],
)

POWER = r"The power that comes from the integral over $\nu$ is one too low. Compare with the gamma integral again."

marginal_shape = Expression(
    shape,
    points=2,
    inputs={"mu": MU, **DATA},
    up_to_constant_in=["mu"],
    probes=8,
    mistakes=[
        *listed(lambda slip: lambda mu, n, k, tau: shape(mu, n, k, tau) * mu**slip.mu / (mu + tau) ** slip.nu),
        Mistake(lambda mu, n, k, tau: shape(mu, n, k, 1 / tau), RATE, name=SCALE),
        Mistake(
            lambda mu, n, k, tau: shape(mu, n, k - 1, tau),
            rf"{POWER} Setting $\nu$ to its best value, in place of integrating, also gives this.",
            name="power taken for shape",
        ),
        Mistake(
            lambda mu, n, k, tau: mu ** (n - 0.5) * exp(-mu * k / tau),
            r"This is the slice at $\nu = k/\tau$, which treats the estimate as exact. Integrate over $\nu$.",
            name="estimate plugged in",
        ),
    ],
    hints=[
        r"With $\mu$ fixed, the integrand is a power of $\nu$ times an exponential. You have met that integral.",
        r"The gamma integral's $c$ now holds $\mu$, so its power is no constant and must be kept.",
    ],
)


def beta_density(p: float, a: float, b: float) -> float:
    return p ** (a - 1) * (1 - p) ** (b - 1) / special.beta(a, b) if min(a, b) > 0 else nan


def by_beta_density(mu: float, n: float, k: float, tau: float) -> float:
    return beta_density(mu / (mu + tau), n + 0.5, k + 0.5) * tau / (mu + tau) ** 2


def by_normalising_in_mu(mu: float, n: int, k: int, tau: float) -> float:
    return shape(mu, n, k, tau) / integrate.quad(shape, 0, inf, args=(n, k, tau))[0]


marginal_posterior = Function(
    closed_forms.marginal_posterior,
    points=2,
    inputs={
        "mu": given(lambda n, k, tau: log_uniform(tau * (n + 1) / (k + 1) / 3, 3 * tau * (n + 1) / (k + 1))),
        **DATA,
    },
    density_of=["mu"],
    edges=[NO_SIGNAL, NO_REFERENCE],
    also_right=[by_beta_density, by_normalising_in_mu],
    mistakes=[
        Mistake(
            lambda mu, n, k, tau: beta_density(mu / (mu + tau), n + 0.5, k + 0.5),
            r"This is the density of the variable that you substituted, not of $\mu$. Multiply by the Jacobian.",
            name=JACOBIAN,
        ),
        Mistake(
            lambda mu, n, k, tau: beta_density(mu / (mu + tau), n + 0.5, k + 0.5) / tau,
            r"A part of the Jacobian is missing. The derivative of your new variable depends on $\mu$.",
            name=JACOBIAN,
        ),
        Mistake(
            lambda mu, n, k, tau: by_beta_density(mu, n, k, tau) * tau,
            r"That is too large by exactly `tau`, so it is not normalised. What are the units of a density in $\mu$?",
            name="no 1/τ",
        ),
        Mistake(
            lambda mu, n, k, tau: by_beta_density(mu, n, k, tau) * (mu + tau) ** 4 / tau**2,
            r"Your Jacobian is upside down. The probability in a step of $\mu$ must equal that in the matching step "
            "of your new variable.",
            name="Jacobian inverted",
        ),
        Mistake(
            lambda mu, n, k, tau: shape(mu, n, k, tau) / special.beta(n + 0.5, k + 0.5),
            r"The shape is right, but it is not normalised: a power of $\tau$ is missing. Follow $\tau$ through your "
            r"substitution, in $d\mu$ too.",
            name="no 1/τ",
        ),
        *listed(lambda slip: lambda mu, n, k, tau: by_beta_density(mu, n + slip.mu, k + slip.nu - slip.mu, tau)),
        Mistake(lambda mu, n, k, tau: by_beta_density(mu, n, k, 1 / tau), RATE, name=SCALE),
        Mistake(lambda mu, n, k, tau: by_beta_density(mu, n, k - 1, tau), POWER, name="power taken for shape"),
    ],
    hints=[
        r"You need the integral of your last answer over $\mu$. Look for a variable that runs from 0 to 1.",
        r"Try the signal's share of the expected events as that variable, and remember to transform $d\mu$.",
        r"$\int_0^1 p^{a-1} (1-p)^{b-1}\, dp = \Gamma(a)\,\Gamma(b)/\Gamma(a+b)$, which is `special.beta(a, b)`.",
    ],
)

two_routes = Prediction(
    r"One route integrates over $\nu$. The other conditions on the total and never gives $\nu$ a prior. Each uses "
    r"Jeffreys' rule. How do their posteriors for $\mu$ compare?",
    {
        "The first is narrower, since it also uses the total.": r"**No.** With $\nu$ unknown, what does the total "
        r"say about $\mu$? Compare the two below.",
        "They agree for large counts, and differ for small ones.": "**A sound guess,** and true of most pairs of "
        "reasonable methods. Look for the difference below, at the smallest counts.",
        "They are the same for any counts.": "**Yes,** exactly. The next question lets you prove it.",
    },
)

reference_prior = Expression(
    closed_forms.reference_prior,
    points=2,
    inputs={"mu": MU, "m": integers(2, 15), "tau": TAU},
    up_to_constant_in=["mu"],
    mistakes=[
        Mistake(lambda mu, m, tau: closed_forms.reference_prior(mu, m, tau) ** 2, ROOT, name=NO_ROOT),
        Mistake(
            lambda mu, m, tau: (mu + tau) / sqrt(mu),
            r"This is the prior for the binomial's success probability, written in terms of $\mu$. A density needs a "
            "Jacobian when its variable changes.",
            name=JACOBIAN,
        ),
        Mistake(
            lambda mu, m, tau: (mu + tau) ** 2 / mu,
            rf"This is the information about the success probability, with no Jacobian to take it to $\mu$. {ROOT}",
            name=NO_ROOT,
        ),
        Mistake(
            lambda mu, m, tau: (mu + tau) ** 3 / sqrt(mu),
            r"Your Jacobian is upside down. Differentiate the success probability with respect to $\mu$.",
            name="Jacobian inverted",
        ),
        Mistake(
            lambda mu, m, tau: closed_forms.reference_prior(mu, m, 1),
            r"This is right only for $\tau = 1$. Can a cross section be added to a pure number?",
            name="no 1/τ",
        ),
        Mistake(
            lambda mu, m, tau: 1 / sqrt(mu * (mu + tau)),
            r"A term of the second derivative is missing. $\mu$ appears both above and below the line in $L_c$.",
            name="one term of two",
        ),
        Mistake(
            lambda mu, m, tau: 1 / sqrt(mu),
            "This is the prior for a Poisson count. With the total fixed, the count is binomial.",
            name="Poisson for binomial",
        ),
    ],
    hints=[
        r"Differentiate $\ln L_c$ twice with respect to $\mu$. Then you need the mean of $N$ at fixed $m$.",
        r"The first derivative has expectation zero, which gives that mean. Put your two terms over one denominator.",
    ],
)

luck_or_not = Written(
    3,
    hints=[
        r"Write the probability of $(n, k)$ as that of the total, times that of the split. Where does $\nu$ appear?",
        r"Use the expected total in place of $\nu$ as the second parameter. What would a prior $\nu^c$ leave behind?",
    ],
)

does_it_cover = Prediction(
    r"Fix the true $\mu$ and $\nu$, repeat the experiment, and compute the 68% credible interval each time. How often "
    r"does it hold the true $\mu$?",
    {
        "In exactly 68% of the runs.": "**No.** Nothing in Bayes' theorem promises that for a fixed truth, and with "
        "whole-number counts the fraction has to move in steps.",
        "In at least 68% of them.": "**No.** That is the promise of a confidence interval. Look for the places where "
        "this one breaks it.",
        "Sometimes more often and sometimes less.": "**Yes.** With enough events it stays close. See what happens "
        "when less than one is expected.",
    },
)


def ends_in_p(n: float, k: float, level: float) -> list[float]:
    return special.betaincinv(n + 0.5, k + 0.5, [(1 - level) / 2, (1 + level) / 2]).tolist()


def by_beta_quantiles(n: float, k: float, tau: float, level: float) -> list[float]:
    if min(n, k) <= -0.5:
        return [nan, nan]
    return [tau * p / (1 - p) for p in ends_in_p(n, k, level)]


def by_root_finding(n: int, k: int, tau: float, level: float) -> Interval:
    def root(chance: float) -> float:
        return optimize.brentq(lambda mu: special.betainc(n + 0.5, k + 0.5, mu / (mu + tau)) - chance, 0, 1e7)

    return root((1 - level) / 2), root((1 + level) / 2)


marginal_interval = Function(
    closed_forms.marginal_interval,
    points=2,
    inputs={**DATA, "level": uniform(0.6, 0.96)},
    probes=6,
    rtol=1e-4,
    edges=[
        Edge("With no signal events the lower tail still holds its share.", n=0, level=uniform(0.6, 0.8)),
        Edge(
            f"With no reference events the upper end is far out, but finite. {DIVERGES}", k=0, level=uniform(0.6, 0.8)
        ),
    ],
    also_right=[by_beta_quantiles, by_root_finding],
    mistakes=[
        Mistake(
            lambda n, k, tau, level: ends_in_p(n, k, level),
            r"This is the interval for the variable that you substituted. Turn each end back into a value of $\mu$.",
            name="interval for p",
        ),
        Mistake(
            lambda n, k, tau, level: [tau * p for p in ends_in_p(n, k, level)],
            r"These ends can never exceed $\tau$. Solve your substitution for $\mu$ again: it is no mere scaling.",
            name="μ/τ for p",
        ),
        Mistake(
            lambda n, k, tau, level: by_beta_quantiles(n, k, tau, 2 * level - 1),
            "You have put all of `1 - level` in each tail. The two tails share it.",
            name="1−level in each tail",
        ),
        Mistake(
            lambda n, k, tau, level: by_beta_quantiles(n, k, 1, level),
            r"This is the interval for $\mu/\tau$. What are the units of your ends?",
            name="no 1/τ",
        ),
        Mistake(
            lambda n, k, tau, level: by_beta_quantiles(n + 0.5, k + 0.5, tau, level),
            "This comes from a prior that is flat in the variable that you substituted. Use your own posterior.",
            name="flat in p",
        ),
        *listed(
            lambda slip: lambda n, k, tau, level: by_beta_quantiles(n + slip.mu, k + slip.nu - slip.mu, tau, level)
        ),
        Mistake(lambda n, k, tau, level: by_beta_quantiles(n, k, 1 / tau, level), RATE, name=SCALE),
    ],
    hints=[
        "Quantiles pass straight through an increasing change of variable, with no Jacobian.",
        "The variable that normalised your posterior has a distribution that SciPy knows. Find its `ppf`.",
    ],
)
