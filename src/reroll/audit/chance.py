"""Tail probabilities. SciPy is imported when one is first needed."""

import math

Z_99 = 2.5758293035489004  # 99% of a normal distribution lies within this many standard deviations
NONE_SEEN = 5.3  # -ln(0.005): an event that never came in n tries has a chance below this over n


def t_quantile(share: float, degrees: int) -> float:
    """The value below which this share of Student's t distribution lies."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, share))


def at_least(count: int, tries: int, chance: float) -> float:
    """The binomial chance of at least `count` successes."""
    from scipy.special import betainc  # its binomial functions overflow at 2^31 tries

    if not 0 < count <= tries:
        return float(count <= 0)
    return float(betainc(float(count), float(tries - count + 1), min(max(chance, 0), 1)))


def either_way(count: int, tries: int, chance: float) -> float:
    """The two-sided p-value of a binomial count: twice its smaller tail."""
    return min(2 * min(at_least(count, tries, chance), at_least(tries - count, tries, 1 - chance)), 1.0)


def chi_square(statistic: float, freedom: float) -> float:
    """The upper tail of the chi-squared distribution."""
    from scipy.special import chdtrc

    return float(chdtrc(freedom, max(statistic, 0)))


def chi_square_at_most(statistic: float, freedom: float) -> float:
    from scipy.special import chdtr

    return float(chdtr(freedom, statistic))


def upper_share(count: int, tries: int) -> float:
    """The upper end of a 99% confidence interval for a proportion, as SP 800-90B computes it."""
    if tries < 2:
        return 1.0
    share = count / tries
    if count == 0:
        return NONE_SEEN / tries
    return min(share + Z_99 * math.sqrt(share * (1 - share) / (tries - 1)), 1.0)


def normal_tail(deviations: float) -> float:
    return math.erfc(deviations / math.sqrt(2)) / 2
