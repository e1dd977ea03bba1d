"""Whether cloning leaves memoryless traffic alone, and finds memory that was planted."""

from navtropy import Chain
from tests.support.chains import Remembering, random_site
from tests.support.sequences import M1, draw_sessions

RUNS = 100
PLANTED_RUNS = 20


def memoryless(name, matrix, clicks):
    chains = (Chain.from_sessions(draw_sessions(matrix, clicks, seed)) for seed in range(RUNS))
    clean = sum(chain.model.clones == 0 for chain in chains)
    print(f"No memory, {name}, {clicks:,} clicks: no clones in {clean} of {RUNS} runs")


def planted(order, clicks):
    found = rules = 0
    errors, first_order_errors = [], []
    for seed in range(PLANTED_RUNS):
        site = Remembering(order, seed=seed)
        chain = Chain.from_sessions(site.page_sessions(draw_sessions(site.matrix, clicks, seed)))
        cloned = {(*clone.after, clone.page) for clone in chain.clones(limit=10_000)}
        found += sum(tuple(f"/{page}" for page in rule) in cloned for rule in site.rules)
        rules += len(site.rules)
        errors.append(abs(chain.model.entropy / site.entropy - 1))
        first_order_errors.append(abs(chain.entropy / site.entropy - 1))
    print(
        f"Order {order}, {clicks:,} clicks, {PLANTED_RUNS} sites: {found} of {rules} histories "
        f"found; entropy off by at most {max(errors):.2%} "
        f"(first order: at least {min(first_order_errors):.2%})"
    )


def main():
    memoryless("M1", M1, 2_000)
    memoryless("M1", M1, 100_000)
    memoryless("50 pages", random_site(50, 10), 100_000)
    memoryless("2,000 pages", random_site(2_000, 20), 50_000)
    for order in (2, 3):
        planted(order, 300_000)


if __name__ == "__main__":
    main()
