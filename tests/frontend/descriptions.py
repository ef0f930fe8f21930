from nmtserve.contract.replies import Description


def described(sources, targets):
    sources, targets = tuple(sources.split()), tuple(targets.split())
    return Description("id", "1", sources[0], targets[0], sources, targets, "cpu", "int8", 1, "stepping", None)
