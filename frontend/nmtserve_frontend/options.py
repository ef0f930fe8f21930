"""What the command line tells the frontend."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StoreOptions:
    """Where glossaries and documents are kept, how much of them, and for how long."""

    url: str
    most_bytes: int  # for each API key
    document_seconds: float  # how long a finished document waits for its download
    public_hosts: tuple[str, ...] = ()


@dataclass(frozen=True)
class FrontendOptions:
    """The settings of one frontend process."""

    triton_urls: tuple[str, ...]
    triton_secret: str | None
    address: str  # the IP address that the frontend is bound to
    store: StoreOptions
    api_keys: tuple[str, ...] = ()
    admin_key: str | None = None
    default_model: str | None = None
    triton_metrics_url: str | None = None  # of an embedded Triton, whose metrics are served with the frontend's
    workers: int = 1  # processes that always run
    spare_workers: int = 0  # further ones, which run only under load
    process_number: int = 0  # of this process; the first has 0

    @property
    def has_several_processes(self) -> bool:
        return self.workers + self.spare_workers > 1

    @property
    def is_spare(self) -> bool:
        return self.process_number >= self.workers
