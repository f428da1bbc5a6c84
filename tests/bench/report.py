"""Taking turns, and printing what came of it."""
import random
import statistics
from collections import namedtuple

from accounts import JAILED, PLAIN

Spread = namedtuple("Spread", "low median high")


def spread(values):
    """The quartiles."""
    return Spread(*statistics.quantiles(values, n=4, method="inclusive"))


def show(values, digits=2):
    low, median, high = spread(values)
    return f"{median:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"


def in_turns(contenders, rounds, prepare=None):
    """Calls each once a round, after a round to warm up, and returns their costs by name.

    The order changes with every round, since a login also pays for the logout before it.
    prepare(NUMBER) comes ahead of each round.
    """
    order, shuffler = list(contenders), random.Random(1)
    costs = {name: [] for name in order}
    for number in range(rounds + 1):
        if prepare:
            prepare(number)
        shuffler.shuffle(order)
        for name in order:
            costs[name].append(contenders[name]())
    return {name: values[1:] for name, values in costs.items()}


def ratios(costs, name, base=PLAIN):
    return [own / other for own, other in zip(costs[name], costs[base])]


def added(costs, name, base=PLAIN):
    return [own - other for own, other in zip(costs[name], costs[base])]


def verdict(value, most):
    return f"target {most:.3g}: {'met' if value <= most else 'MISSED'}"


def bounds(values):
    """Where the median lies with 95% confidence, by the ranks alone. None for too few values."""
    ranked, outside = sorted(values), int(len(values) / 2 - 0.98 * len(values) ** 0.5)
    return (ranked[outside - 1], ranked[-outside]) if outside > 0 else None


def certainty(values):
    found = bounds(values)
    return f"(the median is {found[0]:.2f}-{found[1]:.2f})" if found else ""


def heading(text):
    print(f"\n{text}")


def row(name, *cells):
    print(f"  {name:<34}{''.join(f'{cell:<22}' for cell in cells)}".rstrip())


def no_slower(costs, base):
    """Prints whether the run can tell the jail's time from that of base."""
    found = ratios(costs, JAILED, base)
    if bounds(found):
        row(f"against {base}", show(found), "", f"{verdict(bounds(found)[0], 1)} {certainty(found)}")


def compare(title, costs, most=None, unit="ms"):
    """Prints each contender's ratio to the plain account, and returns the medians."""
    medians = {}
    heading(f"{title} (plain: {statistics.median(costs[PLAIN]):.4g} {unit})")
    for name in costs:
        if name != PLAIN:
            medians[name] = statistics.median(ratios(costs, name))
            row(name, show(ratios(costs, name)), f"{statistics.median(added(costs, name)):+.2f} {unit}",
                f"{verdict(medians[name], most)} {certainty(ratios(costs, name))}" if most and name == JAILED else "")
    return medians
