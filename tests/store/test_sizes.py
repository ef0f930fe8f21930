"""Which jobs may take the lane for small ones."""

import asyncio

import docx

from nmtserve_frontend.jobs.sizes import SMALL_BYTES, is_small, measure_unpacked
from nmtserve_frontend.store import jobs, leases
from tests.documents.files import saved, word, zipped
from tests.store.test_database import QUOTA_BYTES, Transactions

FILES = {
    "a note": (b"The door", True),
    "a long text": (b"a" * (SMALL_BYTES + 1), False),
    "a docx with all of Word's styles": (saved(docx.Document()), True),
    "a docx of 10 kB that unpacks to 3 MB": (word("<w:p><w:r><w:t>a</w:t></w:r></w:p>" * 100_000), False),
    "a chart's workbook that does": (zipped({"ppt/a.xlsx": zipped({"xl/a.xml": bytes(3_000_000)})}), False),
    "a damaged zip": (b"PK\3\4", True),
}


def test_a_job_is_judged_by_its_unpacked_size_but_stored_by_its_own(store):
    transact = Transactions(store.url)
    for name, (data, _) in FILES.items():
        unpacked = asyncio.run(measure_unpacked([data]))
        upload = jobs.Upload(name, owner="", handle="", name=name, source="en", target="de", characters=unpacked)
        transact(jobs.add, upload, [data], [], QUOTA_BYTES)

    found = {job.name: (job.size, is_small(job)) for job in transact(leases.available)}
    assert found == {name: (len(data), expected) for name, (data, expected) in FILES.items()}
