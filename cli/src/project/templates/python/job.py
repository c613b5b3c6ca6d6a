import mr


@mr.main
def main(job: mr.Job) -> None:
    """Counts how often each word occurs."""
    words = job.lines().map(mr.words, key=str)
    words.count().publish()
