"""Time rivals side by side."""

import resource
import statistics

from threadpoolctl import threadpool_limits

REPEATS = 5


def cpu_seconds():
    """Of this process, and of the programs that it has waited for."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def medians(rivals, repeats=REPEATS):
    """Print and return each function's median CPU seconds on one thread. They take turns, so they share any noise."""
    seconds = {name: [] for name in rivals}
    with threadpool_limits(1):
        for _ in range(repeats):
            for name, function in rivals.items():
                start = cpu_seconds()
                function()
                seconds[name].append(cpu_seconds() - start)
    for name, own in seconds.items():
        print(f"  {name:<52}{statistics.median(own):8.3f} s  ({min(own):.3f} to {max(own):.3f})")
    return [statistics.median(own) for own in seconds.values()]
