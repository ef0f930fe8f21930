from nmtserve.contract.replies import Description


def described(sources, targets):
    """Return the description of a model whose languages are given as codes between spaces."""
    sources = tuple(sources.split())
    targets = tuple(targets.split())
    return Description(
        instance="id",
        version="1",
        source=sources[0],
        target=targets[0],
        sources=sources,
        targets=targets,
        device="cpu",
        compute_type="int8",
        replicas=1,
        engine="stepping",
        obstacle=None,
    )
